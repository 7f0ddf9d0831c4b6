//! Sending a trace. Protobuf holds text as it is, so a body can be searched.

use std::sync::mpsc;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use tokio::runtime::Runtime;

use crate::cases::shop;
use crate::sandbox::{Ran, Sandbox};
use crate::server::Server;

struct Receiver {
    url: String,
    received: mpsc::Receiver<(HeaderMap, String)>,
    _runtime: Runtime,
}

fn receiver(status: StatusCode, reply: &'static [u8]) -> Receiver {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (url, (sender, received)) =
        (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    let take = move |headers: HeaderMap, body: Bytes| async move {
        sender.send((headers, String::from_utf8_lossy(&body).into_owned())).unwrap();
        (status, reply)
    };
    runtime.spawn(
        axum::serve(listener, axum::Router::new().route("/v1/traces", post(take))).into_future(),
    );
    Receiver { url, received, _runtime: runtime }
}

fn refunded() -> Sandbox {
    let sandbox = Sandbox::examples();
    sandbox
        .json(&["run", "refund-risk.graph.json", "--sample", "Low risk", "--run-id", "r"])
        .output();
    sandbox
}

#[test]
fn a_trace_has_genai_spans_and_content_only_when_asked() {
    let (sandbox, receiver) = (refunded(), receiver(StatusCode::OK, b""));
    let sent = sandbox.json(&["otlp", "r", "--endpoint", &receiver.url]);
    let (headers, body) = receiver.received.try_recv().unwrap();
    assert_eq!(headers["content-type"], "application/x-protobuf");
    assert_eq!(sent.last()["spans"], body.matches("superstep.address").count());
    for part in
        ["invoke_workflow refund-risk", "invoke_agent assess", "execute_tool risk", "chat default"]
    {
        assert!(body.contains(part), "{part} is missing");
    }
    assert!(!body.contains("A-1001") && !body.contains("cracked"));

    let again = sandbox.json(&["otlp", "r", "--endpoint", &receiver.url, "--content"]);
    let (_, body) = receiver.received.try_recv().unwrap();
    assert!(body.contains("gen_ai.input.messages") && body.contains("cracked"));
    assert_eq!(again.last(), sent.last());
}

#[test]
fn a_model_call_has_its_provider_and_its_tokens() {
    let (sandbox, receiver) = (shop(&Server::start()), receiver(StatusCode::OK, b""));
    sandbox.json(&["otlp", "r", "--endpoint", &receiver.url]);
    let (_, body) = receiver.received.try_recv().unwrap();
    // A key, then field 2 with a value of two bytes: field 3, an integer.
    for part in
        ["chat m", "openai", "input_tokens\x12\x02\x18\x07", "output_tokens\x12\x02\x18\x03"]
    {
        assert!(body.contains(part), "{part:?} is missing");
    }
}

#[test]
fn the_environments_headers_go_only_to_the_environments_endpoint() {
    let (sandbox, usual, other) =
        (refunded(), receiver(StatusCode::OK, b""), receiver(StatusCode::OK, b""));
    for arguments in [&["otlp", "r"][..], &["otlp", "r", "--endpoint", &other.url]] {
        let mut command = sandbox.command(arguments);
        command
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", &usual.url)
            .env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b=");
        assert_eq!(Ran::from(command.output().unwrap()).code, Some(0));
    }
    assert_eq!(usual.received.try_recv().unwrap().0["x-key"], "a b=");
    assert!(!other.received.try_recv().unwrap().0.contains_key("x-key"));
}

#[test]
fn a_receiver_that_turns_spans_down_is_reported() {
    let sandbox = refunded();
    let rejects_two = b"\x0a\x08\x08\x02\x12\x04full";
    for (status, reply, says) in [
        (StatusCode::UNAUTHORIZED, &b""[..], "401"),
        (StatusCode::OK, rejects_two, "rejected 2 spans: full"),
    ] {
        let receiver = receiver(status, reply);
        sandbox.json(&["otlp", "r", "--endpoint", &receiver.url]).assert_refused(&[says]);
    }
    sandbox.json(&["otlp", "r", "--endpoint", "not a url"]).assert_refused(&["endpoint"]);
}
