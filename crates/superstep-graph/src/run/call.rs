use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use superstep_core::{Data, Error, Handler, Json, Result, Stream};

use super::session::{Launch, Session};
use super::settings::{CallOption, Settings};
use super::{
    Breakpoints, Control, Fork, ForkPreview, Incompatibility, Outcome, Replay, Resume, Step,
};
use crate::build::Plan;
use crate::flow::Flow;
use crate::journal::{Claim, Event, Live, Store, Turn};

/// One run of a [`Runnable`](crate::Runnable), or the resuming of one, being set up.
///
/// Settings are not stored with the run: give them again when resuming. Paths name nodes through
/// their subgraphs, as in `review/approve`; one that names no node is refused.
///
/// ```
/// # use superstep_graph::*;
/// # #[tokio::main] async fn main() -> superstep_core::Result<()> {
/// let mut graph = Graph::<String, bool>::new("confirm");
/// let (start, end) = (graph.start(), graph.end());
/// let confirm = graph.add("confirm", ask(|what: &String, _| Ok(format!("Delete {what}?").into())));
/// graph.edge(start, confirm).edge(confirm, end);
/// let (flow, store) = (graph.compile()?, std::sync::Arc::new(MemoryStore::new()));
///
/// let waiting = flow.call().record(store.clone(), "run-1").invoke("the logs".into()).await?;
/// let answer = Resume::new().answer(&waiting.interrupts()[0].id, true);
/// assert!(flow.call().record(store, "run-1").resume(answer).await?.completed()?);
/// # Ok(()) }
/// ```
#[must_use = "a call does nothing until it is given an input or resumed"]
pub struct Call<I, O> {
    plan: Arc<Plan>,
    settings: Box<Settings>,
    types: PhantomData<fn(I) -> O>,
}

