//! Workloads that touch no disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use superstep_agent::{Chat, tool};
use superstep_core::{
    ChatModel, ChatRequest, Handler, Message, ModelInfo, Result, Stream, ToolCall, async_trait,
};
use superstep_graph::{
    Chain, Graph, MemoryStore, NodeDef, Resume, Runnable, delay, map, transform,
};

use crate::timing::time;

fn inc() -> NodeDef<u64, u64> {
    map(|n: u64| n + 1)
}

fn chain(length: u32) -> Result<Runnable<u64, u64>> {
    (0..length).fold(Chain::new("chain"), |chain, _| chain.then(inc())).compile()
}

fn fan_out(width: u64, body: &NodeDef<u64, u64>) -> Result<Runnable<u64, u64>> {
    let mut graph = Graph::new("fan-out");
    let (first, end) = (graph.add("first", inc()), graph.end());
    graph.edge(graph.start(), first).merge_output_with(|values| Ok(values.iter().sum()));
    for index in 0..width {
        let node = graph.add(index.to_string(), body.clone());
        graph.edge(first, node).edge(node, end);
    }
    graph.compile()
}

struct Idle;

impl Handler for Idle {}

/// Calls `add` ten times, one a turn, and then answers.
struct Adder;

#[async_trait]
impl ChatModel for Adder {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "bench".into(), model: "adder".into() }
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let turn = request.messages.len() / 2;
        let call = ToolCall::new(format!("c{turn}"), "add", format!(r#"{{"a":{turn},"b":1}}"#));
        let last =
            request.messages.last().map(|message| message.content.clone()).unwrap_or_default();
        Ok(Stream::once(if turn < 10 {
            Message::calling([call])
        } else {
            Message::assistant(last)
        }))
    }
}

#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
struct Sum {
    a: u64,
    b: u64,
}

pub(crate) async fn run() -> Result<()> {
    for length in [10, 100, 1000] {
        let flow = &chain(length)?;
        time(&format!("chain of {length}, a node"), length, || async move {
            Ok(flow.invoke(0).await? == u64::from(length))
        })
        .await?;
    }

    let (flow, handler) = (chain(100)?, Arc::new(Idle));
    let observed =
        || async { Ok(flow.call().handler(handler.clone()).invoke(0).await?.completed()? == 100) };
    time("chain of 100 with a callback, a node", 100, observed).await?;

    let mut graph = Graph::new("loop");
    let (a, b, end) = (graph.add("a", inc()), graph.add("b", inc()), graph.end());
    graph.edge(graph.start(), a).edge(a, b).max_steps(1000);
    graph.branch(b).when(|n, _| *n < 1000, a).otherwise(end);
    let flow = graph.compile()?;
    time("loop, a superstep", 1000, || async { Ok(flow.invoke(0).await? == 1000) }).await?;

    for width in [64, 1000] {
        let flow = &fan_out(width, &inc())?;
        time(&format!("fan-out to {width}"), 1, || async move {
            Ok(flow.invoke(0).await? == 2 * width)
        })
        .await?;
    }

    let busy = map(|n: u64| {
        let started = Instant::now();
        while started.elapsed() < Duration::from_millis(20) {}
        n
    });
    let flow = fan_out(8, &busy)?;
    time("fan-out to 8 that compute for 20 ms", 1, || async { Ok(flow.invoke(0).await? == 8) })
        .await?;

    let flow = (0..10)
        .fold(Chain::new("stream"), |chain, _| chain.then(transform(|text: Stream<String>| text)))
        .compile()?;
    let chunks = || Stream::iter((0..10_000).map(|_| String::from("chunk")));
    time("stream, a chunk a hop", 100_000, || async {
        Ok(flow.transform(chunks()).chunks().await?.len() == 10_000)
    })
    .await?;

    let add = tool("add", "Adds.", |Sum { a, b }, _| async move { Ok(a + b) });
    let flow = Chain::new("agent").then(Chat::new(Adder).tool(add).text()).compile()?;
    time("agent, 10 tool rounds", 1, || async {
        Ok(flow.invoke("Count.".to_owned()).await? == "10")
    })
    .await?;

    let flow = (0..5)
        .fold(Chain::with_state("pause", || "x".repeat(10_000)), |chain, _| chain.then(inc()))
        .compile()?;
    time("pause and resume with 10 KB of state", 1, || async {
        let store = Arc::new(MemoryStore::new());
        let paused =
            flow.call().record(store.clone(), "run").break_before("node_2").invoke(0).await?;
        Ok(paused.interrupts().len() == 1
            && flow.call().record(store, "run").resume(Resume::new()).await?.completed()? == 5)
    })
    .await?;

    let sleeper =
        Chain::new("sleep").then(inc()).then(inc()).then(delay(Duration::from_millis(100)));
    let flow = sleeper.then(inc()).then(inc()).compile()?;
    time("10,000 runs at once that sleep 100 ms", 1, || async {
        let runs = (0..10_000)
            .map(|_| flow.clone())
            .map(|flow| tokio::spawn(async move { flow.invoke(0).await }));
        Ok(futures::future::try_join_all(runs).await?.iter().all(|output| matches!(output, Ok(4))))
    })
    .await
}
