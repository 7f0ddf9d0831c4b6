//! Puts the engine's reasons for stopping into words.

use std::fmt;

use superstep_core::{Address, Error, ErrorKind, Interrupt, Json, Pause, Reason};
use superstep_graph::journal::{Event, Standing};

use super::difference::differences;
use super::held::list;
use super::paths::{Paths, items};
use super::view::{InterruptKind, InterruptView, PauseView, RunError, RunStatus};
use super::{Breakpoint, word};

impl RunStatus {
    /// The status that an event leaves a run in, if it changes it.
    pub(crate) fn after(event: &Event) -> Option<Self> {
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

impl From<Standing> for RunStatus {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Running => Self::Running,
            Standing::Crashed => Self::Crashed,
            Standing::Waiting => Self::Waiting,
            Standing::Paused => Self::Paused,
            Standing::Failed => Self::Failed,
            Standing::Completed => Self::Completed,
        }
    }
}

impl From<&Error> for RunError {
    fn from(error: &Error) -> Self {
        Paths::default().error(error)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node.iter().try_for_each(|node| write!(f, "node `{node}`: "))?;
        f.write_str(&self.message)
    }
}

impl From<&Interrupt> for InterruptView {
    fn from(interrupt: &Interrupt) -> Self {
        Paths::default().interrupt(interrupt)
    }
}

impl Paths {
    pub(super) fn error(&self, error: &Error) -> RunError {
        let node = error.node().map(|node| match error.address() {
            Some(address) => self.renamed(node, address),
            None => node.to_owned(),
        });
        RunError { kind: word(error.kind()), node, message: error.message().to_owned() }
    }

    pub(super) fn interrupt(&self, interrupt: &Interrupt) -> InterruptView {
        let kind = match interrupt.reason {
            Reason::Question | Reason::Custom => InterruptKind::Question,
            Reason::Approval => InterruptKind::Approval,
            Reason::UnknownOutcome | Reason::Conflict | Reason::Confirm => InterruptKind::Effect,
            Reason::Breakpoint | Reason::Step | Reason::Requested => InterruptKind::Pause,
        };
        InterruptView {
            id: interrupt.id.clone(),
            node: self.renamed(&interrupt.node, &interrupt.address),
            items: items(&interrupt.address),
            kind,
            question: question(interrupt),
            schema: interrupt.schema.as_ref().map(Into::into),
            default: interrupt.info.get("default").filter(|it| !it.is_null()).map(Into::into),
            changes: match interrupt.reason {
                Reason::Conflict => {
                    differences(interrupt.info.get("done"), interrupt.info.get("request"))
                }
                _ => Vec::new(),
            },
            info: (&interrupt.info).into(),
        }
    }

    /// The paths of the nodes that run next, if this is a pause.
    pub(super) fn next_nodes(&self, interrupt: &Interrupt) -> Vec<String> {
        let (place, pause) =
            (self.place(&interrupt.address), interrupt.pause().unwrap_or_default());
        pause.next.iter().map(|node| place.path_of(node)).collect()
    }

    /// Why and where a run paused, with the conditions that held, if this is a pause.
    pub(super) fn pause(&self, interrupt: &Interrupt, set: &[Breakpoint]) -> Option<PauseView> {
        let (place, pause) = (self.place(&interrupt.address), interrupt.pause()?);
        let is_among = |nodes: &[String], path| nodes.iter().any(|it| place.path_of(it) == path);
        let conditions = set.iter().filter_map(|breakpoint| match breakpoint {
            Breakpoint::Before { node, condition } if is_among(&pause.before, &**node) => {
                condition.as_ref()
            }
            Breakpoint::After { node, condition } if is_among(&pause.after, &**node) => {
                condition.as_ref()
            }
            _ => None,
        });
        // The engine knows that a condition held, and only the studio knows its text.
        let mut conditions =
            conditions.map(|condition| format!("The condition `{condition}` holds."));
        let causes = pause.why.iter().map(|why| {
            let is_of_a_condition = why.starts_with("the condition") && why.ends_with("holds");
            is_of_a_condition.then(|| conditions.next()).flatten().unwrap_or_else(|| sentence(why))
        });
        let reason = match (causes.collect::<Vec<_>>().join(" "), interrupt.reason) {
            (causes, _) if !causes.is_empty() => causes,
            (_, Reason::Step) => "Stepped.".to_owned(),
            (_, Reason::Requested) => "A pause was asked for.".to_owned(),
            _ if pause.before.is_empty() => format!("A breakpoint after {}.", list(&pause.after)),
            _ => format!("A breakpoint before {}.", list(&pause.before)),
        };
        Some(PauseView { reason, place })
    }

    /// The engine's path of a node at or inside an address, as people know it.
    fn renamed(&self, node: &str, address: &Address) -> String {
        let inner = node.strip_prefix(&address.node_path());
        inner.map_or_else(|| node.to_owned(), |inner| self.drawn(address) + inner)
    }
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
    let paused = format!("Paused {place} {}.", nodes.join(", "));
    pause.why.iter().fold(paused, |all, why| format!("{all} {}", sentence(why)))
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
