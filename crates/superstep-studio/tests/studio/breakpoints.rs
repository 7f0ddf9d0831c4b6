use std::collections::BTreeSet;

use serde_json::{Value, json};
use superstep_studio::{Breakpoint, Pace, Place, RunStatus, SpanKind, check_condition};

use crate::driving::{chain, counter, inside};
use crate::window::{GRAPH, REFUND, Window, text};

fn before(node: &str, condition: &str) -> Value {
    json!([{ "type": "before", "node": node, "condition": condition }])
}

#[tokio::test]
async fn a_condition_picks_the_visits_to_pause_at_and_changes_no_result() {
    let (window, root) = (Window::showing(counter()), Place::default());
    let after = json!([{ "type": "after", "node": "add", "condition": "output % 4 == 0" }]);
    let change = json!([{ "type": "state", "graph": "", "field": "n", "condition": "old == 2 or new == 7" }]);
    let cases = [
        (before("add", "input == 5 and start == 9"), vec![5]),
        (before("add", "nodes.add | default(0) in [3, 4]"), vec![3, 4]),
        (after, vec![4, 8]),
        (change, vec![3, 7]),
    ];
    for (breakpoints, expected) in cases {
        let (mut run, mut paused_at) = (window.run(json!(9), breakpoints).await, Vec::new());
        while run.head.summary.status == RunStatus::Paused {
            paused_at.push(window.state_in(&run, &root).await["n"].as_i64().unwrap());
            run = window.go_on(&run, Pace::Run).await;
        }
        assert_eq!((paused_at, run.output()), (expected, json!(9)));
    }
}

#[tokio::test]
async fn a_pause_says_why_and_where_and_a_condition_that_fails_pauses_too() {
    let window = Window::showing(counter());
    let reason =
        window.run(json!(3), before("add", "state.n > 1")).await.head.pause.unwrap().reason;
    assert_eq!(reason, "The condition `state.n > 1` holds.");
    let broken = window.run(json!(3), before("add", "state.n > 'x'")).await.head.pause.unwrap();
    assert!(broken.reason.contains("failed"), "{}", broken.reason);

    let nodes = json!({ "all": { "kind": "each", "graph": "g.graph.json", "concurrency": 1 } });
    window.put_graph("many", json!({ "nodes": nodes, "edges": chain(&["all"]) }));
    let run = window.run_file("many.graph.json", json!([1, 3]), before("all/add", "state.n == 2"));
    let run = run.await;
    assert_eq!(run.head.pause.as_ref().unwrap().place, inside("all", &[1]));
    assert_eq!(window.go_on(&run, Pace::Run).await.output(), json!([1, 3]));
}

#[tokio::test]
async fn a_breakpoint_that_could_never_be_hit_is_refused_and_stores_no_run() {
    let window = Window::showing(counter());
    let field = json!([{ "type": "state", "graph": "", "field": "m", "condition": null }]);
    let cases = [
        (before("ad", ""), "`add`"),
        (before("sub/add", ""), "no graph at `sub`"),
        (before("add", "output > 1"), "no `output`"),
        (before("add", "state.n >"), "before add"),
        (field, "`m`"),
    ];
    for (breakpoints, mention) in cases {
        let breakpoints = serde_json::from_value(breakpoints).unwrap();
        let refusal =
            window.studio.start_run(GRAPH, &text(&json!(1)), breakpoints, Pace::Run).await;
        let message = refusal.unwrap_err().message;
        assert!(message.contains(mention), "{message}");
    }
    assert!(window.runs().await.is_empty());
    assert!(check_condition("new > old").is_ok() && check_condition("stat.n").is_err());
}

#[tokio::test]
async fn break_on_error_pauses_at_a_failure_that_an_error_edge_takes() {
    let nodes = json!({
        "risky": { "kind": "transform", "expr": "input.missing.deeper" },
        "fallback": { "kind": "transform", "expr": "'saved'" }
    });
    let mut edges = chain(&["risky"]);
    edges.as_array_mut().unwrap().extend([
        json!({ "from": "risky", "to": "fallback", "on": "error" }),
        json!({ "from": "fallback", "to": "end" }),
    ]);
    let window = Window::showing(json!({ "nodes": nodes, "edges": edges }));
    let run = window.run(json!({}), json!([{ "type": "error" }])).await;
    assert_eq!(run.head.next, ["fallback"]);
    assert!(run.head.pause.as_ref().unwrap().reason.contains("`risky` failed"));
    assert_eq!(window.go_on(&run, Pace::Run).await.output(), "saved");
}

