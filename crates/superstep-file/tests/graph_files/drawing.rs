//! The edits that gestures on the canvas make, and what the canvas is told while they happen.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Delivery, PortSide, Problem, Selected, WireFit};

use crate::{MAIN, bundle, bundle_of, document, edited, graph, record, run, single};

const HERE: fn() -> Json = || json!({ "x": 100, "y": 50 });

fn problems(file: &Json) -> Vec<Problem> {
    bundle(file).check(&Connections::default())
}

/// The graph after the fix with this label.
fn fixed(file: &Json, label: &str) -> Json {
    let fixes = Vec::from_iter(problems(file).into_iter().flat_map(|problem| problem.fixes));
    let fix = fixes.iter().find(|fix| fix.label == label).unwrap_or_else(|| panic!("{fixes:#?}"));
    let fixed = edited(file, json!(fix.edits));
    assert_eq!(problems(&fixed), [], "{label}");
    fixed
}

fn sign() -> Json {
    graph(json!({
        "nodes": { "up": { "kind": "transform", "expr": "'up'" }, "down": { "kind": "transform", "expr": "'down'" } },
        "edges": [{ "from": "up", "to": "end", "map": { "way": "" } }, "down>end"],
        "branches": [{ "from": "start", "cases": [{ "when": "output > 0", "to": "up" }], "else": "down" }],
    }))
}

#[tokio::test]
async fn a_node_inserted_on_a_wire_keeps_its_condition_or_mapping() {
    let on = |wire: Json| json!({ "type": "insert_node", "wire": wire, "kind": "passthrough", "position": HERE() });
    let wires = [
        json!({ "type": "case", "branch": 0, "case": 0 }),
        json!({ "type": "else", "branch": 0 }),
        json!({ "type": "edge", "from": "up", "to": "end" }),
    ];
    let file = edited(&sign(), wires.map(on).into_iter().collect());
    assert_eq!(
        file["branches"][0]["cases"],
        json!([{ "when": "output > 0", "to": "passthrough" }])
    );
    assert_eq!(
        file["edges"][1],
        json!({ "from": "passthrough_3", "to": "end", "map": { "way": "" } })
    );
    assert_eq!(run(&file, json!(1)).await.unwrap(), json!({ "way": "up" }));
    assert_eq!(run(&file, json!(-1)).await.unwrap(), "down");
}

#[test]
fn a_reconnected_wire_keeps_its_condition_or_mapping() {
    let file = edited(
        &sign(),
        json!([
            { "type": "reconnect", "wire": { "type": "edge", "from": "up", "to": "end" }, "from": "up", "to": "down" },
            { "type": "reconnect", "wire": { "type": "case", "branch": 0, "case": 0 }, "from": "down", "to": "end" },
            { "type": "delete_wire", "wire": { "type": "else", "branch": 0 } },
        ]),
    );
    assert_eq!(file["edges"], json!([{ "from": "up", "to": "down", "map": { "way": "" } }]));
    assert_eq!(
        file["branches"],
        json!([{ "from": "down", "cases": [{ "when": "output > 0", "to": "end" }] }])
    );
}

#[tokio::test]
async fn closing_a_loop_makes_room_for_ten_rounds_but_keeps_a_chosen_limit() {
    let nodes = json!({ "add": { "kind": "transform", "expr": "input + 1" }, "look": { "kind": "passthrough" } });
    let mut file = graph(json!({ "nodes": nodes, "edges": ["start>add", "add>look", "look>end"] }));
    let close = json!([
        { "type": "add_case", "from": "look", "to": "end", "when": null },
        { "type": "add_case", "from": "look", "to": "add", "when": "output < 10" },
    ]);
    assert_eq!(edited(&file, json!([close[0]]))["max_steps"], Json::Null);
    assert_eq!(run(&edited(&file, close.clone()), json!(0)).await.unwrap(), 10);
    file["max_steps"] = json!(7);
    assert_eq!(edited(&file, close)["max_steps"], 7);
}

