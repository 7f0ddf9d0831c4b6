//! What the fields of a graph file do when it runs.

use std::sync::Arc;

use serde_json::json;
use superstep::{MemoryStore, Resume};
use superstep_connect::Connections;
use superstep_core::{ErrorKind, Json};

use crate::{MAIN, bundle, bundle_of, graph, run, single};

fn order_types() -> Json {
    json!({ "Order": {
        "type": "object",
        "properties": { "total": { "type": "number", "minimum": 0 }, "coupon": { "type": "string" } },
        "required": ["total"],
    } })
}

fn with_types(mut graph: Json) -> Json {
    graph["types"] = order_types();
    graph
}

#[tokio::test]
async fn a_typed_port_behaves_like_a_struct() {
    let given = json!({ "total": 5, "coupon": null, "extra": 1 });
    for port in ["input", "output"] {
        let file = with_types(single(json!({ "kind": "passthrough", port: "Order" })));
        assert_eq!(run(&file, given.clone()).await.unwrap(), json!({ "total": 5 }));
        let mut file = with_types(graph(json!({ port: "Order", "edges": ["start>end"] })));
        assert_eq!(run(&file, given.clone()).await.unwrap(), json!({ "total": 5 }));
        file[port] = json!("Order[]");
        assert_eq!(run(&file, given.clone()).await.unwrap_err().kind(), ErrorKind::Type);
    }
}

#[tokio::test]
async fn what_cannot_be_proved_is_checked_on_the_value() {
    let mut file = with_types(single(json!({ "kind": "passthrough", "input": "Order" })));
    file["input"] = json!("any");
    let error = run(&file, json!({ "total": -1 })).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "node `n`: the input does not fit Order: field `total`: -1 is less than the minimum of 0"
    );
}

#[test]
fn a_runs_input_may_not_have_an_undeclared_field() {
    let bundle = bundle(&with_types(graph(json!({ "input": "Order", "edges": ["start>end"] }))));
    assert_eq!(bundle.check_input(json!({ "total": 1, "copon": "x" })).unwrap_err().path, "copon");
    assert_eq!(
        bundle.check_input(json!({ "total": 1, "coupon": null })).unwrap(),
        json!({ "total": 1 })
    );
}

#[tokio::test]
async fn updates_see_input_and_output_and_the_state_before_any_of_them() {
    let file = graph(json!({
        "state": { "initial": { "a": 1, "b": 2 } },
        "nodes": {
            "swap": { "kind": "transform", "expr": "input * 10", "set": { "a": "state.b", "b": "state.a" }, "append": { "log": "[input, output]" } },
            "show": { "kind": "transform", "expr": "state" },
        },
        "edges": ["start>swap", "show>end"],
        "branches": [{ "from": "swap", "cases": [{ "when": "state.a == 2 and input == 3", "to": "show" }] }],
    }));
    assert_eq!(run(&file, json!(3)).await.unwrap(), json!({ "a": 2, "b": 1, "log": [[3, 30]] }));
}

#[tokio::test]
async fn a_typed_state_keeps_its_type() {
    let setting = |set: Json| {
        let nodes = json!({ "set": { "kind": "passthrough", "set": set }, "show": { "kind": "transform", "expr": "state" } });
        let state = json!({ "type": "Order", "initial": { "total": 1, "coupon": "x" } });
        with_types(graph(
            json!({ "state": state, "nodes": nodes, "edges": ["start>set", "set>show", "show>end"] }),
        ))
    };
    assert_eq!(
        run(&setting(json!({ "coupon": "none" })), json!(0)).await.unwrap(),
        json!({ "total": 1 })
    );
    let error = run(&setting(json!({ "total": "input" })), json!(-1)).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "node `set`: state field `total`: -1 is less than the minimum of 0"
    );
}

#[tokio::test]
async fn only_outputs_that_an_expression_reads_are_kept() {
    let mut file = graph(json!({
        "nodes": {
            "a": { "kind": "transform", "expr": "input + 1" },
            "b": { "kind": "transform", "expr": "input + 1" },
            "c": { "kind": "transform", "expr": "[start, nodes.a, input]" },
        },
        "edges": ["start>a", "a>b", "b>c", "c>end"],
    }));
    assert_eq!(bundle(&file).graphs()[MAIN].remembered(), ["start", "a"]);
    assert_eq!(run(&file, json!(1)).await.unwrap(), json!([1, 2, 3]));
    file["nodes"]["c"]["expr"] = json!("nodes[['a', 'b'][start]]");
    assert_eq!(run(&file, json!(1)).await.unwrap(), 3);
}

