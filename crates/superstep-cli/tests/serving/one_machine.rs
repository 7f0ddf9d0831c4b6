//! One process and SQLite.

use std::time::Instant;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::caller::{Sent, chunks, entries_in_order, send};
use crate::mocks::{Mocks, words};
use crate::process::{Process, runs_to_make, serve, until};
use crate::sandbox::{Sandbox, chain};

#[tokio::test]
async fn the_examples_are_served_with_their_types_and_a_token_that_is_shown() {
    let sandbox = Sandbox::examples();
    let mut command = serve(&sandbox, &[]);
    command.env_remove("SUPERSTEP_TOKEN");
    let server = Process::start(command);
    let (caller, token) = (server.caller(), server.ready["token"].as_str().unwrap());
    let at = |path: &str| format!("{}{path}", caller.url);
    let (_, document) = send(caller.http.get(at("/openapi.json")).bearer_auth(token)).await;
    let find = |reference: &Value| document.pointer(&reference.as_str()?[1..]);

    let start = &document["paths"]["/graphs/refund-risk/runs"]["post"];
    let body = &start["requestBody"]["content"]["application/json"]["schema"];
    assert_eq!(
        find(&body["properties"]["input"]["$ref"]).unwrap()["required"],
        json!(["order_id"])
    );
    let stage = &document["components"]["schemas"]["refund-risk.Output"]["properties"]["stage"];
    assert_eq!(find(&stage["$ref"]).unwrap()["enum"][3], "adopted");
    let text = document.to_string();
    for reference in text.split(r#""$ref":""#).skip(1).filter_map(|it| it.split('"').next()) {
        assert!(find(&json!(reference)).is_some(), "{reference} leads nowhere");
    }

    let input = json!({ "input": { "order_id": "A-1001", "reason": "It is cracked." } });
    let request = caller.http.post(at("/graphs/refund-risk/runs?wait=300")).bearer_auth(token);
    let (_, run) = send(request.json(&input)).await;
    assert_eq!(run["output"]["receipt"]["amount"], 2499, "{run}");
    assert_eq!(sandbox.json(&["runs"]).last()["run_id"], run["run_id"]);
}

#[test]
fn a_workspace_that_could_not_run_is_refused() {
    let stand_in = json!({ "kind": "rust", "input": "any", "output": "integer", "stand_in": "1" });
    let sandbox = Sandbox::with(json!({ "nodes": { "n": stand_in }, "edges": chain(&["n"]) }));
    let refuse = |flags: &[&str], mentions: &[&str]| {
        crate::sandbox::finish(serve(&sandbox, flags).spawn().unwrap()).assert_refused(mentions);
    };
    refuse(&[], &["g.graph.json", "stand-in", "--graph"]);

    let fine = json!({ "nodes": { "n": { "kind": "passthrough" } }, "edges": chain(&["n"]) });
    sandbox.write_graph("fine", fine);
    let server = Process::start(serve(&sandbox, &["--graph", "fine.graph.json"]));
    assert_eq!((&server.ready["graphs"], &server.ready["token"]), (&json!(["fine"]), &Value::Null));

    std::fs::copy(sandbox.path("fine.graph.json"), sandbox.path("g.graph.json")).unwrap();
    refuse(&[], &["fine.graph.json is also named `fine`"]);
    refuse(&["--graph", "none.graph.json"], &["none.graph.json"]);
    let mut blank = serve(&sandbox, &["--graph", "fine.graph.json"]);
    crate::sandbox::finish(blank.env("SUPERSTEP_TOKEN", "").spawn().unwrap())
        .assert_refused(&["SUPERSTEP_TOKEN"]);
}

#[tokio::test]
async fn a_key_knows_its_request_after_the_graph_changes_and_tells_lists_apart() {
    let nodes = json!({ "n": { "kind": "passthrough" } });
    let graph = |fields: Value| {
        let order = json!({ "type": "object", "properties": fields });
        json!({ "types": { "Order": order }, "input": "Order[]", "nodes": nodes, "edges": chain(&["n"]) })
    };
    let sandbox = Sandbox::with(graph(json!({ "id": {}, "old": { "default": 1 } })));
    let start = async |server: &Process, key: &str, body: Value| {
        let request = server.caller().request(reqwest::Method::POST, "/graphs/g/runs?wait=300");
        send(request.header("Idempotency-Key", key).json(&body)).await.0
    };
    let both = json!([{ "id": 1 }, { "id": 2 }]);
    let server = Process::start(serve(&sandbox, &[]));
    assert_eq!(start(&server, "k", json!({ "input": both })).await, 201);
    assert_eq!(start(&server, "t", json!({ "input": both, "thread": "t" })).await, 201);
    for other in [json!([{ "id": 2 }]), json!([])] {
        assert_eq!(start(&server, "t", json!({ "input": other, "thread": "t" })).await, 422);
    }
    drop(server);

    let fields = json!({ "id": {}, "old": { "default": 1 }, "new": { "default": 2 } });
    sandbox.write_graph("g", graph(fields));
    let server = Process::start(serve(&sandbox, &[]));
    assert_eq!(start(&server, "k", json!({ "input": both })).await, 200);
    assert_eq!(start(&server, "k", json!({ "input": [{ "id": 1 }, {}] })).await, 422);
}

