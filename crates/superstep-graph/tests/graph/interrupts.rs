use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

use crate::state::{Tally, sign, tallied};

/// Interrupts with a saved value, and goes on only when it is targeted.
fn guard(log: &Log, name: &'static str) -> NodeDef<String, String> {
    let log = log.clone();
    try_map(move |text: String, ctx| {
        log.add(name);
        match ctx.resumed().filter(|resumed| resumed.targeted) {
            Some(resumed) => Ok(format!(
                "{text}{}{}",
                resumed.saved::<String>()?,
                resumed.data::<String>()?.unwrap_or_default()
            )),
            None => Err(ctx.interrupt_saving(name, "+")),
        }
    })
}

#[tokio::test]
async fn an_interrupt_is_an_outcome_with_a_place_info_and_state() {
    let inner = tallied(true, [("a", sign("a")), ("asks", question())]).0;
    let flow = row([("sub", node(inner))]).compile().unwrap();
    let [asked] = &waiting(flow.call().invoke(String::new()).await)[..] else { panic!() };
    assert_eq!(
        (&*asked.node, asked.address.as_str(), asked.reason),
        ("sub/asks", "sub#1/asks#1", Reason::Question)
    );
    assert_eq!(
        asked.info,
        json!({ "question": "1?", "schema": { "type": "string" }, "default": null })
    );
    assert_eq!(asked.state::<Tally>().unwrap().seen_by, ["a"]);
    assert_eq!(failure(flow.invoke(String::new()).await).kind(), ErrorKind::Interrupted);
}

#[tokio::test]
async fn starting_and_resuming_are_separate_and_a_run_is_consumed() {
    let run = Stored::new(only(question()));
    let refusal = |result: Result<Outcome<String>>, why| {
        let error = failure(result);
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert_has(error, why);
    };
    refusal(run.resume(Resume::new()).await, "no run `run`");
    refusal(run.flow.call().resume(Resume::new()).await, "only a recorded run");
    let asked = run.wait("").await;
    refusal(run.call().invoke(String::new()).await, "already exists");
    let changed = row([("n", question()), ("m", tag("m"))]).compile().unwrap();
    refusal(
        changed.call().record(run.store.clone(), "run").resume(Resume::new()).await,
        "have changed",
    );
    run.finish(answer(&asked[0], "")).await;
    refusal(run.resume(Resume::new()).await, "already completed");
}

#[tokio::test]
async fn a_bad_resume_is_refused_and_stores_nothing() {
    let run = Stored::of(&tallied(true, [("asks", question())]).0);
    let asked = run.wait("").await;
    let before = run.events().await.len();
    let cases = [
        (Resume::new().answer("stale", "x"), "no interrupt `stale`"),
        (answer(&asked[0], 5), "node `asks`: the answer does not fit"),
        (answer(&asked[0], "a").answer(&asked[0].id, "b"), "answered twice"),
        (answer(&asked[0], "fine").patch_state(json!({ "count": "many" })), "count"),
        (Resume::new().patch_state(json!({ "cuont": 1 })), "no field `cuont`"),
        (Resume::new().patch_state(json!(3)), "expected an object"),
    ];
    for (resume, why) in cases {
        let error = failure(run.resume(resume).await);
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert_has(error, why);
    }
    assert_eq!(run.events().await.len(), before);
}

#[tokio::test]
async fn a_rerun_node_gets_its_input_as_it_was_before_its_handler() {
    let log = Log::default();
    let (mut graph, [_, n]) = tallied(true, [("a", log.tag("a")), ("n", guard(&log, "n"))]);
    graph.before(n, |text, _| Ok(text + "<"));
    let run = Stored::of(&graph);
    let raised = run.wait(">").await;
    assert_eq!(raised[0].info, "n");
    assert_eq!(run.finish(answer(&raised[0], "data")).await, ">a<+data 0 ");
    assert_eq!(log.lines(), ["a", "n", "n"]);
}

#[tokio::test]
async fn an_interrupted_subgraph_continues_inside() {
    let log = Log::default();
    let run = Stored::of(&row([(
        "sub",
        node(row([("a", log.tag("a")), ("asks", question()), ("b", log.tag("b"))])),
    )]));
    let asked = run.wait("").await;
    assert_eq!(run.finish(answer(&asked[0], "x")).await, "xb");
    assert_eq!(log.lines(), ["a", "b"]);
}

#[tokio::test]
async fn siblings_finish_first_keep_their_outputs_and_report_together() {
    let log = Log::default();
    let run = Stored::of(
        &tallied(false, [("p", question()), ("done", log.tag("done")), ("q", question())]).0,
    );
    let asked = run.wait("").await;
    assert_eq!(asked.iter().map(|asked| &*asked.node).collect::<Vec<_>>(), ["p", "q"]);
    assert_eq!(run.finish(answer(&asked[0], "1").answer(&asked[1].id, "2")).await, "1done2 0 ");
    assert_eq!(log.lines(), ["done"]);
}

