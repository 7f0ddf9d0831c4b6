//! Makes a new run from a step of another, or says what that would do.

use serde::Serialize;
use serde_json::json;
use specta::Type;
use superstep_core::Address;
use superstep_graph::journal::Event;
use superstep_graph::{CallKind, Fate, Fork, Outcome, PreviewEnd, Report, Resume};

use super::difference::differences;
use super::drive::Loaded;
use super::edits::CheckedEdit;
use super::paths::items;
use super::pinned::Pinned;
use super::view::{Payload, Step};
use super::{Breakpoint, Difference, Driver, Happening, Pace, Place, Runs, Timeline};
use crate::{Failure, Gate, GraphSource};

/// The end of one step of a run.
#[derive(Clone, Debug)]
pub struct ForkPoint {
    run: String,
    graph: Address,
    number: u32,
    pub(super) seq: u64,
}

/// What a fork begins with.
pub struct Forking {
    /// Where it leaves its parent.
    pub point: ForkPoint,
    /// What is changed before it goes on.
    pub edits: Vec<CheckedEdit>,
    /// The graphs to run on, instead of those that its parent pinned.
    pub current: Option<GraphSource>,
    /// Whether a model call, tool call or read that its parent made alike takes the recorded result.
    pub reuse: bool,
}

/// The dry run of a fork, as the engine gives it.
pub struct DryRun(superstep_graph::ForkPreview);

/// What a fork would do, found by a dry run that stores and sends nothing.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct ForkPreview {
    /// The effects that it would come to, then those of its parent that the dry run did not.
    pub effects: Vec<ForeseenEffect>,
    /// How many model calls would take a recorded result.
    pub model_calls: u32,
    /// How many tool calls and reads would.
    pub tool_calls: u32,
    /// How many calls of either sort would really be made before the dry run ended.
    pub live_calls: u32,
    /// How far the dry run got, in a sentence.
    pub ending: String,
}

/// An effect in a fork's preview.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ForeseenEffect {
    /// The path of its node.
    pub node: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
    /// What would become of it.
    pub fate: EffectFate,
    /// Its request.
    pub request: Payload,
    /// In a conflict, how it differs from the request that was done.
    pub changes: Vec<Difference>,
}

/// What would become of an effect in a fork. None is sent without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum EffectFate {
    /// The same request is already done, and its result is taken.
    Reused,
    /// It is new.
    Fires,
    /// The same node has done the same request at another place.
    Repeats,
    /// A different request is already done at that place.
    Conflicts,
    /// It may or may not have been done.
    InDoubt,
    /// The parent did it, and the dry run did not come to it.
    NotReached,
}

impl ForkPoint {
    /// The same point in a copy of its run.
    pub(crate) fn in_run(self, run: String) -> Self {
        Self { run, ..self }
    }

    pub(super) fn fork(&self) -> Fork {
        Fork::new(&self.run, self.number).inside(self.graph.clone())
    }
}

impl Timeline {
    /// The id of the latest step with this number in the graph at a place.
    pub fn step_numbered(&self, place: &Place, number: u32) -> Result<u32, Failure> {
        let mut own =
            self.steps().iter().filter(|it| it.graph == place.graph && it.items == place.items);
        let lacks_item = |it: &Step| it.graph == place.graph && it.items.len() > place.items.len();
        let absent = || match self.steps().iter().any(lacks_item) {
            true => Failure::new(format!("`{}` runs once for each item; name one", place.graph)),
            false => place.absent(),
        };
        let last = own.clone().map(|step| step.number).max().ok_or_else(absent)?;
        let none =
            || Failure::new(format!("there is no step {number}; the steps there go up to {last}"));
        own.rfind(|step| step.number == number).map(|step| step.id).ok_or_else(none)
    }

    /// The end of a step, by its id.
    pub fn fork_point(&self, step: u32) -> Result<ForkPoint, Failure> {
        let ((graph, number), seq) = (self.steps.address_of(step)?, self.steps.end_of(step)?);
        Ok(ForkPoint { run: self.summary.id.clone(), graph, number, seq })
    }

