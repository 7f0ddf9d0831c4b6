//! Breakpoints, steps and state edits.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, WITH_COUPON, chain, discount};

/// Counts up to 6, doubling each number in a subgraph and keeping a list of them.
fn looping() -> Sandbox {
    let sandbox = Sandbox::with(json!({
        "input": "integer",
        "max_steps": 40,
        "state": { "initial": { "seen": [] } },
        "nodes": {
            "next": { "kind": "transform", "expr": "input + 1" },
            "twice": { "kind": "subgraph", "graph": "twice.graph.json", "append": { "seen": "output" } },
            "report": { "kind": "transform", "expr": "state.seen" }
        },
        "edges": [
            { "from": "start", "to": "next" },
            { "from": "next", "to": "twice" },
            { "from": "report", "to": "end" }
        ],
        "branches": [
            { "from": "twice", "cases": [{ "when": "output < 10", "to": "next" }], "else": "report" }
        ]
    }));
    let nodes = json!({
        "keep": { "kind": "passthrough" },
        "double": { "kind": "transform", "expr": "input * 2" }
    });
    sandbox.write_graph("twice", json!({ "nodes": nodes, "edges": chain(&["keep", "double"]) }));
    sandbox
}

/// Resumes until the run ends, and returns its output and the node of each pause.
fn carry_on(sandbox: &Sandbox, mut ran: Ran, flags: &[&str]) -> (Value, Vec<Value>) {
    let mut pauses = Vec::new();
    while ran.code == Some(3) {
        pauses.push(ran.interrupt()["node"].take());
        assert!(pauses.len() < 50, "the run makes no progress");
        ran = sandbox.json(&[&["resume", &ran.run_id()], flags].concat());
    }
    (ran.output(), pauses)
}

#[test]
fn stepping_to_the_end_equals_a_straight_run() {
    let sandbox = looping();
    let run = ["run", "g.graph.json", "--input", "0", "--run-id"];
    let straight = sandbox.json(&[&run[..], &["straight"]].concat()).output();
    assert_eq!(straight, json!([2, 6, 14]));

    let first = sandbox.json(&[&run[..], &["stepped", "--step"]].concat());
    let (stepped, pauses) = carry_on(&sandbox, first, &["--step"]);
    assert_eq!(stepped, straight);
    assert_eq!(pauses.len(), 7, "one before each superstep");

    let history = |id| {
        let shown = sandbox.json(&["show", id]).last();
        let steps = shown["steps"].as_array().unwrap().iter();
        let steps = steps.map(|step| json!([step["graph"], step["number"], step["routes"]]));
        (steps.collect::<Value>(), shown["state"].clone())
    };
    assert_eq!(history("stepped"), history("straight"));
}

#[test]
fn breakpoints_are_remembered_until_replaced() {
    let sandbox = looping();
    let run = ["run", "g.graph.json", "--input", "0", "--break-before", "twice/double"];
    let (output, pauses) = carry_on(&sandbox, sandbox.json(&run), &[]);
    assert_eq!((output, pauses), (json!([2, 6, 14]), vec![json!("twice/double"); 3]));

    let id = sandbox.json(&run).run_id();
    let replaced = sandbox.json(&["resume", &id, "--break-before", "report"]);
    assert_eq!(carry_on(&sandbox, replaced, &[]).1, ["report"]);

    let id = sandbox.json(&run).run_id();
    assert_eq!(sandbox.json(&["resume", &id, "--no-breakpoints"]).output(), json!([2, 6, 14]));
}

#[test]
fn a_state_patch_changes_what_later_nodes_see() {
    let sandbox = Sandbox::with(discount());
    let waiting = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON]);
    let still_waiting = sandbox.json(&["resume", &waiting.run_id(), "--state", r#"{"total":200}"#]);
    assert_eq!(still_waiting.interrupt()["id"], waiting.interrupt()["id"]);
    assert_eq!(sandbox.answer(&waiting, json!(25)).output().as_f64(), Some(150.0));
}

#[test]
fn a_failure_names_its_kind_and_node() {
    let sandbox = looping();
    let nodes = json!({ "n": { "kind": "transform", "expr": "input.missing.field" } });
    sandbox.write_graph("twice", json!({ "nodes": nodes, "edges": chain(&["n"]) }));
    let error = sandbox.json(&["run", "g.graph.json", "--input", "0"]).error();
    assert_eq!((&error["kind"], &error["node"]), (&json!("expression"), &json!("twice/n")));

    let endless = looping().json(&["run", "g.graph.json", "--input", "-2"]);
    assert_eq!(endless.error()["kind"], "max_steps");
}

#[test]
fn a_run_that_hit_its_step_limit_goes_on_under_a_higher_one() {
    let pass = json!({ "kind": "passthrough" });
    let nodes = json!({ "a": pass, "b": pass, "c": pass });
    let sandbox = Sandbox::with(
        json!({ "mode": "pregel", "max_steps": 2, "nodes": nodes, "edges": chain(&["a", "b", "c"]) }),
    );
    let failed = sandbox.human(&["run", "g.graph.json", "--input", "5", "--run-id", "r"]);
    assert!(failed.stderr.contains("resume r --max-steps"), "{failed:#?}");
    assert_eq!(sandbox.json(&["resume", "r", "--max-steps", "9"]).output(), 5);
}