#[tokio::test]
async fn a_siblings_error_outranks_an_interrupt() {
    let graph =
        tallied(false, [("asks", question()), ("bad", try_map(|_, _| Err(Error::msg("no"))))]).0;
    assert_eq!(failure(Stored::of(&graph).call().invoke(String::new()).await).node(), Some("bad"));
}

#[tokio::test]
async fn untargeted_interrupts_stay_parked_under_the_same_ids() {
    let log = Log::default();
    let run = Stored::of(
        &tallied(false, [("p", guard(&log, "p")), ("sub", node(only(guard(&log, "q"))))]).0,
    );
    let raised = run.wait("").await;
    let left = waiting(run.resume(Resume::new().target(&raised[0].id)).await);
    assert_eq!((left.len(), &left[0].id), (1, &raised[1].id));
    assert_eq!(log.sorted(), ["p", "p", "q"]);
    assert_eq!(run.finish(answer(&left[0], "!")).await, "++! 0 ");
}

#[tokio::test]
async fn a_resume_with_no_target_reruns_all_and_leaves_questions_open() {
    let lenient = try_map(|_: String, ctx| match ctx.resumed() {
        Some(resumed) => Ok(format!("targeted: {}", resumed.targeted)),
        None => Err(ctx.interrupt("look")),
    });
    let run = Stored::of(&tallied(false, [("lenient", lenient), ("asks", question())]).0);
    let raised = run.wait("").await;
    let left = waiting(run.resume(Resume::new()).await);
    assert_eq!((left.len(), &left[0].id), (1, &raised[1].id));
    assert_eq!(run.finish(answer(&left[0], "")).await, "targeted: false 0 ");
}

#[tokio::test]
async fn an_answer_is_delivered_once_and_a_later_visit_asks_afresh() {
    let mut graph = Text::new("again");
    let (asks, end) = (graph.add("asks", ask(|_: &String, _| Ok("Again?".into()))), graph.end());
    graph.edge(graph.start(), asks).max_steps(2);
    graph.branch(asks).when(|text, _| text == "yes", asks).otherwise(end);
    let run = Stored::of(&graph);
    let mut asked = run.wait("").await;
    // More turns than the step limit allows, because each question restarts the count.
    for _ in 0..4 {
        let next = waiting(run.resume(answer(&asked[0], "yes")).await);
        assert_ne!(next[0].id, asked[0].id);
        asked = next;
    }
    assert_eq!(run.finish(answer(&asked[0], "no")).await, "no");
}

#[tokio::test]
async fn an_answer_is_asked_for_again_if_an_edit_changes_the_question() {
    let asks = ask(|_: &String, ctx| Ok(format!("Pay {}?", ctx.state::<Tally>()?.count).into()));
    let run = Stored::of(&tallied(true, [("asks", asks)]).0);
    let first = run.wait("").await;
    let second =
        waiting(run.resume(answer(&first[0], "yes").patch_state(json!({ "count": 9 }))).await);
    assert_eq!(second[0].info["question"], "Pay 9?");
    assert_has(failure(run.resume(answer(&first[0], "yes")).await), "no interrupt");
    assert_eq!(run.finish(answer(&second[0], "yes")).await, "yes 9 ");
}

#[tokio::test]
async fn answers_and_edits_can_be_stored_without_continuing() {
    let log = Log::default();
    let run = Stored::of(&tallied(true, [("asks", question()), ("b", log.tag("b"))]).0);
    let asked = run.wait("").await;
    run.call().amend(answer(&asked[0], "x").patch_state(json!({ "count": 4 }))).await.unwrap();
    assert_eq!(
        (log.lines().len(), run.store.summary("run").await.unwrap().status),
        (0, journal::Status::Interrupted)
    );
    assert_has(failure(run.resume(answer(&asked[0], "y")).await), "already answered");
    assert_eq!(run.finish(Resume::new()).await, "xb 4 ");
}

#[tokio::test]
async fn a_composite_interrupt_keeps_its_own_value_and_only_its_children_are_answered() {
    let log = Log::default();
    let (inner, seen) = (only(question()), log.clone());
    let both = node(move |_: String, ctx: Ctx| {
        let (inner, seen) = (inner.clone(), seen.clone());
        async move {
            if let Some(resumed) = ctx.resumed() {
                seen.add(format!(
                    "{} {} {:?}",
                    resumed.saved::<u8>()?,
                    resumed.targeted,
                    resumed.data::<String>()?
                ));
            }
            let inner = &inner;
            let tasks = ["x", "y"]
                .map(|label| ctx.task(label, move |ctx| inner.within(&ctx, label.to_owned())));
            let results = futures::future::join_all(tasks).await;
            match Error::combine(results.iter().filter_map(|result| result.clone().err())) {
                Some(error) => Err(ctx.interrupt_around(error, "batch", 7)),
                None => results.into_iter().collect::<Result<String>>(),
            }
        }
    });
    let run = Stored::new(only(both));
    let asked = run.wait("").await;
    assert_eq!(
        asked.iter().map(|asked| asked.address.as_str()).collect::<Vec<_>>(),
        ["n#1/@x/@row/n#1", "n#1/@y/@row/n#1"]
    );
    assert_eq!(
        (asked[0].enclosing[0].address.as_str(), &asked[0].enclosing[0].info),
        ("n#1", &json!("batch"))
    );
    let left = waiting(run.resume(answer(&asked[1], "2")).await);
    assert_eq!((left.len(), left[0].enclosing.len()), (1, 1));
    assert_eq!(run.finish(answer(&asked[0], "1")).await, "12");
    assert_eq!(log.lines(), ["7 true None", "7 true None"]);
}

