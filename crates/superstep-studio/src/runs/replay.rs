//! Reads one graph back from the store as it stood after one of its steps.

use std::collections::BTreeMap;
use std::sync::Arc;

use superstep_core::{Address, Json, Payload};
use superstep_graph::journal::{Event, GraphCheckpoint, Settlement};

use super::definition::Definition;
use super::paths::Place;
use super::steps::Position;
use super::{Runs, Timeline};
use crate::Failure;

/// Which stretch of which journal to replay. It borrows nothing, so no lock is held for the reading.
pub(crate) struct Stretch {
    run: String,
    pub(super) address: Address,
    pub position: Position,
}

/// A graph after a step and any edits that followed it.
pub(crate) struct Replay {
    pub(super) position: Position,
    pub(super) definition: Arc<Definition>,
    pub(super) state_before: Option<Json>,
    pub(super) graph: GraphCheckpoint,
    pub(super) choices: Vec<Choice>,
}

/// A barrier of the step at which branches chose, with what they could see.
pub(super) struct Choice {
    pub graph: GraphCheckpoint,
    pub earlier_outputs: BTreeMap<String, Payload>,
    pub nodes: Vec<Settlement>,
}

impl Timeline {
    /// The graph at a place when a step ended, or now. `None` if none had begun there.
    pub(crate) fn stretch(
        &self,
        step: Option<u32>,
        place: &Place,
    ) -> Result<Option<Stretch>, Failure> {
        Ok(self.steps.position(step, place)?.map(|position| Stretch {
            run: self.summary.id.clone(),
            address: self.steps.instances[position.instance].address.clone(),
            position,
        }))
    }
}

impl Replay {
    /// The graph's state; null if it has none.
    pub(crate) fn state(&self) -> &Json {
        self.graph.state.as_ref().unwrap_or(&Json::Null)
    }
}

impl Runs {
    pub(crate) async fn replay(&self, stretch: Stretch) -> Result<Replay, Failure> {
        let Stretch { run, address, position } = stretch;
        let (store, definition) = (self.holding(&run)?, self.definition(&run).await?);
        let lost = || Failure::at(&self.file, format!("run `{run}` has no graph at `{address}`"));
        let mut checkpoint = store.checkpoint(&run, position.from).await?;
        let state_before = checkpoint.graphs.get(&address).ok_or_else(lost)?.state.clone();
        let (mut choices, mut number) = (Vec::new(), None);
        for entry in store.entries(&run, position.from, position.to).await? {
            let choosing: Vec<Settlement> = match &entry.event {
                // The first barrier is the step's own. A DAG may settle other steps among the rest.
                Event::Settled { address: at, step, nodes, .. }
                    if *at == address && *number.get_or_insert(*step) == *step =>
                {
                    nodes.iter().filter(|node| !node.cases.is_empty()).cloned().collect()
                }
                _ => Vec::new(),
            };
            let earlier = checkpoint.graphs.get(&address).filter(|_| !choosing.is_empty());
            let earlier_outputs = earlier.map(|graph| graph.outputs.clone());
            checkpoint.apply(&entry)?;
            if let Some(earlier_outputs) = earlier_outputs {
                let graph = checkpoint.graphs.get(&address).ok_or_else(lost)?.clone();
                choices.push(Choice { graph, earlier_outputs, nodes: choosing });
            }
        }
        let graph = checkpoint.graphs.remove(&address).ok_or_else(lost)?;
        Ok(Replay { position, definition, state_before, graph, choices })
    }
}
