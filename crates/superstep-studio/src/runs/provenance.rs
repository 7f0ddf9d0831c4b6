//! Finds everything that wrote a state field.

use serde::Serialize;
use serde_json::json;
use specta::Type;
use specta_typescript::Number;
use superstep_core::{Json, Payload};
use superstep_file::JsonText;
use superstep_graph::Operation;
use superstep_graph::journal::Change;

use super::definition::Definition;
use super::difference::dig;
use super::paths::Place;
use super::steps::{Move, When};
use super::{Runs, Timeline};
use crate::Failure;

/// One write to a state field.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Write {
    /// Who made it.
    pub by: Writer,
    /// What it did to the field.
    pub operation: WriteKind,
    /// The path of the node that made it.
    pub node: Option<String>,
    /// The id of that node's span.
    pub span: Option<u32>,
    /// The id of its step; for an edit, of the step that it came after.
    pub step: Option<u32>,
    /// When, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub at: f64,
    /// What it replaced; `None` if nothing.
    pub before: Option<JsonText>,
    /// What it wrote. Of an append or a merge, only what was added.
    pub after: Option<JsonText>,
    /// The node's `set` or `append` that gave the value.
    pub expression: Option<String>,
}

/// Who wrote a state field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    /// The graph began with it.
    Initial,
    /// A node.
    Node,
    /// A person, by an edit.
    Person,
}

/// What a write did to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum WriteKind {
    /// Replaced it.
    Set,
    /// Added an item.
    Append,
    /// Added several items or entries.
    Merge,
    /// Took it out.
    Remove,
}

/// Follows one field. Only changes to that field are applied to its copy of the state.
struct Tracer<'a> {
    path: &'a [String],
    state: Json,
    step: Option<u32>,
    writes: Vec<Write>,
}

impl Runs {
    /// Each write to a field of the graph at a place, up to a step, oldest first.
    pub async fn provenance(
        &self,
        timeline: &Timeline,
        step: Option<u32>,
        place: &Place,
        field: &[String],
    ) -> Result<Vec<Write>, Failure> {
        timeline.provenance(&*self.definition(&timeline.summary.id).await?, step, place, field)
    }
}

impl Timeline {
    pub(crate) fn provenance(
        &self,
        definition: &Definition,
        step: Option<u32>,
        place: &Place,
        path: &[String],
    ) -> Result<Vec<Write>, Failure> {
        let field = path.first().ok_or_else(|| Failure::new("name a field of the state"))?;
        let Some(position) = self.steps.position(step, place)? else { return Ok(Vec::new()) };
        let instance = &self.steps.instances[position.instance];
        let mut tracer = Tracer { path, state: json!({}), step: None, writes: Vec::new() };
        if let Some(state) = &instance.initial_state {
            tracer.replace(state, Writer::Initial, instance.began)?;
        }
        for (when, made) in &instance.moves[..position.moves] {
            let nodes = match made {
                Move::Barrier { step, nodes, .. } => {
                    tracer.step = Some(*step);
                    nodes
                }
                Move::StateEdit(state) => {
                    tracer.replace(state, Writer::Person, *when)?;
                    continue;
                }
                Move::InputEdit { .. } => continue,
            };
            for (visit, settled) in nodes {
                let own = settled.changes.iter().filter(|it| it.outward == 0 && it.field == *field);
                for change in own {
                    let Some(write) = tracer.change(change, *when)? else { continue };
                    let graph = definition.graph(&place.graph, when.seq);
                    let node = graph.and_then(|graph| graph.nodes.get(&settled.node));
                    let source = node.and_then(|node| match change.op {
                        Operation::Append => node.common.append.get(field),
                        _ => node.common.set.get(field),
                    });
                    write.expression = source.map(|text| str::to_owned(text));
                    write.node = Some(place.path_of(&settled.node));
                    write.span = self.trace.id_at(visit);
                }
            }
        }
        Ok(tracer.writes)
    }
}

impl Tracer<'_> {
    fn value(&self) -> Option<JsonText> {
        dig(&self.state, self.path).map(Into::into)
    }

    /// A whole new state is a write only to the fields that it changes.
    fn replace(&mut self, state: &Payload, by: Writer, when: When) -> Result<(), Failure> {
        let state: Json = state.parse()?;
        let (is_changed, before) =
            (dig(&state, self.path) != dig(&self.state, self.path), self.value());
        self.state = state;
        if is_changed {
            self.record(by, WriteKind::Set, before, self.value(), when);
        }
        Ok(())
    }

    /// Applies a change to the top-level field, and gives its write if it reached the traced part.
    fn change(&mut self, change: &Change, when: When) -> Result<Option<&mut Write>, Failure> {
        let adding = match change.op {
            Operation::Append => Some(WriteKind::Append),
            Operation::Merge => Some(WriteKind::Merge),
            Operation::Set | Operation::Remove => None,
        };
        if let Some(kind) = adding.filter(|_| self.path.len() == 1) {
            change.apply(&mut self.state)?;
            self.record(
                Writer::Node,
                kind,
                None,
                Some(JsonText(change.value.as_str().into())),
                when,
            );
            return Ok(self.writes.last_mut());
        }
        let before = self.value();
        change.apply(&mut self.state)?;
        let after = self.value();
        if before == after && (adding.is_some() || after.is_none()) {
            return Ok(None);
        }
        self.record(Writer::Node, WriteKind::Set, before, after, when);
        Ok(self.writes.last_mut())
    }

    fn record(
        &mut self,
        by: Writer,
        operation: WriteKind,
        before: Option<JsonText>,
        after: Option<JsonText>,
        when: When,
    ) {
        self.writes.push(Write {
            by,
            operation: if after.is_some() { operation } else { WriteKind::Remove },
            node: None,
            span: None,
            step: self.step,
            at: when.at,
            before,
            after,
            expression: None,
        });
    }
}
