use std::path::{Path, PathBuf};
use std::sync::Arc;

use superstep_core::*;
use superstep_graph::journal::*;
use superstep_graph::*;
use superstep_store::SqliteStore;

use crate::conformance::{appender, entry, record};

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ré funds/runs.db");
    (folder, path)
}

fn open(path: &Path) -> Arc<SqliteStore> {
    Arc::new(SqliteStore::open(path).unwrap())
}

fn stored_bytes(path: &Path) -> i64 {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    rusqlite::Connection::open(path).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn many_openers_of_a_new_database_all_succeed() {
    let (_folder, path) = scratch();
    std::thread::scope(|threads| {
        for id in 0..16 {
            let path = &path;
            threads.spawn(move || {
                let run = appender(20, |n| n.to_string())
                    .call()
                    .record(open(path), id.to_string())
                    .invoke(0);
                let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
                assert_eq!(runtime.block_on(run).unwrap().completed().unwrap(), 20);
            });
        }
    });
}

#[test]
fn a_file_that_is_not_ours_or_is_newer_is_refused_untouched() {
    let (folder, newer) = scratch();
    open(&newer);
    rusqlite::Connection::open(&newer)
        .unwrap()
        .execute_batch("PRAGMA user_version = 99; PRAGMA wal_checkpoint")
        .unwrap();
    let (shop, text) = (folder.path().join("shop.db"), folder.path().join("notes.txt"));
    rusqlite::Connection::open(&shop).unwrap().execute_batch("CREATE TABLE orders (id)").unwrap();
    std::fs::write(&text, "some notes of mine, long enough to have a header ".repeat(9)).unwrap();
    for (path, why) in
        [(newer, "a newer Superstep"), (shop, "something other than"), (text, "not a database")]
    {
        let before = std::fs::read(&path).unwrap();
        let error = SqliteStore::open(&path).err().unwrap();
        assert!(
            error.message().contains(why) && error.message().contains(path.to_str().unwrap()),
            "{error}"
        );
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}

#[tokio::test]
async fn a_claim_that_was_taken_over_can_write_no_more() {
    let (_folder, path) = scratch();
    let stale = open(&path).create(record("a")).await.unwrap();
    std::fs::remove_dir_all(path.with_extension("db-locks")).unwrap();
    let successor = open(&path).claim("a").await.unwrap();
    successor.append(entry(1, Event::Opened { note: None }));
    successor.sync().await.unwrap();
    stale.append(entry(2, Event::Completed { output: Payload::null() }));
    assert!(stale.sync().await.unwrap_err().message().contains("taken over"));
    assert_eq!(open(&path).entries("a", 0, 9).await.unwrap().len(), 1);
}

#[tokio::test]
async fn no_effect_fires_if_its_intent_cannot_be_written() {
    let (_folder, path) = scratch();
    let store = open(&path);
    let full = "CREATE TRIGGER full BEFORE INSERT ON effects BEGIN SELECT raise(FAIL, 'disk is full'); END";
    rusqlite::Connection::open(&path).unwrap().execute_batch(full).unwrap();
    let pays = map(|(): ()| -> u8 { panic!("it fired") }).effect(Effect::Once);
    let error = Chain::new("pays")
        .then(pays)
        .compile()
        .unwrap()
        .call()
        .record(store, "a")
        .invoke(())
        .await
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Store && error.message().contains("disk is full"),
        "{error:?}"
    );
}

#[tokio::test]
async fn a_large_value_is_stored_once() {
    let (_folder, path) = scratch();
    let flow = (0..20)
        .fold(Chain::new("forward"), |chain, _| chain.then(passthrough()))
        .compile()
        .unwrap();
    flow.call()
        .record(open(&path), "a")
        .invoke("x".repeat(1_000_000))
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert!(stored_bytes(&path) < 1_200_000, "{}", stored_bytes(&path));
}

#[tokio::test]
async fn the_file_grows_with_what_changed() {
    let mut sizes = Vec::new();
    for steps in [200, 2000] {
        let (_folder, path) = scratch();
        let flow = appender(steps, |n| format!("{n:01000}"));
        flow.call().record(open(&path), "a").invoke(0).await.unwrap().completed().unwrap();
        sizes.push(stored_bytes(&path));
    }
    assert!(sizes[1] < 12 * sizes[0], "{sizes:?}");
}
