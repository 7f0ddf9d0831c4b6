//! Tools in each form, in an agent and in a loop drawn by hand.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::Edit;
use tempfile::TempDir;

use crate::server::Server;
use crate::{MAIN, answering, bundle, document, faulty_fields, graph, single};

/// A model that makes the calls in the run's `calls`, then repeats their results.
fn workspace(server: &Server, calls: Json) -> (TempDir, Connections) {
    let folder = tempfile::tempdir().unwrap();
    let seed =
        "CREATE TABLE orders (id, owner); INSERT INTO orders VALUES ('a', 'ann'), ('b', 'bob');";
    std::fs::write(folder.path().join("seed.sql"), seed).unwrap();
    std::fs::write(folder.path().join("notes.txt"), "Otters live by rivers.").unwrap();
    let rules = json!([{ "when": "not tool_results", "call": calls }, { "say": "{{ {'tools': tools, 'got': tool_results} | tojson }}" }]);
    let settings = json!({
        "version": 1,
        "models": { "default": { "provider": "scripted", "delay_ms": 0, "rules": rules } },
        "http": { "api": { "base_url": server.url } },
        "databases": { "db": { "path": "t.db", "seed": "seed.sql" } },
        "mcp": { "crier": { "url": format!("{}/mcp", server.url) } },
    });
    let connections =
        Connections::parse(&settings.to_string(), folder.path().join("superstep.json"));
    (folder, connections.unwrap())
}

/// Indexes the notes, then runs an agent with these tools.
fn agent(tools: Json) -> Json {
    graph(json!({
        "types": { "Key": { "type": "object", "properties": { "id": { "type": "string" } }, "required": ["id"] } },
        "nodes": {
            "load": { "kind": "load", "path": "notes.txt" },
            "index": { "kind": "index", "connection": "db" },
            "agent": { "kind": "agent", "prompt": "Go", "tools": tools, "output": "string" },
            "read": { "kind": "transform", "expr": "input | fromjson" },
        },
        "edges": ["start>load", "load>index", "index>agent", "agent>read", "read>end"],
    }))
}

fn own_order() -> Json {
    let query = "SELECT id FROM orders WHERE id = :id AND owner = :owner";
    json!({ "kind": "sql", "connection": "db", "query": query, "params": { "owner": "start" }, "input": "Key" })
}

#[tokio::test]
async fn an_agent_calls_tools_of_every_form() {
    let tools = json!([
        { "name": "order", "node": own_order() },
        { "name": "track", "node": { "kind": "http", "connection": "api", "url": "/track/{{ input.id }}", "input": "Key" } },
        { "name": "double", "node": { "kind": "script", "code": "return input * 2;", "input": "integer" } },
        { "name": "notes", "node": { "kind": "retrieve", "connection": "db" } },
        { "mcp": "crier", "only": ["shout"] },
    ]);
    let calls = json!({
        "order": "{'id': 'a'}", "track": "{'id': 'a/b'}", "double": "{'input': 21}",
        "notes": "{'input': 'otters'}", "shout": "{'text': 'hi'}",
    });
    let (_folder, connections) = workspace(&Server::failing(0), calls);
    let output =
        bundle(&agent(tools)).load(&connections).unwrap().invoke(json!("ann")).await.unwrap();
    assert_eq!(output["tools"], json!(["order", "track", "double", "notes", "shout"]));
    let got = &output["got"];
    assert_eq!(
        json!([
            got["order"],
            got["track"],
            got["double"],
            got["notes"][0]["content"],
            got["shout"]
        ]),
        json!([[{ "id": "a" }], "GET /track/a%2Fb HTTP/1.1", 42, "Otters live by rivers.", "shout: HI"])
    );
}

#[tokio::test]
async fn a_model_cannot_change_a_query_or_a_parameter_that_the_run_supplies() {
    for arguments in ["{'id': 'b', 'owner': 'bob'}", r#"{'id': "b' OR 1 = 1 --"}"#] {
        let (_folder, connections) = workspace(&Server::failing(0), json!({ "order": arguments }));
        let flow = bundle(&agent(json!([{ "name": "order", "node": own_order() }])))
            .load(&connections)
            .unwrap();
        assert_eq!(flow.invoke(json!("ann")).await.unwrap()["got"]["order"], json!([]));
    }
}

