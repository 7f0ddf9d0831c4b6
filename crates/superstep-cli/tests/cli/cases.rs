//! Saving runs as test cases, and replaying them.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, finish};
use crate::server::Server;

const GRAPH: &str = "refund-risk.graph.json";
const TESTS: &str = "refund-risk.test.json";

fn save(sandbox: &Sandbox, run: &str, name: &str) {
    let saved = sandbox.json(&["save-test", run, "--name", name]);
    assert_eq!(saved.code, Some(0), "{}", saved.stderr);
}

fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    let text = fs::read_to_string(sandbox.path(file)).unwrap();
    assert!(text.contains(old), "{file} lacks {old}");
    fs::write(sandbox.path(file), text.replace(old, new)).unwrap();
}

#[track_caller]
fn assert_passed(ran: &Ran, cases: u32) {
    assert_eq!((ran.code, &ran.last()["passed"]), (Some(0), &json!(cases)), "{}", ran.stdout);
}

#[track_caller]
fn assert_diverges(ran: &Ran, node: Value, says: &str) {
    let divergence = &ran.lines()[0]["divergence"];
    assert_eq!((ran.code, &divergence["node"]), (Some(1), &node), "{divergence}");
    assert!(divergence["message"].as_str().unwrap().contains(says), "{divergence}");
}

/// The examples, with one case: a risky refund that a person approves.
fn approved() -> Sandbox {
    let sandbox = Sandbox::examples();
    fs::remove_file(sandbox.path(TESTS)).unwrap();
    let waiting = sandbox.json(&["run", GRAPH, "--sample", "High risk"]);
    assert_eq!(sandbox.answer(&waiting, json!(true)).output()["stage"], "adopted");
    save(&sandbox, &waiting.run_id(), "approved");
    sandbox
}

/// Reads a price, has a model word it, and posts that.
pub(crate) fn shop(server: &Server) -> Sandbox {
    let sandbox = Sandbox::with(json!({
        "nodes": {
            "price": { "kind": "http", "method": "GET", "url": format!("{}/price", server.url) },
            "word": { "kind": "model", "model": "default", "prompt": "Say {{ input.cents }}", "output": "string" },
            "post": { "kind": "http", "method": "POST", "url": format!("{}/post", server.url), "body": "{'key': idempotency_key, 'at': started_at}" },
            "done": { "kind": "transform", "expr": "nodes.word" },
        },
        "edges": [
            { "from": "start", "to": "price" }, { "from": "price", "to": "word" }, { "from": "word", "to": "post" },
            { "from": "post", "to": "done" }, { "from": "done", "to": "end" },
        ],
    }));
    let model = json!({ "provider": "openai", "model": "m", "base_url": server.url });
    sandbox.write("superstep.json", &json!({ "version": 1, "models": { "default": model } }));
    let running = sandbox.spawn(&["run", "g.graph.json", "--run-id", "r", "--no-stream"]);
    server.request().reply(&json!({ "cents": 5 }));
    say(server, "five cents");
    server.request().reply(&json!({ "ok": true }));
    assert_eq!(finish(running).output(), "five cents");
    sandbox
}

