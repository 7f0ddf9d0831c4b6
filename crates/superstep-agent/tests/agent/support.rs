use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

pub(crate) type Seen<T> = Arc<Mutex<Vec<T>>>;

/// Gives its replies in turn, a word a chunk, and keeps the requests.
#[derive(Clone)]
pub(crate) struct Replies {
    replies: Vec<Message>,
    pub(crate) requests: Seen<ChatRequest>,
}

pub(crate) fn replies(replies: impl IntoIterator<Item = Message>) -> Replies {
    Replies { replies: replies.into_iter().collect(), requests: Seen::default() }
}

#[async_trait]
impl ChatModel for Replies {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "test".into(), model: "replies".into() }
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let mut requests = self.requests.lock();
        let reply = self.replies[requests.len().min(self.replies.len() - 1)].clone();
        requests.push(request);
        let mut chunks: Vec<Message> =
            reply.content.split_inclusive(' ').map(Message::assistant).collect();
        chunks.push(Message { content: String::new(), ..reply });
        Ok(Stream::iter(chunks))
    }
}

/// A message with these calls, each `(name, arguments)`. Their ids are `c0`, `c1`, …
pub(crate) fn calling(calls: &[(&str, &str)]) -> Message {
    Message::calling(
        calls
            .iter()
            .enumerate()
            .map(|(n, (name, arguments))| ToolCall::new(format!("c{n}"), *name, *arguments)),
    )
}

#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Amount {
    pub(crate) cents: u32,
}

/// Logs each amount. It fails on 0.
pub(crate) fn pay(paid: &Seen<u32>) -> ToolDef {
    let paid = paid.clone();
    tool("pay", "Pays.", move |Amount { cents }, _| {
        paid.lock().push(cents);
        async move {
            if cents == 0 { Err(Error::msg("nothing to pay")) } else { Ok(format!("paid {cents}")) }
        }
    })
}

pub(crate) fn alone<I: Data, O: Data, Marker>(node: impl IntoNode<I, O, Marker>) -> Runnable<I, O> {
    Chain::new("alone").then_as("n", node).compile().unwrap()
}

/// Makes calls on one recorded run.
pub(crate) fn recorded<I: Data, O: Data>(flow: Runnable<I, O>) -> impl Fn() -> Call<I, O> {
    let store = Arc::new(MemoryStore::new());
    move || flow.call().record(store.clone(), "run")
}

pub(crate) fn contents(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| message.content.as_str()).collect()
}

/// Logs the component and name of each start.
#[derive(Default)]
pub(crate) struct Starts(pub(crate) Seen<String>);

impl Handler for Starts {
    fn on_start(&self, info: &RunInfo, _: &Value, _: &mut HandlerContext) {
        self.0.lock().push(format!("{:?} {}", info.component, info.name));
    }
}
