use superstep_agent::*;
use superstep_core::schema::Schema;
use superstep_core::*;
use superstep_graph::*;

use crate::cast::*;
use crate::support::*;

#[tokio::test]
async fn control_goes_to_a_sub_agent_and_back_and_the_path_grows() {
    let (a, b) =
        (replies([transfer_to("B"), Message::assistant("bye")]), replies([transfer_to("A")]));
    let team = Team::new([chat(&b).agent("B", "Does b.")]);
    let expected = [
        "A: transfer_to_agent()",
        r#"A: {"transferred_to":"B"} [Transfer("B")]"#,
        "A>B: transfer_to_agent()",
        r#"A>B: {"transferred_to":"A"} [Transfer("A")]"#,
        "A>B>A: bye",
    ];
    assert_eq!(run(chat(&a).instruction("Lead.").team(team).agent("A", "Does a.")).await, expected);
    assert!(a.requests.lock()[0].tools[0].description.ends_with("- B: Does b."));
    assert!(b.requests.lock()[0].tools[0].description.ends_with("- A: Does a."));
    assert_eq!(sent(&a, 1).len(), 6);
    assert_eq!((&*sent(&a, 1)[0], &*sent(&b, 0)[0]), ("Lead.", "hi"));
}

#[tokio::test]
async fn a_transfer_does_not_return_by_itself() {
    let agent = actor("A", Action::Transfer("B".into())).team(Team::new([speaker("B")]));
    assert_eq!(run(agent).await, [r#"A: A [Transfer("B")]"#, "A>B: B"]);
}

#[tokio::test]
async fn only_a_sub_agent_or_an_allowed_parent_can_be_handed_control() {
    let leader = |member: AgentDef| {
        actor("A", Action::Transfer("B".into())).team(Team::new([member, speaker("C")]))
    };
    let sideways = actor("B", Action::Transfer("C".into()));
    assert_eq!(run(leader(sideways)).await[2], "A>B: !Branch");
    let upwards = actor("B", Action::Transfer("A".into())).no_transfer_to_parent();
    assert_eq!(run(leader(upwards)).await[2], "A>B: !Branch");

    let model = replies([transfer_to("A"), Message::assistant("fine")]);
    run(leader(chat(&model).agent("B", "").no_transfer_to_parent())).await;
    assert!(offered(&model, 0).is_empty());
    assert!(sent(&model, 1).last().unwrap().contains("there is no tool"));

    let model = replies([transfer_to("Z"), Message::assistant("fine")]);
    let lines = run(chat(&model).team(Team::new([speaker("B")])).agent("A", "")).await;
    assert!(lines[1].contains("the arguments do not fit"), "{lines:?}");
}

#[tokio::test]
async fn endless_transfers_meet_their_budget() {
    let team = Team::new([actor("B", Action::Transfer("A".into()))]).max_transfers(3);
    let lines = run(actor("A", Action::Transfer("B".into())).team(team)).await;
    assert_eq!((lines.len(), lines[4].as_str()), (5, "A>B>A>B: !MaxTransfers"));
}

#[tokio::test]
async fn a_worker_hands_back_to_its_supervisor_even_after_failing() {
    let boss = replies([transfer_to("good"), transfer_to("bad"), Message::assistant("done")]);
    let team = Team::supervised([speaker("good"), failing("bad")]);
    let lines = run(chat(&boss).team(team).agent("S", "")).await;
    let back = r#"{"transferred_to":"S"} [Transfer("S")]"#;
    assert_eq!(
        lines[2..5],
        ["S>good: good".into(), "S>good: transfer_to_agent()".into(), format!("S>good: {back}")]
    );
    assert_eq!(lines[7], "S>good>S>bad: !Node");
    assert_eq!(lines[9..], [format!("S>good>S>bad: {back}"), "S>good>S>bad>S: done".into()]);
    assert!(sent(&boss, 2).contains(&"For context: [bad] said: I failed: broke.".to_owned()));
}

#[tokio::test]
async fn a_worker_that_exits_or_waits_does_not_hand_back() {
    let boss = |worker| {
        chat(&replies([transfer_to("w"), Message::assistant("done")]))
            .team(Team::supervised([worker]))
            .agent("S", "")
    };
    assert_eq!(run(boss(actor("w", Action::Exit))).await[2..], ["S>w: w [Exit]"]);
    let runner = runner(boss(asker("w")));
    let id = waiting(start(&runner)).await.remove(0).id;
    let rest = lines(resume(&runner, Resume::new().answer(id, "yes")).await).await;
    assert_eq!((&*rest[0], &*rest[3]), ("S>w: yes", "S>w>S: done"));
}

#[tokio::test]
async fn a_worker_that_fails_after_paying_fails_the_run_so_that_it_is_not_sent_again() {
    let paid = Seen::default();
    let worker = chat(&replies([calling(&[("pay", r#"{"cents":5}"#)])]))
        .tool(pay(&paid).effect(Effect::Once))
        .max_iterations(1);
    let boss = chat(&replies([transfer_to("w")])).team(Team::supervised([worker.agent("w", "")]));
    assert_eq!(run(boss.agent("S", "")).await.last().unwrap(), "S>w: !MaxIterations");
    assert_eq!(*paid.lock(), [5]);
}

fn calls(tool: AgentTool, arguments: &str) -> (Replies, AgentDef) {
    let model = replies([calling(&[("inner", arguments)]), Message::assistant("over")]);
    let agent = chat(&model).tool(tool).agent("outer", "");
    (model, agent)
}

const REQUEST: &str = r#"{"request":"do it"}"#;

#[tokio::test]
async fn an_agent_tool_is_sent_the_request_the_arguments_or_the_conversation() {
    let heard = Seen::default();
    let tool = || AgentTool::new(listener("inner", &heard));
    run(calls(tool(), REQUEST).1).await;
    run(calls(tool().arguments(Schema::of::<Amount>()), r#"{"cents":5}"#).1).await;
    run(calls(tool().with_history(), REQUEST).1).await;
    assert_eq!(*heard.lock(), [vec!["do it"], vec![r#"{"cents":5}"#], vec!["hi", "do it"]]);
}

#[tokio::test]
async fn an_agent_tool_gives_its_last_message_and_fails_without_one() {
    let trailing =
        scripted("inner", |_, _| Ok(vec![says("first"), says("last"), AgentEvent::custom(1)]));
    let silent = scripted("inner", |_, _| Ok(vec![]));
    let expected = ["last", "Error: the agent finished without a message", "Error: broke"];
    for (inner, expected) in [trailing, silent, failing("inner")].into_iter().zip(expected) {
        let (model, outer) = calls(AgentTool::new(inner), REQUEST);
        run(outer).await;
        assert_eq!(sent(&model, 1)[2], expected);
    }
    let undescribed = AgentTool::new(chat(&replies([])).agent("inner", ""));
    assert!(
        Runner::new(calls(undescribed, "").1)
            .err()
            .unwrap()
            .message()
            .contains("needs a description")
    );
}

#[tokio::test]
async fn actions_stop_at_an_agent_tool_and_its_events_stay_out_of_the_history() {
    for action in [Action::Exit, Action::break_loop()] {
        let heard = Seen::default();
        let (_, outer) = calls(AgentTool::new(actor("inner", action)).forward_events(), REQUEST);
        let lines = run(LoopAgent::new("L", "", [outer, listener("next", &heard)], 1)).await;
        assert!(lines[1].starts_with("L>outer>inner: inner ["), "{lines:?}");
        assert!(!lines[1].contains("Some"), "no loop was broken");
        assert_eq!(lines[2..5], ["L>outer: inner", "L>outer: over", "L>outer>next: next"]);
        assert!(!heard.lock()[0].iter().any(|text| text.contains("[inner] said")));
    }
    let (_, quiet) = calls(AgentTool::new(speaker("inner")), REQUEST);
    assert_eq!(run(quiet).await, ["outer: inner()", "outer: inner", "outer: over"]);
}

#[tokio::test]
async fn two_approvals_inside_an_agent_tool_are_answered_one_by_one() {
    let paid = Seen::default();
    let both = calling(&[("pay", r#"{"cents":1}"#), ("pay", r#"{"cents":2}"#)]);
    let inner = replies([both, Message::assistant("paid both")]);
    let payer =
        chat(&inner).tool(pay(&paid).approval().effect(Effect::Once)).agent("inner", "Pays.");
    let (outer, agent) = calls(AgentTool::new(payer), REQUEST);
    let runner = runner(agent);
    let open = waiting(start(&runner)).await;
    let approve = Resume::new().answer(&open[0].id, serde_json::json!({ "action": "approve" }));
    assert_eq!(waiting(resume(&runner, approve).await).await[0].id, open[1].id);
    let edit = serde_json::json!({ "action": "edit", "arguments": { "cents": 3 } });
    let rest = lines(resume(&runner, Resume::new().answer(&open[1].id, edit)).await).await;
    assert_eq!(rest, ["outer: paid both", "outer: over"]);
    assert_eq!(*paid.lock(), [1, 3]);
    assert_eq!((inner.requests.lock().len(), outer.requests.lock().len()), (2, 2));
}

#[tokio::test]
async fn each_call_of_a_graph_tool_resumes_on_its_own() {
    let confirm = alone(ask::<Amount, bool>(|amount, _| Ok(format!("{}?", amount.cents).into())));
    let both = calling(&[("confirm", r#"{"cents":1}"#), ("confirm", r#"{"cents":2}"#)]);
    let model = replies([both, Message::assistant("ok")]);
    let runner = runner(chat(&model).tool(ToolDef::graph("confirm", "", confirm)).agent("a", ""));
    let open = waiting(start(&runner)).await;
    let second = lines(resume(&runner, Resume::new().answer(&open[1].id, false)).await).await;
    assert_eq!(second[0], "a: false");
    resume(&runner, Resume::new().answer(&open[0].id, true)).await.finish().await.unwrap();
    assert_eq!(sent(&model, 1)[2..], ["true", "false"]);
    assert_eq!(model.requests.lock()[0].tools[0].parameters["required"][0], "cents");
}
