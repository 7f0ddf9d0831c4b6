//! SmolLM2-135M on Ollama, and on llama.cpp's server through each API that it speaks.

use serde_json::json;
use superstep_connect::{ConnectionKind, Connections};
use superstep_core::{
    ChatOptions, ChatRequest, ErrorKind, Json, Message, OutputFormat, ToolCall, ToolInfo,
};

const PROVIDERS: [&str; 4] = ["openai", "openai-responses", "anthropic", "ollama"];

/// One connection, `m`, with `changes` made to its settings.
fn connect(provider: &str, changes: Json) -> Connections {
    let variable =
        if provider == "ollama" { "SUPERSTEP_OLLAMA_URL" } else { "SUPERSTEP_LLAMA_URL" };
    let url = std::env::var(variable).expect("run `npm run test:services`");
    let mut settings = json!({
        "provider": provider, "model": "smollm", "base_url": format!("{url}/v1"),
        "api_key": { "env": "SUPERSTEP_LLAMA_KEY" },
    });
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Connections::default().with(ConnectionKind::Model, "m", &settings).unwrap()
}

fn request(messages: Vec<Message>) -> ChatRequest {
    let options = ChatOptions { temperature: Some(0.0), max_tokens: Some(48) };
    ChatRequest { options, ..ChatRequest::new(messages) }
}

/// The reply when streamed, and when asked for whole.
async fn replies(connections: &Connections, request: ChatRequest) -> [Message; 2] {
    let model = connections.model("m").unwrap();
    let chunks = model.stream(request.clone()).await.unwrap().chunks().await.unwrap();
    [Message::concat(chunks).unwrap(), model.generate(request).await.unwrap()]
}

fn city() -> Json {
    json!({ "type": "object", "properties": { "city": { "type": "string" } }, "required": ["city"] })
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn chat_answers_and_counts_tokens() {
    for provider in PROVIDERS {
        let question = request(vec![Message::user("What is the capital of France?")]);
        for reply in replies(&connect(provider, json!({})), question).await {
            assert!(reply.content.contains("Paris"), "{provider}: {reply:?}");
            let usage = reply.usage.expect(provider);
            assert!(
                usage.prompt_tokens > 7 && usage.completion_tokens > 1,
                "{provider}: {usage:?}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn a_tool_is_called_again_after_a_result_while_a_schema_is_wanted() {
    // Earlier rounds show a model this small what a call looks like.
    let mut asked = request(vec![Message::user("What is the weather in Rome?")]);
    for (city, next) in [("Rome", "Oslo"), ("Oslo", "Lima"), ("Lima", "Paris")] {
        let call = ToolCall::new(city, "weather", json!({ "city": city }).to_string());
        let result = Message::tool_result(&call, format!("What is the weather in {next}?"));
        asked.messages.extend([Message::calling([call]), result]);
    }
    let description = "Gives the weather in a city".into();
    asked.tools.push(ToolInfo { name: "weather".into(), description, parameters: city().into() });
    asked.output =
        Some(OutputFormat { name: "Report".into(), schema: json!({ "type": "object" }) });
    for provider in PROVIDERS {
        for reply in replies(&connect(provider, json!({})), asked.clone()).await {
            let call = reply.tool_calls.first().unwrap_or_else(|| panic!("{provider}: {reply:?}"));
            let arguments: Json = serde_json::from_str(&call.arguments).unwrap();
            assert_eq!(
                (&*call.name, arguments),
                ("weather", json!({ "city": "Paris" })),
                "{provider}"
            );
            assert_eq!(reply.finish_reason.as_deref(), Some("tool_calls"));
        }
    }
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn structured_output_follows_its_schema() {
    for provider in PROVIDERS {
        let mut asked = request(vec![Message::user("Which city is the capital of France?")]);
        asked.output = Some(OutputFormat { name: "Capital".into(), schema: city() });
        // Here llama.cpp ignores the schema, and a model this small needs more than its description.
        if matches!(provider, "openai-responses" | "anthropic") {
            let question = Message::user("Which city is the capital of Italy?");
            asked.messages.splice(..0, [question, Message::assistant(r#"{"city": "Rome"}"#)]);
        }
        for reply in replies(&connect(provider, json!({})), asked.clone()).await {
            let parsed = serde_json::from_str::<Json>(&reply.content).ok();
            assert_eq!(parsed, Some(json!({ "city": "Paris" })), "{provider}: {reply:?}");
        }
    }
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn embeddings_put_like_texts_closer() {
    let texts =
        ["The cat sat on the mat.", "Invoices are due in 30 days.", "A cat lay on the rug."];
    let embedder = connect("openai", json!({})).embedder("m").unwrap();
    let vectors = embedder.embed(texts.map(String::from).into()).await.unwrap();
    let likeness =
        |other: usize| vectors[0].iter().zip(&vectors[other]).map(|(a, b)| a * b).sum::<f32>();
    assert_eq!((vectors.len(), vectors[0].len()), (3, 576));
    assert!(likeness(2) > likeness(1));
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn a_connection_is_tested_and_its_models_listed() {
    for provider in PROVIDERS {
        let good = connect(provider, json!({}));
        assert_eq!(good.test(ConnectionKind::Model, "m").await.unwrap(), "`smollm` answered.");
        let listed = good.list_models("m").await.unwrap();
        assert!(listed.len() == 1 && listed[0].starts_with("smollm"), "{listed:?}");

        // llama.cpp takes any model's name, and Ollama any key.
        let (wrong, advice) = match provider {
            "ollama" => (json!({ "model": "absent" }), "check `model`"),
            _ => (json!({ "api_key": { "env": "CARGO_PKG_NAME" } }), "check `api_key`"),
        };
        let refusal = connect(provider, wrong).test(ConnectionKind::Model, "m").await.unwrap_err();
        assert!(refusal.message().contains(advice), "{refusal}");
        assert_eq!(refusal.kind(), ErrorKind::Connection);
    }
}

#[tokio::test]
#[ignore = "needs real servers"]
async fn ollama_refuses_a_long_prompt_rather_than_cut_it() {
    let model = connect("ollama", json!({ "num_ctx": 256 })).model("m").unwrap();
    let refusal = model.generate(request(vec![Message::user("word ".repeat(400))])).await;
    assert!(
        refusal.as_ref().is_err_and(|it| it.message().contains("raise `num_ctx`")),
        "{refusal:?}"
    );
}
