//! The Chat panel's commands, and what the canvas is given to draw agents.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use superstep_studio::{
    Act, Answer, CallStatus, ChatItem, Outline, Pace, RunStatus, Sent, TurnView, Unfinished,
    Version,
};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use crate::window::{GRAPH, REFUND, Window, text};

/// A thread as the window has pieced it together.
struct Followed {
    turns: BTreeMap<u32, (TurnView, BTreeMap<u32, ChatItem>)>,
    updates: UnboundedReceiver<Vec<TurnView>>,
}

impl Followed {
    async fn of(window: &Window, thread: &str) -> Self {
        let (sender, updates) = unbounded_channel();
        window.studio.watch_thread(thread, move |turns| drop(sender.send(turns))).await.unwrap();
        Self { turns: BTreeMap::new(), updates }
    }

    async fn until(&mut self, number: u32, status: RunStatus) -> TurnView {
        loop {
            if let Some((turn, items)) = self.turns.get(&number)
                && turn.status == Some(status)
            {
                return TurnView { items: items.values().cloned().collect(), ..turn.clone() };
            }
            let update = timeout(Duration::from_secs(120), self.updates.recv()).await;
            for turn in update.unwrap().unwrap() {
                assert_eq!(turn.error, None);
                let mut items = self.turns.remove(&turn.number).map(|it| it.1).unwrap_or_default();
                items.extend(turn.items.iter().map(|item| (item.id, item.clone())));
                self.turns.insert(turn.number, (turn, items));
            }
        }
    }
}

fn window_with(node: Value, rules: &Value) -> Window {
    let window = Window::first_launch();
    let model = json!({ "provider": "scripted", "delay_ms": 0, "rules": rules });
    let settings = json!({ "version": 1, "models": { "default": model } });
    std::fs::write(window.path("superstep.json"), settings.to_string()).unwrap();
    window.write_one_node_graph(node);
    window
}

async fn send(window: &Window, thread: Option<&str>, words: &str) -> Sent {
    let thread = thread.map(str::to_owned);
    window.studio.send_message(GRAPH, thread, words, Unfinished::Refuse, Vec::new()).await.unwrap()
}

fn story(turn: &TurnView) -> Vec<String> {
    let line = |ChatItem { speaker, act, .. }: &ChatItem| match act {
        Act::Reply(reply) if reply.text.is_empty() => None,
        Act::Reply(reply) => Some(format!("{speaker}: {}", reply.text)),
        Act::Call(call) => Some(format!("{speaker} calls {}: {:?}", call.tool, call.status)),
        Act::Transfer { to } => Some(format!("{speaker} → {to}")),
        Act::Silence => Some("silence".to_owned()),
    };
    turn.items.iter().filter_map(line).collect()
}

fn member(name: &str, node: &Value) -> Value {
    json!({ "name": name, "description": "Helps.", "node": node })
}

#[tokio::test]
async fn a_conversation_with_a_transfer_and_an_approval_outlasts_a_restart() {
    let mut pay = member("pay", &json!({ "kind": "transform", "input": "any", "expr": "'paid'" }));
    pay["approval"] = json!(true);
    let billing = json!({ "kind": "agent", "instruction": "Bill.", "tools": [pay] });
    let desk =
        json!({ "kind": "agent", "output": "string", "agents": [member("billing", &billing)] });
    let rules = json!([
        { "match": "^hello", "say": "Hello there." },
        { "when": "instruction is not startingwith('Bill.')",
          "call": { "transfer_to_agent": "{'agent_name': 'billing'}" } },
        { "when": "tool_results.pay is undefined", "call": { "pay": "{}" } },
        { "say": "It is paid." }
    ]);
    let window = window_with(desk, &rules);
    assert!(window.studio.open_chat(GRAPH).await.unwrap().is_conversational);
    let thread = send(&window, None, "hello").await.thread;
    let mut followed = Followed::of(&window, &thread).await;
    assert_eq!(story(&followed.until(1, RunStatus::Completed).await), ["n: Hello there."]);
    send(&window, Some(&thread), "pay my bill").await;
    let before = followed.until(2, RunStatus::Waiting).await;
    assert_eq!(story(&before), ["n → billing", "billing calls pay: Waiting"]);

    let window = window.restart();
    let threads = window.studio.open_chat(GRAPH).await.unwrap().threads;
    assert_eq!(Vec::from_iter(threads.iter().map(|it| (&*it.title, it.turns))), [("hello", 2)]);
    let mut followed = Followed::of(&window, &thread).await;
    assert_eq!(story(&followed.until(1, RunStatus::Completed).await), ["n: Hello there."]);
    assert_eq!(followed.until(2, RunStatus::Waiting).await, before);
    let value = text(&json!({ "action": "approve" }));
    let answers = [Answer { id: before.questions[0].id.clone(), value }];
    let studio = &window.studio;
    studio.resume_run(&before.run, &answers, None, Pace::Run, Version::Pinned).await.unwrap();
    let after = followed.until(2, RunStatus::Completed).await;
    assert_eq!(story(&after), ["n → billing", "billing calls pay: Done", "billing: It is paid."]);
}

