//! Adds one graph's nodes to another, with the types and state fields that they need.

use std::collections::HashMap;

use superstep_core::Json;

use super::copy::{Selected, fragment};
use super::{EditError, Edited, Object, list_at, nodes, notes, object_at, rename, types};
use crate::model::{INTERRUPT_LISTS, note_key};
use crate::{Document, Position};

/// How far from the originals copies land, if they are given no position.
const OFFSET: f64 = 40.0;

pub(super) fn text(graph: &mut Object, text: &str, position: Option<Position>) -> Edited {
    let document = Document::parse("", text).ok();
    let source = document.as_ref().and_then(|document| document.json().as_object());
    let keys = |section: &str| -> Vec<String> {
        let entries = source.and_then(|source| source.get(section)?.as_object());
        entries.into_iter().flat_map(Object::keys).cloned().collect()
    };
    let all = Selected { nodes: keys("nodes"), notes: keys("notes") };
    match source.filter(|_| all != Selected::default()) {
        Some(source) => add(graph, fragment(source, &all), position),
        None => Err(EditError::new("the clipboard holds no nodes; copy some first")),
    }
}

pub(super) fn add(graph: &mut Object, mut part: Object, position: Option<Position>) -> Edited {
    rename_nodes(graph, &mut part)?;
    keep_types_apart(graph, &mut part)?;
    let of_state = add_state(graph, &mut part)?;
    types::prune(&mut part, of_state);
    let known = object_at(graph, "types")?;
    for (name, schema) in std::mem::take(object_at(&mut part, "types")?) {
        known.entry(name).or_insert(schema);
    }
    object_at(graph, "nodes")?.append(object_at(&mut part, "nodes")?);
    for key in ["edges", "branches"].into_iter().chain(INTERRUPT_LISTS) {
        list_at(graph, key)?.append(list_at(&mut part, key)?);
    }

    let mut moved = HashMap::new();
    let known = object_at(graph, "notes")?;
    for (id, note) in std::mem::take(object_at(&mut part, "notes")?) {
        let fresh = notes::free_id(known);
        moved.insert(note_key(&id), note_key(&fresh));
        known.insert(fresh, note);
    }
    let points = object_at(&mut part, "layout")?.iter();
    let points = Vec::from_iter(
        points.filter_map(|(key, at)| Some((key, at[0].as_f64()?, at[1].as_f64()?))),
    );
    let (left, top) =
        points.iter().fold((f64::MAX, f64::MAX), |(l, t), (_, x, y)| (l.min(*x), t.min(*y)));
    let (right, down) = position.map_or((OFFSET, OFFSET), |at| (at.x - left, at.y - top));
    let layout = object_at(graph, "layout")?;
    for (key, x, y) in points {
        layout.insert(moved.get(key).unwrap_or(key).clone(), nodes::point(x + right, y + down));
    }
    Ok(())
}

/// Gives each pasted node whose name is taken another, in the pasted expressions too.
fn rename_nodes(graph: &mut Object, part: &mut Object) -> Edited {
    let (known, pasted) = (object_at(graph, "nodes")?, object_at(part, "nodes")?);
    let mut taken: std::collections::HashSet<String> =
        known.keys().chain(pasted.keys()).cloned().collect();
    let mut names = HashMap::new();
    for name in pasted.keys().filter(|name| known.contains_key(*name)) {
        let fresh = nodes::free_name(name, |name| taken.contains(name));
        taken.insert(fresh.clone());
        names.insert(name.clone(), fresh);
    }
    rename::nodes(part, &names)
}

/// Renames each pasted type that differs from the graph's type of that name.
fn keep_types_apart(graph: &mut Object, part: &mut Object) -> Edited {
    let known = object_at(graph, "types")?;
    // Renaming one type changes those that refer to it, so they may differ in turn.
    let mut renamed = Vec::new();
    loop {
        let pasted = object_at(part, "types")?;
        let differs = |name: &str, schema: &Json| known.get(name).is_some_and(|it| it != schema);
        let Some((name, schema)) = pasted.iter().find(|(name, it)| differs(name, it)) else {
            return Ok(());
        };
        let is_usable = |fresh: &String| {
            !pasted.contains_key(fresh) && !differs(fresh, schema) && !renamed.contains(fresh)
        };
        let (name, fresh) =
            (name.clone(), types::numbered(name).find(is_usable).unwrap_or_default());
        types::rename(part, &name, &fresh)?;
        renamed.push(fresh);
    }
}

/// Adds the state fields that the graph lacks. Returns the types that they name.
fn add_state(graph: &mut Object, part: &mut Object) -> Edited<Vec<String>> {
    let mut needed = Vec::new();
    let Some(state) = part.shift_remove("state") else { return Ok(needed) };
    let initial = state["initial"].as_object().cloned().unwrap_or_default();
    let record = state["type"].as_str().map_or(Json::Null, |name| part["types"][name].clone());
    let mut fields = record["properties"].as_object().cloned().unwrap_or_default();
    for field in initial.keys() {
        fields.entry(field).or_insert_with(|| Object::new().into());
    }

    let own = object_at(graph, "state")?.get("type").and_then(Json::as_str).map(str::to_owned);
    let own = own.and_then(|name| graph.get_mut("types")?.get_mut(name)?.get_mut("properties"));
    if let Some(Json::Object(own)) = own {
        fields.retain(|field, _| !own.contains_key(field));
        own.extend(fields.clone());
        needed = types::named_in(&mut serde_json::json!({ "properties": fields }));
    }
    let own = object_at(object_at(graph, "state")?, "initial")?;
    for (field, value) in initial.into_iter().filter(|(field, _)| fields.contains_key(field)) {
        own.entry(field).or_insert(value);
    }
    Ok(needed)
}
