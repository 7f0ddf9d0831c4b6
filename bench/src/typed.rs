//! The workloads, written against the typed API.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use superstep::prelude::*;
use superstep::{ChatRequest, ModelInfo, ToolCall, async_trait, delay};

use crate::drive::drive;
use crate::timing::{compute, lines, report, time};

type Counter = Runnable<u64, u64>;

pub(crate) async fn run(workload: &str, size: u64) -> Result<()> {
    let (flow, expected) = match workload {
        "chain" | "callback" => (row(Chain::new("chain"), (0..size).map(|_| inc()))?, size),
        "loop" => (cycle(size)?, size),
        "fan-out" => (fan_out(size, &inc())?, 2 * size),
        "compute" => (fan_out(size, &inc().map_input(|n, _| Ok((compute(), n).1)))?, 2 * size),
        "nested" => (nested(size)?, size),
        "pause" => (
            row(
                Chain::with_state("pause", move || "x".repeat(size as usize)),
                (0..5).map(|_| inc()),
            )?,
            5,
        ),
        "durable" | "durable-default" => (appender(size)?, size),
        "concurrent" => (
            row(
                Chain::new("sleep"),
                [inc(), inc(), delay(Duration::from_millis(100)), inc(), inc()],
            )?,
            4,
        ),
        "large" | "recorded-large" => return large(workload, size).await,
        "stream" => return stream(size).await,
        "react" => return react(size).await,
        "recorded-react" => {
            let flow = Chain::new("agent").then(adder(size).text()).compile()?;
            drive(workload, size, &flow, "Count.".to_owned(), size.to_string()).await;
            return Ok(());
        }
        _ => return Ok(()),
    };
    drive(workload, size, &flow, 0, expected).await;
    Ok(())
}

fn inc() -> NodeDef<u64, u64> {
    map(|n: u64| n + 1)
}

fn row<S: superstep::Data>(
    chain: Chain<u64, u64, S>,
    nodes: impl IntoIterator<Item = NodeDef<u64, u64>>,
) -> Result<Counter> {
    (0..)
        .zip(nodes)
        .fold(chain, |chain, (at, node)| chain.then_as(format!("n{at}"), node))
        .compile()
}

fn cycle(steps: u64) -> Result<Counter> {
    let mut graph = Graph::new("loop");
    let (a, b, end) = (graph.add("a", inc()), graph.add("b", inc()), graph.end());
    graph.edge(graph.start(), a).edge(a, b).max_steps(u32::MAX);
    graph.branch(b).when(move |n, _| *n < steps, a).otherwise(end);
    graph.compile()
}

fn fan_out(width: u64, body: &NodeDef<u64, u64>) -> Result<Counter> {
    let mut graph = Graph::new("fan-out");
    let (first, end) = (graph.add("first", inc()), graph.end());
    let sum = graph.add("sum", passthrough().merge_with(|values| Ok(values.iter().sum())));
    graph.edge(graph.start(), first).edge(sum, end);
    for index in 0..width {
        let lane = graph.add(index.to_string(), body.clone());
        graph.edge(first, lane).edge(lane, sum);
    }
    graph.compile()
}

fn nested(depth: u64) -> Result<Counter> {
    let innermost = row(Chain::new("level"), [inc()])?;
    (1..depth).try_fold(innermost, |inner, _| row(Chain::new("level"), [inc(), node(inner)]))
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Notes {
    lines: Vec<String>,
}

fn appender(steps: u64) -> Result<Counter> {
    let (lines, mut graph) = (lines(steps), Graph::with_state("durable", Notes::default));
    let add = try_map(move |n: u64, ctx| {
        ctx.update(field!(Notes.lines).append(lines[n as usize].clone())).map(|()| n + 1)
    });
    let (add, end) = (graph.add("add", add), graph.end());
    graph.edge(graph.start(), add).max_steps(u32::MAX);
    graph.branch(add).when(move |n, _| *n < steps, add).otherwise(end);
    graph.compile()
}

/// A text of that many kilobytes through ten nodes that each add a letter.
async fn large(workload: &str, kilobytes: u64) -> Result<()> {
    let flow =
        (0..10).fold(Chain::new("large"), |chain, _| chain.then(map(|text: String| text + "x")));
    let text = lines(kilobytes).concat();
    let expected = text.len() + 10;
    drive(
        workload,
        kilobytes,
        &flow.then(map(|text: String| text.len())).compile()?,
        text,
        expected,
    )
    .await;
    Ok(())
}

async fn stream(count: u64) -> Result<()> {
    let hop = || transform(|chunks: Stream<String>| chunks.map(|chunk| chunk));
    let flow = (0..10).fold(Chain::new("stream"), |chain, _| chain.then(hop())).compile()?;
    let run = || async {
        let (mut output, mut read) =
            (flow.transform(Stream::iter(vec!["chunk".to_owned(); count as usize])), 0);
        while let Some(Ok(_)) = output.next().await {
            read += 1;
        }
        read == count
    };
    report(time(run).await, 0);
    Ok(())
}

/// Calls `add` once a turn, and then answers with the last result.
struct Adder(u64);

#[async_trait]
impl ChatModel for Adder {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "bench".into(), model: "adder".into() }
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        self.generate(request).await.map(Stream::once)
    }

    async fn generate(&self, request: ChatRequest) -> Result<Message> {
        let turn = request.messages.len() as u64 / 2;
        Ok(match request.messages.last() {
            Some(last) if turn == self.0 => Message::assistant(&last.content),
            _ => Message::calling([ToolCall::new(
                format!("c{turn}"),
                "add",
                format!(r#"{{"a":{turn},"b":1}}"#),
            )]),
        })
    }
}

#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
struct Terms {
    a: u64,
    b: u64,
}

fn adder<I: superstep::Data>(rounds: u64) -> Chat<I> {
    let add = tool("add", "Adds.", |Terms { a, b }, _| async move { Ok(a + b) });
    Chat::new(Adder(rounds)).tool(add).max_iterations(u32::MAX)
}

async fn react(rounds: u64) -> Result<()> {
    let runner = Runner::new(adder(rounds).agent("adder", "Adds."))?;
    let run = || async {
        let (mut events, mut last) = (runner.query("Count.", RunOptions::new()), None);
        while let Some(mut event) = events.next().await {
            last = event.take_message().await.unwrap_or_default();
        }
        last.is_some_and(|last| last.content == rounds.to_string())
    };
    report(time(run).await, 0);
    Ok(())
}
