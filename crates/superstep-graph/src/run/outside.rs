//! Calls that read the world outside a run. They are journalled, so that they can be replayed.

use futures::TryFutureExt;
use superstep_core::{Component, Data, ErrorKind, Payload, Result, Value};

use super::Ctx;
use super::replay::Asked;
use crate::journal::{CallKind, CallRecord, EffectRecord, Event, without_key};

impl Ctx {
    /// Reads something outside the run, such as a search index. The result is recorded, so that a
    /// fork can reuse it and a test can do without it. `request` must hold all that it depends on.
    pub async fn outside<Q: Data, R: Data, Fut>(
        &self,
        request: Q,
        call: impl FnOnce(Q) -> Fut + Send,
    ) -> Result<R>
    where
        Fut: Future<Output = Result<R>> + Send,
    {
        self.typed_call(CallKind::Read, request, call).await
    }

    /// As [`outside`](Self::outside), for a tool that was given this context. A call that uses the
    /// run, say by reading state or running a graph, is part of the run and is not recorded.
    pub async fn tool_call<Q: Data, R: Data, Fut>(
        &self,
        arguments: Q,
        call: impl FnOnce(Q) -> Fut + Send,
    ) -> Result<R>
    where
        Fut: Future<Output = Result<R>> + Send,
    {
        self.typed_call(CallKind::Tool, arguments, call).await
    }

    /// Whether the run is a test or a preview, which has only its recording to go on.
    pub fn is_offline(&self) -> bool {
        self.run().settings.replay.as_ref().is_some_and(|replay| replay.is_offline())
    }

    async fn typed_call<Q: Data, R: Data, Fut>(
        &self,
        kind: CallKind,
        request: Q,
        call: impl FnOnce(Q) -> Fut + Send,
    ) -> Result<R>
    where
        Fut: Future<Output = Result<R>> + Send,
    {
        if self.run().recorder.is_none() {
            return call(request).await;
        }
        let call = |request: Value| async { call(request.take()?).map_ok(Value::new).await };
        Box::pin(self.recorded_call(kind, Value::new(request), call)).await?.take()
    }

    pub(super) async fn recorded_call<Fut: Future<Output = Result<Value>>>(
        &self,
        kind: CallKind,
        mut request: Value,
        call: impl FnOnce(Value) -> Fut,
    ) -> Result<Value> {
        let Some(recorder) = &self.run().recorder else { return call(request).await };
        let (slot, involvement) = {
            let mut pending = self.0.pending.lock();
            pending.calls += 1;
            (pending.calls, pending.involvement())
        };
        let (sent, name) = (request.seal()?, if kind == CallKind::Tool { self.name() } else { "" });
        let mut result = match self.replayed(kind, name, slot, &sent).transpose() {
            Some(result) => result,
            None => call(request).await,
        };
        let is_part_of_run =
            kind == CallKind::Tool && self.0.pending.lock().involvement() != involvement;
        let outcome = match &mut result {
            _ if is_part_of_run => return result,
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Cancelled) => {
                return result;
            }
            Err(error) => Err(error.clone()),
            Ok(value) => Ok(value.seal()?),
        };
        let (address, name) = (self.address().clone(), name.to_owned());
        recorder.write(Event::Called(CallRecord {
            address,
            slot,
            kind,
            name,
            request: sent,
            result: outcome,
        }))?;
        result
    }

    /// The recorded reply, if this work is a model call that has one.
    pub(super) fn replayed_reply(&self, request: &Value) -> Result<Option<Value>> {
        let is_model =
            || self.0.observers.get().is_some_and(|(info, _)| info.component == Component::Model);
        if self.run().settings.replay.is_none() || !is_model() {
            return Ok(None);
        }
        self.replayed(CallKind::Model, self.name(), 0, &request.payload()?)
    }

    /// In a test, what takes the place of sending an effect.
    pub(super) fn replayed_effect(
        &self,
        record: &EffectRecord,
        slot: u32,
    ) -> Result<Option<Value>> {
        if !self.replays_effects() {
            return Ok(None);
        }
        self.replayed(CallKind::Effect, "", slot, &without_key(&record.request, &record.key))
    }

    pub(super) fn replays_effects(&self) -> bool {
        self.run().settings.replay.as_ref().is_some_and(|replay| replay.plays_effects())
    }

    fn replayed(
        &self,
        kind: CallKind,
        name: &str,
        slot: u32,
        request: &Payload,
    ) -> Result<Option<Value>> {
        let Some(replay) = &self.run().settings.replay else { return Ok(None) };
        let address = self.address();
        let Some(call) = replay.play(&Asked { address, slot, kind, name, request })? else {
            return Ok(None);
        };
        self.commit(Event::Replayed { address: address.clone() })?;
        call.kept.iter().for_each(|kept| self.restore(kept));
        call.result
            .clone()
            .map(|result| Some(result.into()))
            .map_err(|error| error.definite().permanent())
    }

    fn name(&self) -> &str {
        self.0.observers.get().map_or("", |(info, _)| &info.name)
    }
}
