//! Renames a field of a type, or of the state, wherever values of that type go.

mod code;

use std::collections::{BTreeSet, HashMap};

use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::Schema;

use super::marks::{Marked, for_each_holder};
use super::{Leftover, Project, cases};
use crate::edit::{Edited, Object};
use crate::model::{Graph, Link, Node};
use crate::place::Place;
use crate::{Document, EditError, Family, kinds};
pub(super) use code::respelt;

/// Stands for the type of a state that has none.
const UNTYPED_STATE: &str = "\0state";

pub(super) fn rename(
    project: &mut Project,
    file: &str,
    owner: Option<&str>,
    path: &[String],
    new: &str,
) -> Edited<Vec<Leftover>> {
    let old = path.last().map_or("", String::as_str);
    if new.trim().is_empty()
        || new.contains(['.', '\'', '"', '\\', ','])
        || new.contains(char::is_control)
    {
        return Err(EditError::new(
            "a field's name cannot be empty, or contain a dot, a comma, a quote or a backslash",
        ));
    }
    let field = Marked { old, new };
    let mut marked = project.clone();
    let owner = match owner.or(project.document(file)?.json()["state"]["type"].as_str()) {
        Some(owner) => owner.to_owned(),
        None => type_the_state(&mut marked, file)?,
    };
    // Types are not shared between files, so graphs that use each other each have their own copy.
    let mut declaring = BTreeSet::new();
    for other in connected(project, file) {
        let mut json = marked.document(&other)?.json().clone();
        let (mut found, mut is_taken) = (false, false);
        for_each_holder(
            declared(&mut json, &owner).unwrap_or(&mut Json::Null),
            path,
            &mut |holder| {
                (found, is_taken) = (true, is_taken || holder["properties"].get(new).is_some());
                field.mark(holder);
            },
        );
        if is_taken && old != new {
            return Err(EditError::new(format!("there is already a field `{new}` in {other}")));
        }
        if found {
            marked.graphs.insert(other.clone(), Document::as_written(json));
            declaring.insert(other);
        }
    }
    if !declaring.contains(file) {
        return Err(EditError::new(format!("there is no field `{}`", path.join("."))));
    }

    let concerned = project.with_users(declaring.iter().filter(|_| old != new).cloned());
    project.watching(&concerned, |project| {
        for file in &concerned {
            let bundle = marked.bundle(file);
            let Some(graph) = bundle.root_graph() else { continue };
            let mut renaming = Renaming {
                field,
                graph,
                json: project.document(file)?.json().clone(),
                left: Vec::new(),
            };
            renaming.everywhere();
            let Renaming { mut json, left, .. } = renaming;
            if let Some(schema) = declared(&mut json, &owner).filter(|_| declaring.contains(file)) {
                for_each_holder(schema, path, &mut |holder| field.redeclare(holder));
            }
            left.into_iter().for_each(|(place, message)| project.leave(file, &place, message));
            project.rewrite(file, |graph| {
                *graph = json.as_object_mut().map(std::mem::take).unwrap_or_default();
                Ok(())
            })?;
            cases::rename_field(project, &bundle, field);
        }
        Ok(())
    })
}

fn declared<'a>(graph: &'a mut Json, name: &str) -> Option<&'a mut Json> {
    graph.get_mut("types")?.get_mut(name)
}

/// Gives the state a type with the fields that the file mentions, and returns its name.
fn type_the_state(project: &mut Project, file: &str) -> Edited<String> {
    let bundle = project.bundle(file);
    let fields = bundle.root_graph().into_iter().flat_map(Graph::state_fields);
    let fields = Json::from_iter(fields.map(|name| (name, json!({}))));
    let mut graph = project.document(file)?.json().as_object().cloned().unwrap_or_default();
    let set = |graph: &mut Object, path: [&str; 2], value| {
        crate::edit::set_at(graph, &path.map(String::from), Some(value))
    };
    set(
        &mut graph,
        ["types", UNTYPED_STATE],
        json!({ "properties": fields, "additionalProperties": true }),
    )?;
    set(&mut graph, ["state", "type"], UNTYPED_STATE.into())?;
    project.graphs.insert(file.to_owned(), Document::as_written(graph.into()));
    Ok(UNTYPED_STATE.into())
}

/// The graphs that use `file` or that it uses, and so on in both directions.
fn connected(project: &Project, file: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::from([file.to_owned()]);
    loop {
        let used = found
            .iter()
            .flat_map(|file| project.graphs.get(file).map(|it| it.graphs_used(file)))
            .flatten();
        let more = project.with_users(
            used.filter(|it| project.graphs.contains_key(it)).chain(found.iter().cloned()),
        );
        if more == found {
            return found;
        }
        found = more;
    }
}

/// One file being changed. `graph` is its marked copy, with the same places as `json`.
struct Renaming<'a> {
    field: Marked<'a>,
    graph: &'a Graph,
    json: Json,
    left: Vec<(Place, String)>,
}

