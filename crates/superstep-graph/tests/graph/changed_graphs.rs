//! Resuming and forking with a graph other than the one that a run began on.

use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// A run of `start>a a>b b>end`, paused before `b`, and a way to call it with other edges.
async fn paused(mode: Mode) -> (Stored<Json, Json>, impl Fn(&str) -> Call<Json, Json>) {
    let run = Stored::of(&drawn(mode, "start>a a>b b>end", &Log::default()));
    waiting(run.call().definition(json!("old")).break_before("b").invoke(json!(1)).await);
    let store = run.store.clone();
    (run, move |edges: &str| {
        drawn(mode, edges, &Log::default()).compile().unwrap().call().record(store.clone(), "run")
    })
}

#[tokio::test]
async fn a_change_ahead_of_the_run_is_taken_up_when_asked_for_and_stays() {
    for mode in [Mode::Pregel, Mode::Dag] {
        let ((run, call), edges) = (paused(mode).await, "start>a a>b b>c c>end");
        assert_eq!(call(edges).incompatibilities(None).await.unwrap(), []);
        assert_has(failure(call(edges).resume(Resume::new()).await), "have changed since");
        waiting(
            call(edges)
                .definition(json!("new"))
                .break_before("c")
                .resume(Resume::new().on_changed_graph())
                .await,
        );
        assert_eq!(json!(run.store.record("run").await.unwrap().definition), "new");
        let output = call(edges).resume(Resume::new()).await.unwrap().completed().unwrap();
        assert_eq!(output, json!({ "c": { "b": { "a": 1 } } }));
    }
}

#[tokio::test]
async fn a_change_where_the_run_stands_is_named_and_refused_but_an_earlier_fork_goes_on() {
    for (mode, edges, why) in [
        (Mode::Pregel, "start>a a>c c>end", "`b` runs next, and is gone"),
        (Mode::Pregel, "start>a a>c c>b b>end", "reached another way"),
        (Mode::Dag, "start>a a>b a>c b>end c>end", "`c` now takes a value from `a`"),
    ] {
        let (run, call) = paused(mode).await;
        let found = call(edges).incompatibilities(None).await.unwrap();
        assert_has(Vec::from_iter(found.iter().filter(|it| it.blocks)), why);
        let before = run.events().await.len();
        assert_has(failure(call(edges).resume(Resume::new().on_changed_graph()).await), why);
        assert_eq!(run.events().await.len(), before);

        let (fork, named) = (Fork::new("run", 0), || call(edges).record(run.store.clone(), "fork"));
        assert_eq!(call(edges).incompatibilities(Some(&fork)).await.unwrap(), []);
        named().fork(fork.on_changed_graph()).await.unwrap();
        assert_has(named().resume(Resume::new()).await.unwrap().completed().unwrap(), "\"c\"");
    }
}

#[tokio::test]
async fn a_new_state_field_starts_with_its_initial_value() {
    let run = Stored::of(&scored([("rate", score(5)), ("read", read_score())]));
    waiting(run.call().break_before("read").invoke(json!(1)).await);
    let mut graph = Loose::with_state("scored", || json!({ "score": 0, "limit": 50 }));
    let read = try_map(|_: Json, ctx| Ok(Json::clone(&*ctx.state()?)));
    let (rate, read) = (graph.add("rate", score(5)), graph.add("read", read));
    let end = graph.end();
    graph.edge(graph.start(), rate).edge(rate, read).edge(read, end);
    let call = || graph.compile().unwrap().call().record(run.store.clone(), "run");
    assert_has(call().incompatibilities(None).await.unwrap(), "`limit` starts as 50");
    let output = call().resume(Resume::new().on_changed_graph()).await.unwrap().completed();
    assert_eq!(output.unwrap(), json!({ "score": 5, "limit": 50 }));
}

#[tokio::test]
async fn an_effect_that_has_moved_is_asked_about_rather_than_repeated() {
    let pay = || passthrough::<Json>().effect(Effect::Once);
    let run = Stored::of(&scored([("pay", pay()), ("wait", passthrough())]));
    waiting(run.call().break_before("wait").invoke(json!(1)).await);
    let moved = scored([("pay", passthrough()), ("wait", passthrough()), ("pay_later", pay())]);
    let call = moved.compile().unwrap().call().record(run.store.clone(), "run");
    assert_eq!(
        waiting(call.resume(Resume::new().on_changed_graph()).await)[0].reason,
        Reason::Confirm
    );
}

#[tokio::test]
async fn a_fork_from_before_its_parent_changed_graphs_is_checked_too() {
    let ((run, call), edges) = (paused(Mode::Pregel).await, "start>first first>a a>b b>end");
    call(edges).resume(Resume::new().on_changed_graph()).await.unwrap().completed().unwrap();
    let forked = call(edges).record(run.store.clone(), "fork").fork(Fork::new("run", 0)).await;
    assert_has(failure(forked), "`a` runs next");
}
