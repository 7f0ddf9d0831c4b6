//! The references to a graph's types, and renaming one.

use indexmap::IndexSet;
use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::{Types, did_you_mean, for_each_subschema};

use super::{EditError, Edited, Object, object_at, rename_keys};
use crate::form;

const PREFIXES: [&str; 3] = ["#/types/", "#/$defs/", "#/definitions/"];

/// The schema that stands for a type of the same file.
pub(crate) fn reference(name: &str) -> Json {
    json!({ "$ref": format!("{}{name}", PREFIXES[0]) })
}

/// Lets `visit` change each type name that a schema refers to, other than its own definitions.
fn in_schema(schema: &mut Json, visit: &mut impl FnMut(&mut String)) {
    let own = ["$defs", "definitions"].iter().filter_map(|key| schema[key].as_object());
    let own: Vec<String> = own.flat_map(Object::keys).cloned().collect();
    for_each_subschema(schema, &mut |schema| {
        let Some(target) = schema.get("$ref").and_then(Json::as_str) else { return };
        let old = PREFIXES.iter().find_map(|prefix| target.strip_prefix(prefix)).unwrap_or(target);
        let mut name = old.to_owned();
        if !own.contains(&name) {
            visit(&mut name);
        }
        if name != old {
            schema["$ref"] = reference(&name)["$ref"].take();
        }
    });
}

/// The same for the ports of a graph, its state and its nodes.
fn in_ports(graph: &mut Object, visit: &mut impl FnMut(&mut String)) {
    let mut port = |value: &mut Json| {
        let Json::String(written) = value else { return };
        let lists = written.split_off(written.trim_end_matches("[]").len());
        visit(written);
        *written += &lists;
    };
    for (key, value) in graph.iter_mut() {
        match key.as_str() {
            "input" | "output" => port(value),
            "state" => value.get_mut("type").into_iter().for_each(&mut port),
            _ => {}
        }
    }
    form::for_each_field(graph, "type", port);
}

/// The types that a schema refers to.
pub(super) fn named_in(schema: &mut Json) -> Vec<String> {
    let mut names = Vec::new();
    in_schema(schema, &mut |name| names.push(name.clone()));
    names
}

/// Removes the types that neither a port nor one of `kept` uses, directly or through other types.
pub(crate) fn prune(graph: &mut Object, kept: impl IntoIterator<Item = String>) {
    let mut used = IndexSet::<_>::from_iter(kept);
    in_ports(graph, &mut |name| used.extend([name.clone()]));
    let Some(Json::Object(types)) = graph.get_mut("types") else { return };
    let mut next = 0;
    while let Some(name) = used.get_index(next) {
        used.extend(types.get_mut(name).map(named_in).unwrap_or_default());
        next += 1;
    }
    types.retain(|name, _| used.contains(name));
}

pub(crate) fn rename(graph: &mut Object, old: &str, new: &str) -> Edited {
    let types = object_at(graph, "types")?;
    if !types.contains_key(old) {
        let hint = did_you_mean(old, types.keys());
        return Err(EditError::new(format!("there is no type `{old}`{hint}")));
    }
    if old == new {
        return Ok(());
    }
    require_usable(new)?;
    if types.contains_key(new) {
        return Err(EditError::new(format!("there is already a type `{new}`")));
    }
    let mut replace = |name: &mut String| {
        if name == old {
            *name = new.to_owned();
        }
    };
    rename_keys(types, |key| (key == old).then_some(new));
    types.values_mut().for_each(|schema| in_schema(schema, &mut replace));
    in_ports(graph, &mut replace);
    Ok(())
}

pub(super) fn require_usable(name: &str) -> Edited {
    if Types::is_built_in(name) {
        Err(EditError::new(format!("`{name}` is built in; give this type another name")))
    } else if name.trim().is_empty() || name.contains(['/', '~', '%', '#', '[', ']']) {
        Err(EditError::new("a type's name cannot be empty, or contain any of / ~ % # [ ]"))
    } else {
        Ok(())
    }
}

/// `name`, `name2`, `name3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> {
    [name.to_owned()].into_iter().chain((2..).map(move |n| format!("{name}{n}")))
}
