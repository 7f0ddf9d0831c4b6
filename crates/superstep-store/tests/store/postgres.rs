//! What only a store that many machines share can get wrong.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use superstep_core::*;
use superstep_graph::journal::*;
use superstep_graph::*;
use superstep_store::PostgresStore;
use tokio::sync::Notify;
use tokio_postgres::NoTls;

use crate::conformance::{entry, is_refused, record};

async fn client(url: &str) -> tokio_postgres::Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// The URL of an empty database on the server that `npm run test:services` starts.
pub(crate) async fn database() -> String {
    let server = std::env::var("SUPERSTEP_TEST_POSTGRES").expect("run `npm run test:services`");
    let name = format!("test_{}", new_run_id());
    let admin = client(&format!("{server}/postgres")).await;
    admin.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
    format!("{server}/{name}")
}

/// Two processes' stores.
async fn two() -> (PostgresStore, PostgresStore, String) {
    let url = database().await;
    let (one, other) = tokio::join!(PostgresStore::connect(&url), PostgresStore::connect(&url));
    (one.unwrap(), other.unwrap(), url)
}

#[tokio::test]
async fn an_owner_that_was_taken_over_can_write_nothing_and_frees_nothing() {
    let (first, second, _) = two().await;
    let stale = first.create(record("a")).await.unwrap();
    assert!(is_refused(second.claim("a").await));
    let successor = second.take_over("a").await.unwrap();

    stale.append(entry(1, Event::Completed { output: Payload::null() }));
    assert!(stale.sync().await.unwrap_err().message().contains("taken over"));
    drop(stale);
    assert_eq!(first.summary("a").await.unwrap().status, Status::Running);

    successor.append(entry(1, Event::Opened { note: None }));
    successor.sync().await.unwrap();
    assert!(matches!(first.entries("a", 0, 9).await.unwrap()[0].event, Event::Opened { .. }));
}

#[tokio::test]
async fn a_stale_owner_cannot_begin_an_effect() {
    let (first, second, _) = two().await;
    let [reached, thawed] = [(); 2].map(|()| Arc::new(Notify::new()));
    let payments = Arc::new(AtomicU32::new(0));
    let (tell, wait, pay) = (reached.clone(), thawed.clone(), payments.clone());
    let freeze = node(move |n: u32, _| {
        let (tell, wait) = (tell.clone(), wait.clone());
        async move {
            tell.notify_one();
            wait.notified().await;
            Ok(n)
        }
    });
    let pay = map(move |_: u32| pay.fetch_add(1, Ordering::SeqCst)).effect(Effect::Once);
    let flow = Chain::new("pays").then(freeze).then(pay).compile().unwrap();
    let stale = tokio::spawn(flow.call().record(Arc::new(first), "a").invoke(0));
    reached.notified().await;

    let _successor = second.take_over("a").await.unwrap();
    thawed.notify_one();
    assert_eq!(stale.await.unwrap().unwrap_err().kind(), ErrorKind::Store);
    assert_eq!(payments.load(Ordering::SeqCst), 0);
    assert!(second.ledger("a").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_claim_is_free_once_its_process_has_lost_its_connections() {
    let (first, second, url) = two().await;
    let _lost = first.create(record("a")).await.unwrap();
    let end =
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks JOIN pg_database ON oid = database
               WHERE locktype = 'advisory' AND datname = current_database()";
    assert_eq!(client(&url).await.execute(end, &[]).await.unwrap(), 1);
    assert_eq!(second.summary("a").await.unwrap().status, Status::Crashed);
    second.claim("a").await.unwrap();

    let _again = first.create(record("b")).await.unwrap();
    assert_eq!(second.summary("b").await.unwrap().status, Status::Running);
}

#[tokio::test]
async fn text_with_nul_in_it_is_kept_and_found() {
    let (store, ..) = two().await;
    let claim = store.create(record("a")).await.unwrap();
    claim.append(entry(1, Event::Stopped { error: Error::msg("bad \0 byte") }));
    claim.sync().await.unwrap();
    let query = RunQuery { text: "\0".into(), ..RunQuery::default() };
    assert_eq!(store.find(&query).await.unwrap().total, 1);
    assert!(is_refused(store.summary("a\0").await));
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let (.., url) = two().await;
    client(&url).await.batch_execute("UPDATE superstep.version SET version = 2").await.unwrap();
    assert!(PostgresStore::connect(&url).await.err().unwrap().message().contains("newer version"));
}
