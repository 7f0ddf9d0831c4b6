//! Error edges, `each` items and approvals, as a person sees them.

use serde_json::json;

use crate::sandbox::{Sandbox, chain};

#[test]
fn a_handled_failure_is_told_and_shown() {
    let sandbox = Sandbox::with(json!({
        "nodes": {
            "work": { "kind": "script", "code": "throw 'out of stock';" },
            "rescue": { "kind": "transform", "expr": "input.node" }
        },
        "edges": [
            { "from": "start", "to": "work" },
            { "from": "work", "to": "end" },
            { "from": "work", "to": "rescue", "on": "error" },
            { "from": "rescue", "to": "end" }
        ]
    }));
    let ran = sandbox.human(&["run", "g.graph.json", "--run-id", "r"]);
    assert_eq!((ran.code, ran.stdout.matches("out of stock").count()), (Some(0), 1), "{ran:#?}");
    assert!(ran.stdout.contains("↪ work"), "{ran:#?}");
    assert!(sandbox.human(&["show", "r"]).stdout.contains("work → rescue on error"));
    let spans = sandbox.json(&["trace", "r"]).lines();
    assert!(spans.iter().any(|span| span["name"] == "work" && span["status"] == "handled"));
}

#[test]
fn a_question_names_its_item() {
    let nodes = json!({ "every": { "kind": "each", "graph": "one.graph.json" } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["every"]) }));
    let nodes =
        json!({ "keep": { "kind": "ask", "question": "Keep {{ input }}?", "output": "boolean" } });
    sandbox.write_graph("one", json!({ "nodes": nodes, "edges": chain(&["keep"]) }));
    let ran = sandbox.human(&["run", "g.graph.json", "--input", "[7, 8]", "--run-id", "r"]);
    assert!(ran.stdout.contains("Waiting at every/keep [item 1]\nKeep 8?"), "{ran:#?}");
    assert!(sandbox.human(&["trace", "r"]).stdout.contains("one [item 1]"));
}

#[test]
fn a_tools_node_offers_every_decision_and_is_entered_through_the_tool_s_name() {
    let call = json!({ "id": "c", "name": "pay", "arguments": "{}" });
    let tools = json!([{ "name": "pay", "graph": "pay.graph.json", "approval": true }]);
    let nodes = json!({ "tools": { "kind": "tools", "tools": tools } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["tools"]) }));
    let nodes = json!({ "send": { "kind": "passthrough" } });
    let types = json!({ "Payment": { "type": "object", "properties": {} } });
    sandbox.write_graph(
        "pay",
        json!({ "types": types, "input": "Payment", "nodes": nodes, "edges": chain(&["send"]) }),
    );
    let input = json!({ "role": "assistant", "content": "", "tool_calls": [call] }).to_string();
    let waiting = sandbox.json(&[
        "run",
        "g.graph.json",
        "--input",
        &input,
        "--break-before",
        "tools/pay/send",
    ]);
    let shown = sandbox.human(&["show", &waiting.run_id()]).stdout;
    for action in ["approve", "edit", "reject"] {
        assert!(shown.contains(&format!(r#"{{"action":"{action}""#)), "{shown}");
    }
    assert_eq!(
        sandbox.answer(&waiting, json!({ "action": "approve" })).interrupt()["reason"],
        "breakpoint"
    );
    sandbox.json(&["resume", &waiting.run_id()]).output();
    let spans = sandbox.json(&["trace", &waiting.run_id()]).lines();
    assert!(spans.iter().any(|span| span["path"] == "tools/pay/send"), "{spans:#?}");
}
