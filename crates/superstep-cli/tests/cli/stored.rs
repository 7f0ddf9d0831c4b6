//! What a run remembers, and how it is found again.

use std::fs;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox, WITH_COUPON, chain, discount};
use crate::server::Server;

fn answer_flag(waiting: &Ran) -> String {
    format!("--answer={}=25", waiting.interrupt()["id"].as_str().unwrap())
}

#[test]
fn a_run_resumes_after_its_graph_files_are_gone() {
    let sandbox = Sandbox::new();
    sandbox.write_graph("inner", discount());
    let nodes = json!({ "sub": { "kind": "subgraph", "graph": "inner.graph.json" } });
    sandbox.write_graph("g", json!({ "nodes": nodes, "edges": chain(&["sub"]) }));
    let waiting = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON]);
    assert_eq!(waiting.interrupt()["node"], "sub/percent");
    assert_eq!(waiting.interrupt()["info"]["question"], "Percent off 80?");

    for file in ["g.graph.json", "inner.graph.json"] {
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    assert_eq!(sandbox.answer(&waiting, json!(25)).output().as_f64(), Some(60.0));
    assert_eq!(fs::read_to_string(sandbox.path(".superstep/.gitignore")).unwrap().trim(), "*");
}

#[test]
fn the_id_is_enough_from_outside_the_workspace_but_not_from_inside_another() {
    let sandbox = Sandbox::with(discount());
    let waiting = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON]);
    let resume = ["resume", &waiting.run_id(), &answer_flag(&waiting), "--json"];
    let from = |folder| Ran::from(sandbox.command(&resume).current_dir(folder).output().unwrap());

    let other = sandbox.outside().join("other");
    fs::create_dir(&other).unwrap();
    fs::write(other.join("superstep.json"), r#"{"version": 1}"#).unwrap();
    from(other.as_path()).assert_refused(&["--db", "my café"]);

    assert_eq!(from(sandbox.outside()).output().as_f64(), Some(60.0));
}

#[test]
fn a_fixed_setting_takes_effect_on_resume_wherever_the_runs_are_kept() {
    let nodes =
        json!({ "get": { "kind": "http", "connection": "shop", "method": "GET", "url": "/a" } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["get"]) }));
    let server = Server::start();
    let settings = |headers| {
        let shop = json!({ "base_url": server.url, "headers": headers });
        sandbox.write("superstep.json", &json!({ "version": 1, "http": { "shop": shop } }));
    };
    settings(json!({ "Authorization": { "env": "SUPERSTEP_TEST_UNSET" } }));
    let db = sandbox.outside().join("elsewhere.db");
    let db = db.to_str().unwrap();
    let failed = sandbox.json(&["run", "g.graph.json", "--db", db]);
    assert!(failed.error()["message"].as_str().unwrap().contains("SUPERSTEP_TEST_UNSET"));
    assert!(!sandbox.path(".superstep/runs.db").exists());

    settings(json!({}));
    let mut resume = sandbox.command(&["resume", &failed.run_id(), "--db", db, "--json"]);
    let child = resume.current_dir(sandbox.outside()).spawn().unwrap();
    server.request().reply(&json!({ "ok": true }));
    assert_eq!(crate::sandbox::finish(child).output(), json!({ "ok": true }));
}

#[test]
fn runs_lists_newest_first_and_trace_gives_each_node_s_values() {
    let sandbox = Sandbox::with(discount());
    sandbox.json(&["run", "g.graph.json", "--input", r#"{"total": 5}"#, "--run-id", "z"]);
    sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "a"]);
    let listed = sandbox.json(&["runs"]).lines();
    let listed: Vec<_> = listed.iter().map(|run| json!([run["run_id"], run["status"]])).collect();
    assert_eq!(listed, [json!(["a", "interrupted"]), json!(["z", "completed"])]);

    let spans = sandbox.json(&["trace", "z"]).lines();
    let full = spans.iter().find(|span| span["path"] == "full").unwrap();
    assert_eq!((&full["input"], &full["output"]), (&json!({ "total": 5 }), &json!(5)));
    assert_eq!(full["parent"], spans[0]["id"]);
}
