use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

async fn run(edges: &str) -> (Result<Json>, Vec<String>) {
    let log = Log::default();
    (drawn(Mode::Pregel, edges, &log).compile().unwrap().invoke(json!(0)).await, log.sorted())
}

#[tokio::test]
async fn ready_nodes_run_together_and_deliver_once_all_have_finished() {
    let (log, a, b) = (Log::default(), Latch::new(), Latch::new());
    let slow = {
        let log = log.clone();
        b.node::<Json>(&a).map_output(move |_, _| {
            log.add("b");
            Ok(json!({}))
        })
    };
    let graph = drawn_with(
        Mode::Pregel,
        "start>a start>b a>next next>end",
        &log,
        [("a", a.node(&b)), ("b", slow)],
    );
    graph.compile().unwrap().invoke(json!(0)).await.unwrap();
    assert_eq!(log.lines(), ["b", "next"]);
}

#[tokio::test]
async fn a_node_where_uneven_arms_meet_runs_once_for_each() {
    let (output, ran) = run("start>a start>b b>c a>j c>j j>k k>end").await;
    assert_eq!(ran, ["a", "b", "c", "j", "j", "k"]);
    assert_eq!(output.unwrap(), json!({ "k": { "j": { "a": 0 } } }));
}

#[tokio::test]
async fn a_join_waits_for_every_edge_and_then_resets() {
    let log = Log::default();
    let mut graph =
        drawn_with(Mode::Pregel, "start>top top>a top>b b>c a>j c>j", &log, [("j", join())]);
    let [j, top, end] = ["j", "top", "end"].map(|key| graph.get(key).unwrap());
    graph.branch(j).when(|joined, _| joined["a"]["a"]["top"] == 0, top).otherwise(end);
    let output = graph.compile().unwrap().invoke(json!(0)).await.unwrap();
    assert_eq!(log.sorted(), ["a", "a", "b", "b", "c", "c", "top", "top"]);
    assert_eq!(
        output["a"]["a"]["top"],
        json!({ "a": { "a": { "top": 0 } }, "c": { "c": { "b": { "top": 0 } } } })
    );
}

#[tokio::test]
async fn the_run_returns_as_soon_as_end_has_a_value() {
    let (output, ran) = run("start>a a>end a>b b>end").await;
    assert_eq!((output.unwrap(), ran), (json!({ "a": 0 }), vec!["a".to_owned()]));
}

pub(crate) fn counter(until: u32) -> Graph<u32, u32> {
    let mut graph = Graph::new("count");
    let (inc, end) = (graph.add("inc", map(|n: u32| n + 1)), graph.end());
    graph.edge(graph.start(), inc);
    graph.branch(inc).when(move |n, _| *n < until, inc).otherwise(end);
    graph
}

#[tokio::test]
async fn the_default_limit_is_ten_more_supersteps_than_nodes() {
    assert_eq!(counter(11).compile().unwrap().invoke(0).await.unwrap(), 11);
    let error = failure(counter(12).compile().unwrap().invoke(0).await);
    assert_eq!(error.kind(), ErrorKind::MaxSteps);
    assert_has(error, "raise the graph's `max_steps`");
}

#[tokio::test]
async fn the_limit_is_set_at_compile_or_per_call_and_is_at_least_one() {
    let flow = counter(3).max_steps(2).compile().unwrap();
    assert_eq!(failure(flow.invoke(0).await).kind(), ErrorKind::MaxSteps);
    assert_eq!(flow.call().max_steps(3).invoke(0).await.unwrap().completed().unwrap(), 3);
    assert_eq!(failure(flow.call().max_steps(0).invoke(0).await).kind(), ErrorKind::Refused);
    assert_has(errors(counter(3).max_steps(0)), "at least 1");
}

#[tokio::test]
async fn a_subgraph_counts_its_own_steps_and_takes_one_of_its_parents() {
    let flow = Chain::new("outer").then_as("sub", counter(11)).compile().unwrap();
    assert_eq!(flow.call().max_steps(1).invoke(0).await.unwrap().completed().unwrap(), 11);
    let flow = Chain::new("outer").then_as("sub", counter(12)).compile().unwrap();
    let error = failure(flow.call().max_steps(100).invoke(0).await);
    assert_eq!((error.kind(), error.node()), (ErrorKind::MaxSteps, Some("sub")));
}

