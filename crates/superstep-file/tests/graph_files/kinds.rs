//! Each node kind, wired to the real thing.

use serde_json::json;
use superstep::Runnable;
use superstep_connect::Connections;
use superstep_core::{ErrorKind, Json};
use superstep_file::{Edit, kinds};

use crate::server::Server;
use crate::{MAIN, answering, bundle, bundle_of, document, graph, run, scripted, single};

#[test]
fn a_new_node_of_any_kind_lacks_only_what_its_user_must_choose() {
    for kind in kinds() {
        let mut document = document(&graph(json!({ "edges": ["start>n", "n>end"] })));
        document
            .apply(&Edit::AddNode {
                kind: kind.name,
                name: Some("n".into()),
                position: None,
                config: None,
            })
            .unwrap();
        let problems = bundle(&serde_json::from_str(document.source()).unwrap())
            .check(&scripted(json!([{ "say": "hi" }])));
        let fields: Vec<_> = problems.iter().map(|problem| problem.field.as_deref()).collect();
        let is_choice = |field: &Option<&str>| {
            matches!(field, Some("graph" | "url" | "connection" | "tool" | "model" | "agents"))
        };
        assert!(fields.iter().all(is_choice), "{problems:?}");
    }
}

#[tokio::test]
async fn a_join_waits_for_arms_of_any_length() {
    for mode in ["pregel", "dag"] {
        let nodes = json!({ "slow": { "kind": "delay", "ms": 1 }, "add": { "kind": "transform", "expr": "input + 1" }, "all": { "kind": "join" } });
        let file = graph(
            json!({ "mode": mode, "nodes": nodes, "edges": ["start>slow", "slow>add", "add>all", "start>all", "all>end"] }),
        );
        assert_eq!(run(&file, json!(1)).await.unwrap(), json!({ "add": 2, "start": 1 }));
    }
}

#[tokio::test]
async fn a_join_takes_what_its_edges_map() {
    let edges = json!([{ "from": "start", "to": "n", "map": { "": "id" } }, "n>end"]);
    let file = graph(json!({ "nodes": { "n": { "kind": "join" } }, "edges": edges }));
    assert_eq!(run(&file, json!({ "id": 7 })).await.unwrap(), json!({ "start": 7 }));
}

#[tokio::test]
async fn a_joins_input_type_describes_the_joined_object() {
    let mut file = single(json!({ "kind": "join", "input": "Joined" }));
    file["types"] =
        json!({ "Joined": { "type": "object", "properties": { "start": { "type": "integer" } } } });
    assert_eq!(run(&file, json!(1)).await.unwrap(), json!({ "start": 1 }));
    assert_eq!(run(&file, json!("one")).await.unwrap_err().kind(), ErrorKind::Type);
}

#[tokio::test]
async fn an_ask_shows_its_question_schema_and_default() {
    let file = single(
        json!({ "kind": "ask", "question": "Off {{ input }}?", "default": "input // 10", "output": "integer" }),
    );
    let (info, output) =
        answering(&bundle(&file).load(&Connections::default()).unwrap(), json!(80), json!(5)).await;
    assert_eq!(
        info,
        json!({ "question": "Off 80?", "schema": { "type": "integer" }, "default": 8 })
    );
    assert_eq!(output, 5);
}

#[tokio::test]
async fn a_models_output_type_chooses_message_text_or_structure() {
    let connections = scripted(
        json!([{ "when": "schema", "output": "{'n': prompt | length, 'extra': 1}" }, { "say": "{{ instruction }}: {{ prompt }}" }]),
    );
    let reply = async |output: Json| {
        let mut file = single(
            json!({ "kind": "model", "instruction": "Hear {{ input | length }}", "output": output }),
        );
        file["types"] =
            json!({ "Count": { "type": "object", "properties": { "n": { "type": "integer" } } } });
        let flow = bundle(&file).load(&connections).unwrap();
        let whole = flow.invoke(json!("a b c")).await.unwrap();
        let chunks = flow.stream(json!("a b c")).chunks().await.unwrap();
        assert_eq!(superstep::concat(chunks.clone()).unwrap(), whole);
        (whole, chunks.len() > 1)
    };
    assert_eq!(reply(json!("string")).await, (json!("Hear 5: a b c"), true));
    assert_eq!(reply(json!("Count")).await, (json!({ "n": 5 }), false));
    let (message, _) = reply(Json::Null).await;
    assert_eq!(
        [&message["role"], &message["content"], &message["tool_calls"]],
        [&json!("assistant"), &json!("Hear 5: a b c"), &json!([])]
    );
}

