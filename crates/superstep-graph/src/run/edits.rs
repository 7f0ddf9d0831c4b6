//! Edits to a suspended run's states and to the values on its edges, checked against their types.

use std::sync::Arc;

use superstep_core::{Address, Error, ErrorKind, Json, Payload, Result, Value};

use crate::build::Plan;
use crate::flow::catching;
use crate::journal::{Checkpoint, Event, GraphCheckpoint};

type Modifier = Box<dyn FnMut(&str, &mut Json) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(super) struct Edits {
    pub(super) patches: Vec<(Address, Json)>,
    pub(super) replacements: Vec<(Address, Json)>,
    pub(super) modifier: Option<Modifier>,
    pub(super) inputs: Vec<InputEdit>,
    /// If so, each state is first brought in line with its graph.
    pub(super) graph_has_changed: bool,
}

pub(super) struct InputEdit {
    pub(super) graph: Address,
    pub(super) node: String,
    pub(super) from: String,
    pub(super) value: Json,
}

impl Edits {
    pub(super) fn events(
        mut self,
        plan: &Arc<Plan>,
        checkpoint: &Checkpoint,
    ) -> Result<Vec<Event>> {
        for (address, _) in self.patches.iter().chain(&self.replacements) {
            if checkpoint.graphs.get(address).is_none_or(|graph| graph.state.is_none()) {
                let graph =
                    if address.is_root() { "this run".into() } else { format!("`{address}`") };
                return Err(Error::refused(format!("{graph} has no state to edit")));
            }
        }
        let mut events = Vec::new();
        for (address, graph) in &checkpoint.graphs {
            events.extend(self.state_event(plan, address, graph)?);
        }
        for edit in self.inputs {
            events.push(edit.event(plan, checkpoint)?);
        }
        Ok(events)
    }

    fn state_event(
        &mut self,
        root: &Arc<Plan>,
        address: &Address,
        graph: &GraphCheckpoint,
    ) -> Result<Option<Event>> {
        let here = |(at, _): &&(Address, Json)| at == address;
        let is_edited = self.modifier.is_some()
            || self.graph_has_changed
            || self.patches.iter().chain(&self.replacements).any(|edit| here(&edit));
        let Some(before) = graph.state.as_ref().filter(|_| is_edited) else { return Ok(None) };
        let (mut state, path) = (before.clone(), address.node_path());
        let plan = root.find_graph(&path, &graph.name).map(Arc::as_ref);
        if let Some(plan) = plan.filter(|_| self.graph_has_changed) {
            state = adapted(plan, state);
        }
        if let Some(modify) = &mut self.modifier {
            modify(&path, &mut state)?;
        }
        if let Some((_, replacement)) = self.replacements.iter().find(here) {
            state = replacement.clone();
        }
        self.patches
            .iter()
            .filter(here)
            .for_each(|(_, patch)| json_patch::merge(&mut state, patch));
        if state == *before {
            return Ok(None);
        }
        let state = checked_state(plan, before, state).map_err(|error| {
            error.context(format!("the edited state of `{}` does not fit", graph.name))
        })?;
        let fields = differing_fields(before, &state.parse()?);
        Ok(Some(Event::Edited { address: address.clone(), state, fields }))
    }
}

impl InputEdit {
    fn event(self, root: &Arc<Plan>, checkpoint: &Checkpoint) -> Result<Event> {
        let Self { graph: address, node, from, mut value } = self;
        let has_value = |graph: &&GraphCheckpoint| {
            graph.inbox.get(&node).is_some_and(|it| it.contains_key(&from))
        };
        let Some(graph) = checkpoint.graphs.get(&address).filter(has_value) else {
            return Err(Error::refused(format!(
                "no value is waiting on an edge from `{from}` to `{node}`"
            )));
        };
        if checkpoint.has_progressed(&address.node(&node, graph.next_visit(&node))) {
            return Err(Error::refused(format!(
                "`{node}` has already worked on that input; fork from the step before it to change it"
            )));
        }
        if let Some(plan) = root.find_graph(&address.node_path(), &graph.name) {
            value = as_output(plan, &node, &from, value)
                .and_then(|value| check_input(plan, &node, value.clone()).map(|()| value))
                .map_err(|error| {
                    error.context(format!("the edited input of `{node}` does not fit"))
                })?;
        }
        Ok(Event::InputEdited { address, node, from, value: Payload::of(&value)? })
    }
}

