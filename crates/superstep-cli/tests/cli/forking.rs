//! `fork`, `diff`, and the commands that look into and tidy stored runs.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, WITH_COUPON, chain, discount, finish};
use crate::server::Server;

/// A workspace in which the run `r` gave 25% off 80.
fn discounted() -> Sandbox {
    let sandbox = Sandbox::with(discount());
    let asked = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "r"]);
    assert_eq!(sandbox.answer(&asked, json!(25)).output(), 60);
    sandbox
}

#[test]
fn a_fork_begins_from_the_state_after_n_supersteps_and_diff_says_where_it_parts() {
    let sandbox = discounted();
    let before = sandbox.stored();
    let fork = sandbox.json(&[
        "fork",
        "r",
        "--step",
        "2",
        "--state",
        r#"{"total": 200}"#,
        "--run-id",
        "f",
    ]);
    assert_eq!((fork.output(), fork.run_id()), (json!(150), "f".into()));
    assert_eq!(sandbox.stored()[1..], before);
    assert_eq!(
        sandbox.json(&["fork", "r", "--step", "2", "--node-input", "reduced=50"]).output(),
        40
    );
    assert_eq!(sandbox.json(&["fork", "r", "--step", "3"]).output(), 60);
    let again = sandbox.json(&["fork", "r", "--step", "0"]);
    assert_eq!(sandbox.answer(&again, json!(10)).output(), 72);

    let diff = sandbox.json(&["diff", "r", "f"]).last();
    assert_eq!(
        diff["divergence"]["differences"],
        json!([{ "path": ["total"], "before": 80, "after": 200 }])
    );
    assert_eq!(diff["output"], json!([{ "path": [], "before": 60, "after": 150 }]));
    assert!(sandbox.human(&["diff", "r", "f"]).stdout.contains("total: 80 → 200"));
    assert_eq!(sandbox.json(&["diff", "r", "r"]).last()["divergence"], Value::Null);

    assert_eq!(
        sandbox.json(&["fork", "f", "--step", "1", "--pause", "--run-id", "p"]).code,
        Some(3)
    );
    let tree = sandbox.human(&["runs", "--forks", "p"]).stdout;
    let starts: Vec<_> = tree.lines().take(3).map(|line| line[..5].trim_end()).collect();
    assert_eq!(starts, ["r", "  f", "    p"]);
}

