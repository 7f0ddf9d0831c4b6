//! Starting, answering, cancelling and recovering runs.

use std::time::Duration;

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use superstep_graph::journal::{Archive, Status};
use superstep_graph::{Resume, Store};
use superstep_serve::{Options, Remote};

use crate::caller::{TOKEN, send};
use crate::shop::Shop;

#[tokio::test]
async fn a_question_is_listed_and_a_fitting_answer_finishes_the_run() {
    let shop = Shop::new();
    let server = shop.serve();
    let caller = &server.caller;
    let (status, run) = caller.post("/graphs/pay/runs?wait=300", json!({ "input": 5 })).await;
    assert_eq!((status, &run["status"]), (201, &json!("waiting")));
    let listed = &caller.get("/interrupts").await["interrupts"][0];
    assert_eq!(
        (&listed["run_id"], &listed["info"]["question"]),
        (&run["run_id"], &json!("Pay 5?"))
    );
    assert_eq!(listed["schema"]["type"], "boolean");

    assert_eq!(caller.answer(&run, json!("yes")).await.0, 422);
    let answers = join_all([(); 4].map(|()| caller.answer(&run, json!(true)))).await;
    let mut statuses = Vec::from_iter(answers.iter().map(|(status, _)| *status));
    statuses.sort_unstable();
    assert_eq!((statuses, shop.paid()), (vec![200, 409, 409, 409], 1));
    assert_eq!(caller.get("/runs?status=completed").await["runs"][0]["output"], 1);
    assert_eq!(caller.get("/interrupts").await["interrupts"], json!([]));
    let cancel = format!("/runs/{}/cancel", run["run_id"].as_str().unwrap());
    assert_eq!(caller.post(&cancel, json!({})).await.0, 409);
}

#[tokio::test]
async fn a_failed_run_says_where_and_why() {
    let shop = Shop::new();
    let server = shop.serve();
    let run = server.caller.stopped(&server.caller.start("pay", json!(13)).await).await;
    assert_eq!(run["status"], "failed");
    assert_eq!(run["error"], json!({ "kind": "node", "node": "approve", "message": "unlucky" }));
}

#[tokio::test]
async fn one_idempotency_key_starts_one_run_even_at_once_or_after_a_restart() {
    let shop = Shop::new();
    let start = |server: &crate::shop::Serving, input: u32| {
        let request = server.caller.request(Method::POST, "/graphs/pay/runs");
        send(request.header("Idempotency-Key", "order 7").json(&json!({ "input": input })))
    };
    let server = shop.serve();
    let mut replies = join_all([(); 6].map(|()| start(&server, 5))).await;
    server.stop().await;
    let server = shop.serve();
    replies.push(start(&server, 5).await);

    assert!(replies.iter().all(|(_, run)| run["run_id"] == replies[0].1["run_id"]), "{replies:?}");
    assert_eq!(replies.iter().filter(|(status, _)| *status == 201).count(), 1);
    assert_eq!(start(&server, 6).await.0, 422);
    assert_eq!(server.caller.get("/runs").await["total"], 1);
}

#[tokio::test]
async fn a_cancelled_run_is_not_revived_by_a_late_answer_or_a_restart() {
    let shop = Shop::new();
    let server = shop.serve();
    let caller = &server.caller;
    let (asking, counting) =
        (caller.start("pay", json!(5)).await, caller.start("count", json!(3)).await);
    let asked = caller.stopped(&asking).await;
    for id in [&asking, &counting, &asking] {
        let (status, run) = caller.post(&format!("/runs/{id}/cancel"), json!({})).await;
        assert_eq!((status, &run["status"]), (200, &json!("cancelled")));
    }
    assert_eq!(caller.answer(&asked, json!(true)).await.0, 409);
    server.stop().await;

    shop.open_gate();
    let server = shop.serve();
    assert_eq!(server.caller.stopped(&counting).await["status"], "cancelled");
    assert_eq!(shop.paid(), 0);
}

#[tokio::test]
async fn any_server_of_the_store_cancels_a_running_run() {
    let shop = Shop::new();
    let (one, other) = (shop.serve(), shop.serve());
    let id = one.caller.start("count", json!(3)).await;
    let (status, run) = other.caller.post(&format!("/runs/{id}/cancel"), json!({})).await;
    assert_eq!((status, &run["status"]), (200, &json!("cancelled")));
}

#[tokio::test]
async fn a_cancellation_outlasts_the_process_that_had_the_run() {
    let shop = Shop::new();
    let call = shop.slow_pay().call().record(shop.store.clone(), "run");
    let claim = call.enqueue(5).await.unwrap();
    shop.store.request_cancel("run").await.unwrap();
    drop(claim);
    assert_eq!(shop.serve().caller.stopped("run").await["status"], "cancelled");
    assert_eq!(shop.paid(), 0);
}

