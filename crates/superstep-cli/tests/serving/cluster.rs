//! A server and workers, on the PostgreSQL and Temporal that `npm run test:services` starts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::Instant;

use futures::StreamExt;
use serde_json::{Value, json};
use superstep_graph::new_run_id;

use crate::caller::{Caller, entries_in_order};
use crate::mocks::{Mocks, words};
use crate::process::{Process, runs_to_make, serve, until};
use crate::sandbox::{Ran, Sandbox};

/// A workspace with a database and a task queue of its own.
struct Cluster {
    sandbox: Sandbox,
    database: String,
    queue: String,
}

fn psql(url: &str, sql: &str) -> String {
    let flags = ["--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, url];
    let ran = Ran::from(Command::new("psql").args(flags).output().unwrap());
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout
}

impl Cluster {
    fn new(sandbox: Sandbox) -> Self {
        let server = std::env::var("SUPERSTEP_TEST_POSTGRES").expect("run `npm run test:services`");
        let queue = format!("test_{}", new_run_id());
        psql(&format!("{server}/postgres"), &format!("CREATE DATABASE {queue}"));
        Self { sandbox, database: format!("{server}/{queue}"), queue }
    }

    fn start(&self, mut command: Command) -> Process {
        command.env("SUPERSTEP_POSTGRES", &self.database);
        Process::start(command)
    }

    fn server(&self, flags: &[&str]) -> Process {
        let own = ["--workers", &self.queue, "--worker-timeout", "5"];
        self.start(serve(&self.sandbox, &[&own, flags].concat()))
    }

    fn worker(&self, flags: &[&str]) -> Process {
        self.start(self.sandbox.command(&[&["worker", "--queue", &self.queue], flags].concat()))
    }

    fn count(&self, sql: &str) -> i64 {
        psql(&self.database, sql).trim().parse().unwrap()
    }
}

impl Mocks {
    /// How many of the bank's requests had a key that it had seen before.
    fn repeats(&self) -> usize {
        let payments = self.payments.lock().unwrap();
        payments.len() - BTreeSet::from_iter(payments.iter().map(|(key, _)| key)).len()
    }
}

/// Answers the question of a `pay` run, and gives its id once the bank has the request.
async fn begin_paying(caller: &Caller, mocks: &Mocks) -> String {
    let id = caller.start("pay", json!(7)).await;
    let asked = caller.stopped(&id).await;
    let answers = json!({ "answers": { asked["interrupts"][0]["id"].as_str().unwrap(): true } });
    assert_eq!(caller.post(&format!("/runs/{id}/resume"), answers).await.0, 200);
    until(async || mocks.paid() == 1).await;
    id
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_queue_for_a_worker_and_a_waiting_one_holds_none() {
    let mocks = Mocks::start().await;
    mocks.open();
    let cluster = Cluster::new(mocks.workspace("once"));
    let server = cluster.server(&["--max-runs", "3"]);
    let caller = server.caller();
    let mut ids = Vec::new();
    for amount in 1..=3 {
        ids.push(caller.start("pay", json!(amount)).await);
    }
    assert_eq!(caller.get(&format!("/runs/{}", ids[0])).await["status"], "queued");
    assert_eq!(caller.post("/graphs/pay/runs", json!({ "input": 4 })).await.0, 429);
    let cancelled = caller.post(&format!("/runs/{}/cancel", ids[2]), json!({})).await.1;
    assert_eq!(cancelled["status"], "cancelled");

    let _worker = cluster.worker(&["--max-runs", "1"]);
    let (first, second) = (caller.stopped(&ids[0]).await, caller.stopped(&ids[1]).await);
    assert_eq!([&first["status"], &second["status"]], ["waiting", "waiting"]);
    assert_eq!(caller.answer(&second, json!("yes")).await.0, 422);
    assert_eq!(caller.answer(&second, json!(true)).await.1["output"]["amount"], 2);
    let events = caller.follow(&ids[1], None).await.until("status").await;
    assert_eq!(events[entries_in_order(&events) as usize - 1].name, "completed");
    assert_eq!(caller.stopped(&ids[2]).await["status"], "cancelled");
    assert_eq!(mocks.paid(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_run_is_cancelled_and_a_stopping_worker_hands_its_runs_on() {
    let mocks = Mocks::start().await;
    let cluster = Cluster::new(mocks.workspace("once"));
    let (server, worker) = (cluster.server(&[]), cluster.worker(&["--grace", "0"]));
    let caller = server.caller();
    let (dropped, kept) =
        (caller.start("talk", json!("a")).await, caller.start("talk", json!("b")).await);
    until(async || mocks.prompts.lock().unwrap().len() >= 2).await;
    let cancelled = caller.post(&format!("/runs/{dropped}/cancel"), json!({})).await.1;
    assert_eq!(cancelled["status"], "cancelled");
    worker.stop().await;
    assert_eq!(caller.get(&format!("/runs/{kept}")).await["status"], "queued");

    mocks.open();
    let _worker = cluster.worker(&[]);
    assert_eq!(caller.stopped(&kept).await["output"], words("b").concat());
    assert_eq!(caller.stopped(&dropped).await["status"], "cancelled");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_effect_that_a_frozen_worker_began_is_unknown_to_its_successor() {
    let mocks = Mocks::start().await;
    let cluster = Cluster::new(mocks.workspace("once"));
    let (server, frozen) = (cluster.server(&[]), cluster.worker(&[]));
    let caller = server.caller();
    let id = begin_paying(&caller, &mocks).await;
    frozen.signal("STOP");
    mocks.open();

    let _successor = cluster.worker(&[]);
    let asked = caller.stopped(&id).await;
    assert_eq!(asked["interrupts"][0]["reason"], "unknown_outcome");
    let entries = cluster.count("SELECT count(*) FROM superstep.entries");
    frozen.signal("CONT");
    // It ends only when it has dealt with the bank's reply.
    frozen.stop().await;
    assert_eq!(cluster.count("SELECT count(*) FROM superstep.entries"), entries);

    let supplied = json!({ "action": "supply", "result": { "amount": 7 } });
    assert_eq!(caller.answer(&asked, supplied).await.1["output"], json!({ "amount": 7 }));
    assert_eq!(mocks.paid(), 1);
}

/// The example, with `count` orders, of which the odd ones are of high risk. It pays through the
/// bank, as the shop's own table would refuse a second refund whatever the workers did.
fn refund_shop(mocks: &Mocks, count: usize) -> Cluster {
    let sandbox = Sandbox::examples();
    let orders = (0..count).map(|n| {
        let (customer, amount) = if n % 2 == 0 { (1, 1000 + n) } else { (3, 70_000 + n) };
        format!("INSERT INTO orders VALUES ('B-{n}', {customer}, 'home', {amount}, 'paid');\n")
    });
    let seed = std::fs::read_to_string(sandbox.path("shop.sql")).unwrap();
    std::fs::write(sandbox.path("shop.sql"), seed + &String::from_iter(orders)).unwrap();
    assert_eq!(sandbox.human(&["reset", "shop"]).code, Some(0));
    let mut graph = sandbox.read("refund-risk.graph.json");
    let refund = &mut graph["nodes"]["refund"];
    *refund = json!({
        "kind": "http", "method": "POST", "url": format!("{}/pay", mocks.url),
        "body": "{'order_id': start.order_id, 'amount': state.order.amount, 'reason': state.reason}",
        "output": refund["output"], "set": refund["set"], "effect": refund["effect"],
    });
    sandbox.write("refund-risk.graph.json", &graph);
    Cluster::new(sandbox)
}

/// Takes every order through its run, 200 at a time. One in two that asks is approved.
async fn refund_all(caller: &Caller, count: usize) -> Vec<(usize, Value)> {
    let refund = async |n: usize| {
        let input = json!({ "order_id": format!("B-{n}"), "reason": "It arrived damaged." });
        let mut run = caller.stopped(&caller.start("refund-risk", input).await).await;
        if n % 2 == 1 {
            assert_eq!(run["interrupts"][0]["node"], "approve", "{run}");
            run = caller.answer(&run, json!(n % 4 == 1)).await.1;
        }
        (n, run)
    };
    futures::stream::iter(0..count).map(refund).buffer_unordered(200).collect().await
}

fn assert_each_approved_order_was_refunded_once(mocks: &Mocks, runs: &[(usize, Value)]) {
    let mut keys = BTreeMap::<String, BTreeSet<String>>::new();
    for (key, body) in mocks.payments.lock().unwrap().iter() {
        keys.entry(body["order_id"].as_str().unwrap().into()).or_default().insert(key.clone());
    }
    for (n, run) in runs {
        let (order, is_approved) = (format!("B-{n}"), n % 4 != 3);
        assert_eq!(
            run["output"]["stage"],
            if is_approved { "adopted" } else { "validated" },
            "{run}"
        );
        assert_eq!(run["output"]["receipt"]["order_id"], json!(is_approved.then_some(&order)));
        assert_eq!(keys.get(&order).map_or(0, BTreeSet::len), usize::from(is_approved), "{order}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn refunds_go_through_two_workers() {
    let (mocks, count) = (Mocks::start().await, runs_to_make(40));
    mocks.open();
    let cluster = refund_shop(&mocks, count);
    let (server, _workers) = (cluster.server(&[]), [cluster.worker(&[]), cluster.worker(&[])]);
    let began = Instant::now();
    let runs = refund_all(&server.caller(), count).await;
    let took = began.elapsed();
    assert_each_approved_order_was_refunded_once(&mocks, &runs);
    let entries = cluster.count("SELECT count(*) FROM superstep.entries");
    let size = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables";
    let bytes = cluster.count(size);
    eprintln!("{count} refund runs in {took:.1?}: {entries} entries, {bytes} bytes");
}

/// The bank holds its first replies back, so that each fault finds payments under way.
#[tokio::test(flavor = "multi_thread")]
async fn refunds_survive_a_killed_worker_and_a_frozen_one() {
    let (mocks, count) = (Mocks::start().await, runs_to_make(1000));
    let cluster = refund_shop(&mocks, count);
    let start = || cluster.worker(&["--max-runs", "10"]);
    let (server, killed, frozen) = (cluster.server(&[]), start(), start());
    let (caller, began) = (server.caller(), Instant::now());
    let faults = async {
        // Only both workers together can have this many.
        until(async || mocks.paid() >= 20).await;
        drop(killed);
        frozen.signal("STOP");
        mocks.open();
        let replacement = start();
        until(async || mocks.repeats() >= 20).await;
        frozen.signal("CONT");
        replacement
    };
    let (runs, _replacement) = tokio::join!(refund_all(&caller, count), faults);
    let took = began.elapsed();

    assert_each_approved_order_was_refunded_once(&mocks, &runs);
    assert_eq!(caller.get("/runs?status=completed&limit=0").await["total"], count);
    let gaps = "SELECT count(*) FROM superstep.runs
                WHERE last_seq <> (SELECT count(*) FROM superstep.entries WHERE run = n)";
    assert_eq!(cluster.count(gaps), 0);
    frozen.stop().await;
    let repeats = mocks.repeats();
    eprintln!(
        "{count} refund runs with faults in {took:.1?}; {repeats} sent again with their keys"
    );
}
