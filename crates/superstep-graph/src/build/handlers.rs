//! State handlers: code that a graph runs before or after one of its nodes.

use std::sync::Arc;

use superstep_core::{Data, Result, Stream, Value};

use super::draft::Rewrite;
use super::{Graph, Node};
use crate::State;
use crate::flow::Flow;

impl<I: Data, O: Data, S: Data> Graph<I, O, S> {
    /// Updates the state from a node's output, once the node has succeeded.
    ///
    /// It runs at the barrier, in the order in which nodes were added, and sees the updates of the
    /// nodes before it. So two parallel nodes that each add one to a counter add two.
    pub fn update<A, B: Data>(
        &mut self,
        node: Node<A, B>,
        handler: impl Fn(&B, &mut State<'_, S>) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Self {
        let rewrite: Rewrite<Value> = Arc::new(move |output, ctx| {
            handler(&*output.shared()?, &mut State::new(ctx, &output)?)?;
            Ok(output)
        });
        self.hook(node, |hooks| hooks.after.push(rewrite))
    }

    /// As [`update`](Self::update), returning the output that goes on in place of the node's.
    pub fn after<A, B: Data>(
        &mut self,
        node: Node<A, B>,
        handler: impl Fn(B, &mut State<'_, S>) -> Result<B> + Send + Sync + 'static,
    ) -> &mut Self {
        self.hook(node, |hooks| hooks.after.push(on_value(handler)))
    }

    /// Runs before each attempt at a node and returns the input that the node gets.
    /// Its updates count only if the attempt succeeds.
    pub fn before<A: Data, B>(
        &mut self,
        node: Node<A, B>,
        handler: impl Fn(A, &mut State<'_, S>) -> Result<A> + Send + Sync + 'static,
    ) -> &mut Self {
        self.hook(node, |hooks| hooks.before.push(on_value(handler)))
    }

    /// As [`before`](Self::before), without gathering the stream.
    pub fn before_stream<A: Data, B>(
        &mut self,
        node: Node<A, B>,
        handler: impl Fn(Stream<A>, &mut State<'_, S>) -> Result<Stream<A>> + Send + Sync + 'static,
    ) -> &mut Self {
        self.hook(node, |hooks| hooks.before_stream.push(on_stream(handler)))
    }

    /// Replaces a node's stream as soon as the node returns it. It sees the state that the node saw.
    pub fn after_stream<A, B: Data>(
        &mut self,
        node: Node<A, B>,
        handler: impl Fn(Stream<B>, &mut State<'_, S>) -> Result<Stream<B>> + Send + Sync + 'static,
    ) -> &mut Self {
        self.hook(node, |hooks| hooks.after_stream.push(on_stream(handler)))
    }
}

fn on_value<T: Data, S: Data>(
    handler: impl Fn(T, &mut State<'_, S>) -> Result<T> + Send + Sync + 'static,
) -> Rewrite<Value> {
    Arc::new(move |value, ctx| {
        handler(value.clone().take()?, &mut State::new(ctx, &value)?).map(Value::new)
    })
}

fn on_stream<T: Data, S: Data>(
    handler: impl Fn(Stream<T>, &mut State<'_, S>) -> Result<Stream<T>> + Send + Sync + 'static,
) -> Rewrite<Flow> {
    Arc::new(move |flow, ctx| {
        handler(flow.into_stream(), &mut State::new(ctx, &Value::new(()))?).map(Flow::stream)
    })
}
