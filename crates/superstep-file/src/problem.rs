use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::Json;

use crate::Edit;
use crate::place::Place;

/// Whether a problem stops a graph from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The graph cannot run.
    Error,
    /// It can, but probably not as meant.
    Warning,
}

/// The two ends of an edge or of a branch arm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct EdgeEnds {
    /// The source node.
    pub from: String,
    /// The target node.
    pub to: String,
}

/// Something wrong in a graph file, and where. Displays as the line that `check` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Problem {
    /// Whether it stops the graph from running.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The graph file.
    pub file: String,
    /// The line in it, from 1.
    pub line: Option<u32>,
    /// The column, in characters from 1.
    pub column: Option<u32>,
    /// The node concerned.
    pub node: Option<String>,
    /// The edge or branch arm concerned.
    pub edge: Option<EdgeEnds>,
    /// The index of the branch concerned.
    pub branch: Option<u32>,
    /// The dotted field within the node, edge or branch, else within the file.
    pub field: Option<String>,
    /// Ways to mend it, likeliest first.
    pub fixes: Vec<Fix>,
}

/// One way to mend a [`Problem`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Fix {
    /// What it does, in a few words.
    pub label: String,
    /// The edits to the problem's file.
    pub edits: Vec<Edit>,
}

impl Fix {
    pub(crate) fn set(label: impl Into<String>, place: &Place, value: impl Into<Json>) -> Self {
        let edit = Edit::SetAt { path: place.keys().to_vec(), value: Some((&value.into()).into()) };
        Self { label: label.into(), edits: vec![edit] }
    }
}

impl Problem {
    pub(crate) fn in_file(file: &str, message: impl fmt::Display) -> Self {
        Self {
            severity: Severity::Error,
            message: message.to_string(),
            file: file.to_owned(),
            line: None,
            column: None,
            node: None,
            edge: None,
            branch: None,
            field: None,
            fixes: Vec::new(),
        }
    }

    /// Whether it stops the graph from running.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = self.file.clone();
        for number in [self.line, self.column].into_iter().flatten() {
            line += &format!(":{number}");
        }
        line += if self.is_error() { ": error: " } else { ": warning: " };
        let subject = match (&self.edge, &self.node, self.branch) {
            (Some(EdgeEnds { from, to }), _, None) => Some(format!("edge `{from}` → `{to}`")),
            (Some(EdgeEnds { from, to }), _, Some(_)) => Some(format!("branch `{from}` → `{to}`")),
            (None, Some(node), Some(_)) => Some(format!("branch from `{node}`")),
            (None, Some(node), None) => Some(format!("node `{node}`")),
            (None, None, _) => None,
        };
        let field = self.field.as_ref().map(|field| format!("field `{field}`"));
        let place: Vec<String> = subject.into_iter().chain(field).collect();
        if !place.is_empty() {
            line += &(place.join(", ") + ": ");
        }
        line += &self.message;
        // Names come from the file, and must neither break the line nor steer a terminal.
        line.chars().try_for_each(|c| {
            if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") }
        })
    }
}

impl std::error::Error for Problem {}

/// A graph that cannot run. Displays one problem a line.
#[derive(Clone, Debug)]
pub struct Invalid {
    /// Its errors.
    pub problems: Vec<Problem>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.problems.iter().map(Problem::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Invalid {}
