use std::time::Duration;

use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

fn over(item: NodeDef<String, String>, concurrency: usize) -> Stored<Vec<String>, Vec<String>> {
    Stored::new(Chain::new("list").then_as("all", each(only(item), concurrency)).compile().unwrap())
}

fn items(text: &str) -> Vec<String> {
    text.chars().map(String::from).collect()
}

#[tokio::test(start_paused = true)]
async fn items_run_a_bounded_number_at_a_time_and_results_keep_their_order() {
    let wait = node(|seconds: String| async move {
        tokio::time::sleep(Duration::from_secs(seconds.parse()?)).await;
        Ok(seconds)
    });
    for (concurrency, seconds) in [(1, 8), (2, 5), (9, 5)] {
        let started = tokio::time::Instant::now();
        assert_eq!(
            over(wait.clone(), concurrency).flow.invoke(items("5111")).await.unwrap(),
            items("5111")
        );
        assert_eq!(started.elapsed().as_secs(), seconds);
    }
    assert!(over(wait, 2).flow.invoke(Vec::new()).await.unwrap().is_empty());
}

#[tokio::test]
async fn each_item_is_interrupted_and_resumed_on_its_own() {
    let log = Log::default();
    let asks =
        log.tag("").map_output(|item, ctx| if item == "b" { Ok(item) } else { ctx.ask(item) });
    let run = over(asks, 1);
    let asked = run.wait(items("abc")).await;
    assert_eq!(
        (asked.len(), &*asked[1].node, &asked[1].info["question"]),
        (2, "all/n", &"c".into())
    );
    let left = waiting(run.resume(answer(&asked[1], "z")).await);
    assert_eq!(run.finish(answer(&left[0], "x")).await, items("xbz"));
    assert_eq!(log.lines().len(), 5);
}

#[tokio::test]
async fn a_failure_starts_no_more_items_and_a_resume_repeats_only_that_one() {
    let log = Log::default();
    let seen = log.clone();
    let run = over(
        try_map(move |item: String, _| {
            seen.add(&item);
            if seen.lines() == ["a", "b"] { Err(Error::msg("once")) } else { Ok(item) }
        }),
        1,
    );
    assert_eq!(
        failure(run.call().invoke(items("abc")).await).to_string(),
        "node `all/n`: item 1: once"
    );
    assert_eq!((run.finish(Resume::new()).await, log.lines()), (items("abc"), items("abbc")));
}

#[tokio::test]
async fn a_breakpoint_inside_stops_at_one_item_after_another() {
    let run = over(tag("!"), 1);
    let mut stops = vec![waiting(run.call().break_before("all/n").invoke(items("ab")).await)];
    stops.push(waiting(run.call().break_before("all/n").resume(Resume::new()).await));
    let places: Vec<&str> = stops.iter().flatten().map(|stop| stop.address.as_str()).collect();
    assert_eq!(places, ["all#1/@item 0/@row", "all#1/@item 1/@row"]);
}
