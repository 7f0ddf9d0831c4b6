//! Puts the engine's reasons for stopping into words.

use superstep_core::{Error, ErrorKind, Interrupt, Json, Pause, Reason};
use superstep_graph::journal::Event;

use super::paths::{drawn, items};
use super::view::{InterruptKind, InterruptView, RunError, RunStatus};

impl RunStatus {
    /// The status that an event leaves a run in, if it changes it.
    pub(super) fn after(event: &Event) -> Option<Self> {
        Some(match event {
            Event::Opened { .. } => Self::Running,
            Event::Suspended { interrupts } if interrupts.iter().all(|it| it.reason.is_pause()) => {
                Self::Paused
            }
            Event::Suspended { .. } => Self::Waiting,
            Event::Stopped { error } if error.kind() == ErrorKind::Cancelled => Self::Paused,
            Event::Stopped { .. } => Self::Failed,
            Event::Completed { .. } => Self::Completed,
            _ => return None,
        })
    }
}

impl From<&Error> for RunError {
    fn from(error: &Error) -> Self {
        let kind = serde_json::to_value(error.kind()).unwrap_or_default();
        Self {
            kind: kind.as_str().unwrap_or_default().to_owned(),
            node: error.node().map(str::to_owned),
            message: error.message().to_owned(),
        }
    }
}

impl From<&Interrupt> for InterruptView {
    fn from(interrupt: &Interrupt) -> Self {
        let kind = match interrupt.reason {
            Reason::Question | Reason::Custom => InterruptKind::Question,
            Reason::Approval => InterruptKind::Approval,
            Reason::UnknownOutcome | Reason::Conflict => InterruptKind::Effect,
            Reason::Breakpoint | Reason::Step | Reason::Requested => InterruptKind::Pause,
        };
        // A pause is addressed to a graph, and names a node inside it.
        let inner = interrupt.node.strip_prefix(&interrupt.address.node_path());
        Self {
            id: interrupt.id.clone(),
            node: inner
                .map_or_else(|| interrupt.node.clone(), |inner| drawn(&interrupt.address) + inner),
            items: items(&interrupt.address),
            kind,
            question: question(interrupt),
            schema: interrupt.schema.as_ref().map(Into::into),
            default: interrupt.info.get("default").filter(|it| !it.is_null()).map(Into::into),
            info: (&interrupt.info).into(),
        }
    }
}

/// The paths of the nodes that run next, if this is a pause.
pub(super) fn next_nodes(interrupt: &Interrupt) -> Vec<String> {
    let next = interrupt.pause().unwrap_or_default().next;
    next.iter().map(|node| drawn(&interrupt.address.node(node, 1))).collect()
}

fn question(interrupt: &Interrupt) -> String {
    let info = &interrupt.info;
    if let Some(pause) = interrupt.pause() {
        return describe_pause(&pause);
    }
    let own_words = [info, &info["question"], &info["message"]].into_iter().find_map(Json::as_str);
    match (own_words, interrupt.reason) {
        (Some(words), _) => words.to_owned(),
        (None, Reason::Approval) => format!("Allow this call to the tool {}?", info["tool"]),
        (None, Reason::UnknownOutcome) => "This request may or may not have taken effect.".into(),
        (None, Reason::Conflict) => "A different request has already taken effect here.".into(),
        (None, _) => info.to_string(),
    }
}

fn describe_pause(pause: &Pause) -> String {
    let (place, nodes) = match pause {
        Pause { before, .. } if !before.is_empty() => ("at the breakpoint before", before),
        Pause { next, .. } if !next.is_empty() => ("before", next),
        Pause { after, .. } if !after.is_empty() => ("after", after),
        _ => return "Paused.".to_owned(),
    };
    format!("Paused {place} {}.", nodes.join(", "))
}
