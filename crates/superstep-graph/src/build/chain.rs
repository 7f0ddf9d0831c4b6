//! Chains: graphs whose stages follow one another, so that no edge need be written.

use std::marker::PhantomData;
use std::sync::Arc;

use superstep_core::{Data, Error, ErrorKind, Json, Result};

use super::{Graph, Node, Problem};
use crate::{IntoNode, NodeDef, Runnable};

/// Stages in a row that take an `I` and so far give an `O`.
///
/// ```
/// # use superstep_graph::{Chain, Parallel, map};
/// # #[tokio::main] async fn main() -> superstep_core::Result<()> {
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Facts { words: usize, shout: String }
///
/// let facts = Parallel::new()
///     .add("words", map(|text: String| text.split(' ').count()))
///     .add("shout", map(|text: String| text.to_uppercase()));
/// let chain = Chain::new("describe")
///     .then(map(|text: String| text.trim().to_owned()))
///     .parallel(facts)
///     .then(map(|facts: Facts| format!("{} ({})", facts.shout, facts.words)));
/// assert_eq!(chain.compile()?.invoke(" hi there ".into()).await?, "HI THERE (2)");
/// # Ok(()) }
/// ```
#[must_use]
pub struct Chain<I, O, S = ()> {
    graph: Graph<I, Json, S>,
    /// The nodes of the last stage.
    tails: Vec<Node<Json, Json>>,
    stages: usize,
    output: PhantomData<fn() -> O>,
}

/// Nodes that each get the same `I`, and whose outputs become the fields of one record.
#[must_use]
pub struct Parallel<I> {
    members: Vec<(String, NodeDef<I, Json>)>,
}

/// Alternative nodes for one stage, of which a function picks one by its label.
#[must_use]
pub struct Arms<I, O> {
    choose: Arc<Choose<I>>,
    arms: Vec<(String, NodeDef<I, O>)>,
}

type Choose<I> = dyn Fn(&I) -> Result<String> + Send + Sync;

impl<I: Data> Chain<I, I> {
    /// A chain with no stages yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self::of(Graph::new(name))
    }
}

impl<I: Data, S: Data> Chain<I, I, S> {
    /// As [`new`](Chain::new), with state that its nodes reach through their context.
    pub fn with_state(
        name: impl Into<String>,
        initial: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        Self::of(Graph::with_state(name, initial))
    }

    fn of(graph: Graph<I, Json, S>) -> Self {
        Self { tails: vec![graph.start().erased()], graph, stages: 0, output: PhantomData }
    }
}

impl<I: Data, O: Data, S: Data> Chain<I, O, S> {
    /// Adds a stage. Its key is `node_N`, counting stages from 0.
    pub fn then<B, Marker>(self, node: impl IntoNode<O, B, Marker>) -> Chain<I, B, S> {
        let key = format!("node_{}", self.stages);
        self.then_as(key, node)
    }

    /// Adds a stage under a key of your choice.
    pub fn then_as<B, Marker>(
        mut self,
        key: impl Into<String>,
        node: impl IntoNode<O, B, Marker>,
    ) -> Chain<I, B, S> {
        let node = self.graph.add(key, node).erased();
        self.join_to(node);
        self.advance(vec![node])
    }

    /// Adds a stage whose members run side by side and together give a `B`.
    /// Their keys are `node_N_parallel_M`.
    pub fn parallel<B>(mut self, parallel: Parallel<O>) -> Chain<I, B, S> {
        self.check_fan_out("parallel", parallel.members.iter().map(|(field, _)| field));
        let mut members = Vec::new();
        for (position, (_, member)) in parallel.members.into_iter().enumerate() {
            let member = self
                .graph
                .add(format!("node_{}_parallel_{position}", self.stages), member)
                .erased();
            self.join_to(member);
            members.push(member);
        }
        self.advance(members)
    }

