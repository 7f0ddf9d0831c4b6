use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, Either, Ready, ready};
use schemars::JsonSchema;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Component, Data, Error, Json, Result, Value};

use crate::build::Plan;
use crate::flow::Flow;
use crate::{Ctx, Runnable};

/// A node that takes an `I` and gives an `O`, ready to be added to a graph.
#[must_use = "a node does nothing until it is added to a graph"]
pub struct NodeDef<I, O> {
    pub(crate) spec: Spec,
    types: PhantomData<fn(I) -> O>,
}

type Merge = Arc<dyn Fn(Vec<Value>) -> Result<Value> + Send + Sync>;

/// A node with its types erased.
#[derive(Clone)]
pub(crate) struct Spec {
    /// What runs when the graph is invoked.
    pub(crate) invoke: Body,
    /// What runs when the graph streams.
    pub(crate) transform: Body,
    pub(crate) input: Port,
    pub(crate) output: Schema,
    pub(crate) component: Component,
    pub(crate) implementation: String,
    pub(crate) display_name: Option<String>,
    pub(crate) retry: Option<Retry>,
    pub(crate) timeout: Option<Duration>,
    /// Waits for every incoming edge and takes `{source: value}`.
    pub(crate) joins: bool,
    /// Takes a stream of [`Sourced`](superstep_core::Sourced) chunks.
    pub(crate) names_sources: bool,
    pub(crate) merge: Option<Merge>,
    /// The graphs that run inside this node.
    pub(crate) nested: Vec<Arc<Plan>>,
    /// The types of call option that it reads.
    pub(crate) options: Vec<TypeId>,
    /// Why the node could not be made. Compiling its graph reports this.
    pub(crate) broken: Option<Error>,
}

#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) takes: Takes,
    pub(crate) call: Arc<Call>,
}

type Call = dyn Fn(Flow, &Ctx) -> Running + Send + Sync;

/// A plain function's result is there at once, and needs no box.
pub(crate) type Running = Either<Ready<Result<Flow>>, BoxFuture<'static, Result<Flow>>>;

pub(crate) fn at_once(result: Result<Flow>) -> Running {
    Either::Left(ready(result))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    /// The scheduler gathers a stream first.
    Value,
    Stream,
    Either,
}

/// What is known of the type that a node takes.
#[derive(Clone)]
pub(crate) struct Port {
    pub(crate) schema: Schema,
    /// Whether `{}` is one, so that it can arrive a few fields at a time.
    pub(crate) can_be_partial: bool,
    pub(crate) can_be_null: bool,
    /// Fails for a value that the node could not read.
    pub(crate) read: fn(Value) -> Result<()>,
}

/// How often a failing node is tried, and how long it waits in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// The most attempts, the first included.
    pub attempts: u32,
    /// The wait before the second attempt. It doubles each time, up to ten seconds.
    pub backoff: Duration,
}

impl From<u32> for Retry {
    fn from(attempts: u32) -> Self {
        Self { attempts, backoff: Duration::from_millis(100) }
    }
}

impl Retry {
    /// The wait after a failed attempt, counted from 1, if another is allowed.
    pub fn wait_after(self, attempt: u32) -> Option<Duration> {
        let doubled = self.backoff.saturating_mul(2u32.saturating_pow(attempt.saturating_sub(1)));
        (attempt < self.attempts).then(|| doubled.min(Duration::from_secs(10).max(self.backoff)))
    }
}

impl Port {
    pub(crate) fn of<T: Data>() -> Self {
        Self {
            schema: Schema::any(),
            can_be_partial: T::deserialize(&json!({})).is_ok(),
            can_be_null: T::deserialize(&Json::Null).is_ok(),
            read: |value| value.into_shared::<T>().map(drop),
        }
    }
}

impl Body {
    pub(crate) fn new(
        takes: Takes,
        call: impl Fn(Flow, Ctx) -> BoxFuture<'static, Result<Flow>> + Send + Sync + 'static,
    ) -> Self {
        Self::running(takes, move |input, ctx| Either::Right(call(input, ctx.clone())))
    }

