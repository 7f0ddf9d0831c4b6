//! What the generated files say.

use std::fs;

use serde_json::json;
use superstep::{Connections, Json};
use superstep_file::{Bundle, Document};

use crate::{EVERY_KIND, REFUND, Source, in_crate};

fn chain(nodes: Json, more: Json) -> Source {
    let names = ["start"].into_iter().chain(nodes.as_object().unwrap().keys().map(String::as_str));
    let names = Vec::from_iter(names.chain(["end"]));
    let edges =
        Vec::from_iter(names.windows(2).map(|ends| json!({ "from": ends[0], "to": ends[1] })));
    let mut file = json!({ "version": 1, "name": "g", "nodes": nodes, "edges": edges });
    file.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Source::of(&file)
}

#[test]
fn the_same_graph_gives_the_same_bytes_however_it_is_spelled() {
    for graph in [REFUND, EVERY_KIND] {
        let source = Source::open(graph);
        let bundle = Bundle::read(source.bundle.root(), |file| {
            let canonical = Document::parse(file, &fs::read_to_string(file)?).unwrap().canonical();
            let mut json: Json = serde_json::from_str(&canonical)?;
            if let Some(Json::Object(types)) = json.get_mut("types") {
                *types = std::mem::take(types).into_iter().rev().collect();
            }
            Ok(format!("\u{feff}{json:#}").replace('\n', "\r\n"))
        });
        assert_eq!(source.generate(), Source { bundle, ..source }.generate());
    }
}

