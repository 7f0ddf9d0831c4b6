//! A model and a bank on loopback, whose replies a test can hold back.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::post;
use axum::{Json, Router};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::sandbox::{Sandbox, chain};

/// How many words each of the model's replies has.
pub(crate) const WORDS: usize = 20;

#[derive(Clone)]
pub(crate) struct Mocks {
    pub url: String,
    /// Each request to the bank: its idempotency key and the reply that it is due.
    pub payments: Arc<Mutex<Vec<(String, Value)>>>,
    /// The text of the messages in each request to the model.
    pub prompts: Arc<Mutex<Vec<Vec<String>>>>,
    /// While this is false the bank gives no reply, and the model only its first word. Each reply
    /// that is held back is one of its receivers.
    pub is_open: watch::Sender<bool>,
}

impl Mocks {
    pub(crate) async fn start() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = socket.listen(4096).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let is_open = watch::Sender::new(false);
        let mocks = Self { url, payments: Arc::default(), prompts: Arc::default(), is_open };
        let routes = Router::new().route("/pay", post(pay)).route("/chat/completions", post(chat));
        tokio::spawn(axum::serve(listener, routes.with_state(mocks.clone())).into_future());
        mocks
    }

    pub(crate) fn open(&self) {
        self.is_open.send_replace(true);
    }

    pub(crate) fn paid(&self) -> usize {
        self.payments.lock().unwrap().len()
    }

    /// A workspace with `talk`, which calls the model, and `pay`, which asks and then calls the bank.
    pub(crate) fn workspace(&self, effect: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        let model = json!({ "provider": "openai", "model": "mock", "base_url": self.url });
        sandbox.write("superstep.json", &json!({ "version": 1, "models": { "default": model } }));
        let reply = json!({ "kind": "model", "model": "default", "output": "string" });
        sandbox.write_graph(
            "talk",
            json!({ "input": "string", "nodes": { "reply": reply }, "edges": chain(&["reply"]) }),
        );
        let nodes = json!({
            "approve": { "kind": "ask", "question": "Pay {{ input }}?", "output": "boolean" },
            "send": {
                "kind": "http", "method": "POST", "url": format!("{}/pay", self.url),
                "body": "{'amount': start}", "effect": effect,
            },
        });
        let edges = chain(&["approve", "send"]);
        sandbox.write_graph("pay", json!({ "input": "integer", "nodes": nodes, "edges": edges }));
        sandbox
    }

    async fn opened(&self) {
        self.is_open.subscribe().wait_for(|is_open| *is_open).await.unwrap();
    }
}

/// The words of the model's reply to a prompt.
pub(crate) fn words(prompt: &str) -> Vec<String> {
    (0..WORDS).map(|n| format!("{prompt}/{n} ")).collect()
}

/// Gives the body back with an id, which is the same for every request with the same key.
async fn pay(
    State(mocks): State<Mocks>,
    headers: HeaderMap,
    Json(mut body): Json<Value>,
) -> Json<Value> {
    let key = headers["idempotency-key"].to_str().unwrap().to_owned();
    {
        let mut payments = mocks.payments.lock().unwrap();
        let first = payments.iter().position(|(earlier, _)| *earlier == key);
        body["refund_id"] = json!(first.unwrap_or(payments.len()));
        payments.push((key, body.clone()));
    }
    mocks.opened().await;
    Json(body)
}

async fn chat(State(mocks): State<Mocks>, Json(request): Json<Value>) -> impl IntoResponse {
    let texts = request["messages"].as_array().unwrap().iter().map(|message| {
        let said = &message["content"];
        said.as_str().or(said[0]["text"].as_str()).unwrap().to_owned()
    });
    let texts = Vec::from_iter(texts);
    let said = texts.last().unwrap();
    let chunk = |delta: Value, finish: Value| {
        json!({ "id": "1", "model": "mock", "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] })
            .to_string()
    };
    let words = words(said).into_iter().map(|word| chunk(json!({ "content": word }), Value::Null));
    let lines = Vec::from_iter(words.chain([chunk(json!({}), json!("stop")), "[DONE]".into()]));
    mocks.prompts.lock().unwrap().push(texts);
    Sse::new(futures::stream::iter(lines).enumerate().then(move |(at, line)| {
        let mocks = mocks.clone();
        async move {
            if at > 0 {
                mocks.opened().await;
            }
            Ok::<_, Infallible>(Event::default().data(line))
        }
    }))
}
