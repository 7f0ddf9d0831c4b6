//! The ways to mend a wire whose two ends do not fit.

use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::{Mismatch, Type};

use crate::edit::Wire;
use crate::model::{END, Graph, Link, Route};
use crate::place::Place;
use crate::{Edit, Fix, mapping};

pub(super) fn of_mismatch(graph: &Graph, link: &Link<'_>, mismatch: &Mismatch) -> Vec<Fix> {
    let fixes = [
        map_fields(graph, link),
        make_optional(graph, link, mismatch),
        take_as_given(graph, link),
        Some(insert_transform(graph, link)),
    ];
    fixes.into_iter().flatten().collect()
}

/// Offered only if a source field can be found for every field that the target needs.
fn map_fields(graph: &Graph, link: &Link<'_>) -> Option<Fix> {
    let Route::Edge = link.route else { return None };
    let (given, wanted) = (graph.sent_by(link.from), graph.received_by(link.to));
    let map = mapping::suggest(&given, &wanted);
    let filled = Vec::from_iter(map.iter().map(|it| it.target.as_str()));
    if map.is_empty() || !wanted.unfilled(&filled).is_empty() {
        return None;
    }
    let label = match map.iter().find(|it| it.source != it.target) {
        Some(it) if it.target.is_empty() => format!("Send only `{}`", it.source),
        Some(it) if it.source.is_empty() => format!("Send it as `{}`", it.target),
        Some(it) => format!("Map `{}` to `{}`", it.source, it.target),
        None => "Map the fields that fit".to_owned(),
    };
    let paths = Json::from_iter(map.into_iter().map(|it| (it.target, it.source)));
    Some(Fix::set(label, &link.place.at("map"), paths))
}

fn make_optional(graph: &Graph, link: &Link<'_>, mismatch: &Mismatch) -> Option<Fix> {
    let (parent, field) = mismatch.path.rsplit_once('.').unwrap_or(("", &mismatch.path));
    let holder = graph.received_by(link.to).at(parent).ok()?.present();
    let Type::Named(name) = holder.ty() else { return None };
    let required = graph.declared_types.get(name)?["required"].as_array()?;
    let is_lacking = graph.carried_by(link).at(&mismatch.path).is_err();
    let rest = Json::from_iter(required.iter().filter(|it| *it != field).cloned());
    let place = Place::top("types").at(name).at("required");
    (is_lacking && required.contains(&json!(field)))
        .then(|| Fix::set(format!("Make `{field}` optional in `{name}`"), &place, rest))
}

fn take_as_given(graph: &Graph, link: &Link<'_>) -> Option<Fix> {
    let given = graph.reference_to(&graph.carried_by(link))?;
    if link.to == END {
        return Some(Fix::set(
            format!("Make the graph give {given}"),
            &Place::top("output"),
            given,
        ));
    }
    let node = graph.nodes.get(link.to).filter(|node| node.common.input_key.is_none())?;
    let label = format!("Make `{}` take {given}", link.to);
    node.input.declared.as_ref().map(|_| Fix::set(label, &node.place.at("input"), given))
}

fn insert_transform(graph: &Graph, link: &Link<'_>) -> Fix {
    let (from, to) = (link.from.to_owned(), link.to.to_owned());
    let wire = match (link.route, link.place.keys().last().and_then(|key| key.parse().ok())) {
        (Route::Edge, _) => Wire::Edge { from, to },
        (Route::Error, _) => Wire::Error { from, to },
        (Route::Arm(branch), Some(case)) => Wire::Case { branch: branch as u32, case },
        (Route::Arm(branch), None) => Wire::Else { branch: branch as u32 },
    };
    let ends = graph.layout.get(link.from).zip(graph.layout.get(link.to));
    let position =
        ends.map(|([a, b], [c, d])| crate::Position { x: a.midpoint(*c), y: b.midpoint(*d) });
    let edit = Edit::InsertNode { wire, kind: "transform".into(), position };
    Fix { label: "Convert it in a transform".into(), edits: vec![edit] }
}
