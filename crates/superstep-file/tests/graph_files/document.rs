//! Reading and saving.

use serde_json::json;
use superstep_core::Json;
use superstep_file::Document;

use crate::{MAIN, document, graph};

const CANONICAL: &str = r#"{
  "version": 1,
  "name": "discount",
  "mode": "pregel",
  "types": {
    "Order": {
      "type": "object",
      "properties": { "total": { "type": "number" }, "coupon": { "type": "string" } },
      "required": ["total"]
    }
  },
  "input": "Order",
  "state": { "initial": { "total": 0 } },
  "nodes": {
    "note": { "kind": "passthrough", "set": { "a": "1", "total": "input.total" } },
    "ask": {
      "kind": "ask",
      "question": [
        "Percent off",
        "{{ input.total }}?"
      ],
      "output": "integer"
    }
  },
  "edges": [
    { "from": "start", "to": "note" },
    { "from": "ask", "to": "end" }
  ],
  "branches": [
    { "from": "note", "cases": [{ "when": "output.coupon", "to": "ask" }], "else": "end" }
  ],
  "layout": {
    "start": [0, 0],
    "note": [200, 80]
  }
}
"#;

fn saved(text: &str) -> String {
    Document::parse(MAIN, text).unwrap().canonical()
}

#[test]
fn a_canonical_file_saves_unchanged() {
    assert_eq!(saved(CANONICAL), CANONICAL);
}

#[test]
fn the_same_graph_in_any_spelling_saves_as_the_same_bytes() {
    fn reverse_keys(value: &mut Json, keep_order: bool) {
        if let Json::Object(object) = value {
            object.iter_mut().for_each(|(key, inner)| {
                reverse_keys(inner, key == "nodes" || key == "properties")
            });
            if !keep_order {
                *object = std::mem::take(object).into_iter().rev().collect();
            }
        }
        value.as_array_mut().into_iter().flatten().for_each(|item| reverse_keys(item, false));
    }
    let mut file: Json = serde_json::from_str(CANONICAL).unwrap();
    reverse_keys(&mut file, false);
    file.as_object_mut().unwrap().shift_remove("mode");
    file["interrupt_before"] = json!([]);
    file["branches"][0]["multi"] = json!(false);
    file["nodes"]["ask"]["question"] = json!("Percent off\n{{ input.total }}?");
    assert_eq!(saved(&format!("\u{feff}{file:#}").replace('\n', "\r\n")), CANONICAL);
}

#[test]
fn an_invalid_graph_keeps_everything_when_saved() {
    let file = json!({ "mode": "dag", "nodes": { "a": { "kind": "future", "big": u64::MAX }, "b": 7 }, "edges": "none", "extra": [null] });
    assert_eq!(serde_json::from_str::<Json>(&document(&file).canonical()).unwrap(), file);
}

#[test]
fn a_syntax_error_has_its_line_and_column() {
    let problem = Document::parse(MAIN, "{\n  \"name\": \"é\" \"x\"\n}").unwrap_err();
    assert_eq!(
        problem.to_string(),
        "main.graph.json:2:15: error: not valid JSON: expected `,` or `}`"
    );
}

#[test]
fn a_merge_marker_is_named() {
    let problem = Document::parse(MAIN, "{\n<<<<<<< HEAD\n}").unwrap_err();
    assert!(problem.message.contains("merge conflict") && problem.line == Some(2), "{problem}");
}

#[test]
fn a_repeated_key_is_refused_rather_than_dropped() {
    let problem = Document::parse(MAIN, "{\"nodes\": {\n\"a\": {},\n\"a\": {}}}").unwrap_err();
    assert!(problem.message.contains("`a` is given twice") && problem.line == Some(3), "{problem}");
}

#[test]
fn text_that_is_no_graph_is_refused() {
    for text in ["", "[]", "null", &"[".repeat(10_000)] {
        assert!(Document::parse(MAIN, text).is_err());
    }
}

#[test]
fn a_blank_graph_is_valid() {
    assert_eq!(Document::blank("main"), document(&graph(json!({ "edges": ["start>end"] }))));
}
