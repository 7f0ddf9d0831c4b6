//! The agent kinds.

use std::sync::Arc;

use serde_json::json;
use superstep::{ErrorKind, History, MemoryStore, Message, Resume};
use superstep_connect::Connections;
use superstep_core::{Json, Result};

use crate::{bundle, faulty_fields, graph, scripted, single};

fn agent(instruction: &str, more: Json) -> Json {
    let mut node = json!({ "kind": "agent", "instruction": instruction });
    node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    node
}

fn member(name: &str, node: Json) -> Json {
    json!({ "name": name, "description": "Helps.", "node": node })
}

/// Says its instruction, unless an earlier rule applies.
fn echoing(rules: &[Json]) -> Connections {
    scripted([rules, &[json!({ "say": "{{ instruction }}" })]].concat().into())
}

async fn run(file: &Json, connections: &Connections) -> Result<Json> {
    bundle(file)
        .load(connections)
        .unwrap_or_else(|invalid| panic!("{invalid}"))
        .invoke("hi".into())
        .await
}

#[tokio::test]
async fn sub_agents_see_the_session_the_conversation_and_the_graph_s_state() {
    let lanes = ["a", "b"].map(|name| member(name, agent(name, json!({ "save_as": name }))));
    let last =
        agent("{{ session.a }}{{ session.b }} {{ state.shop }} {{ input[0].content }}", json!({}));
    let agents =
        [member("lanes", json!({ "kind": "parallel", "agents": lanes })), member("last", last)];
    let node = json!({ "kind": "sequential", "prompt": "<{{ input }}>", "agents": agents, "output": "string", "set": { "b": "session.b" } });
    let file = graph(json!({
        "state": { "initial": { "shop": "Lamps" } },
        "nodes": { "n": node, "out": { "kind": "transform", "expr": "[input, state.b]" } },
        "edges": ["start>n", "n>out", "out>end"],
    }));
    assert_eq!(run(&file, &echoing(&[])).await.unwrap(), json!(["ab Lamps <hi>", "b"]));
}

#[tokio::test]
async fn a_loop_s_limit_is_an_error_only_if_something_else_should_have_ended_it() {
    let round = "{{ 1 + messages | selectattr('role', 'eq', 'assistant') | list | length }}";
    let counting = scripted(json!([{ "say": round }]));
    let with = |more: Json| {
        let mut node = json!({ "kind": "loop", "agents": [member("a", json!({ "kind": "agent" }))], "max_rounds": 3, "output": "string" });
        node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        single(node)
    };
    assert_eq!(run(&with(json!({})), &counting).await.unwrap(), "3");
    assert_eq!(
        run(&with(json!({ "until": "message.content == '2'" })), &counting).await.unwrap(),
        "2"
    );
    let never = json!({ "until": "false" });
    assert_eq!(run(&with(never), &counting).await.unwrap_err().kind(), ErrorKind::MaxIterations);
    let breakable =
        json!({ "agents": [member("a", json!({ "kind": "agent", "break_loop": true }))] });
    assert_eq!(
        run(&with(breakable), &counting).await.unwrap_err().kind(),
        ErrorKind::MaxIterations
    );
    assert_eq!(
        run(&with(json!({ "until": "false", "fail_at_limit": false })), &counting).await.unwrap(),
        "3"
    );
}

#[tokio::test]
async fn an_approval_in_a_sub_agent_s_agent_tool_resumes_in_place() {
    let pay = json!({ "name": "pay", "node": { "kind": "transform", "expr": "'paid'", "input": "any" }, "approval": true, "return_directly": true });
    let clerk = json!({ "name": "clerk", "description": "Pays.", "node": agent("clerk", json!({ "tools": [pay] })) });
    let billing =
        member("billing", agent("billing", json!({ "tools": [clerk], "return_to_parent": false })));
    let file = single(agent("front", json!({ "agents": [billing], "output": "string" })));
    let connections = scripted(json!([
        { "when": "'transfer_to_agent' in tools", "call": { "transfer_to_agent": "{'agent_name': 'billing'}" } },
        { "when": "tool_results.clerk is defined", "say": "The clerk {{ tool_results.clerk }}." },
        { "when": "'clerk' in tools", "call": { "clerk": "{'request': 'go'}" } },
        { "call": { "pay": "{}" } },
    ]));
    let (flow, store) = (bundle(&file).load(&connections).unwrap(), Arc::new(MemoryStore::new()));
    let waiting = flow.call().record(store.clone(), "run").invoke("hi".into()).await.unwrap();
    assert_eq!(waiting.interrupts()[0].node, "n/billing");
    let approve = Resume::new().answer(&waiting.interrupts()[0].id, json!({ "action": "approve" }));
    let resumed = flow.call().record(store, "run").resume(approve).await.unwrap();
    assert_eq!(resumed.completed().unwrap(), "The clerk paid.");
}

