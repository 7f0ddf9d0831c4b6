//! Expressions and connectors, against real SQLite files and servers on loopback.

mod connections;
mod editing;
mod exact;
mod expressions;
mod http;
mod loaded_text;
mod loading;
mod mcp;
mod mcp_questions;
mod mcp_server;
mod openai;
mod providers;
mod quirks;
mod responses;
mod retries;
mod retrieval;
mod script;
mod scripted;
mod server;
mod sql;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use superstep_connect::Connections;
use superstep_core::{Json, Reason, Result};
use superstep_graph::{Call, Graph, MemoryStore, NodeDef, Outcome, Runnable};

fn connections(content: &Json) -> Connections {
    Connections::parse(&content.to_string(), "superstep.json").unwrap()
}

/// A graph of one node, with a store for one run of it.
struct Run {
    flow: Runnable<Json, Json>,
    store: Arc<MemoryStore>,
}

impl Run {
    fn of(node: NodeDef<Json, Json>) -> Self {
        let mut graph = Graph::new("test");
        let node = graph.add("node", node);
        graph.edge(graph.start(), node);
        graph.edge(node, graph.end());
        Self { flow: graph.compile().unwrap(), store: Arc::default() }
    }

    fn call(&self) -> Call<Json, Json> {
        self.flow.call().record(self.store.clone(), "run")
    }

    async fn output(&self, input: Json) -> Result<Json> {
        self.call().invoke(input).await?.completed()
    }
}

fn is_unknown(outcome: &Result<Outcome<Json>>) -> bool {
    matches!(outcome, Ok(Outcome::Interrupted(waiting)) if waiting[0].reason == Reason::UnknownOutcome)
}

#[track_caller]
fn assert_fails_with<T: Debug>(result: Result<T>, expected: &str) {
    let error = result.expect_err(expected).to_string();
    assert!(error.contains(expected), "`{error}` does not mention `{expected}`");
}

async fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
