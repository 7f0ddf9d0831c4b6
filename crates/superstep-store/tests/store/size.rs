//! The room that runs take, and runs as files.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use superstep_core::*;
use superstep_graph::journal::*;
use superstep_graph::*;
use superstep_store::SqliteStore;

use crate::conformance::is_refused;
use crate::keeping::till;

fn open(folder: &Path, name: &str) -> Arc<SqliteStore> {
    Arc::new(SqliteStore::open(folder.join(name)).unwrap())
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).unwrap().len()
}

/// The first `turns` messages of a conversation, each a different kilobyte.
fn conversation(turns: u32) -> Vec<String> {
    let word = |n: u32| format!("{:08x}é", n.wrapping_mul(2_654_435_761));
    (0..turns).map(|turn| (0..100).map(|n| word(turn * 100 + n)).collect()).collect()
}

/// Sends a model the whole conversation on each turn.
async fn converse(store: &Arc<SqliteStore>, id: &str, turns: u32) {
    let said = Arc::new(conversation(turns));
    let mut graph = Graph::<u32, u32>::new("chat");
    let turn = graph.add(
        "turn",
        node(move |n: u32, ctx: Ctx| {
            let request = said[..=n as usize].to_vec();
            async move {
                ctx.span(Work::new(Component::Model, "m"), request, |_, _| async { Ok(n + 1) })
                    .await
            }
        }),
    );
    let end = graph.end();
    graph.edge(graph.start(), turn).max_steps(turns);
    graph.branch(turn).when(move |n, _| *n < turns, turn).otherwise(end);
    graph
        .compile()
        .unwrap()
        .call()
        .record(store.clone(), id)
        .invoke(0)
        .await
        .unwrap()
        .completed()
        .unwrap();
}

#[tokio::test]
async fn a_conversation_is_stored_once_however_often_it_is_sent_and_reads_back_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (store, saved) = (open(folder.path(), "runs.db"), folder.path().join("chat.run.db"));
    converse(&store, "chat", 150).await;
    store.save_run("chat", &saved).await.unwrap();
    // The requests add up to 11 MB.
    assert!(size(&saved) < 1_100_000, "{} bytes", size(&saved));

    let calls = Recording::of(&store.entries("chat", 0, u64::MAX).await.unwrap()).calls;
    let (request, expected) =
        (calls[149].request.as_ref().unwrap(), Payload::of(&conversation(150)).unwrap());
    assert_eq!((request.size(), request.start(2001)), (expected.size(), expected.start(2001)));
    assert!(request.as_str() == expected.as_str());
}

#[tokio::test]
async fn deleting_a_run_returns_its_room_and_leaves_the_pieces_that_others_share() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path(), "runs.db");
    let taken = || size(store.path()) + size(&folder.path().join("runs.db-wal"));
    converse(&store, "long", 120).await;
    converse(&store, "short", 10).await;
    let before = taken();
    store.delete(&["long".into()]).await.unwrap();
    assert!(taken() * 4 < before, "{before} bytes became {}", taken());

    let calls = Recording::of(&store.entries("short", 0, u64::MAX).await.unwrap()).calls;
    assert_eq!(
        calls[9].request.as_ref().unwrap().parse::<Vec<String>>().unwrap(),
        conversation(10)
    );
}

#[tokio::test]
async fn a_saved_run_opens_elsewhere_and_asks_before_it_fires_what_the_original_might() {
    let folder = tempfile::tempdir().unwrap();
    let (here, there) = (open(folder.path(), "here.db"), open(folder.path(), "there.db"));
    let outcome =
        till().call().record(here.clone(), "run").break_before("pay").invoke("x".into()).await;
    assert_eq!(outcome.unwrap().interrupts().len(), 1);
    let saved = folder.path().join("ré fund.run.db");
    here.save_run("run", &saved).await.unwrap();
    here.save_run("run", &saved).await.unwrap();

    assert_eq!(there.import_run(&saved, None).await.unwrap(), "run");
    assert!(is_refused(there.import_run(&saved, None).await));
    assert_eq!(there.import_run(&saved, Some("again".into())).await.unwrap(), "again");
    assert_eq!(there.summary("run").await.unwrap().standing, Standing::Paused);
    let outcome = till().call().record(there, "run").resume(Resume::new()).await.unwrap();
    assert_eq!(outcome.interrupts()[0].reason, Reason::Confirm);
}

#[tokio::test]
async fn saving_replaces_no_other_file_and_importing_changes_none() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path(), "runs.db");
    till()
        .call()
        .record(store.clone(), "run")
        .invoke("x".into())
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert!(is_refused(store.save_run("run", store.path()).await));
    let notes = folder.path().join("notes.txt");
    assert!(store.import_run(&notes, None).await.is_err() && !notes.exists());
    for text in ["", "not a run"] {
        fs::write(&notes, text).unwrap();
        assert!(store.import_run(&notes, None).await.is_err());
        assert!(is_refused(store.save_run("run", &notes).await));
        assert_eq!(fs::read_to_string(&notes).unwrap(), text);
    }
}
