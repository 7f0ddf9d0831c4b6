//! A server and workers, on the PostgreSQL and Temporal that `npm run test:services` starts.

use std::process::Command;

use serde_json::json;
use superstep_graph::new_run_id;

use crate::caller::{Caller, entries_in_order};
use crate::mocks::{Mocks, words};
use crate::process::{Process, serve, until};
use crate::sandbox::{Ran, Sandbox, finish};

/// For a server whose test would otherwise wait long for a worker to be missed.
pub(crate) const IMPATIENT: &[&str] = &["--worker-timeout", "10"];

/// A workspace with a database and a task queue of its own.
pub(crate) struct Cluster {
    pub sandbox: Sandbox,
    pub database: String,
    queue: String,
}

fn psql(url: &str, sql: &str) -> String {
    let flags = ["--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, url];
    let ran = Ran::from(Command::new("psql").args(flags).output().unwrap());
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout
}

impl Cluster {
    pub(crate) fn new(sandbox: Sandbox) -> Self {
        let server = std::env::var("SUPERSTEP_TEST_POSTGRES").expect("run `npm run test:services`");
        let queue = format!("test_{}", new_run_id());
        psql(&format!("{server}/postgres"), &format!("CREATE DATABASE {queue}"));
        Self { sandbox, database: format!("{server}/{queue}"), queue }
    }

    pub(crate) fn server_command(&self, flags: &[&str]) -> Command {
        let mut command = serve(&self.sandbox, &[&["--workers", &self.queue], flags].concat());
        command.env("SUPERSTEP_POSTGRES", &self.database);
        command
    }

    pub(crate) fn server(&self, flags: &[&str]) -> Process {
        Process::start(self.server_command(flags))
    }

    pub(crate) fn worker(&self, flags: &[&str]) -> Process {
        let mut command = self.sandbox.command(&["worker", "--queue", &self.queue]);
        command.args(flags).env("SUPERSTEP_POSTGRES", &self.database);
        Process::start(command)
    }

    pub(crate) fn count(&self, sql: &str) -> i64 {
        psql(&self.database, sql).trim().parse().unwrap()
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
    let (server, frozen) = (cluster.server(IMPATIENT), cluster.worker(&[]));
    let caller = server.caller();
    let id = begin_paying(&caller, &mocks).await;
    frozen.freeze().await;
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

#[test]
fn the_database_is_reached_over_tls_only_if_its_certificate_is_trusted() {
    let cluster = Cluster::new(Sandbox::examples());
    let command = || {
        let mut command = serve(&cluster.sandbox, &["--postgres"]);
        command.env("SUPERSTEP_POSTGRES", format!("{}?sslmode=require", cluster.database));
        command
    };
    finish(command().spawn().unwrap()).assert_refused(&["PostgreSQL", "certificate"]);

    let mut trusting = command();
    trusting.env("SSL_CERT_FILE", std::env::var("SUPERSTEP_TEST_CERTIFICATE").unwrap());
    let _server = Process::start(trusting);
    let others = "SELECT bool_and(ssl)::integer FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                  WHERE datname = current_database() AND application_name <> 'psql'";
    assert_eq!(cluster.count(others), 1);
}
