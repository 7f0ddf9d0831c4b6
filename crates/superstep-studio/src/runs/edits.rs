//! A person's edits to a run: checked against their types and compared with what they replace.

use serde::Deserialize;
use specta::Type;
use superstep_core::schema::{Schema, Types};
use superstep_core::{Address, Json};
use superstep_file::JsonText;
use superstep_file::model::Graph;
use superstep_graph::Resume;

use super::definition::graph_at;
use super::difference::{Difference, differences};
use super::held::list;
use super::moment::EdgeValue;
use super::paths::Place;
use super::replay::Stretch;
use super::{Runs, Timeline};
use crate::{Failure, GraphSource, parse_json};

/// A change to a run that is not running.
#[derive(Clone, Debug, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunEdit {
    /// Replaces a graph's state.
    State {
        /// The graph.
        place: Place,
        /// Its whole new state.
        value: JsonText,
    },
    /// Replaces a value that is waiting on an edge.
    Input {
        /// The graph.
        place: Place,
        /// The node that sent it, or `start`.
        from: String,
        /// The node that it waits for, or `end`.
        to: String,
        /// The new value.
        value: JsonText,
    },
}

/// Edits as they are typed at a prompt.
#[derive(Default)]
pub struct Patches {
    /// A JSON merge patch for the state.
    pub state: Option<Json>,
    /// New values for those that wait, each named as `NODE`, or among several as `SOURCE>NODE`.
    pub inputs: Vec<(String, Json)>,
}

/// An edit whose graph has been found.
pub struct PlacedEdit {
    edit: RunEdit,
    stretch: Stretch,
    /// The first entry that would be written after it.
    next_seq: u64,
}

/// An edit that fits its type.
#[derive(Clone, Debug)]
pub struct CheckedEdit {
    graph: Address,
    /// The source and the target of its edge; `None` for the state.
    edge: Option<(String, String)>,
    value: Json,
    /// What it changes.
    pub differences: Vec<Difference>,
}

impl RunEdit {
    fn parts(&self) -> (&Place, &JsonText) {
        let (Self::State { place, value } | Self::Input { place, value, .. }) = self;
        (place, value)
    }
}

impl Timeline {
    /// Finds the graph that an edit means, as it was when a step ended, or now.
    pub fn place_edit(&self, step: Option<u32>, edit: RunEdit) -> Result<PlacedEdit, Failure> {
        let (place, _) = edit.parts();
        let stretch = self.stretch(step, place)?.ok_or_else(|| place.absent())?;
        let next_seq = step.map_or(Ok(self.seq()), |step| self.steps.end_of(step))? + 1;
        Ok(PlacedEdit { edit, stretch, next_seq })
    }
}

impl Runs {
    /// Checks patches to the graph at a place, as it was when a step ended, or now.
    pub async fn check_patches(
        &self,
        timeline: &mut Timeline,
        (step, place): (Option<u32>, &Place),
        patches: Patches,
        current: Option<&GraphSource>,
    ) -> Result<Vec<CheckedEdit>, Failure> {
        let moment = self.moment(timeline, step, place).await?.ok_or_else(|| place.absent())?;
        let mut edits = Vec::new();
        if let Some(patch) = patches.state {
            let mut state = moment.state.parse().map_err(Failure::new)?;
            json_patch::merge(&mut state, &patch);
            edits.push(RunEdit::State { place: place.clone(), value: (&state).into() });
        }
        let name = |edge: &EdgeValue| format!("{}>{}", edge.from, edge.to);
        for (target, value) in &patches.inputs {
            let named =
                moment.edges.iter().filter(|edge| edge.to == *target || name(edge) == *target);
            let [EdgeValue { from, to, .. }] = named.collect::<Vec<_>>()[..] else {
                let waiting = list(&moment.edges.iter().map(name).collect::<Vec<_>>());
                let why =
                    format!("`{target}` does not name one waiting value; there waits {waiting}");
                return Err(Failure::new(why));
            };
            let (place, from, to) = (place.clone(), from.clone(), to.clone());
            edits.push(RunEdit::Input { place, from, to, value: value.into() });
        }
        let mut checked = Vec::new();
        for edit in edits {
            checked.push(self.check_edit(timeline.place_edit(step, edit)?, current).await?);
        }
        Ok(checked)
    }

    /// Checks an edit, and changes nothing. The engine checks it again when it is made.
    /// With `current`, its types count instead of the pinned ones.
    pub async fn check_edit(
        &self,
        placed: PlacedEdit,
        current: Option<&GraphSource>,
    ) -> Result<CheckedEdit, Failure> {
        let PlacedEdit { edit, stretch, next_seq } = placed;
        let (graph, (place, text)) = (stretch.address.clone(), edit.parts());
        let replay = self.replay(stretch).await?;
        let file = match current {
            Some(source) => graph_at(&source.bundle, &place.graph),
            None => replay.definition.graph(&place.graph, next_seq),
        };
        let (what, edge, before, schema) = match &edit {
            RunEdit::State { .. } => {
                let state = replay.graph.state.clone();
                let state = state.ok_or_else(|| Failure::new("this graph has no state to edit"))?;
                ("the state", None, state, file.map(|file| file.state.schema.clone()))
            }
            RunEdit::Input { from, to, .. } => {
                let waiting = replay.graph.inbox.get(to).and_then(|values| values.get(from));
                let none = || Failure::new(format!("no value from `{from}` is waiting for `{to}`"));
                let schema = file.map(|file| edge_schema(file, from, to));
                (
                    "the input",
                    Some((from.clone(), to.clone())),
                    waiting.ok_or_else(none)?.parse()?,
                    schema,
                )
            }
        };
        let value = parse_json(&text.0, what)?;
        if edge.is_none() && before.is_object() && !value.is_object() {
            return Err(Failure::new("the state must be an object"));
        }
        let value = schema.unwrap_or_default().accept(value);
        let value = value.map_err(|why| Failure::new(format!("{what} does not fit: {why}")))?;
        Ok(CheckedEdit {
            graph,
            edge,
            differences: differences(Some(&before), Some(&value)),
            value,
        })
    }
}

/// Adds edits to what the engine is to do before it goes on.
pub(super) fn applying(resume: Resume, edits: Vec<CheckedEdit>) -> Resume {
    edits.into_iter().fold(resume, |resume, CheckedEdit { graph, edge, value, .. }| match edge {
        Some((from, to)) => resume.set_input(graph, to, from, value),
        None => resume.set_state_at(graph, value),
    })
}

/// What a value on an edge must fit: its source's type, or if that says nothing, its lone target's.
pub(super) fn edge_schema(graph: &Graph, from: &str, to: &str) -> Schema {
    if graph.error_edges.iter().any(|(_, edge)| edge.from == from && edge.to == to) {
        return Types::failure();
    }
    let sent = graph.sent_by(from);
    let mut edges_in = graph.edges.iter().map(|(_, edge)| edge).filter(|edge| edge.to == to);
    let is_assembled = edges_in.any(|edge| edge.from != from || !edge.map.is_empty())
        || graph.nodes.get(to).is_some_and(|it| it.joins() || !it.common.constants.is_empty());
    if sent.is_any() && !is_assembled { graph.received_by(to) } else { sent }
}
