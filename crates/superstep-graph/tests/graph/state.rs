use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tally {
    pub(crate) count: u32,
    pub(crate) seen_by: Vec<String>,
}

pub(crate) type Tallied = Graph<String, String, Tally>;

/// These nodes in a row, or side by side; the output is the final state.
pub(crate) fn tallied<const N: usize>(
    in_a_row: bool,
    nodes: [(&str, NodeDef<String, String>); N],
) -> (Tallied, [Node<String, String>; N]) {
    let mut graph = Tallied::with_state("tally", Tally::default);
    let (start, end) = (graph.start(), graph.end());
    let nodes = nodes.map(|(key, node)| graph.add(key, node));
    for (position, node) in nodes.iter().enumerate() {
        match position.checked_sub(1).filter(|_| in_a_row) {
            Some(previous) => graph.edge(nodes[previous], *node),
            None => graph.edge(start, *node),
        };
        if !in_a_row || position + 1 == N {
            graph.edge(*node, end);
        }
    }
    graph.merge_output_with(|texts| Ok(texts.concat()));
    graph.before(end, |text, tally| {
        Ok(format!("{text} {} {}", tally.count, tally.seen_by.join(",")))
    });
    (graph, nodes)
}

/// Adds its name to the state, and outputs how many names it then sees.
pub(crate) fn sign(name: &'static str) -> NodeDef<String, String> {
    try_map(move |_, ctx| {
        ctx.update(field!(Tally.seen_by).append(name.into()))?;
        Ok(ctx.state::<Tally>()?.seen_by.len().to_string())
    })
}

async fn run(graph: &Tallied) -> String {
    graph.compile().unwrap().invoke(String::new()).await.unwrap()
}

#[tokio::test]
async fn state_is_made_once_for_each_entry_and_not_on_resume() {
    let log = Log::default();
    let made = log.clone();
    let mut inner = Graph::with_state("inner", move || made.add("made"));
    let (asks, end) = (inner.add("asks", question()), inner.end());
    inner.edge(inner.start(), asks).edge(asks, end);
    let inner = inner.compile().unwrap();
    let run = Stored::of(&row([("one", node(inner.clone())), ("two", node(inner))]));
    let first = run.wait("").await;
    assert_eq!(log.lines().len(), 1);
    let second = waiting(run.resume(answer(&first[0], "")).await);
    run.finish(answer(&second[0], "")).await;
    assert_eq!(log.lines().len(), 2);
}

#[tokio::test]
async fn a_node_reads_the_state_as_its_step_began_with_its_own_updates() {
    assert_eq!(run(&tallied(false, [("a", sign("a")), ("b", sign("b"))]).0).await, "11 0 a,b");
    assert_eq!(run(&tallied(true, [("a", sign("a")), ("b", sign("b"))]).0).await, "2 0 a,b");
}

#[tokio::test(start_paused = true)]
async fn updates_are_applied_in_node_order_and_before_branches() {
    let slow =
        node(Chain::new("slow").then(delay(std::time::Duration::from_secs(1))).then(sign("slow")));
    let (mut graph, nodes) = tallied(false, [("slow", slow), ("quick", sign("quick"))]);
    for node in nodes {
        graph.update(node, |_, tally| {
            tally.set(field!(Tally.count), tally.count + 1);
            Ok(())
        });
    }
    let end = graph.end();
    graph.branch(nodes[0]).try_when(
        |_, tally| if tally.count == 2 { Ok(true) } else { Err(Error::msg("early")) },
        end,
    );
    assert_eq!(run(&graph).await, "11 2 slow,quick");
}

#[tokio::test]
async fn handlers_replace_the_input_and_the_output_and_their_errors_are_the_nodes() {
    let (mut graph, [a]) = tallied(true, [("a", tag("a"))]);
    graph.before(
        a,
        |text, _| if text == "early" { Err(Error::msg("before")) } else { Ok(text + "<") },
    );
    graph.after(
        a,
        |text, _| if text == "late<a" { Err(Error::msg("after")) } else { Ok(text + ">") },
    );
    assert_eq!(run(&graph).await, "<a> 0 ");
    let flow = graph.compile().unwrap();
    assert_eq!(failure(flow.invoke("early".into()).await).to_string(), "node `a`: before");
    assert_eq!(failure(flow.invoke("late".into()).await).to_string(), "node `a`: after");
}