/// A new random run id, short enough to type.
pub fn new_run_id() -> String {
    // The first twelve hex digits of a version 4 UUID are all random.
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

impl<I: Data, O: Data> Call<I, O> {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, settings: Box::default(), types: PhantomData }
    }

    /// Keeps the run in a store under this id, with a checkpoint every superstep.
    pub fn record(self, store: Arc<dyn Store>, id: impl Into<String>) -> Self {
        self.with(|settings| settings.store = Some((store, id.into())))
    }

    /// Resumes or amends under a claim that the caller has, so that what it checked still holds.
    pub fn claimed(self, claim: Arc<dyn Claim>) -> Self {
        self.with(|settings| settings.claim = Some(claim))
    }

    /// Waits for the disk after every superstep. Without this, effects, interrupts and outcomes
    /// are synced at once and other steps soon after, so a power cut may repeat the last few.
    pub fn sync_every_step(self) -> Self {
        self.with(|settings| settings.sync_steps = true)
    }

    /// Stores with a new run whatever is needed to build its graph again.
    pub fn definition(self, definition: Json) -> Self {
        self.with(|settings| settings.definition = Some(definition))
    }

    /// Stores a value with this call's [`Event::Opened`].
    pub fn note(self, note: Json) -> Self {
        self.with(|settings| settings.note = Some(note))
    }

    /// Makes nodes stream under `invoke` and `resume` too, for a watcher to see.
    pub fn streaming(self, streaming: bool) -> Self {
        self.with(|settings| settings.streaming = streaming)
    }

    /// Replaces the root graph's step limit.
    pub fn max_steps(self, limit: u32) -> Self {
        self.with(|settings| settings.max_steps = Some(limit))
    }

    /// Pauses before each visit to the node at this path.
    pub fn break_before(self, path: impl Into<String>) -> Self {
        self.add_breakpoint(|set| set.before(path))
    }

    /// Pauses after each visit to the node at this path.
    pub fn break_after(self, path: impl Into<String>) -> Self {
        self.add_breakpoint(|set| set.after(path))
    }

    /// Sets all the breakpoints, which can also have conditions and watch the state.
    pub fn breakpoints(self, breakpoints: Breakpoints) -> Self {
        self.add_breakpoint(|_| breakpoints)
    }

    /// Makes the run ask before it fires any effect. Unlike other settings, this stays with the run.
    pub fn confirm_effects(self) -> Self {
        self.with(|settings| settings.confirm_effects = true)
    }

    /// Answers calls from a recording.
    pub fn replay(self, replay: Arc<Replay>) -> Self {
        self.with(|settings| settings.replay = Some(replay))
    }

    /// Starts a new run's root graph with this state. One that does not fit is refused.
    pub fn initial_state(self, state: Json) -> Self {
        self.with(|settings| settings.initial_state = Some(state))
    }

    /// Stores with a new run where its graph came from, such as a file's path.
    pub fn source(self, source: impl Into<String>) -> Self {
        self.with(|settings| settings.source = Some(source.into()))
    }

    /// Makes a new run a turn of a thread. It is refused if another run is that turn.
    pub fn turn(self, turn: Turn) -> Self {
        self.with(|settings| settings.turn = Some(turn))
    }

    /// Sets the time that a new run takes for its start, in microseconds since the Unix epoch.
    pub fn started_at(self, time: u64) -> Self {
        self.with(|settings| settings.started_at = Some(time))
    }

    /// Pauses at the next superstep.
    pub fn step(self, step: Step) -> Self {
        self.with(|settings| settings.step = Some(step))
    }

    /// Lets `control` pause or cancel the run.
    pub fn control(self, control: Control) -> Self {
        self.with(|settings| settings.control = Some(control))
    }

    /// Shows `watcher` every journal entry and chunk as it comes. It must not block.
    pub fn watch(self, watcher: impl Fn(Live<'_>) + Send + Sync + 'static) -> Self {
        self.with(|settings| settings.watcher = Some(Arc::new(watcher)))
    }

    /// Adds a callback handler for everything in the run.
    pub fn handler(self, handler: Arc<dyn Handler>) -> Self {
        self.with(|settings| settings.handlers.push((None, handler)))
    }

    /// Adds a callback handler for the node at this path and everything inside it.
    pub fn handler_at(self, path: impl Into<String>, handler: Arc<dyn Handler>) -> Self {
        self.with(|settings| settings.handlers.push((Some(path.into()), handler)))
    }

    /// Gives an option to every node that reads its type; see [`Ctx::options`](crate::Ctx::options).
    pub fn option<T: Any + Send + Sync>(self, option: T) -> Self {
        self.add_option(None, option)
    }

    /// Gives an option to the node at this path and everything inside it.
    pub fn option_at<T: Any + Send + Sync>(self, path: impl Into<String>, option: T) -> Self {
        self.add_option(Some(path.into()), option)
    }

    /// Starts a run: value in, value out.
    pub async fn invoke(self, input: I) -> Result<Outcome<O>> {
        self.for_value(Launch::Start(Flow::value(input))).await
    }

    /// Starts a run: stream in, value out.
    pub async fn collect(self, input: Stream<I>) -> Result<Outcome<O>> {
        self.streaming(true).for_value(Launch::Start(Flow::stream(input))).await
    }

    /// Starts a run: value in, stream out. An interrupt is the stream's last item, as an error.
    pub fn stream(self, input: I) -> Stream<O> {
        self.for_stream(Launch::Start(Flow::value(input)))
    }

    /// Starts a run: stream in, stream out.
    pub fn transform(self, input: Stream<I>) -> Stream<O> {
        self.for_stream(Launch::Start(Flow::stream(input)))
    }

    /// Continues the interrupted, failed or crashed run named by [`record`](Self::record).
    /// If anything in `resume` is wrong, it is refused and nothing stored changes.
    pub async fn resume(self, resume: Resume) -> Result<Outcome<O>> {
        self.for_value(Launch::Resume(resume)).await
    }

    /// As [`resume`](Self::resume), streaming the output.
    pub fn resume_stream(self, resume: Resume) -> Stream<O> {
        self.for_stream(Launch::Resume(resume))
    }

    /// Stores the answers and edits of `resume` without continuing the run.
    pub async fn amend(self, resume: Resume) -> Result<()> {
        super::resume::amend(&self.plan, self.settings, resume).await
    }

    /// Stores a new run without starting it, and gives its claim. Any process can then resume it.
    pub async fn enqueue(self, input: I) -> Result<Arc<dyn Claim>> {
        self.settings.check(&self.plan)?;
        self.settings.stored()?;
        let (run, _) =
            super::session::create(&self.plan, self.settings, Flow::value(input)).await?;
        let recorder = run.recorder.ok_or_else(|| Error::msg("the run has no journal"))?;
        if run.settings.confirm_effects {
            recorder.write(Event::Guarded)?;
            recorder.claim()?.sync().await?;
        }
        recorder.claim()
    }

    /// Stores a fork, paused, under the id given to [`record`](Self::record). Resume it to run it.
    /// If anything in `fork` is wrong, it is refused and nothing is stored.
    pub async fn fork(self, fork: Fork) -> Result<()> {
        let archive = fork.archive(&self.plan, &self.settings).await?;
        self.settings.check_new_id()?;
        self.settings.stored()?.0.restore(archive).await?.sync().await
    }

    /// What a fork would reuse and what it would fire, found by running it in memory with nothing
    /// but its parent's recording. `reuse` says whether it will be given [`Replay::for_fork`].
    pub async fn preview_fork(self, fork: Fork, reuse: bool) -> Result<ForkPreview> {
        super::preview::preview(&self.plan, &self.settings, fork, reuse).await
    }

    /// What matters in how this graph differs from a stored run's: where `fork` would leave that
    /// run, or else where the run named by [`record`](Self::record) is now.
    pub async fn incompatibilities(self, fork: Option<&Fork>) -> Result<Vec<Incompatibility>> {
        let (store, id) = self.settings.stored()?;
        let (record, checkpoint) = match fork {
            Some(fork) => {
                let past = fork.past(&**store).await?;
                let checkpoint = past.checkpoint()?;
                (past.record, checkpoint)
            }
            None => (store.record(id).await?, store.checkpoint(id, u64::MAX).await?),
        };
        Ok(super::compatibility::compare(&self.plan, &record.shape.parse()?, &checkpoint))
    }

    fn add_breakpoint(self, add: impl FnOnce(Breakpoints) -> Breakpoints) -> Self {
        self.with(|settings| {
            let earlier = settings.breakpoints.take().map(Arc::unwrap_or_clone);
            settings.breakpoints = Some(Arc::new(add(earlier.unwrap_or_default())));
        })
    }

    async fn for_value(self, launch: Launch) -> Result<Outcome<O>> {
        let (session, input) = Session::open(self.plan, self.settings, launch).await?;
        Outcome::of(session.run_to_value(input).await)
    }

    fn for_stream(self, launch: Launch) -> Stream<O> {
        let Self { plan, settings, .. } = self.streaming(true);
        Stream::later(async {
            let (session, input) = Session::open(plan, settings, launch).await?;
            session.run_to_stream(input).await
        })
    }

    fn add_option<T: Any + Send + Sync>(self, path: Option<String>, option: T) -> Self {
        let option = CallOption { path, value: Arc::new(option), type_name: type_name::<T>() };
        self.with(|settings| settings.options.push(option))
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }
}
