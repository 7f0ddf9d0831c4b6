//! Functions as nodes.

use std::future::ready;
use std::marker::PhantomData;
use std::sync::Arc;

use futures::{FutureExt, TryFutureExt};
use superstep_core::{Data, Error, ErrorKind, Result, Stream, Value};

use super::def::at_once;
use super::{Body, NodeDef, Port, Spec, Takes};
use crate::Ctx;
use crate::flow::Flow;

/// Anything that can be added to a graph as a node. `Marker` only tells the forms apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    label = "not a node",
    note = "a node is an async function of `(input)` or `(input, Ctx)` that returns `Result<_>`, \
            a `NodeDef`, or a graph",
    note = "wrap a function that is not async in `map` or `try_map`"
)]
pub trait IntoNode<I, O, Marker> {
    /// Makes the node.
    fn into_node(self) -> NodeDef<I, O>;
}

impl<I, O> IntoNode<I, O, ()> for NodeDef<I, O> {
    fn into_node(self) -> Self {
        self
    }
}

impl<I: Data, O: Data, F, Fut> IntoNode<I, O, fn(I)> for F
where
    F: Fn(I) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send + 'static,
{
    fn into_node(self) -> NodeDef<I, O> {
        let name = name_of(&self);
        Modes::new().invoke(move |input, _| self(input)).into_node().implementation(name)
    }
}

impl<I: Data, O: Data, F, Fut> IntoNode<I, O, fn(I, Ctx)> for F
where
    F: Fn(I, Ctx) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send + 'static,
{
    fn into_node(self) -> NodeDef<I, O> {
        let name = name_of(&self);
        Modes::new().invoke(self).into_node().implementation(name)
    }
}

/// Makes a [`NodeDef`] from an async function or a graph, to add a retry, a time limit or an effect.
pub fn node<I, O, Marker>(from: impl IntoNode<I, O, Marker>) -> NodeDef<I, O> {
    from.into_node()
}

/// A node from a plain function that cannot fail.
pub fn map<I: Data, O: Data>(convert: impl Fn(I) -> O + Send + Sync + 'static) -> NodeDef<I, O> {
    let name = name_of(&convert);
    try_map(move |input, _| Ok(convert(input))).implementation(name)
}

/// A node from a plain function that can fail and can read its context.
pub fn try_map<I: Data, O: Data>(
    convert: impl Fn(I, &Ctx) -> Result<O> + Send + Sync + 'static,
) -> NodeDef<I, O> {
    let name = name_of(&convert);
    let body = Body::running(Takes::Value, move |input, ctx| {
        let input = read_input(input, Value::take);
        at_once(input.and_then(|input| convert(input, ctx)).map(Flow::value))
    });
    Modes { invoke: Some(body), ..Modes::new() }.into_node().implementation(name)
}

/// A node that takes a value and gives a stream.
pub fn streaming<I: Data, O: Data, Fut>(
    open: impl Fn(I, Ctx) -> Fut + Send + Sync + 'static,
) -> NodeDef<I, O>
where
    Fut: Future<Output = Result<Stream<O>>> + Send + 'static,
{
    Modes::new().stream(open).into_node()
}

/// A node that takes a stream and gives a value.
pub fn collect<I: Data, O: Data, Fut>(
    read: impl Fn(Stream<I>, Ctx) -> Fut + Send + Sync + 'static,
) -> NodeDef<I, O>
where
    Fut: Future<Output = Result<O>> + Send + 'static,
{
    Modes::new().collect(read).into_node()
}

/// A node that turns one stream into another, chunk by chunk.
pub fn transform<I: Data, O: Data>(
    convert: impl Fn(Stream<I>) -> Stream<O> + Send + Sync + 'static,
) -> NodeDef<I, O> {
    Modes::new().transform(move |input, _| ready(Ok(convert(input)))).into_node()
}