#[test]
fn a_model_needs_its_connection_and_something_to_send() {
    let problems =
        bundle(&single(json!({ "kind": "model", "model": "defualt", "input": "integer" })))
            .check(&scripted(json!([{ "say": "hi" }])));
    assert_eq!(
        problems.iter().map(|problem| problem.field.as_deref().unwrap()).collect::<Vec<_>>(),
        ["prompt", "model"]
    );
    assert!(problems[1].message.contains("did you mean `default`?"));
}

#[test]
fn an_agents_mistakes_name_their_fields() {
    let node = json!({ "kind": "agent", "prompt": 7, "tools": [{ "name": "a b", "graph": MAIN }] });
    let problems = bundle(&single(node)).check(&scripted(json!([{ "say": "hi" }])));
    let fields: Vec<_> = problems.iter().map(|problem| problem.field.as_deref().unwrap()).collect();
    assert_eq!(fields, ["prompt", "tools.0.name", "tools.0.graph"]);
}

fn agent(approval: bool, max_iterations: u32) -> Runnable<Json, Json> {
    let tools = json!([{ "name": "double", "description": "Doubles n.", "graph": "double.graph.json", "approval": approval }]);
    let main = graph(json!({
        "nodes": {
            "agent": { "kind": "agent", "tools": tools, "max_iterations": max_iterations, "output": "string", "set": { "seen": "tool_results.double" } },
            "show": { "kind": "transform", "expr": "[input, state.seen]" },
        },
        "edges": ["start>agent", "agent>show", "show>end"],
    }));
    let bundle = bundle_of(
        &json!({ MAIN: main, "double.graph.json": single(json!({ "kind": "transform", "expr": "input.n * 2" })) }),
    );
    assert_eq!(bundle.graph_at("agent/double"), Some("double.graph.json"));
    let rules = json!([{ "when": "tool_results.double is undefined", "call": { "double": "{'n': 2}" } }, { "say": "Done" }]);
    bundle.load(&scripted(rules)).unwrap()
}

#[tokio::test]
async fn an_agent_runs_graph_tools_and_its_updates_see_their_results() {
    assert_eq!(agent(false, 2).invoke(json!("go")).await.unwrap(), json!(["Done", 4]));
    assert_eq!(
        agent(false, 1).invoke(json!("go")).await.unwrap_err().kind(),
        ErrorKind::MaxIterations
    );
}

#[tokio::test]
async fn a_tool_with_approval_waits_for_a_person() {
    let (info, output) = answering(
        &agent(true, 2),
        json!("go"),
        json!({ "action": "edit", "arguments": { "n": 5 } }),
    )
    .await;
    assert_eq!([&info["tool"], &info["arguments"]], [&json!("double"), &json!({ "n": 2 })]);
    assert_eq!(output, json!(["Done", 10]));
}

#[tokio::test]
async fn sql_binds_parameters_and_its_rows_pass_the_output_type() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("seed.sql"),
        "CREATE TABLE t (id, name); INSERT INTO t VALUES (1, 'a'), (2, 'b');",
    )
    .unwrap();
    let settings =
        json!({ "version": 1, "databases": { "db": { "path": "t.db", "seed": "seed.sql" } } });
    let connections =
        Connections::parse(&settings.to_string(), folder.path().join("superstep.json")).unwrap();
    let query = json!(["SELECT * FROM t", "WHERE id = :id"]);
    let mut file = single(
        json!({ "kind": "sql", "connection": "db", "query": query, "params": { "id": "input + 1" }, "result": "one", "output": "Row" }),
    );
    file["types"] =
        json!({ "Row": { "type": "object", "properties": { "name": { "type": "string" } } } });
    assert_eq!(
        bundle(&file).load(&connections).unwrap().invoke(json!(1)).await.unwrap(),
        json!({ "name": "b" })
    );
}

#[tokio::test]
async fn http_sends_what_its_fields_say_and_retry_tries_again() {
    let server = Server::failing(1);
    let url = format!("{}/orders/{{{{ input }}}}", server.url);
    let node = json!({
        "kind": "http", "method": "PUT", "url": url, "headers": { "X-Id": "{{ input }}" }, "body": "{'id': input}",
        "effect": "idempotent", "retry": { "attempts": 2 }, "timeout_ms": 60_000,
    });
    run(&single(node), json!("a/b")).await.unwrap();
    let echoed = &server.requests()[1];
    for part in ["PUT /orders/a%2Fb ", "x-id: a/b", "idempotency-key: ", r#"{"id":"a/b"}"#] {
        assert!(echoed.contains(part), "{part} in {echoed}");
    }
}

#[tokio::test]
async fn a_post_with_an_unknown_outcome_waits_for_a_person_instead_of_retrying() {
    let file = single(
        json!({ "kind": "http", "method": "POST", "url": Server::failing(1).url, "retry": { "attempts": 2 } }),
    );
    assert!(run(&file, json!(0)).await.unwrap_err().is_interrupt());
}