#[tokio::test]
async fn keys_wrap_and_unwrap_round_the_declared_types() {
    let file = single(
        json!({ "kind": "transform", "expr": "input + 1", "input": "integer", "output": "integer", "input_key": "n", "output_key": "next" }),
    );
    assert_eq!(run(&file, json!({ "n": 1, "other": 2 })).await.unwrap(), json!({ "next": 2 }));
}

#[tokio::test]
async fn a_workflow_maps_fields_fills_constants_and_branches_on_control_alone() {
    let file = with_types(graph(json!({
        "mode": "workflow",
        "input": "Order",
        "nodes": {
            "gate": { "kind": "transform", "expr": "input.total > 10" },
            "big": { "kind": "passthrough", "static": { "price.currency": "EUR" } },
        },
        "edges": [
            "start>gate",
            { "from": "start", "to": "big", "only": "data", "map": { "price.amount": "total", "code": "coupon" } },
            { "from": "big", "to": "end", "map": { "quote": "" } },
            { "from": "gate", "to": "end", "map": { "big": "" } },
        ],
        "branches": [{ "from": "gate", "cases": [{ "when": "output", "to": "big" }] }],
    })));
    let quote = json!({ "price": { "amount": 20, "currency": "EUR" } });
    assert_eq!(
        run(&file, json!({ "total": 20 })).await.unwrap(),
        json!({ "quote": quote, "big": true })
    );
    assert_eq!(run(&file, json!({ "total": 5 })).await.unwrap(), json!({ "big": false }));
}

#[tokio::test]
async fn interrupt_lists_pause_the_run() {
    for list in ["interrupt_before", "interrupt_after"] {
        let nodes = json!({ "a": { "kind": "passthrough" }, "b": { "kind": "transform", "expr": "state.n" } });
        let file = graph(
            json!({ list: ["a"], "state": { "initial": { "n": 1 } }, "nodes": nodes, "edges": ["start>a", "a>b", "b>end"] }),
        );
        let (flow, store) =
            (bundle(&file).load(&Connections::default()).unwrap(), Arc::new(MemoryStore::new()));
        let paused = flow.call().record(store.clone(), "run").invoke(json!(0)).await.unwrap();
        assert_eq!(paused.interrupts()[0].node, "a");
        let resumed = flow
            .call()
            .record(store, "run")
            .resume(Resume::new().patch_state(json!({ "n": 2 })))
            .await;
        assert_eq!(resumed.unwrap().completed().unwrap(), 2);
    }
}

#[tokio::test]
async fn a_slow_node_times_out() {
    let error = run(&single(json!({ "kind": "delay", "ms": 600_000, "timeout_ms": 1 })), json!(0))
        .await
        .unwrap_err();
    assert_eq!((error.kind(), error.node()), (ErrorKind::Timeout, Some("n")));
}

#[tokio::test]
async fn a_subgraph_has_its_own_state_start_and_types() {
    let inner = with_types(graph(json!({
        "input": "Order",
        "state": { "initial": { "who": "inner" } },
        "nodes": { "show": { "kind": "transform", "expr": "[state.who, start]" } },
        "edges": ["start>show", "show>end"],
    })));
    let mut outer = single(
        json!({ "kind": "subgraph", "graph": "./parts/../parts/inner.graph.json", "input_key": "order" }),
    );
    outer["state"] = json!({ "initial": { "who": "outer" } });
    let bundle = bundle_of(&json!({ MAIN: outer, "parts/inner.graph.json": inner }));
    let flow = bundle.load(&Connections::default()).unwrap();
    assert_eq!(
        flow.invoke(json!({ "order": { "total": 1, "x": 2 } })).await.unwrap(),
        json!(["inner", { "total": 1 }])
    );
    assert_eq!(bundle.graph_at("n"), Some("parts/inner.graph.json"));
    assert_eq!(
        ["n", "n/show", "show", "n/n", ""].map(|path| bundle.has_node(path)),
        [true, true, false, false, false]
    );
}

#[tokio::test]
async fn types_are_inferred_round_a_loop_that_changes_them() {
    let file = graph(json!({
        "input": "integer",
        "nodes": { "wrap": { "kind": "passthrough", "output_key": "in" } },
        "edges": ["start>wrap"],
        "branches": [{ "from": "wrap", "cases": [{ "when": "output['in'] is number", "to": "wrap" }], "else": "end" }],
    }));
    assert_eq!(run(&file, json!(1)).await.unwrap(), json!({ "in": { "in": 1 } }));
}
