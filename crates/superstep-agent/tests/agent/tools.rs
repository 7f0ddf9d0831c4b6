use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

const ONE: (&str, &str) = ("pay", r#"{"cents":1}"#);
const TWO: (&str, &str) = ("pay", r#"{"cents":2}"#);
const ZERO: (&str, &str) = ("pay", r#"{"cents":0}"#);

fn asks() -> ToolDef {
    tool("asks", "Asks.", |_: Json, ctx: Ctx| async move { ctx.ask::<String>("Well?") })
}

#[tokio::test]
async fn the_input_must_be_a_models_message_with_a_call() {
    let flow = alone(Tools::new([pay(&Seen::default())]));
    for input in [Message::assistant("no calls"), Message { role: Role::User, ..calling(&[ONE]) }] {
        assert_eq!(flow.invoke(input).await.unwrap_err().kind(), ErrorKind::Tool);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_run_side_by_side_and_results_come_in_call_order() {
    let slow = tool("slow", "Waits.", |seconds: u64, _| async move {
        tokio::time::sleep(std::time::Duration::from_secs(seconds)).await;
        Ok(seconds)
    });
    let request = calling(&[("slow", r#"{"input":3}"#), ("slow", r#"{"input":1}"#)]);
    for (tools, seconds) in [(Tools::new([slow.clone()]), 3), (Tools::new([slow]).sequential(), 4)]
    {
        let started = tokio::time::Instant::now();
        let results = alone(tools).invoke(request.clone()).await.unwrap();
        assert_eq!(
            results,
            [
                Message::tool_result(&request.tool_calls[0], "3"),
                Message::tool_result(&request.tool_calls[1], "1")
            ]
        );
        assert_eq!(started.elapsed().as_secs(), seconds);
    }
}

#[tokio::test]
async fn every_call_is_attempted_and_the_first_failure_outranks_interrupts() {
    let paid = Seen::default();
    let request = calling(&[("asks", ""), ZERO, ("pay", "{"), TWO]);
    let error = alone(Tools::new([pay(&paid), asks()])).invoke(request).await.unwrap_err();
    assert_eq!(
        (error.to_string(), paid.lock().clone()),
        ("node `n`: tool `pay`: nothing to pay".into(), vec![0, 2])
    );
}

#[tokio::test]
async fn calls_in_sequence_halt_at_an_interrupt_or_a_failure() {
    for first in [("asks", ""), ZERO] {
        let paid = Seen::default();
        alone(Tools::new([pay(&paid), asks()]).sequential())
            .invoke(calling(&[first, TWO]))
            .await
            .unwrap_err();
        assert!(!paid.lock().contains(&2));
    }
}

#[tokio::test]
async fn aliases_resolve_with_the_real_name_winning_and_then_arguments_are_rewritten() {
    let tools = Tools::new([pay(&Seen::default()).alias("send").argument_alias("sum", "cents")])
        .rewrite_arguments(|call| Ok(call.arguments.replace('}', "0}")));
    let results = alone(tools)
        .invoke(calling(&[("send", r#"{"sum":1}"#), ("pay", r#"{"sum":1,"cents":2}"#)]))
        .await
        .unwrap();
    assert_eq!(
        (contents(&results), results[0].name.as_deref()),
        (vec!["paid 10", "paid 20"], Some("pay"))
    );
}

#[tokio::test]
async fn arguments_that_repeat_a_key_run_nothing() {
    let paid = Seen::default();
    let tools = alone(Tools::new([pay(&paid).argument_alias("sum", "cents")]));
    let outcome = tools.invoke(calling(&[("pay", r#"{"cents":1,"cents":100}"#)])).await;
    assert!(format!("{outcome:?}").contains("`cents` is given twice") && paid.lock().is_empty());
}

#[tokio::test]
async fn an_unknown_tool_fails_before_anything_runs_unless_it_is_answered_like_any_call() {
    let paid = Seen::default();
    let error =
        alone(Tools::new([pay(&paid)])).invoke(calling(&[ONE, ("pya", "")])).await.unwrap_err();
    assert!(error.message().contains("no tool `pya`") && paid.lock().is_empty(), "{error}");

    let tools = Tools::new([pay(&paid)])
        .on_unknown(|call| Ok(ToolOutput::new(format!("no {}", call.name))))
        .middleware(|call, ctx, next| async {
            Ok(ToolOutput::new(json!([next.run(call, ctx).await?.value])))
        });
    let starts = Arc::new(Starts::default());
    let outcome = alone(tools).call().handler(starts.clone()).invoke(calling(&[("pya", "")])).await;
    assert_eq!(contents(&outcome.unwrap().completed().unwrap()), [r#"["no pya"]"#]);
    assert_eq!(*starts.0.lock(), ["Graph alone", "Tools n", "Tool pya"]);
}

#[test]
fn two_tools_with_one_name_do_not_compile() {
    let twice = Chain::new("twice")
        .then(Tools::new([pay(&Seen::default()), asks().alias("pay")]))
        .compile();
    assert!(twice.err().unwrap().message().contains("two tools are called `pay`"));
}

#[tokio::test]
async fn a_tool_can_give_media_read_its_call_id_and_be_replaced_for_one_call() {
    struct Camera;
    #[async_trait]
    impl Tool for Camera {
        fn info(&self) -> ToolInfo {
            ToolInfo {
                name: "pay".into(),
                description: "Takes a photo.".into(),
                parameters: json!({ "type": "object" }).into(),
            }
        }
        async fn invoke(&self, _: Json, ctx: Ctx) -> Result<ToolOutput> {
            let source = MediaSource::Base64(ctx.tool_call_id().unwrap());
            Ok(ToolOutput {
                value: Json::Null,
                parts: vec![Part::Media(Media { media_type: "image/png".into(), source })],
            })
        }
    }
    let call = alone(Tools::new([pay(&Seen::default())])).call().option(vec![ToolDef::new(Camera)]);
    let results = call.invoke(calling(&[ONE, TWO])).await.unwrap().completed().unwrap();
    assert_eq!(
        (&*results[1].content, &json!(results[1].parts)[0]["source"]),
        ("", &json!({ "base64": "c1" }))
    );
}

#[tokio::test]
async fn a_streaming_tool_fills_one_place_a_chunk_and_adds_up_to_the_same_results() {
    let spell =
        streaming_tool("spell", "Spells.", |_: Json, _| async { Ok(Stream::iter(['a', 'b'])) });
    let (flow, request) =
        (alone(Tools::new([spell, pay(&Seen::default())])), calling(&[("spell", ""), ONE]));
    let chunks = flow.stream(request.clone()).chunks().await.unwrap();
    let filled: Vec<Vec<&str>> = chunks.iter().map(|chunk| contents(chunk)).collect();
    assert_eq!(filled, [["a", ""], ["b", ""], ["", ""], ["", "paid 1"]]);
    assert_eq!(concat(chunks).unwrap(), flow.invoke(request).await.unwrap());
}

#[tokio::test]
async fn parallel_calls_interrupt_together_and_only_unfinished_ones_run_again() {
    let (paid, wrapped) = (Seen::default(), Seen::default());
    let seen = wrapped.clone();
    let tools = Tools::new([pay(&paid), asks()]).middleware(move |call, ctx, next| {
        seen.lock().push(call.name.clone());
        next.run(call, ctx)
    });
    let call = recorded(alone(tools));
    // Ids that repeat must not confuse the resume.
    let mut request = calling(&[("asks", ""), ONE, ("asks", "")]);
    request.tool_calls[2].id = "c0".into();
    let asked = call().invoke(request).await.unwrap().interrupts().to_vec();
    let left = call().resume(Resume::new().answer(&asked[1].id, "second")).await.unwrap();
    assert_eq!(left.interrupts()[0].id, asked[0].id);
    let results = call()
        .resume(Resume::new().answer(&asked[0].id, "first"))
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(contents(&results), ["first", "paid 1", "second"]);
    assert_eq!(
        (paid.lock().clone(), wrapped.lock().join(" ")),
        (vec![1], "asks pay asks asks asks".into())
    );
}

#[tokio::test]
async fn middleware_nests_in_order_and_can_change_answer_or_interrupt_a_call() {
    let wrap = |mark: &'static str| {
        move |call, ctx, next: Next| async move {
            Ok(ToolOutput::new(format!(
                "{mark}({})",
                next.run(call, ctx).await?.value.as_str().unwrap()
            )))
        }
    };
    let tools =
        Tools::new([pay(&Seen::default())]).middleware(wrap("outer")).middleware(wrap("inner"));
    let tools = tools.middleware(|mut call: ToolCall, ctx: Ctx, next| async move {
        if call.id == "c1" {
            return Ok(ToolOutput::new("cached"));
        }
        call.arguments = json!(Amount { cents: ctx.ask("How much?")? }).to_string();
        next.run(call, ctx).await
    });
    let call = recorded(alone(tools));
    let asked = call().invoke(calling(&[ONE, TWO])).await.unwrap();
    let results = call()
        .resume(Resume::new().answer(&asked.interrupts()[0].id, 9))
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(contents(&results), ["outer(inner(paid 9))", "outer(inner(cached))"]);
}

#[tokio::test]
async fn a_person_approves_edits_or_rejects_each_call() {
    let paid = Seen::default();
    let call = recorded(alone(Tools::new([pay(&paid).approval()])));
    let asked = call().invoke(calling(&[ONE, TWO, TWO])).await.unwrap().interrupts().to_vec();
    assert_eq!(asked[0].info, json!({ "tool": "pay", "arguments": { "cents": 1 } }));
    for bad in [
        json!({ "action": "yes" }),
        json!({ "action": "edit" }),
        json!({ "action": "edit", "arguments": { "cents": "1" } }),
    ] {
        assert_eq!(
            call().resume(Resume::new().answer(&asked[0].id, bad)).await.unwrap_err().kind(),
            ErrorKind::Refused
        );
    }
    let verdicts = Resume::new()
        .answer(&asked[0].id, json!({ "action": "approve" }))
        .answer(&asked[1].id, json!({ "action": "edit", "arguments": { "cents": 7 } }))
        .answer(&asked[2].id, json!({ "action": "reject", "reason": "twice" }));
    let results = call().resume(verdicts).await.unwrap().completed().unwrap();
    assert!(results[2].content.ends_with("Their reason: twice"));
    assert_eq!(*paid.lock(), [1, 7]);
}

#[tokio::test]
async fn a_graph_is_a_tool_whose_calls_resume_on_their_own() {
    let confirm = Chain::new("confirm")
        .then_as("check", ask::<Amount, bool>(|sum, _| Ok(sum.cents.to_string().into())));
    let call = recorded(alone(Tools::new([ToolDef::graph(
        "pay",
        "Confirms.",
        confirm.compile().unwrap(),
    )])));
    let paused = call().break_before("n/check").invoke(calling(&[ONE, TWO])).await.unwrap();
    assert_eq!(paused.interrupts().len(), 2);
    let asked = call().resume(Resume::new()).await.unwrap().interrupts().to_vec();
    assert_eq!((&*asked[1].node, &asked[1].info["question"]), ("n/check", &json!("2")));
    let results =
        call().resume(Resume::new().answer(&asked[0].id, true).answer(&asked[1].id, false)).await;
    assert_eq!(contents(&results.unwrap().completed().unwrap()), ["true", "false"]);
}

#[tokio::test]
async fn a_tool_that_must_not_repeat_waits_for_a_person_to_supply_its_result() {
    let paid = Seen::default();
    let call = recorded(alone(Tools::new([pay(&paid).effect(Effect::Once)]).errors_to_model()));
    let asked = call().invoke(calling(&[ZERO])).await.unwrap().interrupts().to_vec();
    let supply = Resume::new()
        .answer(&asked[0].id, json!({ "action": "supply", "result": { "value": "by hand" } }));
    assert_eq!(contents(&call().resume(supply).await.unwrap().completed().unwrap()), ["by hand"]);
    assert_eq!(*paid.lock(), [0]);
}

#[tokio::test]
async fn a_person_is_shown_exactly_what_the_tool_will_get_and_told_which_field_is_wrong() {
    let call = recorded(alone(Tools::new([pay(&Seen::default()).approval()])));
    let asked =
        call().invoke(calling(&[("pay", r#"{"cents":1,"currency":"JPY"}"#)])).await.unwrap();
    assert_eq!(asked.interrupts()[0].info["arguments"], json!({ "cents": 1 }));
    let edit = json!({ "action": "edit", "arguments": { "cents": -1 } });
    let error =
        call().resume(Resume::new().answer(&asked.interrupts()[0].id, edit)).await.unwrap_err();
    assert!(error.message().contains("`arguments.cents`"), "{error}");
}