    pub(crate) fn running(
        takes: Takes,
        call: impl Fn(Flow, &Ctx) -> Running + Send + Sync + 'static,
    ) -> Self {
        Self { takes, call: Arc::new(call) }
    }
}

impl Spec {
    pub(crate) fn new(input: Port, invoke: Body, transform: Body) -> Self {
        Self {
            invoke,
            transform,
            input,
            output: Schema::any(),
            component: Component::Lambda,
            implementation: String::new(),
            display_name: None,
            retry: None,
            timeout: None,
            joins: false,
            names_sources: false,
            merge: None,
            nested: Vec::new(),
            options: Vec::new(),
            broken: None,
        }
    }
}

impl<I, O> NodeDef<I, O> {
    pub(crate) fn from_spec(spec: Spec) -> Self {
        Self { spec, types: PhantomData }
    }

    /// Stands for a node that could not be made, so that compile reports why among its problems.
    pub fn broken(why: Error) -> Self {
        Self::from_spec(Spec { broken: Some(why), ..super::passthrough::<Json>().spec })
    }

    /// Tries again after a failure: `.retry(3)` makes at most three attempts.
    ///
    /// A subgraph or an agent continues where it failed. The node's streams are gathered, so that
    /// an error late in one is retried too.
    pub fn retry(mut self, retry: impl Into<Retry>) -> Self {
        self.spec.retry = Some(retry.into());
        self
    }

    /// Fails an attempt that takes longer than this, its stream included.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.spec.timeout = Some(limit);
        self
    }

    /// The name that traces show in place of the node's key.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.spec.display_name = Some(name.into());
        self
    }

    /// Says what sort of work this is and what implements it, for traces.
    pub fn component(mut self, component: Component, implementation: impl Into<String>) -> Self {
        self.spec.component = component;
        self.implementation(implementation)
    }

    /// Says what implements this node, such as `sql`, for traces.
    pub fn implementation(mut self, implementation: impl Into<String>) -> Self {
        self.spec.implementation = implementation.into();
        self
    }

    /// Gives the schemas against which compile checks mappings and fan-in.
    pub fn schemas(mut self, input: Schema, output: Schema) -> Self {
        self.spec.input.schema = input;
        self.spec.output = output;
        self
    }

    /// Declares that the node reads call options of type `T`, so they may be addressed to it.
    pub fn accepts<T: 'static>(mut self) -> Self {
        self.spec.options.push(TypeId::of::<T>());
        self
    }

    /// Declares a graph that the node runs with [`Runnable::within`], so that breakpoints, options
    /// and handlers can be addressed to its nodes.
    pub fn runs<A, B>(mut self, graph: &Runnable<A, B>) -> Self {
        self.spec.nested.push(Arc::clone(&graph.plan));
        self
    }

    /// The same node with both types checked on the value at run time.
    pub fn erased(self) -> NodeDef<Json, Json> {
        self.cast()
    }

    /// The same node under other types. Values are converted through JSON, and checked, at run time.
    pub fn cast<A, B>(self) -> NodeDef<A, B> {
        NodeDef::from_spec(self.spec)
    }
}

impl<I: Data, O> NodeDef<I, O> {
    /// Sets how values that arrive together become one input. They come in edge order.
    /// Without this, maps and records are united and a repeated key is an error.
    pub fn merge_with(
        mut self,
        merge: impl Fn(Vec<I>) -> Result<I> + Send + Sync + 'static,
    ) -> Self {
        self.spec.merge = Some(Arc::new(move |values| {
            merge(values.into_iter().map(Value::take).collect::<Result<_>>()?).map(Value::new)
        }));
        self
    }
}

impl<I: JsonSchema, O: JsonSchema> NodeDef<I, O> {
    /// As [`schemas`](Self::schemas), derived from the node's own types.
    pub fn with_schemas(self) -> Self {
        self.schemas(Schema::of::<I>(), Schema::of::<O>())
    }
}

impl<I, O> Clone for NodeDef<I, O> {
    fn clone(&self) -> Self {
        Self::from_spec(self.spec.clone())
    }
}
