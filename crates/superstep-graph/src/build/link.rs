//! Edges, and the mappings that let an edge join nodes of different types.

use std::marker::PhantomData;
use std::sync::Arc;

use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{Data, Failure, Json, Result, Value};

use super::draft::DraftEdge;
use super::{Graph, Node};

/// Puts part of an edge's value at a path in its target's input.
#[derive(Clone)]
pub(crate) struct Mapping {
    pub(crate) to: String,
    pub(crate) from: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// `optional` is set at compile, when the source's schema lets the field be absent.
    Path {
        path: String,
        optional: bool,
    },
    Extract(Extractor),
}

type Extractor = Arc<dyn Fn(&Value) -> Result<Json> + Send + Sync>;

/// An edge being described. See [`Graph::link`].
pub struct Link<'g, T> {
    edge: Option<&'g mut DraftEdge>,
    source: PhantomData<fn() -> T>,
}

impl<I: Data, O: Data, S: Data> Graph<I, O, S> {
    /// Sends `from`'s output to `to`, which must take that type.
    pub fn edge<A, T, B>(&mut self, from: Node<A, T>, to: Node<T, B>) -> &mut Self {
        self.link_unchecked(from, to);
        self
    }

    /// An edge between nodes of different types, which may map fields or carry only data or control.
    /// Compile checks the mappings against the schemas of both types.
    ///
    /// ```
    /// # use superstep_graph::{Graph, Mode, map};
    /// # use {schemars::JsonSchema, serde::{Deserialize, Serialize}};
    /// #[derive(Clone, Serialize, Deserialize, JsonSchema)]
    /// struct Order { customer: String, cents: u64 }
    ///
    /// let mut graph = Graph::<Order, String>::new("greet");
    /// let (start, end) = (graph.start(), graph.end());
    /// let greet = graph.add("greet", map(|name: String| format!("Hello, {name}")));
    /// graph.link(start, greet).from("custmer");
    /// graph.edge(greet, end);
    /// assert!(graph.problems()[0].message.contains("did you mean `customer`?"));
    /// ```
    pub fn link<A, T: JsonSchema, U: JsonSchema, B>(
        &mut self,
        from: Node<A, T>,
        to: Node<U, B>,
    ) -> Link<'_, T> {
        if let Some(index) = from.index_in(self.id()) {
            describe::<T>(&mut self.draft.nodes[index].spec.output);
        }
        if let Some(index) = to.index_in(self.id()) {
            describe::<U>(&mut self.draft.nodes[index].spec.input.schema);
        }
        self.link_unchecked(from, to)
    }

    /// Makes `to` wait for `from` without taking its output.
    pub fn order<A, T, U, B>(&mut self, from: Node<A, T>, to: Node<U, B>) -> &mut Self {
        self.link_unchecked(from, to).control_only();
        self
    }

    /// An error edge. If `from` fails, after any retries, its [`Failure`] goes to `to` and the run
    /// goes on; its other edges, its branches and its handlers are passed over.
    ///
    /// An interrupt, a cancel and an error in a handler after the node are never diverted.
    pub fn on_error<A, T, B>(&mut self, from: Node<A, T>, to: Node<Failure, B>) -> &mut Self {
        self.link_unchecked(from, to)
            .edit(|edge| (edge.data, edge.control, edge.on_error) = (false, false, true));
        self
    }

    /// Fills a dotted path of a node's input with a constant.
    pub fn fill<A: JsonSchema, B>(
        &mut self,
        node: Node<A, B>,
        path: impl Into<String>,
        value: impl Into<Json>,
    ) -> &mut Self {
        if let Some(index) = self.index(node) {
            let node = &mut self.draft.nodes[index];
            describe::<A>(&mut node.spec.input.schema);
            node.statics.push((path.into(), value.into()));
        }
        self
    }

    fn link_unchecked<A, T, U, B>(&mut self, from: Node<A, T>, to: Node<U, B>) -> Link<'_, T> {
        let ends = self.index(from).zip(self.index(to));
        let edge = ends.map(|(from, to)| {
            let edge = DraftEdge {
                from,
                to,
                data: true,
                control: true,
                on_error: false,
                mappings: Vec::new(),
            };
            self.draft.edges.push_mut(edge)
        });
        Link { edge, source: PhantomData }
    }
}

fn describe<T: JsonSchema>(schema: &mut Schema) {
    if schema.is_any() {
        *schema = Schema::of::<T>();
    }
}

impl<T> Link<'_, T> {
    /// Puts the source's value at `from` into the target's input at `to`.
    /// Both are dotted paths, and `""` is the whole value.
    pub fn map(self, to: impl Into<String>, from: impl Into<String>) -> Self {
        let from = Source::Path { path: from.into(), optional: false };
        self.edit(|edge| edge.mappings.push(Mapping { to: to.into(), from }))
    }

    /// Makes the source's value at this dotted path the target's whole input.
    pub fn from(self, path: impl Into<String>) -> Self {
        self.map("", path)
    }

    /// Puts the source's whole output at this dotted path of the target's input.
    pub fn to(self, path: impl Into<String>) -> Self {
        self.map(path, "")
    }

    /// Puts what `extract` makes of the source's whole output into the target's input at `to`.
    pub fn map_with<V: Data>(
        self,
        to: impl Into<String>,
        extract: impl Fn(&T) -> V + Send + Sync + 'static,
    ) -> Self
    where
        T: Data,
    {
        let from =
            Source::Extract(Arc::new(move |value| Value::new(extract(&*value.shared()?)).take()));
        self.edit(|edge| edge.mappings.push(Mapping { to: to.into(), from }))
    }

    /// The target reads this value but is not started by it.
    pub fn data_only(self) -> Self {
        self.edit(|edge| edge.control = false)
    }

    /// The target is started by the source but does not get its value.
    pub fn control_only(self) -> Self {
        self.edit(|edge| edge.data = false)
    }

    fn edit(mut self, change: impl FnOnce(&mut DraftEdge)) -> Self {
        self.edge.as_deref_mut().map(change);
        self
    }
}
