//! Starts and resumes runs. The window and the command line both come through here.

use serde_json::json;
use superstep_core::{ErrorKind, Json};
use superstep_graph::journal::{Event, latest};
use superstep_graph::{Call, Replay, Report, Resume, Runnable};

use super::edits::{CheckedEdit, applying};
use super::pinned::{Note, Pinned};
use super::{Breakpoint, Driver, Runs};
use crate::{Failure, Gate, GraphSource, Turn};

/// What a new run begins with.
pub struct Start {
    /// Its id, which no other run may have.
    pub id: String,
    /// Its input.
    pub input: Json,
    /// Where it pauses.
    pub breakpoints: Vec<Breakpoint>,
    /// Its place in a thread, from [`Runs::next_turn`].
    pub turn: Option<Turn>,
}

impl Start {
    /// A start with no breakpoints.
    pub fn new(id: String, input: Json) -> Self {
        Self { id, input, breakpoints: Vec::new(), turn: None }
    }
}

/// What a run continues with.
#[derive(Default)]
pub struct Continuation {
    /// Answers, by interrupt id.
    pub answers: Vec<(String, Json)>,
    /// A JSON merge patch for the root state.
    pub state_patch: Option<Json>,
    /// Other edits.
    pub edits: Vec<CheckedEdit>,
    /// New breakpoints; with `None` the run keeps its own.
    pub breakpoints: Option<Vec<Breakpoint>>,
    /// The graphs to go on with, instead of those that the run pinned.
    pub current: Option<GraphSource>,
}

/// Graphs that are built and allowed to run.
pub(super) struct Loaded {
    pub source: GraphSource,
    pub runnable: Runnable<Json, Json>,
}

impl Loaded {
    /// Loading opens and sends nothing, so an invalid graph is refused before anyone is asked about it.
    pub(super) fn new(source: GraphSource, gate: Option<&Gate>) -> Result<Self, Failure> {
        let connections = source.connections()?;
        let runnable = source.bundle.load(&connections)?;
        match gate {
            Some(gate) => gate.admit(&connections, Some(&source.bundle))?,
            None if source.bundle.has_stand_ins() => {
                return Err(
                    source.failure("this run used pinned values; continue it in the window")
                );
            }
            None => source.bundle.refuse_stand_ins().map_err(|why| source.failure(why))?,
        }
        Ok(Self { source, runnable })
    }

    /// Graphs that no node of will run.
    pub(super) fn idle(source: GraphSource) -> Result<Self, Failure> {
        Ok(Self { runnable: source.bundle.load(&source.connections()?)?, source })
    }

    pub(super) fn call(&self) -> Call<Json, Json> {
        let (call, graphs) = (self.runnable.call().source(&self.source.file), &self.source.bundle);
        // Made-up values must not move real money unasked.
        let is_made_up = graphs.has_stand_ins() || !graphs.stand_ins().is_empty();
        if is_made_up { call.confirm_effects() } else { call }
    }

    /// The patch is made and checked while the run is claimed, so nothing can come between the two.
    pub(super) fn editing(&self, root_patch: Option<Json>, edits: Vec<CheckedEdit>) -> Resume {
        let (resume, graphs) = (applying(Resume::new(), edits), self.source.bundle.clone());
        let Some(patch) = root_patch else { return resume };
        // The empty patch makes the engine refuse a run that has no state.
        resume.patch_state(json!({})).modify_state(move |graph, state| {
            if graph.is_empty() {
                json_patch::merge(state, &patch);
                let misfit =
                    |why| superstep_core::Error::refused(format!("the state does not fit: {why}"));
                *state = graphs.check_state(state.take()).map_err(misfit)?;
            }
            Ok(())
        })
    }
}

impl Runs {
    /// Runs a graph until it ends or waits.
    pub async fn start(
        &self,
        source: &GraphSource,
        start: Start,
        driver: Driver,
    ) -> Result<Report, Failure> {
        let loaded = Loaded::new(source.clone(), driver.gate.as_ref())?;
        let input = source.bundle.check_input(start.input);
        let input =
            input.map_err(|why| source.failure(format!("the input does not fit: {why}")))?;
        let mut pinned = Pinned::new(source, &self.file);
        pinned.turn = start.turn.as_ref().map(|turn| turn.id(&start.id));
        let call = driver.steer(&loaded, start.breakpoints)?.definition(json!(pinned));
        let call = start.turn.iter().fold(call, |call, turn| turn.begin(call));
        let outcome = call.record(self.created()?, &start.id).invoke(input).await;
        // A run that could not even be stored has not failed: there is nothing to resume.
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::Store
            && self.last_seq(&start.id).await.is_err()
        {
            return Err(Failure::new(error));
        }
        Report::new(start.id, outcome).map_err(|refusal| source.failure(refusal))
    }

