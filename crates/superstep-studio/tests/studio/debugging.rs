use std::sync::Arc;

use serde_json::{Value, json};
use superstep_graph::{Graph, map};
use superstep_store::SqliteStore;
use superstep_studio::{
    Answer, Breakpoint, InterruptKind, Notice, Pace, Place, RunEdit, RunStatus, SpanKind,
    SpanStatus, Version,
};

use crate::window::{REFUND, Watched, Window, text};

fn high_risk() -> Value {
    json!({ "order_id": "A-1003", "reason": "It never arrived." })
}

impl Window {
    async fn resume(&self, run: &Watched, answers: &[Answer], pace: Pace) {
        self.studio.resume_run(&run.id, answers, None, pace, Version::Pinned).await.unwrap();
    }

    async fn state(&self, run: &Watched, step: Option<u32>) -> Value {
        self.studio.run_state(&run.id, step).await.unwrap().parse().unwrap()
    }
}

#[tokio::test]
async fn a_waiting_run_is_edited_and_answered_after_a_restart() {
    let window = Window::first_launch();
    let mut live = window.start(REFUND, &high_risk(), &[], Pace::Run).await;
    let asked = live.reaches(RunStatus::Waiting).await.interrupts.remove(0);
    assert_eq!((asked.node.as_str(), asked.kind), ("approve", InterruptKind::Question));
    assert!(live.text[&live.node("assess").unwrap().id].starts_with("I need this order's risk"));

    let window = window.restart();
    assert_eq!(window.runs().await[0].status, RunStatus::Waiting);
    let mut run = window.watch(&live.id).await;
    assert_eq!(run.reaches(RunStatus::Waiting).await.interrupts, std::slice::from_ref(&asked));
    let shown = |run: &Watched| json!([run.spans, run.steps, run.text]);
    assert_eq!(shown(&run), shown(&live), "a stored run looks as it did live");

    let mut state = window.state(&run, None).await;
    state["stage"] = json!("done");
    let edit = |state: &Value| RunEdit::State { place: Place::default(), value: text(state) };
    let refusal = window.studio.edit_run(&run.id, edit(&state)).await.unwrap_err();
    assert!(refusal.message.contains("stage"));
    (state["stage"], state["note"], state["risk"]["policy"]) =
        (json!("validated"), json!("x"), json!("Edited"));
    window.studio.edit_run(&run.id, edit(&state)).await.unwrap();
    let edited = run.until(|head, _| head.edits == 1).await;
    assert_eq!(edited.summary.status, RunStatus::Waiting);

    window.resume(&run, &[Answer { id: asked.id, value: text(&json!(true)) }], Pace::Run).await;
    let output = run.reaches(RunStatus::Completed).await.output.unwrap().json.unwrap();
    assert_eq!(output.parse().unwrap()["receipt"]["amount"], 74900);
    assert_eq!(window.state(&run, None).await["risk"]["policy"], "Edited");
    assert_eq!(window.state(&run, run.node("read_order").unwrap().step).await["stage"], "none");
    assert_eq!(window.state(&run, run.node("assess").unwrap().step).await["stage"], "produced");
}

#[tokio::test]
async fn a_breakpoint_pauses_and_a_step_runs_one_superstep() {
    let window = Window::first_launch();
    let mut run = window.start(REFUND, &high_risk(), &["assess"], Pace::Run).await;
    let paused = run.reaches(RunStatus::Paused).await;
    assert_eq!(paused.next, ["assess"]);
    assert_eq!(paused.breakpoints, [Breakpoint::before("assess")]);
    let route = &run.steps[&run.node("read_order").unwrap().step.unwrap()].routes[0];
    assert_eq!([&route.from, &route.to], ["read_order", "assess"]);

    window.resume(&run, &[], Pace::StepOver).await;
    run.until(|head, _| head.next == ["validate"]).await;
    assert!(run.node("validate").is_none());
    let calls =
        run.spans.values().filter(|span| matches!(span.kind, SpanKind::Model | SpanKind::Tool));
    let calls: Vec<_> = calls.map(|span| span.kind).collect();
    assert_eq!(calls, [SpanKind::Model, SpanKind::Tool, SpanKind::Model]);
}

#[tokio::test]
async fn a_tool_s_graph_is_reached_through_the_tool_s_name() {
    const INSIDE: &str = "assess/risk/score";
    let window = Window::first_launch();
    let mut run = window.start(REFUND, &high_risk(), &[INSIDE], Pace::Run).await;
    let paused = run.reaches(RunStatus::Paused).await;
    assert_eq!([&paused.next[0], &paused.interrupts[0].node], [INSIDE; 2]);
    let outline = window.studio.run_graph(&run.id, "assess/risk").await.unwrap().unwrap();
    assert_eq!(outline.nodes[0].name, "score");

    window.resume(&run, &[], Pace::StepOut).await;
    run.until(|head, _| !head.next.is_empty() && head.next != [INSIDE]).await;
    assert_eq!(run.steps[&run.node(INSIDE).unwrap().step.unwrap()].graph, "assess/risk");
}