#[test]
fn the_refund_flow_is_typed_rust_with_its_texts_in_files() {
    let source = Source::open(REFUND);
    let (generated, module) = (source.generate(), source.file("src/refund_risk.rs"));
    assert_eq!(generated.untranslated, []);
    assert!(module.contains("Result<Graph<RefundRequest, RefundOutcome, Case>>"));
    assert!(module.contains("*output == Verdict::HighRisk"), "{module}");
    assert!(
        source
            .file("src/types.rs")
            .contains("pub struct RefundRequest {\n    pub order_id: String,")
    );
    assert!(source.file("src/refund_risk/refund.sql").starts_with("INSERT INTO refunds"));
    assert_eq!(
        source.file("seeds/shop.sql"),
        fs::read_to_string(in_crate("../../graphs/shop.sql")).unwrap()
    );
    assert!(
        source
            .file("Cargo.toml")
            .contains(r#"default-features = false, features = ["scripted", "sql", "sqlite"]"#)
    );
    assert!(
        !source.file("superstep.json").contains("library"),
        "a connection that it does not use"
    );
    assert!(generated.files.iter().all(|file| !file.text.contains(r#""edges""#)));
}

#[test]
fn inferred_records_are_structs_and_mappings_are_closures() {
    let pair = json!({ "type": "object", "properties": { "a": { "type": "integer" } }, "required": ["a"] });
    let edges = json!([{ "from": "start", "to": "n", "map": { "first": "a" } }, { "from": "n", "to": "end" }]);
    let nodes =
        json!({ "n": { "kind": "transform", "expr": "input.first * 2", "output": "integer" } });
    let source =
        chain(nodes, json!({ "types": { "Pair": pair }, "input": "Pair", "edges": edges }));
    let module = source.file("src/g.rs");
    assert!(module.contains(r#".map_with("first", |output| output.a)"#), "{module}");
    assert!(module.contains("fn n(input: NInput, _: &Ctx) -> Result<i64>"), "{module}");
    assert!(!module.contains("Json") && !source.file("src/types.rs").contains(": Json"));
    assert!(source.file("Cargo.toml").contains(r#"features = ["sqlite"] }"#), "no interpreter");
}

#[test]
fn what_stays_jinja_is_listed_with_its_reason() {
    let nodes = json!({
        "a": { "kind": "transform", "expr": "input | title", "output": "string" },
        "b": { "kind": "passthrough", "set": { "n": "state.n * 2", "last": "output" } },
    });
    let source =
        chain(nodes, json!({ "input": "string", "state": { "initial": { "n": 0, "last": "" } } }));
    let left = source.generate().untranslated;
    let places = Vec::from_iter(left.iter().map(|it| format!("{} {}", it.node, it.field)));
    assert_eq!(places, ["a expr", "b set.last", "b set.n"]);
    assert!(left[0].reason.contains("`title`") && left[2].reason.contains("`any`"), "{left:?}");
    assert!(source.file("README.md").contains("    a, expr: `title`"));
    assert!(source.file("src/g.rs").contains(r#"Expr::new("input | title")"#));
}

#[test]
fn lists_are_iterated_and_messages_kept_in_rust() {
    let line = json!({ "type": "object", "properties": { "count": { "type": "integer" } }, "required": ["count"] });
    let memory = json!({ "type": "object", "properties": { "talk": { "type": "array", "items": { "$ref": "#/types/Message" } } }, "required": ["talk"] });
    let nodes = json!({
        "many": { "kind": "transform", "expr": "input | selectattr('count', 'gt', 1) | list | length" },
        "say": { "kind": "model", "prompt": "{{ input }}", "append": { "talk": "output" } },
        "more": { "kind": "passthrough", "set": { "talk": "state.talk + [output]" } },
    });
    let source = chain(
        nodes,
        json!({
            "types": { "Line": line, "Memory": memory }, "input": "Line[]",
            "state": { "type": "Memory", "initial": { "talk": [] } },
        }),
    );
    let source = Source { connections: Source::open(REFUND).connections, ..source };
    assert_eq!(source.generate().untranslated, []);
    let module = source.file("src/g.rs");
    assert!(module.contains("input.iter().filter(|item| item.count > 1).count()"), "{module}");
}

#[test]
fn names_suit_cargo_and_windows() {
    let nodes = json!({ "aux": { "kind": "script", "code": "return 1;" } });
    let source = chain(nodes, json!({ "name": "match" }));
    assert!(source.file("Cargo.toml").contains(r#"name = "graph-match""#));
    assert_eq!(source.file("src/match_/aux_2.js"), "return 1;");
}

#[test]
fn the_readme_names_a_database_that_stays_behind() {
    let readme = |graph| Source::open(graph).file("README.md");
    assert!(
        readme("../../graphs/policy-answer.graph.json").ends_with("your data:\n\n    library\n")
    );
    assert!(!readme(REFUND).contains("databases were"), "its seed comes along");
}

#[test]
fn secrets_come_from_the_environment() {
    let headers = json!({ "Authorization": { "keychain": "shop", "prefix": "Bearer " }, "X-Key": { "env": "SHOP_SECRET" } });
    let settings = json!({ "version": 1, "http": { "shop": { "base_url": "https://shop.example", "headers": headers } } });
    let connections = Connections::parse(&settings.to_string(), "superstep.json").unwrap();
    let nodes = json!({ "n": { "kind": "http", "connection": "shop", "url": "/" } });
    let source = Source { connections, ..chain(nodes, json!({})) };
    let written: Json = serde_json::from_str(&source.file("superstep.json")).unwrap();
    let expected = json!({ "env": "SHOP_SECRET_2", "prefix": "Bearer " });
    assert_eq!(written["http"]["shop"]["headers"]["Authorization"], expected);
    assert!(source.file("README.md").contains("    SHOP_SECRET\n    SHOP_SECRET_2\n"));
}

#[test]
fn each_case_that_needs_no_live_model_is_a_test() {
    let cases = json!({ "version": 1, "cases": [{ "name": "fn" }, { "name": "订单 \"1\"" }, { "name": "real", "live": true }] });
    let source = Source { cases: Some(cases.to_string()), ..Source::open(REFUND) };
    let tests = source.file("tests/cases.rs");
    assert_eq!(tests.matches("#[tokio::test]").count(), 2, "{tests}");
    assert!(
        tests.contains("async fn fn_()") && tests.contains(r#"replay("订单 \"1\"")"#),
        "{tests}"
    );
}
