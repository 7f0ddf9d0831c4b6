//! What `check` reports.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Bundle, Problem};

use crate::{MAIN, bundle, bundle_of, graph, single};

/// The problems without their file and position.
fn described(bundle: &Bundle, keep: fn(&Problem) -> bool) -> Vec<String> {
    let problems = bundle.check(&Connections::default()).into_iter().filter(keep);
    problems.map(|problem| problem.to_string().splitn(3, ": ").last().unwrap().to_owned()).collect()
}

fn errors(graph: &Json) -> Vec<String> {
    described(&bundle(graph), Problem::is_error)
}

fn record(fields: Json) -> Json {
    json!({ "type": "object", "required": Vec::from_iter(fields.as_object().unwrap().keys()), "properties": fields })
}

#[test]
fn every_problem_is_listed_with_its_file_line_node_and_field() {
    let text = r#"{
  "version": 1, "name": "main",
  "nodes": {
    "a": { "kind": "transfrom" },
    "b": { "kind": "transform", "expr": "input", "retry": { "atempts": 2 } },
    "c": { "kind": "delay", "ms": "soon", "output": "Mesage" },
    "d": { "kind": "ask", "question": [
      "fine",
      "{{ 1 + }}"] }
  },
  "edges": [{ "from": "start", "to": "b" }, { "from": "b", "to": "end" },
    { "from": "b", "to": "ned" }],
  "interupt_before": []
}"#;
    let problems =
        Bundle::read(MAIN, |_| Ok(text.replace('\n', "\r\n"))).check(&Connections::default());
    let errors: Vec<String> =
        problems.iter().filter(|problem| problem.is_error()).map(Problem::to_string).collect();
    let expected = [
        "4:20: error: node `a`, field `kind`: unknown kind `transfrom`; did you mean `transform`?",
        "5:59: error: node `b`, field `retry.attempts`: is missing",
        "5:72: error: node `b`, field `retry.atempts`: unknown field; did you mean `attempts`?",
        "6:35: error: node `c`, field `ms`: got string \"soon\", expected a whole number from 0",
        "6:53: error: node `c`, field `output`: unknown type `Mesage`; did you mean `Message`?",
        "9:7: error: node `d`, field `question.1`: ",
        "12:26: error: edge `b` → `ned`, field `to`: there is no node `ned`; did you mean `end`?",
        "13:22: error: field `interupt_before`: unknown field; did you mean `interrupt_before`?",
    ];
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
    for (error, expected) in errors.iter().zip(expected) {
        assert!(error.starts_with(&format!("{MAIN}:{expected}")), "{error}");
    }
}

#[test]
fn a_type_mismatch_is_tied_to_its_edge_even_through_a_passthrough() {
    let file = graph(json!({
        "types": { "A": record(json!({ "id": { "type": "integer" } })), "B": record(json!({ "id": { "type": "string" } })) },
        "input": "A",
        "nodes": { "p": { "kind": "passthrough" }, "n": { "kind": "transform", "expr": "input.id", "input": "B" } },
        "edges": ["start>p", "p>n"],
        "branches": [{ "from": "n", "cases": [], "else": "end" }],
        "output": "boolean",
    }));
    assert_eq!(
        errors(&file),
        [
            "edge `p` → `n`: `p` gives A, but `n` takes B: field `id`: expected string, got integer",
            "branch `n` → `end`, field `else`: `n` gives string, but `end` takes boolean",
        ]
    );
}

#[test]
fn records_that_arrive_together_may_each_bring_some_fields() {
    let mut file = graph(json!({
        "types": { "Both": record(json!({ "x": {}, "y": {} })) },
        "output": "Both",
        "nodes": { "x": { "kind": "passthrough", "output_key": "x" }, "y": { "kind": "passthrough", "output_key": "y" } },
        "edges": ["start>x", "start>y", "x>end", "y>end"],
    }));
    assert_eq!(errors(&file), [""; 0]);
    file["nodes"]["y"]["output_key"] = json!("z");
    assert!(errors(&file)[0].contains("field `y`: is required"), "{:?}", errors(&file));
}

#[test]
fn the_engines_problems_get_places_in_the_file() {
    let file = graph(json!({
        "mode": "dag",
        "max_steps": 3,
        "types": { "In": record(json!({ "name": { "type": "string" } })) },
        "input": "In",
        "nodes": { "a": { "kind": "passthrough", "input": "In" }, "b": { "kind": "passthrough" }, "c": { "kind": "passthrough" } },
        "edges": [{ "from": "start", "to": "a", "map": { "name": "nmae" } }, "a>b", "b>c", "c>b", "b>end"],
    }));
    let errors = errors(&file);
    for start in ["field `max_steps`: ", "node `b`: a DAG cannot loop", "edge `start` → `a`: "] {
        assert!(errors.iter().any(|error| error.starts_with(start)), "{start} in {errors:#?}");
    }
}

