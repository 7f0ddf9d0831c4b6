//! Finding, threading and removing runs, in every store.

use std::sync::Arc;

use serde_json::json;
use superstep_core::*;
use superstep_graph::journal::*;
use superstep_graph::*;

use crate::conformance::{appender, entry, is_refused, record};

for_every_store!(
    runs_are_found_by_words_and_standing_and_paged,
    of_two_runs_for_one_turn_one_is_refused,
    deleting_and_pruning_spare_waiting_runs_and_a_forks_ledger,
    of_two_runs_that_intend_one_effect_the_second_is_stopped,
    a_step_opens_at_its_own_state_in_a_run_and_in_its_fork,
);

/// Pays for its input, unless that says to ask or to fail.
pub(crate) fn till() -> Runnable<String, String> {
    let mut graph = Graph::new("till");
    let check = graph.add(
        "check",
        try_map(|text: String, ctx| match &*text {
            "ask" => ctx.ask("Sure?"),
            "fail" => Err(Error::msg("Out of STOCK")),
            _ => Ok(text),
        }),
    );
    let pay = graph.add("pay", map(|text: String| format!("paid {text}")).effect(Effect::Once));
    let end = graph.end();
    graph.edge(graph.start(), check).edge(check, pay).edge(pay, end);
    graph.compile().unwrap()
}

async fn fill(store: &Arc<dyn Store>, runs: &[(&str, &str)]) {
    for (id, input) in runs {
        let outcome = till().call().record(store.clone(), *id).invoke((*input).into()).await;
        assert_eq!(outcome.is_err(), *input == "fail");
    }
}

async fn found(store: &Arc<dyn Store>, query: RunQuery) -> (Vec<String>, u64) {
    let RunPage { runs, total } = store.find(&query).await.unwrap();
    (runs.into_iter().map(|run| run.id).collect(), total)
}

async fn runs_are_found_by_words_and_standing_and_paged(store: Arc<dyn Store>) {
    fill(&store, &[("r1", "Émile 100%"), ("r2", "ask"), ("r3", "fail"), ("r4", "Zoë")]).await;
    drop(store.create(record("r5")).await.unwrap());
    let _live = store.create(record("r6")).await.unwrap();
    for (text, expected) in [
        ("éMILE paid", &["r1"][..]),
        ("stock", &["r3"]),
        ("%", &["r1"]),
        ("zoë émile", &[]),
        ("' OR 1", &["r1"][..0]),
    ] {
        assert_eq!(
            found(&store, RunQuery { text: text.into(), ..RunQuery::default() }).await.0,
            expected
        );
    }
    for (standing, expected) in
        [(Standing::Waiting, "r2"), (Standing::Crashed, "r5"), (Standing::Running, "r6")]
    {
        assert_eq!(
            found(&store, RunQuery { standings: vec![standing], ..RunQuery::default() }).await.0,
            [expected]
        );
    }
    let page =
        RunQuery { graph: Some("till".into()), offset: 1, limit: Some(2), ..RunQuery::default() };
    assert_eq!(found(&store, page).await, (vec!["r3".into(), "r2".into()], 4));
    assert_eq!(
        found(&store, RunQuery { started_before: Some(8), ..RunQuery::default() }).await.1,
        2
    );
    assert_eq!(store.graph_names().await.unwrap(), ["g", "till"]);
}

async fn of_two_runs_for_one_turn_one_is_refused(store: Arc<dyn Store>) {
    let turn = |id: &str, number, input: &str| {
        let turn = Turn { thread: "t".into(), number, note: Payload::of(&number).unwrap() };
        till().call().record(store.clone(), id).turn(turn).invoke(input.into())
    };
    assert!(turn("first", 1, "fail").await.is_err());
    let (one, other) = tokio::join!(turn("a", 2, "x"), turn("b", 2, "y"));
    assert_ne!(is_refused(one), is_refused(other));
    let notes = store.turns("t").await.unwrap().into_iter().map(|(_, turn)| turn.note);
    assert_eq!(json!(Vec::from_iter(notes)), json!([1, 2]));
    let [(_, last)] = &store.threads("till", 9).await.unwrap()[..] else { panic!("one thread") };
    assert_eq!(last.number, 2);
    assert!(is_refused(store.claim("first").await));
    assert!(is_refused(store.delete(&["first".into()]).await));
    assert!(store.prune(&Prune { keep: 1, ..Prune::default() }).await.unwrap().is_empty());
    assert_eq!(store.prune(&Prune::default()).await.unwrap().len(), 2);
}

async fn deleting_and_pruning_spare_waiting_runs_and_a_forks_ledger(store: Arc<dyn Store>) {
    let long = "x".repeat(9000);
    fill(&store, &[("paid", &long), ("waits", "ask"), ("failed", "fail"), ("newest", "y")]).await;
    let fork = || till().call().record(store.clone(), "fork");
    fork().fork(Fork::new("paid", 1)).await.unwrap();
    let live = store.create(record("live")).await.unwrap();
    for spared in ["waits", "live", "unknown"] {
        assert!(is_refused(store.delete(&["paid".into(), spared.into()]).await));
    }
    drop(live);

    let rule = Prune { keep: 1, ..Prune::default() };
    assert!(store.prune(&Prune { before: Some(1), ..rule.clone() }).await.unwrap().is_empty());
    assert_eq!(
        store.prune(&Prune { dry_run: true, ..rule.clone() }).await.unwrap(),
        ["failed", "paid"]
    );
    assert_eq!(store.prune(&rule).await.unwrap(), ["failed", "paid"]);
    assert_eq!(found(&store, RunQuery::default()).await.0, ["live", "fork", "newest", "waits"]);
    assert_eq!(
        fork().resume(Resume::new()).await.unwrap().completed().unwrap(),
        format!("paid {long}")
    );

    abandon(&*store, "waits").await.unwrap();
    store.delete(&["waits".into()]).await.unwrap();
}

async fn of_two_runs_that_intend_one_effect_the_second_is_stopped(store: Arc<dyn Store>) {
    let mut synced = Vec::new();
    for id in ["a", "b"] {
        let claim =
            store.create(RunRecord { ledger: "shared".into(), ..record(id) }).await.unwrap();
        let (key, address, request) = ("key".into(), Address::root(), Payload::null());
        let intent = EffectRecord {
            key,
            address,
            effect: Effect::Once,
            request,
            attempts: 1,
            outcome: EffectOutcome::Intended,
        };
        claim.append(entry(1, Event::Effect(intent)));
        synced.push(claim.sync().await.is_ok());
    }
    assert_eq!(synced, [true, false]);
}

async fn a_step_opens_at_its_own_state_in_a_run_and_in_its_fork(store: Arc<dyn Store>) {
    let (flow, root) = (appender(900, |n| n.to_string()), Address::root());
    flow.call().record(store.clone(), "run").invoke(0).await.unwrap().completed().unwrap();
    flow.call().record(store.clone(), "fork").fork(Fork::new("run", 850)).await.unwrap();
    for id in ["run", "fork"] {
        let checkpoint = store.checkpoint_after(id, &root, 800).await.unwrap();
        assert_eq!(checkpoint.state().unwrap()["lines"].as_array().unwrap().len(), 800);
        assert!(store.snapshot(id, checkpoint.seq).await.unwrap().is_some());
    }
    assert_eq!(store.step_seq("fork", &root, 851).await.unwrap(), None);
}
