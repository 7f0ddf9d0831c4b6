//! Edits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Bundle, Document, Edit, JsonText, Position, Setting, kinds};

use crate::{MAIN, bundle, document, edited, graph, run};

fn edit(json: Json) -> Edit {
    serde_json::from_value(json).unwrap()
}

fn branching() -> Json {
    graph(json!({
        "nodes": {
            "a": { "kind": "transform", "expr": "input + 1" },
            "b": { "kind": "transform", "expr": "nodes.a * 2" },
            "both": { "kind": "join" },
            "sum": { "kind": "transform", "expr": "input.a + input['b'] + nodes.both.a" },
        },
        "edges": ["start>a", "a>both", "b>both", "both>sum", "sum>end"],
        "branches": [{ "from": "a", "cases": [{ "when": "output > 0", "to": "b" }], "else": "end" }],
        "layout": { "a": [1, 2] },
    }))
}

#[tokio::test]
async fn a_graph_drawn_by_edits_runs() {
    let drawn = edited(
        &serde_json::from_str(Document::blank("main").source()).unwrap(),
        json!([
            { "type": "disconnect", "from": "start", "to": "end" },
            { "type": "set_type", "name": "Pair", "schema": r#"{"type":"object","properties":{"n":{"type":"integer"}}}"# },
            { "type": "set_setting", "field": "input", "value": "\"Pair\"" },
            { "type": "add_node", "kind": "transform" },
            { "type": "add_node", "kind": "transform", "config": r#"{"expr":"'big'"}"# },
            { "type": "set_node_field", "name": "transform", "field": "expr", "value": "\"input * 2\"" },
            { "type": "connect", "from": "start", "to": "transform" },
            { "type": "configure_edge", "from": "start", "to": "transform", "map": [{ "target": "", "source": "n" }] },
            { "type": "connect", "from": "transform", "to": "transform_2" },
            { "type": "add_case", "from": "transform", "to": "transform_2", "when": "output > 9" },
            { "type": "add_case", "from": "transform", "to": "end" },
            { "type": "connect", "from": "transform_2", "to": "end" },
        ]),
    );
    assert_eq!(run(&drawn, json!({ "n": 2 })).await.unwrap(), 4);
    assert_eq!(run(&drawn, json!({ "n": 5 })).await.unwrap(), "big");
}

#[test]
fn a_move_changes_one_line() {
    let mut document = document(&branching());
    let before = document.canonical();
    document
        .apply(&Edit::MoveNode { name: "a".into(), position: Position { x: 10.4, y: -3.0 } })
        .unwrap();
    assert_eq!(document.canonical(), before.replace(r#""a": [1, 2]"#, r#""a": [10, -3]"#));
}

#[tokio::test]
async fn a_rename_reaches_expressions_and_the_keys_of_joins() {
    for name in ["first", "it's 第一"] {
        let renamed =
            edited(&branching(), json!([{ "type": "rename_node", "name": "a", "to": name }]));
        assert_eq!(run(&renamed, json!(1)).await.unwrap(), 8);
        assert_eq!(renamed["layout"], json!({ name: [1, 2] }));
        assert_eq!(renamed["nodes"].as_object().unwrap().keys().next().unwrap(), name);
    }
}

#[test]
fn a_rename_leaves_prose_and_other_values_alone() {
    let question = "nodes.a is {{ nodes.a }}, {{ input.nodes.a }}, {{ 'nodes.a' }}, {{ nodes.ab }}";
    let file = graph(json!({ "nodes": { "a": { "kind": "ask", "question": question } } }));
    let renamed = edited(&file, json!([{ "type": "rename_node", "name": "a", "to": "z" }]));
    assert_eq!(
        renamed["nodes"]["z"]["question"],
        question.replace("{{ nodes.a }}", "{{ nodes.z }}")
    );
}

#[test]
fn deleting_a_node_takes_its_edges_and_arms() {
    let left = edited(&branching(), json!([{ "type": "delete_node", "name": "b" }]));
    assert_eq!(left["edges"].as_array().unwrap().len(), 4);
    assert_eq!(left["branches"], json!([{ "from": "a", "cases": [], "else": "end" }]));
    assert_eq!(
        edited(&left, json!([{ "type": "disconnect", "from": "a", "to": "end" }])).get("branches"),
        None
    );
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut document = document(&branching());
    let before = document.canonical();
    for (refused, reason) in [
        (json!({ "type": "rename_node", "name": "a", "to": "b" }), "already a node"),
        (json!({ "type": "rename_node", "name": "a", "to": "end" }), "reserved"),
        (json!({ "type": "connect", "from": "start", "to": "a" }), "already connected"),
        (json!({ "type": "connect", "from": "a", "to": "sun" }), "did you mean `sum`?"),
        (json!({ "type": "add_node", "kind": "htp" }), "did you mean `http`?"),
        (json!({ "type": "configure_node", "name": "a", "config": "{" }), "not valid JSON"),
        (
            json!({ "type": "set_sample", "name": "deep", "input": "[".repeat(127) + &"]".repeat(127) }),
            "recursion",
        ),
    ] {
        let error = document
            .apply_all(&[edit(json!({ "type": "add_node", "kind": "join" })), edit(refused)])
            .unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(document.canonical(), before);
    }
}

#[test]
fn the_outline_gives_inferred_types_and_long_text_as_one_string() {
    let file = graph(json!({
        "nodes": { "a": { "kind": "ask", "question": ["x", "y"], "input": "string", "output": "integer[]" }, "b": { "kind": "delay", "ms": 5 } },
        "edges": ["start>a", "a>b", "b>end"],
    }));
    let outline = bundle(&file).outline(MAIN).unwrap();
    assert_eq!(
        [&outline.input.label, &outline.nodes[1].input, &outline.output.label],
        ["string", "integer[]", "integer[]"]
    );
    assert_eq!(outline.nodes[0].config.parse().unwrap()["question"], "x\ny");
}

fn any_edit() -> impl Strategy<Value = Edit> {
    let name = || {
        prop::sample::select(vec!["start", "end", "a", "b", "both", "sum", "x y"])
            .prop_map(String::from)
    };
    let value = || {
        let values = vec![
            "null",
            "3",
            "\"dag\"",
            "\"input.a\"",
            "\"a\\nb\"",
            "[]",
            "[1]",
            "[{}]",
            "{}",
            r#"{"a":"nodes.b"}"#,
        ];
        prop::sample::select(values).prop_map(|text| Some(JsonText(text.into())))
    };
    let kind = prop::sample::select(kinds()).prop_map(|kind| kind.name);
    let field = prop::sample::select(vec![
        "kind",
        "expr",
        "set",
        "static",
        "tools",
        "retry",
        "output",
        "output_key",
        "graph",
    ]);
    let setting = prop::sample::select(vec![
        Setting::Mode,
        Setting::State,
        Setting::Input,
        Setting::InterruptAfter,
    ]);
    prop_oneof![
        (kind, name()).prop_map(|(kind, name)| Edit::AddNode {
            kind,
            name: Some(name),
            position: None,
            config: None
        }),
        (name(), field, value()).prop_map(|(name, field, value)| Edit::SetNodeField {
            name,
            field: field.into(),
            value
        }),
        (name(), name()).prop_map(|(name, to)| Edit::RenameNode { name, to }),
        name().prop_map(|name| Edit::DeleteNode { name }),
        (name(), name()).prop_map(|(from, to)| Edit::Connect { from, to }),
        (name(), name()).prop_map(|(from, to)| Edit::Disconnect { from, to }),
        (name(), name()).prop_map(|(from, to)| Edit::AddCase {
            from,
            to,
            when: Some("output".into())
        }),
        (name(), value()).prop_map(|(name, schema)| Edit::SetType { name, schema }),
        (setting, value()).prop_map(|(field, value)| Edit::SetSetting { field, value }),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_the_edits_the_graph_reopens_the_same_and_loads_if_it_checks(edits in prop::collection::vec(any_edit(), 1..12)) {
        let mut document = document(&branching());
        for edit in &edits {
            let _refused = document.apply(edit);
        }
        let saved = document.canonical();
        prop_assert_eq!(&Document::parse(MAIN, &saved).unwrap().canonical(), &saved);

        let bundle = Bundle::read(MAIN, |file| if file == MAIN { Ok(saved.clone()) } else { Err(std::io::ErrorKind::NotFound.into()) });
        let connections = Connections::default();
        prop_assert!(bundle.outline(MAIN).is_some());
        prop_assert_eq!(bundle.load(&connections).is_ok(), !bundle.check(&connections).iter().any(|problem| problem.is_error()));
    }
}
