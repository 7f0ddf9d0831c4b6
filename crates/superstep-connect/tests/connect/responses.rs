//! The Responses API as an agent's model: reasoning, server tools and hosted MCP.

use serde_json::json;
use superstep_agent::Chat;
use superstep_connect::{HostedMcp, Model, Provider, Secret};
use superstep_core::Json;
use superstep_graph::Resume;

use crate::openai::{answering, data, events, request, served, streamed};
use crate::server::{KEY, KEY_VARIABLE, Received, Reply, Server};
use crate::{Run, assert_fails_with, is_unknown};

/// A reply of these items, streamed if `sent` asks for that.
fn reply(sent: &Received, items: &[Json]) -> Reply {
    let usage = json!({ "input_tokens": 3, "output_tokens": 4, "output_tokens_details": { "reasoning_tokens": 2 } });
    let whole = json!({ "id": "resp", "object": "response", "status": "completed", "output": items, "usage": usage });
    if sent.body["stream"] != true {
        return Reply::json(200, &whole);
    }
    let mut stream = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let event = |kind| json!({ "type": kind, "output_index": index, "item": item });
        stream.extend([event("response.output_item.added"), event("response.output_item.done")]);
    }
    stream.push(json!({ "type": "response.completed", "response": whole }));
    events(&data(&stream), 4096)
}

fn message(text: &str) -> Json {
    let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
    json!({ "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content })
}

fn reasoning() -> Json {
    json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" })
}

fn asking() -> Json {
    json!({ "type": "mcp_approval_request", "id": "mcpr_1", "server_label": "bank", "name": "wire", "arguments": "{\"cents\":2}" })
}

/// A model with one hosted MCP server, which has the only secret.
fn banker(url: &str, change: fn(HostedMcp) -> HostedMcp) -> Model {
    let bank =
        HostedMcp::new(format!("{url}/bank/")).unwrap().authorization(Secret::env(KEY_VARIABLE));
    Model::new(Provider::OpenAiResponses, "m")
        .base_url(url)
        .unwrap()
        .mcp_server("bank", change(bank))
}

#[tokio::test]
async fn reasoning_and_server_tools_go_back_as_they_came() {
    let search = json!({ "type": "web_search_call", "id": "ws_1", "status": "completed", "action": { "query": "q" } });
    let call = json!({ "type": "function_call", "id": "fc_1", "call_id": "a", "name": "t", "arguments": "{}" });
    let items = [reasoning(), search, message("Found it."), call];
    let sent_items = items.clone();
    let server = Server::start(move |sent, _| reply(sent, &sent_items)).await;
    let tool = json!({ "type": "web_search" }).as_object().unwrap().clone();
    let model = served(Provider::OpenAiResponses, &server.url).server_tool(tool);

    let turn = streamed(&model, request(&["t"])).await.unwrap();
    assert_eq!((&*turn.content, turn.tool_calls.len()), ("Found it.", 1));
    assert_eq!(turn.usage.unwrap().reasoning_tokens, 2);

    streamed(&model, answering(&turn)).await.unwrap();
    let body = &server.received()[1].body;
    assert_eq!(
        (&body["store"], &body["include"]),
        (&json!(false), &json!(["reasoning.encrypted_content"]))
    );
    assert_eq!(
        (&body["tools"][0]["name"], &body["tools"][1]),
        (&json!("t"), &json!({ "type": "web_search" }))
    );
    assert_eq!(body["input"].as_array().unwrap()[1..5], items);
    assert_eq!(body["input"][5]["output"], "7");
}

#[tokio::test]
async fn a_request_for_approval_interrupts_and_its_answer_follows_it() {
    for (action, streaming) in [("approve", true), ("approve", false), ("reject", true)] {
        let server = Server::start(|sent, before| match before {
            0 => reply(sent, &[reasoning(), asking()]),
            _ => reply(sent, &[message(&format!("Done with {KEY}."))]),
        });
        let server = server.await;
        let run = Run::of(Chat::<Json>::new(banker(&server.url, |it| it)).text().erased());
        let asked = run.call().streaming(streaming).invoke(json!("Pay")).await.unwrap();
        let question = &asked.interrupts()[0];
        assert_eq!(
            question.info,
            json!({ "tool": "wire", "arguments": { "cents": 2 }, "server": "bank" })
        );

        let answer = Resume::new().answer(&question.id, json!({ "action": action }));
        let outcome = run.call().streaming(streaming).resume(answer).await.unwrap();
        assert_eq!(outcome.completed().unwrap(), "Done with [secret].");
        let body = &server.received()[1].body;
        let url = format!("{}/bank/", server.url);
        let bank = json!({ "type": "mcp", "server_label": "bank", "server_url": url, "require_approval": "always", "authorization": KEY });
        assert_eq!(body["tools"], json!([bank]));
        let answer = json!({ "type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": action == "approve" });
        assert_eq!(body["input"].as_array().unwrap()[1..4], [reasoning(), asking(), answer]);
    }
}

#[tokio::test]
async fn a_request_that_may_have_run_an_mcp_call_is_never_sent_again() {
    let busy = |status| Reply::new(status, &["retry-after: 0"], "busy");
    let server = Server::start(
        move |sent, before| if before == 0 { reply(sent, &[asking()]) } else { busy(503) },
    )
    .await;
    let run = Run::of(Chat::<Json>::new(banker(&server.url, |it| it)).text().retry(3).erased());
    let asked = run.call().invoke(json!("Pay")).await.unwrap();
    let answer = Resume::new().answer(&asked.interrupts()[0].id, json!({ "action": "approve" }));
    assert!(is_unknown(&run.call().resume(answer).await));
    assert_eq!(server.lines().len(), 2);

    let server = Server::start(move |_, before| busy(if before == 0 { 429 } else { 503 })).await;
    let unasked = streamed(&banker(&server.url, HostedMcp::without_approval), request(&[])).await;
    assert!(!unasked.as_ref().unwrap_err().is_retryable());
    assert_fails_with(unasked, "503");
    assert_eq!(server.lines().len(), 2);
}