#[tokio::test]
async fn a_sequence_passes_on_a_member_s_structured_answer() {
    let counter = member("a", json!({ "kind": "agent", "output": "integer[]" }));
    let agents = [counter, member("b", agent("chatter", json!({})))];
    let file = single(
        json!({ "kind": "sequential", "agents": agents, "answer": "a", "output": "integer[]" }),
    );
    let connections = echoing(&[json!({ "when": "schema", "output": "{'value': [1, 2]}" })]);
    assert_eq!(run(&file, &connections).await.unwrap(), json!([1, 2]));
}

#[tokio::test]
async fn a_fallback_model_answers_when_the_first_cannot() {
    let models = json!({
        "default": { "provider": "scripted", "rules": [{ "when": "false", "say": "" }] },
        "spare": { "provider": "scripted", "rules": [{ "say": "spare" }] },
    });
    let connections = Connections::parse(
        &json!({ "version": 1, "models": models }).to_string(),
        "superstep.json",
    )
    .unwrap();
    let file = single(
        json!({ "kind": "agent", "fallback_models": ["spare"], "model_retries": 1, "output": "string" }),
    );
    assert_eq!(run(&file, &connections).await.unwrap(), "spare");
    assert_eq!(bundle(&file).uses().len(), 2);
}

#[tokio::test]
async fn a_node_can_leave_a_thread_s_history_out() {
    let counting = scripted(json!([{ "say": "{{ messages | length }}" }]));
    for (history, sent) in [(Json::Null, "2"), (false.into(), "1")] {
        let flow =
            bundle(&single(json!({ "kind": "model", "history": history, "output": "string" })))
                .load(&counting)
                .unwrap();
        let outcome =
            flow.call().option(History(vec![Message::user("before")])).invoke("hi".into()).await;
        assert_eq!(outcome.unwrap().completed().unwrap(), sent);
    }
}

#[test]
fn mistakes_in_agents_are_found_at_their_fields() {
    let plain = || json!({ "kind": "agent" });
    let nested = member(
        "a",
        json!({ "kind": "loop", "prompt": "x", "agents": [member("b", json!({ "kind": "agent", "model": "gone" }))] }),
    );
    let exit =
        json!({ "name": "exit", "node": { "kind": "transform", "expr": "1", "input": "any" } });
    let around_a = |kind| member(kind, json!({ "kind": kind, "agents": [member("a", plain())] }));
    let cases = [
        (
            json!({ "kind": "sequential", "agents": [around_a("parallel"), around_a("deep_agent"), member("a", plain())] }),
            vec!["agents.0.node.agents.0.name"],
        ),
        (
            json!({ "kind": "sequential", "agents": [around_a("parallel"), around_a("loop")] }),
            vec!["agents.1.node.agents.0.name"],
        ),
        (json!({ "kind": "sequential" }), vec!["agents"]),
        (json!({ "kind": "supervisor" }), vec!["agents"]),
        (
            json!({ "kind": "supervisor", "agents": [{ "name": "a", "node": plain() }] }),
            vec!["agents.0.description"],
        ),
        (
            json!({ "kind": "parallel", "agents": [member("a", plain()), member("a", plain()), member("model", plain())] }),
            vec!["agents.1.name", "agents.2.name"],
        ),
        (
            json!({ "kind": "loop", "agents": [member("a", plain())], "answer": "b" }),
            vec!["answer"],
        ),
        (
            json!({ "kind": "loop", "agents": [member("a", plain())], "until": "message.contnt" }),
            vec!["until"],
        ),
        (
            json!({ "kind": "sequential", "agents": [member("a", json!({ "kind": "sql" }))] }),
            vec!["agents.0.node.kind"],
        ),
        (
            json!({ "kind": "sequential", "agents": [member("a", json!({ "kind": "agent", "timeout_ms": 5 }))] }),
            vec!["agents.0.node.timeout_ms"],
        ),
        (
            json!({ "kind": "sequential", "agents": [nested] }),
            vec!["agents.0.node.prompt", "agents.0.node.agents.0.node.model"],
        ),
        (
            json!({ "kind": "plan_execute", "agents": [member("a", plain()), member("b", plain())] }),
            vec!["agents.1"],
        ),
        (json!({ "kind": "agent", "exit": true, "tools": [exit] }), vec!["tools.0.name"]),
        (
            json!({ "kind": "agent", "tools": [{ "name": "helper", "node": plain() }] }),
            vec!["tools.0.description"],
        ),
        (json!({ "kind": "agent", "fallback_models": ["gone"] }), vec!["fallback_models.0"]),
    ];
    for (node, fields) in cases {
        assert_eq!(faulty_fields(&single(node.clone()), &echoing(&[])), fields, "{node}");
    }
    for folder in ["", ".", "..", "../x", "/tmp", ".superstep", "a/../.git"] {
        let file = single(json!({ "kind": "deep_agent", "folder": folder }));
        assert_eq!(faulty_fields(&file, &echoing(&[])), ["folder"], "{folder}");
    }
}
