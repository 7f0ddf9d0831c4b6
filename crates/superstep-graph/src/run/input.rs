//! Puts a node's input together from its edges: mappings, fan-in, then constants.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use futures::stream;
use parking_lot::Mutex;
use serde_json::json;
use superstep_core::schema::Type;
use superstep_core::{Error, ErrorKind, Json, Result, Stream, Value};

use super::frontier::Inputs;
use crate::build::{Mapping, Plan, PlanNode, Source};
use crate::flow::{Flow, if_empty};

/// The input, when it is one edge's value as it is.
pub(super) fn plain(node: &PlanNode, inputs: &mut Inputs, wants_value: bool) -> Option<Flow> {
    let [(_, only)] = inputs.as_slice() else { return None };
    let needs_work = node.mapped
        || node.spec.joins
        || node.spec.names_sources
        || (wants_value && only.is_stream());
    if needs_work { None } else { inputs.pop().map(|(_, only)| only) }
}

pub(super) async fn assemble(
    plan: &Arc<Plan>,
    index: usize,
    mut inputs: Inputs,
    wants_value: bool,
) -> Result<Flow> {
    let node = &plan.nodes[index];
    if let Some(only) = plain(node, &mut inputs, wants_value) {
        return Ok(only);
    }
    if node.spec.names_sources {
        let name = |position: usize| plan.nodes[node.inputs[position].source].key.clone();
        let sources =
            inputs.into_iter().map(|(position, flow)| (name(position), flow.into_stream::<Json>()));
        return Ok(Flow::stream(Stream::merge_named(sources)));
    }
    if !wants_value && can_stream(node, &inputs) {
        return merge_streams(plan, index, inputs).map(Flow::stream);
    }
    let gathered: Vec<Result<(usize, Value)>> = if inputs.iter().any(|(_, flow)| flow.is_stream()) {
        join_all(
            inputs
                .into_iter()
                .map(|(position, flow)| async move { Ok((position, flow.gather().await?)) }),
        )
        .await
    } else {
        inputs.into_iter().map(|(position, flow)| Ok((position, flow.gathered()?))).collect()
    };
    if let Some(error) =
        Error::combine(gathered.iter().filter_map(|value| value.as_ref().err().cloned()))
    {
        return Err(error);
    }
    merge_values(plan, node, gathered.into_iter().flatten().collect()).map(Flow::Value)
}

/// Chunks can be merged as they come only if the node can take a part of its input as a chunk.
fn can_stream(node: &PlanNode, inputs: &Inputs) -> bool {
    let mut mappings = inputs.iter().flat_map(|(position, _)| &node.inputs[*position].mappings);
    let is_one_field = inputs.len() == 1 && mappings.clone().any(|mapping| mapping.to.is_empty());
    inputs.iter().any(|(_, flow)| flow.is_stream())
        && !node.spec.joins
        && node.spec.merge.is_none()
        && (node.spec.input.can_be_partial || is_one_field)
        && mappings.all(|mapping| matches!(mapping.from, Source::Path { .. }))
}

fn merge_values(plan: &Plan, node: &PlanNode, mut values: Vec<(usize, Value)>) -> Result<Value> {
    let source = |position: usize| plan.nodes[node.inputs[position].source].key.as_str();
    match (node.mapped || node.spec.joins, values.len(), &node.spec.merge) {
        (false, 1, _) => return Ok(values.swap_remove(0).1),
        (false, 2.., Some(merge)) => {
            return merge(values.into_iter().map(|(_, value)| value).collect());
        }
        _ => {}
    }
    let mut input = node.spec.joins.then(|| json!({}));
    for (position, value) in values {
        let from = |error: Error| error.context(format!("the value from `{}`", source(position)));
        let mappings = &node.inputs[position].mappings;
        let add_to = |input: &mut Option<Json>| match mappings.is_empty() {
            true => put(input, "", value.take()?),
            false => require_found(mappings, &map_into(input, mappings, &value)?),
        };
        match &mut input {
            Some(joined) if node.spec.joins => {
                let mut own = None;
                add_to(&mut own).map_err(from)?;
                joined[source(position)] = own.unwrap_or_default();
            }
            input => add_to(input).map_err(from)?,
        }
    }
    put_constants(&mut input, node)?;
    Ok(Value::new(input.unwrap_or_else(|| nothing(node))))
}

fn merge_streams(plan: &Arc<Plan>, index: usize, inputs: Inputs) -> Result<Stream<Json>> {
    let node = &plan.nodes[index];
    let owners = Arc::new(Mutex::new(HashMap::new()));
    let is_fan_in = inputs.len() > 1;
    let sources = inputs.into_iter().map(|(position, flow)| {
        let reader = SourceReader {
            plan: Arc::clone(plan),
            node: index,
            position,
            found: vec![false; node.inputs[position].mappings.len()],
            owners: is_fan_in.then(|| Arc::clone(&owners)),
        };
        Stream::new(stream::try_unfold(
            (reader, flow.into_json_stream()),
            |(mut reader, mut chunks)| async move {
                while let Some(chunk) = chunks.next().await {
                    if let Some(chunk) = reader.read(chunk?).map_err(|error| reader.blame(error))? {
                        return Ok(Some((chunk, (reader, chunks))));
                    }
                }
                require_found(reader.mappings(), &reader.found)
                    .map_err(|error| reader.blame(error))
                    .map(|()| None)
            },
        ))
    });
    let mut constants = None;
    put_constants(&mut constants, node)?;
    Ok(if_empty(Stream::merge(sources.chain(constants.map(Stream::once))), Ok(nothing(node))))
}

