//! Edits to a graph file. They work on the JSON as written, so an invalid graph can be repaired.

mod copy;
pub(crate) mod flow;
mod links;
pub(crate) mod nodes;
mod notes;
mod paste;
mod path;
pub(crate) mod rename;
mod sample;
pub(crate) mod types;
mod wires;

use serde::{Deserialize, Serialize};
use serde_json::Map;
use specta::Type;
use superstep_core::Json;

use crate::{Branch, JsonText, Mapping, Only, Position, Size};
pub use copy::Selected;
pub(crate) use copy::{fragment, keep_state};
pub(crate) use path::set_at;
pub use wires::Wire;

/// One change to a graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Edit {
    /// Adds a node after the others. It is named after its kind and gets the kind's starter
    /// configuration, unless those are given.
    AddNode {
        kind: String,
        name: Option<String>,
        position: Option<Position>,
        config: Option<JsonText>,
    },
    /// Moves a node, `start` or `end` on the canvas.
    MoveNode { name: String, position: Position },
    /// Replaces every field of a node but its kind.
    ConfigureNode { name: String, config: JsonText },
    /// Sets one field of a node, or removes it.
    SetNodeField { name: String, field: String, value: Option<JsonText> },
    /// Renames a node everywhere, expressions included.
    RenameNode { name: String, to: String },
    /// Deletes a node with its edges and branch arms.
    DeleteNode { name: String },
    /// Adds an edge.
    Connect { from: String, to: String },
    /// Removes the edge between two nodes or, if there is none, the branch arms between them.
    Disconnect { from: String, to: String },
    /// Adds an edge that is taken when `from` fails.
    ConnectError { from: String, to: String },
    /// Removes such an edge.
    DisconnectError { from: String, to: String },
    /// Sets what an edge carries.
    ConfigureEdge { from: String, to: String, only: Option<Only>, map: Vec<Mapping> },
    /// Adds a case, or with no `when` the else arm, to the first branch of `from`. It replaces a
    /// plain edge between the two.
    AddCase { from: String, to: String, when: Option<String> },
    /// Replaces or deletes a branch. The index after the last appends one.
    SetBranch { index: u32, branch: Option<Branch> },
    /// Defines a type, or removes it.
    SetType { name: String, schema: Option<JsonText> },
    /// Keeps a sample input, or removes it.
    SetSample { name: String, input: Option<JsonText> },
    /// Sets a field of the graph itself, or removes it.
    SetSetting { field: Setting, value: Option<JsonText> },
    /// Sets or removes the value at a path of keys and indices. The index after the last appends.
    SetAt { path: Vec<String>, value: Option<JsonText> },
    /// Adds a node with an edge from one node, or to one, or both. `on_error` is for the first.
    AddConnected {
        kind: String,
        position: Position,
        from: Option<String>,
        to: Option<String>,
        on_error: bool,
    },
    /// Adds a node on a wire.
    InsertNode { wire: Wire, kind: String, position: Option<Position> },
    /// Routes a wire through a node that exists.
    SpliceNode { wire: Wire, name: String },
    /// Gives a wire other ends. It keeps its mapping or its condition.
    Reconnect { wire: Wire, from: String, to: String },
    /// Removes one wire.
    DeleteWire { wire: Wire },
    /// Leads the edges that meet at a node through a new join.
    InsertJoin { before: String },
    /// Adds the nodes and notes of a graph file's text, with the types and state fields that they
    /// need. `position` is where their top left corner goes.
    Paste { text: String, position: Option<Position> },
    /// Adds copies of nodes and notes beside them.
    Duplicate { selection: Selected },
    /// Adds a note.
    AddNote { text: String, position: Position },
    /// Sets a note's text and size.
    SetNote { id: String, text: String, size: Option<Size> },
    /// Moves a note.
    MoveNote { id: String, position: Position },
    /// Deletes a note.
    DeleteNote { id: String },
    /// Defines a type from a sample of its values. Records inside it become types too.
    InferType { name: String, sample: JsonText },
}

/// A field of the graph itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "named as in the file")]
pub enum Setting {
    Name,
    Description,
    Mode,
    MaxSteps,
    Input,
    Output,
    State,
    InterruptBefore,
    InterruptAfter,
}

/// Why an edit was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EditError(String);

impl EditError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

pub(crate) type Object = Map<String, Json>;
pub(crate) type Edited<T = ()> = Result<T, EditError>;

