//! What a store knows of a run besides its journal.

use serde::{Deserialize, Serialize};
use superstep_core::{Address, Error, Payload, Result};

use super::event::present;

const INPUT_BYTES: usize = 200;

/// What a run was started with. Only going on with a changed graph alters it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    /// The run's id.
    pub id: String,
    /// The root graph's name.
    pub graph: String,
    /// When it started, in microseconds since the Unix epoch.
    pub started_at: u64,
    /// Names its ledger. Idempotency keys derive from this random value.
    pub ledger: String,
    /// The graph's [`Shape`](crate::Shape).
    pub shape: Payload,
    /// Whatever the caller needs to build the graph again, such as its files.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub definition: Option<Payload>,
    /// Its input, unless that was a stream.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub input: Option<Payload>,
    /// The root graph's first state, if the caller gave one.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub state: Option<Payload>,
    /// Where its graph came from, such as a file's path.
    pub source: Option<String>,
    /// What it was forked from.
    pub parent: Option<Parent>,
    /// Its place in a thread.
    pub turn: Option<Turn>,
}

/// Where a fork left the run that it came from, which may have been deleted since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    /// That run's id.
    pub id: String,
    /// The graph whose supersteps are counted.
    pub graph: Address,
    /// How many it had done.
    pub step: u32,
    /// When the first run of the family started, which is the time that nodes see.
    pub began_at: u64,
}

/// A run's place in a thread. No two runs have the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The thread's id.
    pub thread: String,
    /// Which turn it is, from 1.
    pub number: u32,
    /// Whatever the caller keeps with the turn.
    pub note: Payload,
}

/// How a run stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSummary {
    /// The run's id.
    pub id: String,
    /// The root graph's name.
    pub graph: String,
    /// Its status.
    pub status: Status,
    /// Its status as a person would put it.
    pub standing: Standing,
    /// Where its graph came from.
    pub source: Option<String>,
    /// What it was forked from.
    pub parent: Option<Parent>,
    /// The thread that it is a turn of.
    pub thread: Option<String>,
    /// Names its ledger, and so its family of forks.
    pub ledger: String,
    /// How its input's JSON begins.
    pub input: String,
    /// When it started, in microseconds since the Unix epoch.
    pub started_at: u64,
    /// When its last entry was written.
    pub updated_at: u64,
    /// The `seq` of its last entry.
    pub last_seq: u64,
}

/// Where a run is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A live process is running it.
    Running,
    /// The process running it went away. It can be resumed.
    Crashed,
    /// It is waiting at an interrupt or a pause.
    Interrupted,
    /// It failed or was cancelled. It can be resumed.
    Failed,
    /// It is over.
    Completed,
}

/// A [`Status`] that tells a run which needs an answer from one which only needs resuming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A live process is running it.
    Running,
    /// The process running it went away.
    Crashed,
    /// It needs an answer.
    Waiting,
    /// It was paused or cancelled.
    Paused,
    /// It failed.
    Failed,
    /// It is over.
    Completed,
}

impl RunRecord {
    /// The time that the run's nodes take for its start. A fork's is its parent's.
    pub fn began_at(&self) -> u64 {
        self.parent.as_ref().map_or(self.started_at, |parent| parent.began_at)
    }
}

impl Turn {
    /// The refusal for a turn that another run already is.
    pub fn taken(&self) -> Error {
        let thread = &self.thread;
        Error::refused(format!(
            "thread `{thread}` has just been continued by another run; try again"
        ))
    }
}

impl RunSummary {
    /// How a run stands before its first entry.
    pub fn new(record: &RunRecord) -> Self {
        Self {
            id: record.id.clone(),
            graph: record.graph.clone(),
            status: Status::Running,
            standing: Standing::Running,
            source: record.source.clone(),
            parent: record.parent.clone(),
            thread: record.turn.as_ref().map(|turn| turn.thread.clone()),
            ledger: record.ledger.clone(),
            input: record.input.as_ref().map(|it| it.start(INPUT_BYTES).into()).unwrap_or_default(),
            started_at: record.started_at,
            updated_at: record.started_at,
            last_seq: 0,
        }
    }

    /// The same run, once it is known that nobody is running it.
    #[must_use]
    pub fn orphaned(self) -> Self {
        match self.status {
            Status::Running => {
                Self { status: Status::Crashed, standing: Standing::Crashed, ..self }
            }
            _ => self,
        }
    }

    /// The refusal to delete this run, if it is waiting.
    pub fn check_deletable(&self) -> Result<()> {
        match self.standing {
            Standing::Waiting => Err(Error::refused(format!(
                "run `{}` is waiting for an answer; answer it or stop it first",
                self.id
            ))),
            _ => Ok(()),
        }
    }

    /// The refusal to continue a run that is over.
    pub fn completed(id: &str) -> Error {
        Error::refused(format!("run `{id}` has already completed"))
    }

    /// The refusal to delete a turn that later ones build on.
    pub fn built_on(id: &str, thread: &str) -> Error {
        Error::refused(format!(
            "run `{id}` is an earlier turn of thread `{thread}`; delete the later turns with it"
        ))
    }

    /// The refusal to continue a turn that is not its thread's last.
    pub fn overtaken(id: &str, thread: &str) -> Error {
        Error::refused(format!(
            "run `{id}` is an earlier turn of thread `{thread}`, which has moved on; fork it instead"
        ))
    }

    /// The refusal for an id that no run has.
    pub fn unknown(id: &str) -> Error {
        Error::refused(format!("there is no run `{id}`"))
    }

    /// The refusal for an id that a run already has.
    pub fn taken(id: &str) -> Error {
        Error::refused(format!("a run `{id}` already exists; resume it or choose another id"))
    }

    /// The refusal for a run that is claimed.
    pub fn busy(id: &str) -> Error {
        Error::refused(format!("run `{id}` is already running; wait for it to stop or pause"))
    }
}
