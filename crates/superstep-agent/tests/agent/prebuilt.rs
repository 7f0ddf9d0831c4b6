use serde_json::json;
use superstep_agent::*;
use superstep_core::*;

use crate::cast::*;
use crate::support::*;

fn plans(steps: &[&str]) -> Message {
    calling(&[("plan", &json!({ "steps": steps }).to_string())])
}

fn responds(text: &str) -> Message {
    calling(&[("respond", &json!({ "response": text }).to_string())])
}

#[tokio::test]
async fn a_plan_is_carried_out_a_step_at_a_time_and_revised() {
    let planner = replies([plans(&[]), plans(&["one", "two"])]);
    let (replanner, heard) = (replies([plans(&["three"]), responds("all done")]), Seen::default());
    let agent = PlanExecute::new(
        "P",
        "",
        chat(&planner).instruction("Be brief."),
        listener("do", &heard),
        chat(&replanner),
    );
    let output = start(&runner(agent)).finish().await.unwrap();
    assert_eq!(output.answer.unwrap(), Message::assistant("all done"));
    let executed = json!([{ "step": "one", "result": "do" }, { "step": "three", "result": "do" }]);
    assert_eq!(
        Json::Object(output.values),
        json!({ "plan": { "steps": ["three"] }, "executed_steps": executed })
    );
    assert!(sent(&planner, 0)[0].starts_with("Be brief.\n\nWork out"));
    assert_eq!(
        heard.lock()[0],
        ["hi", "Planned for later: two\nCarry out this step, and only this one: one"]
    );
    assert!(sent(&replanner, 0)[2].starts_with("Done: one\nResult: do\n\nPlanned for later: two"));
}

