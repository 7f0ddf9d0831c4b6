//! Whatever a file holds, loading and saving it keeps it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_core::Json;
use superstep_file::{Document, kinds};

use crate::{MAIN, bundle, graph};

/// Any JSON, whose keys are often ones that mean something in a graph file.
fn any_value() -> impl Strategy<Value = Json> {
    let known = "kind expr prompt set static tools node type properties from to cases when else multi text initial";
    let key = prop_oneof![3 => prop::sample::select(Vec::from_iter(known.split(' ').map(String::from))), 1 => ".{0,4}"];
    let leaf = prop_oneof![
        prop::sample::select(vec![json!(null), json!(false), json!(u64::MAX), json!("a\nb\r\n")]),
        prop::sample::select(kinds()).prop_map(|kind| json!(kind.name)),
        any::<i64>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        "(?s).{0,60}".prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((key.clone(), inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn loading_and_saving_a_saved_file_gives_the_same_bytes(
        sections in prop::collection::vec((prop::sample::select(vec!["mode", "types", "state", "nodes", "edges", "branches", "notes", "layout", "other"]), any_value()), 0..6),
    ) {
        let file = graph(Json::from_iter(sections));
        let saved = Document::parse(MAIN, &file.to_string()).unwrap().canonical();
        for text in [saved.clone(), format!("\u{feff}{}", saved.replace('\n', "\r\n"))] {
            prop_assert_eq!(&Document::parse(MAIN, &text).unwrap().canonical(), &saved);
        }
    }

    #[test]
    fn saving_keeps_the_graph_and_the_user_s_data(sample in any_value(), constant in any_value(), text in "(?s)[^{]{0,80}") {
        let node = json!({ "kind": "ask", "question": text, "static": { "x": constant } });
        let file = graph(json!({ "nodes": { "n": node }, "edges": ["start>n", "n>end"], "samples": { "One": sample } }));
        let saved: Json = serde_json::from_str(&Document::parse(MAIN, &file.to_string()).unwrap().canonical()).unwrap();
        prop_assert_eq!(&saved["samples"]["One"], &sample);
        prop_assert_eq!(&saved["nodes"]["n"]["static"]["x"], &constant);
        prop_assert_eq!(bundle(&saved).outline(MAIN), bundle(&file).outline(MAIN));
    }
}
