use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::did_you_mean;

use super::{EditError, Edited, Object, links, list_at, object_at, parse};
use crate::model::{END, INTERRUPT_LISTS, START, name_problem};
use crate::{JsonText, Position, kinds};

/// Returns the new node's name.
pub(super) fn add(
    graph: &mut Object,
    kind: &str,
    name: Option<&str>,
    config: Option<&JsonText>,
) -> Edited<String> {
    let starter = kinds::starter_of(kind).map_err(EditError::new)?;
    let nodes = object_at(graph, "nodes")?;
    let name = name.map_or_else(|| free_name(kind, |it| nodes.contains_key(it)), str::to_owned);
    require_free(nodes, &name)?;
    let config = config.map_or(Ok(starter), |config| parse("config", config))?;
    nodes.insert(name.clone(), with_kind(kind.into(), config)?);
    Ok(name)
}

/// `name` if it is free, else the first of `name_2`, `name_3` and so on that is.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
    let stem = numbered.map_or(name, |(stem, _)| stem);
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}_{n}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub(super) fn configure(graph: &mut Object, name: &str, config: &JsonText) -> Edited {
    let kind = find(graph, name)?.get("kind").cloned().unwrap_or_default();
    object_at(graph, "nodes")?.insert(name.to_owned(), with_kind(kind, parse("config", config)?)?);
    Ok(())
}

fn with_kind(kind: Json, config: Json) -> Edited<Json> {
    let Json::Object(mut node) = config else {
        return Err(EditError::new("a node's configuration is a JSON object"));
    };
    node.insert("kind".into(), kind);
    Ok(node.into())
}

pub(super) fn place(graph: &mut Object, name: &str, Position { x, y }: Position) -> Edited {
    require_known(graph, name)?;
    object_at(graph, "layout")?.insert(name.to_owned(), point(x, y));
    Ok(())
}

/// Whole numbers keep a file's diffs short.
pub(super) fn point(x: f64, y: f64) -> Json {
    json!([x.round() as i64, y.round() as i64])
}

pub(super) fn delete(graph: &mut Object, name: &str) -> Edited {
    if object_at(graph, "nodes")?.shift_remove(name).is_none() {
        return Err(missing(graph, name));
    }
    object_at(graph, "layout")?.shift_remove(name);
    for key in INTERRUPT_LISTS {
        list_at(graph, key)?.retain(|listed| listed != name);
    }
    list_at(graph, "edges")?.retain(|edge| edge["from"] != name && edge["to"] != name);
    list_at(graph, "branches")?.retain(|branch| branch["from"] != name);
    links::remove_arms(graph, None, name).map(drop)
}

pub(super) fn find<'a>(graph: &'a mut Object, name: &str) -> Edited<&'a mut Object> {
    if !object_at(graph, "nodes")?.contains_key(name) {
        return Err(missing(graph, name));
    }
    object_at(object_at(graph, "nodes")?, name)
}

/// Accepts a node, `start` and `end`.
pub(super) fn require_known(graph: &Object, name: &str) -> Edited {
    let known = [START, END].contains(&name)
        || graph.get("nodes").is_some_and(|nodes| nodes.get(name).is_some());
    if known { Ok(()) } else { Err(missing(graph, name)) }
}

pub(super) fn require_free(nodes: &Object, name: &str) -> Edited {
    match name_problem(name) {
        Some(problem) => Err(EditError::new(problem)),
        None if nodes.contains_key(name) => {
            Err(EditError::new(format!("there is already a node `{name}`")))
        }
        None => Ok(()),
    }
}

fn missing(graph: &Object, name: &str) -> EditError {
    let names = graph.get("nodes").and_then(Json::as_object).into_iter().flat_map(Object::keys);
    EditError::new(format!("there is no node `{name}`{}", did_you_mean(name, names)))
}
