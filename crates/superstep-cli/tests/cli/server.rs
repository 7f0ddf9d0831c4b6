//! A loopback server that hands every request to the test. It never deduplicates.

use std::sync::mpsc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

type Reply = (StatusCode, [(&'static str, &'static str); 1], String);

pub(crate) struct Server {
    pub url: String,
    requests: mpsc::Receiver<Request>,
    _runtime: Runtime,
}

/// A request that stays open until the test replies.
pub(crate) struct Request {
    pub headers: HeaderMap,
    pub body: Value,
    reply: oneshot::Sender<Reply>,
}

impl Server {
    pub(crate) fn start() -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        let hand_over = move |headers: HeaderMap, body: String| async move {
            let (reply, replied) = oneshot::channel();
            let body = serde_json::from_str(&body).unwrap_or_default();
            sender.send(Request { headers, body, reply }).unwrap();
            replied.await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(hand_over)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    /// Waits for the next request.
    pub(crate) fn request(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).expect("no request came")
    }

    #[track_caller]
    pub(crate) fn assert_no_more_requests(&self) {
        assert_eq!(self.requests.try_iter().count(), 0);
    }
}

impl Request {
    pub(crate) fn reply(self, body: &Value) {
        self.send("application/json", body.to_string());
    }

    pub(crate) fn reply_with_events(self, events: &[Value]) {
        let lines: Vec<String> = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        self.send("text/event-stream", lines.concat() + "data: [DONE]\n\n");
    }

    fn send(self, content_type: &'static str, body: String) {
        self.reply.send((StatusCode::OK, [("content-type", content_type)], body)).unwrap();
    }
}
