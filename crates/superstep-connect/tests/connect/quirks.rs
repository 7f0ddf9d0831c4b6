//! Ways in which real Chat Completions servers depart from OpenAI's, one fixture each.

use serde_json::json;
use superstep_connect::{Model, Provider};
use superstep_core::{Json, Message, Result, ToolCall};

use crate::assert_fails_with;
use crate::openai::{DONE, delta, events, finish, model, request, streamed, streaming, text};
use crate::server::{Reply, Server};

fn call(index: Option<u32>, id: &str, arguments: &str) -> String {
    let mut call = json!({ "function": { "arguments": arguments } });
    if !id.is_empty() {
        (call["id"], call["function"]["name"]) = (id.into(), "t".into());
    }
    if let Some(index) = index {
        call["index"] = index.into();
    }
    delta(json!({ "tool_calls": [call] }))
}

async fn reply_to(events: &[&str]) -> Result<Message> {
    streamed(&model(&streaming(events.concat()).await.url), request(&["t"])).await
}

/// The messages that the server gets when `history` is sent to it.
async fn sent(history: Vec<Message>) -> Json {
    let server = streaming(text("Ok") + &finish("stop") + DONE).await;
    let mut request = request(&["t"]);
    request.messages.extend(history);
    streamed(&model(&server.url), request).await.unwrap();
    server.received()[0].body["messages"].take()
}

fn answered(turn: Message) -> Vec<Message> {
    let result = Message::tool_result(&turn.tool_calls[0], "7");
    // Through JSON, as after a checkpoint.
    vec![serde_json::from_value(json!(turn)).unwrap(), result]
}

