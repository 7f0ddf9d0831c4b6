use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

use crate::pregel::counter;

fn pause(outcome: Result<Outcome<impl Data>>) -> Pause {
    let [paused] = &waiting(outcome)[..] else { panic!("one pause") };
    paused.pause().unwrap()
}

#[tokio::test]
async fn a_breakpoint_holds_back_the_whole_step_and_pauses_each_visit_once() {
    let log = Log::default();
    let run = Stored::of(&drawn(Mode::Pregel, "start>a start>b a>end b>end", &log));
    let paused = pause(run.call().break_before("b").invoke(json!(0)).await);
    assert_eq!(
        (paused.before, paused.next, log.lines().len()),
        (vec!["b".to_owned()], vec!["a".to_owned(), "b".to_owned()], 0)
    );
    run.call().break_before("b").resume(Resume::new()).await.unwrap().completed().unwrap();

    let mut graph = counter(2);
    graph.interrupt_before(graph.get("inc").unwrap());
    let run = Stored::of(&graph);
    run.wait(0u32).await;
    waiting(run.resume(Resume::new()).await);
    assert_eq!(run.finish(Resume::new()).await, 2);
}

#[tokio::test]
async fn coinciding_pauses_are_one_interrupt_and_a_ready_end_wins() {
    let run = Stored::of(&row([("a", tag("a")), ("b", tag("b"))]));
    let call = || run.call().break_after("a").break_before("b").break_after("b");
    let paused = pause(call().invoke(String::new()).await);
    assert_eq!((paused.after, paused.before), (vec!["a".to_owned()], vec!["b".to_owned()]));
    assert_eq!(call().resume(Resume::new()).await.unwrap().completed().unwrap(), "ab");
}

#[tokio::test]
async fn a_misspelt_breakpoint_is_refused() {
    let error = failure(
        row([("approve", tag("a"))])
            .compile()
            .unwrap()
            .call()
            .break_before("aprove")
            .invoke(String::new())
            .await,
    );
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert_has(error, "did you mean `approve`?");
}

#[tokio::test]
async fn a_pause_after_a_node_survives_a_crash_just_before_it() {
    let mut graph = row([("a", tag("a")), ("b", tag("b"))]);
    graph.interrupt_after(graph.get("a").unwrap());
    let (run, copy) = (Stored::of(&graph), Stored::of(&graph));
    run.wait("").await;
    let claim = copy.store.create(run.store.record("run").await.unwrap()).await.unwrap();
    let last = run.store.summary("run").await.unwrap().last_seq;
    run.store
        .entries("run", 0, last - 1)
        .await
        .unwrap()
        .into_iter()
        .for_each(|entry| claim.append(entry));
    drop(claim);
    assert_eq!(pause(copy.resume(Resume::new()).await).after, ["a"]);
}

#[tokio::test]
async fn a_pause_that_meets_a_siblings_question_loses_no_input() {
    let nodes = [("asks", question().erased()), ("j", join())];
    let run = Stored::of(&drawn_with(
        Mode::Pregel,
        "start>a start>asks a>j asks>j j>end",
        &Log::default(),
        nodes,
    ));
    let call = || run.call().break_after("a");
    let asked = waiting(call().invoke(json!("")).await);
    assert_eq!(pause(call().resume(answer(&asked[0], "x")).await).after, ["a"]);
    assert_eq!(run.finish(Resume::new()).await, json!({ "a": { "a": "" }, "asks": "x" }));
}

#[tokio::test]
async fn steps_go_over_into_and_out_of_subgraphs() {
    let sub = || node(row([("x", tag("x")), ("y", tag("y")), ("z", tag("z"))]));
    let run = Stored::of(&row([("a", sub()), ("b", sub()), ("c", tag("c"))]));
    let mut stops =
        vec![waiting(run.call().step(Step::Over).invoke(String::new()).await).remove(0).node];
    for step in [Step::Over, Step::In, Step::Over, Step::Out] {
        stops.push(waiting(run.call().step(step).resume(Resume::new()).await).remove(0).node);
    }
    assert_eq!(stops, ["a", "b", "b/x", "b/y", "c"]);
    assert_eq!(
        run.call().step(Step::Over).resume(Resume::new()).await.unwrap().completed().unwrap(),
        "xyzxyzc"
    );
}

