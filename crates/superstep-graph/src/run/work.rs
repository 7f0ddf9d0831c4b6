//! Parts of a node's work: tasks, which are done once, and spans, which are traced.

use futures::TryFutureExt;
use superstep_core::{Address, Component, Data, Result, RunInfo, Stream, Value};

use super::Ctx;
use super::span::observe;
use crate::flow::{Flow, catching_async};
use crate::journal::{Event, Kept};

/// Describes a span to traces and callback handlers.
#[derive(Clone, Debug)]
pub struct Work {
    component: Component,
    name: String,
    implementation: String,
}

impl Work {
    /// Work of this sort, under this display name.
    pub fn new(component: Component, name: impl Into<String>) -> Self {
        Self { component, name: name.into(), implementation: String::new() }
    }

    /// Says what implements it, such as `openai`.
    #[must_use]
    pub fn implementation(self, implementation: impl Into<String>) -> Self {
        Self { implementation: implementation.into(), ..self }
    }

    pub(super) fn at(self, address: Address, step: u32) -> RunInfo {
        let Self { component, name, implementation } = self;
        RunInfo { address, name, component, implementation, step }
    }
}

impl Ctx {
    /// Does a part of the node's work once. If the node runs again, after a retry or a resume, a
    /// task that had finished gives its recorded result.
    ///
    /// A task has its own address, questions and idempotency keys, so work done side by side
    /// should be one task each. Labels must come out the same on every attempt.
    pub fn task<T: Data, Fut, F>(
        &self,
        label: &str,
        work: F,
    ) -> impl Future<Output = Result<T>> + Send + use<T, Fut, F>
    where
        F: FnOnce(Ctx) -> Fut + Send,
        Fut: Future<Output = Result<T>> + Send,
    {
        let ctx = self.part(label);
        async move {
            let output = match ctx.recorded_result()? {
                Some((output, _)) => output,
                None => {
                    let output = catching_async(async { work(ctx.clone()).await }).await;
                    let output = Value::new(output.map_err(|error| ctx.locate(error))?);
                    if ctx.run().recorder.is_some() {
                        ctx.upstream_committed().await?;
                        ctx.commit(Event::Finished {
                            address: ctx.address().clone(),
                            output: output.payload()?,
                            input: None,
                            first_chunk_at: None,
                            kept: Some(ctx.kept()?),
                        })?;
                    }
                    output
                }
            };
            ctx.pass_updates_up()?;
            output.take()
        }
    }

    /// Traces a part of the node's work, such as a model call, and fires its callbacks.
    pub async fn span<I: Data, O: Data, Fut>(
        &self,
        work: Work,
        input: I,
        body: impl FnOnce(I, Ctx) -> Fut + Send,
    ) -> Result<O>
    where
        Fut: Future<Output = Result<O>> + Send,
    {
        let body = |input: Flow, ctx: Ctx| async {
            let input = input.gathered()?;
            match ctx.replayed_reply(&input)? {
                Some(reply) => Ok(Flow::Value(reply)),
                None => body(input.take()?, ctx).map_ok(Flow::value).await,
            }
        };
        self.traced(work, Flow::value(input), body).await?.gather().await?.take()
    }

    /// As [`span`](Self::span), for work that gives a stream.
    pub async fn span_stream<I: Data, O: Data, Fut>(
        &self,
        work: Work,
        input: I,
        body: impl FnOnce(I, Ctx) -> Fut + Send,
    ) -> Result<Stream<O>>
    where
        Fut: Future<Output = Result<Stream<O>>> + Send,
    {
        let body = |input: Flow, ctx: Ctx| async move {
            let input = input.gathered()?;
            let chunks = match ctx.replayed_reply(&input)? {
                Some(reply) => Stream::once(reply.take()?),
                None => body(input.take()?, ctx.clone()).await?,
            };
            Ok(ctx.guarded(Flow::stream(chunks)))
        };
        Ok(self.traced(work, Flow::value(input), body).await?.into_stream())
    }

    pub(super) fn traced<Fut, F>(
        &self,
        work: Work,
        input: Flow,
        body: F,
    ) -> impl Future<Output = Result<Flow>> + Send + use<Fut, F>
    where
        F: FnOnce(Flow, Ctx) -> Fut + Send,
        Fut: Future<Output = Result<Flow>> + Send,
    {
        let ctx = self.part(&work.name);
        async move {
            let caught = |input, ctx| catching_async(async { body(input, ctx).await });
            let output = observe(ctx.clone(), || work, input, caught).await?;
            ctx.pass_updates_up()?;
            Ok(output)
        }
    }

    /// Makes a stream keep this work's deadline, survive a panic, and name this work in its errors.
    pub(super) fn guarded(&self, output: Flow) -> Flow {
        let Flow::Stream(chunks) = output else { return output };
        let ctx = self.clone();
        Flow::Stream(chunks.guard(self.0.deadline, Box::new(move |error| ctx.locate(error))))
    }

    /// The output that this work already finished with, and what it left for its barrier.
    /// An error if a targeted resume has left it waiting.
    pub(super) fn recorded_result(&self) -> Result<Option<(Value, Kept)>> {
        let Some(recorder) = &self.run().recorder else { return Ok(None) };
        let Some((output, kept)) =
            recorder.read(|checkpoint| checkpoint.result(self.address()).cloned())
        else {
            return self.parked().map_or(Ok(None), Err);
        };
        self.restore(&kept);
        Ok(Some((output.into(), kept)))
    }
}
