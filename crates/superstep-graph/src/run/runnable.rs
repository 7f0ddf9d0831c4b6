use std::marker::PhantomData;
use std::sync::Arc;

use futures::FutureExt;
use superstep_core::{Component, Data, Json, Result, Stream};

use super::scheduler::run_graph;
use super::{Call, Ctx, Work};
use crate::build::{END_INDEX, Plan, START_INDEX};
use crate::flow::Flow;
use crate::node::{Body, Spec, Takes};
use crate::{IntoNode, NodeDef, Shape};

/// A compiled graph. It is cheap to clone, and any number of runs can use it at once.
///
/// The four modes here keep no record and report an interrupt as an error.
/// [`call`](Self::call) sets up a run with a store, handlers or breakpoints.
pub struct Runnable<I, O> {
    pub(crate) plan: Arc<Plan>,
    types: PhantomData<fn(I) -> O>,
}

impl<I: Data, O: Data> Runnable<I, O> {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, types: PhantomData }
    }

    /// Value in, value out. No node streams unless that is all it can do.
    pub async fn invoke(&self, input: I) -> Result<O> {
        self.call().invoke(input).await?.completed()
    }

    /// Value in, stream out. The run starts when the stream is first read and stops if it is dropped.
    pub fn stream(&self, input: I) -> Stream<O> {
        self.call().stream(input)
    }

    /// Stream in, value out.
    pub async fn collect(&self, input: Stream<I>) -> Result<O> {
        self.call().collect(input).await?.completed()
    }

    /// Stream in, stream out.
    pub fn transform(&self, input: Stream<I>) -> Stream<O> {
        self.call().transform(input)
    }

    /// Sets up one run, or the resuming of one.
    pub fn call(&self) -> Call<I, O> {
        Call::new(Arc::clone(&self.plan))
    }

    /// Runs the graph from inside a node, as part of that node's run: it shares the journal, the
    /// handlers and the ledger, and after an interrupt it continues where it was.
    pub fn within(
        &self,
        ctx: &Ctx,
        input: I,
    ) -> impl Future<Output = Result<O>> + Send + use<I, O> {
        let plan = Arc::clone(&self.plan);
        let work = Work::new(Component::Graph, &plan.name);
        let output = ctx.traced(work, Flow::value(input), |input, ctx| run_graph(plan, ctx, input));
        async { output.await?.gather().await?.take() }
    }

    /// The same graph with both types checked on the value at run time.
    pub fn erased(&self) -> Runnable<Json, Json> {
        Runnable::new(Arc::clone(&self.plan))
    }

    /// The graph's name.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// The graph's outline.
    pub fn shape(&self) -> Shape {
        self.plan.shape()
    }

    /// Whether there is a node at a path such as `review/approve`.
    pub fn has_node(&self, path: &str) -> bool {
        self.plan.find(path).is_some()
    }
}

impl<I, O> Clone for Runnable<I, O> {
    fn clone(&self) -> Self {
        Self { plan: Arc::clone(&self.plan), types: PhantomData }
    }
}

/// A graph as a node of another. It keeps its own mode, limit and state, and takes one step there.
impl<I, O> IntoNode<I, O, ()> for Runnable<I, O> {
    fn into_node(self) -> NodeDef<I, O> {
        let plan = Arc::clone(&self.plan);
        let body = Body::new(Takes::Either, move |input, ctx| {
            run_graph(Arc::clone(&plan), ctx, input).boxed()
        });
        let (start, end) = (&self.plan.nodes[START_INDEX].spec, &self.plan.nodes[END_INDEX].spec);
        let mut spec = Spec::new(start.input.clone(), body.clone(), body);
        spec.nested.push(Arc::clone(&self.plan));
        NodeDef::from_spec(spec)
            .schemas(start.output.clone(), end.input.schema.clone())
            .component(Component::Graph, &self.plan.name)
    }
}
