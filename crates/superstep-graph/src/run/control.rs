use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use superstep_core::{Error, ErrorKind};
use tokio::sync::watch;
use tokio::time::Instant;

use super::Breakpoints;

/// Pauses or cancels a run from outside. Clones control the same run, at every depth.
///
/// Signals are never taken back, so a resume needs a new `Control`.
#[derive(Clone, Debug, Default)]
pub struct Control(watch::Sender<Signals>, Arc<Mutex<Option<Arc<Breakpoints>>>>);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signals {
    pub(super) pause: bool,
    pub(super) cancel: bool,
    abandon_at: Option<Instant>,
}

/// How far a run goes before it pauses again. A new run that is stepping pauses before it begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One superstep of the graph that is paused; graphs inside its nodes run through.
    Over,
    /// To the next superstep at any depth.
    In,
    /// To the next superstep of the graph around the paused one.
    Out,
}

/// Why running work was dropped.
pub(super) enum Halt {
    Abandoned,
    Cancelled,
}

impl Control {
    /// A control that has signalled nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts nothing new, lets running nodes finish, and suspends. A run that gets to its end
    /// meanwhile completes.
    pub fn pause(&self) {
        self.0.send_modify(|signals| signals.pause = true);
    }

    /// As [`pause`](Self::pause), but nodes still running after `grace` are dropped and run again
    /// on resume. Effects in flight are waited for all the same.
    pub fn pause_within(&self, grace: Duration) {
        let deadline = Instant::now().checked_add(grace);
        self.0.send_modify(|signals| {
            signals.pause = true;
            signals.abandon_at = signals.abandon_at.into_iter().chain(deadline).min();
        });
    }

    /// Drops all the run's work at once. It fails as `Cancelled` and can be resumed.
    /// An effect in flight is left with an unknown outcome.
    pub fn cancel(&self) {
        self.0.send_modify(|signals| signals.cancel = true);
    }

    /// Replaces the run's breakpoints, from its next superstep on.
    pub fn set_breakpoints(&self, breakpoints: Breakpoints) {
        *self.1.lock() = Some(Arc::new(breakpoints));
    }

    pub(super) fn breakpoints(&self) -> Option<Arc<Breakpoints>> {
        self.1.lock().clone()
    }

    pub(super) fn signals(&self) -> Signals {
        *self.0.borrow()
    }

    pub(super) async fn cancelled(&self) {
        // This control is itself a sender, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(|signals| signals.cancel).await;
    }

    pub(super) async fn halted(&self) -> Halt {
        let mut changes = self.0.subscribe();
        loop {
            let signals = *changes.borrow_and_update();
            if signals.cancel {
                return Halt::Cancelled;
            }
            if until(signals.abandon_at, changes.changed()).await.is_none() {
                return Halt::Abandoned;
            }
        }
    }
}

/// The future's result, or `None` if the deadline comes first.
pub(super) async fn until<T>(
    deadline: Option<Instant>,
    future: impl Future<Output = T>,
) -> Option<T> {
    match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline, future).await.ok(),
        None => Some(future.await),
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "it was cancelled")
}