fn say(server: &Server, text: &str) {
    let request = server.request();
    let (message, head) = (
        json!({ "role": "assistant", "content": text }),
        json!({ "id": "1", "object": "chat.completion", "created": 1, "model": "m" }),
    );
    let is_stream = request.body["stream"] == true;
    let mut reply = head;
    reply["usage"] = json!({ "prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10 });
    reply["choices"] = json!([{ "index": 0, (if is_stream { "delta" } else { "message" }): message, "finish_reason": "stop" }]);
    if is_stream { request.reply_with_events(&[reply]) } else { request.reply(&reply) }
}

#[test]
fn the_examples_own_cases_pass_and_touch_no_database() {
    let sandbox = Sandbox::examples();
    let ran = sandbox.json(&["test"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stdout);
    assert!(ran.last()["passed"].as_u64().unwrap() >= 10);
    assert!(!sandbox.path(".superstep").exists());
}

#[test]
fn a_case_names_the_first_thing_that_a_change_alters() {
    let sandbox = approved();
    assert_passed(&sandbox.json(&["test", TESTS]), 1);
    for (file, old, new, node, says) in [
        (
            GRAPH,
            "score >= 50",
            "score >= 99",
            "validate",
            r#"expected "high_risk", got "low_risk""#,
        ),
        (
            GRAPH,
            "output == 'high_risk'",
            "output == 'high'",
            "outcome",
            "ran `outcome` instead of `approve`",
        ),
        (GRAPH, "You review refund", "You judge refund", "assess/model", "messages.0.content"),
        (GRAPH, "Its risk score", "Its score", "approve", "what `approve` asks"),
        (
            GRAPH,
            r#""reason": "state.reason""#,
            r#""reason": "'none'""#,
            "refund",
            "the effect of `refund` differs",
        ),
        (
            "risk.graph.json",
            "FROM order_risk",
            "FROM order_risk  ",
            "assess/tools/score",
            "the request of",
        ),
    ] {
        edit(&sandbox, file, old, new);
        assert_diverges(&sandbox.json(&["test", GRAPH]), json!(node), says);
        edit(&sandbox, file, new, old);
    }
}

#[test]
fn a_fork_is_saved_with_its_edit_and_its_answer() {
    let sandbox = Sandbox::examples();
    let run = sandbox.json(&["run", GRAPH, "--sample", "Low risk"]).run_id();
    let waiting =
        sandbox.json(&["fork", &run, "--step", "2", "--state", r#"{"risk": {"score": 90}}"#]);
    save(&sandbox, &waiting.run_id(), "waits");
    assert_eq!(sandbox.answer(&waiting, json!(false)).output()["stage"], "validated");
    save(&sandbox, &waiting.run_id(), "declined");
    assert_passed(&sandbox.json(&["test", TESTS, "--case", "waits", "--case", "declined"]), 2);
}

#[test]
fn a_replay_sends_nothing_and_a_live_one_calls_only_the_model() {
    let server = Server::start();
    let sandbox = shop(&server);
    assert_eq!(
        sandbox
            .json(&["save-test", "r", "--assert", "'cents' in output and effects | length == 1"])
            .code,
        Some(0)
    );
    assert_passed(&sandbox.json(&["test"]), 1);
    server.assert_no_more_requests();

    for (reply, code) in [("5 cents", 0), ("a nickel", 1)] {
        let running = sandbox.spawn(&["test", "--live"]);
        say(&server, reply);
        assert_eq!(finish(running).code, Some(code));
    }
    let mut tests = sandbox.read("g.test.json");
    tests["cases"][0]["live"] = json!(true);
    sandbox.write("g.test.json", &tests);
    assert_eq!(sandbox.json(&["test"]).last()["skipped"], 1);
    server.assert_no_more_requests();
}

#[test]
fn an_effect_that_is_missing_or_extra_fails_a_case_written_by_hand() {
    let server = Server::start();
    let post = json!({ "kind": "http", "method": "POST", "url": server.url, "body": "input" });
    let sandbox = Sandbox::with(json!({
        "nodes": { "pay": post },
        "edges": [{ "from": "start", "to": "pay" }, { "from": "pay", "to": "end" }],
    }));
    let call = json!({ "node": "pay", "kind": "effect", "result": "paid" });
    let with = |calls: Value, expect: Value| {
        let case = json!({ "name": "a <b> \u{1}", "input": 1, "calls": calls, "expect": expect });
        // As an editor on Windows may save it.
        let text =
            format!("\u{feff}{:#}", json!({ "cases": [case], "version": 1 })).replace('\n', "\r\n");
        fs::write(sandbox.path("g.test.json"), text).unwrap();
        sandbox.json(&["test", "--junit", "out/report.xml"])
    };
    assert_passed(&with(json!([call]), json!({ "output": "paid" })), 1);
    let refused =
        json!({ "node": "pay", "kind": "effect", "error": { "kind": "http", "message": "402" } });
    assert_passed(
        &with(
            json!([refused]),
            json!({ "status": "failed", "error": { "kind": "http", "node": "pay" } }),
        ),
        1,
    );
    assert_diverges(&with(json!([]), json!({})), json!("pay"), "no result for this effect");
    assert_diverges(&with(json!([call]), json!({ "output": null })), Value::Null, "expected null");
    assert_diverges(&with(json!([call, call]), json!({})), json!("pay"), "did not make the effect");
    let report = fs::read_to_string(sandbox.path("out/report.xml")).unwrap();
    assert!(
        report.contains(r#"tests="1" failures="1""#) && report.contains("a &lt;b&gt; \u{fffd}"),
        "{report}"
    );
    assert_diverges(
        &with(json!([call]), json!({ "ouput": 1 })),
        Value::Null,
        "unknown field `ouput`",
    );
    assert_diverges(
        &with(json!([call]), json!({ "assert": ["outptu"] })),
        Value::Null,
        "reads `outptu`",
    );
    server.assert_no_more_requests();
}

#[test]
fn what_cannot_be_saved_or_found_is_refused_and_changes_no_file() {
    let sandbox = approved();
    let before = sandbox.read(TESTS);
    let done = sandbox.json(&["run", GRAPH, "--sample", "Unknown order"]).run_id();
    let paused =
        sandbox.json(&["run", GRAPH, "--sample", "Low risk", "--break-before", "assess"]).run_id();
    sandbox.json(&["save-test", &done, "--name", "approved"]).assert_refused(&["already a case"]);
    sandbox.json(&["save-test", &done, "--assert", "output."]).assert_refused(&["assertion"]);
    sandbox.json(&["save-test", &paused]).assert_refused(&["let it go on"]);
    assert_eq!(sandbox.read(TESTS), before);
    sandbox.json(&["test", "--case", "nothing"]).assert_refused(&["no case `nothing`"]);
    Sandbox::new().json(&["test"]).assert_refused(&["no test cases"]);
}
