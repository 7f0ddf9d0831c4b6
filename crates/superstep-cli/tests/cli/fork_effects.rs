//! A fork writes nothing unasked, and its question says what a person needs in order to answer.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, chain, finish};
use crate::server::Server;

/// The run `r` has paid 5 cents, as the only item of a list.
fn paid(server: &Server) -> Sandbox {
    let each = json!({ "all": { "kind": "each", "graph": "one.graph.json" } });
    let sandbox = Sandbox::with(json!({ "nodes": each, "edges": chain(&["all"]) }));
    let body = "{'cents': input, 'key': idempotency_key}";
    let pay = json!({ "kind": "http", "method": "POST", "url": server.url, "body": body });
    sandbox.write_graph("one", json!({ "nodes": { "pay": pay }, "edges": chain(&["pay"]) }));
    let run = sandbox.spawn(&["run", "g.graph.json", "--input", "[5]", "--run-id", "r"]);
    server.request().reply(&json!("paid"));
    finish(run).output();
    sandbox
}

#[test]
fn a_request_that_was_done_at_another_place_is_said_to_be_a_repeat() {
    let server = Server::start();
    let sandbox = paid(&server);
    let fork = ["fork", "r", "--step", "0", "--node-input", "all=[5, 5]"];
    let preview = sandbox.json(&[&fork[..], &["--dry-run"]].concat()).last();
    let effects = preview["effects"].as_array().unwrap().iter();
    let fates = Value::from_iter(effects.map(|it| json!([it["items"], it["fate"]])));
    assert_eq!(fates, json!([[[0], "reused"], [[1], "repeats"]]));

    let asked = sandbox.json(&fork);
    assert_eq!(asked.interrupt()["info"]["done_elsewhere"]["result"], "paid");
    let reused = sandbox.answer(&asked, json!({ "action": "reuse" }));
    assert_eq!(reused.output(), json!(["paid", "paid"]));
    server.assert_no_more_requests();

    let sending = sandbox.spawn_answer(&sandbox.json(&fork), json!({ "action": "send" }));
    server.request().reply(&json!("paid again"));
    assert_eq!(finish(sending).output(), json!(["paid", "paid again"]));
}

#[test]
fn a_request_that_differs_is_shown_by_its_difference_and_under_its_run() {
    let server = Server::start();
    let sandbox = paid(&server);
    let fork = ["fork", "r", "--step", "0", "--node-input", "all=[6]"];
    let preview = sandbox.human(&[&fork[..], &["--dry-run"]].concat()).stdout;
    sandbox.json(&fork).interrupt();
    let inbox = sandbox.human(&["inbox"]).stdout;
    for shown in [&preview, &inbox] {
        assert!(shown.contains("all/pay [item 0]"), "{shown}");
        assert!(shown.contains("body.cents: 5 → 6"), "{shown}");
    }
    assert!(inbox.contains("fork of r"), "{inbox}");
    server.assert_no_more_requests();
}

#[test]
fn a_fork_of_an_old_run_leaves_a_newer_index_as_it_is() {
    let sandbox = Sandbox::examples();
    let ask = |id| {
        sandbox.json(&["run", "policy-answer.graph.json", "--input", r#""zebras""#, "--run-id", id])
    };
    ask("old").output();
    let policy = std::fs::read_to_string(sandbox.path("refund-policy.md")).unwrap();
    std::fs::write(sandbox.path("refund-policy.md"), policy + "\n## Zebras\n\nKeep zebras.\n")
        .unwrap();
    let newer = ask("new").output();
    assert_eq!(newer["sources"].as_array().unwrap().len(), 1);

    // It has the old passages in hand, and searches the index afresh.
    assert_eq!(sandbox.json(&["fork", "old", "--step", "2"]).output(), newer);
    assert_eq!(sandbox.json(&["fork", "old", "--step", "0"]).interrupt()["reason"], "conflict");
}
