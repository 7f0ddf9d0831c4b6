//! Puts into words why a node is waiting or was skipped.

use serde::Serialize;
use specta::Type;
use superstep_graph::Shape;
use superstep_graph::journal::{GraphCheckpoint, SkipCause};

/// A node that is not going to run next, though something has reached it or passed it by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Held {
    /// Its name.
    pub node: String,
    /// Whether it may still run.
    pub status: HeldStatus,
    /// Why, in a sentence or two.
    pub reason: String,
}

/// Whether a node that is held may still run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum HeldStatus {
    /// It runs once more of its sources have.
    Waiting,
    /// It will not run.
    Skipped,
}

pub(super) fn held(graph: &GraphCheckpoint, shape: &Shape) -> Vec<Held> {
    let waiting = graph.waits(shape).into_iter().filter(|wait| !wait.has.is_empty());
    let waiting = waiting.map(|wait| Held {
        reason: format!(
            "It has heard from {} and waits for {}.",
            list(&wait.has),
            list(&wait.lacks)
        ),
        node: wait.node,
        status: HeldStatus::Waiting,
    });
    let why = |(from, cause): &(String, SkipCause)| match cause {
        SkipCause::Skipped => format!("`{from}` was skipped."),
        SkipCause::Failed => format!("`{from}` failed and took its error edge."),
        SkipCause::Succeeded => format!("`{from}` did not fail."),
        SkipCause::NotChosen => {
            let chosen = graph.visited.get(from).map_or(&[][..], |visit| &visit.chosen);
            format!("The branch after `{from}` chose {}.", list(chosen))
        }
    };
    let skipped = graph.skips(shape).into_iter().map(|skip| Held {
        reason: skip.because.iter().map(why).collect::<Vec<_>>().join(" "),
        node: skip.node,
        status: HeldStatus::Skipped,
    });
    waiting.chain(skipped).collect()
}

/// Names for a sentence: `a`, `b` and `c`.
pub(super) fn list(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match &*names {
        [] => "nothing".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}
