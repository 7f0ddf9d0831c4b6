//! Wrappers around a node's body. Each goes outside the ones before it.

use std::future::ready;
use std::sync::Arc;

use futures::{FutureExt, TryFutureExt};
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};

use super::def::at_once;
use super::{Body, NodeDef, Port, Takes};
use crate::flow::{Flow, if_empty};
use crate::{Ctx, Effect};

impl<I: Data, O: Data> NodeDef<I, O> {
    /// Converts the input first. A stream is gathered for it.
    pub fn map_input<A: Data>(
        self,
        convert: impl Fn(A, &Ctx) -> Result<I> + Send + Sync + 'static,
    ) -> NodeDef<A, O> {
        let mut def = self.on_input(move |input, ctx| convert(input.take()?, ctx).map(Value::new));
        def.spec.input = Port::of::<A>();
        NodeDef::from_spec(def.spec)
    }

    /// Converts the output afterwards. A stream is gathered for it.
    pub fn map_output<B: Data>(
        self,
        convert: impl Fn(O, &Ctx) -> Result<B> + Send + Sync + 'static,
    ) -> NodeDef<I, B> {
        let convert = Arc::new(convert);
        let mut def = self.wrap(|inner| {
            let convert = Arc::clone(&convert);
            Body::new(inner.takes, move |input, ctx| {
                let (output, convert) = ((inner.call)(input, &ctx), Arc::clone(&convert));
                async move { convert(output.await?.gather().await?.take()?, &ctx).map(Flow::value) }
                    .boxed()
            })
        });
        def.spec.output = Schema::any();
        def
    }

    /// Notes the input as `input`, for the node's handlers and branches: see [`Ctx::noted`].
    pub fn note_input(self) -> Self {
        self.on_input(|input, ctx| {
            ctx.note_value("input", input.clone());
            Ok(input)
        })
    }

    /// Takes a map and gives the node the value at `key`. Chunks without it are dropped.
    pub fn input_key(self, key: impl Into<String>) -> NodeDef<Json, O> {
        let key: Arc<str> = key.into().into();
        let mut open = Schema::record([(&*key, &self.spec.input.schema, true)]).json().clone();
        open["additionalProperties"] = true.into();
        let schema = Schema::new(open).unwrap_or_default();
        let mut def: NodeDef<Json, O> = self.wrap(|inner| {
            let key = Arc::clone(&key);
            Body::running(inner.takes, move |input, ctx| match pick(input, &key) {
                Ok(picked) => (inner.call)(picked, ctx),
                Err(error) => at_once(Err(error)),
            })
        });
        def.spec.input = Port { schema, ..Port::of::<Json>() };
        def.spec.merge = None;
        def
    }

    /// Outputs `{key: output}`, chunk by chunk if it streams.
    pub fn output_key(self, key: impl Into<String>) -> NodeDef<I, Json> {
        let key: Arc<str> = key.into().into();
        let schema = Schema::record([(&*key, &self.spec.output, true)]);
        let mut def: NodeDef<I, Json> = self.wrap(|inner| {
            let key = Arc::clone(&key);
            Body::new(inner.takes, move |input, ctx| {
                let key = Arc::clone(&key);
                (inner.call)(input, &ctx).and_then(|output| ready(under(key, output))).boxed()
            })
        });
        def.spec.output = schema;
        def
    }

    /// Puts the whole node through the effect ledger: its input is the request and its output the
    /// result. It reads its key from [`Ctx::idempotency_key`].
    ///
    /// An error leaves the outcome unknown unless it is marked [`definite`](Error::definite).
    /// A result that a person supplies must fit the output schema set before this call.
    pub fn effect(self, effect: Effect) -> Self {
        if effect == Effect::None {
            return self;
        }
        let (schema, nests) = (self.spec.output.clone(), !self.spec.nested.is_empty());
        self.wrap(|inner| {
            let schema = schema.clone();
            Body::new(Takes::Value, move |input, ctx| {
                let (inner, schema) = (inner.clone(), schema.clone());
                let run = move |input: Value, ctx: Ctx| {
                    let output = (inner.call)(Flow::Value(input), &ctx).and_then(Flow::gather);
                    // A nested graph that waits goes on from there, so nothing in it is repeated.
                    output.map_err(move |error| {
                        if nests && error.is_interrupt() { error.definite() } else { error }
                    })
                };
                async move { ctx.as_effect::<O, _>(effect, schema, input.gathered()?, run).await }
                    .map_ok(Flow::Value)
                    .boxed()
            })
        })
    }

    fn on_input(
        self,
        convert: impl Fn(Value, &Ctx) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let convert = Arc::new(convert);
        self.wrap(|inner| {
            let convert = Arc::clone(&convert);
            Body::running(Takes::Value, move |input, ctx| {
                match input.gathered().and_then(|input| convert(input, ctx)) {
                    Ok(input) => (inner.call)(Flow::Value(input), ctx),
                    Err(error) => at_once(Err(error)),
                }
            })
        })
    }

    fn wrap<A, B>(self, around: impl Fn(Body) -> Body) -> NodeDef<A, B> {
        let mut spec = self.spec;
        spec.invoke = around(spec.invoke);
        spec.transform = around(spec.transform);
        NodeDef::from_spec(spec)
    }
}

fn pick(input: Flow, key: &Arc<str>) -> Result<Flow> {
    let key = Arc::clone(key);
    let missing = Error::new(ErrorKind::Type, format!("its input has no key `{key}`"));
    let take = move |mut map: Json| map.get_mut(&*key).map(Json::take);
    if let Flow::Value(value) = input {
        return take(value.take()?).map(Flow::value).ok_or(missing);
    }
    let picked = input.into_stream().filter_map(move |chunk| Ok(take(chunk)));
    Ok(Flow::stream(if_empty(picked, Err(missing))))
}

fn under(key: Arc<str>, output: Flow) -> Result<Flow> {
    let wrap = move |value: Json| json!({ &*key: value });
    Ok(match output {
        Flow::Value(value) => Flow::value(wrap(value.take()?)),
        chunks => Flow::stream(chunks.into_json_stream().map(wrap)),
    })
}