/// Maps one source's chunks, and notices what only shows across chunks.
struct SourceReader {
    plan: Arc<Plan>,
    node: usize,
    position: usize,
    found: Vec<bool>,
    /// In a fan-in, which source gave each key.
    owners: Option<Arc<Mutex<HashMap<String, usize>>>>,
}

impl SourceReader {
    fn mappings(&self) -> &[Mapping] {
        &self.plan.nodes[self.node].inputs[self.position].mappings
    }

    fn blame(&self, error: Error) -> Error {
        let source = self.plan.nodes[self.node].inputs[self.position].source;
        error.context(format!("the value from `{}`", self.plan.nodes[source].key))
    }

    fn read(&mut self, chunk: Json) -> Result<Option<Json>> {
        if self.mappings().is_empty() {
            self.claim(chunk.as_object().ok_or_else(not_a_map)?.keys())?;
            return Ok(Some(chunk));
        }
        let mut mapped = None;
        let found = map_into(&mut mapped, self.mappings(), &Value::new(chunk))?;
        self.claim(
            self.mappings()
                .iter()
                .zip(&found)
                .filter(|(_, found)| **found)
                .map(|(mapping, _)| &mapping.to),
        )?;
        self.found.iter_mut().zip(found).for_each(|(ever, now)| *ever |= now);
        Ok(mapped)
    }

    fn claim<'a>(&self, mut keys: impl Iterator<Item = &'a String>) -> Result<()> {
        let Some(owners) = &self.owners else { return Ok(()) };
        let mut owners = owners.lock();
        let taken = keys
            .find(|key| *owners.entry((*key).clone()).or_insert(self.position) != self.position);
        taken.map_or(Ok(()), |key| Err(repeated(key)))
    }
}

/// Applies mappings to a value or a chunk, and says which found their source field.
fn map_into(input: &mut Option<Json>, mappings: &[Mapping], value: &Value) -> Result<Vec<bool>> {
    let mut json = None;
    let mut apply = |mapping: &Mapping| {
        let field = match &mapping.from {
            Source::Extract(extract) => Some(extract(value)?),
            Source::Path { path, optional } => {
                let json: &Arc<Json> = match &json {
                    Some(json) => json,
                    None => json.insert(value.shared()?),
                };
                get(json, path, *optional)?.cloned()
            }
        };
        field.map_or(Ok(false), |field| put(input, &mapping.to, field).map(|()| true))
    };
    mappings.iter().map(&mut apply).collect()
}

fn require_found(mappings: &[Mapping], found: &[bool]) -> Result<()> {
    for (mapping, found) in mappings.iter().zip(found) {
        if let (Source::Path { path, optional: false }, false) = (&mapping.from, found) {
            return Err(Error::new(ErrorKind::Type, format!("it has no field `{path}`")));
        }
    }
    Ok(())
}

fn get<'a>(mut value: &'a Json, path: &str, optional: bool) -> Result<Option<&'a Json>> {
    for field in path.split_terminator('.') {
        let inner = match value {
            Json::Object(map) => map.get(field),
            Json::Array(list) => field.parse().ok().and_then(|index: usize| list.get(index)),
            Json::Null if optional => None,
            other => {
                return Err(Error::new(
                    ErrorKind::Type,
                    format!("`{path}` passes through {other}, which has no fields"),
                ));
            }
        };
        let Some(inner) = inner else { return Ok(None) };
        value = inner;
    }
    Ok(Some(value))
}

/// Writes a value at a path, making the maps on the way. Whole values that meet are united.
fn put(input: &mut Option<Json>, path: &str, value: Json) -> Result<()> {
    if path.is_empty() && input.is_none() {
        *input = Some(value);
        return Ok(());
    }
    let mut map = input.get_or_insert_with(|| json!({})).as_object_mut().ok_or_else(not_a_map)?;
    if path.is_empty() {
        let Json::Object(entries) = value else { return Err(not_a_map()) };
        return entries.into_iter().try_for_each(|(key, value)| {
            match map.insert(key.clone(), value) {
                Some(_) => Err(repeated(&key)),
                None => Ok(()),
            }
        });
    }
    let (parents, last) = path.rsplit_once('.').unwrap_or(("", path));
    for parent in parents.split_terminator('.') {
        map = map
            .entry(parent)
            .or_insert_with(|| json!({}))
            .as_object_mut()
            .ok_or_else(|| repeated(parent))?;
    }
    map.insert(last.to_owned(), value).map_or(Ok(()), |_| Err(repeated(path)))
}

fn put_constants(input: &mut Option<Json>, node: &PlanNode) -> Result<()> {
    node.statics.iter().try_for_each(|(path, value)| put(input, path, value.clone()))
}

/// The input of a node that was started but sent no data. No field is invented.
fn nothing(node: &PlanNode) -> Json {
    let port = &node.spec.input;
    let has_fields = node.mapped || matches!(port.schema.shape(), Type::Record(_) | Type::Map(_));
    let takes_whole =
        node.inputs.iter().flat_map(|input| &input.mappings).any(|mapping| mapping.to.is_empty());
    if port.can_be_null && (takes_whole || !has_fields) { Json::Null } else { json!({}) }
}

fn not_a_map() -> Error {
    let advice = "it arrived together with another, and only maps and records merge; use a join or output keys";
    Error::new(ErrorKind::Merge, advice)
}

fn repeated(key: &str) -> Error {
    Error::new(
        ErrorKind::Merge,
        format!("it repeats the key `{key}`, which another input also gives"),
    )
}
