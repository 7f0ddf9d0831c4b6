use std::sync::Arc;

use tracing::Span;

use crate::{Error, Handler, HandlerContext, Interrupt, RunInfo, Stream, Value};

/// A [`Handler`] that opens a `tracing` span, named `superstep`, for each unit of work.
///
/// Spans nest as the work does, and last until its stream is dropped. They carry names, addresses
/// and errors, but never inputs or outputs, which may be private.
#[derive(Clone, Copy, Debug, Default)]
pub struct TracingHandler;

fn open(info: &RunInfo, context: &mut HandlerContext) {
    let span = tracing::info_span!(
        parent: &span_of(context),
        "superstep",
        name = info.name,
        component = ?info.component,
        implementation = info.implementation,
        address = info.address.as_str(),
        step = info.step,
    );
    *context = Some(Arc::new(span));
}

fn span_of(context: &HandlerContext) -> Span {
    context
        .as_ref()
        .and_then(|context| context.downcast_ref().cloned())
        .unwrap_or_else(Span::current)
}

impl Handler for TracingHandler {
    fn on_start(&self, info: &RunInfo, _: &Value, context: &mut HandlerContext) {
        open(info, context);
    }

    fn on_stream_start(&self, info: &RunInfo, _: Stream<Value>, context: &mut HandlerContext) {
        open(info, context);
    }

    fn on_error(&self, _: &RunInfo, error: &Error, context: &HandlerContext) {
        tracing::error!(parent: &span_of(context), kind = ?error.kind(), %error, "failed");
    }

    fn on_stream_error(&self, info: &RunInfo, error: &Error, context: &HandlerContext) {
        self.on_error(info, error, context);
    }

    fn on_interrupt(&self, _: &RunInfo, interrupts: &[Interrupt], context: &HandlerContext) {
        tracing::info!(parent: &span_of(context), interrupts = interrupts.len(), "waiting");
    }

    fn on_skip(&self, info: &RunInfo, context: &HandlerContext) {
        tracing::debug!(parent: &span_of(context), node = info.name, "skipped");
    }
}