#[tokio::test]
async fn uneven_arms_are_mended_by_a_join_that_keeps_their_mappings() {
    let add = |n: u32| json!({ "kind": "transform", "expr": format!("input + {n}") });
    let file = graph(json!({
        "nodes": { "a": add(1), "b": add(10), "c": add(100), "sum": { "kind": "transform", "expr": "input.x + input.y" } },
        "edges": ["start>a", "start>b", "b>c", { "from": "a", "to": "sum", "map": { "x": "" } },
                  { "from": "c", "to": "sum", "map": { "y": "" } }, "sum>end"],
    }));
    assert_eq!(run(&fixed(&file, "Add a join"), json!(0)).await.unwrap(), 111);
}

fn mismatched() -> Json {
    graph(json!({
        "types": { "Order": record(json!({ "orderId": "string", "total": "number" })), "Refund": record(json!({ "order_id": "string", "total": "number" })) },
        "input": "Order",
        "nodes": { "n": { "kind": "passthrough", "input": "Refund" }, "text": { "kind": "passthrough", "input": "string" } },
        "edges": ["start>n", { "from": "start", "to": "text", "map": { "": "orderId" } }, "n>end", { "from": "text", "to": "end", "only": "control" }],
    }))
}

#[tokio::test]
async fn a_mismatch_names_the_field_and_each_of_its_fixes_mends_it() {
    let (file, order) = (mismatched(), json!({ "orderId": "A", "total": 3 }));
    assert!(problems(&file)[0].message.contains("field `order_id`"));
    let mapped = fixed(&file, "Map `orderId` to `order_id`");
    assert_eq!(run(&mapped, order).await.unwrap(), json!({ "order_id": "A", "total": 3 }));
    fixed(&file, "Make `order_id` optional in `Refund`");
    fixed(&file, "Make `n` take Order");
}

#[test]
fn a_dragged_wire_knows_which_ports_and_kinds_fit() {
    let fits = bundle(&mismatched()).wire_fits("start", PortSide::Output);
    let verdicts = Vec::from_iter(fits.nodes.iter().map(|it| (&*it.name, it.fit)));
    assert_eq!(verdicts, [("n", WireFit::No), ("text", WireFit::No), ("end", WireFit::Exact)]);
    assert!(fits.nodes[0].reason.as_ref().unwrap().contains("order_id"));
    let fit_of = |kind: &str| fits.kinds.iter().find(|it| it.name == kind).unwrap().fit;
    assert_eq!((fit_of("transform"), fit_of("index")), (WireFit::Exact, WireFit::No));
    assert!(fits.kinds.is_sorted_by_key(|kind| kind.fit));

    let sources = bundle(&mismatched()).wire_fits("text", PortSide::Input).nodes;
    let fitting = sources.iter().filter(|it| it.fit == WireFit::Exact).map(|it| &it.name);
    assert_eq!(Vec::from_iter(fitting), ["text"]);
}

#[test]
fn the_mapping_editor_is_told_which_fields_fit_which() {
    let fields = bundle(&mismatched()).mapping_fields("start", "n");
    assert_eq!(Vec::from_iter(fields.source.iter().map(|row| &row.path)), ["", "orderId", "total"]);
    let accepted = fields.target.iter().map(|row| json!([row.field.path, row.accepts]));
    assert_eq!(
        Json::from_iter(accepted),
        json!([["", []], ["order_id", ["orderId"]], ["total", ["total"]]])
    );
    assert_eq!(json!(fields.suggested[0]), json!({ "target": "order_id", "source": "orderId" }));
}

