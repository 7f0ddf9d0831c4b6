//! Reads a document into a [`Graph`], reporting whatever is malformed and keeping the rest.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use superstep_core::Json;
use superstep_core::schema::{Schema, Type, Types, closest, did_you_mean};

use super::fields::{BRANCH_FORM, BranchFields, EDGE_FORM, GRAPH_FORM, GraphFields};
use super::{Branch, Case, Common, Edge, Graph, Node, Port, name_problem};
use crate::document::arrange_types;
use crate::kinds::{AGENT_KINDS, INLINE_KINDS, NOT_INLINE};
use crate::place::{Findings, Place};
use crate::source::{self, Source};
use crate::{FORMAT_VERSION, Fix, form, kinds};

pub(crate) fn read(file: &str, json: &Json, findings: &mut Findings) -> Graph {
    let top = Place::default();
    form::check_keys(json, &GRAPH_FORM, &top, findings);
    let mut fields: GraphFields = form::read(json, &top, findings).unwrap_or_default();
    if let Some(version) = fields.version.filter(|version| *version != FORMAT_VERSION) {
        let message =
            format!("this Superstep reads version {FORMAT_VERSION} files, not version {version}");
        findings.error(Place::top("version"), message);
    }

    // Schemas are shown to people and models, and must not depend on how the file was spelled.
    arrange_types(&mut fields.types);
    let types = Types::new(fields.types.clone());
    let mut reader = Reader { types: &types, findings, sources: Vec::new() };
    fields.types.keys().for_each(|name| reader.check_type(name));
    let input = reader.port(&fields.input, Place::top("input"));
    let output = reader.port(&fields.output, Place::top("output"));
    let state_type = fields.state.as_ref().and_then(|state| state.r#type.clone());
    let state = reader.port(&state_type, Place::top("state").at("type"));
    let initial_state = fields
        .state
        .map(|given| reader.initial_state(&state, given.initial.unwrap_or_default().into()));
    let mut nodes: IndexMap<String, Node> =
        fields.nodes.iter().map(|(name, node)| (name.clone(), reader.node(name, node))).collect();
    let (error_edges, edges) = fields
        .edges
        .iter()
        .enumerate()
        .filter_map(|(index, edge)| Some((index, reader.edge(index, edge)?)))
        .partition(|(_, edge)| edge.on.is_some());
    let branches = fields
        .branches
        .iter()
        .enumerate()
        .map(|(index, branch)| reader.branch(index, branch))
        .collect();
    for source in
        reader.sources.iter().filter(|source| source.sees_output() && source.reads.uses("input"))
    {
        if let Some(node) = nodes.get_mut(&source.owner) {
            node.input_read_later = true;
        }
    }

    Graph {
        file: file.to_owned(),
        name: fields.name,
        description: fields.description.map(|text| text.to_string()),
        mode: fields.mode,
        max_steps: fields.max_steps.map(u32::from),
        declared_types: fields.types,
        input,
        output,
        state,
        initial_state,
        nodes,
        edges,
        error_edges,
        branches,
        interrupt_before: fields.interrupt_before,
        interrupt_after: fields.interrupt_after,
        samples: fields.samples,
        notes: fields.notes,
        layout: fields.layout.into_iter().collect(),
        sources: reader.sources,
        guesses: Default::default(),
        types,
    }
}

struct Reader<'a> {
    types: &'a Types,
    findings: &'a mut Findings,
    sources: Vec<Source>,
}

