//! Where a run pauses, as people write it.

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::Expr;

use crate::Failure;

const COMMON: [&str; 4] = ["state", "start", "nodes", "started_at"];

/// Where a run pauses. A condition is an expression; it sees `state`, `start` and `nodes`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Breakpoint {
    /// Before each visit to a node.
    Before {
        /// The node's path.
        node: String,
        /// Only if this holds. It also sees `input`.
        condition: Option<String>,
    },
    /// After each visit to a node.
    After {
        /// The node's path.
        node: String,
        /// Only if this holds. It also sees `input` and `output`.
        condition: Option<String>,
    },
    /// After each step that changes a state field.
    State {
        /// The path of the state's graph; empty for the root.
        graph: String,
        /// The field, dotted.
        field: String,
        /// Only if this holds. It also sees `old` and `new`.
        condition: Option<String>,
    },
    /// After any failure, even one that a retry, an error edge or a model deals with.
    Error,
}

impl Breakpoint {
    /// Before every visit to the node at a path.
    pub fn before(node: impl Into<String>) -> Self {
        Self::Before { node: node.into(), condition: None }
    }

    /// Its condition, compiled; `None` if it has none or a blank one.
    pub(super) fn condition(&self) -> Result<Option<Expr>, Failure> {
        let (condition, own): (_, &[&str]) = match self {
            Self::Before { condition, .. } => (condition, &["input"]),
            Self::After { condition, .. } => (condition, &["input", "output", "tool_results"]),
            Self::State { condition, .. } => (condition, &["old", "new"]),
            Self::Error => return Ok(None),
        };
        let source = condition.as_deref().filter(|source| !source.trim().is_empty());
        let compiled = source.map(|source| compile(source, own)).transpose();
        compiled.map_err(|why| Failure::new(format!("the breakpoint {self}: {why}")))
    }
}

/// Fails if this could be no breakpoint's condition.
pub fn check_condition(source: &str) -> Result<(), Failure> {
    compile(source, &["input", "output", "tool_results", "old", "new"]).map(drop)
}

fn compile(source: &str, own: &[&str]) -> Result<Expr, Failure> {
    let (condition, known) = (Expr::new(source).map_err(Failure::new)?, [own, &COMMON].concat());
    match condition.reads().unknown(&known).first() {
        Some(name) => {
            Err(Failure::new(format!("there is no `{name}`; it sees {}", known.join(", "))))
        }
        None => Ok(condition),
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let condition = match self {
            Self::Before { node, condition } => write!(f, "before {node}").map(|()| condition),
            Self::After { node, condition } => write!(f, "after {node}").map(|()| condition),
            Self::State { graph, field, condition } => {
                let slash = if graph.is_empty() { "" } else { "/" };
                write!(f, "on a change of {graph}{slash}{field}").map(|()| condition)
            }
            Self::Error => return f.write_str("on an error"),
        };
        condition?.iter().try_for_each(|condition| write!(f, " if {condition}"))
    }
}
