//! Conditions, watched state, errors, and breakpoints that change while a run runs.

use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// Adds one until it has five.
fn counter() -> Runnable<u32, u32> {
    let mut graph = Graph::<u32, u32>::new("counter");
    let (add, end) = (graph.add("add", map(|n: u32| n + 1)), graph.end());
    graph.edge(graph.start(), add);
    graph.branch(add).when(|n, _| *n < 5, add).otherwise(end);
    graph.compile().unwrap()
}

fn read<T: Data>(value: &Option<Value>) -> Result<T> {
    value.clone().unwrap().take()
}

#[tokio::test]
async fn a_condition_pauses_only_the_visits_that_it_holds_for() {
    let run = Stored::new(counter());
    let set = Breakpoints::new()
        .before_if("add", |at| Ok(read::<u32>(&at.input)? == 2 && read::<u32>(&at.start)? == 0))
        .after_if("add", |at| Ok((read(&at.input)?, read(&at.output)?) == (4, 5)));
    let call = || run.call().breakpoints(set.clone());
    let step =
        async || run.store.checkpoint("run", u64::MAX).await.unwrap().graphs[&Address::root()].step;

    let (_, pause) = only_pause(call().invoke(0).await);
    assert_eq!((pause.before, step().await), (vec!["add".to_owned()], 2));
    let (_, pause) = only_pause(call().resume(Resume::new()).await);
    assert_eq!((pause.why, step().await), (vec!["the condition after `add` holds".to_owned()], 5));
    assert_eq!(call().resume(Resume::new()).await.unwrap().completed().unwrap(), 5);
}

#[tokio::test]
async fn a_condition_sees_a_whole_stream_and_one_that_fails_says_why() {
    let run = Stored::of(&row([("a", letters()), ("b", passthrough()), ("c", tag("c"))]));
    let set = Breakpoints::new()
        .before_if("b", |at| Ok(read::<String>(&at.input)? == "xyz"))
        .after_if("b", |_| Err(Error::msg("no such field")));
    let call = || run.call().streaming(true).breakpoints(set.clone());
    assert_eq!(only_pause(call().invoke("xyz".into()).await).1.before, ["b"]);
    assert_has(only_pause(call().resume(Resume::new()).await).1.why, "failed: no such field");
    assert_eq!(run.finish(Resume::new()).await, "xyzc");
}

#[tokio::test]
async fn a_watched_field_pauses_when_its_value_changes_at_any_depth() {
    let inner = scored([("same", score(0)), ("low", score(3)), ("high", score(70))]);
    let run = Stored::of(&scored([("own", score(9)), ("sub", node(inner.compile().unwrap()))]));
    let any = Breakpoints::new().on_change("sub", "score");
    let (graph, pause) = only_pause(run.call().breakpoints(any).invoke(json!(1)).await);
    assert_eq!((&*graph, &*pause.why[0]), ("sub#1", "`score` was changed by `sub/low`"));

    let jumps = Breakpoints::new()
        .on_change_if("sub", "score", |at| Ok((read(&at.input)?, read(&at.output)?) == (3, 70)));
    assert_has(
        only_pause(run.call().breakpoints(jumps.clone()).resume(Resume::new()).await).1.why,
        "sub/high",
    );
    assert_eq!(
        run.call().breakpoints(jumps).resume(Resume::new()).await.unwrap().completed().unwrap(),
        1
    );
}

#[tokio::test]
async fn breaking_on_errors_shows_a_handled_one_and_changes_nothing() {
    let log = Log::default();
    let attempts = log.clone();
    let mut graph = Text::new("handled");
    let risky = graph.add(
        "risky",
        try_map(move |_: String, _| {
            attempts.add("tried");
            Err::<String, _>(Error::msg("out of stock"))
        }),
    );
    let rescue = graph.add("rescue", map(|failure: Failure| failure.message));
    let end = graph.end();
    graph.edge(graph.start(), risky).edge(risky, end).on_error(risky, rescue).edge(rescue, end);
    let run = Stored::of(&graph);
    let call = || run.call().breakpoints(Breakpoints::new().on_error());

    let (_, pause) = only_pause(call().invoke("x".into()).await);
    assert_eq!(
        (pause.why, pause.next),
        (vec!["`risky` failed: out of stock".to_owned()], vec!["rescue".to_owned()])
    );
    assert_eq!(call().resume(Resume::new()).await.unwrap().completed().unwrap(), "out of stock");
    assert_eq!(log.lines(), ["tried"]);
}

#[tokio::test]
async fn a_breakpoint_set_while_the_run_runs_pauses_it() {
    let control = Control::new();
    let own = control.clone();
    let sets = map(move |text: String| {
        own.set_breakpoints(Breakpoints::new().before("c"));
        text
    });
    let run = Stored::of(&row([("a", sets), ("b", tag("b")), ("c", tag("c"))]));
    let outcome = run.call().break_before("b").control(control).invoke("x".into()).await;
    assert_eq!(only_pause(outcome).1.before, ["c"]);
}

#[tokio::test]
async fn stepping_goes_in_and_out_three_graphs_deep() {
    let nest = |inner: Text| {
        row([("a", tag("a")), ("sub", node(inner.compile().unwrap())), ("z", tag("z"))])
    };
    let run = Stored::of(&nest(nest(row([("a", tag("a")), ("z", tag("z"))]))));
    only_pause(run.call().break_before("sub").invoke(String::new()).await);
    for (step, graph, next) in [
        (Step::In, "sub#1", "a"),
        (Step::Over, "sub#1", "sub"),
        (Step::In, "sub#1/sub#1", "a"),
        (Step::Out, "sub#1", "z"),
        (Step::Out, "", "z"),
    ] {
        let (paused, pause) = only_pause(run.call().step(step).resume(Resume::new()).await);
        assert_eq!((&*paused, &*pause.next[0]), (graph, next));
    }
    assert_eq!(run.finish(Resume::new()).await, "aaazzz");
}
