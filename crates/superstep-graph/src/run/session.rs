//! One call's life: claiming the run, driving the root graph, and recording how it ended.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use futures::stream;
use superstep_core::{Address, Component, Data, Interrupt, Payload, Result, Stream, Value, concat};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use uuid::Uuid;

use super::control::{Halt, cancelled};
use super::edits::first_state;
use super::effect::Ledger;
use super::scheduler::run_graph;
use super::settings::Settings;
use super::span::{Handlers, observe};
use super::{Ctx, Resume, Step, Work, pause, resume};
use crate::build::Plan;
use crate::flow::{Flow, catching_async};
use crate::journal::{Checkpoint, Event, MemoryStore, Recorder, RunRecord, now};

pub(super) enum Launch {
    Start(Flow),
    Resume(Resume),
}

/// What all of a run's work shares.
pub(super) struct Run {
    pub(super) settings: Box<Settings>,
    pub(super) started_at: u64,
    pub(super) recorder: Option<Recorder>,
    pub(super) ledger: Ledger,
    /// Whether it asks before it fires an effect.
    pub(super) is_guarded: AtomicBool,
    /// The root graph's first state, if the caller gave one.
    pub(super) first_state: Option<Payload>,
    /// Global handlers and the call's undesignated ones.
    pub(super) handlers: Handlers,
    /// Whether anything records or watches work. If not, no span is made.
    pub(super) observed: bool,
    /// Graphs at this depth or above pause before each superstep.
    pub(super) step_depth: Option<usize>,
    /// Interrupts that a targeted resume left out, and the places of those it did not.
    pub(super) parked: Vec<Interrupt>,
    pub(super) unparked: Vec<Address>,
    tasks: OnceLock<Tasks>,
}

/// The run's spawned tasks. It does not return until all are gone.
#[derive(Default)]
pub(super) struct Tasks {
    pub(super) tracker: TaskTracker,
    /// Stops everything but effects in flight.
    pub(super) ended: CancellationToken,
    /// Stops those too.
    pub(super) cancelled: CancellationToken,
}

impl Run {
    pub(super) fn new(
        settings: Box<Settings>,
        started_at: u64,
        ledger: Ledger,
        recorder: Option<Recorder>,
    ) -> Self {
        let handlers = Handlers::for_run(&settings);
        Self {
            observed: recorder.is_some() || !handlers.is_empty() || !settings.handlers.is_empty(),
            is_guarded: recorder.as_ref().is_some_and(|it| it.read(|now| now.guarded)).into(),
            first_state: None,
            step_depth: settings.step.and_then(|step| step_depth(step, 0)),
            settings,
            started_at,
            recorder,
            ledger,
            handlers,
            parked: Vec::new(),
            unparked: Vec::new(),
            tasks: OnceLock::new(),
        }
    }

    pub(super) fn tasks(&self) -> &Tasks {
        self.tasks.get_or_init(Tasks::default)
    }
}

pub(super) fn step_depth(step: Step, paused_at: usize) -> Option<usize> {
    match step {
        Step::Over => Some(paused_at),
        Step::In => Some(usize::MAX),
        Step::Out => paused_at.checked_sub(1),
    }
}

/// Dropping a session stops all the run's work and frees its claim.
pub(super) struct Session {
    plan: Arc<Plan>,
    run: Arc<Run>,
}

impl Session {
    pub(super) async fn open(
        plan: Arc<Plan>,
        settings: Box<Settings>,
        launch: Launch,
    ) -> Result<(Self, Flow)> {
        settings.check(&plan)?;
        let needs_journal = settings.store.is_some()
            || settings.watcher.is_some()
            || settings.replay.is_some()
            || settings.initial_state.is_some()
            || plan.retries_nested;
        let (run, input) = match launch {
            Launch::Start(input) if !needs_journal => {
                let started_at = settings.started_at.unwrap_or_else(now);
                (Run::new(settings, started_at, Ledger::default(), None), input)
            }
            Launch::Start(input) => Box::pin(create(&plan, settings, input)).await?,
            Launch::Resume(resume) => Box::pin(resume::reopen(&plan, settings, resume)).await?,
        };
        if let Some(recorder) = &run.recorder {
            let note = run.settings.note.as_ref().map(Payload::of).transpose()?;
            recorder.write(Event::Opened { note })?;
        }
        let run = Arc::new(run);
        if run.settings.confirm_effects {
            Ctx::root(Arc::clone(&run)).confirm_effects()?;
        }
        Ok((Self { plan, run }, input))
    }

