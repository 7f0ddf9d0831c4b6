//! Calls a server as a program would.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub(crate) const TOKEN: &str = "test-token";
/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(crate) struct Caller {
    pub url: String,
    pub http: reqwest::Client,
}

/// One server-sent event.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sent {
    pub id: Option<String>,
    pub name: String,
    pub data: Value,
}

pub(crate) struct Events {
    reply: reqwest::Response,
    unread: Vec<u8>,
}

/// The status and body of the reply.
pub(crate) async fn send(request: RequestBuilder) -> (u16, Value) {
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap())
}

impl Caller {
    pub(crate) fn new(url: String) -> Self {
        Self { url, http: reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap() }
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(TOKEN)
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        let (status, body) = send(self.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{body}");
        body
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        send(self.request(Method::POST, path).json(&body)).await
    }

    /// Starts a run and gives its id.
    pub(crate) async fn start(&self, graph: &str, input: Value) -> String {
        let path = format!("/graphs/{graph}/runs");
        let (status, run) = self.post(&path, json!({ "input": input })).await;
        assert_eq!(status, 201, "{run}");
        run["run_id"].as_str().unwrap().to_owned()
    }

    /// The run, once it has ended or waits.
    pub(crate) async fn stopped(&self, id: &str) -> Value {
        self.get(&format!("/runs/{id}?wait=300")).await
    }

    /// Answers the first interrupt of a run as it was shown.
    pub(crate) async fn answer(&self, run: &Value, answer: Value) -> (u16, Value) {
        let [id, interrupt] =
            [&run["run_id"], &run["interrupts"][0]["id"]].map(|it| it.as_str().unwrap());
        let body = json!({ "answers": { interrupt: answer } });
        self.post(&format!("/runs/{id}/resume?wait=300"), body).await
    }

    pub(crate) async fn follow(&self, id: &str, last: Option<&str>) -> Events {
        let request = self.request(Method::GET, &format!("/runs/{id}/events"));
        let request = last.into_iter().fold(request, |it, last| it.header("Last-Event-ID", last));
        let reply = request.send().await.unwrap().error_for_status().unwrap();
        Events { reply, unread: Vec::new() }
    }
}

impl Events {
    pub(crate) async fn next(&mut self) -> Option<Sent> {
        loop {
            let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                self.unread.extend(self.reply.chunk().await.unwrap()?);
                continue;
            };
            let text = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
            let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
            if let Some(data) = field("data: ") {
                let (id, name) = (field("id: ").map(Into::into), field("event: ").unwrap().into());
                return Some(Sent { id, name, data: serde_json::from_str(data).unwrap() });
            }
        }
    }

    /// The events up to and with the first of this name, or to the stream's end.
    pub(crate) async fn until(&mut self, name: &str) -> Vec<Sent> {
        let mut events: Vec<Sent> = Vec::new();
        while events.last().is_none_or(|last| last.name != name)
            && let Some(event) = self.next().await
        {
            events.push(event);
        }
        events
    }
}

/// Checks that no entry is missing or repeated, and gives how many there are.
pub(crate) fn entries_in_order(events: &[Sent]) -> u64 {
    let seqs: Vec<u64> = events.iter().filter_map(|event| event.data["seq"].as_u64()).collect();
    assert_eq!(seqs, Vec::from_iter(1..=seqs.len() as u64));
    seqs.len() as u64
}

/// The chunks that the work at this address gave.
pub(crate) fn chunks<'a>(events: &'a [Sent], address: &str) -> Vec<&'a Value> {
    let own = events.iter().filter(|it| it.name == "chunk" && it.data["address"] == address);
    own.map(|event| &event.data["chunk"]).collect()
}