#[tokio::test]
async fn calls_are_told_apart_by_id_when_the_index_is_absent_or_reused() {
    for index in [None, Some(0)] {
        let calls =
            [call(index, "a", "{\"n\":"), call(index, "", "1}"), call(index, "b", "{\"n\":2}")];
        let reply = reply_to(&[&calls.concat(), &finish("tool_calls"), DONE]).await.unwrap();
        assert_eq!(
            reply.tool_calls,
            [ToolCall::new("a", "t", r#"{"n":1}"#), ToolCall::new("b", "t", r#"{"n":2}"#)]
        );
    }
}

#[tokio::test]
async fn a_call_may_follow_text_have_empty_arguments_and_end_with_stop() {
    let reply = reply_to(&[&text("Let me look."), &call(Some(0), "a", ""), &finish("stop"), DONE])
        .await
        .unwrap();
    assert_eq!(
        (&*reply.content, reply.finish_reason.as_deref()),
        ("Let me look.", Some("tool_calls"))
    );
    assert_eq!(reply.tool_calls, [ToolCall::new("a", "t", "{}")]);
}

#[tokio::test]
async fn half_a_call_is_never_completed() {
    let half = call(Some(0), "a", "{\"amount\": 10");
    assert_fails_with(reply_to(&[&half, &finish("length"), DONE]).await, "token limit");
    let malformed = reply_to(&[&half, &finish("tool_calls"), DONE]).await.unwrap();
    assert_eq!(malformed.tool_calls[0].arguments, "{\"amount\": 10");
}

#[tokio::test]
async fn chunks_may_lack_choices_or_a_delta_and_usage_is_a_running_total() {
    let usage = |tokens: u32| {
        format!(
            "data: {}\n\n",
            json!({ "choices": [], "usage": { "prompt_tokens": 5, "completion_tokens": tokens } })
        )
    };
    let filter = "data: {\"choices\": [], \"prompt_filter_results\": []}\n\n";
    let bare = "data: {\"choices\": [{\"index\": 0, \"content_filter_results\": {}}]}\n\n";
    let reply = reply_to(&[filter, &text("Hi"), &usage(1), bare, &finish("stop"), &usage(2), DONE])
        .await
        .unwrap();
    assert_eq!((&*reply.content, reply.usage.unwrap().total_tokens), ("Hi", 7));
}

#[tokio::test]
async fn keep_alive_comments_are_skipped() {
    let reply = reply_to(&[
        ": waiting\n\n",
        &text("a"),
        "data: : keepalive\n\n",
        &text("b"),
        &finish("stop"),
        DONE,
    ])
    .await;
    assert_eq!(reply.unwrap().content, "ab");
}

#[tokio::test]
async fn a_character_may_be_split_across_reads() {
    let server =
        Server::start(|_, _| events(&(text("日本語 🙂") + &finish("stop") + DONE), 1)).await;
    assert_eq!(streamed(&model(&server.url), request(&[])).await.unwrap().content, "日本語 🙂");
}

#[tokio::test]
async fn a_stream_that_stops_early_or_reports_an_error_fails() {
    assert_fails_with(reply_to(&[&text("Half")]).await, "cut off");
    assert_fails_with(reply_to(&[&call(Some(0), "a", "{}")]).await, "cut off");
    let error = "data: {\"error\": {\"message\": \"Overloaded\"}}\n\n";
    assert_fails_with(reply_to(&[&text("Half"), error, DONE]).await, "Overloaded");
    let named = "event: error\ndata: {\"code\": 500, \"message\": \"Failed to parse\"}\n\n";
    assert_fails_with(reply_to(&[named]).await, "Failed to parse");
}

#[tokio::test]
async fn a_spent_quota_is_not_retried() {
    let quota = json!({ "error": { "code": "insufficient_quota", "message": "No credit" } });
    let server = Server::start(move |_, _| Reply::json(429, &quota)).await;
    let reply = streamed(&model(&server.url).retries(2), request(&[])).await;
    assert!(!reply.as_ref().unwrap_err().is_retryable());
    assert_fails_with(reply, "429 Too Many Requests: No credit");
    assert_eq!(server.lines().len(), 1);
}

#[tokio::test]
async fn reasoning_and_signatures_are_sent_back() {
    let signature = json!({ "google": { "thought_signature": "sig" } });
    let signed = json!({ "index": 0, "id": "a", "function": { "name": "t", "arguments": "{}" }, "extra_content": signature });
    let thought = delta(json!({ "reasoning_content": "Hmm." }));
    let turn =
        reply_to(&[&thought, &delta(json!({ "tool_calls": [signed] })), &finish("stop"), DONE])
            .await
            .unwrap();
    assert_eq!(turn.reasoning, "Hmm.");
    let messages = sent(answered(turn)).await;
    assert_eq!(messages[1]["reasoning_content"], "Hmm.");
    assert_eq!(messages[1]["tool_calls"][0]["extra_content"], signature);
}

#[tokio::test]
async fn an_id_that_recurs_across_turns_is_made_unique() {
    let turn = || answered(Message::calling([ToolCall::new("a", "t", "{}")]));
    let messages = sent([turn(), turn()].concat()).await;
    let id = |index: usize| &messages[index]["tool_calls"][0]["id"];
    assert_ne!(id(1), id(3));
    assert_eq!([id(1), id(3)], [&messages[2]["tool_call_id"], &messages[4]["tool_call_id"]]);
}

#[tokio::test]
async fn an_unanswered_call_gets_a_result() {
    let messages =
        sent(vec![Message::calling([ToolCall::new("a", "t", "{}")]), Message::user("Well?")]).await;
    assert_eq!(messages[2]["tool_call_id"], "a");
}

#[tokio::test]
async fn tool_names_are_made_acceptable_and_mapped_back() {
    let server = Server::start(|sent, _| {
        let function =
            json!({ "name": sent.body["tools"][0]["function"]["name"], "arguments": "{}" });
        events(
            &(delta(json!({ "tool_calls": [{ "index": 0, "id": "a", "function": function }] }))
                + &finish("stop")
                + DONE),
            99,
        )
    });
    let server = server.await;
    let reply = streamed(&model(&server.url), request(&["fs.read", "fs_read"])).await.unwrap();
    assert_eq!(reply.tool_calls[0].name, "fs.read");
    let name = |index: usize| server.received()[0].body["tools"][index]["function"]["name"].take();
    assert_eq!([name(0), name(1)], ["_1_fs_read", "fs_read"]);
}

#[tokio::test]
async fn a_reasoning_model_gets_max_completion_tokens() {
    let server = streaming(text("Ok") + &finish("stop") + DONE).await;
    let mut request = request(&[]);
    request.options.max_tokens = Some(9);
    let model = Model::new(Provider::OpenAi, "gpt-5-mini").base_url(&server.url).unwrap();
    streamed(&model, request).await.unwrap();
    let body = &server.received()[0].body;
    assert!(
        body["max_completion_tokens"] == 9
            && body["max_tokens"].is_null()
            && body["temperature"].is_null()
    );
}
