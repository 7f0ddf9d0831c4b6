use serde_json::json;
use superstep_core::Json;

use super::nodes::require_known;
use super::{EditError, Edited, Object, list_at};
use crate::model::{END, START};
use crate::{Branch, Mapping, Only};

pub(super) const ON_ERROR: Option<&str> = Some("error");

pub(super) fn connect(graph: &mut Object, from: &str, to: &str) -> Edited {
    add(graph, from, to, None)
}

pub(super) fn connect_error(graph: &mut Object, from: &str, to: &str) -> Edited {
    if from == START {
        return Err(EditError::new("`start` cannot fail"));
    }
    add(graph, from, to, ON_ERROR)
}

pub(super) fn add(graph: &mut Object, from: &str, to: &str, on: Option<&str>) -> Edited {
    require_ends(graph, from, to)?;
    let edges = list_at(graph, "edges")?;
    if edges.iter().any(|edge| joins_on(edge, from, to, on)) {
        return Err(EditError::new(format!("`{from}` is already connected to `{to}`")));
    }
    let mut edge = json!({ "from": from, "to": to });
    on.into_iter().for_each(|on| edge["on"] = on.into());
    edges.push(edge);
    Ok(())
}

pub(super) fn disconnect_error(graph: &mut Object, from: &str, to: &str) -> Edited {
    let edges = list_at(graph, "edges")?;
    let index = edges.iter().position(|edge| joins_on(edge, from, to, ON_ERROR));
    edges.remove(index.ok_or_else(|| not_connected(from, to))?);
    Ok(())
}

pub(super) fn disconnect(graph: &mut Object, from: &str, to: &str) -> Edited {
    let edges = list_at(graph, "edges")?;
    if let Some(index) = edges.iter().position(|edge| joins(edge, from, to)) {
        edges.remove(index);
    } else if !remove_arms(graph, Some(from), to)? {
        return Err(not_connected(from, to));
    }
    Ok(())
}

pub(super) fn configure(
    graph: &mut Object,
    from: &str,
    to: &str,
    only: Option<Only>,
    map: &[Mapping],
) -> Edited {
    let mut paths = Object::new();
    for Mapping { target, source } in map {
        if paths.insert(target.clone(), source.as_str().into()).is_some() {
            return Err(EditError::new(format!("`{target}` is mapped twice")));
        }
    }
    let edge = list_at(graph, "edges")?.iter_mut().find(|edge| joins(edge, from, to));
    let edge = edge.ok_or_else(|| not_connected(from, to))?;
    edge["map"] = paths.into();
    edge["only"] = json!(only);
    Ok(())
}

pub(super) fn add_case(graph: &mut Object, from: &str, to: &str, when: Option<&str>) -> Edited {
    require_ends(graph, from, to)?;
    // Left in place, a plain edge would take the route whatever the case decides.
    let plain = json!({ "from": from, "to": to });
    let workflow = graph.get("mode").is_some_and(|mode| mode == "workflow");
    let edges = list_at(graph, "edges")?;
    match edges.iter_mut().find(|edge| joins(edge, from, to)) {
        Some(edge) if workflow && edge["only"] != "control" => edge["only"] = "data".into(),
        _ => edges.retain(|edge| *edge != plain),
    }

    let branches = list_at(graph, "branches")?;
    let index = branches.iter().position(|branch| branch["from"] == from).unwrap_or_else(|| {
        branches.push(json!({ "from": from, "cases": [] }));
        branches.len() - 1
    });
    match (when, &mut branches[index]) {
        (Some(when), Json::Object(branch)) => {
            list_at(branch, "cases")?.push(json!({ "when": when, "to": to }))
        }
        (_, branch) => branch["else"] = to.into(),
    }
    Ok(())
}

pub(super) fn set_branch(graph: &mut Object, index: usize, branch: Option<&Branch>) -> Edited {
    let branches = list_at(graph, "branches")?;
    let written = branch.map(
        |b| json!({ "from": b.from, "multi": b.multi, "cases": b.cases, "else": b.otherwise }),
    );
    match written {
        Some(branch) if index == branches.len() => branches.push(branch),
        _ if index >= branches.len() => {
            return Err(EditError::new(format!("there is no branch {index}")));
        }
        Some(branch) => branches[index] = branch,
        None => drop(branches.remove(index)),
    }
    Ok(())
}

/// Removes the branch arms into `to`, and any branch that this leaves with no arm.
/// Returns whether there were any.
pub(super) fn remove_arms(graph: &mut Object, from: Option<&str>, to: &str) -> Edited<bool> {
    let arms = |branch: &Json| {
        branch["cases"].as_array().map_or(0, Vec::len) + usize::from(!branch["else"].is_null())
    };
    let mut removed = false;
    list_at(graph, "branches")?.retain_mut(|branch| {
        if from.is_some_and(|from| branch["from"] != from) {
            return true;
        }
        let before = arms(branch);
        if let Some(Json::Array(cases)) = branch.get_mut("cases") {
            cases.retain(|case| case["to"] != to);
        }
        if branch["else"] == to {
            branch["else"] = Json::Null;
        }
        removed |= arms(branch) < before;
        arms(branch) > 0 || before == 0
    });
    Ok(removed)
}

fn joins(edge: &Json, from: &str, to: &str) -> bool {
    joins_on(edge, from, to, None)
}

pub(super) fn joins_on(edge: &Json, from: &str, to: &str, on: Option<&str>) -> bool {
    edge["from"] == from
        && edge["to"] == to
        && edge["on"].as_str().filter(|on| *on == "error") == on
}

pub(super) fn require_ends(graph: &Object, from: &str, to: &str) -> Edited {
    if from == END || to == START {
        return Err(EditError::new("nothing can leave `end` or enter `start`"));
    }
    require_known(graph, from).and(require_known(graph, to))
}

pub(super) fn not_connected(from: &str, to: &str) -> EditError {
    EditError::new(format!("`{from}` is not connected to `{to}`"))
}