/// A value for an edge, as its source's type has it.
fn as_output(plan: &Plan, node: &str, from: &str, value: Json) -> Result<Json> {
    let Some((&target, &source)) = plan.by_key.get(node).zip(plan.by_key.get(from)) else {
        return Ok(value);
    };
    let source = &plan.nodes[source];
    let is_failure = source.links.iter().any(|link| link.target == target && link.on_error);
    Ok(if is_failure { value } else { source.spec.output.accept(value)? })
}

/// Fails for a value that would reach the node as it is, and that the node could not read.
pub(super) fn check_input(plan: &Plan, node: &str, value: Json) -> Result<()> {
    let Some(node) = plan.by_key.get(node).map(|index| &plan.nodes[*index]) else { return Ok(()) };
    let is_alone = node.inputs.len() == 1 || node.spec.merge.is_some() || !value.is_object();
    if is_alone && !(node.mapped || node.spec.joins || node.spec.names_sources) {
        (node.spec.input.read)(Value::new(node.spec.input.schema.conform(value)?))?;
    }
    Ok(())
}

/// A state from another version of the graph: new fields as they start out, and lost ones dropped.
pub(super) fn adapted(plan: &Plan, mut state: Json) -> Json {
    let Some(spec) = &plan.state else { return state };
    if let (Ok(Json::Object(initial)), Some(fields)) =
        (catching(|| (spec.initial)().take()), state.as_object_mut())
    {
        // An optional field may be absent because the run took it out.
        for (name, value) in initial
            .into_iter()
            .filter(|(name, _)| spec.schema.field(name).is_none_or(|it| it.required))
        {
            fields.entry(name).or_insert(value);
        }
    }
    spec.schema.conform(state.clone()).unwrap_or(state)
}

pub(super) fn differing_fields(before: &Json, after: &Json) -> Vec<String> {
    let names = |state: &Json| {
        Vec::from_iter(state.as_object().into_iter().flat_map(|it| it.keys().cloned()))
    };
    let lost = names(before).into_iter().filter(|name| after.get(name).is_none());
    names(after)
        .into_iter()
        .filter(|name| before.get(name) != after.get(name))
        .chain(lost)
        .collect()
}

/// The state that a caller gives a new run.
pub(super) fn first_state(plan: &Plan, state: Json) -> Result<Payload> {
    let spec =
        plan.state.as_ref().ok_or_else(|| Error::refused("this graph has no state to set"))?;
    let checked = catching(|| checked_state(Some(plan), &(spec.initial)().take()?, state));
    checked.map_err(|error| {
        error.with_kind(ErrorKind::Refused).context("the first state does not fit")
    })
}

/// The state as its graph will read it. A field that the type would silently drop is refused.
pub(super) fn checked_state(plan: Option<&Plan>, before: &Json, state: Json) -> Result<Payload> {
    if before.is_object() && !state.is_object() {
        return Err(Error::refused(format!("expected an object, got {state}")));
    }
    let Some(spec) = plan.and_then(|plan| plan.state.as_ref()) else { return Payload::of(&state) };
    let state = spec.schema.accept(state)?;
    let stored = (spec.decode)(Value::new(state.clone()))?.payload()?;
    let kept: Json = stored.parse()?;
    let mut fields = state.as_object().into_iter().flatten();
    match fields.find(|(key, value)| {
        !value.is_null() && kept.get(key).is_none() && before.get(key).is_none()
    }) {
        Some((key, _)) => Err(Error::refused(format!("it has no field `{key}`"))),
        None => Ok(stored),
    }
}
