//! All there is to see of one graph between two of its supersteps.

use serde::Serialize;
use specta::Type;
use superstep_file::JsonText;

use super::branches::BranchView;
use super::difference::{Difference, differences};
use super::edits::edge_schema;
use super::held::{Held, held};
use super::paths::Place;
use super::replay::Replay;
use super::view::Payload;
use super::{Runs, Timeline};
use crate::Failure;

/// A graph between two of its supersteps.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Moment {
    /// The id of its latest step.
    pub step: Option<u32>,
    /// Its state; null if it has none.
    pub state: JsonText,
    /// The JSON Schema of its state, if a file gives one.
    pub state_schema: Option<JsonText>,
    /// What that step, and any edit since, changed in the state.
    pub changes: Vec<Difference>,
    /// Whether the run stands here, so that its state and waiting values can be edited.
    pub editable: bool,
    /// The names of the nodes that run next, or `end`.
    pub next: Vec<String>,
    /// The values waiting on its edges.
    pub edges: Vec<EdgeValue>,
    /// What the branches of that step chose.
    pub branches: Vec<BranchView>,
    /// The nodes that are waiting for more, or were skipped.
    pub held: Vec<Held>,
}

/// A value that one node has sent and another has yet to be done with.
#[derive(Clone, Debug, Serialize, Type)]
pub struct EdgeValue {
    /// A node, or `start`.
    pub from: String,
    /// A node, or `end`.
    pub to: String,
    /// The value, before any mapping.
    pub value: Payload,
    /// The JSON Schema that an edit must fit, if a file gives one.
    pub schema: Option<JsonText>,
}

impl Runs {
    /// The graph at a place when a step ended, or now. `None` if none had begun there.
    pub async fn moment(
        &self,
        timeline: &mut Timeline,
        step: Option<u32>,
        place: &Place,
    ) -> Result<Option<Moment>, Failure> {
        let Some(stretch) = timeline.stretch(step, place)? else { return Ok(None) };
        Ok(Some(timeline.moment(&self.replay(stretch).await?, step.is_none())))
    }
}

impl Timeline {
    pub(crate) fn moment(&mut self, replay: &Replay, is_now: bool) -> Moment {
        let instance = &self.steps.instances[replay.position.instance];
        let file = replay
            .definition
            .graph(&instance.place.graph, if is_now { u64::MAX } else { replay.position.to });
        let editable = is_now && self.is_resumable() && self.is_open(&instance.address);
        let mut edges = Vec::new();
        for (to, values) in &replay.graph.inbox {
            edges.extend(values.iter().map(|(from, value)| EdgeValue {
                from: from.clone(),
                to: to.clone(),
                value: self.values.keep_once(value),
                schema: file.map(|file| edge_schema(file, from, to).json().into()),
            }));
        }
        let shape = replay.definition.shape_of(instance);
        Moment {
            step: replay.position.step,
            state: replay.state().into(),
            state_schema: file.map(|file| file.state.schema.json().into()),
            changes: differences(replay.state_before.as_ref(), replay.graph.state.as_ref()),
            editable,
            next: replay.graph.next.iter().cloned().collect(),
            edges,
            branches: self.branches(replay),
            held: shape.map(|shape| held(&replay.graph, shape)).unwrap_or_default(),
        }
    }
}
