//! Waiting, trying again and giving up.

use std::time::{Duration, Instant};

use serde_json::json;
use superstep_connect::Provider;
use superstep_core::{ChatModel, ErrorKind};

use crate::assert_fails_with;
use crate::openai::{DONE, data, events, finish, model, request, served, streamed, text};
use crate::providers::claude;
use crate::server::{Reply, Server};

#[tokio::test]
async fn the_providers_wait_is_honoured_wherever_it_says_it() {
    let gemini = json!([{ "error": { "code": 429, "details": [{ "retryDelay": "0.65s" }] } }]);
    let asking = [
        ("retry-after: 1", String::new(), 1000),
        ("retry-after-ms: 650", String::new(), 650),
        ("content-type: application/json", gemini.to_string(), 650),
    ];
    let waits = asking.map(|(header, body, millis)| async move {
        let server = Server::start(move |_, before| match before {
            0 => Reply::new(429, &[header], &body),
            _ => events(&(text("Ok") + &finish("stop") + DONE), 99),
        });
        let (server, started) = (server.await, Instant::now());
        let reply = streamed(&model(&server.url).retries(1), request(&[])).await.unwrap();
        assert!(
            reply.content == "Ok" && started.elapsed() >= Duration::from_millis(millis),
            "{header}"
        );
    });
    futures::future::join_all(waits).await;
}

#[tokio::test]
async fn retries_are_bounded_and_only_for_faults_that_pass() {
    let cases = [
        (503, "retry-after: 0", 3, "503"),
        (503, "retry-after: Sun, 06 Nov 1994 08:49:37 GMT", 3, "503"),
        (400, "retry-after: 0", 1, "400"),
        (429, "retry-after: 3600", 1, "resume the run in 3600 seconds"),
        (429, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT", 1, "resume the run in"),
    ];
    for (status, header, attempts, said) in cases {
        let server = Server::start(move |_, _| Reply::new(status, &[header], "no")).await;
        assert_fails_with(served(Provider::OpenAi, &server.url).generate(request(&[])).await, said);
        assert_eq!(server.lines().len(), attempts, "{status} {header}");
    }
}

#[tokio::test]
async fn an_error_inside_a_stream_is_retried_only_before_any_output() {
    let words =
        [json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": "Hi" })];
    let whole = claude(&[&words], "end_turn");
    for (events_first, kind, attempts) in
        [(1, "overloaded_error", 2), (3, "overloaded_error", 1), (1, "invalid_request_error", 1)]
    {
        let error = json!({ "type": "error", "error": { "type": kind, "message": "Sorry" } });
        let broken =
            String::from_iter(whole.split_inclusive("\n\n").take(events_first)) + &data(&[error]);
        let whole = whole.clone();
        let server = Server::start(move |_, before| events([&broken, &whole][before], 99)).await;
        let reply = streamed(&served(Provider::Anthropic, &server.url), request(&[])).await;
        match attempts {
            2 => assert_eq!(reply.unwrap().content, "Hi"),
            _ => assert_fails_with(reply, "Sorry"),
        }
        assert_eq!(server.lines().len(), attempts);
    }
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let server = Server::start(|_, _| Reply::Silence).await;
    let model = served(Provider::OpenAi, &server.url).timeout(Duration::from_millis(50));
    assert_eq!(streamed(&model, request(&[])).await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_fails_with(model.generate(request(&[])).await, "`timeout_ms`");
}

#[tokio::test]
async fn a_reply_has_a_size_limit() {
    let server = Server::start(|_, _| Reply::new(200, &[], vec![b' '; 65 << 20])).await;
    assert_fails_with(model(&server.url).generate(request(&[])).await, "larger than 64 MiB");
}