#[tokio::test]
async fn planning_fails_on_plain_text_and_on_running_out_of_rounds() {
    let with = |reply| {
        PlanExecute::new(
            "P",
            "",
            chat(&replies([plans(&["one"])])),
            speaker("do"),
            chat(&replies([reply])),
        )
    };
    assert_eq!(
        run(with(Message::assistant("hm"))).await.last().unwrap(),
        "P>planner>do>replanner: !Model"
    );
    let lines = run(with(plans(&["again"]))).await;
    assert_eq!(lines.last().unwrap(), "P: !MaxIterations");
    assert_eq!(lines.iter().filter(|line| line.ends_with(": do")).count(), 10);
    let answered = run(with(responds("ok")).max_rounds(1)).await;
    assert!(
        answered.last().unwrap().ends_with(r#"{"response":"ok"} [BreakLoop { round: Some(0) }]"#)
    );
}

fn one_step(name: &str, step: &str, executor: AgentDef, replanner: &Replies) -> AgentDef {
    PlanExecute::new(name, "", chat(&replies([plans(&[step])])), executor, chat(replanner)).into()
}

#[tokio::test]
async fn a_plan_s_steps_are_its_own_after_another_plan_and_around_one() {
    let [first, inner, outer] = ["first", "inner", "outer"].map(|it| replies([responds(it)]));
    let nested = one_step("I", "small", speaker("do"), &inner);
    let both = [one_step("F", "pay", speaker("do"), &first), one_step("O", "big", nested, &outer)];
    start(&runner(SequentialAgent::new("S", "", both))).finish().await.unwrap();
    let account = |model| sent(model, 0).pop().unwrap();
    assert_eq!(account(&inner), "Done: small\nResult: do\n\nDecide what happens next.");
    assert_eq!(account(&outer), "Done: big\nResult: inner\n\nDecide what happens next.");
}

#[tokio::test]
async fn a_replanner_that_just_says_its_answer_is_reminded_of_its_tools() {
    let replanner = replies([Message::assistant("all done"), responds("all done")]);
    let output = start(&runner(one_step("P", "one", speaker("do"), &replanner))).finish().await;
    assert_eq!(output.unwrap().answer.unwrap().content, "all done");
    assert!(sent(&replanner, 1).pop().unwrap().contains("calling one of your tools"));
}

fn task(agent: &str) -> Message {
    calling(&[("task", &json!({ "subagent_type": agent, "description": "look" }).to_string())])
}

#[tokio::test]
async fn a_deep_agent_keeps_to_dos_and_hands_out_tasks() {
    let todos = json!([{ "content": "look", "status": "in_progress" }]);
    let model = replies([
        calling(&[("write_todos", &json!({ "todos": todos }).to_string())]),
        task("expert"),
        task("nobody"),
        task("general-purpose"),
        Message::assistant("general report"),
        Message::assistant("done"),
    ]);
    let heard = Seen::default();
    let agent = chat(&model)
        .deep(Deep::new().agent(listener("expert", &heard)))
        .instruction("Rules.")
        .tool(pay(&Seen::default()));
    let output = start(&runner(agent.agent("D", ""))).finish().await.unwrap();
    assert_eq!(output.values["todos"], todos);
    assert_eq!(*heard.lock(), [["look"]]);
    assert_eq!(offered(&model, 0), ["pay", "write_todos", "task"]);
    assert_eq!(
        (offered(&model, 4), sent(&model, 4)),
        (
            ["pay", "write_todos"].map(String::from).into(),
            ["Rules.", "look"].map(String::from).into()
        )
    );
    let results = sent(&model, 5);
    assert_eq!([&*results[5], &*results[9]], ["expert", "general report"]);
    assert!(results[7].starts_with("Error: the arguments do not fit"), "{results:?}");
}

/// What each call gives, in turn.
async fn with_files(folder: &Folder, calls: &[(&str, Json)]) -> Vec<String> {
    let script = calls.iter().map(|(name, arguments)| calling(&[(name, &arguments.to_string())]));
    let model = replies(script.chain([Message::assistant("done")]));
    start(&runner(chat(&model).tools(Tools::new(folder.tools())).agent("a", "")))
        .finish()
        .await
        .unwrap();
    sent(&model, calls.len()).into_iter().skip(2).step_by(2).collect()
}

#[tokio::test]
async fn file_tools_write_find_read_and_edit() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("new");
    let results = with_files(
        &Folder::new(&path),
        &[
            ("list_files", json!({})),
            ("write_file", json!({ "path": "notes/a.md", "content": "one\r\ntwo\r\ntwo\r\n" })),
            ("edit_file", json!({ "path": "notes/a.md", "old": "two", "new": "2" })),
            ("edit_file", json!({ "path": "notes/a.md", "old": "one\ntwo", "new": "1\n2" })),
            ("list_files", json!({ "pattern": "*.md" })),
            ("search_files", json!({ "text": "two" })),
            ("read_file", json!({ "path": "notes/a.md", "from_line": 2 })),
            ("write_file", json!({ "path": "long", "content": "a line of text\n".repeat(5000) })),
            ("read_file", json!({ "path": "long" })),
        ],
    )
    .await;
    assert_eq!(results[0], "[Nothing.]");
    assert!(results[2].contains("2 times"));
    assert_eq!(results[4..7], ["notes/a.md\n", "notes/a.md:3: two\n", "2\ntwo\n"]);
    assert!(results[8].ends_with("[There is more: read on with from_line 2667.]"));
    assert_eq!(std::fs::read_to_string(path.join("notes/a.md")).unwrap(), "1\r\n2\r\ntwo\r\n");
}

#[cfg(unix)]
#[tokio::test]
async fn no_path_leads_out_of_the_folder() {
    let home = tempfile::tempdir().unwrap();
    let (inside, secret) = (home.path().join("inside"), home.path().join("secret"));
    std::fs::create_dir(&inside).unwrap();
    std::fs::write(&secret, "hidden").unwrap();
    std::os::unix::fs::symlink(home.path(), inside.join("link")).unwrap();
    let paths = ["../secret", "link/secret", secret.to_str().unwrap()];
    let calls = paths.iter().flat_map(|path| {
        [
            ("read_file", json!({ "path": path })),
            ("write_file", json!({ "path": path, "content": "x" })),
        ]
    });
    let calls = Vec::from_iter(calls.chain([("search_files", json!({ "text": "hidden" }))]));
    let results = with_files(&Folder::new(&inside), &calls).await;
    assert!(results[..6].iter().all(|result| result.starts_with("Error:")), "{results:?}");
    assert_eq!(results[6], "[Nothing.]");
    for path in ["link", ".."] {
        let listing =
            with_files(&Folder::inside(&inside, path), &[("list_files", json!({}))]).await;
        assert!(listing[0].starts_with("Error:"), "{listing:?}");
    }
    assert_eq!(std::fs::read_to_string(secret).unwrap(), "hidden");
    assert_eq!(std::fs::read_dir(inside).unwrap().count(), 1, "no draft is left behind");
}