#[tokio::test]
async fn a_dag_steps_by_depth() {
    let run = Stored::of(&drawn(Mode::Dag, "start>a start>b a>c c>d b>d d>end", &Log::default()));
    let mut waves = vec![pause(run.call().step(Step::Over).invoke(json!(0)).await).next];
    for _ in 0..2 {
        waves.push(pause(run.call().step(Step::Over).resume(Resume::new()).await).next);
    }
    assert_eq!(waves, [vec!["a", "b"], vec!["c"], vec!["d"]]);
}

#[tokio::test]
async fn stepping_keeps_the_step_count() {
    let run = Stored::of(counter(9).max_steps(3));
    let mut outcome = run.call().step(Step::Over).invoke(0).await;
    while outcome.is_ok() {
        waiting(outcome);
        outcome = run.call().step(Step::Over).resume(Resume::new()).await;
    }
    assert_eq!(failure(outcome).kind(), ErrorKind::MaxSteps);
    assert_eq!(
        run.store.checkpoint("run", u64::MAX).await.unwrap().graphs[&Address::root()].step,
        3
    );
    assert_eq!(
        run.call().max_steps(9).resume(Resume::new()).await.unwrap().completed().unwrap(),
        9
    );
}

/// Starts `run`, and calls `signal` once `started` opens.
async fn signalled(
    run: &Stored<String, String>,
    started: &Latch,
    signal: impl FnOnce(&Control),
) -> Result<Outcome<String>> {
    let control = Control::new();
    let signal = async {
        started.clone().opened().await;
        signal(&control);
    };
    tokio::join!(run.call().control(control.clone()).invoke(">".into()), signal).0
}

#[tokio::test]
async fn a_pause_request_lets_running_nodes_finish_at_any_depth() {
    let (log, started, go) = (Log::default(), Latch::new(), Latch::new());
    let run =
        Stored::of(&row([("sub", node(row([("slow", started.node(&go)), ("b", log.tag("b"))])))]));
    let signal = |control: &Control| {
        control.pause();
        control.pause();
        go.open();
    };
    let paused = waiting(signalled(&run, &started, signal).await).remove(0);
    assert_eq!(
        (&*paused.node, paused.reason, paused.pause().unwrap().after),
        ("sub/b", Reason::Requested, vec!["slow".to_owned()])
    );
    assert!(log.lines().is_empty());
    assert_eq!(run.finish(Resume::new()).await, ">b");
}

#[tokio::test]
async fn a_pause_request_does_not_stop_a_run_that_reaches_its_end() {
    let (started, go) = (Latch::new(), Latch::new());
    let signal = |control: &Control| {
        control.pause();
        go.open();
    };
    assert_eq!(
        signalled(&Stored::new(only(started.node(&go))), &started, signal)
            .await
            .unwrap()
            .completed()
            .unwrap(),
        ">"
    );
}

#[tokio::test]
async fn nodes_that_outlast_the_grace_run_again_on_their_original_input() {
    let (started, go) = (Latch::new(), Latch::new());
    let mut graph = row([("a", tag("a")), ("slow", started.node(&go))]);
    graph.before(graph.get("slow").unwrap(), |text, _| {
        Ok(json!(format!("{}<", text.as_str().unwrap())))
    });
    let run = Stored::of(&graph);
    assert_eq!(
        pause(signalled(&run, &started, |control| control.pause_within(Default::default())).await)
            .rerun,
        ["slow"]
    );
    go.open();
    assert_eq!(run.finish(Resume::new()).await, ">a<");
}

#[tokio::test]
async fn a_cancelled_run_fails_and_resumes_from_its_last_step() {
    let (log, started, go) = (Log::default(), Latch::new(), Latch::new());
    let run = Stored::of(&row([("a", log.tag("a")), ("slow", started.node(&go))]));
    assert_eq!(
        failure(signalled(&run, &started, Control::cancel).await).kind(),
        ErrorKind::Cancelled
    );
    go.open();
    assert_eq!((run.finish(Resume::new()).await, log.lines().len()), (">a".into(), 1));
}

#[tokio::test]
async fn a_loop_that_never_waits_can_still_be_cancelled() {
    let (flow, control) =
        (counter(u32::MAX).max_steps(u32::MAX).compile().unwrap(), Control::new());
    let (outcome, ()) =
        tokio::join!(flow.call().control(control.clone()).invoke(0), async { control.cancel() });
    assert_eq!(failure(outcome).kind(), ErrorKind::Cancelled);
}
