//! Damaged run databases and saved runs give what was written or a clear error, never anything else.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use rusqlite::Connection;
use superstep_core::{Address, Result};
use superstep_graph::Store;
use superstep_store::SqliteStore;

use crate::formats::run_ids;
use crate::payday::{DATABASE, Payday, newest_fixture};
use crate::{Tally, promptly, seeded, sized};

const PAGE: usize = 4096;
/// Damage to the header or to an index reads as one of the later ones.
const CLEAR: [&str; 6] = [
    "damaged",
    "something other than Superstep runs",
    "a newer Superstep",
    "cannot be opened for writing",
    "there is no run",
    "exactly one run",
];

/// All that a resume depends on, for each run.
type Reading = BTreeMap<String, Result<String>>;

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) -> String {
    let (pages, at) = (bytes.len() / PAGE, rng.usize(..bytes.len()));
    let page = at / PAGE * PAGE;
    let (how, at) = match rng.usize(..8) {
        0 => {
            bytes.truncate(at.max(1));
            ("cut short", at)
        }
        1 => {
            bytes[page..page + PAGE].fill(0);
            ("page zeroed", page)
        }
        2 => {
            let other = rng.usize(..pages) * PAGE;
            bytes.copy_within(other..other + PAGE, page);
            ("page misplaced", page)
        }
        3 => {
            bytes[at..].iter_mut().take(rng.usize(1..200)).for_each(|byte| *byte = rng.u8(..));
            ("noise", at)
        }
        kind => {
            // A page's structure is at its start, and the file's at the start of the first.
            let at = [page + rng.usize(..40), rng.usize(..PAGE), at, at][kind - 4];
            bytes[at] ^= 1 << rng.u8(..8);
            ("bit flipped", at)
        }
    };
    format!("{how} at {at}")
}

async fn read_run(store: &SqliteStore, id: &str) -> Result<String> {
    // Forks and the inspector use this, and may get an earlier step.
    store.checkpoint_after(id, &Address::root(), 1).await.ok();
    let (record, entries) = (store.record(id).await?, store.entries(id, 0, u64::MAX).await?);
    let (now, ledger) = (store.checkpoint(id, u64::MAX).await?, store.ledger(id).await?);
    let mut looked_up = Vec::new();
    if record.turn.is_none() {
        let claim = store.claim(id).await?;
        for line in &ledger {
            looked_up.push(claim.effect(&line.key).await?);
        }
    }
    Ok(format!("{record:?} {entries:?} {now:?} {ledger:?} {looked_up:?}"))
}

async fn read_database(file: PathBuf, ids: Vec<String>) -> Result<Reading> {
    let store = SqliteStore::open(file)?;
    let mut reading = Reading::new();
    for id in ids {
        reading.insert(id.clone(), read_run(&store, &id).await);
    }
    store.runs(0, 99).await?;
    store.turns("chat").await?;
    Ok(reading)
}

async fn read_saved_run(file: PathBuf, _: Vec<String>) -> Result<Reading> {
    let (store, before) = (SqliteStore::open(file.with_extension("db"))?, fs::read(&file)?);
    let imported = store.import_run(&file, None).await;
    assert!(fs::read(&file)? == before, "opening changed the file");
    assert_eq!(store.runs(0, 9).await?.len(), usize::from(imported.is_ok()));
    let id = imported?;
    Ok([(id.clone(), read_run(&store, &id).await)].into())
}