#[tokio::test]
async fn stop_abandons_a_long_node_and_leaves_the_run_resumable() {
    let window = Window::first_launch();
    window.write_one_node_graph(json!({ "kind": "delay", "ms": 3_600_000 }));
    let mut run = window.start("g.graph.json", &json!(1), &[], Pace::Run).await;
    run.until(|head, run| head.controllable && run.node("n").is_some()).await;
    assert!(
        window.studio.resume_run(&run.id, &[], None, Pace::Run, Version::Pinned).await.is_err()
    );

    window.studio.stop_run(&run.id).await.unwrap();
    assert!(run.reaches(RunStatus::Paused).await.resumable);
    assert_eq!(run.node("n").unwrap().status, SpanStatus::Stopped);
    window.resume(&run, &[], Pace::Run).await;
    run.until(|head, run| {
        head.controllable && run.node("n").unwrap().status == SpanStatus::Running
    })
    .await;
}

#[tokio::test]
async fn pause_lets_the_running_node_finish_and_starts_no_other() {
    let window = Window::first_launch();
    let nodes = json!({ "wait": { "kind": "delay", "ms": 50 } });
    let edges = json!([{ "from": "start", "to": "wait" }]);
    let endless =
        json!([{ "from": "wait", "cases": [{ "when": "true", "to": "wait" }], "else": "end" }]);
    let graph = json!({ "version": 1, "name": "g", "mode": "pregel", "max_steps": 10_000, "nodes": nodes, "edges": edges, "branches": endless });
    std::fs::write(window.path("g.graph.json"), graph.to_string()).unwrap();
    let mut run = window.start("g.graph.json", &json!(1), &[], Pace::Run).await;
    run.until(|head, run| head.controllable && run.node("wait").is_some()).await;

    window.studio.pause_run(&run.id).await.unwrap();
    assert_eq!(run.reaches(RunStatus::Paused).await.next, ["wait"]);
    let mut visits = run.spans.values().filter(|span| span.kind == SpanKind::Node);
    assert!(visits.all(|span| span.status == SpanStatus::Done));
    let settled = run.steps.len();
    window.resume(&run, &[], Pace::StepOver).await;
    run.until(|_, run| run.steps.len() > settled).await;
}

#[tokio::test]
async fn a_run_uses_unsaved_edits_and_keeps_large_values_until_they_are_opened() {
    let window = Window::first_launch();
    window.write_one_node_graph(json!({ "kind": "transform", "expr": "input" }));
    let edit =
        json!({ "type": "set_node_field", "name": "n", "field": "expr", "value": r#""[input]""# });
    window.studio.edit_graph("g.graph.json", &[serde_json::from_value(edit).unwrap()]).unwrap();

    let input = json!({ "id": 9_007_199_254_740_993_u64, "text": "é".repeat(500_000) });
    let mut run = window.start("g.graph.json", &input, &[], Pace::Run).await;
    let output = run.reaches(RunStatus::Completed).await.output.unwrap();
    assert!(output.json.is_none() && output.preview.len() < 200);
    let opened = window.studio.run_value(&run.id, output.key).await.unwrap();
    assert!(opened.parse().unwrap() == json!([input]));

    window.studio.undo("g.graph.json").unwrap();
    let pinned = window.studio.run_graph(&run.id, "").await.unwrap().unwrap();
    assert_eq!(pinned.nodes[0].config.parse().unwrap()["expr"], "[input]");
}

#[tokio::test]
async fn a_run_recorded_by_a_rust_program_is_listed_traced_and_drawn() {
    let mut window = Window::first_launch();
    let mut graph = Graph::<i64, i64>::new("by hand");
    let (start, end) = (graph.start(), graph.end());
    let double = graph.add("double", map(|n: i64| n * 2));
    graph.edge(start, double).edge(double, end);
    let store = Arc::new(SqliteStore::open(window.path(".superstep/runs.db")).unwrap());
    let call = graph.compile().unwrap().call().record(store, "r");
    assert_eq!(call.invoke(21).await.unwrap().completed().unwrap(), 42);

    window.notice(|notice| matches!(notice, Notice::Runs).then_some(())).await;
    let listed = window.runs().await.remove(0);
    assert_eq!((listed.graph.as_str(), listed.file), ("by hand", None));
    let mut run = window.watch("r").await;
    run.reaches(RunStatus::Completed).await;
    assert_eq!(run.node("double").unwrap().output.as_ref().unwrap().preview, "42");
    let outline = window.studio.run_graph("r", "").await.unwrap().unwrap();
    assert_eq!((outline.nodes[0].name.as_str(), outline.edges.len()), ("double", 2));
    let refusal =
        window.studio.resume_run("r", &[], None, Pace::Run, Version::Pinned).await.unwrap_err();
    assert!(refusal.message.contains("written in Rust"));
}