#[tokio::test]
async fn nothing_is_sent_for_a_call_until_it_is_approved() {
    let post = json!({ "kind": "http", "connection": "api", "method": "POST", "url": "/erase", "input": "any" });
    let forms = [
        json!({ "name": "erase", "node": post, "approval": true }),
        json!({ "mcp": "crier", "approval": true }),
        json!({ "mcp": "crier", "approval_for": ["erase"] }),
    ];
    for tool in forms {
        for (action, sent) in [("reject", 0), ("approve", 1)] {
            let server = Server::failing(0);
            let (_folder, connections) = workspace(&server, json!({ "erase": "{'text': 'all'}" }));
            let flow = bundle(&agent(json!([tool]))).load(&connections).unwrap();
            let (info, _) = answering(&flow, json!("ann"), json!({ "action": action })).await;
            assert_eq!(info["tool"], "erase");
            assert_eq!(
                server.requests().iter().filter(|request| request.contains("erase")).count(),
                sent,
                "{tool}"
            );
        }
    }
}

#[tokio::test]
async fn a_tools_post_with_an_unknown_outcome_waits_for_a_person() {
    let server = Server::failing(1);
    let (_folder, connections) = workspace(&server, json!({ "pay": "{}" }));
    let post = json!({ "kind": "http", "connection": "api", "method": "POST", "url": "/pay", "input": "any" });
    let flow = bundle(&agent(json!([{ "name": "pay", "node": post }]))).load(&connections).unwrap();
    assert!(flow.invoke(json!("ann")).await.unwrap_err().is_interrupt());
    assert_eq!(server.requests().len(), 1);
}

fn loop_by_hand() -> Json {
    let messages = json!([{ "content": "{{ start }}" }, { "history": "state.talk" }]);
    let double = json!({ "kind": "transform", "expr": ["input.n * 2 +", "nodes.think.tool_calls | length"], "input": "any" });
    graph(json!({
        "state": { "initial": { "talk": [] } },
        "nodes": {
            "write": { "kind": "prompt", "messages": messages },
            "think": { "kind": "model", "offers": "act", "append": { "talk": "output" } },
            "act": { "kind": "tools", "tools": [{ "name": "double", "node": double }, { "mcp": "crier" }], "set": { "talk": "state.talk + output" } },
        },
        "edges": ["start>write", "write>think", "act>write"],
        "branches": [{ "from": "think", "cases": [{ "when": "output.tool_calls", "to": "act" }], "else": "end" }],
    }))
}

#[tokio::test]
async fn a_loop_drawn_by_hand_runs_the_tools_that_its_model_offers_and_survives_renaming() {
    let mut document = document(&loop_by_hand());
    for (name, to) in [("act", "do it"), ("think", "decide")] {
        document.apply(&Edit::RenameNode { name: name.into(), to: to.into() }).unwrap();
    }
    let renamed = bundle(&serde_json::from_str(&document.canonical()).unwrap());
    let config: Json = renamed.outline(MAIN).unwrap().nodes[2].config.parse().unwrap();
    assert_eq!(
        config["tools"][0]["node"]["expr"],
        "input.n * 2 +\nnodes.decide.tool_calls | length"
    );

    let (_folder, connections) = workspace(&Server::failing(0), json!({ "double": "{'n': 2}" }));
    let reply = renamed.load(&connections).unwrap().invoke(json!("go")).await.unwrap();
    assert_eq!(reply["content"], r#"{"tools":["double","shout","erase"],"got":{"double":5}}"#);
}

#[test]
fn a_tools_mistakes_name_their_fields() {
    let (_folder, connections) = workspace(&Server::failing(0), json!({ "any": "{}" }));
    let mistakes = [
        (json!({ "name": "t" }), "tools.0"),
        (json!({ "node": { "kind": "retrieve", "connection": "db" } }), "tools.0.name"),
        (json!({ "name": "t", "node": { "kind": "join" } }), "tools.0.node.kind"),
        (json!({ "name": "t", "node": 7 }), "tools.0.node"),
        (
            json!({ "name": "t", "node": { "kind": "script", "code": "return 1;" } }),
            "tools.0.node.input",
        ),
        (
            json!({ "name": "t", "node": { "kind": "retrieve", "connection": "bd" } }),
            "tools.0.node.connection",
        ),
        (
            json!({ "name": "t", "node": { "kind": "retrieve", "connection": "db", "set": { "a": "1" } } }),
            "tools.0.node.set",
        ),
        (
            json!({ "name": "t", "node": { "kind": "transform", "expr": "input.a", "input": "integer" } }),
            "tools.0.node.expr",
        ),
        (json!({ "mcp": "town" }), "tools.0.mcp"),
        (json!({ "mcp": "crier", "name": "shout" }), "tools.0.name"),
        (json!({ "mcp": "crier", "only": [] }), "tools.0.only"),
    ];
    for (tool, field) in mistakes {
        assert_eq!(
            faulty_fields(&single(json!({ "kind": "tools", "tools": [tool] })), &connections),
            [field]
        );
    }
    let model = single(json!({ "kind": "model", "offers": "n", "output": "string" }));
    assert_eq!(faulty_fields(&model, &connections), ["offers", "output"]);
}