    /// Adds a stage in which one arm runs. Their keys are `node_N_branch_LABEL`.
    pub fn branch<B>(mut self, Arms { choose, arms }: Arms<O, B>) -> Chain<I, B, S> {
        self.check_fan_out("branch", arms.iter().map(|(label, _)| label));
        let add = |(label, arm): (String, NodeDef<O, B>)| {
            let node = self.graph.add(format!("node_{}_branch_{label}", self.stages), arm);
            (label, node.target())
        };
        let arms: Vec<_> = arms.into_iter().map(add).collect();
        let targets: Vec<_> = arms.iter().map(|(_, arm)| *arm).collect();
        if let Some(last) = self.tails.first() {
            self.graph.route(last.cast::<Json, O>(), targets.clone(), move |value, _| {
                let label = choose(value)?;
                let arm = arms.iter().find(|(known, _)| *known == label).map(|(_, arm)| [*arm]);
                arm.ok_or_else(|| {
                    Error::new(ErrorKind::Branch, format!("its branch has no arm `{label}`"))
                })
            });
        }
        self.advance(targets.into_iter().map(Node::erased).collect())
    }

    /// Compiles the chain. The error lists every problem.
    pub fn compile(self) -> Result<Runnable<I, O>> {
        self.into_graph().compile()
    }

    fn into_graph(mut self) -> Graph<I, O, S> {
        if self.stages == 0 {
            self.graph.draft.mistakes.push(Problem::error("a chain needs at least one stage"));
        }
        self.join_to(self.graph.end().erased());
        self.graph.with_output()
    }

    fn join_to(&mut self, next: Node<Json, Json>) {
        for tail in &self.tails {
            self.graph.edge(*tail, next);
        }
    }

    fn check_fan_out<'a>(&mut self, what: &str, names: impl ExactSizeIterator<Item = &'a String>) {
        let count = names.len();
        let faults = [
            (count < 2, "needs two or more members"),
            (names.collect::<std::collections::HashSet<_>>().len() < count, "uses one name twice"),
            (
                self.tails.len() > 1,
                "directly follows a parallel or a branch; put a passthrough between",
            ),
        ];
        for (_, fault) in faults.into_iter().filter(|(applies, _)| *applies) {
            self.graph
                .draft
                .mistakes
                .push(Problem::error(format!("the {what} at stage {} {fault}", self.stages)));
        }
    }

    fn advance<B>(self, tails: Vec<Node<Json, Json>>) -> Chain<I, B, S> {
        Chain { graph: self.graph, tails, stages: self.stages + 1, output: PhantomData }
    }
}

impl<I: Data, O: Data, S: Data> IntoNode<I, O, ()> for Chain<I, O, S> {
    fn into_node(self) -> NodeDef<I, O> {
        self.into_graph().into_node()
    }
}

impl<I: Data> Parallel<I> {
    /// No members yet; add two or more.
    pub fn new() -> Self {
        Self { members: Vec::new() }
    }

    /// Adds a member whose output goes in `field`.
    pub fn add<O: Data, Marker>(
        mut self,
        field: impl Into<String>,
        node: impl IntoNode<I, O, Marker>,
    ) -> Self {
        let field = field.into();
        self.members.push((field.clone(), node.into_node().output_key(field)));
        self
    }

    /// Compiles this stage on its own, giving an `O`.
    pub fn compile<O: Data>(self, name: impl Into<String>) -> Result<Runnable<I, O>> {
        Chain::new(name).parallel(self).compile()
    }
}

impl<I: Data> Default for Parallel<I> {
    fn default() -> Self {
        Self::new()
    }
}

impl<I: Data, O: Data> Arms<I, O> {
    /// No arms yet; add two or more. `choose` gives the label of the one to run.
    pub fn new<L: Into<String>>(choose: impl Fn(&I) -> Result<L> + Send + Sync + 'static) -> Self {
        Self { choose: Arc::new(move |input| choose(input).map(Into::into)), arms: Vec::new() }
    }

    /// Adds an arm.
    pub fn arm<Marker>(
        mut self,
        label: impl Into<String>,
        node: impl IntoNode<I, O, Marker>,
    ) -> Self {
        self.arms.push((label.into(), node.into_node()));
        self
    }
}
