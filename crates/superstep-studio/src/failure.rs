use std::fmt;
use std::path::Path;

use serde::Serialize;
use specta::Type;
use superstep_connect::ConfigError;
use superstep_export::ExportError;
use superstep_file::{EditError, Invalid, Problem};

use crate::Consent;

/// Why a request was turned down. Nothing stored has changed.
#[derive(Clone, Debug, Serialize, Type, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What happened and where, for a person to read.
    pub message: String,
    /// The graph's errors, when that is the reason.
    pub problems: Vec<Problem>,
    /// What the user must agree to first, when that is the reason.
    pub consent: Option<Box<Consent>>,
}

impl Failure {
    /// A failure from its message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), problems: Vec::new(), consent: None }
    }

    /// A failure that concerns a file or folder.
    pub fn at(path: impl AsRef<Path>, message: impl fmt::Display) -> Self {
        Self::new(format!("{}: {message}", path.as_ref().display()))
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self { message: invalid.to_string(), problems: invalid.problems, consent: None }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self { message: problem.to_string(), problems: vec![problem], consent: None }
    }
}

impl From<ExportError> for Failure {
    fn from(error: ExportError) -> Self {
        Self { message: error.to_string(), problems: error.problems().to_vec(), consent: None }
    }
}

impl From<superstep_core::Error> for Failure {
    fn from(error: superstep_core::Error) -> Self {
        Self::new(error)
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::new(error)
    }
}

impl From<EditError> for Failure {
    fn from(error: EditError) -> Self {
        Self::new(error)
    }
}