#[test]
fn an_edge_says_whether_it_streams_or_is_gathered() {
    let main = graph(json!({
        "nodes": {
            "talk": { "kind": "subgraph", "graph": "talk.graph.json" },
            "pass": { "kind": "passthrough" },
            "count": { "kind": "transform", "expr": "input | length" },
            "keep": { "kind": "passthrough", "set": { "said": "output" } },
        },
        "edges": ["start>talk", "talk>pass", "pass>count", "pass>keep", "keep>end"],
    }));
    let talk = single(json!({ "kind": "model", "prompt": "Hi", "output": "string" }));
    let streams =
        bundle_of(&json!({ MAIN: main, "talk.graph.json": talk })).outline(MAIN).unwrap().streams;
    let seen = Vec::from_iter(streams.iter().map(|it| (&*it.from, &*it.to, it.delivery)));
    let (streams, gathered) = (Delivery::Streams, Delivery::Gathered);
    assert_eq!(
        seen,
        [
            ("keep", "end", gathered),
            ("pass", "count", gathered),
            ("pass", "keep", streams),
            ("talk", "pass", streams)
        ]
    );
}

#[tokio::test]
async fn pasting_brings_types_and_state_and_keeps_clashing_names_apart() {
    let source = graph(json!({
        "types": {
            "Item": record(json!({ "price": "number" })),
            "Cart": record(json!({ "item": "Item" })),
            "Totals": record(json!({ "sum": "number", "other": "Unused" })),
            "Unused": { "type": "string" },
        },
        "state": { "type": "Totals", "initial": { "sum": 5, "other": "" } },
        "nodes": {
            "n": { "kind": "transform", "input": "Cart", "expr": "input.item.price + state.sum" },
            "twice": { "kind": "transform", "expr": "nodes.n * 2" },
            "left": { "kind": "passthrough" },
        },
        "edges": ["start>n", "n>twice", "twice>left"],
        "notes": { "1": { "text": "Mind the tax" } },
        "layout": { "n": [10, 20], "twice": [10, 120], "notes/1": [300, 20] },
    }));
    let selected = Selected {
        nodes: vec!["n".into(), "twice".into(), "start".into()],
        notes: vec!["1".into()],
    };
    let mut target = single(json!({ "kind": "transform", "expr": "{'item': {'price': input}}" }));
    target["types"] = json!({ "Item": { "type": "string" } });
    target["notes"] = json!({ "1": { "text": "Mine" } });

    let pasted = edited(
        &target,
        json!([
            { "type": "paste", "text": document(&source).copy(&selected).canonical(), "position": HERE() },
            { "type": "reconnect", "wire": { "type": "edge", "from": "n", "to": "end" }, "from": "n", "to": "n_2" },
            { "type": "connect", "from": "twice", "to": "end" },
        ]),
    );
    assert_eq!(
        Vec::from_iter(pasted["types"].as_object().unwrap().keys()),
        ["Cart", "Item", "Item2"]
    );
    assert_eq!(pasted["state"], json!({ "initial": { "sum": 5 } }));
    assert_eq!(
        pasted["layout"],
        json!({ "n_2": [100, 50], "twice": [100, 150], "notes/2": [390, 50] })
    );
    assert_eq!(run(&pasted, json!(1)).await.unwrap(), 12);
}

#[test]
fn a_duplicate_shares_its_original_s_types_and_state() {
    let file = edited(
        &mismatched(),
        json!([{ "type": "duplicate", "selection": { "nodes": ["n"], "notes": [] } }]),
    );
    assert_eq!(file["nodes"]["n_2"], file["nodes"]["n"]);
    assert_eq!((&file["types"], &file["state"]), (&mismatched()["types"], &Json::Null));
}

#[test]
fn moving_a_note_touches_only_the_layout() {
    let noted =
        edited(&sign(), json!([{ "type": "add_note", "text": "One\ntwo", "position": HERE() }]));
    let mut moved =
        edited(&noted, json!([{ "type": "move_note", "id": "1", "position": { "x": 1, "y": 2 } }]));
    let note = &bundle(&moved).outline(MAIN).unwrap().notes[0];
    assert_eq!((&*note.text, note.position.unwrap().y), ("One\ntwo", 2.0));
    moved["layout"] = noted["layout"].clone();
    assert_eq!(moved, noted);
    assert_eq!(
        document(&edited(&noted, json!([{ "type": "delete_note", "id": "1" }]))),
        document(&sign())
    );
}

