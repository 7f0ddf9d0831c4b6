//! Keeps the published JSON Schema true to what the reader accepts.

use std::fs;
use std::path::Path;

use serde_json::json;
use superstep_core::Json;
use superstep_file::{GRAPH_SUFFIX, json_schema, kinds};

use crate::{graph, single};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(ROOT).join("docs/graph.schema.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, json_schema()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == json_schema(), "run with UPDATE_DOCS=1");
}

#[test]
fn it_accepts_the_examples_and_every_new_node_and_refuses_slips() {
    let validator =
        jsonschema::validator_for(&serde_json::from_str(&json_schema()).unwrap()).unwrap();
    let files = fs::read_dir(Path::new(ROOT).join("graphs")).unwrap().map(|it| it.unwrap().path());
    let examples = files.filter(|file| file.to_string_lossy().ends_with(GRAPH_SUFFIX));
    let examples = examples.map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap());
    let starters = kinds().into_iter().map(|kind| {
        let mut node = kind.starter.parse().unwrap();
        node["kind"] = kind.name.into();
        single(node)
    });
    for file in examples.chain(starters).collect::<Vec<Json>>() {
        validator
            .validate(&file)
            .unwrap_or_else(|error| panic!("{}: {error}", error.instance_path()));
    }
    let tool = json!({ "name": "t", "node": { "kind": "transform", "exp": "1" } });
    for slip in [
        single(json!({ "kind": "transfrom", "expr": "1" })),
        single(json!({ "kind": "transform" })),
        single(json!({ "kind": "transform", "expr": "1", "retry": 3 })),
        single(json!({ "kind": "passthrough", "expr": "1" })),
        single(json!({ "kind": "agent", "tools": [tool] })),
        graph(json!({ "edges": [{ "from": "start", "too": "end" }] })),
        graph(json!({ "mode": "dog" })),
        graph(json!({ "version": 2 })),
        graph(json!({ "types": { "A": { "type": "text" } } })),
    ] {
        assert!(!validator.is_valid(&slip), "{slip}");
    }
}
