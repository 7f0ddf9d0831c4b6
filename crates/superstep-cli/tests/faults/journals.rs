//! Journals that are stored intact but make no sense, as a faulty program or server could give.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use superstep_core::ErrorKind;
use superstep_graph::journal::{Archive, Entry};
use superstep_graph::{Report, Store};
use superstep_store::SqliteStore;
use superstep_studio::{Continuation, Driver, Failure, Forking, Place, Prices, Runs};

use crate::payday::{DATABASE, Payday, newest_fixture};
use crate::{Tally, promptly, seeded, sized};

const ORIGINAL: &str = "done";

/// The JSON pointer of everything inside a value.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let inside: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (format!("{at}/{name}"), it)).collect()
        }
        Value::Array(items) => (0..).zip(items).map(|(n, it)| (format!("{at}/{n}"), it)).collect(),
        _ => Vec::new(),
    };
    inside.into_iter().flat_map(|(at, it)| pointers(it, &at).into_iter().chain([at])).collect()
}

/// Replaces one thing in an event, with an odd value or with what another event has there.
fn alter(rng: &mut Rng, events: &mut [Value], at: usize) {
    let Some(pointer) = rng.choice(pointers(&events[at], "")) else { return };
    let odd = match events[at].pointer(&pointer) {
        Some(Value::Number(_)) => json!([0, 1, 99, u32::MAX]),
        Some(Value::String(_)) => {
            json!(["", "/", "#", "@", "end", "start", "é#0/@", "a#4294967295"])
        }
        _ => json!([null, [], {}, true]),
    };
    let others = Vec::from_iter(events.iter().filter_map(|it| it.pointer(&pointer)));
    let choices = if rng.bool() { others } else { odd.as_array().unwrap().iter().collect() };
    let new = rng.choice(choices).cloned();
    events[at].pointer_mut(&pointer).zip(new).into_iter().for_each(|(old, new)| *old = new);
}

/// The journal up to some entry, with a few mistakes, mostly near there.
fn garble(rng: &mut Rng, entries: &[Entry]) -> serde_json::Result<Vec<Entry>> {
    let mut events =
        Vec::from_iter(entries[..rng.usize(9..=entries.len())].iter().map(|it| json!(it.event)));
    for _ in 0..rng.usize(1..=3) {
        let [at, other] = [(); 2].map(|()| (rng.f64().sqrt() * events.len() as f64) as usize);
        match rng.usize(..8) {
            0 => drop(events.remove(at)),
            1 => events.insert(at, events[other].clone()),
            2 => events.swap(at, other),
            _ => alter(rng, &mut events, at),
        }
    }
    let entry = |(seq, event): (u64, Value)| json!({ "seq": seq, "at": seq, "event": event });
    serde_json::from_str(&Value::from_iter((1..).zip(events).map(entry)).to_string())
}

/// Reads a run in every way, then resumes it. Any of that may be refused.
async fn use_run(runs: &Runs, id: &str, mut rng: Rng) -> Result<Report, Failure> {
    let (mut timeline, root) = (runs.timeline(id).await?, Place::default());
    timeline.head();
    let mut failures = Vec::new();
    let steps = timeline.steps().len() as u32;
    for step in [None, Some(rng.u32(..=steps)), Some(steps.saturating_sub(1))] {
        failures.extend(runs.moment(&mut timeline, step, &root).await.err());
        failures.extend(runs.provenance(&timeline, step, &root, &["notes".into()]).await.err());
    }
    failures.extend(runs.compare([ORIGINAL, id], &Prices::default()).await.err());
    failures.extend(runs.inbox().await.err());
    if let Ok(point) = timeline.fork_point(rng.u32(..=steps)) {
        let forking = Forking { point, edits: Vec::new(), current: None, reuse: true };
        failures.extend(runs.dry_run(forking, None).await.err());
    }
    assert!(failures.iter().all(|it| !it.message.contains("panic")), "{failures:?}");
    let (watcher, _happenings) = tokio::sync::mpsc::unbounded_channel();
    runs.resume(id, Continuation::default(), Driver::new(watcher)).await
}

#[test]
fn a_journal_that_makes_no_sense_gives_no_panic_and_no_hang() {
    let (mut rng, mut tally) = (seeded(), Tally::default());
    let payday = Payday::restored(&newest_fixture());
    let store = SqliteStore::open(payday.sandbox.path(DATABASE)).unwrap();
    let runs = Arc::new(Runs::open(store.path()).unwrap());
    let original = promptly("reading", {
        let store = store.clone();
        async move { Archive::of(&store, ORIGINAL).await.unwrap() }
    });
    for case in 0..sized(25, 500) {
        let (mut archive, id) = (original.clone(), format!("garbled {case}"));
        let Ok(entries) = garble(&mut rng, &original.entries) else {
            tally.add("refused as unreadable", 1);
            continue;
        };
        (archive.entries, archive.record.id) = (entries, id.clone());
        let (store, runs, rng) = (store.clone(), Arc::clone(&runs), rng.fork());
        let fate = promptly(&id.clone(), async move {
            if store.restore(archive).await.is_err() {
                return "refused as damaged";
            }
            let fate = match use_run(&runs, &id, rng).await {
                Ok(Report::Failed { error, .. }) if error.kind() == ErrorKind::Panic => {
                    panic!("{error}")
                }
                Ok(Report::Failed { .. }) | Err(_) => "read, and its resume gave an error",
                Ok(_) => "read and resumed",
            };
            runs.abandon(&id).await.ok();
            fate
        });
        tally.add(fate, 1);
    }
    tally.print("Garbled journals");
    assert!(tally.of("refused as damaged") > 0 && tally.of("read and resumed") > 0);
}
