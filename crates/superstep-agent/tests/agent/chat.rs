use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

#[tokio::test]
async fn a_model_node_sends_its_instruction_and_input_and_streams_its_text() {
    let model = replies([Message::assistant("one two")]);
    let flow = alone(Chat::<Json>::new(model.clone()).instruction("Reply as {json}.").text());
    assert_eq!(flow.stream(json!("hi")).chunks().await.unwrap(), ["one ", "two"]);
    assert_eq!(flow.invoke(json!([{ "role": "user", "content": "hi" }])).await.unwrap(), "one two");
    for request in model.requests.lock().iter() {
        assert_eq!(request.messages, [Message::system("Reply as {json}."), Message::user("hi")]);
    }
    assert_eq!(flow.invoke(json!(4)).await.unwrap_err().kind(), ErrorKind::Type);
}

#[tokio::test]
async fn a_call_option_overrides_the_nodes_own() {
    let model = replies([Message::assistant("ok")]);
    let chat = Chat::new(model.clone())
        .options(ChatOptions { temperature: Some(1.0), max_tokens: Some(9) });
    let call = alone(chat.message())
        .call()
        .option_at("n", ChatOptions { temperature: Some(0.0), max_tokens: None });
    call.invoke("hi".to_owned()).await.unwrap().completed().unwrap();
    assert_eq!(
        model.requests.lock()[0].options,
        ChatOptions { temperature: Some(0.0), max_tokens: Some(9) }
    );
}

