use std::sync::Arc;
use std::time::Duration;

use juncture::edge::PathMap;
use juncture::llm::{
    BoxStream, CallOptions, ChatModel, LlmError, Message, MessageChunk, ToolCall, ToolDefinition,
};
use juncture::node::NodeFnUpdate;
use juncture::prebuilt::{MessagesState, create_react_agent};
use juncture::tools::{Tool, ToolError};
use juncture::{CompiledGraph, END, RunnableConfig, StateGraph};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::timing::{at_once, compute, report, time};

#[derive(juncture_derive::State, Clone, Debug, Default, Serialize, Deserialize)]
struct Count {
    n: u64,
    #[reducer(append)]
    lanes: Vec<u64>,
}

fn add(
    graph: &mut StateGraph<Count>,
    name: u64,
    sleeps: bool,
    body: impl Fn(&Count) -> CountUpdate + Send + Sync + 'static,
) {
    let node = move |state: &Count| {
        let update = body(state);
        async move {
            if sleeps {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Ok(update)
        }
    };
    graph.add_node_simple(name.to_string(), NodeFnUpdate(node)).unwrap();
}

fn set(n: u64) -> CountUpdate {
    CountUpdate { n: Some(n), ..CountUpdate::default() }
}

/// Nodes `0`, `1`, … in a row, of which one may sleep in place of counting.
fn row(length: u64, sleeper: Option<u64>) -> StateGraph<Count> {
    let mut graph = StateGraph::new();
    for at in 0..length {
        let sleeps = sleeper == Some(at);
        add(&mut graph, at, sleeps, move |state| set(state.n + u64::from(!sleeps)));
    }
    (1..length).for_each(|at| graph.add_edge((at - 1).to_string(), at.to_string()));
    graph.set_entry_point("0");
    graph
}

fn ended(mut graph: StateGraph<Count>, last: u64) -> CompiledGraph<Count> {
    graph.set_finish_point(last.to_string());
    graph.compile().unwrap()
}

fn cycle(steps: u64) -> CompiledGraph<Count> {
    fn router(route: impl Fn(&Count) -> &str) -> impl Fn(&Count) -> &str {
        route
    }
    let (mut graph, mut paths) = (row(2, None), PathMap::new());
    ["0", END].into_iter().for_each(|target| paths.insert(target, target));
    graph.add_conditional_edges(
        "1",
        Arc::new(router(move |it| if it.n < steps { "0" } else { END })),
        paths,
    );
    graph.compile().unwrap()
}

fn fan_out(width: u64, work: fn()) -> CompiledGraph<Count> {
    let mut graph = row(1, None);
    add(&mut graph, 1, false, |state| set(state.lanes.iter().sum()));
    for lane in 2..width + 2 {
        add(&mut graph, lane, false, move |state| {
            work();
            CountUpdate { lanes: Some(vec![state.n + 1]), ..CountUpdate::default() }
        });
        graph.add_edge("0", lane.to_string());
        graph.add_edge(lane.to_string(), "1");
    }
    ended(graph, 1)
}

fn unlimited() -> RunnableConfig {
    RunnableConfig::new().with_recursion_limit(1_000_000)
}

async fn gives(flow: &CompiledGraph<Count>, expected: u64) -> bool {
    flow.invoke_async(Count::default(), &unlimited()).await.unwrap().value.n == expected
}

pub(crate) async fn run(workload: &str, size: u64) {
    let (flow, expected) = match workload {
        "chain" => (ended(row(size, None), size - 1), size),
        "loop" => (cycle(size), size),
        "fan-out" => (fan_out(size, || {}), 2 * size),
        "compute" => (fan_out(size, compute), 2 * size),
        "react" => return react(size).await,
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

/// Calls `add` once a turn, and then answers with the last result.
#[derive(Clone)]
struct Adder(u64);

#[async_trait::async_trait]
impl ChatModel for Adder {
    async fn invoke(
        &self,
        messages: &[Message],
        _: Option<&CallOptions>,
    ) -> Result<Message, LlmError> {
        let turn = messages.len() as u64 / 2;
        if turn == self.0 {
            return Ok(Message::ai(messages[messages.len() - 1].content_text()));
        }
        let call = ToolCall {
            id: format!("c{turn}"),
            name: "add".into(),
            arguments: json!({ "a": turn, "b": 1 }),
        };
        Ok(Message::ai_with_tool_calls("", vec![call]))
    }

    async fn stream(
        &self,
        _: &[Message],
        _: Option<&CallOptions>,
    ) -> Result<BoxStream<'_, Result<MessageChunk, LlmError>>, LlmError> {
        Err(LlmError::Other("the workload does not stream".into()))
    }

    fn bind_tools(&self, _: Vec<ToolDefinition>) -> Self {
        self.clone()
    }

    fn model_name(&self) -> &str {
        "adder"
    }
}

struct Add;

#[async_trait::async_trait]
impl Tool for Add {
    fn name(&self) -> &str {
        "add"
    }

    fn description(&self) -> &str {
        "Adds."
    }

    fn schema(&self) -> Value {
        json!({ "type": "object", "properties": { "a": { "type": "integer" }, "b": { "type": "integer" } }, "required": ["a", "b"] })
    }

    async fn invoke(&self, input: Value) -> Result<String, ToolError> {
        Ok((input["a"].as_u64().unwrap() + input["b"].as_u64().unwrap()).to_string())
    }
}

async fn react(rounds: u64) {
    let agent = create_react_agent(Adder(rounds), vec![Box::new(Add)]).unwrap();
    let run = || async {
        let input = MessagesState { messages: vec![Message::human("Count.")] };
        let messages = agent.invoke_async(input, &unlimited()).await.unwrap().value.messages;
        messages[messages.len() - 1].content_text() == rounds.to_string()
    };
    report(time(run).await, 0);
}