/// A node written in several of the four modes, of which the graph picks the best.
///
/// An invoked graph prefers invoke, stream, collect, transform; a streaming one prefers transform,
/// stream, collect, invoke. Values become one chunk, and streams are gathered, as needed.
#[must_use]
pub struct Modes<I, O> {
    invoke: Option<Body>,
    stream: Option<Body>,
    collect: Option<Body>,
    transform: Option<Body>,
    types: PhantomData<fn(I) -> O>,
}

impl<I: Data, O: Data> Modes<I, O> {
    /// No modes yet; add at least one.
    pub fn new() -> Self {
        Self { invoke: None, stream: None, collect: None, transform: None, types: PhantomData }
    }

    /// Value to value.
    pub fn invoke<Fut>(self, call: impl Fn(I, Ctx) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        let body = on_value(move |input, ctx| call(input, ctx).map_ok(Flow::value), |v| v.take());
        Self { invoke: Some(body), ..self }
    }

    /// As [`invoke`](Self::invoke), sharing the input with the node's siblings instead of cloning it.
    pub fn invoke_shared<Fut>(
        self,
        call: impl Fn(Arc<I>, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        let call = move |input, ctx| call(input, ctx).map_ok(Flow::value);
        Self { invoke: Some(on_value(call, |value| value.into_shared())), ..self }
    }

    /// Value to stream.
    pub fn stream<Fut>(self, call: impl Fn(I, Ctx) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Stream<O>>> + Send + 'static,
    {
        let body = on_value(move |input, ctx| call(input, ctx).map_ok(Flow::stream), |v| v.take());
        Self { stream: Some(body), ..self }
    }

    /// Stream to value.
    pub fn collect<Fut>(self, call: impl Fn(Stream<I>, Ctx) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        let body = Body::new(Takes::Stream, move |input, ctx| {
            call(input.into_stream(), ctx).map_ok(Flow::value).boxed()
        });
        Self { collect: Some(body), ..self }
    }

    /// Stream to stream.
    pub fn transform<Fut>(
        self,
        call: impl Fn(Stream<I>, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<Stream<O>>> + Send + 'static,
    {
        let body = Body::new(Takes::Stream, move |input, ctx| {
            call(input.into_stream(), ctx).map_ok(Flow::stream).boxed()
        });
        Self { transform: Some(body), ..self }
    }
}

impl<I: Data, O: Data> Default for Modes<I, O> {
    fn default() -> Self {
        Self::new()
    }
}

impl<I: Data, O> IntoNode<I, O, ()> for Modes<I, O> {
    fn into_node(self) -> NodeDef<I, O> {
        let Self { invoke, stream, collect, transform, .. } = self;
        let first = |order: [&Option<Body>; 4]| order.into_iter().flatten().next().cloned();
        let invoked = first([&invoke, &stream, &collect, &transform]);
        match invoked.zip(first([&transform, &stream, &collect, &invoke])) {
            Some((invoked, streamed)) => {
                NodeDef::from_spec(Spec::new(Port::of::<I>(), invoked, streamed))
            }
            None => {
                NodeDef::broken(Error::new(ErrorKind::Invalid, "it was given no mode to run in"))
            }
        }
    }
}

fn on_value<T: 'static, Fut>(
    call: impl Fn(T, Ctx) -> Fut + Send + Sync + 'static,
    read: fn(Value) -> Result<T>,
) -> Body
where
    Fut: Future<Output = Result<Flow>> + Send + 'static,
{
    Body::new(Takes::Value, move |input, ctx| match read_input(input, read) {
        Ok(input) => call(input, ctx).boxed(),
        Err(error) => ready(Err(error)).boxed(),
    })
}

fn read_input<T>(input: Flow, read: impl Fn(Value) -> Result<T>) -> Result<T> {
    input.gathered().and_then(read).map_err(|error| error.context("its input"))
}

/// A function's own name; a closure has none.
fn name_of<F>(function: &F) -> &'static str {
    let name = std::any::type_name_of_val(function).rsplit("::").next().unwrap_or_default();
    if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') { name } else { "" }
}