#[tokio::test]
async fn a_value_handler_gathers_a_stream_and_a_stream_handler_does_not() {
    let chunks = async |graph: &Text| {
        graph.compile().unwrap().transform(texts(["a", "b"])).chunks().await.unwrap()
    };
    let mut graph = Text::new("handlers");
    let (n, end) = (graph.add("n", passthrough()), graph.end());
    graph.edge(graph.start(), n).edge(n, end);
    graph
        .before_stream(n, |text, _| Ok(text.map(|text| text + "<")))
        .after_stream(n, |text, _| Ok(text.map(|text| text + ">")));
    assert_eq!(chunks(&graph).await, ["a<>", "b<>"]);
    graph.after(n, |text, _| Ok(text + "."));
    assert_eq!(chunks(&graph).await, ["a<>b<>."]);
}

#[tokio::test]
async fn a_node_finds_the_nearest_state_of_its_type_also_after_a_resume() {
    let mut inner = Graph::with_state("inner", || 0u8);
    let (a, asks, b, end) = (
        inner.add("a", sign("a")),
        inner.add("asks", question()),
        inner.add("b", sign("b")),
        inner.end(),
    );
    inner.edge(inner.start(), a).edge(a, asks).edge(asks, b).edge(b, end);
    let run = Stored::of(&tallied(true, [("sub", node(inner))]).0);
    let asked = run.wait("").await;
    assert_eq!(run.finish(answer(&asked[0], "")).await, "2 0 a,b");
    assert_has(
        failure(only(sign("a")).invoke(String::new()).await),
        "no graph around this node has state",
    );
}

#[tokio::test]
async fn an_interrupted_or_failed_attempt_discards_its_updates() {
    let attempts = Log::default();
    let flaky = sign("body").map_output(move |text, ctx| {
        attempts.add("");
        if attempts.lines().len() == 1 {
            Err(Error::msg("once"))
        } else {
            ctx.ask::<String>("?").map(|_| text)
        }
    });
    let (mut graph, [n]) =
        tallied(true, [("n", flaky.retry(Retry { attempts: 2, backoff: Default::default() }))]);
    graph.before(n, |text, tally| {
        tally.append(field!(Tally.seen_by), "before".into());
        Ok(text)
    });
    let run = Stored::of(&graph);
    let asked = run.wait("").await;
    assert_eq!(run.finish(answer(&asked[0], "")).await, "2 0 before,body");
}

#[tokio::test]
async fn the_journal_stores_changes_under_the_names_that_serde_uses() {
    let run = Stored::of(&tallied(true, [("a", sign("a")), ("b", sign("b"))]).0);
    run.call().invoke(String::new()).await.unwrap().completed().unwrap();
    let checkpoint = run.store.checkpoint("run", u64::MAX).await.unwrap();
    assert_eq!(checkpoint.state().unwrap(), &json!({ "count": 0, "seenBy": ["a", "b"] }));
}

#[tokio::test]
async fn a_field_that_serde_renames_is_an_error_rather_than_a_lost_update() {
    #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
    struct Renamed {
        #[serde(rename = "n")]
        count: u8,
    }
    for (update, works) in
        [(field!(Renamed.count).set(1), false), (field!(Renamed.count as "n").set(1), true)]
    {
        let chain = Chain::with_state("renamed", Renamed::default)
            .then(try_map(move |(): (), ctx| ctx.update(update.clone())));
        assert_eq!(Stored::new(chain.compile().unwrap()).call().invoke(()).await.is_ok(), works);
    }
}

#[tokio::test]
async fn a_stream_cannot_touch_the_state_after_its_node_has_returned() {
    let late = streaming(|_: String, ctx| async move {
        Ok(texts(["x"])
            .filter_map(move |text| ctx.update(field!(Tally.count).set(1)).map(|()| Some(text))))
    });
    let flow = tallied(true, [("late", late)]).0.compile().unwrap();
    assert_has(failure(flow.invoke(String::new()).await), "before it returns its stream");
    assert_has(failure(flow.stream(String::new()).concat().await), "before it returns its stream");
}

#[tokio::test]
async fn a_subgraph_keeps_its_own_mode_and_breakpoints() {
    let log = Log::default();
    let mut inner = drawn(Mode::Dag, "start>a start>b b>c a>j c>j j>end", &log);
    inner.interrupt_before(inner.get("j").unwrap());
    let run =
        Stored::of(&drawn_with(Mode::Pregel, "start>sub sub>end", &log, [("sub", node(inner))]));
    assert_eq!(run.wait(json!(0)).await[0].node, "sub/j");
    run.finish(Resume::new()).await;
    assert_eq!(log.sorted(), ["a", "b", "c", "j"]);
}
