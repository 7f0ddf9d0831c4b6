use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

fn fork(log: &Log) -> (Graph<Json, Json>, [Node<Json, Json>; 3]) {
    let graph = drawn(Mode::Pregel, "start>a b>end c>end", log);
    let nodes = ["a", "b", "c"].map(|key| graph.get(key).unwrap());
    (graph, nodes)
}

#[tokio::test]
async fn a_branch_takes_its_first_true_case_passes_the_output_on_and_costs_no_step() {
    let (mut graph, [a, b, c]) = fork(&Log::default());
    graph
        .max_steps(2)
        .branch(a)
        .when(|out, _| out["a"] == 1, b)
        .when(|out, _| out["a"] != 0, c)
        .otherwise(b);
    let flow = graph.compile().unwrap();
    for (input, taken) in [(1, "b"), (2, "c"), (0, "b")] {
        assert_eq!(flow.invoke(json!(input)).await.unwrap(), json!({ taken: { "a": input } }));
    }
}

#[tokio::test]
async fn a_multi_branch_takes_every_true_case() {
    let (mut graph, [a, b, c]) = fork(&Log::default());
    graph.multi_branch(a).when(|out, _| out["a"] != 0, b).when(|out, _| out["a"] == 2, c);
    let flow = graph.compile().unwrap();
    assert_eq!(flow.invoke(json!(2)).await.unwrap(), json!({ "b": { "a": 2 }, "c": { "a": 2 } }));
    assert_eq!(flow.invoke(json!(1)).await.unwrap(), json!({ "b": { "a": 1 } }));
    assert_eq!(failure(flow.invoke(json!(0)).await).kind(), ErrorKind::NoTasks);
}

#[tokio::test]
async fn an_undeclared_target_or_a_failing_condition_fails_the_run() {
    let (mut graph, [a, b, c]) = fork(&Log::default());
    graph.route(a, [b.target()], move |out, _| {
        if out["a"] == 0 { Ok([c.target()]) } else { Err(Error::msg("torn")) }
    });
    let flow = graph.compile().unwrap();
    assert_eq!(failure(flow.invoke(json!(0)).await).kind(), ErrorKind::Branch);
    assert_eq!(failure(flow.invoke(json!(1)).await).to_string(), "node `a`: torn");
}

#[tokio::test]
async fn a_source_delivers_once_however_many_edges_and_branches_choose_the_target() {
    for mode in [Mode::Pregel, Mode::Dag] {
        let (mut graph, [a, b, c]) = fork(&Log::default());
        graph.mode(mode).edge(a, b);
        graph.branch(a).when(|_, _| true, b).otherwise(c);
        graph.branch(a).when(|_, _| true, c).otherwise(b);
        assert_eq!(
            graph.compile().unwrap().invoke(json!(0)).await.unwrap(),
            json!({ "b": { "a": 0 }, "c": { "a": 0 } })
        );
    }
}

/// Goes to `loud` if the first chunk is exactly `!`.
fn by_first_chunk(source: NodeDef<String, String>) -> Text {
    let mut graph = Text::new("first");
    let (source, end) = (graph.add("source", source), graph.end());
    let loud =
        graph.add("loud", transform(|text: Stream<String>| text.map(|text| text.to_uppercase())));
    graph.edge(graph.start(), source).edge(loud, end);
    graph.route_stream(source, [loud.target(), end], move |mut chunks| async move {
        Ok([if chunks.next().await.unwrap()? == "!" { loud.target() } else { end }])
    });
    graph
}

#[tokio::test]
async fn a_stream_branch_decides_early_and_its_target_gets_every_chunk() {
    let (mut input, chunks) = Stream::pipe(4);
    let mut output = by_first_chunk(passthrough()).compile().unwrap().transform(chunks);
    for (sent, expected) in [("!", "!"), ("a", "A")] {
        input.send(sent.to_owned()).await;
        assert_eq!(output.next().await.unwrap().unwrap(), expected);
    }
}

#[tokio::test]
async fn under_invoke_a_stream_branch_sees_one_chunk() {
    assert_eq!(
        by_first_chunk(letters()).compile().unwrap().invoke("!a".into()).await.unwrap(),
        "!a"
    );
}

#[tokio::test]
async fn a_value_branch_sees_the_whole_stream_and_its_target_gets_the_chunks() {
    let mut graph = Text::new("whole");
    let (source, end) = (graph.add("source", letters()), graph.end());
    graph.edge(graph.start(), source);
    graph.multi_branch(source).when(|text, _| text == "abc", end);
    assert_eq!(
        graph.compile().unwrap().stream("abc".into()).chunks().await.unwrap(),
        ["a", "b", "c"]
    );
}

#[tokio::test]
async fn a_stream_branch_decides_the_same_after_a_siblings_interrupt() {
    let mut graph = by_first_chunk(letters());
    let sibling = graph.add("sibling", question());
    graph.edge(graph.start(), sibling);
    let run = Stored::of(&graph);
    let asked = waiting(run.call().streaming(true).invoke("!a".into()).await);
    assert_eq!(run.call().resume_stream(answer(&asked[0], "")).concat().await.unwrap(), "!A");
}