#[tokio::test]
async fn a_modifier_sees_each_state_outermost_first_and_then_an_answer_to_a_pause_replaces_one() {
    let (mut inner, [_, b]) = tallied(true, [("a", sign("a")), ("b", tag("b"))]);
    inner.interrupt_before(b);
    let (log, run) = (Log::default(), Stored::of(&tallied(true, [("sub", node(inner))]).0));
    let paused = run.wait("").await;
    let seen = log.clone();
    let resume =
        answer(&paused[0], Tally { count: 5, seen_by: vec![] }).modify_state(move |path, state| {
            seen.add(format!("{path}:{}", state["seenBy"]));
            state["count"] = json!(1);
            Ok(())
        });
    assert_eq!(run.finish(resume).await, "1b 5  1 ");
    assert_eq!(log.lines(), [":[]", "sub:[\"a\"]"]);
}

#[tokio::test]
async fn a_pending_stream_is_stored_whole_and_replayed_as_one_chunk() {
    for (text, expected) in [("abc", vec!["abc"]), ("", vec![""])] {
        let run = Stored::of(&row([("source", letters()), ("next", passthrough())]));
        let paused = failure(run.call().break_before("next").stream(text.into()).chunks().await);
        assert_eq!(paused.interrupts()[0].node, "next");
        assert_eq!(run.call().resume_stream(Resume::new()).chunks().await.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_stream_that_fails_before_a_pause_fails_the_run_instead() {
    let run = Stored::of(&row([("source", crate::modes::breaks_off()), ("next", passthrough())]));
    let error =
        failure(run.call().streaming(true).break_before("next").invoke(String::new()).await);
    assert_eq!(error.to_string(), "node `source`: cut");
}

#[tokio::test]
async fn an_interrupt_raised_inside_a_stream_belongs_to_its_producer() {
    let late = streaming(|_: String, ctx| async move {
        Ok(texts(["a", "?"]).filter_map(move |text| {
            if text == "?" { ctx.ask("What next?").map(Some) } else { Ok(Some(text)) }
        }))
    });
    let run = Stored::of(&row([("sub", node(only(late))), ("next", tag("!"))]));
    let asked = waiting(run.call().streaming(true).invoke(String::new()).await);
    assert_eq!((asked.len(), &*asked[0].node), (1, "sub/n"));
    assert_eq!(run.call().resume_stream(answer(&asked[0], "b")).concat().await.unwrap(), "ab!");
}

#[tokio::test]
async fn in_a_dag_other_paths_go_on_past_a_question() {
    let log = Log::default();
    let asks = question().output_key("asks").erased();
    let run = Stored::of(&drawn_with(
        Mode::Dag,
        "start>asks start>a a>b asks>end b>end",
        &log,
        [("asks", asks)],
    ));
    let asked = run.wait("").await;
    assert_eq!(log.lines(), ["a", "b"]);
    assert_eq!(run.finish(answer(&asked[0], "x")).await, json!({ "asks": "x", "b": { "a": "" } }));
}

#[tokio::test]
async fn another_chain_of_the_same_length_cannot_resume_a_run() {
    async fn approve(cents: u32, ctx: Ctx) -> Result<u32> {
        ctx.ask::<bool>("Pay?").map(|_| cents)
    }
    async fn pay(cents: u32) -> Result<u32> {
        Ok(cents)
    }
    let run = Stored::new(Chain::new("refund").then(approve).then(pay).compile().unwrap());
    run.wait(900u32).await;
    for other in
        [Chain::new("refund").then(pay).then(approve), Chain::new("payout").then(approve).then(pay)]
    {
        let call = other.compile().unwrap().call().record(run.store.clone(), "run");
        assert_eq!(failure(call.resume(Resume::new()).await).kind(), ErrorKind::Refused);
    }
}

#[tokio::test]
async fn a_float_that_json_would_turn_into_null_is_not_stored() {
    let flow = Chain::new("ratio").then(map(|n: f64| vec![None, Some(1.0 / n)])).compile().unwrap();
    assert_has(failure(Stored::new(flow.clone()).call().invoke(0.0).await), "it holds inf");
    assert_eq!(
        Stored::new(flow).call().invoke(2.0).await.unwrap().completed().unwrap(),
        [None, Some(0.5)]
    );
}