#[test]
fn a_fork_that_is_refused_stores_nothing() {
    let sandbox = discounted();
    let before = sandbox.stored();
    let refused = |more: &[&str], mention| {
        sandbox.json(&[&["fork", "r", "--step"], more].concat()).assert_refused(&[mention]);
    };
    refused(&["4"], "up to 3");
    refused(&["1", "--run-id", "r"], "already exists");
    refused(&["1", "--state", r#"{"total": "x"}"#], "total");
    refused(&["1", "--state", r#"{"totl": 1}"#], "totl");
    refused(&["1", "--state", "[]"], "object");
    refused(&["1", "--node-input", "full=1"], "note>percent");
    refused(&["1", "--in", "nowhere"], "nowhere");
    refused(&["1", "--break-before", "nobody"], "nobody");
    sandbox.json(&["fork", "q", "--step", "0"]).assert_refused(&["no run `q`"]);
    sandbox.json(&["diff", "r", "q"]).assert_refused(&["no run `q`"]);
    assert_eq!(sandbox.stored(), before);
}

#[test]
fn a_fork_reuses_a_finished_post_and_asks_about_a_different_one() {
    let server = Server::start();
    let nodes = json!({
        "note": { "kind": "passthrough", "set": { "cents": "input" } },
        "pay": { "kind": "http", "method": "POST", "url": server.url, "body": "state.cents" }
    });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["note", "pay"]) }));
    let run = sandbox.spawn(&["run", "g.graph.json", "--input", "5", "--run-id", "r"]);
    server.request().reply(&json!("paid"));
    assert_eq!(finish(run).output(), "paid");

    assert_eq!(sandbox.json(&["fork", "r", "--step", "0"]).output(), "paid");
    let other = ["fork", "r", "--step", "1", "--state", r#"{"cents": 6}"#];
    let preview = sandbox.json(&[&other[..], &["--dry-run"]].concat()).last();
    assert_eq!(
        [&preview["effects"][0]["node"], &preview["effects"][0]["fate"]],
        ["pay", "conflicts"]
    );
    assert_eq!(sandbox.json(&other).interrupt()["reason"], "conflict");
    server.assert_no_more_requests();
}

#[test]
fn a_run_is_stopped_by_a_condition_inspected_and_traced_to_its_writer() {
    let sandbox = Sandbox::examples();
    let run = ["run", "refund-risk.graph.json", "--sample", "High risk", "--run-id", "r"];
    let paused =
        sandbox.json(&[&run[..], &["--break-on-change", "risk.score if new > 80"]].concat());
    assert_eq!(paused.interrupt()["reason"], "breakpoint");
    let step = sandbox.json(&["inspect", "r", "--watch", "state.risk.score"]).last();
    assert_eq!([&step["ran"][0], &step["next"][0]], ["assess", "validate"]);
    assert_eq!(step["watches"][0]["json"], 84);
    let write = sandbox.json(&["why", "r", "risk.score"]).last();
    assert_eq!(json!([write["node"], write["step"], write["after"]]), json!(["assess", 2, 84]));
    assert_eq!(sandbox.json(&["why", "r", "state.risk.score"]).last(), write);
    assert!(
        sandbox.human(&["inspect", "r", "--step", "1"]).stdout.contains("output.status = \"paid\"")
    );
    let found = sandbox.json(&["trace", "r", "--search", "assess/risk/score"]).lines();
    assert!(found.iter().all(|span| span["name"] != "read_order") && found.len() > 3);

    assert_eq!(
        sandbox.json(&["resume", "r", "--run-to", "approve"]).interrupt()["info"]["next"][0],
        "approve"
    );
    let asked = sandbox.json(&["resume", "r"]).interrupt();
    assert_eq!(sandbox.json(&["inbox"]).last()["id"], asked["id"]);
}

#[test]
fn a_failed_run_is_finished_on_the_corrected_file() {
    let graph = |expr| json!({ "nodes": { "n": { "kind": "transform", "expr": expr } }, "edges": chain(&["n"]) });
    let sandbox = Sandbox::with(graph("input.no.such"));
    sandbox.json(&["run", "g.graph.json", "--input", "1", "--run-id", "r"]).error();
    sandbox.write_graph("g", graph("input + 1"));
    sandbox.json(&["resume", "r"]).error();
    assert_eq!(sandbox.json(&["resume", "r", "--current"]).output(), 2);
}

#[test]
fn a_nodes_time_includes_its_waits_between_attempts() {
    let node = json!({ "kind": "transform", "expr": "input.no.such", "retry": { "attempts": 3 } });
    let sandbox = Sandbox::with(json!({ "nodes": { "n": node }, "edges": chain(&["n"]) }));
    sandbox.json(&["run", "g.graph.json", "--input", "1", "--run-id", "r"]).error();
    let span = sandbox.json(&["trace", "r"]).last();
    assert!(span["duration_ms"].as_f64().unwrap() >= 200.0, "{span}");
}

#[test]
fn runs_are_saved_opened_found_deleted_and_pruned() {
    let (sandbox, other) = (discounted(), Sandbox::examples());
    let file = other.path("r.run.db");
    assert_eq!(sandbox.json(&["save", "r", "--out", file.to_str().unwrap()]).code, Some(0));
    assert_eq!(other.json(&["open", "r.run.db"]).run_id(), "r");
    assert_eq!(other.stored(), sandbox.stored());

    sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "waits"]).interrupt();
    sandbox
        .json(&["run", "g.graph.json", "--input", r#"{"total": 1}"#, "--run-id", "plain"])
        .output();
    let ids = |arguments: &[&str]| {
        Value::from_iter(sandbox.json(arguments).lines().iter().map(|it| it["run_id"].clone()))
    };
    assert_eq!(ids(&["runs", "--search", "spring", "--status", "completed"]), json!(["r"]));
    sandbox.json(&["delete", "plain", "waits"]).assert_refused(&["waits"]);
    sandbox.json(&["prune"]).assert_refused(&["--keep"]);
    assert_eq!(sandbox.json(&["delete", "plain"]).code, Some(0));
    assert_eq!(sandbox.json(&["prune", "--keep", "0"]).last()["runs"], 1);
    assert_eq!(ids(&["runs"]), json!(["waits"]));
    assert_eq!(sandbox.json(&["delete", "waits", "--abandon"]).code, Some(0));
    assert_eq!(ids(&["runs"]), json!([]));
}

#[test]
fn a_model_call_is_priced_by_the_user_and_a_fork_that_reuses_it_pays_nothing() {
    let server = Server::start();
    let nodes = json!({ "say": { "kind": "model", "model": "m", "output": "string" } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["say"]) }));
    let model = json!({ "provider": "openai", "model": "small", "base_url": server.url });
    sandbox.write("superstep.json", &json!({ "version": 1, "models": { "m": model } }));
    let run = sandbox.spawn(&[
        "run",
        "g.graph.json",
        "--input",
        r#""Hi""#,
        "--run-id",
        "r",
        "--no-stream",
    ]);
    let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100,
                        "prompt_tokens_details": { "cached_tokens": 600 } });
    let choice = json!({ "index": 0, "finish_reason": "stop", "message": { "role": "assistant", "content": "Hello" } });
    let reply = json!({ "id": "1", "object": "chat.completion", "created": 0, "model": "small", "choices": [choice], "usage": usage });
    server.request().reply(&reply);
    assert_eq!(finish(run).output(), "Hello");
    assert_eq!(sandbox.json(&["show", "r"]).last()["usage"]["unpriced"], json!(["small"]));

    let prices =
        "\u{feff}{\r\n\"small\": {\"output\": 10, \"input\": 2, \"cached_input\": 0.5}}\r\n";
    std::fs::write(sandbox.path("superstep.prices.json"), prices).unwrap();
    assert_eq!(sandbox.json(&["trace", "r"]).last()["cost"], 0.0021);
    assert_eq!(
        sandbox.json(&["fork", "r", "--step", "0", "--reuse", "--run-id", "f"]).output(),
        "Hello"
    );
    server.assert_no_more_requests();
    let diff = sandbox.json(&["diff", "r", "f"]).last();
    assert_eq!(
        json!([diff["a"]["usage"]["cost"], diff["b"]["usage"]["input_tokens"]]),
        json!([0.0021, 0])
    );

    sandbox.write("superstep.prices.json", &json!({ "small": { "in": 2 } }));
    let shown = sandbox.json(&["show", "r"]);
    assert!(shown.code == Some(0) && shown.stderr.contains("unknown field `in`"), "{shown:#?}");
}
