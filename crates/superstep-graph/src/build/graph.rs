use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use indexmap::IndexMap;
use superstep_core::schema::Schema;
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};

use super::draft::{Draft, DraftNode, END_INDEX, Hooks, START_INDEX};
use super::{Mode, Plan, Problem, Severity, check};
use crate::node::Spec;
use crate::state::StateSpec;
use crate::{END, IntoNode, NodeDef, Runnable, START, passthrough};

/// A graph being built, which takes an `I`, gives an `O` and keeps an `S` as its state.
///
/// ```
/// # use superstep_graph::{Graph, map};
/// # #[tokio::main] async fn main() -> superstep_core::Result<()> {
/// let mut graph = Graph::<u32, u32>::new("halve until odd");
/// let (start, end) = (graph.start(), graph.end());
/// let halve = graph.add("halve", map(|n: u32| n / 2));
/// graph.edge(start, halve);
/// graph.branch(halve).when(|n, _| n % 2 == 0, halve).otherwise(end);
/// assert_eq!(graph.compile()?.invoke(40).await?, 5);
/// # Ok(()) }
/// ```
pub struct Graph<I, O, S = ()> {
    pub(super) draft: Draft,
    id: u32,
    types: PhantomData<fn(I, S) -> O>,
}

/// A node of a [`Graph`]. It carries the node's types, so a wrong edge does not compile.
pub struct Node<I, O> {
    graph: u32,
    index: usize,
    types: PhantomData<fn(I) -> O>,
}

/// A node that takes a `T`, whatever it gives. Routing functions return these.
pub type Target<T> = Node<T, Nothing>;

/// The input of `start` and the output of `end`: there is none, so no edge fits.
#[derive(Clone, Copy, Debug)]
pub enum Nothing {}

impl<I, O> Node<I, O> {
    /// The same node under other types, which are checked on the value at run time.
    pub fn cast<A, B>(self) -> Node<A, B> {
        Node { graph: self.graph, index: self.index, types: PhantomData }
    }

    /// The same node with both types checked on the value at run time.
    pub fn erased(self) -> Node<Json, Json> {
        self.cast()
    }

    /// This node as a place to send its input type.
    pub fn target(self) -> Target<I> {
        self.cast()
    }

    /// This node as the target of a workflow's branch on a `T`. Such a branch carries control only,
    /// so the node's own input type does not matter.
    pub fn on<T>(self) -> Target<T> {
        self.cast()
    }

    pub(super) fn index_in(self, graph: u32) -> Option<usize> {
        (self.graph == graph).then_some(self.index)
    }
}

impl<I, O> Clone for Node<I, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, O> Copy for Node<I, O> {}

impl<I: Data, O: Data> Graph<I, O> {
    /// An empty Pregel graph with no state.
    pub fn new(name: impl Into<String>) -> Self {
        Self::empty(name.into(), None)
    }

    /// An empty workflow: a DAG whose nodes take their inputs field by field through
    /// [`link`](Self::link), and whose branches only decide what runs.
    pub fn workflow(name: impl Into<String>) -> Self {
        let mut graph = Self::new(name);
        graph.mode(Mode::Workflow);
        graph
    }
}

impl<I: Data, O: Data, S: Data> Graph<I, O, S> {
    /// An empty Pregel graph. `initial` makes its state each time the graph is entered.
    pub fn with_state(
        name: impl Into<String>,
        initial: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        let spec = StateSpec {
            type_id: TypeId::of::<S>(),
            initial: Arc::new(move || Value::new(initial())),
            decode: |state| state.into_shared::<S>().map(Value::from),
            schema: Schema::any(),
        };
        Self::empty(name.into(), Some(spec))
    }