#[tokio::test]
async fn a_tool_that_fails_is_shown_as_failed() {
    let broken =
        member("divide", &json!({ "kind": "script", "input": "any", "code": "throw 'by zero';" }));
    let rules = json!([
        { "when": "tool_results.divide is undefined", "call": { "divide": "{}" } },
        { "say": "Sorry." }
    ]);
    let window = window_with(json!({ "kind": "agent", "tools": [broken] }), &rules);
    let thread = send(&window, None, "divide").await.thread;
    let turn = Followed::of(&window, &thread).await.until(1, RunStatus::Completed).await;
    let Act::Call(call) = &turn.items[1].act else { panic!("{turn:#?}") };
    assert_eq!(call.status, CallStatus::Failed);
    assert!(call.result.as_ref().unwrap().contains("by zero"));
}

#[tokio::test]
async fn only_a_graph_that_takes_messages_has_a_chat() {
    let window = Window::first_launch();
    window.write_one_node_graph(json!({ "kind": "transform", "expr": "input" }));
    for (file, expected) in [("reply.graph.json", true), (REFUND, false), (GRAPH, false)] {
        assert_eq!(window.studio.open_chat(file).await.unwrap().is_conversational, expected);
    }
}

#[tokio::test]
async fn a_long_thread_takes_room_in_proportion_to_its_turns() {
    let window = window_with(json!({ "kind": "model" }), &json!([{ "say": "Noted." }]));
    let mut followed = Followed::of(&window, "t").await;
    let mut sizes = Vec::new();
    for number in 1..=40 {
        let words: String =
            (0..1500u64).map(|it| format!("{} ", it * it * u64::from(number) % 9973)).collect();
        send(&window, Some("t"), &words).await;
        followed.until(number, RunStatus::Completed).await;
        if number % 20 == 0 {
            let database = rusqlite::Connection::open(window.path(".superstep/runs.db")).unwrap();
            sizes.push(
                database.query_row("PRAGMA page_count", [], |row| row.get::<_, u32>(0)).unwrap(),
            );
        }
    }
    assert!(sizes[1] * 10 < sizes[0] * 24, "{sizes:?} pages after 20 and 40 turns");
}

fn is_drawn(outline: &Outline, from: &str, to: &str) -> bool {
    let mut branches = outline.branches.iter().filter(|branch| branch.from == from);
    outline.edges.iter().any(|edge| edge.from == from && edge.to == to)
        || branches.any(|it| {
            it.otherwise.as_deref() == Some(to) || it.cases.iter().any(|case| case.to == to)
        })
}

#[tokio::test]
async fn every_step_that_an_agent_takes_is_in_its_drawing() {
    let worker = json!({ "kind": "agent", "instruction": "Work." });
    let two = json!([member("a", &worker), member("b", &worker)]);
    let rules = json!([
        { "when": "instruction is startingwith('Work.')", "say": "Worked." },
        { "when": "'respond' in tools", "call": { "respond": "{'response': 'Done.'}" } },
        { "when": "'plan' in tools", "call": { "plan": "{'steps': ['one']}" } },
        { "when": "schema", "output": "{'steps': ['one']}" },
        { "when": "messages | length > 2", "say": "Done." },
        { "when": "'task' in tools", "call": { "task": "{'subagent_type': 'a', 'description': 'Go.'}" } },
        { "when": "'a' in tools", "call": { "a": "{'request': 'Go.'}" } },
        { "call": { "transfer_to_agent": "{'agent_name': 'a'}" } }
    ]);
    let teams = ["agent", "supervisor", "deep_agent", "sequential", "parallel"];
    let nodes = teams.map(|kind| json!({ "kind": kind, "agents": two })).into_iter().chain([
        json!({ "kind": "loop", "agents": two, "max_rounds": 2 }),
        json!({ "kind": "plan_execute", "agents": [member("a", &worker)] }),
        json!({ "kind": "agent", "tools": [member("a", &worker)] }),
    ]);
    for node in nodes {
        let window = window_with(node.clone(), &rules);
        let drawings = window.studio.open_graph(GRAPH).unwrap().outline.unwrap().agents;
        let mut run = window.start(GRAPH, &json!("Go."), &[], Pace::Run).await;
        run.reaches(RunStatus::Completed).await;
        assert!(run.steps.values().any(|step| step.graph == "n/a"), "{node}");
        for step in run.steps.values().filter(|step| !step.graph.is_empty()) {
            let drawing = drawings.iter().find(|it| it.agent.path == step.graph);
            let outline = &drawing.unwrap_or_else(|| panic!("{step:?} of {node}")).outline;
            for route in &step.routes {
                assert!(is_drawn(outline, &route.from, &route.to), "{route:?} of {node}");
            }
        }
    }
}