#[tokio::test]
async fn after_a_kill_runs_go_on_as_they_began_and_no_payment_is_repeated() {
    let mocks = Mocks::start().await;
    let sandbox = mocks.workspace("once");
    let server = Process::start(serve(&sandbox, &[]));
    let caller = server.caller();
    let (talking, paying) =
        (caller.start("talk", json!("hi")).await, caller.start("pay", json!(7)).await);
    let asked = caller.stopped(&paying).await;
    let answers = json!({ "answers": { asked["interrupts"][0]["id"].as_str().unwrap(): true } });
    assert_eq!(caller.post(&format!("/runs/{paying}/resume"), answers).await.0, 200);
    until(async || mocks.paid() == 1).await;
    drop(server);

    mocks.open();
    let changed = json!({ "nodes": { "n": { "kind": "passthrough" } }, "edges": chain(&["n"]) });
    sandbox.write_graph("talk", changed);
    let server = Process::start(serve(&sandbox, &[]));
    let caller = server.caller();
    assert_eq!(caller.stopped(&talking).await["output"], words("hi").concat());
    assert_eq!(caller.stopped(&paying).await["interrupts"][0]["reason"], "unknown_outcome");
    assert_eq!(mocks.paid(), 1);
    assert_eq!(caller.stopped(&caller.start("talk", json!("hi")).await).await["output"], "hi");
}

#[cfg(unix)]
#[tokio::test]
async fn a_thread_remembers_across_a_shutdown_and_takes_one_turn_at_a_time() {
    let mocks = Mocks::start().await;
    let sandbox = mocks.workspace("once");
    let say = async |server: &Process, text: &str| {
        server.caller().post("/graphs/talk/runs", json!({ "input": text, "thread": "t" })).await
    };
    let id = |(_, run): (u16, Value)| run["run_id"].as_str().unwrap().to_owned();
    let server = Process::start(serve(&sandbox, &["--grace", "0"]));
    let first = id(say(&server, "one").await);
    assert_eq!(say(&server, "too soon").await.0, 409);
    assert_eq!(server.caller().post(&format!("/runs/{first}/cancel"), json!({})).await.0, 200);
    let second = id(say(&server, "two").await);
    server.stop().await;

    mocks.open();
    let server = Process::start(serve(&sandbox, &[]));
    assert_eq!(server.caller().stopped(&second).await["status"], "completed");
    server.caller().stopped(&id(say(&server, "three").await)).await;
    // A request that the first server gave up may reach the model at any time.
    let prompts = mocks.prompts.lock().unwrap().clone();
    let reply = words("two").concat();
    let whole = ["one", "(This turn was stopped before I replied.)", "two", &reply, "three"];
    assert_eq!(prompts.iter().max_by_key(|said| said.len()).unwrap(), &whole);
    assert_eq!(server.caller().get("/runs?thread=t").await["total"], 3);
}

/// No reply goes past its first word until every run is streaming. Every other reader then hangs up
/// and comes back.
#[tokio::test(flavor = "multi_thread")]
async fn many_runs_stream_at_once_and_no_event_is_lost() {
    let (mocks, count) = (Mocks::start().await, runs_to_make(40));
    let sandbox = mocks.workspace("once");
    let server = Process::start(serve(&sandbox, &[]));
    let (caller, began) = (&server.caller(), Instant::now());
    let streams = join_all((0..count).map(async |n| {
        let id = caller.start("talk", json!(n.to_string())).await;
        let mut stream = caller.follow(&id, None).await;
        (n, id, stream.until("chunk").await, stream)
    }));
    let (streams, opened) = (streams.await, began.elapsed());
    assert_eq!(caller.get("/runs?status=running&limit=0").await["total"], count);

    mocks.open();
    let ended = join_all(streams.into_iter().map(async |(n, id, mut events, mut stream)| {
        if n % 2 == 0 {
            events.extend(stream.until("chunk").await);
            stream = caller.follow(&id, events.last().unwrap().id.as_deref()).await;
        }
        events.extend(stream.until("status").await);
        (n, events)
    }));
    let (ended, took): (Vec<(usize, Vec<Sent>)>, _) = (ended.await, began.elapsed());
    for (n, events) in &ended {
        let [.., last, status] = &events[..] else { panic!("{events:?}") };
        assert_eq!(status.data["output"], words(&n.to_string()).concat(), "{status:?}");
        assert_eq!(
            (&*last.name, &last.data["seq"]),
            ("completed", &json!(entries_in_order(events)))
        );
        let said = chunks(events, "reply#1").into_iter().filter(|it| **it != "");
        assert_eq!(json!(Vec::from_iter(said)), json!(words(&n.to_string())));
    }
    let events: usize = ended.iter().map(|(_, events)| events.len()).sum();
    let memory = server.peak_memory().unwrap_or_default();
    eprintln!(
        "{count} runs were streaming after {opened:.1?}; {events} events in {took:.1?}; {memory}"
    );
}
