use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;
use tokio::sync::Notify;

use crate::cast::*;
use crate::support::*;

const FIVE: (&str, &str) = ("pay", r#"{"cents":5}"#);

#[tokio::test]
async fn an_instruction_is_filled_only_when_it_is_a_template() {
    let model = replies([Message::assistant("ok")]);
    let options = || RunOptions::new().value("name", "Ada").value("n", 2);
    for agent in
        [chat(&model).instruction("{name} {}"), chat(&model).instruction_template("{name} {{{n}}}")]
    {
        runner(agent.agent("a", "")).query("hi", options()).finish().await.unwrap();
    }
    assert_eq!([sent(&model, 0), sent(&model, 1)], [["{name} {}", "hi"], ["Ada {2}", "hi"]]);
    for (template, why) in [("{who}", "`who`"), ("a } b", "lone `}`"), ("{", "lone `{`")] {
        let events = runner(chat(&model).instruction_template(template).agent("a", ""))
            .query("hi", options());
        assert!(events.finish().await.unwrap_err().message().contains(why));
    }
    let replaced =
        chat(&model).conversation(|input, _| Ok([&input.messages[..], &input.messages].concat()));
    run(replaced.agent("a", "")).await;
    assert_eq!(sent(&model, 2), ["hi", "hi"]);
}

/// `slow` finishes only after `quick` has.
fn racing() -> Tools {
    let done = Arc::new(Notify::new());
    let waiter = done.clone();
    let slow = tool("slow", "", move |_: Json, _| {
        let waiter = waiter.clone();
        async move {
            waiter.notified().await;
            Ok("slow".to_owned())
        }
    });
    let quick = tool("quick", "", move |_: Json, _| {
        done.notify_one();
        async { Ok("quick".to_owned()) }
    });
    Tools::new([slow, quick])
}

#[tokio::test]
async fn tool_events_come_as_they_finish_and_the_model_sees_call_order() {
    for (streaming, mark) in [(false, ""), (true, "~ ")] {
        let first =
            Message { content: "Wait now.".into(), ..calling(&[("slow", "{}"), ("quick", "{}")]) };
        let model = replies([first, Message::assistant("done")]);
        let runner = runner(chat(&model).tools(racing()).agent("a", "")).streaming(streaming);
        let expected = [
            format!("a: {mark}Wait now. slow() quick()"),
            "a: quick".into(),
            "a: slow".into(),
            format!("a: {mark}done"),
        ];
        assert_eq!(lines(start(&runner)).await, expected);
        assert_eq!(sent(&model, 1)[2..], ["slow", "quick"]);
    }
}

#[tokio::test]
async fn the_limit_counts_model_calls_across_a_resume_and_the_last_tools_still_run() {
    let (model, paid) = (replies([calling(&[FIVE])]), Seen::default());
    let runner = runner(chat(&model).tool(pay(&paid).approval()).max_iterations(2).agent("a", ""));
    let approve =
        |open: Vec<Interrupt>| Resume::new().answer(&open[0].id, json!({ "action": "approve" }));
    let second = waiting(resume(&runner, approve(waiting(start(&runner)).await)).await).await;
    assert_eq!(
        lines(resume(&runner, approve(second)).await).await,
        ["a: paid 5", "a: !MaxIterations"]
    );
    assert_eq!((model.requests.lock().len(), paid.lock().len()), (2, 2));
}

fn echo(name: &'static str) -> ToolDef {
    tool(name, "", move |_: Json, _| async move { Ok(name.to_owned()) })
}

#[tokio::test]
async fn the_last_direct_result_is_the_answer_and_the_last_event_even_across_an_interrupt() {
    let model = replies([calling(&[("one", "{}"), ("two", "{}"), FIVE])]);
    let agent = chat(&model)
        .tool(echo("one").return_directly())
        .tool(echo("two").return_directly())
        .tool(pay(&Seen::default()).approval())
        .output_key("result");
    let runner = runner(SequentialAgent::new("S", "", [agent.agent("a", ""), session_reader()]));
    assert_eq!(lines(start(&runner)).await[1..], ["S>a: [waits at S/a]"]);
    let id = waiting(resume(&runner, Resume::new()).await).await.remove(0).id;
    let rest =
        lines(resume(&runner, Resume::new().answer(id, json!({ "action": "approve" }))).await)
            .await;
    assert_eq!(rest, ["S>a: paid 5", "S>a: one", "S>a: two", r#"S>a>r: {"result":"two"}"#]);
    assert_eq!(model.requests.lock().len(), 1);
}

fn session_reader() -> AgentDef {
    scripted("r", |input, _| Ok(vec![says(Json::Object(input.values).to_string())]))
}

#[tokio::test]
async fn a_direct_tool_s_error_goes_back_to_the_model() {
    let model = replies([calling(&[("pay", r#"{"cents":0}"#)]), calling(&[FIVE])]);
    let node = Chat::<String>::new(model).tool(pay(&Seen::default()).return_directly()).message();
    assert_eq!(alone(node).invoke("hi".into()).await.unwrap(), Message::assistant("paid 5"));
}

#[tokio::test]
async fn tools_attach_actions_to_their_results() {
    let model =
        replies([calling(&[("ping", "{}")]), calling(&[("exit", r#"{"final_result":"bye"}"#)])]);
    let ping = echo("ping").action(|result| Some(Action::Custom(result.clone())));
    let agent = chat(&model).tool(ping).tool(exit_tool()).agent("a", "");
    let lines = run(SequentialAgent::new("S", "", [agent, speaker("never")])).await;
    assert_eq!(
        lines[1..],
        [r#"S>a: ping [Custom(String("ping"))]"#, "S>a: exit()", "S>a: bye [Exit]"]
    );

    let model = replies([calling(&[("break_loop", r#"{"final_result":"good"}"#)])]);
    let lines =
        run(LoopAgent::new("L", "", [chat(&model).tool(break_loop_tool()).agent("a", "")], 0))
            .await;
    assert_eq!(lines[1..], ["L>a: good [BreakLoop { round: Some(0) }]"]);
}

#[tokio::test]
async fn a_failed_agent_sets_no_output_key() {
    let worker = chat(&replies([calling(&[("x", "{}")])])).max_iterations(1).output_key("result");
    let boss = chat(&replies([transfer_to("w"), Message::assistant("done")]));
    let boss = boss.team(Team::supervised([worker.agent("w", "")])).output_key("final");
    let output = start(&runner(boss.agent("S", ""))).finish().await.unwrap();
    assert_eq!(Json::Object(output.values), json!({ "final": "done" }));
}

/// Logs each hook under its name, and marks what passes through its wrappers.
struct Logger(&'static str, Seen<String>);

impl Logger {
    fn log(&self, what: &str) -> Result<()> {
        self.1.lock().push(format!("{what} {}", self.0));
        Ok(())
    }
}

#[async_trait]
impl AgentHandler for Logger {
    async fn before_agent(&self, _: &mut Setup, _: &Ctx) -> Result<()> {
        self.log("before_agent")
    }
    async fn before_model(&self, _: &mut Conversation, _: &Ctx) -> Result<()> {
        self.log("before_model")
    }
    async fn after_model(&self, _: &mut Conversation, _: &Ctx) -> Result<()> {
        self.log("after_model")
    }
    async fn after_agent(&self, _: &mut Message, _: &Ctx) -> Result<()> {
        self.log("after_agent")
    }
    async fn wrap_model(
        &self,
        request: ChatRequest,
        ctx: &Ctx,
        next: NextModel<'_>,
    ) -> Result<Stream<Message>> {
        self.log("wrap_model")?;
        let mut reply = Message::concat(next.run(request, ctx).await?.chunks().await?)?;
        reply.content += self.0;
        Ok(Stream::once(reply))
    }
    async fn wrap_tool(&self, call: ToolCall, ctx: Ctx, next: Next) -> Result<ToolOutput> {
        self.log("wrap_tool")?;
        let inner = next.run(call, ctx).await?.value;
        Ok(ToolOutput::new(format!("{}{}", inner.as_str().unwrap(), self.0)))
    }
}

#[tokio::test]
async fn handlers_run_in_order_and_the_first_wraps_the_others() {
    let (log, callbacks) = (Seen::default(), Arc::new(Starts::default()));
    let tools = Tools::new([echo("t")]).middleware(|call, ctx, next| async {
        Ok(ToolOutput::new(format!("{}m", next.run(call, ctx).await?.value.as_str().unwrap())))
    });
    let agent = chat(&replies([calling(&[("t", "{}")]), Message::assistant("end")]))
        .tools(tools)
        .handler(Logger("1", log.clone()))
        .handler(Logger("2", log.clone()));
    let watcher = callbacks.clone();
    let events = runner(agent.agent("a", ""))
        .query("hi", RunOptions::new().call(|call| call.handler(watcher)));
    assert_eq!(lines(events).await, ["a: 21 t()", "a: t21m", "a: end21"]);
    let round = ["before_model", "wrap_model", "after_model"];
    let hooks = [&["before_agent"][..], &round, &["wrap_tool"], &round, &["after_agent"]].concat();
    assert_eq!(
        *log.lock(),
        Vec::from_iter(hooks.iter().flat_map(|hook| [1, 2].map(|n| format!("{hook} {n}"))))
    );
    assert!(
        ["Agent a", "Model replies", "Tool t"]
            .iter()
            .all(|it| callbacks.0.lock().contains(&it.to_string()))
    );
}

struct Meddler(Seen<&'static str>);

#[async_trait]
impl AgentHandler for Meddler {
    async fn before_agent(&self, setup: &mut Setup, _: &Ctx) -> Result<()> {
        self.0.lock().push("before_agent");
        setup.instruction = Some("Changed.".into());
        setup.tools.extend([echo("added").approval(), echo("last").return_directly()]);
        Ok(())
    }
    async fn before_model(&self, conversation: &mut Conversation, _: &Ctx) -> Result<()> {
        if conversation.messages.len() == 1 {
            conversation.messages[0].content = "rewritten".into();
            conversation.tools.retain(|tool| tool.name != "hidden");
        }
        Ok(())
    }
    async fn after_model(&self, conversation: &mut Conversation, _: &Ctx) -> Result<()> {
        if let [_, reply] = &mut conversation.messages[..] {
            reply.tool_calls[0].name = "added".into();
        }
        Ok(())
    }
}

#[tokio::test]
async fn what_handlers_change_lasts_and_their_setup_is_redone_on_a_resume() {
    let (model, log) =
        (replies([calling(&[("hidden", "{}")]), calling(&[("last", "{}")])]), Seen::default());
    let runner =
        runner(chat(&model).tool(echo("hidden")).handler(Meddler(log.clone())).agent("a", ""));
    let mut events = start(&runner);
    let reply = events.next().await.unwrap().take_message().await.unwrap().unwrap();
    assert_eq!(reply.tool_calls[0].name, "hidden", "the event went out before the rewrite");
    let approve =
        Resume::new().answer(waiting(events).await.remove(0).id, json!({ "action": "approve" }));
    assert_eq!(lines(resume(&runner, approve).await).await, ["a: added", "a: last()", "a: last"]);
    assert_eq!(sent(&model, 1), ["Changed.", "rewritten", "", "added"]);
    assert_eq!(offered(&model, 1), ["added", "last"]);
    assert_eq!(log.lock().len(), 2);
}

#[tokio::test]
async fn an_agent_s_answer_is_held_to_its_schema() {
    let model = replies(["no", r#"{"cents":5}"#].map(Message::assistant));
    let inner = chat(&model).answer_schema(schema::Schema::of::<Amount>()).agent("a", "");
    let node = AgentDef::from(SequentialAgent::new("S", "", [inner]));
    let flow = alone(node.structured_with::<String, Amount>(schema::Schema::of::<Amount>()));
    assert_eq!(flow.invoke("hi".into()).await.unwrap().cents, 5);
}

struct Blocks;

#[async_trait]
impl ChatModel<AgenticMessage> for Blocks {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "test".into(), model: "blocks".into() }
    }

    async fn stream(&self, request: ChatRequest<AgenticMessage>) -> Result<Stream<AgenticMessage>> {
        let (name, text) = match request.tools.iter().any(|tool| tool.name == "exit") {
            true => ("exit", r#"{"final_result":"bye"}"#),
            false => (TRANSFER_TOOL, r#"{"agent_name":"b"}"#),
        };
        let call = Exchange {
            id: "1".into(),
            name: name.into(),
            text: text.into(),
            ..Exchange::default()
        };
        Ok(Stream::once(AgenticMessage {
            blocks: vec![Content::FunctionCall(call).into()],
            ..AgenticMessage::default()
        }))
    }
}

#[tokio::test]
async fn models_that_talk_in_blocks_transfer_and_exit_too() {
    let member = Chat::new(Agentic::new(Blocks)).tool(exit_tool()).agent("b", "");
    let lines = run(Chat::new(Agentic::new(Blocks)).team(Team::new([member])).agent("a", "")).await;
    assert_eq!(lines[3..], ["a>b: bye [Exit]"]);
}
