use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use adk_graph::checkpoint::{MemoryCheckpointer, SqliteCheckpointer};
use adk_graph::{
    CompiledGraph, END, ExecutionConfig, NodeContext, NodeOutput, START, State, StateGraph,
    StateSchema,
};
use serde_json::json;

use crate::timing::{at_once, bytes_in, compute, lines, report, time};

fn count(ctx: &NodeContext) -> u64 {
    ctx.get_as("n").unwrap_or(0)
}

async fn inc(ctx: NodeContext) -> adk_graph::Result<NodeOutput> {
    Ok(NodeOutput::new().with_update("n", count(&ctx) + 1))
}

fn empty() -> StateGraph {
    let schema = StateSchema::builder().channel("n").channel("text").counter_channel("total");
    StateGraph::new(schema.list_channel("lines").build()).add_edge(START, "0")
}

/// Nodes `0`, `1`, … in a row, of which one may sleep in place of counting.
fn row(length: u64, sleeper: Option<u64>) -> StateGraph {
    let graph = (0..length).fold(empty(), |graph, at| match sleeper == Some(at) {
        true => graph.add_node_fn(&at.to_string(), |_| async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            Ok(NodeOutput::new())
        }),
        false => graph.add_node_fn(&at.to_string(), inc),
    });
    (1..length).fold(graph, |graph, at| graph.add_edge(&(at - 1).to_string(), &at.to_string()))
}

fn ended(graph: StateGraph, last: u64) -> CompiledGraph {
    graph.add_edge(&last.to_string(), END).compile().unwrap().with_recursion_limit(usize::MAX)
}

fn repeated(graph: StateGraph, last: &str, steps: u64) -> CompiledGraph {
    let route =
        move |state: &State| if state["n"].as_u64() < Some(steps) { "0" } else { END }.to_owned();
    graph
        .add_conditional_edges(last, route, [("0", "0"), (END, END)])
        .compile()
        .unwrap()
        .with_recursion_limit(usize::MAX)
}

fn fan_out(width: u64, work: fn()) -> CompiledGraph {
    let lane = move |ctx: NodeContext| async move {
        work();
        Ok(NodeOutput::new().with_update("total", count(&ctx) + 1))
    };
    let sum = |ctx: NodeContext| async move {
        Ok(NodeOutput::new().with_update("n", ctx.get_as::<f64>("total").unwrap_or(0.0) as u64))
    };
    let graph = (2..width + 2).map(|at| at.to_string()).fold(row(1, None), |graph, name| {
        graph.add_node_fn(&name, lane).add_edge("0", &name).add_edge(&name, "1")
    });
    ended(graph.add_node_fn("1", sum), 1)
}

async fn invoke(flow: &CompiledGraph, thread: &str, input: State) -> adk_graph::Result<State> {
    flow.invoke(input, ExecutionConfig::new(thread).with_recursion_limit(usize::MAX)).await
}

async fn gives(flow: &CompiledGraph, expected: u64) -> bool {
    invoke(flow, "run", State::new()).await.unwrap()["n"] == expected
}

pub(crate) async fn run(workload: &str, size: u64) {
    let (flow, expected) = match workload {
        "chain" => (ended(row(size, None), size - 1), size),
        "loop" => (repeated(row(2, None), "1", size), size),
        "fan-out" => (fan_out(size, || {}), 2 * size),
        "compute" => (fan_out(size, compute), 2 * size),
        "pause" => return pause(size).await,
        "durable" => return durable(size).await,
        "concurrent" => {
            let flow = Arc::new(ended(row(5, Some(2)), 4));
            let run = || {
                let flow = Arc::clone(&flow);
                async move { gives(&flow, 4).await }
            };
            return report(time(|| at_once(size, run)).await, 0);
        }
        _ => return,
    };
    report(time(|| gives(&flow, expected)).await, 0);
}

async fn pause(bytes: u64) {
    let flow = ended(row(5, None), 4)
        .with_checkpointer(MemoryCheckpointer::new())
        .with_interrupt_before(&["2"]);
    let run = || async {
        flow.checkpointer().unwrap().delete("run").await.unwrap();
        let input = State::from([("text".to_owned(), json!("x".repeat(bytes as usize)))]);
        invoke(&flow, "run", input).await.is_err() && gives(&flow, 5).await
    };
    report(time(run).await, 0);
}

async fn durable(steps: u64) {
    let (lines, bytes) = (Arc::new(lines(steps)), AtomicU64::new(0));
    let run = || async {
        let lines = Arc::clone(&lines);
        let add = move |ctx: NodeContext| {
            let line = json!([lines[count(&ctx) as usize]]);
            async move { Ok(inc(ctx).await?.with_update("lines", line)) }
        };
        let folder = tempfile::tempdir().unwrap();
        let store =
            SqliteCheckpointer::new(&format!("sqlite:{}/db?mode=rwc", folder.path().display()))
                .await;
        let flow =
            repeated(empty().add_node_fn("0", add), "0", steps).with_checkpointer(store.unwrap());
        let is_right = gives(&flow, steps).await;
        let state = flow.get_state("run").await.unwrap().unwrap();
        bytes.store(bytes_in(folder.path()), Ordering::Relaxed);
        is_right && state["lines"].as_array().unwrap().len() as u64 == steps
    };
    report(time(run).await, bytes.into_inner());
}
