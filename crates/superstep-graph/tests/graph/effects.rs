use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

use std::time::Duration;

use crate::state::{Tally, tallied};

#[derive(Clone, Copy)]
enum Reply {
    Fine,
    Lost,
    Refused,
    Never,
}

/// Pays the state's count, logging `amount key`. The nth request gets the nth reply.
fn pay(sent: &Log, effect: Effect, replies: &'static [Reply]) -> NodeDef<String, String> {
    let sent = sent.clone();
    node(move |_: String, ctx: Ctx| {
        let sent = sent.clone();
        let send = move |amount: u32, key: String| {
            let reply = replies.get(sent.lines().len()).copied().unwrap_or(Reply::Fine);
            sent.add(format!("{amount} {key}"));
            async move {
                match reply {
                    Reply::Fine => Ok(format!("paid {amount}")),
                    Reply::Lost => Err(Error::msg("connection lost")),
                    Reply::Refused => Err(Error::msg("connection refused").definite()),
                    Reply::Never => std::future::pending().await,
                }
            }
        };
        async move { ctx.effect(effect, ctx.state::<Tally>()?.count, send).await }
    })
}

fn stored(body: NodeDef<String, String>) -> Stored<String, String> {
    Stored::of(&tallied(true, [("pay", body)]).0)
}

fn then_ask(body: NodeDef<String, String>) -> NodeDef<String, String> {
    body.map_output(|receipt, ctx| ctx.ask::<bool>("Seen?").map(|_| receipt))
}

