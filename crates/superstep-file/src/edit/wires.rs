//! Edits to one edge or branch arm: putting a node on it, moving its ends, removing it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;
use superstep_core::Json;

use super::links::{self, ON_ERROR, joins_on, not_connected};
use super::{EditError, Edited, Object, list_at};

/// One line on the canvas.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Wire {
    /// The edge between two nodes.
    Edge { from: String, to: String },
    /// The error edge between two nodes.
    Error { from: String, to: String },
    /// A case of a branch, both by index.
    Case { branch: u32, case: u32 },
    /// The `else` of a branch.
    Else { branch: u32 },
}

/// Where a wire is written.
enum Written {
    Edge(usize),
    /// A branch, and its case or else its `else`.
    Arm(usize, Option<usize>),
}

struct Found {
    written: Written,
    from: String,
    to: String,
}

fn find(graph: &mut Object, wire: &Wire) -> Edited<Found> {
    let (branch, case) = match wire {
        Wire::Edge { from, to } | Wire::Error { from, to } => {
            let on = ON_ERROR.filter(|_| matches!(wire, Wire::Error { .. }));
            let index = list_at(graph, "edges")?.iter().position(|it| joins_on(it, from, to, on));
            let written = Written::Edge(index.ok_or_else(|| not_connected(from, to))?);
            return Ok(Found { written, from: from.clone(), to: to.clone() });
        }
        Wire::Case { branch, case } => (*branch as usize, Some(*case as usize)),
        Wire::Else { branch } => (*branch as usize, None),
    };
    let json = list_at(graph, "branches")?.get(branch).unwrap_or(&Json::Null);
    let to = case.map_or(&json["else"], |case| &json["cases"][case]["to"]);
    let ends = json["from"].as_str().zip(to.as_str());
    let (from, to) = ends.ok_or_else(|| EditError::new("there is no such branch arm"))?;
    Ok(Found { written: Written::Arm(branch, case), from: from.into(), to: to.into() })
}

fn retarget(graph: &mut Object, branch: usize, case: Option<usize>, to: &str) {
    let branch = &mut graph["branches"][branch];
    match case {
        Some(case) => branch["cases"][case]["to"] = to.into(),
        None => branch["else"] = to.into(),
    }
}

/// Routes a wire through `name`. A mapping stays next to the target, whose fields it fills.
pub(super) fn splice(graph: &mut Object, wire: &Wire, name: &str) -> Edited {
    let Found { written, from, to } = find(graph, wire)?;
    if from == name || to == name {
        return Err(EditError::new(format!("this wire already ends at `{name}`")));
    }
    match written {
        Written::Edge(index) => {
            let edge = list_at(graph, "edges")?.remove(index);
            let on = ON_ERROR.filter(|_| matches!(wire, Wire::Error { .. }));
            links::add(graph, &from, name, on)?;
            links::connect(graph, name, &to)?;
            // The order of edges is the order in which their values are merged.
            let edges = list_at(graph, "edges")?;
            edges[index..].rotate_right(2);
            for key in ["only", "map"] {
                edges[index + 1][key] = edge[key].clone();
            }
        }
        Written::Arm(branch, case) => {
            links::require_ends(graph, &from, name)?;
            retarget(graph, branch, case, name);
            links::connect(graph, name, &to)?;
            let carried_no_data = graph.get("mode").is_some_and(|mode| mode == "workflow");
            if let Some(edge) = list_at(graph, "edges")?.last_mut().filter(|_| carried_no_data) {
                edge["only"] = "control".into();
            }
        }
    }
    Ok(())
}

pub(super) fn reconnect(graph: &mut Object, wire: &Wire, from: &str, to: &str) -> Edited {
    let found = find(graph, wire)?;
    links::require_ends(graph, from, to)?;
    match found.written {
        Written::Edge(index) => {
            let mut edge = list_at(graph, "edges")?.remove(index);
            links::add(graph, from, to, ON_ERROR.filter(|_| matches!(wire, Wire::Error { .. })))?;
            (edge["from"], edge["to"]) = (from.into(), to.into());
            let edges = list_at(graph, "edges")?;
            edges.pop();
            edges.insert(index, edge);
        }
        Written::Arm(branch, case) if found.from == from => retarget(graph, branch, case, to),
        Written::Arm(branch, case) => {
            let when = case.map(|case| &graph["branches"][branch]["cases"][case]["when"]);
            let when = when.map(|when| crate::text::Text::from_json(when).unwrap_or_default());
            let first = list_at(graph, "branches")?.iter().find(|it| it["from"] == from);
            if when.is_none() && first.is_some_and(|branch| !branch["else"].is_null()) {
                return Err(EditError::new(format!("`{from}` already has an `else`")));
            }
            delete(graph, wire)?;
            links::add_case(graph, from, to, when.as_deref())?;
        }
    }
    Ok(())
}

pub(super) fn delete(graph: &mut Object, wire: &Wire) -> Edited {
    match find(graph, wire)?.written {
        Written::Edge(index) => drop(list_at(graph, "edges")?.remove(index)),
        Written::Arm(index, case) => {
            let branches = list_at(graph, "branches")?;
            let branch = &mut branches[index];
            match case {
                Some(case) => drop(branch["cases"].as_array_mut().map(|all| all.remove(case))),
                None => branch["else"] = json!(null),
            }
            if branch["else"].is_null() && branch["cases"][0].is_null() {
                branches.remove(index);
            }
        }
    }
    Ok(())
}
