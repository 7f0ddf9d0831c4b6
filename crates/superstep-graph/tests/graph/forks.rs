//! Forks: their history, their edits, the ledger that they share, and what they reuse.

use serde_json::json;
use superstep_core::*;
use superstep_graph::journal::{EffectOutcome, Standing};
use superstep_graph::*;

use crate::support::*;

/// Asks a model, then pays the state's score unless that is 0. The log has each call.
fn shop(log: &Log) -> Stored<Json, Json> {
    let (asked, paid) = (log.clone(), log.clone());
    let think = node(move |input: Json, ctx: Ctx| {
        let log = asked.clone();
        let reply = move |input, _| async move {
            log.add("model");
            Ok(input)
        };
        async move { ctx.span(Work::new(Component::Model, "m"), input, reply).await }
    });
    let pay = node(move |_: Json, ctx: Ctx| {
        let log = paid.clone();
        let send = move |amount: u64, _| {
            log.add(format!("pay {amount}"));
            async move { Ok(json!({ "paid": amount })) }
        };
        async move {
            match ctx.state::<Json>()?["score"].as_u64().unwrap() {
                0 => Ok(json!("nothing")),
                amount => ctx.effect(Effect::Once, amount, send).await,
            }
        }
    });
    Stored::of(&scored([("rate", score(5)), ("think", think), ("pay", pay)]))
}

fn named(run: &Stored<Json, Json>, id: &str) -> Call<Json, Json> {
    run.flow.call().record(run.store.clone(), id)
}

fn rescored(score: u32) -> Fork {
    Fork::new("run", 1).edit(Resume::new().patch_state(json!({ "score": score })))
}

async fn run_fork(run: &Stored<Json, Json>, id: &str, fork: Fork) -> Outcome<Json> {
    named(run, id).fork(fork).await.unwrap();
    let replay = Replay::for_fork(&*run.store, id).await.unwrap();
    named(run, id).replay(replay).resume(Resume::new()).await.unwrap()
}

async fn choose(run: &Stored<Json, Json>, id: &str, asked: &Outcome<Json>, choice: Json) -> Json {
    named(run, id)
        .resume(answer(&asked.interrupts()[0], choice))
        .await
        .unwrap()
        .completed()
        .unwrap()
}

#[tokio::test]
async fn a_fork_reuses_a_done_effect_and_when_told_to_the_models_reply() {
    let log = Log::default();
    let run = shop(&log);
    let output = run.call().invoke(json!(1)).await.unwrap().completed().unwrap();
    assert_eq!(run_fork(&run, "same", Fork::new("run", 0)).await.completed().unwrap(), output);
    assert_eq!(log.lines(), ["model", "pay 5"]);

    named(&run, "fresh").fork(Fork::new("same", 1)).await.unwrap();
    let summary = run.store.summary("fresh").await.unwrap();
    assert_eq!((summary.standing, &*summary.parent.unwrap().id), (Standing::Paused, "same"));
    assert_eq!(
        only_pause(named(&run, "fresh").break_before("think").resume(Resume::new()).await).1.before,
        ["think"]
    );
    assert_eq!(
        named(&run, "fresh").resume(Resume::new()).await.unwrap().completed().unwrap(),
        output
    );

    let other = Fork::new("run", 1).edit(Resume::new().set_input(
        Address::root(),
        "think",
        "rate",
        json!(2),
    ));
    run_fork(&run, "other", other).await.completed().unwrap();
    assert_eq!(log.lines(), ["model", "pay 5", "model", "model"]);
}

#[tokio::test]
async fn a_fork_asks_before_it_fires_and_the_original_then_sees_the_conflict() {
    let log = Log::default();
    let run = shop(&log);
    waiting(run.call().break_before("pay").invoke(json!(1)).await);
    let asked = run_fork(&run, "fork", rescored(9)).await;
    let confirm = &asked.interrupts()[0];
    assert_eq!((confirm.reason, &confirm.info["request"]), (Reason::Confirm, &json!(9)));
    assert_eq!(log.lines(), ["model"]);
    assert_eq!(
        choose(&run, "fork", &asked, json!({ "action": "send" })).await,
        json!({ "paid": 9 })
    );

    let asked = run.resume(Resume::new()).await.unwrap();
    let conflict = &asked.interrupts()[0];
    assert_eq!(
        (conflict.reason, json!([conflict.info["done"], conflict.info["request"]])),
        (Reason::Conflict, json!([9, 5]))
    );
    choose(&run, "run", &asked, json!({ "action": "send" })).await;
    // Both requests are now done, so neither needs asking about.
    for (id, score) in [("nine", 9), ("five", 5)] {
        assert_eq!(
            run_fork(&run, id, rescored(score)).await.completed().unwrap(),
            json!({ "paid": score })
        );
    }
    assert_eq!(log.lines(), ["model", "pay 9", "pay 5"]);
}

