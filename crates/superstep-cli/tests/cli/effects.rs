//! A request that moves money is never repeated without a person's word.

use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, chain, finish};
use crate::server::{Request, Server};

const RUN: [&str; 6] = ["run", "g.graph.json", "--input", r#"{"cents": 2499}"#, "--run-id", "r"];

/// A run whose POST has reached the server, which has not replied.
fn mid_post(server: &Server, extra: Value) -> (Sandbox, Child, Request) {
    let url = format!("{}/refunds", server.url);
    let mut pay = json!({ "kind": "http", "method": "POST", "url": url, "body": "input" });
    pay.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let nodes = json!({ "pay": pay, "receipt": { "kind": "transform", "expr": "input.id" } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["pay", "receipt"]) }));
    let child = sandbox.spawn(&RUN);
    let request = server.request();
    assert_eq!(request.body, json!({ "cents": 2499 }));
    (sandbox, child, request)
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn killed_during_a_post_the_run_asks_and_takes_a_supplied_result() {
    let server = Server::start();
    let (sandbox, child, _unanswered) = mid_post(&server, json!({}));
    kill(child);
    let shown = sandbox.json(&["show", "r"]).last();
    assert_eq!([&shown["status"], &shown["effects"][0]["status"]], ["crashed", "unknown"]);

    let asked = sandbox.json(&["resume", "r"]);
    assert_eq!(asked.interrupt()["node"], "pay");
    assert_eq!(sandbox.json(&["resume", "r"]).interrupt()["id"], asked.interrupt()["id"]);
    let supplied = sandbox.answer(&asked, json!({ "action": "supply", "result": { "id": 7 } }));
    assert_eq!(supplied.output(), 7);
    server.assert_no_more_requests();
}

#[test]
fn killed_during_a_post_the_run_sends_again_only_when_told_to() {
    let server = Server::start();
    let (sandbox, child, first) = mid_post(&server, json!({}));
    kill(child);
    let asked = sandbox.json(&["resume", "r"]);
    server.assert_no_more_requests();

    let resumed = sandbox.spawn_answer(&asked, json!({ "action": "send" }));
    let second = server.request();
    assert_eq!(second.body, first.body);
    assert_eq!(second.headers["idempotency-key"], first.headers["idempotency-key"]);
    second.reply(&json!({ "id": 8 }));
    assert_eq!(finish(resumed).output(), 8);
    server.assert_no_more_requests();
}

#[test]
fn an_idempotent_post_is_sent_again_with_the_same_key() {
    let server = Server::start();
    let (sandbox, child, first) = mid_post(&server, json!({ "effect": "idempotent" }));
    kill(child);
    let resumed = sandbox.spawn(&["resume", "r"]);
    let second = server.request();
    assert_eq!(second.headers["idempotency-key"], first.headers["idempotency-key"]);
    second.reply(&json!({ "id": 9 }));
    assert_eq!(finish(resumed).output(), 9);
}

#[test]
fn a_run_that_another_process_is_running_cannot_be_resumed() {
    let server = Server::start();
    let (sandbox, child, request) = mid_post(&server, json!({}));
    assert_eq!(sandbox.json(&["runs"]).last()["status"], "running");
    sandbox.json(&["resume", "r"]).assert_refused(&["already running"]);
    request.reply(&json!({ "id": 1 }));
    assert_eq!(finish(child).output(), 1);
    server.assert_no_more_requests();
}

#[cfg(unix)]
#[test]
fn ctrl_c_waits_for_the_post_in_flight_and_leaves_a_resumable_run() {
    use std::io::{BufRead, BufReader};

    for signal in ["INT", "TERM"] {
        let server = Server::start();
        let (sandbox, mut child, request) = mid_post(&server, json!({}));
        let interrupt = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(stderr.any(|line| line.unwrap().starts_with("Pausing")));

        request.reply(&json!({ "id": 3 }));
        assert_eq!(finish(child).interrupt()["reason"], "requested");
        assert_eq!(sandbox.json(&["resume", "r"]).output(), 3);
        server.assert_no_more_requests();
    }
}
