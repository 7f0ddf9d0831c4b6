//! Files that would run, but not as their authors meant.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;

use crate::{answering, bundle, graph, single};

/// Asserts the severity and field of each problem, and a part of its message.
#[track_caller]
fn assert_finds(file: &Json, expected: &[(&str, &str, &str)]) {
    let problems = bundle(file).check(&Connections::default());
    assert_eq!(problems.len(), expected.len(), "{problems:?}");
    for (problem, (severity, field, part)) in problems.iter().zip(expected) {
        assert_eq!(json!([problem.severity, problem.field]), json!([severity, field]));
        assert!(problem.message.contains(part), "{problem}");
    }
}

#[test]
fn a_dag_node_may_read_only_outputs_that_are_ordered_with_it() {
    let reading = |expr: &str, last_edge: &str| {
        let nodes = json!({ "a": { "kind": "passthrough" }, "b": { "kind": "transform", "expr": expr }, "j": { "kind": "join" } });
        graph(
            json!({ "mode": "dag", "nodes": nodes, "edges": ["start>a", "a>j", "b>j", "j>end", last_edge] }),
        )
    };
    assert_finds(&reading("nodes.a", "a>b"), &[]);
    assert_finds(&reading("nodes.a", "start>b"), &[("error", "expr", "`a` may or may not")]);
    assert_finds(&reading("nodes[input]", "start>b"), &[("warning", "expr", "`a` may or may not")]);
}

#[tokio::test]
async fn an_ask_with_an_effect_still_asks() {
    let file =
        single(json!({ "kind": "ask", "question": "Pay?", "output": "boolean", "effect": "once" }));
    let flow = bundle(&file).load(&Connections::default()).unwrap();
    let (info, output) = answering(&flow, json!(0), json!(true)).await;
    assert_eq!([&info["question"], &output], [&json!("Pay?"), &json!(true)]);
}

#[test]
fn a_misspelt_keyword_or_required_field_is_pointed_out() {
    let mut file = single(json!({ "kind": "passthrough" }));
    let fields = json!({ "amount": { "type": "number", "minimun": 1, "x-unit": "cents" }, "requierd": { "default": { "a": 1 } } });
    file["types"] =
        json!({ "Order": { "type": "object", "properties": fields, "required": ["amuont"] } });
    assert_finds(
        &file,
        &[
            ("warning", "types.Order.properties.amount.minimun", "did you mean `minimum`?"),
            ("warning", "types.Order.required", "did you mean `amount`?"),
        ],
    );
}

#[test]
fn branching_on_an_untyped_answer_is_pointed_out() {
    let asking = |output: Json| {
        let nodes = json!({ "q": { "kind": "ask", "question": "Pay?", "output": output }, "pay": { "kind": "passthrough" } });
        let branch =
            json!({ "from": "q", "cases": [{ "when": "output", "to": "pay" }], "else": "end" });
        graph(json!({ "nodes": nodes, "edges": ["start>q", "pay>end"], "branches": [branch] }))
    };
    assert_finds(&asking(Json::Null), &[("warning", "output", "`boolean`")]);
    assert_finds(&asking("boolean".into()), &[]);
}

#[test]
fn updates_are_compared_with_an_untyped_initial_state() {
    let mut file = single(
        json!({ "kind": "passthrough", "set": { "totl": "1", "other": "1" }, "append": { "count": "1" } }),
    );
    file["state"] = json!({ "initial": { "total": 0, "count": 0 } });
    assert_finds(
        &file,
        &[
            ("warning", "set.totl", "did you mean `total`?"),
            ("error", "append.count", "only a list"),
        ],
    );
}

#[test]
fn a_value_in_place_of_an_expression_is_explained() {
    let node = json!({ "kind": "http", "url": "https://shop.example", "body": { "a": 1 }, "set": { "a": 1 } });
    assert_finds(
        &single(node),
        &[("error", "body", "write it as a string"), ("error", "set.a", "write it as a string")],
    );
}