    pub(super) async fn run_to_value<O: Data>(self, input: Flow) -> Result<O> {
        let output = async { self.root(input).await?.gather().await?.into_shared::<O>() };
        let result = self.supervise(output).await;
        self.finish(result.map(|output| Some(output.into())))
            .await?
            .unwrap_or_else(|| Value::new(()))
            .take()
    }

    pub(super) async fn run_to_stream<O: Data>(self, input: Flow) -> Result<Stream<O>> {
        let chunks = match self.supervise(self.root(input)).await {
            Ok(output) => output.into_stream::<O>(),
            Err(error) => Stream::new(stream::iter([Err(error)])),
        };
        Ok(Stream::new(stream::unfold(Some((self, chunks, Vec::new())), |reading| async {
            let (session, mut chunks, mut seen) = reading?;
            let recorded = session.run.recorder.is_some();
            let result = match session.supervise(async { chunks.next().await.transpose() }).await {
                Ok(Some(chunk)) => {
                    seen.extend(recorded.then(|| chunk.clone()));
                    return Some((Ok(chunk), Some((session, chunks, seen))));
                }
                Ok(None) => recorded.then(|| concat(seen).map(Value::new)).transpose(),
                Err(error) => Err(error),
            };
            drop(chunks);
            Box::pin(session.finish(result)).await.err().map(|error| (Err(error), None))
        })))
    }

    async fn root(&self, input: Flow) -> Result<Flow> {
        let ctx = Ctx::root(Arc::clone(&self.run));
        let work = || Work::new(Component::Graph, &self.plan.name);
        let plan = Arc::clone(&self.plan);
        catching_async(observe(ctx, work, input, |input, ctx| run_graph(plan, ctx, input))).await
    }

    /// Drops `work` if the caller cancels, or runs out of patience with a pause.
    async fn supervise<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(control) = &self.run.settings.control else { return work.await };
        tokio::select! {
            biased;
            halt = control.halted() => Err(match halt {
                Halt::Cancelled => cancelled(),
                Halt::Abandoned => pause::abandoned(&self.run),
            }),
            result = work => result,
        }
    }

    /// Waits for the run's tasks, then records the result. The output is `None` if nobody needs it.
    async fn finish(&self, result: Result<Option<Value>>) -> Result<Option<Value>> {
        if let Some(tasks) = self.run.tasks.get() {
            tasks.ended.cancel();
            tasks.tracker.close();
            if let Some(control) = &self.run.settings.control {
                tokio::select! {
                    () = control.cancelled() => tasks.cancelled.cancel(),
                    () = tasks.tracker.wait() => {}
                }
            }
            tasks.tracker.wait().await;
        }
        let Some(recorder) = &self.run.recorder else { return result };
        let output = result
            .clone()
            .and_then(|output| output.map_or(Ok(Payload::null()), |output| output.payload()));
        let event = match &output {
            Ok(output) => Event::Completed { output: output.clone() },
            Err(error) if error.is_interrupt() => {
                Event::Suspended { interrupts: error.interrupts().to_vec() }
            }
            Err(error) => Event::Stopped { error: error.clone() },
        };
        match (recorder.end_with(event).await, output) {
            // A failure says more than not being able to record it does.
            (_, Err(error)) if !error.is_interrupt() => Err(error),
            (recorded, _) => recorded.and(result),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(tasks) = self.run.tasks.get() {
            tasks.ended.cancel();
            tasks.cancelled.cancel();
        }
        if let Some(recorder) = &self.run.recorder {
            recorder.close();
        }
    }
}

pub(super) async fn create(
    plan: &Plan,
    mut settings: Box<Settings>,
    mut input: Flow,
) -> Result<(Run, Flow)> {
    let (store, id) =
        settings.store.clone().unwrap_or_else(|| (Arc::new(MemoryStore::new()), plan.name.clone()));
    settings.check_new_id()?;
    let state = settings.initial_state.take().map(|state| first_state(plan, state)).transpose()?;
    let (ledger, started_at) = (Uuid::new_v4(), settings.started_at.unwrap_or_else(now));
    let record = RunRecord {
        id,
        graph: plan.name.clone(),
        started_at,
        ledger: ledger.to_string(),
        shape: plan.shape_payload()?,
        definition: settings.definition.take().as_ref().map(Payload::of).transpose()?,
        input: match &mut input {
            Flow::Value(input) => Some(input.seal()?),
            Flow::Stream(_) => None,
        },
        state: state.clone(),
        source: settings.source.take(),
        parent: None,
        turn: settings.turn.take(),
    };
    let recorder =
        Recorder::new(store.create(record).await?, Checkpoint::default(), settings.watcher.take());
    let run = Run::new(settings, started_at, Ledger::new(ledger), Some(recorder));
    Ok((Run { first_state: state, ..run }, input))
}