#[tokio::test]
async fn running_out_of_work_names_the_last_nodes() {
    for mode in [Mode::Pregel, Mode::Dag] {
        for source in ["a", "start"] {
            let mut graph =
                drawn(mode, if source == "a" { "start>a" } else { "lost>a" }, &Log::default());
            let (from, end) = (graph.get(source).unwrap(), graph.end());
            graph.multi_branch(from).when(|_, _| false, end);
            let error = failure(graph.compile().unwrap().invoke(json!(0)).await);
            assert_eq!(error.kind(), ErrorKind::NoTasks);
            assert_has(error, &format!("after `{source}`"));
        }
    }
}

fn fan(a: NodeDef<Json, Json>, b: NodeDef<Json, Json>) -> Graph<Json, Json> {
    drawn_with(Mode::Pregel, "start>a start>b b>end a>end", &Log::default(), [("a", a), ("b", b)])
}

fn constant(value: Json) -> NodeDef<Json, Json> {
    map(move |_: Json| value.clone())
}

#[tokio::test]
async fn maps_that_arrive_together_are_united_in_edge_order() {
    let flow = fan(constant(json!({ "a": 1 })), constant(json!({ "b": 2 }))).compile().unwrap();
    assert_eq!(flow.invoke(json!(0)).await.unwrap().to_string(), r#"{"b":2,"a":1}"#);
}

#[tokio::test]
async fn other_types_merge_only_by_a_given_function() {
    let mut graph = fan(constant(json!("x")), constant(json!("y")));
    assert_eq!(failure(graph.compile().unwrap().invoke(json!(0)).await).kind(), ErrorKind::Merge);
    graph.merge_output_with(|values| Ok(values.into()));
    assert_eq!(graph.compile().unwrap().invoke(json!(0)).await.unwrap(), json!(["y", "x"]));
}

#[test]
fn a_fan_in_that_must_fail_does_not_compile() {
    assert_has(
        errors(&fan(tag("a").with_schemas().erased(), tag("b").with_schemas().erased())),
        "only maps and records merge",
    );
    assert_has(
        errors(&fan(tag("a").output_key("k").erased(), tag("b").output_key("k").erased())),
        "both give the key `k`",
    );
}

#[tokio::test]
async fn a_key_from_two_sources_fails_whether_or_not_they_stream() {
    let same =
        || letters().output_key("k").erased().schemas(Default::default(), Default::default());
    let flow = fan(same(), same()).compile().unwrap();
    assert_has(failure(flow.invoke(json!("ab")).await), "repeats the key `k`");
    assert_has(failure(flow.stream(json!("ab")).concat().await), "repeats the key `k`");
}

#[tokio::test]
async fn streams_that_arrive_together_interleave() {
    let flow = fan(letters().output_key("a").erased(), letters().output_key("b").erased())
        .compile()
        .unwrap();
    let chunks = flow.stream(json!("xy")).chunks().await.unwrap();
    assert_eq!(chunks.len(), 4);
    assert_eq!(concat(chunks).unwrap(), json!({ "a": "xy", "b": "xy" }));
}

#[tokio::test]
async fn a_fan_in_node_learns_each_chunks_source_and_each_sources_end() {
    let named = fan_in(|chunks: Stream<Sourced<String>>| {
        chunks.map(|item| match item {
            Sourced::Chunk(source, letter) => json!({ source: letter }),
            Sourced::End(source) => json!({ source: "." }),
        })
    });
    let nodes = [("a", letters().erased()), ("b", letters().erased()), ("f", named.erased())];
    let flow = drawn_with(Mode::Pregel, "start>a start>b a>f b>f f>end", &Log::default(), nodes)
        .compile()
        .unwrap();
    let expected = json!({ "a": "xy.", "b": "xy." });
    assert_eq!(flow.stream(json!("xy")).concat().await.unwrap(), expected);
    assert_eq!(flow.invoke(json!("xy")).await.unwrap(), expected);
}

#[tokio::test]
async fn running_out_of_work_names_a_join_that_is_still_waiting() {
    let graph =
        drawn_with(Mode::Pregel, "start>a a>j lost>j j>end", &Log::default(), [("j", join())]);
    assert_has(
        failure(graph.compile().unwrap().invoke(json!(0)).await),
        "the join `j` is still waiting for `lost`",
    );
}