#[tokio::test]
async fn a_finished_effect_never_fires_again() {
    let sent = Log::default();
    let run = stored(then_ask(pay(&sent, Effect::Once, &[])));
    let asked = run.wait("").await;
    assert_eq!(run.finish(answer(&asked[0], true)).await, "paid 0 0 ");
    assert_eq!(sent.lines().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_idempotent_effect_is_sent_again_with_the_same_key() {
    let sent = Log::default();
    let flow = tallied(true, [("pay", pay(&sent, Effect::Idempotent, &[Reply::Lost]).retry(2))])
        .0
        .compile()
        .unwrap();
    flow.invoke(String::new()).await.unwrap();
    flow.invoke(String::new()).await.unwrap();
    let sent = sent.lines();
    assert!(sent[0] == sent[1] && sent[1] != sent[2], "{sent:?}");
}

#[tokio::test]
async fn after_an_edit_the_stored_request_is_sent_and_the_person_is_shown_both() {
    let sent = Log::default();
    let run = stored(pay(&sent, Effect::Idempotent, &[Reply::Lost]));
    assert!(failure(run.call().invoke(String::new()).await).is_in_doubt());
    let asked = waiting(run.resume(Resume::new().patch_state(json!({ "count": 5 }))).await);
    assert_eq!(sent.lines()[0], sent.lines()[1]);
    assert_eq!(
        (asked[0].reason, &asked[0].info["done"], &asked[0].info["request"]),
        (Reason::Conflict, &json!(0), &json!(5))
    );
    assert_eq!(run.finish(answer(&asked[0], json!({ "action": "reuse" }))).await, "paid 0 5 ");
    assert_eq!(sent.lines().len(), 2);
}

#[tokio::test]
async fn a_different_request_is_sent_only_on_a_persons_word_and_under_a_new_key() {
    let sent = Log::default();
    let run = stored(then_ask(pay(&sent, Effect::Once, &[])));
    let seen = run.wait("").await;
    let conflict =
        waiting(run.resume(answer(&seen[0], true).patch_state(json!({ "count": 5 }))).await);
    assert_eq!(sent.lines().len(), 1);
    assert_eq!(run.finish(answer(&conflict[0], json!({ "action": "send" }))).await, "paid 5 5 ");
    assert_ne!(sent.lines()[0][2..], sent.lines()[1][2..]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_bypasses_retry_and_each_answer_allows_one_more_attempt() {
    let sent = Log::default();
    let run = stored(pay(&sent, Effect::Once, &[Reply::Lost, Reply::Refused]).retry(5));
    let first = run.wait("").await;
    assert_eq!(
        (first[0].reason, &first[0].info["error"]),
        (Reason::UnknownOutcome, &json!("connection lost"))
    );
    assert_eq!(waiting(run.resume(Resume::new()).await)[0].id, first[0].id);
    assert_eq!(sent.lines().len(), 1);
    // A refusal now says nothing about the first attempt.
    let second = waiting(run.resume(answer(&first[0], json!({ "action": "send" }))).await);
    waiting(run.resume(Resume::new()).await);
    assert_eq!(sent.lines().len(), 2);
    assert_has(
        failure(run.resume(answer(&second[0], json!({ "action": "supply", "result": 7 }))).await),
        "result",
    );
    assert_eq!(
        run.finish(answer(&second[0], json!({ "action": "supply", "result": "by hand" }))).await,
        "by hand 0 "
    );
    assert_eq!(sent.lines().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_surely_failed_is_simply_retried() {
    let sent = Log::default();
    let outcome = stored(pay(&sent, Effect::Once, &[Reply::Refused]).retry(2))
        .call()
        .invoke(String::new())
        .await;
    assert_eq!(
        (outcome.unwrap().completed().unwrap(), sent.lines().len()),
        ("paid 0 0 ".into(), 2)
    );
}

#[tokio::test(start_paused = true)]
async fn a_time_out_leaves_the_outcome_unknown_on_the_node_or_a_graph_around_it() {
    for nested in [false, true] {
        let sent = Log::default();
        let pays = pay(&sent, Effect::Once, &[Reply::Never]);
        let body = if nested { node(only(pays)) } else { pays };
        let asked = stored(body.timeout(Duration::from_secs(1)).retry(3)).wait("").await;
        assert_eq!((asked[0].reason, sent.lines().len()), (Reason::UnknownOutcome, 1));
    }
}

#[tokio::test]
async fn a_cancel_or_a_crash_leaves_the_outcome_unknown() {
    for crashes in [false, true] {
        let (sent, control) = (Log::default(), Control::new());
        let run = stored(pay(&sent, Effect::Once, &[Reply::Never]));
        let stop = async {
            while sent.lines().is_empty() {
                tokio::task::yield_now().await;
            }
            if !crashes {
                control.cancel();
                std::future::pending::<()>().await;
            }
        };
        tokio::select! {
            outcome = run.call().control(control.clone()).invoke(String::new()) => assert_eq!(failure(outcome).kind(), ErrorKind::Cancelled),
            () = stop => {}
        }
        assert_eq!(
            (waiting(run.resume(Resume::new()).await)[0].reason, sent.lines().len()),
            (Reason::UnknownOutcome, 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn pausing_waits_for_an_effect_in_flight() {
    let (sent, control) = (Log::default(), Control::new());
    let (log, signal) = (sent.clone(), control.clone());
    let slow = node(move |text: String| {
        log.add("sent");
        signal.pause_within(Duration::ZERO);
        async {
            tokio::time::sleep(Duration::from_secs(5)).await;
            Ok(text)
        }
    });
    let run = stored(slow.effect(Effect::Once));
    waiting(run.call().control(control).invoke("x".into()).await);
    assert_eq!((run.finish(Resume::new()).await, sent.lines().len()), ("x 0 ".into(), 1));
}

#[tokio::test]
async fn an_effect_waits_until_the_streams_before_it_are_committed() {
    let sent = Log::default();
    let first_chunk =
        collect(|mut text: Stream<String>, _| async move { text.next().await.unwrap() });
    let nodes = [
        ("source", crate::modes::breaks_off()),
        ("first", first_chunk),
        ("pay", pay(&sent, Effect::Once, &[])),
    ];
    let error = failure(
        Stored::of(&tallied(true, nodes).0).call().streaming(true).invoke(String::new()).await,
    );
    assert_eq!((error.node(), sent.lines().len()), (Some("source"), 0));
}

#[tokio::test]
async fn a_node_that_is_an_effect_has_a_key_for_each_visit_and_keeps_its_updates_when_reused() {
    let (keys, failed) = (Log::default(), Log::default());
    let seen = keys.clone();
    let body = crate::state::sign("paid").map_output(move |text, ctx| {
        seen.add(ctx.idempotency_key());
        Ok(text)
    });
    let body = body.effect(Effect::Once);
    let (mut graph, [first, _]) = tallied(true, [("first", body.clone()), ("second", body)]);
    graph.update(first, move |_, _| {
        failed.add("");
        if failed.lines().len() == 1 { Err(Error::msg("once")) } else { Ok(()) }
    });
    let run = Stored::of(&graph);
    failure(run.call().invoke(String::new()).await);
    assert_eq!(run.finish(Resume::new()).await, "2 0 paid,paid");
    let [a, b] = &keys.lines()[..] else { panic!("{:?}", keys.lines()) };
    assert_ne!(a, b);
}

#[tokio::test]
async fn a_node_cannot_swallow_an_unknown_outcome() {
    let swallows = node(|_: String, ctx: Ctx| async move {
        let lost = |(): (), _| async { Err::<String, _>(Error::msg("lost")) };
        ctx.effect(Effect::Once, (), lost).await.or_else(|_| Ok("fallback".to_owned()))
    });
    assert_eq!(
        failure(only(swallows).invoke(String::new()).await).interrupts()[0].reason,
        Reason::UnknownOutcome
    );
}

#[tokio::test]
async fn a_request_that_quotes_its_key_is_sent_anew_with_the_new_one() {
    let quotes = node(|_: String, ctx: Ctx| async move {
        let request = (ctx.state::<Tally>()?.count, ctx.idempotency_key());
        ctx.effect(Effect::Once, request, |(_, quoted), key| async move {
            Ok((quoted == key).to_string())
        })
        .await
    });
    let run = stored(then_ask(quotes));
    let seen = run.wait("").await;
    let conflict =
        waiting(run.resume(answer(&seen[0], true).patch_state(json!({ "count": 5 }))).await);
    assert_eq!(run.finish(answer(&conflict[0], json!({ "action": "send" }))).await, "true 5 ");
}

/// A DAG whose `end` is ready while a side path's effect is in flight. That ends in `result`.
fn side_effect(result: Result<Json>, log: &Log) -> Stored<Json, Json> {
    let sent = Latch::new();
    let quick = Latch::new().node(&sent);
    let side = node(move |_: Json| {
        sent.open();
        let result = result.clone();
        async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            result
        }
    });
    let nodes = [("side", side.effect(Effect::Once)), ("quick", quick)];
    Stored::of(&drawn_with(Mode::Dag, "start>side side>never start>quick quick>end", log, nodes))
}

#[tokio::test(start_paused = true)]
async fn a_dag_sees_a_side_paths_effect_through_before_it_ends() {
    let log = Log::default();
    assert_eq!(
        side_effect(Ok(json!(0)), &log).call().invoke(json!(7)).await.unwrap().completed().unwrap(),
        7
    );
    assert_eq!(
        failure(side_effect(Err(Error::msg("400").definite()), &log).call().invoke(json!(7)).await)
            .node(),
        Some("side")
    );

    let run = side_effect(Err(Error::msg("lost")), &log);
    let asked = run.wait(json!(7)).await;
    assert_eq!(waiting(run.resume(Resume::new()).await)[0].id, asked[0].id);
    assert_eq!(run.finish(answer(&asked[0], json!({ "action": "supply", "result": 0 }))).await, 7);
    assert!(log.lines().is_empty());
}
