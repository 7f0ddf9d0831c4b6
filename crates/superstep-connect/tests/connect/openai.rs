use serde_json::json;
use superstep_connect::{Model, Provider, Secret};
use superstep_core::{
    ChatModel, ChatRequest, Json, Message, OutputFormat, Result, ToolCall, ToolInfo,
};

use crate::server::{KEY, KEY_VARIABLE, Reply, Server, closed_port};
use crate::{assert_fails_with, connections};

pub(crate) fn delta(delta: Json) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta }] }))
}

pub(crate) fn text(content: &str) -> String {
    delta(json!({ "content": content }))
}

pub(crate) fn finish(reason: &str) -> String {
    format!(
        "data: {}\n\n",
        json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
    )
}

pub(crate) const DONE: &str = "data: [DONE]\n\n";

/// An event stream that ends when the connection closes, sent in pieces of `size` bytes.
pub(crate) fn events(body: &str, size: usize) -> Reply {
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
    Reply::Bytes(
        [head.as_bytes()].into_iter().chain(body.as_bytes().chunks(size)).map(Vec::from).collect(),
    )
}

pub(crate) async fn streaming(body: String) -> Server {
    Server::start(move |_, _| events(&body, 4096)).await
}

pub(crate) fn model(url: &str) -> Model {
    served(Provider::OpenAi, &format!("{url}/v1/")).retries(0)
}

pub(crate) fn served(provider: Provider, url: &str) -> Model {
    Model::new(provider, "m").base_url(url).unwrap().api_key(Secret::env(KEY_VARIABLE))
}

