use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

#[tokio::test]
async fn a_node_runs_once_after_all_its_predecessors() {
    let log = Log::default();
    let flow = drawn(Mode::Dag, "start>a start>b b>c a>j c>j j>end", &log).compile().unwrap();
    assert_eq!(flow.invoke(json!(0)).await.unwrap(), json!({ "j": { "a": 0, "c": { "b": 0 } } }));
    assert_eq!(log.sorted(), ["a", "b", "c", "j"]);
    assert_eq!(failure(flow.call().max_steps(9).invoke(json!(0)).await).kind(), ErrorKind::Refused);
}

#[tokio::test(start_paused = true)]
async fn a_node_starts_as_soon_as_it_is_ready_unless_the_graph_runs_in_waves() {
    for (in_waves, expected) in [(false, ["a", "b", "late"]), (true, ["a", "late", "b"])] {
        let log = Log::default();
        let seen = log.clone();
        let slow = delay::<Json>(std::time::Duration::from_secs(1)).map_output(move |_, _| {
            seen.add("late");
            Ok(json!({}))
        });
        let mut graph =
            drawn_with(Mode::Dag, "start>slow start>a a>b slow>end b>end", &log, [("slow", slow)]);
        if in_waves {
            graph.in_waves();
        }
        graph.compile().unwrap().invoke(json!(0)).await.unwrap();
        assert_eq!(log.lines(), expected);
    }
}

#[tokio::test]
async fn what_a_branch_does_not_choose_is_skipped_all_the_way_down() {
    let log = Log::default();
    let mut graph = drawn(Mode::Dag, "start>a b>j c>d d>j j>end", &log);
    let [a, b, c] = ["a", "b", "c"].map(|key| graph.get(key).unwrap());
    graph.branch(a).when(|_, _| true, b).otherwise(c);
    assert_eq!(
        graph.compile().unwrap().invoke(json!(0)).await.unwrap(),
        json!({ "j": { "b": { "a": 0 } } })
    );
    assert_eq!(log.lines(), ["a", "b", "j"]);
}

#[tokio::test]
async fn a_plain_edge_starts_its_target_whatever_a_branch_says() {
    let mut graph = drawn(Mode::Dag, "start>a a>b b>end", &Log::default());
    let [a, b] = ["a", "b"].map(|key| graph.get(key).unwrap());
    graph.multi_branch(a).when(|_, _| false, b);
    assert_eq!(
        graph.compile().unwrap().invoke(json!(0)).await.unwrap(),
        json!({ "b": { "a": 0 } })
    );
}

#[tokio::test]
async fn a_node_that_is_sent_no_data_gets_an_empty_input_as_one_chunk() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Wish {
        colour: Option<String>,
    }
    let mut graph = Graph::<u8, String>::workflow("empty");
    let (start, end) = (graph.start(), graph.end());
    let unit = graph
        .add("unit", collect(|chunks: Stream<()>, _| async { Ok(chunks.chunks().await?.len()) }));
    let wish = graph.add("wish", map(|wish: Wish| wish.colour.unwrap_or("none".into())));
    graph.order(start, unit).order(unit, wish).edge(wish, end).remember(unit);
    graph.after(wish, |colour, state| {
        Ok(format!("{colour} {:?}", state.ctx().output_of("unit").unwrap()))
    });
    let flow = graph.compile().unwrap();
    assert_eq!(flow.invoke(1).await.unwrap(), "none 1");
    assert_eq!(flow.stream(1).concat().await.unwrap(), "none 1");
}

#[tokio::test]
async fn a_branch_from_start_can_read_the_remembered_input() {
    let mut graph = drawn(Mode::Dag, "a>end", &Log::default());
    let (start, a) = (graph.start(), graph.get("a").unwrap());
    graph.remember(start);
    graph.branch(start).when(|_, state| state.ctx().output_of(START).is_some(), a);
    assert_eq!(graph.compile().unwrap().invoke(json!(0)).await.unwrap(), json!({ "a": 0 }));
}

#[tokio::test]
async fn a_skipped_end_is_no_tasks() {
    let mut graph = drawn(Mode::Dag, "start>a b>end", &Log::default());
    let [a, b] = ["a", "b"].map(|key| graph.get(key).unwrap());
    graph.multi_branch(a).when(|_, _| false, b);
    assert_eq!(failure(graph.compile().unwrap().invoke(json!(0)).await).kind(), ErrorKind::NoTasks);
}

#[tokio::test]
async fn the_end_or_a_failure_returns_at_once_and_stops_the_other_nodes_first() {
    for fails in [false, true] {
        let (started, held) = (Latch::new(), std::sync::Arc::new(()));
        let (signal, weak) = (started.clone(), std::sync::Arc::downgrade(&held));
        let stuck = node(move |_: Json| {
            let (signal, held) = (signal.clone(), weak.upgrade());
            async move {
                let _held = held;
                signal.open();
                std::future::pending::<Result<Json>>().await
            }
        });
        let quick = Latch::new()
            .node::<Json>(&started)
            .map_output(move |out, _| if fails { Err(Error::msg("no")) } else { Ok(out) });
        let graph = drawn_with(
            Mode::Dag,
            "start>stuck start>quick quick>end",
            &Log::default(),
            [("stuck", stuck), ("quick", quick)],
        );
        assert_eq!(graph.compile().unwrap().invoke(json!(0)).await.is_err(), fails);
        assert_eq!(std::sync::Arc::strong_count(&held), 1);
    }
}
