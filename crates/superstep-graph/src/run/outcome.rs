use serde::{Deserialize, Serialize};
use superstep_core::{Error, ErrorKind, Interrupt, Json, Reason, Result};

/// How a call ended, short of failing.
#[derive(Clone, Debug)]
#[must_use = "the run may be waiting for an answer"]
pub enum Outcome<O> {
    /// The run reached its end.
    Completed(O),
    /// The run is waiting for these, and can be resumed if it was recorded.
    Interrupted(Vec<Interrupt>),
}

impl<O> Outcome<O> {
    /// The output, or an error of kind `Interrupted`.
    pub fn completed(self) -> Result<O> {
        match self {
            Self::Completed(output) => Ok(output),
            Self::Interrupted(interrupts) => Err(Error::interrupted(interrupts)),
        }
    }

    /// What the run is waiting for; empty if it completed.
    pub fn interrupts(&self) -> &[Interrupt] {
        match self {
            Self::Completed(_) => &[],
            Self::Interrupted(interrupts) => interrupts,
        }
    }

    pub(super) fn of(result: Result<O>) -> Result<Self> {
        match result {
            Err(error) if error.is_interrupt() => {
                Ok(Self::Interrupted(error.interrupts().to_vec()))
            }
            other => other.map(Self::Completed),
        }
    }
}

/// How a call ended, as the last line that a command prints for programs to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Report {
    /// The run reached its end.
    Completed {
        /// The run.
        run_id: String,
        /// Its output.
        output: Json,
    },
    /// The run failed.
    Failed {
        /// The run.
        run_id: String,
        /// Why.
        error: Error,
    },
    /// The run is waiting.
    Interrupted {
        /// The run.
        run_id: String,
        /// For what.
        interrupts: Vec<Waiting>,
    },
}

/// The public part of an [`Interrupt`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    /// Names it in a resume.
    pub id: String,
    /// The path of the node it concerns.
    pub node: String,
    /// Why the run is waiting.
    pub reason: Reason,
    /// What to show the person.
    pub info: Json,
}

impl From<&Interrupt> for Waiting {
    fn from(Interrupt { id, node, reason, info, .. }: &Interrupt) -> Self {
        Self { id: id.clone(), node: node.clone(), reason: *reason, info: info.clone() }
    }
}

impl Report {
    /// The report of a call's result. A refusal is no outcome of the run, so it is passed on.
    pub fn new<O: Serialize>(
        run_id: impl Into<String>,
        result: Result<Outcome<O>>,
    ) -> Result<Self> {
        let run_id = run_id.into();
        Ok(match result {
            Ok(Outcome::Completed(output)) => {
                let mut output = serde_json::to_value(output)?;
                superstep_core::schema::shorten_whole_numbers(&mut output);
                Self::Completed { run_id, output }
            }
            Ok(Outcome::Interrupted(interrupts)) => Self::Interrupted {
                run_id,
                interrupts: interrupts.iter().map(Waiting::from).collect(),
            },
            Err(error) if error.kind() == ErrorKind::Refused => return Err(error),
            Err(error) => Self::Failed { run_id, error },
        })
    }

    /// The exit code that goes with it: 0 completed, 1 failed, 3 interrupted. A refusal is 2.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Completed { .. } => 0,
            Self::Failed { .. } => 1,
            Self::Interrupted { .. } => 3,
        }
    }
}