#[tokio::test]
async fn unanswered_calls_are_patched_in_place() {
    let model = replies([Message::assistant("ok")]);
    let asked = calling(&[("a", "{}"), ("b", "{}")]);
    let answered = Message::tool_result(&asked.tool_calls[1], "fine");
    let messages = vec![asked, answered, Message::user("well?")];
    let agent = chat(&model).handler(PatchToolCalls).agent("a", "");
    agent.run(messages, RunOptions::new()).unwrap().finish().await.unwrap();
    let sent = &model.requests.lock()[0].messages;
    assert_eq!(
        Vec::from_iter(sent.iter().map(|it| it.tool_call_id.as_deref())),
        [None, Some("c1"), Some("c0"), None]
    );
    assert!(sent[2].content.contains("may or may not"));
}

fn gives(text: String) -> ToolDef {
    tool("big", "", move |_: Json, _| std::future::ready(Ok(text.clone())))
}

#[tokio::test]
async fn a_large_result_is_shortened_for_the_model_alone_and_can_be_read_on() {
    let whole = "é".repeat(60) + "end";
    let more = calling(&[("read_result", r#"{"id":"c0","offset":101}"#)]);
    let model = replies([calling(&[("big", "{}")]), more, Message::assistant("ok")]);
    let agent = chat(&model).tool(gives(whole.clone())).handler(OffloadResults::above(40));
    assert_eq!(run(agent.agent("a", "")).await[1], format!("a: {whole}"));
    let short =
        "ééééé\n[123 bytes in all. For more, call read_result with id \"c0\" and offset 10.]";
    assert_eq!(sent(&model, 2)[2..], [short, "", &whole[100..]]);
}

#[tokio::test]
async fn a_long_conversation_is_summarised_once_and_keeps_its_last_exchange() {
    let big = || calling(&[("big", "{}")]);
    let (model, writer) = (
        replies([big(), big(), big(), Message::assistant("ok")]),
        replies([Message::assistant("gist")]),
    );
    let agent = chat(&model)
        .instruction("Rules.")
        .tool(gives("x".repeat(400)))
        .handler(Summarize::with(writer.clone()).above(250));
    assert_eq!(run(agent.agent("a", "")).await.len(), 7, "the summary is no event");
    assert_eq!(sent(&model, 2).len(), 6);
    assert_eq!(
        sent(&model, 3),
        ["Rules.", "A summary of the conversation so far:\ngist", "", &"x".repeat(400)]
    );
    assert_eq!(writer.requests.lock().len(), 1);
    assert!(sent(&writer, 0)[1].starts_with("User: hi\nAssistant: \nCalls big: {}\nTool big: xxx"));
}

#[tokio::test]
async fn a_conversation_far_over_the_limit_is_summarised_in_pieces_and_never_as_nothing() {
    let long = Vec::from_iter((0..7).map(|n| Message::user(n.to_string().repeat(400))));
    let summarised = async |writer: &Replies| {
        let agent = chat(&replies([Message::assistant("ok")]))
            .handler(Summarize::with(writer.clone()).above(250));
        agent.agent("a", "").run(long.clone(), RunOptions::new()).unwrap().finish().await
    };
    let writer = replies(["one", "two", "three"].map(Message::assistant));
    summarised(&writer).await.unwrap();
    assert_eq!(writer.requests.lock().len(), 3);
    let [.., fifth, sixth, _] = contents(&long)[..] else { unreachable!() };
    assert_eq!(
        sent(&writer, 2)[1],
        format!("User: A summary of the conversation so far:\ntwo\nUser: {fifth}\nUser: {sixth}\n")
    );
    let error = summarised(&replies([Message::assistant("")])).await.unwrap_err();
    assert!(error.message().contains("empty summary"), "{error}");
}
