//! How a run stands, as the API says it.

use serde::Serialize;
use serde_json::json;
use superstep_core::{Error, ErrorKind, Interrupt, Json, Payload, Reason, Result};
use superstep_graph::journal::{
    EffectOutcome, EffectRecord, Event, RunSummary, Standing, Status, latest,
};
use superstep_graph::{Store, Waiting};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// It is due, and will go on with nobody's help.
    Queued,
    Running,
    /// It needs an answer.
    Waiting,
    /// It is at a breakpoint, or something other than a server left it unfinished.
    Paused,
    Failed,
    Cancelled,
    Completed,
}

impl State {
    pub(crate) fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Serialize)]
pub(crate) struct RunView {
    pub status: State,
    pub run_id: String,
    pub graph: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<String>,
    started_at: u64,
    updated_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interrupts: Vec<Question>,
    /// What a failed or cancelled run has done, or may have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    effects: Vec<Json>,
    #[serde(skip)]
    pub last_seq: u64,
}

#[derive(Serialize)]
pub(crate) struct Question {
    #[serde(flatten)]
    waiting: Waiting,
    /// What an answer must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Json>,
}

/// Kept with each call that a server makes, to tell its runs from others in the same store.
pub(crate) fn served_note() -> Json {
    json!({ "served": true })
}

impl RunView {
    pub(crate) async fn read(store: &dyn Store, id: &str) -> Result<Self> {
        Self::of(store, &store.summary(id).await?).await
    }

    pub(crate) async fn of(store: &dyn Store, run: &RunSummary) -> Result<Self> {
        let mut view = Self {
            status: State::Running,
            run_id: run.id.clone(),
            graph: run.graph.clone(),
            thread: run.thread.clone(),
            started_at: run.started_at,
            updated_at: run.updated_at,
            output: None,
            error: None,
            interrupts: Vec::new(),
            effects: Vec::new(),
            last_seq: run.last_seq,
        };
        view.status = match run.status {
            Status::Running => State::Running,
            Status::Crashed if is_served(store, run).await? => State::Queued,
            Status::Crashed => State::Paused,
            _ => view.read_ending(store, run).await?,
        };
        if matches!(view.status, State::Failed | State::Cancelled) {
            view.effects = store.ledger(&run.id).await?.iter().filter_map(sent).collect();
        }
        Ok(view)
    }

    async fn read_ending(&mut self, store: &dyn Store, run: &RunSummary) -> Result<State> {
        let mut answered = Vec::new();
        let ending = latest(store, run, |event| {
            if let Event::Answered { id, .. } = event {
                answered.push(id.clone());
            }
            event.status().map(|_| event.clone())
        });
        Ok(match ending.await? {
            Some(Event::Completed { output }) => {
                let output = self.output.insert(output.parse()?);
                superstep_core::schema::shorten_whole_numbers(output);
                State::Completed
            }
            Some(Event::Stopped { error }) if error.kind() == ErrorKind::Cancelled => {
                State::Cancelled
            }
            Some(Event::Stopped { error }) => {
                self.error = Some(error);
                State::Failed
            }
            Some(Event::Suspended { mut interrupts }) => {
                // A server pauses a run only to shut down, or dies between an answer and its use.
                let was_cut_off = !answered.is_empty()
                    || interrupts.iter().any(|it| it.reason == Reason::Requested);
                if was_cut_off && is_served(store, run).await? {
                    return Ok(State::Queued);
                }
                interrupts.retain(|it| !answered.contains(&it.id));
                let is_pause = interrupts.iter().all(|it| it.reason.is_pause());
                self.interrupts = interrupts.into_iter().map(Question::from).collect();
                if is_pause { State::Paused } else { State::Waiting }
            }
            _ => State::Paused,
        })
    }
}

fn sent(effect: &EffectRecord) -> Option<Json> {
    let outcome = match effect.outcome {
        EffectOutcome::Done { .. } => "done",
        EffectOutcome::Intended | EffectOutcome::Unknown { .. } => "unknown",
        EffectOutcome::Failed { .. } => return None,
    };
    Some(json!({ "node": effect.address.node_path(), "key": effect.key, "outcome": outcome }))
}

impl From<Interrupt> for Question {
    fn from(interrupt: Interrupt) -> Self {
        Self { waiting: Waiting::from(&interrupt), schema: interrupt.schema }
    }
}

/// Shows a queued run as running. To its store it is one that nobody has claimed, as after a crash.
pub(crate) async fn unorphaned(store: &dyn Store, run: RunSummary) -> Result<RunSummary> {
    Ok(match run.status == Status::Crashed && is_served(store, &run).await? {
        true => RunSummary { status: Status::Running, standing: Standing::Running, ..run },
        false => run,
    })
}

/// Whether a server was the last to open the run. A fork or a copy of such a run is not its own.
pub(crate) async fn is_served(store: &dyn Store, run: &RunSummary) -> Result<bool> {
    let served = Payload::of(&served_note())?;
    let opener = latest(store, run, |event| match event {
        Event::Opened { note } => Some(note.as_ref() == Some(&served)),
        Event::Forked { .. } | Event::Guarded => Some(false),
        _ => None,
    });
    // Only a server stores a run before opening it.
    Ok(opener.await?.unwrap_or(true))
}