impl Renaming<'_> {
    fn everywhere(&mut self) {
        let graph = self.graph;
        // Code comes first: its places hold the names of state fields.
        graph.sources.iter().for_each(|source| self.in_code(source));
        let mut incoming: HashMap<&str, Vec<Link<'_>>> = HashMap::new();
        for link in graph.links().into_iter().filter(|link| link.carries_data) {
            incoming.entry(link.to).or_default().push(link);
        }
        for links in incoming.values() {
            links.iter().for_each(|link| self.in_link(link, links));
        }
        for (_, node) in graph.placed_nodes() {
            self.in_node(
                node,
                incoming.get(&*node.name).filter(|_| !node.is_inner()).map_or(&[], Vec::as_slice),
            );
        }
        self.in_value(&Place::top("state").at("initial"), &graph.state.schema);
        for name in graph.samples.keys() {
            self.in_value(&Place::top("samples").at(name), &graph.input.schema);
        }
        for name in graph.declared_types.keys() {
            let record = graph.types.get(name).unwrap_or_default();
            for (key, _) in record.fields() {
                let place = Place::top("types").at(name).at("properties").at(key).at("default");
                self.in_value(&place, &record.child(key).unwrap_or_default());
            }
        }
    }

    fn in_value(&mut self, place: &Place, schema: &Schema) {
        place
            .find_mut(&mut self.json)
            .into_iter()
            .for_each(|value| self.field.in_value(value, schema));
    }

    /// `links` are all that end where `link` does.
    fn in_link(&mut self, link: &Link<'_>, links: &[Link<'_>]) {
        let (field, graph) = (self.field, self.graph);
        let given = graph.carried_by(link);
        let wanted = match graph.nodes.get(link.to) {
            Some(node) if node.joins() => Schema::any(),
            Some(node)
                if node.common.input_key.as_deref().is_some_and(|key| field.is(&given, key)) =>
            {
                return;
            }
            _ => graph.received_by(link.to),
        };
        let is_lost = match link.map {
            // An arm beside a mapped edge delivers that edge's fields.
            None if links
                .iter()
                .any(|it| (it.from, it.to) == (link.from, link.to) && it.map.is_some()) =>
            {
                false
            }
            None => field.is_lost(&given, &wanted),
            Some(map) => {
                let renamed = map
                    .iter()
                    .map(|(to, from)| (field.in_path(to, &wanted), field.in_path(from, &given)));
                link.place
                    .at("map")
                    .find_mut(&mut self.json)
                    .into_iter()
                    .for_each(|it| *it = renamed.clone().collect());
                let part = |whole: &Schema, path: &str| whole.at(path).unwrap_or_default();
                map.iter().any(|(to, from)| field.is_lost(&part(&given, from), &part(&wanted, to)))
            }
        };
        if is_lost {
            let (Link { from, to, .. }, Marked { old, new }) = (link, field);
            let message = format!(
                "`{from}` gives {given} and `{to}` takes {wanted}, and only one of them has `{new}` in place of `{old}`"
            );
            self.left.push((link.place.clone(), message));
        }
    }

    /// `links` are those that end at it.
    fn in_node(&mut self, node: &Node, links: &[Link<'_>]) {
        let (field, graph) = (self.field, self.graph);
        let Marked { old, new } = field;
        let mut sources = links.iter().filter(|link| link.map.is_none());
        let Some(written) = node.place.find_mut(&mut self.json).filter(|it| it.is_object()) else {
            return;
        };
        if written["input_key"] == old && sources.any(|link| field.is(&graph.carried_by(link), old))
        {
            written["input_key"] = new.into();
        }
        if field.is(&graph.state.schema, old) {
            for verb in ["set", "append"] {
                written.get_mut(verb).into_iter().for_each(|fields| field.rename_key(fields));
            }
        }
        if !node.common.constants.is_empty() {
            let wanted = node.receives();
            let constants = node.common.constants.clone().into_iter().map(|(path, mut value)| {
                field.in_value(&mut value, &wanted.at(&path).unwrap_or_default());
                (field.in_path(&path, &wanted), value)
            });
            written["static"] = constants.collect();
        }

        // Such a node has been judged by its expression.
        let is_computed = !written["expr"].is_null();
        let is_asked_for = matches!(kinds::family_of(&node.kind), Some(Family::Human));
        let output = &node.output;
        if !is_computed && !is_asked_for && field.is_lost(&output.arriving, &output.schema) {
            let message = format!(
                "its output is now read as having `{new}`; see that it no longer gives `{old}`"
            );
            self.left.push((node.place.at("output"), message));
        }
        let runs_graph = node.behaviour.as_ref().is_some_and(|kind| kind.subgraph().is_some());
        if runs_graph && field.is_within(&node.input.arriving) && node.input.schema.is_any() {
            let message = format!("its graph takes any type, and may still read `{old}`");
            self.left.push((node.place.at("graph"), message));
        }
    }
}
