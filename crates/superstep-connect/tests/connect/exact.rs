//! JSON from servers and models is read exactly or not at all.

use serde_json::json;
use superstep_connect::{Connections, Http, Provider};
use superstep_core::{ChatModel, Json, Result};

use crate::openai::{DONE, delta, events, finish, model, request, served, streaming, text};
use crate::server::{Reply, Server};
use crate::{Run, assert_fails_with};

const WEI: &str = "123456789012345678901234567890";
const TWICE: &str = r#"{"cents":1,"cents":100}"#;

async fn answering(body: String) -> Server {
    Server::start(move |_, _| Reply::new(200, &["content-type: application/json"], &body)).await
}

async fn get(body: String) -> Result<Json> {
    let node = Http::get(&answering(body).await.url).node(&Connections::default())?;
    Run::of(node).output(Json::Null).await
}

#[tokio::test]
async fn an_http_reply_keeps_its_digits_and_may_not_repeat_a_key() {
    let reply = get(format!("[{WEI}, {}]", u64::MAX)).await;
    assert_eq!(reply.unwrap(), json!([WEI, u64::MAX]));
    assert_fails_with(get(TWICE.into()).await, "`cents` is given twice");
}

#[tokio::test]
async fn arguments_that_parsing_would_change_stay_as_the_model_wrote_them() {
    for arguments in [TWICE.to_owned(), format!(r#"{{"wei":{WEI}}}"#)] {
        let function = json!({ "name": "t", "arguments": arguments });
        let message = json!({ "role": "assistant", "tool_calls": [{ "index": 0, "id": "c", "type": "function", "function": function }] });
        let choice = json!({ "index": 0, "message": message, "finish_reason": "tool_calls" });
        let whole = answering(json!({ "choices": [choice] }).to_string()).await;
        let streamed = streaming(delta(message) + &finish("tool_calls") + DONE).await;
        let item = json!({ "type": "function_call", "id": "f", "call_id": "c", "name": "t", "arguments": arguments, "status": "completed" });
        let response = json!({ "id": "r", "model": "m", "status": "completed", "output": [item] });
        let responses = answering(response.to_string()).await;

        let chunks = model(&streamed.url).stream(request(&["t"])).await.unwrap();
        for reply in [
            model(&whole.url).generate(request(&["t"])).await,
            chunks.concat().await,
            served(Provider::OpenAiResponses, &responses.url).generate(request(&["t"])).await,
        ] {
            assert_eq!(reply.unwrap().tool_calls[0].arguments, arguments);
        }
    }
}

#[tokio::test]
async fn a_stream_whose_line_never_ends_meets_the_size_limit() {
    let server = Server::start(|_, _| events(&format!("data: {}", "x".repeat(65 << 20)), 1 << 16));
    let chunks = model(&server.await.url).stream(request(&[])).await.unwrap();
    assert_fails_with(chunks.concat().await, "larger than 64 MiB");
}

#[tokio::test]
async fn a_stream_of_valid_text_that_goes_on_meets_the_limit_on_text() {
    let server = Server::start(|_, _| events(&text(&"x".repeat(1 << 14)).repeat(300), 1 << 16));
    let chunks = model(&server.await.url).stream(request(&[])).await.unwrap();
    assert_fails_with(chunks.concat().await, "4 MiB of text");
}
