//! Mistakes in a node's settings, found without running it.

use std::fmt;

use superstep_core::{Error, ErrorKind};

/// A mistake in one field of a node's settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldProblem {
    /// The field as a graph file names it, such as `url` or `params.key`.
    pub field: String,
    /// What is wrong with it.
    pub message: String,
}

/// Gathers problems, so that one check reports them all.
#[derive(Default)]
pub(crate) struct Problems(pub(crate) Vec<FieldProblem>);

impl Problems {
    pub(crate) fn add(&mut self, field: impl Into<String>, message: impl fmt::Display) {
        self.0.push(FieldProblem { field: field.into(), message: message.to_string() });
    }

    pub(crate) fn check<T>(
        &mut self,
        field: &str,
        result: Result<T, impl fmt::Display>,
    ) -> Option<T> {
        result.map_err(|error| self.add(field, error)).ok()
    }

    /// `built` if there are no problems.
    pub(crate) fn or<T>(self, built: Option<T>) -> Result<T, Self> {
        built.filter(|_| self.0.is_empty()).ok_or(self)
    }
}

impl From<Problems> for Error {
    fn from(problems: Problems) -> Self {
        let lines = problems.0.iter().map(|it| format!("`{}`: {}", it.field, it.message));
        Self::new(ErrorKind::Invalid, Vec::from_iter(lines).join("; "))
    }
}
