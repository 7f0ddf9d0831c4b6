//! Anthropic, Gemini and Ollama, and what all providers share.

use serde_json::json;
use superstep_connect::{ConnectionKind, Provider};
use superstep_core::{
    ChatModel, ChatRequest, Embedder, ErrorKind, Json, Media, MediaSource, Part, ToolCall,
};

use crate::openai::{answering, data, request, served, streamed, streaming, structured, text};
use crate::server::{KEY, Reply, Server};
use crate::{assert_fails_with, connections};

const ALL: [Provider; 5] = [
    Provider::OpenAi,
    Provider::OpenAiResponses,
    Provider::Anthropic,
    Provider::Gemini,
    Provider::Ollama,
];

/// A Messages stream of blocks, each a start and its deltas.
pub(crate) fn claude(blocks: &[&[Json]], stop_reason: &str) -> String {
    let usage = json!({ "input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 1 });
    let message = json!({ "id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, block) in blocks.iter().enumerate() {
        events.push(
            json!({ "type": "content_block_start", "index": index, "content_block": block[0] }),
        );
        let delta =
            |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        events.extend(block[1..].iter().map(delta));
        events.extend([
            json!({ "type": "content_block_stop", "index": index }),
            json!({ "type": "ping" }),
        ]);
    }
    let end = json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": { "output_tokens": 9 } });
    data(&events) + &data(&[end, json!({ "type": "message_stop" })])
}

/// The body that a provider is sent for `request`.
async fn body_for(provider: Provider, request: ChatRequest) -> Json {
    let server = Server::start(|_, _| Reply::new(400, &[], "no")).await;
    assert_fails_with(served(provider, &server.url).generate(request).await, "400");
    server.received()[0].body.take()
}

#[tokio::test]
async fn anthropic_gets_its_thinking_back_unchanged_and_in_order() {
    let thinking = [
        json!({ "type": "thinking", "thinking": "" }),
        json!({ "type": "thinking_delta", "thinking": "Hmm." }),
        json!({ "type": "signature_delta", "signature": "sig" }),
    ];
    let redacted = json!({ "type": "redacted_thinking", "data": "opaque" });
    let text = [
        json!({ "type": "text", "text": "" }),
        json!({ "type": "text_delta", "text": "Let me look." }),
    ];
    let call = json!({ "type": "tool_use", "id": "a", "name": "t", "input": {} });
    let empty = json!({ "type": "input_json_delta", "partial_json": "" });
    let blocks: [&[Json]; 4] =
        [&thinking, std::slice::from_ref(&redacted), &text, &[call.clone(), empty]];
    let server = streaming(claude(&blocks, "tool_use")).await;
    let model = served(Provider::Anthropic, &server.url);

    let turn = streamed(&model, request(&["t"])).await.unwrap();
    assert_eq!((&*turn.reasoning, &*turn.content), ("Hmm.", "Let me look."));
    assert_eq!(turn.tool_calls, [ToolCall::new("a", "t", "{}")]);
    let usage = turn.usage.unwrap();
    assert_eq!((usage.prompt_tokens, usage.cached_tokens, usage.completion_tokens), (15, 5, 9));

    streamed(&model, answering(&turn)).await.unwrap();
    let sent = &server.received()[1];
    assert_eq!((&*sent.line, &*sent.headers["x-api-key"]), ("POST /v1/messages", KEY));
    let signed = json!({ "type": "thinking", "thinking": "Hmm.", "signature": "sig" });
    let replayed = json!([signed, redacted, { "type": "text", "text": "Let me look." }, call]);
    assert_eq!(sent.body["messages"][1]["content"], replayed);
    assert_eq!(sent.body["messages"][2]["content"][0]["tool_use_id"], "a");
}

#[tokio::test]
async fn gemini_gets_its_signature_back_on_its_part_and_its_key_in_a_header() {
    let call =
        json!({ "functionCall": { "name": "t", "args": { "n": 1 } }, "thoughtSignature": "c2ln" });
    let chunk = |part: &Json| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
    let mut last = chunk(&call);
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] =
        json!({ "promptTokenCount": 3, "candidatesTokenCount": 4, "totalTokenCount": 7 });
    let server = streaming(data(&[chunk(&json!({ "text": "Looking." })), last])).await;
    let model = served(Provider::Gemini, &server.url);

    let turn = streamed(&model, request(&["t"])).await.unwrap();
    assert_eq!((&*turn.content, &*turn.tool_calls[0].arguments), ("Looking.", r#"{"n":1}"#));
    assert_eq!(
        (turn.finish_reason.as_deref(), turn.usage.unwrap().total_tokens),
        (Some("tool_calls"), 7)
    );

    streamed(&model, answering(&turn)).await.unwrap();
    let sent = &server.received()[1];
    assert_eq!(sent.line, "POST /v1beta/models/m:streamGenerateContent?alt=sse");
    assert_eq!(sent.headers["x-goog-api-key"], KEY);
    assert_eq!(sent.body["contents"][1]["parts"], json!([{ "text": "Looking." }, call]));
    assert_eq!(sent.body["contents"][2]["parts"][0]["functionResponse"]["name"], "t");
}

#[tokio::test]
async fn ollama_is_told_its_context_and_not_to_cut_the_prompt() {
    let call = |n: u32| json!({ "function": { "index": 0, "name": "t", "arguments": { "n": n } } });
    let lines = [
        json!({ "model": "m", "message": { "role": "assistant", "content": "", "thinking": "Hmm." }, "done": false }),
        json!({ "model": "m", "message": { "role": "assistant", "content": "", "tool_calls": [call(1), call(2)] }, "done": false }),
        json!({ "model": "m", "message": { "role": "assistant", "content": "" }, "done": true, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 4 }),
    ];
    let lines = lines.map(|line| format!("{line}\n")).concat();
    let server = Server::start(move |_, _| Reply::new(200, &[], &lines)).await;
    let model = served(Provider::Ollama, &server.url);

    let turn = streamed(&model, request(&["t"])).await.unwrap();
    assert_eq!(
        Vec::from_iter(turn.tool_calls.iter().map(|it| &*it.arguments)),
        [r#"{"n":1}"#, r#"{"n":2}"#]
    );
    assert_eq!(
        (turn.finish_reason.as_deref(), turn.usage.unwrap().total_tokens),
        (Some("tool_calls"), 7)
    );

    streamed(&model.num_ctx(99).max_tokens(5), answering(&turn)).await.unwrap();
    let sent = server.received();
    assert_eq!((&*sent[0].line, &sent[0].body["truncate"]), ("POST /api/chat", &json!(false)));
    assert_eq!(sent[0].body["options"], json!({ "num_ctx": 8192 }));
    assert_eq!(sent[1].body["options"], json!({ "num_ctx": 99, "num_predict": 5 }));
    assert_eq!(sent[1].body["messages"][1]["thinking"], "Hmm.");
}

#[tokio::test]
async fn each_provider_is_sent_the_schema_in_its_own_field() {
    let places = [
        "/response_format/json_schema/schema",
        "/text/format/schema",
        "/output_config/format/schema",
        "/generationConfig/responseJsonSchema",
        "/format",
    ];
    let fields = json!({ "a": { "type": "string" } });
    let with_tools =
        structured(json!({ "type": "object", "properties": fields, "required": ["a"] }));
    for (provider, place) in ALL.into_iter().zip(places) {
        let body =
            body_for(provider, ChatRequest { tools: Vec::new(), ..with_tools.clone() }).await;
        assert_eq!(
            body.pointer(place).map(|schema| &schema["properties"]),
            Some(&fields),
            "{body}"
        );
        let body = body_for(provider, with_tools.clone()).await;
        assert!(
            body.pointer(place).is_none() && body.to_string().contains("with this schema"),
            "{body}"
        );
    }
}

#[tokio::test]
async fn an_image_is_sent_or_refused_but_never_dropped() {
    let showing = |media_type: &str, source| {
        let mut request = request(&[]);
        request.messages[0]
            .parts
            .push(Part::Media(Media { media_type: media_type.into(), source }));
        request
    };
    let inline = || MediaSource::Base64("iVBORw0KGgo=".into());
    for provider in ALL {
        let body = body_for(provider, showing("image/png", inline())).await;
        assert!(body.to_string().contains("iVBORw0KGgo="), "{body}");
    }
    for provider in ALL.into_iter().filter(|it| *it != Provider::Ollama) {
        let pdf = showing("application/pdf", MediaSource::Base64("JVBERi0x".into()));
        assert!(body_for(provider, pdf).await.to_string().contains("JVBERi0x"), "{provider}");
    }
    let server = Server::start(|_, _| Reply::hang_up()).await;
    let model = served(Provider::Ollama, &server.url);
    let linked = showing("image/png", MediaSource::Url(format!("{}/a.png", server.url)));
    assert_fails_with(model.generate(linked).await, "in Base64");
    assert_fails_with(model.generate(showing("audio/wav", inline())).await, "not audio/wav");
    assert!(server.lines().is_empty());
}

#[tokio::test]
async fn a_stream_with_no_end_event_fails_on_every_provider() {
    let words =
        [json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": "Half" })];
    let halves = [
        text("Half"),
        data(&[json!({ "type": "response.output_text.delta", "delta": "Half" })]),
        claude(&[&words], "end_turn").split_inclusive("\n\n").take(4).collect(),
        data(&[json!({ "candidates": [{ "content": { "parts": [{ "text": "Half" }] } }] })]),
        json!({ "message": { "role": "assistant", "content": "Half" }, "done": false }).to_string(),
    ];
    for (provider, half) in ALL.into_iter().zip(halves) {
        let server = streaming(half).await;
        assert_fails_with(streamed(&served(provider, &server.url), request(&[])).await, "cut off");
        assert_eq!(server.lines().len(), 1, "{provider}");
    }
}

#[tokio::test]
async fn a_wrong_key_model_or_server_is_a_fault_of_the_connection() {
    let replies = [
        (404, json!({ "error": "model 'm' not found" }).to_string(), "check `model`"),
        (400, json!({ "error": { "code": "model_not_found" } }).to_string(), "check `model`"),
        (
            400,
            json!({ "error": { "message": KEY, "details": [{ "reason": "API_KEY_INVALID" }] } })
                .to_string(),
            "[secret] (check `api_key`)",
        ),
        (200, "<html>Welcome</html>".into(), "check `provider` and `base_url`"),
    ];
    for (provider, (status, body, advice)) in
        ALL.iter().flat_map(|it| replies.clone().map(|reply| (it, reply)))
    {
        let server =
            Server::start(move |_, _| Reply::new(status, &["content-type: text/html"], &body))
                .await;
        let error = streamed(&served(*provider, &server.url), request(&[])).await.unwrap_err();
        assert!(error.message().contains(advice), "{provider}: {error}");
        assert_eq!((error.kind(), server.lines().len()), (ErrorKind::Connection, 1));
    }
}

#[tokio::test]
async fn embeddings_come_in_batches_and_in_order() {
    let server = Server::start(|sent, _| {
        let number = |text: &Json| [text.as_str().unwrap().parse::<f32>().unwrap()];
        let inputs =
            sent.body["input"].as_array().or(sent.body["requests"].as_array()).unwrap().iter();
        Reply::json(
            200,
            &match &*sent.line {
                "POST /embeddings" => {
                    let entry =
                        |(index, text)| json!({ "index": index, "embedding": number(text) });
                    json!({ "data": Vec::from_iter(inputs.enumerate().rev().map(entry)) })
                }
                "POST /api/embed" => json!({ "embeddings": Vec::from_iter(inputs.map(number)) }),
                "POST /v1beta/models/m:batchEmbedContents" => {
                    let entry =
                        |it: &Json| json!({ "values": number(&it["content"]["parts"][0]["text"]) });
                    json!({ "embeddings": Vec::from_iter(inputs.map(entry)) })
                }
                _ => json!({ "data": [] }),
            },
        )
    });
    let server = server.await;
    let texts = Vec::from_iter((0..100_u8).map(|number| number.to_string()));
    for provider in [Provider::OpenAi, Provider::Gemini, Provider::Ollama] {
        let vectors = served(provider, &server.url).embed(texts.clone()).await.unwrap();
        assert_eq!(vectors.concat(), Vec::from_iter((0..100_u8).map(f32::from)));
    }
    assert_eq!(server.lines().len(), 6);
    let short = served(Provider::OpenAi, &format!("{}/short", server.url));
    assert_fails_with(short.embed(texts).await, "got 0 vectors for 64 texts");
    let claude =
        connections(&json!({ "models": { "m": { "provider": "anthropic", "model": "m" } } }));
    assert_fails_with(claude.embedder("m").map(drop), "makes no embeddings");
}

#[tokio::test]
async fn models_are_listed_before_one_is_chosen() {
    let server = Server::start(|sent, _| {
        Reply::json(
            200,
            &match &*sent.line {
                "GET /models" | "GET /v1/models?limit=1000" => {
                    json!({ "data": [{ "id": "b" }, { "id": "a" }] })
                }
                "GET /api/tags" => json!({ "models": [{ "name": "b" }, { "name": "a" }] }),
                _ => json!({ "models": [{ "name": "models/b" }, { "name": "models/a" }] }),
            },
        )
    });
    let server = server.await;
    for provider in ALL {
        let settings = json!({ "provider": provider.name(), "model": "", "base_url": server.url });
        let unsaved = connections(&json!({ "models": { "m": settings } }));
        assert_eq!(unsaved.list_models("m").await.unwrap(), ["a", "b"]);
        assert_fails_with(unsaved.test(ConnectionKind::Model, "m").await, "pick one");
    }
}

#[tokio::test]
async fn an_embedding_model_passes_its_test() {
    let server = Server::start(|sent, _| match &*sent.line {
        "POST /embeddings" => Reply::json(200, &json!({ "data": [{ "embedding": [0.6, 0.8] }] })),
        _ => Reply::new(404, &[], "not a chat model"),
    });
    let settings = json!({ "provider": "openai", "model": "e", "base_url": server.await.url });
    let all = connections(&json!({ "models": { "m": settings } }));
    assert!(
        all.test(ConnectionKind::Model, "m").await.unwrap().contains("embeddings of 2 numbers")
    );
}
