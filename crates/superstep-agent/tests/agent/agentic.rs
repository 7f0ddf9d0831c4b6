use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// First reasons, calls `pay` and asks to use an MCP tool. Then it fails `failures` times.
#[derive(Clone, Default)]
struct Hosted {
    requests: Seen<Vec<AgenticMessage>>,
    failures: usize,
}

#[async_trait]
impl ChatModel<AgenticMessage> for Hosted {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "test".into(), model: "hosted".into() }
    }

    fn asks_approval(&self) -> bool {
        true
    }

    async fn stream(&self, request: ChatRequest<AgenticMessage>) -> Result<Stream<AgenticMessage>> {
        let mut requests = self.requests.lock();
        requests.push(request.messages);
        let exchange = |id: &str, name: &str| Exchange {
            id: id.into(),
            name: name.into(),
            server: "bank".into(),
            text: r#"{"cents":2}"#.into(),
        };
        let contents = match requests.len() {
            1 => vec![
                Content::Reasoning("Hm.".into()),
                Content::FunctionCall(exchange("", "pay")),
                Content::ApprovalRequest(exchange("r1", "wire")),
            ],
            n if n - 1 <= self.failures => return Err(Error::msg("connection lost")),
            _ => vec![Content::Text("Done.".into())],
        };
        let chunk = |(index, content): (u32, Content)| AgenticMessage {
            blocks: vec![Block { index: Some(index), native: json!({ "sealed": index }), content }],
            ..AgenticMessage::default()
        };
        Ok(Stream::iter((0..).zip(contents).map(chunk)))
    }
}

#[tokio::test]
async fn a_providers_request_is_put_to_a_person_and_its_blocks_go_back_unchanged() {
    for (action, streaming) in [("approve", true), ("reject", false)] {
        let (paid, model) = (Seen::default(), Hosted::default());
        let call = recorded(alone(Chat::new(Agentic::new(model.clone())).tool(pay(&paid)).text()));
        let asked = call()
            .streaming(streaming)
            .invoke("hi".to_owned())
            .await
            .unwrap()
            .interrupts()
            .to_vec();
        assert_eq!(
            asked[0].info,
            json!({ "tool": "wire", "arguments": { "cents": 2 }, "server": "bank" })
        );
        let outcome =
            call().resume(Resume::new().answer(&asked[0].id, json!({ "action": action }))).await;
        assert_eq!((outcome.unwrap().completed().unwrap(), paid.lock().len()), ("Done.".into(), 1));

        let sent = json!(model.requests.lock()[1]);
        assert_eq!(
            sent[1]["blocks"][0],
            json!({ "content": { "reasoning": "Hm." }, "native": { "sealed": 0 } })
        );
        let (call, result) = (
            &sent[1]["blocks"][1]["content"]["function_call"],
            &sent[2]["blocks"][0]["content"]["function_result"],
        );
        assert!(
            call["id"] == result["id"] && call["id"] != "" && result["text"] == "paid 2",
            "{sent}"
        );
        assert_eq!(
            sent[3]["blocks"][0]["content"],
            json!({ "approval_response": { "id": "r1", "approved": action == "approve" } })
        );
    }
}

#[tokio::test]
async fn an_approval_whose_outcome_is_unknown_is_not_sent_again_unasked() {
    let model = Hosted { failures: 1, ..Hosted::default() };
    let call = recorded(alone(Chat::new(Agentic::new(model.clone())).text().retry(3)));
    let asked = call().invoke("hi".to_owned()).await.unwrap();
    let doubt = call()
        .resume(Resume::new().answer(&asked.interrupts()[0].id, json!({ "action": "approve" })))
        .await
        .unwrap();
    assert_eq!(
        (doubt.interrupts()[0].reason, model.requests.lock().len()),
        (Reason::UnknownOutcome, 2)
    );
}

#[tokio::test]
async fn a_reply_that_was_edited_goes_back_in_its_new_form() {
    let model = Hosted::default();
    let mut reply = Agentic::new(model.clone()).generate(ChatRequest::default()).await.unwrap();
    reply.tool_calls[0].arguments = "{}".into();
    reply.content = "redacted".into();
    Agentic::new(model.clone()).generate(ChatRequest::new(vec![reply])).await.unwrap();
    let sent = json!(model.requests.lock()[1][0].blocks);
    assert_eq!(
        (&sent[0]["native"], &sent[2]["content"]["text"]),
        (&json!({ "sealed": 0 }), &json!("redacted"))
    );
    assert_eq!((&sent[3]["content"]["function_call"]["text"], sent.get(4)), (&json!("{}"), None));
}
