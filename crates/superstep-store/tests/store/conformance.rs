use std::sync::Arc;

use serde_json::json;
use superstep_core::*;
use superstep_graph::journal::*;
use superstep_graph::*;

/// Runs each of these functions as a test of each store.
macro_rules! for_every_store {
    ($($test:ident),* $(,)?) => {
        mod in_memory {
            $(#[tokio::test] async fn $test() {
                super::$test(std::sync::Arc::new(superstep_graph::MemoryStore::new())).await;
            })*
        }
        mod in_sqlite {
            $(#[tokio::test] async fn $test() {
                let folder = tempfile::tempdir().unwrap();
                let store = superstep_store::SqliteStore::open(folder.path().join("runs.db")).unwrap();
                super::$test(std::sync::Arc::new(store)).await;
            })*
        }
        #[cfg(feature = "postgres")]
        mod in_postgres {
            $(#[tokio::test] async fn $test() {
                let url = crate::postgres::database().await;
                let store = superstep_store::PostgresStore::connect(&url).await.unwrap();
                super::$test(std::sync::Arc::new(store)).await;
            })*
        }
    };
}

for_every_store!(
    a_record_comes_back_as_it_went_in,
    unknown_and_repeated_ids_are_refused,
    entries_come_back_by_range_with_every_value,
    one_claim_at_a_time_and_a_dropped_one_is_free,
    status_follows_the_journal_and_runs_list_newest_first,
    the_ledger_gives_each_keys_latest_record,
    a_checkpoint_from_a_snapshot_equals_one_from_the_start,
    of_two_resumes_at_once_one_wins,
    a_run_keeps_its_graphs_shape,
    a_request_to_cancel_needs_no_claim_and_goes_with_its_run,
);

async fn a_request_to_cancel_needs_no_claim_and_goes_with_its_run(store: Arc<dyn Store>) {
    let flow = Chain::new("g").then(map(|n: u8| n)).compile().unwrap();
    let start = |id| flow.call().record(store.clone(), id).enqueue(1);
    let claims = (start("a").await.unwrap(), start("b").await.unwrap());
    for _ in 0..2 {
        store.request_cancel("a").await.unwrap();
    }
    assert!(store.is_cancel_requested("a").await.unwrap());
    assert!(!store.is_cancel_requested("b").await.unwrap());
    assert_eq!(store.request_cancel("c").await.unwrap_err().kind(), ErrorKind::Refused);

    drop(claims);
    store.delete(&["a".to_owned()]).await.unwrap();
    start("a").await.unwrap();
    assert!(!store.is_cancel_requested("a").await.unwrap());
}

pub(crate) fn record(id: &str) -> RunRecord {
    RunRecord {
        id: id.into(),
        graph: "g".into(),
        started_at: 7,
        ledger: format!("ledger of {id}"),
        shape: payload(json!({})),
        definition: Some(payload(json!("é".repeat(500)))),
        input: Some(Payload::null()),
        state: None,
        source: None,
        parent: None,
        turn: None,
    }
}

fn payload(value: Json) -> Payload {
    Payload::of(&value).unwrap()
}

pub(crate) fn entry(seq: u64, event: Event) -> Entry {
    Entry { seq, at: 100 + seq, event }
}

pub(crate) fn is_refused<T>(result: Result<T>) -> bool {
    result.is_err_and(|error| error.kind() == ErrorKind::Refused)
}

/// Appends `text(n)` to its state `steps` times.
pub(crate) fn appender(steps: u32, text: fn(u32) -> String) -> Runnable<u32, u32> {
    #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
    struct Notes {
        lines: Vec<String>,
    }
    let mut graph = Graph::with_state("appender", Notes::default);
    let add =
        try_map(move |n: u32, ctx| ctx.update(field!(Notes.lines).append(text(n))).map(|()| n + 1));
    let (add, end) = (graph.add("add", add), graph.end());
    graph.edge(graph.start(), add).max_steps(steps);
    graph.branch(add).when(move |n, _| *n < steps, add).otherwise(end);
    graph.compile().unwrap()
}

async fn a_record_comes_back_as_it_went_in(store: Arc<dyn Store>) {
    for id in ["plain", "../it's \"odd\"; 退款"] {
        store.create(record(id)).await.unwrap();
        assert_eq!(format!("{:?}", store.record(id).await.unwrap()), format!("{:?}", record(id)));
    }
}

async fn unknown_and_repeated_ids_are_refused(store: Arc<dyn Store>) {
    let claim = store.create(record("a")).await.unwrap();
    assert!(is_refused(store.create(record("a")).await));
    drop(claim);
    assert!(is_refused(store.create(record("a")).await));
    assert!(is_refused(store.claim("b").await) && is_refused(store.record("b").await));
    assert!(is_refused(store.summary("b").await) && is_refused(store.entries("b", 0, 9).await));
}