impl Reader<'_> {
    fn check_type(&mut self, name: &str) {
        let place = Place::top("types").at(name);
        if Types::is_built_in(name) {
            self.findings
                .error(place, format!("`{name}` is built in; give this type another name"));
        } else if name.ends_with("[]") {
            self.findings.error(place, "a type's name cannot end in `[]`, which asks for a list");
        } else if let Err(mismatch) = self
            .types
            .get(name)
            .and_then(|schema| schema.check_keywords().and(schema.check_defaults()))
        {
            self.findings.error(place, mismatch);
        }
    }

    fn port(&mut self, reference: &Option<String>, place: Place) -> Port {
        let Some(reference) = reference else { return Port::default() };
        let schema = self.types.get(reference).unwrap_or_else(|mismatch| {
            // A type that exists but is broken has been reported where it is defined.
            if !self.types.names().any(|name| name == reference) {
                self.findings.error(place.clone(), mismatch);
                let name = reference.trim_end_matches("[]");
                let respell = |near| {
                    Fix::set(
                        format!("Change to `{near}`"),
                        &place,
                        reference.replacen(name, near, 1),
                    )
                };
                self.findings.offer(closest(name, self.types.names()).map(respell));
            }
            Schema::any()
        });
        Port { schema, declared: Some(reference.clone()), ..Port::default() }
    }

    fn initial_state(&mut self, port: &Port, initial: Json) -> Json {
        let place = Place::top("state");
        if !matches!(port.schema.shape(), Type::Any | Type::Record(_) | Type::Map(_)) {
            self.findings.error(place.at("type"), "the state must be a record or a map");
            return initial;
        }
        port.schema.accept(initial.clone()).unwrap_or_else(|mismatch| {
            self.findings.error(place.at("initial").along(&mismatch.path), mismatch.message);
            initial
        })
    }

    fn node(&mut self, name: &str, json: &Json) -> Node {
        let place = Place::node(name);
        if let Some(problem) = name_problem(name) {
            self.findings.error(place.clone(), problem);
        }
        self.with_inner(name, json, &place, name)
    }

    /// A node with those that are written inside it. `owner` is the one on the canvas.
    fn with_inner(&mut self, name: &str, json: &Json, place: &Place, owner: &str) -> Node {
        let mut node = self.fields(name, json, place, owner);
        let form = kinds::form_of(&node.kind).unwrap_or(&Json::Null);
        let mut read = |list: &str, what: &str, kinds: &[&str]| {
            let entries = json[list].as_array().filter(|_| form["properties"].get(list).is_some());
            let inner = entries.into_iter().flatten().enumerate().filter_map(|(index, entry)| {
                let json = Some(&entry["node"]).filter(|json| !json.is_null())?;
                let place = place.at(list).at(index).at("node");
                let name = entry["name"].as_str().unwrap_or_default();
                self.may_be_inner(json, &place, what, kinds)
                    .then(|| (index, self.inner(name, json, &place, owner)))
            });
            inner.collect()
        };
        node.inline = read("tools", "a tool's node", &[&INLINE_KINDS[..], &AGENT_KINDS].concat());
        node.agents = read("agents", "a sub-agent", &AGENT_KINDS);
        node
    }

    fn may_be_inner(&mut self, json: &Json, place: &Place, what: &str, kinds: &[&str]) -> bool {
        if let Some(kind) = json["kind"].as_str().filter(|kind| !kinds.contains(kind)) {
            let hint = did_you_mean(kind, kinds);
            self.findings.error(place.at("kind"), format!("{what} cannot be `{kind}`{hint}"));
            return false;
        }
        for key in NOT_INLINE.into_iter().filter(|key| !json[key].is_null()) {
            self.findings.error(place.at(key), format!("is for the nodes of a graph, not {what}"));
        }
        true
    }

    fn inner(&mut self, name: &str, json: &Json, place: &Place, owner: &str) -> Node {
        let mut node = self.with_inner(name, json, place, owner);
        if node.is_inner_agent() {
            node.input = self.port(&Some("Message[]".into()), place.at("input"));
        }
        node
    }

    fn fields(&mut self, name: &str, json: &Json, place: &Place, owner: &str) -> Node {
        let kind = json["kind"].as_str().unwrap_or_default();
        let behaviour = match kinds::find(kind) {
            Ok(entry) => {
                form::check_keys(json, &entry.form, place, self.findings);
                source::collect(
                    json,
                    &entry.form,
                    place,
                    Some(owner),
                    &mut self.sources,
                    self.findings,
                );
                (entry.read)(json, place, self.findings)
            }
            Err(_) if !json.is_object() => None,
            Err(unknown) => {
                self.findings.error(place.at("kind"), unknown);
                None
            }
        };
        let mut common: Common = form::read(json, place, self.findings).unwrap_or_default();
        common.effect.take_if(|_| behaviour.as_ref().is_some_and(|kind| kind.only_asks()));
        Node {
            name: name.to_owned(),
            kind: kind.to_owned(),
            input: self.port(&common.input, place.at("input")),
            output: self.port(&common.output, place.at("output")),
            common,
            behaviour,
            inline: BTreeMap::new(),
            agents: BTreeMap::new(),
            place: place.clone(),
            input_read_later: false,
        }
    }

    fn edge(&mut self, index: usize, json: &Json) -> Option<Edge> {
        let place = Place::top("edges").at(index);
        form::check_keys(json, &EDGE_FORM, &place, self.findings);
        let mut edge: Edge = form::read(json, &place, self.findings)?;
        if edge.on.is_some() {
            let has_map = !std::mem::take(&mut edge.map).is_empty();
            let given = [("only", edge.only.take().is_some()), ("map", has_map)];
            for (key, _) in given.into_iter().filter(|(_, given)| *given) {
                self.findings.error(place.at(key), "an error edge delivers the whole `Failure`");
            }
        }
        Some(edge)
    }

    fn branch(&mut self, index: usize, json: &Json) -> Branch {
        let place = Place::top("branches").at(index);
        form::check_keys(json, &BRANCH_FORM, &place, self.findings);
        source::collect(
            json,
            &BRANCH_FORM,
            &place,
            json["from"].as_str(),
            &mut self.sources,
            self.findings,
        );
        let Some(fields) = form::read::<BranchFields>(json, &place, self.findings) else {
            return Branch::default();
        };
        let cases = fields
            .cases
            .into_iter()
            .map(|case| Case { when: case.when.to_string(), to: case.to })
            .collect();
        Branch { from: fields.from, multi: fields.multi, cases, otherwise: fields.r#else }
    }
}
