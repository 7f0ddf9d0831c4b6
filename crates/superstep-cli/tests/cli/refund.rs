//! The example refund flow, on the real shop database.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, finish};
use crate::server::Server;

const GRAPH: &str = "refund-risk.graph.json";

fn sample(sandbox: &Sandbox, name: &str) -> Ran {
    sandbox.json(&["run", GRAPH, "--sample", name])
}

/// The amounts that the shop has paid back for an order.
fn refunds(sandbox: &Sandbox, order: &str) -> Vec<i64> {
    let shop = rusqlite::Connection::open(sandbox.path(".superstep/shop.db")).unwrap();
    let mut query = shop.prepare("SELECT amount FROM refunds WHERE order_id = ?").unwrap();
    query.query_map([order], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn low_risk_is_refunded_once_until_the_shop_is_reset() {
    let sandbox = Sandbox::examples();
    let ran = sample(&sandbox, "Low risk");
    assert_eq!(ran.output()["stage"], "adopted");
    assert_eq!(ran.output()["receipt"]["amount"], 2499);
    assert!(ran.lines().iter().filter(|line| line["event"] == "chunk").count() > 5);

    assert_eq!(sample(&sandbox, "Low risk").output()["stage"], "none");
    assert_eq!(refunds(&sandbox, "A-1001"), [2499]);

    assert_eq!(sandbox.human(&["reset", "shop"]).code, Some(0));
    assert_eq!(refunds(&sandbox, "A-1001"), [0; 0]);
    let unstreamed = sandbox.json(&["run", GRAPH, "--sample", "Low risk", "--no-stream"]);
    assert_eq!(unstreamed.output(), ran.output());
    assert!(unstreamed.lines().iter().all(|line| line["event"] != "chunk"));
}

#[test]
fn a_missing_reason_is_asked_for() {
    let sandbox = Sandbox::examples();
    let waiting = sample(&sandbox, "Missing reason");
    assert_eq!(waiting.interrupt()["node"], "ask_reason");
    sandbox.answer(&waiting, json!(" ")).assert_refused(&[GRAPH, "ask_reason"]);
    let output = sandbox.answer(&waiting, json!("Wrong colour")).output();
    assert_eq!(output["receipt"]["reason"], "Wrong colour");
    assert_eq!(refunds(&sandbox, "A-1002"), [5900]);
}

#[test]
fn high_risk_is_refunded_only_if_approved() {
    let sandbox = Sandbox::examples();
    let waiting = sample(&sandbox, "High risk");
    assert_eq!(waiting.interrupt()["node"], "approve");
    assert_eq!(sandbox.answer(&waiting, json!(false)).output()["stage"], "validated");
    assert_eq!(refunds(&sandbox, "A-1003"), [0; 0]);

    let waiting = sample(&sandbox, "High risk");
    assert_eq!(sandbox.answer(&waiting, json!(true)).output()["stage"], "adopted");
    assert_eq!(refunds(&sandbox, "A-1003"), [74900]);
}

#[test]
fn refunded_and_unknown_orders_never_reach_the_model() {
    let sandbox = Sandbox::examples();
    for (name, note) in [("Already refunded", "refunded"), ("Unknown order", "no such order")] {
        let ran = sample(&sandbox, name);
        assert_eq!(ran.output()["stage"], "none");
        assert!(ran.output()["note"].as_str().unwrap().contains(note));
        let spans = sandbox.json(&["trace", &ran.run_id()]).lines();
        assert!(spans.iter().all(|span| span["kind"] != "model"));
    }
    assert_eq!(refunds(&sandbox, "A-1004"), [1800]);
}

#[test]
fn two_runs_approved_at_once_for_one_order_make_one_refund() {
    let sandbox = Sandbox::examples();
    let waiting =
        [(); 2].map(|()| sandbox.spawn(&["run", GRAPH, "--sample", "High risk"])).map(finish);
    let approved = waiting.map(|run| sandbox.spawn_answer(&run, json!(true))).map(finish);
    let mut stages = approved.map(|run| run.output()["stage"].as_str().unwrap().to_owned());
    stages.sort();
    assert_eq!(stages, ["adopted", "validated"]);
    assert_eq!(refunds(&sandbox, "A-1003"), [74900]);
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish_reason });
    json!({ "id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice] })
}

#[test]
fn the_same_graph_runs_on_a_chat_completions_server() {
    const KEY: &str = "sk-test-0123456789";
    let (sandbox, server) = (Sandbox::examples(), Server::start());
    let mut settings = sandbox.read("superstep.json");
    settings["models"]["default"] = json!({
        "provider": "openai",
        "model": "m",
        "base_url": format!("{}/v1", server.url),
        "api_key": { "env": "TEST_KEY" }
    });
    sandbox.write("superstep.json", &settings);
    let mut run = sandbox.command(&["run", GRAPH, "--sample", "Low risk", "--json"]);
    let child = run.env("TEST_KEY", KEY).spawn().unwrap();

    let first = server.request();
    assert_eq!(first.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(first.body["tools"][0]["function"]["name"], "risk");
    let call = |function| json!({ "tool_calls": [{ "index": 0, "id": "call_1", "type": "function", "function": function }] });
    first.reply_with_events(&[
        chunk(call(json!({ "name": "risk", "arguments": r#"{"order_id":"# })), None),
        chunk(
            json!({ "tool_calls": [{ "index": 0, "function": { "arguments": r#""A-1001"}"# } }] }),
            None,
        ),
        chunk(json!({}), Some("tool_calls")),
    ]);

    let second = server.request();
    let result = second.body["messages"].as_array().unwrap().last().unwrap();
    assert_eq!([&result["role"], &result["tool_call_id"]], ["tool", "call_1"]);
    assert!(result["content"].to_string().contains("Home goods"));
    second.reply_with_events(&[
        chunk(json!({ "content": r#"{"action": "refund", "# }), None),
        chunk(json!({ "content": r#""rationale": "It broke."}"# }), Some("stop")),
    ]);

    let ran = finish(child);
    assert_eq!(ran.output()["draft"]["rationale"], "It broke.");
    assert_eq!(refunds(&sandbox, "A-1001"), [2499]);
    assert!(!(ran.stdout + &sandbox.stored().concat()).contains(KEY));
}
