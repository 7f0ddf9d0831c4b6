use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::cast::*;
use crate::support::*;

#[tokio::test]
async fn events_carry_every_sort_of_output_and_a_failure_is_the_last() {
    let agent = scripted("a", |input, _| {
        Ok(vec![
            says(format!("streaming {}", input.streaming)),
            AgentEvent::stream(Stream::iter(["in ", "pieces"].map(Message::assistant))),
            AgentEvent::custom(json!({ "n": 1 })).with_action(Action::Custom(json!(2))),
            AgentEvent::error(Error::msg("broke")),
            says("never"),
        ])
    });
    assert_eq!((agent.name(), agent.description()), ("a", "Follows a script."));
    let events = agent.run(vec![Message::user("hi")], RunOptions::new()).unwrap();
    let expected =
        ["a: streaming false", "a: ~ in pieces", r#"a: {"n":1} [Custom(Number(2))]"#, "a: !Node"];
    assert_eq!(lines(events).await, expected);
    assert_eq!(lines(start(&runner(agent).streaming(true))).await[0], "a: streaming true");
}

#[tokio::test]
async fn a_forwarded_event_neither_enters_the_history_nor_steers() {
    let heard = Seen::default();
    let relay = scripted("relay", |_, _| {
        let other = AgentEvent { agent: "x".into(), path: vec!["x".into()], ..says("theirs") };
        Ok(vec![other.with_action(Action::Exit), says("mine")])
    });
    let lines = run(SequentialAgent::new("S", "", [relay, listener("b", &heard)])).await;
    assert_eq!(lines, ["x: theirs [Exit]", "S>relay: mine", "S>relay>b: b"]);
    assert_eq!(heard.lock()[0], ["hi", "For context: [relay] said: mine."]);
}

#[tokio::test]
async fn an_agent_that_delegates_is_not_steered_by_its_delegate() {
    struct Boss(AgentDef);
    impl Agent for Boss {
        fn name(&self) -> &str {
            "boss"
        }
        fn description(&self) -> &str {
            ""
        }
        fn run(&self, input: AgentInput, options: AgentContext) -> Stream<AgentEvent> {
            let helper = self.0.clone();
            Stream::later(async move {
                let report = options.delegate(&helper, input.messages).await?;
                Ok(Stream::once(says(format!("heard {}", report.content))))
            })
        }
    }
    let boss = Boss(actor("helper", Action::Exit)).into();
    let lines = run(SequentialAgent::new("S", "", [boss, speaker("b")])).await;
    assert_eq!(lines, ["S>boss>helper: helper [Exit]", "S>boss: heard helper", "S>boss>b: b"]);
}

#[tokio::test]
async fn a_later_event_does_not_void_an_exit() {
    let leaver = scripted("a", |_, _| Ok(vec![AgentEvent::action(Action::Exit), says("bye")]));
    let lines = run(SequentialAgent::new("S", "", [leaver, speaker("b")])).await;
    assert_eq!(lines, ["S>a: [Exit]", "S>a: bye"]);
}

#[tokio::test]
async fn an_agent_reads_its_own_messages_as_they_were_and_others_as_context() {
    let model = replies([calling(&[("pay", r#"{"cents":5}"#)]), Message::assistant("done")]);
    let heard = Seen::default();
    let payer = chat(&model).tool(pay(&Seen::default())).agent("A", "");
    run(LoopAgent::new("L", "", [payer, listener("B", &heard)], 2)).await;
    let expected = [
        "hi",
        r#"For context: [A] called tool: `pay` with arguments: {"cents":5}."#,
        "For context: [A] `pay` tool returned result: paid 5.",
        "For context: [A] said: done.",
    ];
    assert_eq!(heard.lock()[0], expected);
    assert_eq!(sent(&model, 2), ["hi", "", "paid 5", "done", "For context: [B] said: B."]);
    let roles = Vec::from_iter(model.requests.lock()[2].messages.iter().map(|it| it.role));
    assert_eq!(roles, [Role::User, Role::Assistant, Role::Tool, Role::Assistant, Role::User]);
}

#[tokio::test]
async fn history_can_be_rewritten_or_lose_its_transfers() {
    let heard = Seen::default();
    let last_only = listener("b", &heard).rewrite_history(|_, history| {
        Ok(history.last().map(|it| it.message.clone()).into_iter().collect())
    });
    run(SequentialAgent::new("S", "", [speaker("a"), last_only])).await;
    let team = Team::new([listener("b", &heard).drop_transfers()]);
    run(chat(&replies([transfer_to("b")])).team(team).agent("a", "")).await;
    assert_eq!(*heard.lock(), [["a"], ["hi"]]);
}

fn reader(name: &'static str) -> AgentDef {
    scripted(name, |input, _| Ok(vec![says(Json::Object(input.values).to_string())]))
}

fn writer(name: &'static str) -> AgentDef {
    scripted(name, move |_, options| {
        options.ctx().set_session_value(name, 1).map(|()| vec![says("set")])
    })
}

#[tokio::test]
async fn session_values_are_shared_by_lanes_and_agent_tools() {
    let model = replies([calling(&[("inner", r#"{"request":""}"#)]), Message::assistant("ok")]);
    let inner = SequentialAgent::new("inner", "Inner.", [writer("deep"), reader("r")]);
    let caller = chat(&model).tool(AgentTool::new(inner)).agent("caller", "");
    let lanes = ParallelAgent::new("P", "", [writer("x"), writer("y")]).into();
    let all = SequentialAgent::new("S", "", [lanes, caller, reader("last")]);
    let output =
        runner(all).query("hi", RunOptions::new().value("seed", 0)).finish().await.unwrap();
    let everything = r#"{"seed":0,"x":1,"y":1,"deep":1}"#;
    assert_eq!(sent(&model, 1).last().unwrap(), everything);
    assert_eq!(output.answer.unwrap().content, everything);
    assert_eq!(Json::Object(output.values), json!({ "x": 1, "y": 1, "deep": 1 }));
}

#[tokio::test]
async fn session_values_survive_a_resume_which_can_replace_them() {
    let runner = runner(SequentialAgent::new("S", "", [writer("x"), asker("ask"), reader("r")]));
    let options = RunOptions::new().id("run").value("kept", 1).value("old", 1);
    let id = waiting(runner.query("hi", options)).await.remove(0).id;
    let options = RunOptions::new().value("old", 2).value_for("r", "own", 3);
    let events = runner.resume("run", Resume::new().answer(id, "yes"), options).await.unwrap();
    let answer = events.finish().await.unwrap().answer.unwrap().content;
    let values: Json = serde_json::from_str(&answer).unwrap();
    assert_eq!(values, json!({ "kept": 1, "old": 2, "x": 1, "own": 3 }));
}

struct Tone(&'static str);

fn toned(name: &'static str) -> AgentDef {
    scripted(name, |input, options| {
        let tone = options.option::<Tone>().map_or("none", |tone| tone.0);
        Ok(vec![says(format!("{tone} {}", Json::Object(input.values)))])
    })
}

#[tokio::test]
async fn options_and_values_reach_all_agents_or_only_the_one_named_on_a_resume_too() {
    let runner =
        runner(SequentialAgent::new("S", "", [toned("a"), asker("ask"), toned("b"), toned("c")]));
    let options =
        RunOptions::new().id("run").option(Tone("all")).option(7_u8).value_for("c", "k", 1);
    let mut events = runner.query("hi", options);
    assert_eq!(
        events.next().await.unwrap().take_message().await.unwrap().unwrap().content,
        "all {}"
    );
    let answer = Resume::new().answer(waiting(events).await.remove(0).id, "yes");
    let options = RunOptions::new().option_for("b", Tone("only b"));
    let lines = lines(runner.resume("run", answer, options).await.unwrap()).await;
    assert_eq!(lines[1..], ["S>a>ask>b: only b {}", r#"S>a>ask>b>c: none {"k":1}"#]);
}

#[tokio::test]
async fn options_enter_an_agent_tool_only_if_addressed_to_it() {
    for (options, expected) in [
        (RunOptions::new().option(Tone("all")), "none {}"),
        (RunOptions::new().option_for("box", Tone("inside")), "inside {}"),
    ] {
        let model = replies([calling(&[("box", r#"{"request":""}"#)]), Message::assistant("ok")]);
        let tool = AgentTool::new(SequentialAgent::new("box", "A box.", [toned("a")]));
        let options = options.option(ChatOptions { max_tokens: Some(9), ..ChatOptions::default() });
        runner(chat(&model).tool(tool).agent("outer", ""))
            .query("hi", options)
            .finish()
            .await
            .unwrap();
        assert_eq!(sent(&model, 1)[2], expected);
        assert_eq!(model.requests.lock()[0].options.max_tokens, Some(9));
    }
}

#[tokio::test]
async fn the_run_is_stored_before_its_interrupt_is_told() {
    let store = Arc::new(MemoryStore::new());
    let runner = Runner::new(SequentialAgent::new("S", "", [speaker("a"), asker("b")])).unwrap();
    let mut events = start(&runner.store(store.clone()));
    let interrupts = loop {
        if let Some(Action::Interrupted(interrupts)) = events.next().await.unwrap().action {
            break interrupts;
        }
    };
    let stored = store.checkpoint("run", u64::MAX).await.unwrap().waiting;
    assert_eq!((&stored[0].id, &*stored[0].node), (&interrupts[0].id, "S/b"));
}

#[tokio::test]
async fn a_resume_needs_its_run_keeps_its_streaming_and_repeats_no_event() {
    let agent = scripted("a", |input, options| {
        let mut events = vec![says("first")];
        match options.ctx().ask::<String>("go on?") {
            Ok(answer) => events.push(says(format!("{answer} {}", input.streaming))),
            Err(waiting) => events.push(AgentEvent::error(waiting)),
        }
        Ok(events)
    });
    let heard = Seen::default();
    let storeless =
        Runner::new(SequentialAgent::new("S", "", [agent, listener("b", &heard)])).unwrap();
    let refusal = storeless.resume("run", Resume::new(), RunOptions::new()).await.err().unwrap();
    assert_eq!(refusal.kind(), ErrorKind::Refused);
    let store = Arc::new(MemoryStore::new());
    let runner = storeless.store(store.clone());
    assert!(runner.resume("run", Resume::new(), RunOptions::new()).await.is_err());

    assert_eq!(
        lines(start(&runner.clone().streaming(true))).await,
        ["S>a: first", "S>a: [waits at S/a]"]
    );
    assert_eq!(lines(start(&runner)).await, ["S: !Refused"], "a run never continues another");
    assert_eq!(
        lines(resume(&runner, Resume::new().answer("nope", "x")).await).await,
        ["S: !Refused"]
    );
    let id = waiting(resume(&runner, Resume::new()).await).await.remove(0).id;
    let rest = lines(resume(&runner, Resume::new().answer(id, "yes")).await).await;
    assert_eq!(rest, ["S>a: yes true", "S>a>b: b"]);
    assert_eq!(
        heard.lock()[0][1..],
        ["For context: [a] said: first.", "For context: [a] said: yes true."]
    );
}

#[tokio::test]
async fn an_agent_can_save_its_own_progress_and_go_on_from_there() {
    let agent = scripted("a", |_, options| {
        Ok(match options.ctx().resumed() {
            None => {
                vec![says("before"), AgentEvent::error(options.ctx().interrupt_saving("wait", 7))]
            }
            Some(resumed) => vec![says(format!("after {}", resumed.saved::<u32>()?))],
        })
    });
    let heard = Seen::default();
    let runner = runner(SequentialAgent::new("S", "", [agent, listener("b", &heard)]));
    let id = waiting(start(&runner)).await.remove(0).id;
    assert_eq!(lines(resume(&runner, Resume::new().target(id)).await).await[0], "S>a: after 7");
    assert_eq!(heard.lock()[0].len(), 3, "what it said before the interrupt is still history");
}

#[tokio::test]
async fn breakpoints_and_steps_work_inside_agents_and_change_nothing() {
    let team = || {
        let worker = replies([calling(&[("pay", r#"{"cents":5}"#)]), Message::assistant("paid")]);
        let worker = chat(&worker).tool(pay(&Seen::default())).agent("w", "");
        let boss = replies([transfer_to("w"), Message::assistant("done")]);
        let boss = chat(&boss).team(Team::supervised([worker])).agent("boss", "");
        let lanes = ParallelAgent::new("P", "", [writer("x"), speaker("y")]).into();
        LoopAgent::new("L", "", [boss, lanes], 2)
    };
    let mut straight = run(team()).await;

    let paused = runner(team());
    let options = RunOptions::new().call(|call| call.break_before("L/boss/w/tools"));
    let at = waiting(paused.query("hi", options)).await.remove(0);
    assert_eq!((at.reason, &*at.node), (Reason::Breakpoint, "L/boss/w/tools"));

    let stepping = || RunOptions::new().id("run").call(|call| call.step(Step::In));
    let (runner, mut stepped) = (runner(team()), Vec::new());
    let mut events = runner.query("hi", stepping());
    loop {
        stepped.extend(lines(events).await);
        if stepped.pop_if(|line| line.contains("[waits at")).is_none() {
            break;
        }
        events = runner.resume("run", Resume::new(), stepping()).await.unwrap();
    }
    // Lanes may speak in either order.
    straight.sort();
    stepped.sort();
    assert_eq!(stepped, straight);
}

#[tokio::test]
async fn any_agent_is_a_node_that_continues_the_run_s_history() {
    let heard = Seen::default();
    let node =
        AgentDef::from(SequentialAgent::new("S", "", [listener("a", &heard)])).text::<String>();
    let earlier = History(vec![Message::user("earlier")]);
    let output = alone(node).call().option(earlier).invoke("now".into()).await.unwrap();
    assert_eq!(output.completed().unwrap(), "a");
    assert_eq!(heard.lock()[0], ["earlier", "now"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_question_that_could_not_be_saved_is_an_error_and_is_never_asked() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("runs.db");
    let store = Arc::new(superstep_store::SqliteStore::open(&file).unwrap());
    let agent = scripted("a", move |_, options| {
        std::fs::remove_file(&file).unwrap();
        options.ctx().ask::<String>("go on?").map(|answer| vec![says(answer)])
    });
    let lines = lines(start(&Runner::new(agent).unwrap().store(store))).await;
    assert_eq!(lines, ["a: !Store"]);
}