    /// Continues a run, with its workspace's connections as they are now.
    pub async fn resume(
        &self,
        id: &str,
        with: Continuation,
        driver: Driver,
    ) -> Result<Report, Failure> {
        let (store, mut pinned) = (self.holding(id)?, self.pinned(id).await?);
        let summary = store.summary(id).await?;
        let is_changed = pinned.continue_on(with.current.as_ref(), summary.last_seq);
        let loaded = Loaded::new(pinned.source(&self.file), driver.gate.as_ref())?;
        let note_of = |event: &Event| match event {
            Event::Opened { note } => Some(Note::read(note.as_ref())),
            Event::Forked { .. } => Some(Note::default()),
            _ => None,
        };
        let breakpoints = match with.breakpoints {
            Some(replacements) => replacements,
            None => latest(&*store, &summary, note_of).await?.unwrap_or_default().breakpoints,
        };
        self.remind(&driver, id, summary.last_seq, &breakpoints).await?;
        let mut call = self.continuing(driver.steer(&loaded, breakpoints)?, id, &pinned).await?;
        let resume = loaded.editing(with.state_patch, with.edits);
        let mut resume =
            with.answers.into_iter().fold(resume, |all, (id, answer)| all.answer(id, answer));
        if is_changed {
            (call, resume) = (call.definition(json!(pinned)), resume.on_changed_graph());
        }
        Report::new(id, call.resume(resume).await).map_err(|refusal| loaded.source.failure(refusal))
    }

    /// Records edits in a run without continuing it.
    pub async fn edit(&self, id: &str, edits: Vec<CheckedEdit>) -> Result<(), Failure> {
        let loaded = Loaded::idle(self.source_of(id).await?)?;
        let amended =
            loaded.call().record(self.holding(id)?, id).amend(loaded.editing(None, edits));
        amended.await.map_err(|refusal| loaded.source.failure(refusal))
    }

    /// The graphs that a run pinned.
    pub(crate) async fn source_of(&self, id: &str) -> Result<GraphSource, Failure> {
        Ok(self.pinned(id).await?.source(&self.file))
    }

    /// The earlier turns that a run's models were given apart from its input.
    pub(crate) async fn history_of(
        &self,
        id: &str,
    ) -> Result<Vec<superstep_core::Message>, Failure> {
        let Some(turn) = self.pinned(id).await?.turn else { return Ok(Vec::new()) };
        Ok(turn.history(&*self.holding(id)?).await?.0)
    }

    pub(super) async fn pinned(&self, id: &str) -> Result<Pinned, Failure> {
        let advice = "was started by a program written in Rust; resume it with that program";
        let pinned = self.definition(id).await?.pinned.clone();
        pinned.ok_or_else(|| Failure::new(format!("run `{id}` {advice}")))
    }

    /// Makes a call the next part of a stored run.
    pub(super) async fn continuing(
        &self,
        call: Call<Json, Json>,
        id: &str,
        pinned: &Pinned,
    ) -> Result<Call<Json, Json>, Failure> {
        let store = self.holding(id)?;
        let call = match pinned.reuses {
            true => call.replay(Replay::for_fork(&*store, id).await?),
            false => call,
        };
        let call = self.in_thread(call, id, pinned).await?;
        Ok(call.record(store, id))
    }

    /// Gives a turn of a thread, or a fork of one, the conversation that it began with.
    pub(super) async fn in_thread(
        &self,
        call: Call<Json, Json>,
        id: &str,
        pinned: &Pinned,
    ) -> Result<Call<Json, Json>, Failure> {
        match &pinned.turn {
            Some(turn) => Ok(call.option(turn.history(&*self.holding(id)?).await?)),
            None => Ok(call),
        }
    }

    /// Tells a driver the outputs up to entry `seq`, if a condition will read them.
    pub(super) async fn remind(
        &self,
        driver: &Driver,
        id: &str,
        seq: u64,
        breakpoints: &[Breakpoint],
    ) -> Result<(), Failure> {
        let mut conditions = breakpoints.iter().filter_map(|it| it.condition().ok()?);
        if conditions.any(|condition| condition.reads().uses("nodes")) {
            let entries = self.holding(id)?.entries(id, 0, seq).await?;
            entries.iter().for_each(|entry| driver.breaker.follow(&entry.event));
        }
        Ok(())
    }
}