async fn entries_come_back_by_range_with_every_value(store: Arc<dyn Store>) {
    let claim = store.create(record("a")).await.unwrap();
    let exact = Payload::from_text("[340282366920938463463374607431768211455,0.1]".into()).unwrap();
    let values = [
        Payload::null(),
        payload(json!("x".repeat(5000))),
        exact,
        payload(json!("x".repeat(5000))),
    ];
    let entries: Vec<Entry> = (1..)
        .zip(values)
        .map(|(seq, note)| entry(seq, Event::Opened { note: Some(note) }))
        .collect();
    entries.iter().for_each(|entry| claim.append(entry.clone()));
    claim.sync().await.unwrap();
    assert_eq!(
        format!("{:?}", store.entries("a", 0, u64::MAX).await.unwrap()),
        format!("{entries:?}")
    );
    assert_eq!(
        format!("{:?}", store.entries("a", 1, 3).await.unwrap()),
        format!("{:?}", &entries[1..3])
    );
}

async fn one_claim_at_a_time_and_a_dropped_one_is_free(store: Arc<dyn Store>) {
    let first = store.create(record("a")).await.unwrap();
    assert!(is_refused(store.claim("a").await));
    first.append(entry(1, Event::Opened { note: None }));
    drop(first);
    let second = store.claim("a").await.unwrap();
    assert!(is_refused(store.claim("a").await));
    second.append(entry(2, Event::Opened { note: None }));
    second.sync().await.unwrap();
    assert_eq!(store.summary("a").await.unwrap().last_seq, 2);
}

async fn status_follows_the_journal_and_runs_list_newest_first(store: Arc<dyn Store>) {
    let endings = [
        Event::Opened { note: None },
        Event::Suspended { interrupts: Vec::new() },
        Event::Stopped { error: Error::msg("no") },
        Event::Completed { output: Payload::null() },
    ];
    for (id, event) in ["a", "b", "c", "d"].into_iter().zip(endings) {
        let claim = store.create(record(id)).await.unwrap();
        claim.append(entry(1, event));
        claim.sync().await.unwrap();
    }
    let _live = store.create(record("e")).await.unwrap();
    let statuses: Vec<Status> =
        store.runs(0, u64::MAX).await.unwrap().iter().map(|run| run.status).collect();
    assert_eq!(
        statuses,
        [Status::Running, Status::Completed, Status::Failed, Status::Interrupted, Status::Crashed]
    );
    let [page] = &store.runs(1, 1).await.unwrap()[..] else { panic!("one run") };
    assert_eq!((&*page.id, page.started_at, page.updated_at), ("d", 7, 101));
}

async fn the_ledger_gives_each_keys_latest_record(store: Arc<dyn Store>) {
    let (claim, other) =
        (store.create(record("a")).await.unwrap(), store.create(record("b")).await.unwrap());
    let done = EffectOutcome::Done {
        result: payload(json!("r".repeat(900))),
        supplied: false,
        kept: None,
    };
    for (seq, outcome) in [(1, EffectOutcome::Intended), (2, done)] {
        let (key, address, request) = ("key".into(), Address::root(), payload(json!(5)));
        let record =
            EffectRecord { key, address, effect: Effect::Once, request, attempts: 1, outcome };
        claim.append(entry(seq, Event::Effect(record.clone())));
        claim.sync().await.unwrap();
        assert_eq!(json!(claim.effect("key").await.unwrap()), json!(record));
    }
    assert!(
        claim.effect("other").await.unwrap().is_none()
            && other.effect("key").await.unwrap().is_none()
    );
}

async fn a_checkpoint_from_a_snapshot_equals_one_from_the_start(store: Arc<dyn Store>) {
    appender(900, |n| n.to_string())
        .call()
        .record(store.clone(), "a")
        .invoke(0)
        .await
        .unwrap()
        .completed()
        .unwrap();
    let mut replayed = Checkpoint::default();
    for entry in store.entries("a", 0, u64::MAX).await.unwrap() {
        replayed.apply(&entry).unwrap();
        if entry.seq % 256 < 2 {
            assert_eq!(json!(store.checkpoint("a", entry.seq).await.unwrap()), json!(replayed));
        }
    }
    assert!(
        store.snapshot("a", 1000).await.unwrap().is_none()
            && store.snapshot("a", 2000).await.unwrap().is_some()
    );
    assert_eq!(replayed.state().unwrap()["lines"].as_array().unwrap().len(), 900);
}

async fn of_two_resumes_at_once_one_wins(store: Arc<dyn Store>) {
    let flow =
        Chain::new("asks").then(ask::<u8, u8>(|_, _| Ok("How many?".into()))).compile().unwrap();
    let call = || flow.call().record(store.clone(), "a");
    let asked = call().invoke(0).await.unwrap();
    let resume = |n: u8| call().resume(Resume::new().answer(&asked.interrupts()[0].id, n));
    let (first, second) = tokio::join!(resume(1), resume(2));
    assert!(first.is_ok() != second.is_ok());
    assert!(is_refused(first.and(second)));
}

async fn a_run_keeps_its_graphs_shape(store: Arc<dyn Store>) {
    let flow =
        Chain::new("outer").then_as("sub", appender(1, |_| String::new())).compile().unwrap();
    flow.call().record(store.clone(), "a").invoke(0).await.unwrap().completed().unwrap();
    let shape: Shape = store.record("a").await.unwrap().shape.parse().unwrap();
    assert_eq!(shape, flow.shape());
    assert_eq!(
        json!(shape.nodes[0].graphs[0].branches),
        json!([{ "from": "add", "targets": ["add", "end"] }])
    );
}