#[tokio::test]
async fn a_stand_in_result_fires_nothing_and_does_not_count_as_done() {
    let log = Log::default();
    let run = shop(&log);
    waiting(run.call().break_before("pay").invoke(json!(1)).await);
    let asked = run_fork(&run, "fork", Fork::new("run", 2)).await;
    assert_eq!(
        choose(&run, "fork", &asked, json!({ "action": "supply", "result": "made up" })).await,
        "made up"
    );
    assert!(run.store.ledger("run").await.unwrap().is_empty());
    assert_eq!(run.finish(Resume::new()).await, json!({ "paid": 5 }));
    let [line] = &run.store.ledger("fork").await.unwrap()[..] else { panic!("one line") };
    assert!(matches!(line.outcome, EffectOutcome::Done { supplied: false, .. }));
}

#[tokio::test]
async fn a_run_told_to_confirm_its_effects_still_asks_after_a_resume() {
    let log = Log::default();
    let run = shop(&log);
    waiting(run.call().confirm_effects().break_before("pay").invoke(json!(1)).await);
    assert_eq!(waiting(run.resume(Resume::new()).await)[0].reason, Reason::Confirm);
    assert_eq!(log.lines(), ["model"]);
}

#[tokio::test]
async fn a_fork_from_inside_a_subgraph_edits_its_state_and_finishes_the_outer_graph() {
    let inner = scored([("rate", score(5)), ("read", read_score())]).compile().unwrap();
    let run = Stored::of(&scored([("sub", node(inner)), ("wrap", map(|it: Json| json!([it])))]));
    run.call().invoke(json!(1)).await.unwrap().completed().unwrap();
    let edit = Resume::new().patch_state_at("sub#1".into(), json!({ "score": 6 }));
    let fork = Fork::new("run", 1).inside("sub#1".into()).edit(edit);
    assert_eq!(run_fork(&run, "fork", fork).await.completed().unwrap(), json!([6]));
}

#[tokio::test(start_paused = true)]
async fn a_fork_of_a_dag_leaves_out_later_steps_that_a_quicker_path_had_done() {
    let log = Log::default();
    let slow = delay(std::time::Duration::from_secs(1)).output_key("slow");
    let run = Stored::of(&drawn_with(
        Mode::Dag,
        "start>slow start>a a>b b>end slow>end",
        &log,
        [("slow", slow)],
    ));
    let output = run.call().invoke(json!(1)).await.unwrap().completed().unwrap();
    assert_eq!(run_fork(&run, "fork", Fork::new("run", 1)).await.completed().unwrap(), output);
    assert_eq!(log.lines(), ["a", "b", "b"]);
}

#[tokio::test]
async fn a_wrong_fork_is_refused_and_stores_nothing() {
    let run = shop(&Log::default());
    run.call().invoke(json!(1)).await.unwrap().completed().unwrap();
    let misfit = Fork::new("run", 1).edit(Resume::new().set_state_at(Address::root(), json!(4)));
    for (id, fork) in [
        ("f", Fork::new("run", 4)),
        ("f", Fork::new("gone", 0)),
        ("f", misfit),
        ("run", rescored(1)),
        (" ", rescored(1)),
    ] {
        assert_eq!(failure(named(&run, id).fork(fork).await).kind(), ErrorKind::Refused);
    }
    assert_eq!(run.store.runs(0, 9).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_preview_says_what_would_become_of_each_call_and_makes_none() {
    let log = Log::default();
    let run = shop(&log);
    let fates = async |fork, reuse| {
        let preview = named(&run, "").preview_fork(fork, reuse).await.unwrap();
        Vec::from_iter(preview.calls.iter().map(|call| call.fate))
    };
    waiting(run.call().break_before("pay").invoke(json!(1)).await);
    assert_eq!(fates(rescored(5), true).await, [Fate::Reused, Fate::Fires]);
    run.finish(Resume::new()).await;
    assert_eq!(fates(rescored(5), false).await, [Fate::Live, Fate::Reused]);
    assert_eq!(fates(rescored(6), true).await, [Fate::Reused, Fate::Conflicts]);
    assert_eq!(fates(rescored(0), true).await, [Fate::Reused, Fate::NotReached]);
    assert_eq!((log.lines().len(), run.store.runs(0, 9).await.unwrap().len()), (2, 1));
}

#[tokio::test]
async fn a_tool_call_is_reused_only_if_it_made_no_use_of_the_run() {
    let log = Log::default();
    let tool = |name: &'static str| {
        let log = log.clone();
        node(move |input: Json, ctx: Ctx| {
            let log = log.clone();
            async move {
                let call = |input| async {
                    log.add(name);
                    if name == "stateful" { ctx.state::<Json>().map(|_| input) } else { Ok(input) }
                };
                ctx.tool_call(input, call).await
            }
        })
    };
    let run = Stored::of(&scored([("a", tool("plain")), ("b", tool("stateful"))]));
    run.call().invoke(json!(1)).await.unwrap().completed().unwrap();
    run_fork(&run, "fork", Fork::new("run", 0)).await.completed().unwrap();
    assert_eq!(log.lines(), ["plain", "stateful", "stateful"]);
}
