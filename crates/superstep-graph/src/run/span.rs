//! Tells the journal and the callback handlers when a unit of work starts and ends.

use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use parking_lot::RwLock;
use smallvec::SmallVec;
use superstep_core::{Component, Error, Handler, HandlerContext, Result, RunInfo, Timing, Value};

use super::context::Place;
use super::control::cancelled;
use super::gate::Gate;
use super::settings::Settings;
use super::{Ctx, Work};
use crate::flow::Flow;
use crate::journal::{Event, Kept, Live, now};

static GLOBAL_HANDLERS: RwLock<Vec<Arc<dyn Handler>>> = RwLock::new(Vec::new());

/// Adds a callback handler to every run that this process starts from now on.
pub fn add_global_handler(handler: Arc<dyn Handler>) {
    GLOBAL_HANDLERS.write().push(handler);
}

/// The handlers watching a unit of work, each with its own context.
#[derive(Clone, Default)]
pub(super) struct Handlers(SmallVec<[(Arc<dyn Handler>, HandlerContext); 1]>);

impl Handlers {
    pub(super) fn for_run(settings: &Settings) -> Self {
        let own =
            settings.handlers.iter().filter(|(path, _)| path.is_none()).map(|(_, handler)| handler);
        Self(
            GLOBAL_HANDLERS
                .read()
                .iter()
                .chain(own)
                .map(|handler| (Arc::clone(handler), None))
                .collect(),
        )
    }

    /// The handlers of the work around `ctx`, and those designated for its node.
    pub(super) fn for_work(ctx: &Ctx) -> Self {
        let mut handlers = ctx.handlers().clone();
        if let Place::Node(scope, site) = &ctx.0.place {
            for (path, handler) in &scope.run.settings.handlers {
                if path.as_ref().is_some_and(|path| *path == scope.path_of(site.node)) {
                    handlers.0.push((Arc::clone(handler), None));
                }
            }
        }
        handlers
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn contexts(&self) -> impl Iterator<Item = &Arc<dyn std::any::Any + Send + Sync>> {
        self.0.iter().flat_map(|(_, context)| context)
    }

    pub(super) fn fire(
        &self,
        info: &RunInfo,
        timing: Timing,
        mut call: impl FnMut(&dyn Handler, &HandlerContext),
    ) {
        for (handler, context) in self.0.iter().filter(|(handler, _)| handler.wants(info, timing)) {
            call(&**handler, context);
        }
    }

    fn fire_failure(&self, info: &RunInfo, error: &Error, in_stream: bool) {
        if error.is_interrupt() {
            self.fire(info, Timing::Interrupt, |handler, context| {
                handler.on_interrupt(info, error.interrupts(), context)
            });
        } else if in_stream {
            self.fire(info, Timing::StreamError, |handler, context| {
                handler.on_stream_error(info, error, context)
            });
        } else {
            self.fire(info, Timing::Error, |handler, context| {
                handler.on_error(info, error, context)
            });
        }
    }
}

impl Ctx {
    /// Shows handlers the state of the graph that runs in this work.
    pub(super) fn report_state(&self, state: Option<&Value>) {
        if let Some(((info, handlers), state)) = self.0.observers.get().zip(state) {
            handlers.fire(info, Timing::State, |handler, context| {
                handler.on_state(info, state, context)
            });
        }
    }
}

/// A unit of work in progress. Dropping it reports the work as cancelled.
pub(super) struct Span {
    ctx: Ctx,
    info: Arc<RunInfo>,
    /// A graph in a streaming run fires the stream timings even for a lone value.
    always_streams: bool,
    /// The journal's copy of a streamed input.
    input: Option<Flow>,
    first_chunk_at: Option<Arc<OnceLock<u64>>>,
    handlers_told: bool,
    journal_told: bool,
}

impl Span {
    pub(super) fn open(
        ctx: &Ctx,
        work: Work,
        input: &mut Flow,
        takes_stream: bool,
    ) -> Result<Box<Self>> {
        let info = work.at(ctx.address().clone(), ctx.site().map_or(0, |(_, site)| site.step));
        let always_streams = info.component == Component::Graph && ctx.is_streaming();
        let mut streamed_input = None;
        if let Some(recorder) = &ctx.run().recorder {
            let input = match input {
                Flow::Value(value) => Some(value.seal()?),
                Flow::Stream(_) => {
                    streamed_input = Some(input.fork());
                    None
                }
            };
            recorder.write(Event::Started { info: info.clone(), input })?;
        }
        let is_silent = info.component == Component::Passthrough;
        let mut handlers = if is_silent { Handlers::default() } else { Handlers::for_work(ctx) };
        for (handler, context) in &mut handlers.0 {
            let as_stream = takes_stream || always_streams || input.is_stream();
            if !handler.wants(&info, if as_stream { Timing::StreamStart } else { Timing::Start }) {
                continue;
            }
            match input {
                Flow::Value(value) if !as_stream => handler.on_start(&info, value, context),
                _ => handler.on_stream_start(&info, input.fork().into_values(), context),
            }
        }
        let info = Arc::new(info);
        ctx.0.observers.get_or_init(|| (Arc::clone(&info), handlers));
        Ok(Box::new(Self {
            ctx: ctx.clone(),
            info,
            always_streams,
            input: streamed_input,
            first_chunk_at: None,
            handlers_told: false,
            journal_told: false,
        }))
    }

