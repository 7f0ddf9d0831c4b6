//! Starts and resumes runs. The window and the command line both come through here.

use serde::Deserialize;
use serde_json::json;
use specta::Type;
use superstep_core::Json;
use superstep_file::Bundle;
use superstep_graph::journal::Event;
use superstep_graph::{Call, Control, Report, Resume, Step, Store};
use tokio::sync::mpsc::UnboundedSender;

use super::listing::latest;
use super::paths::for_engine;
use super::pinned::{Note, Pinned};
use super::{Happening, Runs};
use crate::{Failure, Gate, GraphSource};

/// How far a run goes before it pauses. A new run that is stepping pauses before its first step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// To a breakpoint, an interrupt or the end.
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
    /// Whether models stream their replies.
    pub streaming: bool,
    /// Replaces the root graph's `max_steps`.
    pub max_steps: Option<u32>,
    /// Pauses or cancels it.
    pub control: Control,
    /// Gets all that it does. The channel closes when it ends.
    pub watcher: UnboundedSender<Happening>,
    /// Checks what it may reach. With `None`, asking for the run is agreement enough.
    pub gate: Option<Gate>,
}

/// What a new run begins with.
pub struct Start {
    /// Its id, which no other run may have.
    pub id: String,
    /// Its input.
    pub input: Json,
    /// The paths of the nodes to pause before.
    pub breakpoints: Vec<String>,
}

/// What a run continues with.
#[derive(Default)]
pub struct Continuation {
    /// Answers, by interrupt id.
    pub answers: Vec<(String, Json)>,
    /// A JSON merge patch for the root state.
    pub state_patch: Option<Json>,
    /// New breakpoints; with `None` the run keeps its own.
    pub breakpoints: Option<Vec<String>>,
}

impl Runs {
    /// Runs a graph until it ends or waits.
    pub async fn start(
        &self,
        source: &GraphSource,
        start: Start,
        driver: Driver,
    ) -> Result<Report, Failure> {
        let call = load(source, driver.gate.as_ref())?;
        let input = source.bundle.check_input(start.input);
        let input =
            input.map_err(|why| source.failure(format!("the input does not fit: {why}")))?;
        let definition =
            serde_json::to_value(Pinned::new(source, &self.file)).map_err(Failure::new)?;
        let call = call.record(self.created()?, &start.id).definition(definition);
        let outcome = driver.steer(call, &source.bundle, start.breakpoints).invoke(input).await;
        Report::new(start.id, outcome).map_err(|refusal| source.failure(refusal))
    }

    /// Continues a run on the graphs that it pinned, with its workspace's connections as they are now.
    pub async fn resume(
        &self,
        id: &str,
        with: Continuation,
        driver: Driver,
    ) -> Result<Report, Failure> {
        let (source, call) = self.reload(id, driver.gate.as_ref()).await?;
        let breakpoints = match with.breakpoints {
            Some(replacements) => replacements,
            None => self.breakpoints(id).await?,
        };
        let resume = with.state_patch.map_or_else(Resume::new, |patch| {
            editing_state(&source, move |state| json_patch::merge(state, &patch))
        });
        let resume =
            with.answers.into_iter().fold(resume, |all, (id, answer)| all.answer(id, answer));
        let outcome = driver.steer(call, &source.bundle, breakpoints).resume(resume).await;
        Report::new(id, outcome).map_err(|refusal| source.failure(refusal))
    }

    /// Replaces the root state of a run without continuing it.
    pub async fn edit_state(&self, id: &str, edited: Json) -> Result<(), Failure> {
        // An edit runs no node.
        let (source, call) = self.reload(id, None).await?;
        let edit = editing_state(&source, move |state| state.clone_from(&edited));
        call.amend(edit).await.map_err(|refusal| source.failure(refusal))
    }

    async fn reload(
        &self,
        id: &str,
        gate: Option<&Gate>,
    ) -> Result<(GraphSource, Call<Json, Json>), Failure> {
        let store = self.holding(id)?;
        let Some(pinned) = Pinned::of(&store.record(id).await?) else {
            let advice = "was started by a program written in Rust; resume it with that program";
            return Err(Failure::new(format!("run `{id}` {advice}")));
        };
        let source = pinned.into_source(&self.file);
        let call = load(&source, gate)?.record(store, id);
        Ok((source, call))
    }

    async fn breakpoints(&self, id: &str) -> Result<Vec<String>, Failure> {
        let store = self.holding(id)?;
        let note_of = |event: &Event| match event {
            Event::Opened { note } => Some(Note::read(note.as_ref())),
            _ => None,
        };
        let note = latest(&*store, &store.summary(id).await?, note_of).await?;
        Ok(note.unwrap_or_default().breakpoints)
    }
}

/// Loading opens and sends nothing, so an invalid graph is refused before anyone is asked about it.
fn load(source: &GraphSource, gate: Option<&Gate>) -> Result<Call<Json, Json>, Failure> {
    let connections = source.connections()?;
    let runnable = source.bundle.load(&connections)?;
    gate.map_or(Ok(()), |gate| gate.admit(&connections, Some(&source.bundle)))?;
    Ok(runnable.call())
}

/// The edit is made and checked while the run is claimed, so nothing can come between the two.
fn editing_state(source: &GraphSource, edit: impl Fn(&mut Json) + Send + 'static) -> Resume {
    let graphs = source.bundle.clone();
    // The empty patch makes the engine refuse a run that has no state.
    Resume::new().patch_state(json!({})).modify_state(move |graph, state| {
        if graph.is_empty() {
            edit(state);
            let misfit =
                |why| superstep_core::Error::refused(format!("the state does not fit: {why}"));
            *state = graphs.check_state(state.take()).map_err(misfit)?;
        }
        Ok(())
    })
}

impl Driver {
    fn steer(
        self,
        call: Call<Json, Json>,
        graphs: &Bundle,
        breakpoints: Vec<String>,
    ) -> Call<Json, Json> {
        let Self { pace, streaming, max_steps, control, watcher, .. } = self;
        let call =
            breakpoints.iter().map(|path| for_engine(path, graphs)).fold(call, Call::break_before);
        let call = call.note(json!(Note { breakpoints })).streaming(streaming).control(control);
        let call = max_steps.into_iter().fold(call, Call::max_steps);
        // A watcher that has left does not stop the run.
        let call = call.watch(move |live| drop(watcher.send(live.into())));
        match pace {
            Pace::Run => call,
            Pace::StepOver => call.step(Step::Over),
            Pace::StepIn => call.step(Step::In),
            Pace::StepOut => call.step(Step::Out),
        }
    }
}