/// Events that name their own `type`.
pub(crate) fn data(events: &[Json]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// A request that goes on from a reply, which has been through a checkpoint, with its call's result.
pub(crate) fn answering(turn: &Message) -> ChatRequest {
    let mut request = request(&["t"]);
    request.messages.push(serde_json::from_value(json!(turn)).unwrap());
    request.messages.push(Message::tool_result(&turn.tool_calls[0], "7"));
    request
}

pub(crate) fn request(tools: &[&str]) -> ChatRequest {
    let tool = |name: &&str| ToolInfo {
        name: (*name).into(),
        description: "d".into(),
        parameters: json!({ "type": "object" }).into(),
    };
    ChatRequest {
        tools: tools.iter().map(tool).collect(),
        ..ChatRequest::new(vec![Message::user("Hi")])
    }
}

pub(crate) async fn streamed(model: &impl ChatModel, request: ChatRequest) -> Result<Message> {
    Message::concat(model.stream(request).await?.chunks().await?)
}

pub(crate) fn structured(schema: Json) -> ChatRequest {
    ChatRequest {
        output: Some(OutputFormat { name: "Draft".into(), schema }),
        ..request(&["risk"])
    }
}

#[tokio::test]
async fn a_connection_streams_text_with_its_key() {
    let server = streaming(text("Hello ") + &text("you.") + &finish("stop") + DONE).await;
    let key = json!({ "env": KEY_VARIABLE });
    let file = json!({ "models": { "m": { "provider": "openai", "model": "x", "base_url": server.url, "api_key": key } } });
    let stream = connections(&file).model("m").unwrap().stream(request(&[])).await.unwrap();
    let chunks = stream.chunks().await.unwrap();
    assert_eq!([&chunks[0].content, &chunks[1].content], ["Hello ", "you."]);
    let plain = Message { finish_reason: Some("stop".into()), ..Message::assistant("Hello you.") };
    assert_eq!(Message::concat(chunks).unwrap(), plain);
    let sent = &server.received()[0];
    assert_eq!(sent.line, "POST /chat/completions");
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
    let messages = json!([{ "role": "user", "content": "Hi" }]);
    let usage = json!({ "include_usage": true });
    assert_eq!(
        sent.body,
        json!({ "model": "x", "messages": messages, "stream": true, "stream_options": usage })
    );
}

#[tokio::test]
async fn a_whole_reply_has_text_calls_and_usage_and_needs_no_key() {
    let call = json!({ "id": "a", "type": "function", "function": { "name": "risk", "arguments": "{\"id\":1}" } });
    let message = json!({ "role": "assistant", "content": "Wait.", "tool_calls": [call] });
    let reply = json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }], "usage": { "prompt_tokens": 3, "completion_tokens": 4 } });
    let server = Server::start(move |_, _| Reply::json(200, &reply)).await;
    let reply = Model::new(Provider::OpenAi, "m")
        .base_url(&server.url)
        .unwrap()
        .generate(request(&["risk"]))
        .await
        .unwrap();
    assert_eq!((&*reply.content, reply.usage.unwrap().total_tokens), ("Wait.", 7));
    assert_eq!(reply.tool_calls, [ToolCall::new("a", "risk", r#"{"id":1}"#)]);
    assert!(!server.received()[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_schema_can_go_with_the_tools_and_is_strict_only_if_that_keeps_its_meaning() {
    let server = streaming(text("{}") + &finish("stop") + DONE).await;
    let fields = json!({ "a": { "type": "string" }, "b": { "type": "integer" } });
    let full = json!({ "type": "object", "properties": fields, "required": ["a", "b"] });
    let partial = json!({ "type": "object", "properties": fields, "required": ["a"] });
    for schema in [&full, &partial] {
        streamed(&model(&server.url).schema_with_tools(true), structured(schema.clone()))
            .await
            .unwrap();
    }
    let sent = server.received();
    assert_eq!(sent[0].body["tools"][0]["function"]["name"], "risk");
    let format = |index: usize| &sent[index].body["response_format"]["json_schema"];
    assert_eq!(
        (&format(0)["strict"], &format(0)["schema"]["additionalProperties"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(*format(1), json!({ "name": "Draft", "strict": false, "schema": partial }));
}

#[tokio::test]
async fn on_other_servers_a_schema_is_only_described_while_tools_are_on_offer() {
    let server = streaming(text("{}") + &finish("stop") + DONE).await;
    let model = model(&server.url);
    let mut request = structured(json!({ "type": "object" }));
    let call = ToolCall::new("a", "risk", "{}");
    request.messages.extend([Message::calling([call.clone()]), Message::tool_result(&call, "7")]);
    streamed(&model, request.clone()).await.unwrap();
    request.tools.clear();
    streamed(&model, request).await.unwrap();
    let sent = server.received();
    assert!(sent[0].body["messages"][0].to_string().contains("JSON with this schema"));
    assert!(
        sent[0].body["response_format"].is_null() && sent[1].body["response_format"].is_object()
    );
    assert_eq!(
        sent[0].body["messages"][3],
        json!({ "role": "tool", "tool_call_id": "a", "content": "7" })
    );
}

#[tokio::test]
async fn the_key_is_scrubbed_wherever_the_stream_splits_it() {
    let echo = format!("a {KEY}, sup");
    for cut in 0..echo.len() {
        let call = json!([{ "index": 0, "id": "a", "function": { "name": "t", "arguments": json!({ "k": KEY }).to_string() } }]);
        let body = text(&echo[..cut])
            + &text(&echo[cut..])
            + &delta(json!({ "tool_calls": call }))
            + &finish("stop")
            + DONE;
        let reply = streamed(&model(&streaming(body).await.url), request(&["t"])).await.unwrap();
        assert_eq!(
            (&*reply.content, &*reply.tool_calls[0].arguments),
            ("a [secret], sup", r#"{"k":"[secret]"}"#)
        );
    }
}

#[tokio::test]
async fn failures_say_what_to_do() {
    let rejection = json!({ "error": { "message": format!("Bad key {KEY}") } });
    let server = Server::start(move |_, _| Reply::json(401, &rejection)).await;
    let rejected = streamed(&model(&server.url), request(&[])).await;
    assert_fails_with(rejected, "401 Unauthorized: Bad key [secret] (check `api_key`)");

    let keyless = model(&server.url).api_key(Secret::env("SUPERSTEP_TEST_UNSET"));
    assert_fails_with(streamed(&keyless, request(&[])).await, "SUPERSTEP_TEST_UNSET is not set");
    assert_eq!(server.lines().len(), 1);

    let (_kept, closed) = closed_port();
    assert_fails_with(
        streamed(&model(&closed), request(&[])).await,
        "check that the server is running",
    );
    assert_fails_with(
        model(&closed).generate(request(&[])).await,
        "check that the server is running",
    );
}

#[tokio::test]
async fn the_key_is_not_logged() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_writer(file.reopen().unwrap());
    let _logging = tracing::subscriber::set_default(logger.finish());
    let server = streaming(format!("data: {}\n\n", json!({ "error": { "message": KEY } }))).await;
    assert_fails_with(streamed(&model(&server.url), request(&[])).await, "[secret]");
    tracing::info!("finished");
    let log = std::fs::read_to_string(file.path()).unwrap();
    assert!(log.contains("finished") && !log.contains(KEY), "{log}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = streaming(String::new()).await;
    let target = elsewhere.url.clone();
    let server = Server::start(move |_, _| Reply::redirect(307, &target)).await;
    assert_fails_with(streamed(&model(&server.url), request(&[])).await, "307");
    assert!(elsewhere.lines().is_empty());
}