#[tokio::test]
async fn a_breakpoint_set_while_the_run_runs_pauses_it() {
    let mut graph = counter();
    graph["nodes"]["wait"] = json!({ "kind": "delay", "ms": 5 });
    graph["branches"][0]["cases"][0]["to"] = json!("wait");
    graph["edges"].as_array_mut().unwrap().push(json!({ "from": "wait", "to": "add" }));
    let window = Window::showing(graph);
    let mut live = window.start(GRAPH, &json!(40_000), &[], Pace::Run).await;
    live.until(|head, run| head.controllable && run.node("wait").is_some()).await;
    window.studio.set_breakpoints(&live.id, vec![Breakpoint::before("wait")]).await.unwrap();
    assert_eq!(live.reaches(RunStatus::Paused).await.next, ["wait"]);
}

#[tokio::test]
async fn breakpoints_reach_into_an_agent_s_loop_and_into_one_of_its_tools() {
    let window = Window::first_launch();
    let input = json!({ "order_id": "A-1003", "reason": "It never arrived." });
    let breakpoints = json!([
        { "type": "before", "node": "assess/tools", "condition": null },
        { "type": "after", "node": "assess/risk/score", "condition": "output.score > 80" }
    ]);
    let run = window.run_file(REFUND, input, breakpoints).await;
    assert_eq!(run.head.next, ["assess/tools"]);
    let run = window.go_on(&run, Pace::Run).await;
    assert_eq!(run.head.pause.unwrap().place, inside("assess/risk", &[]));
}

#[tokio::test]
async fn a_subgraph_s_tools_node_named_tools_is_no_agent_s_loop() {
    let window = Window::showing(json!({
        "nodes": { "sub": { "kind": "subgraph", "graph": "inner.graph.json" } },
        "edges": chain(&["sub"])
    }));
    let tool = |name| json!({ "name": name, "description": "Fails.", "graph": "fails.graph.json" });
    let nodes = json!({ "tools": { "kind": "tools", "tools": [tool("one"), tool("other")] } });
    window.put_graph("inner", json!({ "nodes": nodes, "edges": chain(&["tools"]) }));
    let nodes = json!({ "n": { "kind": "transform", "expr": "input.no.such" } });
    window.put_graph("fails", json!({ "nodes": nodes, "edges": chain(&["n"]) }));
    let call = json!({ "id": "c", "name": "one", "arguments": "{}" });
    let input = json!({ "role": "assistant", "content": "", "tool_calls": [call] });

    let run = window.run(input.clone(), before("sub/tools/one/n", "")).await;
    assert_eq!(run.head.next, ["sub/tools/one/n"]);
    let run = window.run(input, before("sub/tools/other/n", "")).await;
    let failed = run.run.node("sub/tools/one/n").unwrap();
    assert!(failed.error.is_some() && run.head.pause.is_none());
}

#[tokio::test]
async fn every_node_in_nested_agents_takes_a_breakpoint_by_the_path_that_its_span_has() {
    let agent = |more: Value| {
        let mut agent = json!({ "kind": "agent", "model": "m" });
        agent.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        agent
    };
    let named =
        |name: &str, node: Value| json!([{ "name": name, "description": "Helps.", "node": node }]);
    let with_a_tool = agent(json!({ "tools": named("helper", agent(json!({}))) }));
    let deep = agent(json!({ "kind": "deep_agent", "agents": named("clerk", with_a_tool) }));
    let nodes = json!({ "team": { "kind": "sequential", "agents": named("lead", deep) } });
    let window = Window::showing(json!({ "nodes": nodes, "edges": chain(&["team"]) }));
    let calling = |tool: &str, arguments: &str| json!({ "when": format!("'{tool}' in tools and tool_results.{tool} is undefined"), "call": { tool: arguments } });
    let rules = json!([
        calling("task", "{'subagent_type': 'clerk', 'description': 'Do it.'}"),
        calling("helper", "{'request': 'Help.'}"),
        { "say": "Done." }
    ]);
    let settings =
        json!({ "version": 1, "models": { "m": { "provider": "scripted", "rules": rules } } });
    std::fs::write(window.path("superstep.json"), settings.to_string()).unwrap();

    let straight = window.run(json!("Go."), json!([])).await;
    let visits = straight.run.spans.values().filter(|span| span.kind == SpanKind::Node);
    let paths: BTreeSet<String> = visits.map(|span| span.path.clone()).collect();
    assert!(paths.contains("team/lead/clerk/helper/model"), "{paths:?}");
    let breakpoints = paths.iter().map(|node| json!({ "type": "before", "node": node }));
    let (mut run, mut hit) =
        (window.run(json!("Go."), breakpoints.collect()).await, BTreeSet::new());
    while let Some(pause) = &run.head.pause {
        let moment = window.moment(&run, None, &pause.place).await;
        assert!(moment.editable && !moment.edges.is_empty(), "{pause:?}");
        hit.extend(run.head.next.clone());
        run = window.go_on(&run, Pace::Run).await;
    }
    assert_eq!((hit, run.output()), (paths, straight.output()));
}
