//! Nodes that are part of how graphs work.

use std::future::ready;
use std::time::Duration;

use futures::FutureExt;
use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{Component, Data, Json, Result, Sourced, Stream, Value};

use super::def::at_once;
use super::{Body, NodeDef, Port, Spec, Takes, node};
use crate::{Ctx, Question};

/// A node that outputs its input, stream or value.
pub fn passthrough<T: Data>() -> NodeDef<T, T> {
    let body = Body::running(Takes::Either, |input, _| at_once(Ok(input)));
    NodeDef::from_spec(Spec::new(Port::of::<T>(), body.clone(), body))
        .component(Component::Passthrough, "passthrough")
}

/// A node that waits, then outputs its input.
pub fn delay<T: Data>(wait: Duration) -> NodeDef<T, T> {
    let body = Body::new(Takes::Either, move |input, ctx| {
        let wait = if ctx.is_offline() { Duration::ZERO } else { wait };
        tokio::time::sleep(wait).map(|()| Ok(input)).boxed()
    });
    NodeDef::from_spec(Spec::new(Port::of::<T>(), body.clone(), body)).implementation("delay")
}

/// A node that waits for a value on every incoming edge, outputs `{source node: value}` as an `O`,
/// and then waits again. Connect its sources with [`Graph::link`](crate::Graph::link).
///
/// In a DAG it leaves out sources that were skipped. In Pregel, a source that sends again before
/// the others have replaces its earlier value.
pub fn join<O: Data>() -> NodeDef<Json, O> {
    let mut def = super::map(|joined: O| joined).implementation("join");
    def.spec.joins = true;
    NodeDef::from_spec(def.spec)
}

/// A node that reads the streams which reach it together as one, knowing which node each chunk
/// came from and when each of them has ended.
pub fn fan_in<I: Data, O: Data>(
    convert: impl Fn(Stream<Sourced<I>>) -> Stream<O> + Send + Sync + 'static,
) -> NodeDef<I, O> {
    let mut def = super::transform(convert).implementation("fan_in").cast();
    def.spec.names_sources = true;
    def
}

/// A node that interrupts the run with a question. The answer is its output.
pub fn ask<I: Data, O: Data + JsonSchema>(
    question: impl Fn(&I, &Ctx) -> Result<Question> + Send + Sync + 'static,
) -> NodeDef<I, O> {
    ask_with(Schema::of::<O>(), question)
}

/// As [`ask`], with the schema that the answer must fit given apart from `O`.
pub fn ask_with<I: Data, O: Data>(
    schema: Schema,
    question: impl Fn(&I, &Ctx) -> Result<Question> + Send + Sync + 'static,
) -> NodeDef<I, O> {
    let asking = move |input: I, ctx: Ctx| {
        let answer = question(&input, &ctx).and_then(|question| ctx.ask_with(question, &schema));
        ready(answer.and_then(|answer| Value::new(answer).take()))
    };
    node(asking).implementation("ask")
}
