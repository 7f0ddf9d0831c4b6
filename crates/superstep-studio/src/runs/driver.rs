//! How one start or resume is steered and watched.

use serde::Deserialize;
use serde_json::json;
use specta::Type;
use superstep_core::Json;
use superstep_graph::{Call, Control, Live, Step};
use tokio::sync::mpsc::UnboundedSender;

use super::breaker::Breaker;
use super::drive::Loaded;
use super::pinned::Note;
use super::{Breakpoint, Happening};
use crate::{Failure, Gate};

/// How far a run goes before it pauses. A new run that is stepping pauses before its first step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// To a breakpoint, an interrupt or the end.
    #[default]
    Run,
    /// One superstep of the paused graph.
    StepOver,
    /// To the next superstep at any depth.
    StepIn,
    /// To the next superstep of the graph around the paused one.
    StepOut,
}

/// How one start or resume is steered and watched.
pub struct Driver {
    /// How far it goes.
    pub pace: Pace,
    /// A node to pause before, this time only.
    pub run_to: Option<String>,
    /// Whether models stream their replies.
    pub streaming: bool,
    /// Replaces the root graph's `max_steps`.
    pub max_steps: Option<u32>,
    /// Pauses or cancels it.
    pub control: Control,
    /// Gets all that it does. The channel closes when it ends.
    pub watcher: UnboundedSender<Happening>,
    /// The window's check of what it may reach. With `None`, asking for the run is agreement
    /// enough, and values that stand in for real ones are refused.
    pub gate: Option<Gate>,
    pub(crate) breaker: Breaker,
}

impl Driver {
    /// Runs to the end or the first stop, streaming, with no gate.
    pub fn new(watcher: UnboundedSender<Happening>) -> Self {
        Self {
            pace: Pace::Run,
            run_to: None,
            streaming: true,
            max_steps: None,
            control: Control::new(),
            watcher,
            gate: None,
            breaker: Breaker::default(),
        }
    }

    pub(super) fn steer(
        self,
        loaded: &Loaded,
        breakpoints: Vec<Breakpoint>,
    ) -> Result<Call<Json, Json>, Failure> {
        let Self { pace, run_to, streaming, max_steps, control, watcher, breaker, .. } = self;
        breaker.begin(loaded.runnable.shape(), &loaded.source.bundle);
        let all = [&*breakpoints, run_to.map(Breakpoint::before).as_slice()].concat();
        let compiled = breaker.compile(&all).map_err(|why| loaded.source.failure(why))?;
        let call = loaded.call().breakpoints(compiled);
        let call = call.note(json!(Note { breakpoints })).streaming(streaming).control(control);
        let call = max_steps.into_iter().fold(call, Call::max_steps).watch(move |live| {
            if let Live::Entry(entry) = live {
                breaker.follow(&entry.event);
            }
            // A watcher that has left does not stop the run.
            watcher.send(live.into()).ok();
        });
        Ok(match pace {
            Pace::Run => call,
            Pace::StepOver => call.step(Step::Over),
            Pace::StepIn => call.step(Step::In),
            Pace::StepOut => call.step(Step::Out),
        })
    }
}
