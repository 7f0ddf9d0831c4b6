//! `check`, `fmt` and `export`, and files as people save them.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, chain, discount};

#[test]
fn files_saved_on_windows_give_the_same_result() {
    let sandbox = Sandbox::with(discount());
    sandbox.write("input.json", &json!({ "total": 5 }));
    sandbox.write("superstep.json", &json!({ "version": 1 }));
    for file in ["g.graph.json", "input.json", "superstep.json"].map(|file| sandbox.path(file)) {
        let text = fs::read_to_string(&file).unwrap().replace('\n', "\r\n");
        fs::write(file, format!("\u{feff}{text}")).unwrap();
    }
    assert_eq!(sandbox.human(&["check", "g.graph.json"]).code, Some(0));
    assert_eq!(sandbox.json(&["run", "g.graph.json", "--input", "@input.json"]).output(), 5);
}

#[test]
fn a_misspelt_key_in_a_test_file_gets_its_line_and_a_suggestion() {
    let sandbox = Sandbox::with(discount());
    sandbox.write("g.test.json", &json!({ "version": 1, "cases": [{ "inptu": 1 }] }));
    let said = sandbox.human(&["test"]).stdout;
    assert!(said.contains("line 5") && said.contains("did you mean `input`?"), "{said}");
}

#[test]
fn a_large_integer_survives_a_pause() {
    let nodes = json!({ "keep": { "kind": "passthrough" } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["keep"]) }));
    let run = ["run", "g.graph.json", "--input", "9007199254740993", "--break-before", "keep"];
    let id = sandbox.json(&run).run_id();
    assert_eq!(sandbox.json(&["resume", &id]).output(), json!(9_007_199_254_740_993_u64));
    let beyond = ["run", "g.graph.json", "--input", "18446744073709551616"];
    sandbox.json(&beyond).assert_refused(&["--input", "beyond 64 bits"]);
}

#[test]
fn fmt_settles_after_one_pass_and_keeps_the_graph() {
    let sandbox = Sandbox::with(discount());
    let before = sandbox.read("g.graph.json");
    assert_eq!(sandbox.human(&["fmt", "--check", "g.graph.json"]).code, Some(1));
    assert_eq!(sandbox.human(&["fmt", "g.graph.json"]).stdout, "formatted g.graph.json\n");
    assert_eq!(sandbox.human(&["fmt", "--check", "g.graph.json"]).code, Some(0));
    assert_eq!(sandbox.read("g.graph.json"), before);
}

#[test]
fn mermaid_and_schema_print_what_other_tools_read() {
    let sandbox = Sandbox::with(discount());
    assert!(sandbox.human(&["mermaid", "g.graph.json"]).stdout.contains("  entry --> n1\n"));
    assert_eq!(
        sandbox.human(&["schema"]).stdout,
        include_str!("../../../../docs/graph.schema.json")
    );
}

#[test]
fn fmt_changes_no_file_if_one_is_not_a_graph() {
    let sandbox = Sandbox::with(discount());
    fs::write(sandbox.path("merge.graph.json"), "{\n<<<<<<< HEAD\n}").unwrap();
    let before = fs::read(sandbox.path("g.graph.json")).unwrap();
    let both = ["fmt", "g.graph.json", "merge.graph.json"];
    sandbox.human(&both).assert_refused(&["merge.graph.json:2"]);
    sandbox.write("superstep.json", &json!({ "version": 1 }));
    sandbox.human(&["fmt", "g.graph.json", "superstep.json"]).assert_refused(&["superstep.json"]);
    assert_eq!(fs::read(sandbox.path("g.graph.json")).unwrap(), before);
}

#[test]
fn export_writes_a_crate_with_the_graph_s_types() {
    let sandbox = Sandbox::with(discount());
    let exported = sandbox.human(&["export", "g.graph.json", "--out", "out"]);
    assert_eq!(exported.code, Some(0), "{exported:#?}");
    assert!(sandbox.path("out/Cargo.toml").is_file());
    let sources = fs::read_dir(sandbox.path("out/src")).unwrap();
    let mut sources = sources.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    assert!(sources.any(|source| source.contains("pub struct Order")));
}