    fn empty(name: String, state: Option<StateSpec>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let ends = [(START, passthrough::<I>().spec), (END, passthrough::<O>().spec)];
        let nodes: IndexMap<_, _> = ends.map(|(key, spec)| (key.to_owned(), plain(spec))).into();
        let draft = Draft {
            name,
            mode: Mode::Pregel,
            max_steps: None,
            eager: true,
            internal: false,
            state,
            nodes,
            edges: Vec::new(),
            branches: Vec::new(),
            mistakes: Vec::new(),
        };
        Self { draft, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), types: PhantomData }
    }

    /// Where the input comes from.
    pub fn start(&self) -> Node<Nothing, I> {
        self.handle(START_INDEX)
    }

    /// Where the output goes.
    pub fn end(&self) -> Node<O, Nothing> {
        self.handle(END_INDEX)
    }

    /// Adds a node under a key that is unique in this graph.
    pub fn add<A, B, Marker>(
        &mut self,
        key: impl Into<String>,
        node: impl IntoNode<A, B, Marker>,
    ) -> Node<A, B> {
        let mut key = key.into();
        if self.draft.nodes.contains_key(&key) {
            let why = if key == START || key == END { "is reserved" } else { "is used twice" };
            self.draft
                .mistakes
                .push(Problem::error(format!("the key `{key}` {why}")).on_node(&key));
            key = format!("{key} ({})", self.draft.nodes.len());
        }
        let (index, _) = self.draft.nodes.insert_full(key, plain(node.into_node().spec));
        self.handle(index)
    }

    /// The node with this key, `start` and `end` included, with its types erased.
    pub fn get(&self, key: &str) -> Option<Node<Json, Json>> {
        self.draft.nodes.get_index_of(key).map(|index| self.handle(index))
    }

    /// Sets how the graph decides what runs next.
    pub fn mode(&mut self, mode: Mode) -> &mut Self {
        self.draft.mode = mode;
        self
    }

    /// Sets Pregel's limit on supersteps. The default is the number of nodes plus ten.
    pub fn max_steps(&mut self, limit: u32) -> &mut Self {
        self.draft.max_steps = Some(limit);
        self
    }

    /// Makes a DAG run in waves, each waiting for the whole wave before it.
    pub fn in_waves(&mut self) -> &mut Self {
        self.draft.eager = false;
        self
    }

    /// Marks the graph as the inner workings of one node, which its errors and interrupts name.
    pub fn internal(&mut self) -> &mut Self {
        self.draft.internal = true;
        self
    }

    /// Gives the schemas of the graph's input and output, against which mappings are checked.
    pub fn schemas(&mut self, input: Schema, output: Schema) -> &mut Self {
        self.draft.nodes[START_INDEX].spec.output = input;
        self.draft.nodes[END_INDEX].spec.input.schema = output;
        self
    }

    /// Gives a schema that an edit to a suspended run's state must fit, beyond being an `S`.
    pub fn state_schema(&mut self, schema: Schema) -> &mut Self {
        if let Some(state) = &mut self.draft.state {
            state.schema = schema;
        }
        self
    }

    /// Sets how values that reach `end` together become the output; see [`NodeDef::merge_with`].
    pub fn merge_output_with(
        &mut self,
        merge: impl Fn(Vec<O>) -> Result<O> + Send + Sync + 'static,
    ) -> &mut Self {
        self.draft.nodes[END_INDEX].spec.merge = passthrough().merge_with(merge).spec.merge;
        self
    }

    /// Keeps the node's latest output for [`Ctx::output_of`](crate::Ctx::output_of).
    /// Its stream is gathered before anything else runs.
    pub fn remember<A, B>(&mut self, node: Node<A, B>) -> &mut Self {
        self.hook(node, |hooks| hooks.remembered = true)
    }

    /// Pauses every run before this node.
    pub fn interrupt_before<A, B>(&mut self, node: Node<A, B>) -> &mut Self {
        self.hook(node, |hooks| hooks.pause_before = true)
    }

    /// Pauses every run after this node, once its branches have chosen.
    pub fn interrupt_after<A, B>(&mut self, node: Node<A, B>) -> &mut Self {
        self.hook(node, |hooks| hooks.pause_after = true)
    }

    /// Everything that is wrong with the graph, or looks it.
    pub fn problems(&self) -> Vec<Problem> {
        check::problems(&self.draft)
    }

    /// Compiles the graph as it now stands. The error lists every problem.
    pub fn compile(&self) -> Result<Runnable<I, O>> {
        let mut errors = self.problems();
        errors.retain(|problem| problem.severity == Severity::Error);
        if errors.is_empty() {
            return Ok(Runnable::new(Arc::new(Plan::new(&self.draft))));
        }
        let lines: Vec<String> = errors.iter().map(|problem| format!("\n- {problem}")).collect();
        let message = format!("graph `{}` does not compile:{}", self.draft.name, lines.concat());
        Err(Error::new(ErrorKind::Invalid, message))
    }

    /// For a chain, whose output type is only known at its last stage.
    pub(super) fn with_output<B: Data>(mut self) -> Graph<I, B, S> {
        self.draft.nodes[END_INDEX].spec = passthrough::<B>().spec;
        Graph { draft: self.draft, id: self.id, types: PhantomData }
    }

    pub(super) fn id(&self) -> u32 {
        self.id
    }

    /// The node's index, or `None` and a problem if it belongs to another graph.
    pub(super) fn index<A, B>(&mut self, node: Node<A, B>) -> Option<usize> {
        let index = node.index_in(self.id);
        if index.is_none() {
            self.draft
                .mistakes
                .push(Problem::error("it uses a node that belongs to another graph"));
        }
        index
    }

    pub(super) fn hook<A, B>(
        &mut self,
        node: Node<A, B>,
        attach: impl FnOnce(&mut Hooks),
    ) -> &mut Self {
        if let Some(index) = self.index(node) {
            attach(&mut self.draft.nodes[index].hooks);
        }
        self
    }

    fn handle<A, B>(&self, index: usize) -> Node<A, B> {
        Node { graph: self.id, index, types: PhantomData }
    }
}

fn plain(spec: Spec) -> DraftNode {
    DraftNode { spec, hooks: Hooks::default(), statics: Vec::new() }
}

/// A graph as a node of another. Its problems become the outer graph's.
impl<I: Data, O: Data, S: Data> IntoNode<I, O, ()> for Graph<I, O, S> {
    fn into_node(self) -> NodeDef<I, O> {
        match self.compile() {
            Ok(runnable) => runnable.into_node(),
            Err(error) => NodeDef::broken(error),
        }
    }
}