#[test]
fn expressions_are_checked_against_what_they_can_see() {
    let reading =
        |expr: &str| single(json!({ "kind": "transform", "expr": expr, "input": "Document" }));
    assert_eq!(
        errors(&reading("inptu")),
        ["node `n`, field `expr`: unknown variable `inptu`; did you mean `input`?"]
    );
    assert_eq!(
        errors(&reading("output")),
        ["node `n`, field `expr`: `output` exists only in `when`, `set` and `append`"]
    );
    assert_eq!(
        errors(&reading("nodes.m")),
        ["node `n`, field `expr`: there is no node `m`; expected one of `n`"]
    );
    let warnings = described(&bundle(&reading("input.contnet")), |problem| !problem.is_error());
    assert_eq!(
        warnings,
        ["node `n`, field `expr`: `input.contnet`: no such field; did you mean `content`?"]
    );
}

#[test]
fn a_typed_state_is_checked() {
    let mut file = single(
        json!({ "kind": "passthrough", "set": { "cuont": "1" }, "append": { "count": "1" } }),
    );
    file["types"] = json!({ "S": record(json!({ "count": { "type": "integer" } })) });
    file["state"] = json!({ "type": "S", "initial": { "count": "none" } });
    assert_eq!(
        errors(&file),
        [
            "node `n`, field `set.cuont`: in the state, no such field; did you mean `count`?",
            "node `n`, field `append.count`: only a list can be appended to, and this is integer",
            "field `state.initial.count`: expected integer, got \"none\"",
        ]
    );
}

#[test]
fn unordered_dag_nodes_may_not_share_a_field_that_either_writes() {
    let (writes, reads) = (
        json!({ "kind": "passthrough", "set": { "x": "1" } }),
        json!({ "kind": "transform", "expr": "state.x" }),
    );
    let races = |mode: &str, a: &Json, b: &Json, ordered: bool| {
        let mut edges =
            vec![json!("start>a"), json!("start>b"), json!("a>j"), json!("b>j"), json!("j>end")];
        edges.extend(ordered.then(|| json!({ "from": "a", "to": "b", "only": "control" })));
        errors(&graph(json!({ "mode": mode, "nodes": { "a": a, "b": b, "j": { "kind": "join" } }, "edges": edges }))).len()
    };
    for (a, b) in [(&writes, &writes), (&writes, &reads), (&reads, &writes)] {
        assert_eq!(
            [races("dag", a, b, false), races("dag", a, b, true), races("pregel", a, b, false)],
            [1, 0, 0]
        );
    }
    assert_eq!(races("workflow", &reads, &reads, false), 0);
    assert_eq!(
        races("workflow", &writes, &json!({ "kind": "transform", "expr": "state.y" }), false),
        0
    );
    assert_eq!(
        races("workflow", &writes, &json!({ "kind": "transform", "expr": "state" }), false),
        1
    );
}

#[test]
fn subgraph_problems_name_their_own_file() {
    let uses = |path: &str| single(json!({ "kind": "subgraph", "graph": path }));
    let first = |files: Json| bundle_of(&files).check(&Connections::default()).remove(0);

    let cycle = first(
        json!({ MAIN: uses("parts/a.graph.json"), "parts/a.graph.json": uses("../main.graph.json") }),
    );
    assert_eq!((&*cycle.file, cycle.node.as_deref()), ("parts/a.graph.json", Some("n")));
    assert_eq!(
        cycle.message,
        "a graph cannot contain itself: main.graph.json → parts/a.graph.json → main.graph.json"
    );
    let missing = first(json!({ MAIN: uses("gone.graph.json") }));
    assert!(
        missing.message.starts_with("cannot read gone.graph.json")
            && missing.field.as_deref() == Some("graph")
    );
}

#[test]
fn a_newer_version_is_refused() {
    let file = graph(json!({ "version": 2, "edges": ["start>end"] }));
    assert_eq!(
        errors(&file),
        ["field `version`: this Superstep reads version 1 files, not version 2"]
    );
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let file = graph(json!({ "nodes": { "a\u{1b}[2J\n": {} }, "edges": ["start>end"] }));
    assert!(errors(&file)[0].starts_with(r"node `a\u{1b}[2J\n`"));
}