pub(crate) fn apply(graph: &mut Object, edit: &Edit) -> Edited {
    match edit {
        Edit::AddNode { kind, name, position, config } => {
            let name = nodes::add(graph, kind, name.as_deref(), config.as_ref())?;
            position.map_or(Ok(()), |position| nodes::place(graph, &name, position))
        }
        Edit::MoveNode { name, position } => nodes::place(graph, name, *position),
        Edit::ConfigureNode { name, config } => nodes::configure(graph, name, config),
        Edit::SetNodeField { name, field, value } => {
            set(nodes::find(graph, name)?, field, value.as_ref())
        }
        Edit::RenameNode { name, to } => rename::node(graph, name, to),
        Edit::DeleteNode { name } => nodes::delete(graph, name),
        Edit::Connect { from, to } => links::connect(graph, from, to),
        Edit::Disconnect { from, to } => links::disconnect(graph, from, to),
        Edit::ConnectError { from, to } => links::connect_error(graph, from, to),
        Edit::DisconnectError { from, to } => links::disconnect_error(graph, from, to),
        Edit::ConfigureEdge { from, to, only, map } => {
            links::configure(graph, from, to, *only, map)
        }
        Edit::AddCase { from, to, when } => links::add_case(graph, from, to, when.as_deref()),
        Edit::SetBranch { index, branch } => {
            links::set_branch(graph, *index as usize, branch.as_ref())
        }
        Edit::SetType { name, schema } => set(object_at(graph, "types")?, name, schema.as_ref()),
        Edit::SetSample { name, input } => set(object_at(graph, "samples")?, name, input.as_ref()),
        Edit::SetSetting { field, value } => {
            set(graph, serde_json::json!(field).as_str().unwrap_or_default(), value.as_ref())
        }
        Edit::SetAt { path, value } => {
            set_at(graph, path, value.as_ref().map(|it| parse(&path.join("."), it)).transpose()?)
        }
        Edit::AddConnected { kind, position, from, to, on_error } => {
            let name = nodes::add(graph, kind, None, None)?;
            let connect = if *on_error { links::connect_error } else { links::connect };
            from.iter().try_for_each(|from| connect(graph, from, &name))?;
            to.iter().try_for_each(|to| links::connect(graph, &name, to))?;
            nodes::place(graph, &name, *position)
        }
        Edit::InsertNode { wire, kind, position } => {
            let name = nodes::add(graph, kind, None, None)?;
            wires::splice(graph, wire, &name)?;
            position.map_or(Ok(()), |position| nodes::place(graph, &name, position))
        }
        Edit::SpliceNode { wire, name } => wires::splice(graph, wire, name),
        Edit::Reconnect { wire, from, to } => wires::reconnect(graph, wire, from, to),
        Edit::DeleteWire { wire } => wires::delete(graph, wire),
        Edit::InsertJoin { before } => flow::insert_join(graph, before),
        Edit::Paste { text, position } => paste::text(graph, text, *position),
        Edit::Duplicate { selection } => paste::add(graph, fragment(graph, selection), None),
        Edit::AddNote { text, position } => notes::add(graph, text, *position),
        Edit::SetNote { id, text, size } => notes::set(graph, id, text, *size),
        Edit::MoveNote { id, position } => notes::place(graph, id, *position),
        Edit::DeleteNote { id } => notes::delete(graph, id),
        Edit::InferType { name, sample } => {
            sample::infer(graph, name, &parse("the sample", sample)?)
        }
    }
}

/// Gives keys new names, and keeps their order.
pub(crate) fn rename_keys<'a>(object: &mut Object, new_name: impl Fn(&str) -> Option<&'a str>) {
    let renamed = |(key, value): (String, Json)| (new_name(&key).map_or(key, str::to_owned), value);
    *object = std::mem::take(object).into_iter().map(renamed).collect();
}

fn set(object: &mut Object, key: &str, value: Option<&JsonText>) -> Edited {
    match value {
        _ if key.is_empty() => return Err(EditError::new("a name cannot be empty")),
        Some(value) => object.insert(key.to_owned(), parse(key, value)?),
        None => object.shift_remove(key),
    };
    Ok(())
}

fn parse(what: &str, text: &JsonText) -> Edited<Json> {
    text.parse().map_err(|error| EditError::new(format!("`{what}`: {error}")))
}

/// A section of the file, made if it is missing. One of the wrong shape is never overwritten.
pub(crate) fn object_at<'a>(graph: &'a mut Object, key: &str) -> Edited<&'a mut Object> {
    section(graph, key, Object::new().into())
        .as_object_mut()
        .ok_or_else(|| EditError::new(format!("`{key}` is not an object; fix the file first")))
}

pub(crate) fn list_at<'a>(graph: &'a mut Object, key: &str) -> Edited<&'a mut Vec<Json>> {
    section(graph, key, Json::Array(Vec::new()))
        .as_array_mut()
        .ok_or_else(|| EditError::new(format!("`{key}` is not a list; fix the file first")))
}

fn section<'a>(graph: &'a mut Object, key: &str, empty: Json) -> &'a mut Json {
    let section = graph.entry(key).or_insert(Json::Null);
    if section.is_null() {
        *section = empty;
    }
    section
}

/// The objects in a list that may be missing or malformed.
pub(crate) fn entries<'a>(
    parent: &'a mut Object,
    key: &str,
) -> impl Iterator<Item = &'a mut Object> + use<'a> {
    parent
        .get_mut(key)
        .and_then(Json::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Json::as_object_mut)
}