    /// Puts the dry run of one of its forks into words.
    pub fn preview(&mut self, DryRun(dry_run): DryRun) -> Result<ForkPreview, Failure> {
        let mut preview = ForkPreview::default();
        for call in dry_run.calls {
            let fate = match (call.kind, call.fate) {
                (CallKind::Effect, Fate::Reused) => EffectFate::Reused,
                (CallKind::Effect, Fate::NotReached) => EffectFate::NotReached,
                (_, Fate::Fires) => EffectFate::Fires,
                (_, Fate::Repeats) => EffectFate::Repeats,
                (_, Fate::Conflicts) => EffectFate::Conflicts,
                (_, Fate::InDoubt) => EffectFate::InDoubt,
                (_, Fate::NotReached) => continue,
                (kind, fate) => {
                    *match (kind, fate) {
                        (_, Fate::Live) => &mut preview.live_calls,
                        (CallKind::Model, _) => &mut preview.model_calls,
                        _ => &mut preview.tool_calls,
                    } += 1;
                    continue;
                }
            };
            let request = self.values.keep_once(&superstep_core::Payload::of(&call.request)?);
            let (node, items) = (self.trace.paths.drawn(&call.address), items(&call.address));
            let changes = call.done.map(|done| differences(Some(&done), Some(&call.request)));
            let changes = changes.unwrap_or_default();
            preview.effects.push(ForeseenEffect { node, items, fate, request, changes });
        }
        preview.ending = match dry_run.end {
            PreviewEnd::Completes(_) => "The dry run completes.".to_owned(),
            PreviewEnd::Fails(error) => format!("The dry run fails: {error}"),
            PreviewEnd::Stops { node } => format!(
                "The dry run stops at `{node}`, whose result is not known yet. Past that, the fork asks before it sends any effect."
            ),
        };
        if preview.live_calls > 0 {
            preview.ending += " It assumes that calls made afresh answer as before.";
        }
        Ok(preview)
    }
}

impl Runs {
    /// Stores a fork and runs it. With any pace but [`Pace::Run`] it stays paused where it begins.
    pub async fn fork(
        &self,
        id: &str,
        forking: Forking,
        breakpoints: Vec<Breakpoint>,
        driver: Driver,
    ) -> Result<Report, Failure> {
        let ForkPoint { run: parent, seq, .. } = forking.point.clone();
        let (pinned, loaded, fork) = self.prepare(forking, driver.gate.as_ref()).await?;
        let (store, pace, watcher) = (self.holding(&parent)?, driver.pace, driver.watcher.clone());
        self.remind(&driver, &parent, seq, &breakpoints).await?;
        // Before anything is stored, as a breakpoint may be refused.
        let steered = driver.steer(&loaded, breakpoints)?;
        let call = loaded.call().record(store.clone(), id).definition(json!(pinned));
        call.fork(fork).await.map_err(|refusal| loaded.source.failure(refusal))?;
        let outcome = if pace == Pace::Run {
            drop(watcher);
            self.continuing(steered, id, &pinned).await?.resume(Resume::new()).await
        } else {
            let last = store.summary(id).await?.last_seq;
            let mut waiting = Vec::new();
            for entry in store.entries(id, last - 1, last).await? {
                if let Event::Suspended { interrupts } = &entry.event {
                    waiting.clone_from(interrupts);
                }
                watcher.send(Happening::Entry(entry)).ok();
            }
            Ok(Outcome::Interrupted(waiting))
        };
        Report::new(id, outcome).map_err(|refusal| loaded.source.failure(refusal))
    }

    /// Runs a fork in memory, on recorded results alone.
    pub async fn dry_run(&self, forking: Forking, gate: Option<&Gate>) -> Result<DryRun, Failure> {
        let parent = forking.point.run.clone();
        let (pinned, loaded, fork) = self.prepare(forking, gate).await?;
        let call = self.in_thread(loaded.call(), &parent, &pinned).await?;
        let call = call.record(self.holding(&parent)?, "");
        let dry_run = call.preview_fork(fork, pinned.reuses).await;
        dry_run.map(DryRun).map_err(|refusal| loaded.source.failure(refusal))
    }

    async fn prepare(
        &self,
        forking: Forking,
        gate: Option<&Gate>,
    ) -> Result<(Pinned, Loaded, Fork), Failure> {
        let Forking { point, edits, current, reuse } = forking;
        let mut pinned = self.pinned(&point.run).await?.rewound(point.seq);
        pinned.reuses = reuse;
        pinned.continue_on(current.as_ref(), point.seq);
        let loaded = Loaded::new(pinned.source(&self.file), gate)?;
        // Only so does the engine store a fork's own definition, even if its graphs are the same.
        let fork = point.fork().edit(loaded.editing(None, edits)).on_changed_graph();
        Ok((pinned, loaded, fork))
    }
}
