//! Graph files, from text to result.

mod agents;
mod check;
mod code;
mod document;
mod drawing;
mod edit;
mod examples;
mod flow;
mod fuzz;
mod json_schema;
mod kinds;
mod limits;
mod oracle;
mod refactor;
mod reference;
mod run;
mod saving;
mod server;
mod slips;
mod tools;
mod trust;

use std::io::ErrorKind;
use std::sync::Arc;

use serde_json::json;
use superstep::{MemoryStore, Resume, Runnable};
use superstep_connect::Connections;
use superstep_core::{Json, Result};
use superstep_file::{Bundle, Document, Edit};

const MAIN: &str = "main.graph.json";

/// A graph file with the required fields filled in, and `"a>b"` standing for a plain edge.
fn graph(mut fields: Json) -> Json {
    let mut file = json!({ "version": 1, "name": "main", "nodes": {}, "edges": [] });
    for edge in fields.get_mut("edges").and_then(Json::as_array_mut).into_iter().flatten() {
        if let Some((from, to)) = edge.as_str().and_then(|edge| edge.split_once('>')) {
            *edge = json!({ "from": from, "to": to });
        }
    }
    file.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    file
}

/// A graph of one node, `n`.
fn single(node: Json) -> Json {
    graph(json!({ "nodes": { "n": node }, "edges": ["start>n", "n>end"] }))
}

fn document(graph: &Json) -> Document {
    Document::parse(MAIN, &graph.to_string()).unwrap()
}

fn edited(file: &Json, edits: Json) -> Json {
    let mut document = document(file);
    document.apply_all(&serde_json::from_value::<Vec<Edit>>(edits).unwrap()).unwrap();
    serde_json::from_str(&document.canonical()).unwrap()
}

/// The schema of a record whose fields are all required, from the name of each one's type.
fn record(fields: Json) -> Json {
    let fields = fields.as_object().unwrap();
    let schema = |name: &str| match name.starts_with(char::is_uppercase) {
        true => json!({ "$ref": format!("#/types/{name}") }),
        false => json!({ "type": name }),
    };
    let properties = fields.iter().map(|(field, name)| (field, schema(name.as_str().unwrap())));
    json!({ "type": "object", "properties": Json::from_iter(properties), "required": Vec::from_iter(fields.keys()) })
}

/// The bundle of some files, given by name.
fn bundle_of(files: &Json) -> Bundle {
    Bundle::read(MAIN, |file| {
        files.get(file).map(|graph| format!("{graph:#}")).ok_or(ErrorKind::NotFound.into())
    })
}

fn bundle(graph: &Json) -> Bundle {
    bundle_of(&json!({ MAIN: graph }))
}

fn scripted(rules: Json) -> Connections {
    let settings = json!({ "version": 1, "models": { "default": { "provider": "scripted", "rules": rules } } });
    Connections::parse(&settings.to_string(), "superstep.json").unwrap()
}

/// Runs up to one interrupt, answers it, and returns what it showed and the run's output.
async fn answering(flow: &Runnable<Json, Json>, input: Json, answer: Json) -> (Json, Json) {
    let store = Arc::new(MemoryStore::new());
    let waiting = flow.call().record(store.clone(), "run").invoke(input).await.unwrap();
    let interrupt = &waiting.interrupts()[0];
    let resumed =
        flow.call().record(store, "run").resume(Resume::new().answer(&interrupt.id, answer)).await;
    (interrupt.info.clone(), resumed.unwrap().completed().unwrap())
}

/// The field of each problem, in the order of their lines.
fn faulty_fields(graph: &Json, connections: &Connections) -> Vec<String> {
    let problems = bundle(graph).check(connections);
    problems.into_iter().map(|problem| problem.field.unwrap_or(problem.message)).collect()
}

async fn run(graph: &Json, input: Json) -> Result<Json> {
    bundle(graph)
        .load(&Connections::default())
        .unwrap_or_else(|invalid| panic!("{invalid}"))
        .invoke(input)
        .await
}
