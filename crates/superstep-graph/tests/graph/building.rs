use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

#[tokio::test]
async fn a_compiled_graph_is_reusable_and_untouched_by_later_edits() {
    let mut graph = row([("a", tag("a"))]);
    let (first, second) = (graph.compile().unwrap(), graph.compile().unwrap());
    graph.interrupt_before(graph.get("a").unwrap());
    for flow in [&first, &first, &second] {
        assert_eq!(flow.invoke(">".into()).await.unwrap(), ">a");
    }
}

#[test]
fn every_mistake_is_listed_each_time() {
    let mut graph = drawn(Mode::Pregel, "start>a start>a a>end end>a a>start", &Log::default());
    graph.add("a", tag("a"));
    graph.add("end", tag("e"));
    graph.edge(Text::new("other").start().erased(), graph.get("a").unwrap());
    let expected = [
        "used twice",
        "is reserved",
        "another graph",
        "leave `end`",
        "enter `start`",
        "there twice",
    ];
    assert_eq!(errors(&graph).len(), expected.len(), "{:?}", errors(&graph));
    for _ in 0..2 {
        let error = failure(graph.compile());
        assert_eq!(error.kind(), ErrorKind::Invalid);
        expected.iter().for_each(|part| assert_has(&error, part));
    }
}

#[tokio::test]
async fn an_untyped_source_is_checked_on_each_value() {
    let mut graph = Graph::<Json, u8>::new("narrow");
    let (double, end) = (graph.add("double", map(|n: u8| n * 2)), graph.end());
    graph.edge(graph.start(), double.erased()).edge(double, end);
    let flow = graph.compile().unwrap();
    assert_eq!(flow.invoke(json!(4)).await.unwrap(), 8);
    let error = failure(flow.invoke(json!("four")).await);
    assert_eq!((error.kind(), error.node()), (ErrorKind::Type, Some("double")));
}

#[tokio::test]
async fn a_passthrough_takes_its_type_from_its_neighbours() {
    let mut graph = Text::new("through");
    let (through, end) = (graph.add("through", passthrough()), graph.end());
    graph.edge(graph.start(), through).edge(through, end);
    assert_eq!(
        graph.compile().unwrap().transform(texts(["a", "b"])).chunks().await.unwrap(),
        ["a", "b"]
    );
}

#[test]
fn a_graph_needs_a_way_in_and_a_way_out() {
    let problems = errors(&Text::new("empty"));
    assert_has(&problems, "nothing leaves `start`");
    assert_has(&problems, "nothing enters `end`");
}

#[test]
fn a_dag_has_no_cycle_and_no_step_limit() {
    let mut graph = drawn(Mode::Dag, "start>a a>b b>c c>b c>end", &Log::default());
    graph.max_steps(5);
    assert_has(errors(&graph), "`b`, `c` form a cycle");
    assert_has(errors(&graph), "a DAG has no step limit");
}

#[test]
fn a_subgraphs_errors_are_its_parents() {
    assert_has(
        errors(&row([("sub", node(Text::new("inner")))])),
        "node `sub`: graph `inner` does not compile",
    );
}

#[tokio::test]
async fn an_unreachable_node_is_a_warning_and_never_runs() {
    for mode in [Mode::Pregel, Mode::Dag] {
        let log = Log::default();
        let graph = drawn(mode, "start>a lost>a a>end", &log);
        assert_has(graph.problems(), "no path from `start` reaches it");
        graph.compile().unwrap().invoke(json!(0)).await.unwrap();
        assert_eq!(log.lines(), ["a"]);
    }
}

#[test]
fn pregel_arms_of_uneven_length_are_a_warning() {
    let graph = drawn(Mode::Pregel, "start>a start>b b>c a>j c>j j>end", &Log::default());
    assert_has(graph.problems(), "it runs once for each");
    assert_has(
        drawn(Mode::Pregel, "start>a a>end a>b b>end", &Log::default()).problems(),
        "the first to arrive",
    );
}

fn keyed(body: NodeDef<Json, Json>) -> Runnable<Json, Json> {
    drawn_with(Mode::Pregel, "start>n n>end", &Log::default(), [("n", body)]).compile().unwrap()
}

#[tokio::test]
async fn an_output_key_wraps_each_chunk() {
    let flow = keyed(letters().output_key("k").erased());
    assert_eq!(flow.invoke(json!("ab")).await.unwrap(), json!({ "k": "ab" }));
    assert_eq!(
        flow.stream(json!("ab")).chunks().await.unwrap(),
        [json!({ "k": "a" }), json!({ "k": "b" })]
    );
    assert_eq!(flow.stream(json!("")).concat().await.unwrap(), json!({ "k": "" }));
}

#[tokio::test]
async fn an_input_key_drops_chunks_without_it_and_fails_if_none_has_it() {
    let flow = keyed(passthrough::<String>().input_key("k").erased());
    let chunks = Stream::iter([json!({ "k": "a" }), json!({ "x": 1 }), json!({ "k": "b" })]);
    assert_eq!(flow.transform(chunks).chunks().await.unwrap(), ["a", "b"]);
    assert_has(failure(flow.invoke(json!({ "x": 1 })).await), "no key `k`");
    assert_has(
        failure(flow.collect(Stream::iter([json!({ "x": 1 }), json!({})])).await),
        "no key `k`",
    );
}

#[tokio::test]
async fn a_value_passes_mappings_constants_handlers_and_keys_in_order() {
    let log = Log::default();
    let mut graph = Graph::<Json, Json>::new("order");
    let (start, end) = (graph.start(), graph.end());
    let n = graph.add("n", tag(" body").input_key("in").output_key("out"));
    graph.link(start, n).map("mapped", "x");
    graph.fill(n, "in", "constant");
    graph.before(n, |input, _| {
        Ok(json!({ "in": format!("{} {} before", input["mapped"], input["in"].as_str().unwrap()) }))
    });
    graph.after(n, |output, _| Ok(json!(format!("{} after", output["out"].as_str().unwrap()))));
    let seen = log.clone();
    graph.route(n, [end.target()], move |output, _| {
        seen.add(output.as_str().unwrap());
        Ok([end.target()])
    });
    graph.compile().unwrap().invoke(json!({ "x": 7 })).await.unwrap();
    assert_eq!(log.lines(), ["7 constant before body after"]);
}

#[tokio::test]
async fn a_value_that_cannot_be_serialised_moves_through_a_graph_with_no_store() {
    let flow = Chain::new("opaque")
        .then(map(|n: u8| Opaque::new(std::sync::Mutex::new(n))))
        .then(map(|held: Opaque<std::sync::Mutex<u8>>| *held.lock().unwrap()))
        .compile()
        .unwrap();
    assert_eq!(flow.invoke(3).await.unwrap(), 3);
    let error = failure(Stored::new(flow).call().invoke(3).await);
    assert_eq!(error.node(), Some("node_0"));
    assert_has(error, "only lives in memory");
}

#[test]
fn wrong_edges_branches_and_handlers_are_readable_compiler_errors() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