#[tokio::test]
async fn structured_output_is_checked_and_a_resume_asks_the_model_again() {
    for with_tools in [false, true] {
        let model = replies([r#"{"cents": "five"}"#, r#"{"cents": 5}"#].map(Message::assistant));
        let chat = Chat::new(model.clone()).repairs(0).prompt(|n: &u8, _| Ok(format!("Order {n}")));
        let call = recorded(alone(
            if with_tools { chat.tool(pay(&Seen::default())) } else { chat }.structured::<Amount>(),
        ));
        let error = call().invoke(1).await.err().unwrap();
        assert!(
            error.kind() == ErrorKind::Model
                && error.node() == Some("n")
                && error.message().contains("cents"),
            "{error}"
        );
        assert_eq!(call().resume(Resume::new()).await.unwrap().completed().unwrap().cents, 5);
        assert_eq!(model.requests.lock()[1].output.as_ref().unwrap().name, "Amount");
    }
}

#[tokio::test]
async fn a_type_that_is_not_an_object_travels_as_a_field_of_one() {
    let model = replies([Message::assistant(r#"{"value": [1, 2]}"#)]);
    assert_eq!(
        alone(Chat::new(model.clone()).structured::<Vec<u8>>())
            .invoke("hi".to_owned())
            .await
            .unwrap(),
        [1, 2]
    );
    assert_eq!(
        model.requests.lock()[0].output.as_ref().unwrap().schema["required"],
        json!(["value"])
    );
}

#[tokio::test]
async fn an_agent_loops_and_its_model_is_told_of_every_kind_of_tool_error() {
    let calls = calling(&[
        ("pay", r#"{"cents":5}"#),
        ("pay", r#"{"cents":0}"#),
        ("pay", "{"),
        ("pay", "{}"),
        ("nope", ""),
    ]);
    for streaming in [false, true] {
        let model = replies([
            Message { content: "Let me see. ".into(), ..calls.clone() },
            Message::assistant("Done."),
        ]);
        let mut graph = Graph::new("agent");
        let (agent, end) = (
            graph.add(
                "agent",
                Chat::<String>::new(model.clone()).tool(pay(&Seen::default())).text(),
            ),
            graph.end(),
        );
        graph.edge(graph.start(), agent).edge(agent, end);
        graph.after(agent, |text, state| {
            Ok(format!("{text} {:?}", state.ctx().tool_result::<String>("pay")?))
        });
        let outcome =
            graph.compile().unwrap().call().streaming(streaming).invoke("hi".into()).await;
        assert_eq!(outcome.unwrap().completed().unwrap(), r#"Done. Some("paid 5")"#);
        let second = model.requests.lock()[1].clone();
        let told = contents(&second.messages[2..]);
        assert_eq!(told[..2], ["paid 5", "Error: nothing to pay"]);
        assert!(
            told[2].contains("do not fit")
                && told[3].contains("cents")
                && told[4].contains("no tool `nope`"),
            "{told:?}"
        );
    }
}

#[tokio::test]
async fn an_effect_in_doubt_is_sent_again_by_a_resume_and_never_by_the_model() {
    let keys = Seen::default();
    let seen = keys.clone();
    let flaky = tool("pay", "Pays.", move |_: Json, ctx: Ctx| {
        seen.lock().push(ctx.idempotency_key());
        std::future::ready(if seen.lock().len() == 1 {
            Err(Error::msg("lost"))
        } else {
            Ok("paid".to_owned())
        })
    });
    let model = replies([calling(&[("pay", "")]), Message::assistant("Done.")]);
    let call =
        recorded(alone(Chat::new(model.clone()).tool(flaky.effect(Effect::Idempotent)).text()));
    assert!(call().invoke("hi".to_owned()).await.unwrap_err().is_in_doubt());
    call().resume(Resume::new()).await.unwrap().completed().unwrap();
    let keys = keys.lock();
    assert_eq!((keys.len(), &keys[0], model.requests.lock().len()), (2, &keys[1], 2));
}

#[tokio::test]
async fn the_iteration_limit_survives_resumes_and_call_ids_are_made_unique() {
    let (paid, model) = (Seen::default(), replies([calling(&[("pay", r#"{"cents":1}"#)])]));
    let call = recorded(alone(
        Chat::new(model.clone()).tool(pay(&paid).approval()).max_iterations(3).text(),
    ));
    let mut outcome = call().invoke("hi".to_owned()).await;
    while let Ok(waiting) = outcome {
        assert_eq!(waiting.interrupts()[0].node, "n");
        outcome = call()
            .resume(
                Resume::new().answer(&waiting.interrupts()[0].id, json!({ "action": "approve" })),
            )
            .await;
    }
    assert_eq!((outcome.unwrap_err().kind(), paid.lock().len()), (ErrorKind::MaxIterations, 3));
    let last = model.requests.lock().pop().unwrap();
    assert_ne!(last.messages[2].tool_call_id, last.messages[4].tool_call_id);
}

#[tokio::test]
async fn a_call_cut_short_by_the_token_limit_never_runs() {
    let paid = Seen::default();
    let model = replies([Message {
        finish_reason: Some("length".into()),
        ..calling(&[("pay", r#"{"cents":1}"#)])
    }]);
    let error =
        alone(Chat::new(model).tool(pay(&paid)).text()).invoke("hi".to_owned()).await.unwrap_err();
    assert_eq!((error.kind(), paid.lock().len()), (ErrorKind::Model, 0));
}

#[tokio::test]
async fn callbacks_see_the_agent_its_model_calls_and_its_tool_calls() {
    let model = replies([calling(&[("pay", r#"{"cents":1}"#)]), Message::assistant("Done.")]);
    let starts = Arc::new(Starts::default());
    let call = alone(Chat::new(model).tool(pay(&Seen::default())).text())
        .call()
        .handler_at("n", starts.clone());
    call.invoke("hi".to_owned()).await.unwrap().completed().unwrap();
    let turn = ["Lambda model", "Model replies"];
    assert_eq!(
        *starts.0.lock(),
        [&["Agent n"], &turn[..], &["Tools tools", "Tool pay"], &turn[..]].concat()
    );
}

#[tokio::test]
async fn a_reply_that_does_not_fit_is_repaired_a_bounded_number_of_times_with_no_tools() {
    let model = replies(["Five cents.", "```json\n{\"cents\": 5}\n```"].map(Message::assistant));
    let flow = alone(Chat::new(model.clone()).tool(pay(&Seen::default())).structured::<Amount>());
    assert_eq!(flow.invoke("hi".to_owned()).await.unwrap().cents, 5);
    let repair = model.requests.lock().pop().unwrap();
    assert!(repair.tools.is_empty() && repair.output.is_some());
    assert!(
        contents(&repair.messages)[..2] == ["hi", "Five cents."]
            && repair.messages[2].content.contains("cents")
    );

    let stubborn = replies([Message::assistant("No.")]);
    assert!(
        alone(Chat::new(stubborn.clone()).structured::<Amount>())
            .invoke("hi".to_owned())
            .await
            .is_err()
    );
    assert_eq!(stubborn.requests.lock().len(), 3);
}

#[tokio::test]
async fn tools_from_a_source_are_offered_and_run_and_offered_ones_are_not_run() {
    let (paid, model) = (
        Seen::default(),
        replies([calling(&[("pay", r#"{"cents":1}"#)]), Message::assistant("Done.")]),
    );
    let listed = pay(&paid);
    let tools = Tools::default().source(move |_| std::future::ready(Ok(vec![listed.clone()])));
    let offered = Chat::new(replies([calling(&[("pay", "")])])).offer(tools.clone()).message();
    assert_eq!(alone(offered).invoke("hi".to_owned()).await.unwrap().tool_calls.len(), 1);
    assert!(paid.lock().is_empty());
    alone(Chat::new(model.clone()).tools(tools).text()).invoke("hi".to_owned()).await.unwrap();
    assert_eq!((paid.lock().len(), &*model.requests.lock()[0].tools[0].name), (1, "pay"));
}

#[tokio::test]
async fn attached_parts_go_with_the_users_last_message() {
    let model = replies([Message::assistant("A cat.")]);
    let chat = Chat::new(model.clone()).attach(|_, _| Ok(vec![Part::text("picture")]));
    alone(chat.text())
        .invoke(vec![Message::user("a"), Message::user("b"), Message::assistant("c")])
        .await
        .unwrap();
    assert_eq!(
        model.requests.lock()[0].messages.iter().map(|it| it.parts.len()).collect::<Vec<_>>(),
        [0, 1, 0]
    );
}

#[tokio::test]
async fn a_tool_that_fails_after_it_has_paid_is_resumed_rather_than_called_again() {
    let steps = Seen::default();
    let (paid, fetched) = (steps.clone(), steps.clone());
    let receipt = try_map(move |(): (), _| {
        fetched.lock().push("receipt");
        if fetched.lock().len() < 4 { Err(Error::msg("503")) } else { Ok("paid".to_owned()) }
    });
    let pays = Chain::new("pays")
        .then(map(move |_: Amount| paid.lock().push("pay")).effect(Effect::Once))
        .then(receipt);
    let model = replies([calling(&[("pay", r#"{"cents":1}"#)]), Message::assistant("Done.")]);
    let call = recorded(alone(
        Chat::new(model.clone())
            .tool(ToolDef::graph("pay", "Pays.", pays.compile().unwrap()))
            .text(),
    ));
    call().invoke("hi".to_owned()).await.unwrap_err();
    call().resume(Resume::new()).await.unwrap_err();
    call().resume(Resume::new()).await.unwrap().completed().unwrap();
    assert_eq!(
        (steps.lock().join(" "), model.requests.lock().len()),
        ("pay receipt receipt receipt".into(), 2)
    );
}

#[tokio::test]
async fn text_cut_short_is_an_error_unless_the_node_set_the_limit() {
    let cut = || {
        Chat::new(replies([Message {
            finish_reason: Some("length".into()),
            ..Message::assistant("Do not")
        }]))
    };
    assert!(alone(cut().text()).invoke("hi".to_owned()).await.is_err());
    assert!(alone(cut().text()).stream("hi".to_owned()).concat().await.is_err());
    let limited = cut().options(ChatOptions { max_tokens: Some(2), ..ChatOptions::default() });
    assert_eq!(alone(limited.text()).invoke("hi".to_owned()).await.unwrap(), "Do not");
}

#[tokio::test]
async fn a_call_by_a_model_that_has_no_tools_is_an_error_and_no_empty_answer() {
    let flow = alone(Chat::<String>::new(replies([calling(&[("pay", "{}")])])).text());
    let errors = [flow.invoke("hi".into()).await, flow.stream("hi".into()).concat().await];
    for error in errors.map(Result::unwrap_err) {
        assert!(error.message().contains("called `pay`"), "{error}");
    }
}
