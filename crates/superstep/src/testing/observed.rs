//! What a run did, as a case would put it.

use std::collections::BTreeMap;

use superstep_core::{Address, Error, Interrupt, Json, Payload, Result, Segment};
use superstep_graph::START;
use superstep_graph::journal::{Checkpoint, Entry, Event};

use super::{Edit, Ending, InputEdit};

pub(super) struct Observed {
    pub(super) end: End,
    /// The root graph's visits, by superstep and then by name.
    pub(super) visits: Vec<Visit>,
    pub(super) state: Option<Json>,
    pub(super) edits: Vec<Edit>,
}

pub(super) enum End {
    Completed(Json),
    Failed(Error),
    Interrupted(Vec<Interrupt>),
    Unfinished,
}

pub(super) struct Visit {
    pub(super) step: u32,
    pub(super) node: String,
    /// `None` if it never got past its barrier.
    pub(super) output: Option<Json>,
}

impl End {
    pub(super) fn ending(&self) -> Ending {
        match self {
            Self::Completed(_) => Ending::Completed,
            Self::Failed(_) | Self::Unfinished => Ending::Failed,
            Self::Interrupted(_) => Ending::Interrupted,
        }
    }
}

impl Observed {
    pub(super) fn of(entries: &[Entry]) -> Result<Self> {
        let (mut end, mut edits, mut checkpoint) =
            (End::Unfinished, Vec::new(), Checkpoint::default());
        let (mut visits, mut outputs) =
            (BTreeMap::<&Address, Visit>::new(), BTreeMap::<&Address, &Payload>::new());
        let (root, mut last_barrier) = (Address::root(), Address::root());
        for entry in entries {
            checkpoint.apply(entry)?;
            let edit_of = |edited: &Address| Edit {
                step: checkpoint.graphs.get(&last_barrier).map_or(0, |graph| graph.step),
                graph: last_barrier.clone(),
                of: (*edited != last_barrier).then(|| edited.clone()),
                ..Edit::default()
            };
            match &entry.event {
                Event::Started { info, .. } if let Some(node) = root_node(&info.address) => {
                    visits.insert(&info.address, Visit { step: info.step, node, output: None });
                }
                Event::Finished { address, output, .. } if visits.contains_key(address) => {
                    outputs.insert(address, output);
                }
                Event::Settled { address, nodes, .. } => {
                    last_barrier = address.clone();
                    for settled in nodes.iter().filter(|it| address.is_root() && it.node != START) {
                        let place = root.node(
                            &settled.node,
                            checkpoint.graphs[&root].next_visit(&settled.node) - 1,
                        );
                        let output = settled.output.as_ref().or(outputs.remove(&place));
                        if let Some(visit) = visits.get_mut(&place) {
                            visit.output = output.map(Payload::parse).transpose()?;
                        }
                    }
                }
                Event::Edited { address, state, fields } => {
                    let (state, mut edit) = (state.parse::<Json>()?, edit_of(address));
                    for field in fields {
                        match state.get(field) {
                            Some(value) => drop(edit.state.insert(field.clone(), value.clone())),
                            None => edit.unset.push(field.clone()),
                        }
                    }
                    edits.push(edit);
                }
                Event::InputEdited { address, node, from, value } => {
                    let input =
                        InputEdit { node: node.clone(), from: from.clone(), value: value.parse()? };
                    edits.push(Edit { inputs: vec![input], ..edit_of(address) });
                }
                Event::Opened { .. } => end = End::Unfinished,
                Event::Completed { output } => end = End::Completed(output.parse()?),
                Event::Stopped { error } => end = End::Failed(error.clone()),
                Event::Suspended { interrupts } => end = End::Interrupted(interrupts.clone()),
                _ => {}
            }
        }
        let mut visits: Vec<Visit> = visits.into_values().collect();
        // A DAG's end stops whatever is still running, which is a matter of timing.
        visits.retain(|visit| visit.output.is_some() || end.ending() != Ending::Completed);
        visits.sort_by(|one, other| (one.step, &one.node).cmp(&(other.step, &other.node)));
        Ok(Self { end, visits, state: checkpoint.state().cloned(), edits })
    }
}

fn root_node(address: &Address) -> Option<String> {
    let mut segments = address.segments();
    match (segments.next()?, segments.next()) {
        (Segment::Node { name, .. }, None) => Some(name.into_owned()),
        _ => None,
    }
}