#[tokio::test]
async fn a_cancelled_run_lists_the_payment_that_it_made() {
    let shop = Shop::new();
    let server = shop.serve();
    shop.open_gate();
    let id = server.caller.start("pay_then_ask", json!(21)).await;
    server.caller.stopped(&id).await;
    let (_, run) = server.caller.post(&format!("/runs/{id}/cancel"), json!({})).await;
    let effect = &run["effects"][0];
    assert_eq!(run["status"], "cancelled");
    assert_eq!((&effect["node"], &effect["outcome"]), (&json!("first/pay"), &json!("done")));
}

#[tokio::test]
async fn shutdown_lets_an_effect_land_and_the_next_server_finishes_every_run() {
    let shop = Shop::new();
    let server = shop.serve_with(Options { grace: Duration::ZERO, ..Options::default() });
    let caller = server.caller.clone();
    let (paying, counting) =
        (caller.start("slow_pay", json!(21)).await, caller.start("count", json!(3)).await);
    while shop.paid() == 0 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let mut events = caller.follow(&counting, None).await;
    let stopped = server.stop();
    events.until("suspended").await;
    assert_eq!(send(caller.request(Method::GET, "/health")).await.0, 503);
    assert_eq!(caller.post("/graphs/pay/runs", json!({ "input": 1 })).await.0, 503);
    shop.open_gate();
    stopped.await;
    assert_eq!(events.next().await, None, "a stream that is cut short gives no status");

    let server = shop.serve();
    assert_eq!(server.caller.stopped(&paying).await["output"], 42);
    assert_eq!(server.caller.stopped(&counting).await["output"], "0,1,2,");
    assert_eq!(shop.paid(), 1);
}

#[tokio::test]
async fn a_server_that_is_already_up_finishes_the_runs_of_one_that_stops() {
    let shop = Shop::new();
    let old = shop.serve_with(Options { grace: Duration::ZERO, ..Options::default() });
    let id = old.caller.start("count", json!(3)).await;
    let new = shop.serve();
    assert_eq!(new.caller.get(&format!("/runs/{id}")).await["status"], "running");
    old.stop().await;
    shop.open_gate();
    assert_eq!(new.caller.stopped(&id).await["output"], "0,1,2,");
}

#[tokio::test]
async fn a_server_leaves_alone_what_others_left_unfinished_and_never_runs_a_copy() {
    let shop = Shop::new();
    let call = || shop.pay().call().record(shop.store.clone(), "desk");
    let asked = call().invoke(5).await.unwrap();
    call().amend(Resume::new().answer(&asked.interrupts()[0].id, true)).await.unwrap();
    let server = shop.serve();
    let served = server.caller.start("count", json!(3)).await;
    let mut copy = Archive::of(&*shop.store, &served).await.unwrap();
    copy.record.id = "copy".into();
    shop.store.restore(copy).await.unwrap();
    shop.open_gate();
    server.stop().await;

    let server = shop.serve();
    for id in ["desk", "copy"] {
        assert_eq!(server.caller.stopped(id).await["status"], "paused");
    }
    assert_eq!(server.caller.post("/runs/copy/resume", json!({})).await.0, 409);
    assert_eq!(shop.paid(), 0);
}

#[tokio::test]
async fn a_remote_store_reads_what_the_servers_own_does_and_writes_nothing() {
    let shop = Shop::new();
    let server = shop.serve();
    let id = server.caller.start("pay", json!(5)).await;
    let asked = server.caller.stopped(&id).await;
    let remote = Remote::connect(&format!("{}/", server.caller.url), TOKEN).await.unwrap();
    let interrupt = asked["interrupts"][0]["id"].as_str().unwrap().to_owned();
    remote.resume(&id, vec![(interrupt, json!(true))]).await.unwrap();
    server.caller.stopped(&id).await;

    assert_eq!(remote.summary(&id).await.unwrap().status, Status::Completed);
    let (there, here) = (Archive::of(&remote, &id).await, Archive::of(&*shop.store, &id).await);
    assert_eq!(format!("{:?}", there.unwrap()), format!("{:?}", here.unwrap()));
    assert!(remote.claim(&id).await.is_err() && remote.delete(&[id]).await.is_err());
    let refused = Remote::connect(&server.caller.url, "another").await.err().unwrap();
    assert_eq!(refused.message(), "this is not the server's token");
    for address in ["http://runs.example.com", "https://me:secret@example.com", "example.com"] {
        assert!(Remote::address(address).is_err(), "{address}");
    }
}
