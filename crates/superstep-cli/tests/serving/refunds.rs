//! The refund example under load, on two workers.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Instant;

use futures::StreamExt;
use serde_json::{Value, json};

use crate::caller::Caller;
use crate::cluster::{Cluster, IMPATIENT};
use crate::mocks::Mocks;
use crate::process::{Process, runs_to_make, until};
use crate::sandbox::Sandbox;

impl Mocks {
    fn requests_for(&self, n: usize) -> Vec<(String, Value)> {
        let (payments, order) = (self.payments.lock().unwrap(), format!("B-{n}"));
        payments.iter().filter(|(_, body)| body["order_id"] == order).cloned().collect()
    }

    /// How many of the bank's requests had a key that it had seen before.
    fn repeats(&self) -> usize {
        let payments = self.payments.lock().unwrap();
        payments.len() - BTreeSet::from_iter(payments.iter().map(|(key, _)| key)).len()
    }
}

/// The example, with `count` orders, of which the odd ones are of high risk. It pays through the
/// bank, as the shop's own table would refuse a second refund whatever the workers did.
/// `refund-once` is the same for a bank that would pay every request, whatever its key.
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
    graph["name"] = json!("refund-once");
    graph["nodes"]["refund"]["effect"] = json!("once");
    sandbox.write("refund-once.graph.json", &graph);
    Cluster::new(sandbox)
}

fn is_sent_once(n: usize) -> bool {
    n % 8 < 4
}

fn is_approved(n: usize) -> bool {
    n % 4 != 3
}

/// Starts the runs and answers them, as a shop's own program and its staff would.
struct Clerk<'a> {
    caller: Caller,
    mocks: &'a Mocks,
    /// How many payments it has had to look up at the bank.
    doubts: Cell<usize>,
}

impl<'a> Clerk<'a> {
    fn new(server: &Process, mocks: &'a Mocks) -> Self {
        Self { caller: server.caller(), mocks, doubts: Cell::new(0) }
    }

    /// Takes every order through its run, 200 at a time, and checks how each ended.
    async fn refund_all(&self, count: usize) {
        let runs = futures::stream::iter(0..count).map(async |n| (n, self.refund(n).await));
        let runs: Vec<_> = runs.buffer_unordered(200).collect().await;
        for (n, run) in runs {
            let (order, is_approved) = (format!("B-{n}"), is_approved(n));
            let stage = if is_approved { "adopted" } else { "validated" };
            assert_eq!(run["output"]["stage"], stage, "{run}");
            assert_eq!(run["output"]["receipt"]["order_id"], json!(is_approved.then_some(&order)));
            let mut keys = Vec::from_iter(self.mocks.requests_for(n).into_iter().map(|it| it.0));
            if !is_sent_once(n) {
                keys.dedup();
            }
            assert_eq!(keys.len(), usize::from(is_approved), "{order}");
        }
    }

    async fn refund(&self, n: usize) -> Value {
        let graph = if is_sent_once(n) { "refund-once" } else { "refund-risk" };
        let input = json!({ "order_id": format!("B-{n}"), "reason": "It arrived damaged." });
        let mut run = self.caller.stopped(&self.caller.start(graph, input).await).await;
        if n % 2 == 1 {
            assert_eq!(run["interrupts"][0]["node"], "approve", "{run}");
            run = self.caller.answer(&run, json!(is_approved(n))).await.1;
        }
        if is_sent_once(n) && run["interrupts"][0]["reason"] == "unknown_outcome" {
            self.doubts.update(|doubts| doubts + 1);
            let (_, receipt) = self.mocks.requests_for(n).remove(0);
            run =
                self.caller.answer(&run, json!({ "action": "supply", "result": receipt })).await.1;
        }
        run
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn refunds_go_through_two_workers() {
    let (mocks, count) = (Mocks::start().await, runs_to_make(40));
    mocks.open();
    let cluster = refund_shop(&mocks, count);
    let (server, _workers) = (cluster.server(&[]), [cluster.worker(&[]), cluster.worker(&[])]);
    let began = Instant::now();
    Clerk::new(&server, &mocks).refund_all(count).await;
    let took = began.elapsed();
    let entries = cluster.count("SELECT count(*) FROM superstep.entries");
    let size = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables";
    let bytes = cluster.count(size);
    eprintln!("{count} refund runs in {took:.1?}: {entries} entries, {bytes} bytes");
}

/// Part of the way through, the bank holds its replies back until each worker has ten payments
/// under way and no room for more. The faults come then.
#[tokio::test(flavor = "multi_thread")]
async fn refunds_survive_a_killed_worker_and_a_frozen_one() {
    let (mocks, count) = (Mocks::start().await, runs_to_make(1000));
    mocks.open();
    let cluster = refund_shop(&mocks, count);
    let start = || cluster.worker(&["--max-runs", "10"]);
    let (server, killed, frozen) = (cluster.server(IMPATIENT), start(), start());
    let (clerk, began) = (Clerk::new(&server, &mocks), Instant::now());
    let faults = async {
        until(async || mocks.paid() >= count / 4).await;
        mocks.is_open.send_replace(false);
        until(async || mocks.is_open.receiver_count() >= 20).await;
        drop(killed);
        frozen.freeze().await;
        mocks.open();
        let replacement = start();
        until(async || mocks.repeats() + clerk.doubts.get() >= 20).await;
        frozen.signal("CONT");
        replacement
    };
    let ((), _replacement) = tokio::join!(clerk.refund_all(count), faults);
    let took = began.elapsed();

    assert_eq!(clerk.caller.get("/runs?status=completed&limit=0").await["total"], count);
    let gaps = "SELECT count(*) FROM superstep.runs
                WHERE last_seq <> (SELECT count(*) FROM superstep.entries WHERE run = n)";
    assert_eq!(cluster.count(gaps), 0);
    frozen.stop().await;
    let (repeats, doubts) = (mocks.repeats(), clerk.doubts.get());
    let refunds = mocks.paid() - repeats;
    assert_eq!(refunds, (0..count).filter(|n| is_approved(*n)).count());
    eprintln!(
        "{count} runs with faults in {took:.1?}: {refunds} refunds, {repeats} sent again with \
         their keys, {doubts} looked up"
    );
}
