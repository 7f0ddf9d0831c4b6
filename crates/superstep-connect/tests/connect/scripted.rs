use std::sync::Arc;

use serde_json::json;
use superstep_core::{ChatModel, ChatRequest, Json, Message, ToolCall};

use crate::{assert_fails_with, connections};

fn model(rules: Json) -> Arc<dyn ChatModel> {
    let file =
        json!({ "models": { "m": { "provider": "scripted", "delay_ms": 1, "rules": rules } } });
    connections(&file).model("m").unwrap()
}

fn weather() -> Arc<dyn ChatModel> {
    model(json!([
        { "when": "tool_results.sky is defined", "output": ["{'coat':", "tool_results.sky.rain}"] },
        { "match": "weather in (?<city>\\w+)", "say": "Checking {{ match.city }} now.", "call": { "sky": "match" } },
    ]))
}

#[tokio::test]
async fn it_streams_word_by_word_then_calls_a_tool() {
    let request = ChatRequest::new(vec![Message::user("The weather in Oslo?")]);
    let chunks = weather().stream(request).await.unwrap().chunks().await.unwrap();
    assert_eq!(
        Vec::from_iter(chunks.iter().map(|it| &*it.content)),
        ["Checking ", "Oslo ", "now.", ""]
    );
    assert_eq!(chunks[3].tool_calls, [ToolCall::new("call_1", "sky", r#"{"city":"Oslo"}"#)]);
    assert_eq!(weather().info().provider, "scripted");
}

#[tokio::test]
async fn it_sees_only_this_turns_tool_results() {
    let call = ToolCall::new("call_1", "sky", "{}");
    let result = Message::tool_result(&call, r#"{"rain": true}"#);
    let mut messages = vec![Message::user("weather in Oslo"), Message::calling([call]), result];
    let reply = weather().generate(ChatRequest::new(messages.clone())).await.unwrap();
    assert_eq!(reply.content, r#"{"coat":true}"#);

    messages.extend([reply, Message::user("weather in Rome")]);
    let reply = weather().generate(ChatRequest::new(messages)).await.unwrap();
    assert_eq!(reply.tool_calls, [ToolCall::new("call_2", "sky", r#"{"city":"Rome"}"#)]);
}

#[tokio::test]
async fn it_fails_rather_than_invent_a_reply() {
    let request = || ChatRequest::new(vec![Message::user("Hello")]);
    assert_fails_with(weather().generate(request()).await, "scripted model `m`: no rule applies");
    assert_fails_with(
        model(json!([{ "output": "match.id" }])).generate(request()).await,
        "rules[0]",
    );
}