    /// The work has returned, though its stream may have only begun.
    pub(super) fn returned(&mut self, output: Flow) -> Flow {
        self.handlers_told = true;
        let first =
            output.is_stream().then(|| Arc::clone(self.first_chunk_at.insert(Arc::default())));
        let (handlers, info) = (self.ctx.handlers(), &*self.info);
        let mut output = match output {
            Flow::Value(value) if !self.always_streams => {
                handlers.fire(info, Timing::End, |handler, context| {
                    handler.on_end(info, &value, context)
                });
                return Flow::Value(value);
            }
            Flow::Stream(chunks) => {
                Flow::Stream(chunks.tap(Box::new(self.chunk_watcher(first.unwrap_or_default()))))
            }
            value => value,
        };
        handlers.fire(info, Timing::StreamEnd, |handler, context| {
            handler.on_stream_end(info, output.fork().into_values(), context);
        });
        output
    }

    fn chunk_watcher(&self, first: Arc<OnceLock<u64>>) -> impl FnMut(Result<Value>) + Send + use<> {
        let (ctx, info) = (self.ctx.clone(), Arc::clone(&self.info));
        move |item| match (item, &ctx.run().recorder) {
            (Ok(chunk), Some(recorder)) => {
                first.get_or_init(now);
                recorder.tell(Live::Chunk { address: &info.address, chunk: &chunk });
            }
            (Ok(_), None) => {}
            (Err(error), _) => ctx.handlers().fire_failure(&info, &error, true),
        }
    }

    pub(super) fn fail(&mut self, error: &Error) {
        self.ctx.watch_failure(error);
        if !std::mem::replace(&mut self.handlers_told, true) {
            self.ctx.handlers().fire_failure(&self.info, error, false);
        }
        if let (false, Some(recorder)) =
            (std::mem::replace(&mut self.journal_told, true), &self.ctx.run().recorder)
        {
            let address = self.info.address.clone();
            // The work's own error is on its way up, and says more than one from here would.
            let _ = recorder.write(match error.is_interrupt() {
                true => Event::Waiting { address },
                false => Event::Failed { address, error: error.clone(), at_barrier: false },
            });
        }
    }

    /// Records the output. If it or anything upstream is still streaming, that happens behind a gate.
    pub(super) fn finish(
        mut self: Box<Self>,
        output: &mut Flow,
        kept: Option<Kept>,
    ) -> Result<Option<Gate>> {
        if self.ctx.run().recorder.is_none() {
            return Ok(None);
        }
        let is_provisional = kept.is_some() && self.ctx.0.upstream.is_some();
        if let (Flow::Value(output), None, false) = (&mut *output, &self.input, is_provisional) {
            return self
                .record(output, None, kept)
                .inspect_err(|error| self.fail(error))
                .map(|()| None);
        }
        let (run, output) = (Arc::clone(self.ctx.run()), output.fork());
        Ok(Some(Gate::spawn(&run, async move {
            let (input, ctx) = (self.input.take(), self.ctx.clone());
            let recorded = async {
                let output = output.gather().await.map_err(|error| ctx.locate(error));
                if is_provisional {
                    ctx.upstream_committed().await?;
                }
                let input = match input {
                    // The work may have dealt with an error in its input, so that is none of ours.
                    Some(input) if output.is_ok() => input.gather().await.ok(),
                    _ => None,
                };
                self.record(&mut output?, input, kept)
            };
            recorded.await.inspect_err(|error| self.fail(error))
        })))
    }

    fn record(
        &mut self,
        output: &mut Value,
        input: Option<Value>,
        kept: Option<Kept>,
    ) -> Result<()> {
        self.ctx.commit(Event::Finished {
            address: self.info.address.clone(),
            output: output.seal().map_err(|error| self.ctx.locate(error))?,
            input: input.as_ref().map(Value::payload).transpose()?,
            first_chunk_at: self.first_chunk_at.as_ref().and_then(|first| first.get().copied()),
            kept,
        })?;
        self.journal_told = true;
        Ok(())
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let is_untold =
            !self.handlers_told || (!self.journal_told && self.ctx.run().recorder.is_some());
        if is_untold {
            self.fail(&cancelled());
        }
    }
}

/// Runs work that is traced but leaves nothing to a checkpoint.
pub(super) async fn observe<Fut: Future<Output = Result<Flow>>>(
    ctx: Ctx,
    work: impl FnOnce() -> Work,
    mut input: Flow,
    body: impl FnOnce(Flow, Ctx) -> Fut,
) -> Result<Flow> {
    let span =
        ctx.run().observed.then(|| Span::open(&ctx, work(), &mut input, false)).transpose()?;
    let output = body(input, ctx.clone()).await.map_err(|error| ctx.locate(error));
    let Some(mut span) = span else { return output };
    let output = output.inspect_err(|error| span.fail(error))?;
    let mut output = span.returned(output);
    match (span.finish(&mut output, None)?, output) {
        (Some(gate), Flow::Stream(chunks)) => {
            Ok(Flow::Stream(chunks.ending_with(gate.passed().boxed())))
        }
        (Some(gate), value) => gate.passed().await.map(|()| value),
        (None, output) => Ok(output),
    }
}