#[test]
fn a_type_is_inferred_from_a_sample() {
    let sample = json!({ "id": 7, "note": null, "tags": [], "lines": [{ "price": 1, "gift": true }, { "price": 2.5 }] });
    let file = edited(
        &sign(),
        json!([{ "type": "infer_type", "name": "Order", "sample": sample.to_string() }]),
    );
    let fields = json!({ "id": { "type": "integer" }, "note": {}, "tags": { "type": "array", "items": {} },
                         "lines": { "type": "array", "items": { "$ref": "#/types/Line" } } });
    let line = json!({ "price": { "type": "number" }, "gift": { "type": "boolean" } });
    assert_eq!(
        file["types"],
        json!({
            "Line": { "type": "object", "properties": line, "required": ["price"] },
            "Order": { "type": "object", "properties": fields, "required": ["id", "tags", "lines"] },
        })
    );
}

#[test]
fn mermaid_keeps_names_and_conditions_as_labels() {
    let file =
        edited(&sign(), json!([{ "type": "rename_node", "name": "up", "to": "\"]; click <b>" }]));
    let expected = r##"flowchart TD
  entry(["start"])
  n1["#34;#93;#59; click #60;b#62;<br>(transform)"]
  n2["down<br>(transform)"]
  exit(["end"])
  n1 --> exit
  n2 --> exit
  entry -.->|"output #62; 0"| n1
  entry -.->|"else"| n2
"##;
    assert_eq!(bundle(&file).outline(MAIN).unwrap().mermaid(), expected);
}

#[tokio::test]
async fn a_lone_case_on_the_only_path_is_offered_an_else() {
    let mut file = graph(json!({
        "nodes": { "up": { "kind": "transform", "expr": "'up'" } },
        "edges": ["up>end"],
        "branches": [{ "from": "start", "cases": [{ "when": "output > 0", "to": "up" }] }],
    }));
    run(&file, json!(-1)).await.unwrap_err();
    assert_eq!(run(&fixed(&file, "Otherwise go to `end`"), json!(-1)).await.unwrap(), -1);

    file["edges"] = json!([{ "from": "start", "to": "end" }, { "from": "up", "to": "end" }]);
    assert!(problems(&file).iter().all(|problem| !problem.message.contains("no else")));
}

#[test]
fn a_new_query_is_mended_fix_by_fix() {
    let query = json!({
        "kind": "sql", "connection": "", "result": "optional", "output": "Order",
        "query": "SELECT amount FROM orders WHERE id = :id",
    });
    let mut file = graph(json!({
        "types": { "Order": record(json!({ "amount": "integer" })), "Request": record(json!({ "id": "string" })) },
        "input": "Request",
        "nodes": { "ask": { "kind": "ask", "question": "Look?", "output": "boolean" }, "read": query },
        "edges": ["start>ask", "ask>read", "read>end"],
    }));
    let advice = "add a database to the workspace's connections, and name it here";
    assert!(problems(&file).iter().any(|problem| problem.message == advice));

    let (kind, shop) = (superstep_connect::ConnectionKind::Database, json!({ "path": "shop.db" }));
    let connections = Connections::default().with(kind, "shop", &shop).unwrap();
    for label in ["Use `shop`", "Use `start.id`", "Give `Order` or null"] {
        let mut fixes = bundle(&file).check(&connections).into_iter().flat_map(|it| it.fixes);
        file = edited(&file, json!(fixes.find(|fix| fix.label == label).expect(label).edits));
    }
    assert_eq!(bundle(&file).check(&connections), []);
    assert_eq!(file["nodes"]["read"]["output"], "MaybeOrder");
}