/// Reads each damaged copy of a fixture's file, and compares it with the whole one.
fn try_copies<F>(
    (name, ids): (&str, Vec<String>),
    read: fn(PathBuf, Vec<String>) -> F,
    cases: usize,
    mut damage: impl FnMut(&mut Vec<u8>) -> String,
) -> Tally
where
    F: Future<Output = Result<Reading>> + Send + 'static,
{
    let (whole, mut tally) = (fs::read(newest_fixture().join(name)).unwrap(), Tally::default());
    let read = |case: &str, bytes: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        promptly(case, read(folder.path().join(name), ids.clone()))
    };
    let written = read("whole", &whole).unwrap();
    for _ in 0..cases {
        let mut bytes = whole.clone();
        let case = damage(&mut bytes);
        let reading =
            read(&case, &bytes).unwrap_or_else(|error| [(String::new(), Err(error))].into());
        for (id, run) in &reading {
            match run {
                Ok(run) => {
                    assert!(run == written[id].as_ref().unwrap(), "{case}: `{id}` reads wrongly")
                }
                Err(error) => {
                    assert!(CLEAR.iter().any(|it| error.message().contains(it)), "{case}: {error}")
                }
            }
        }
        tally.add(
            if reading.values().all(Result::is_ok) { "read as written" } else { "clear error" },
            1,
        );
    }
    assert!(tally.of("clear error") > 0);
    tally
}

#[test]
fn a_damaged_database_reads_as_written_or_says_so() {
    let (mut rng, file) = (seeded(), ("runs.db", run_ids()));
    try_copies(file, read_database, sized(12, 500), |bytes| damage(&mut rng, bytes))
        .print("Damaged databases");
}

#[test]
fn a_damaged_saved_run_opens_whole_or_not_at_all() {
    let (mut rng, file) = (seeded(), ("saved.run", Vec::new()));
    try_copies(file, read_saved_run, sized(30, 500), |bytes| damage(&mut rng, bytes))
        .print("Damaged saved runs");
}

#[test]
fn damage_to_the_index_of_a_ledger_hides_no_effect() {
    let payday = Payday::restored(&newest_fixture());
    let (file, sql) =
        (payday.sandbox.path(DATABASE), "SELECT ledger FROM runs WHERE id = 'unknown'");
    let ledger: String =
        Connection::open(&file).unwrap().query_row(sql, [], |row| row.get(0)).unwrap();
    let mut places = places_of(&ledger, &fs::read(file).unwrap());
    try_copies(("runs.db", vec!["unknown".into()]), read_database, places.len(), |bytes| {
        let at = places.pop().unwrap();
        bytes[at] = b'!';
        format!("the ledger's name changed at {at}")
    });
}

fn places_of(text: &str, bytes: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|at| bytes[*at..].starts_with(text.as_bytes())).collect()
}

#[track_caller]
fn assert_resume_says_damaged(payday: &Payday, run: &str) {
    let ran = payday.tell(&format!("resume {run}"));
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(matches!(ran.code, Some(1 | 2)) && said.contains("runs.db: it is damaged"), "{ran:#?}");
    assert_eq!(payday.bank.paid(), [""; 0]);
}

#[test]
fn a_changed_letter_in_what_is_to_be_paid_is_not_paid() {
    let payday = Payday::restored(&newest_fixture());
    let mut bytes = fs::read(payday.sandbox.path(DATABASE)).unwrap();
    places_of("paused close", &bytes).into_iter().for_each(|at| bytes[at] = b'c');
    fs::write(payday.sandbox.path(DATABASE), bytes).unwrap();
    assert_resume_says_damaged(&payday, "paused");
}

#[test]
fn a_run_that_has_lost_rows_is_not_resumed() {
    let of_the_run = "run = (SELECT n FROM runs WHERE id = 'unknown')";
    for loss in [
        "DELETE FROM effects WHERE event LIKE '%intended%'".to_owned(),
        "UPDATE runs SET ledger = (SELECT ledger FROM runs WHERE id = 'done')".to_owned(),
        format!("DELETE FROM entries WHERE {of_the_run} AND seq = 40"),
        format!("DELETE FROM entries WHERE {of_the_run} AND seq > 40"),
        "DROP TABLE snapshots".to_owned(),
        "DROP TABLE runs; CREATE VIEW runs AS WITH RECURSIVE endless (id) AS
         (SELECT 1 UNION ALL SELECT id FROM endless) SELECT id FROM endless"
            .to_owned(),
    ] {
        let payday = Payday::restored(&newest_fixture());
        Connection::open(payday.sandbox.path(DATABASE)).unwrap().execute_batch(&loss).unwrap();
        assert_resume_says_damaged(&payday, "unknown");
    }
}
