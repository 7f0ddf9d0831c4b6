//! `export` to a folder that already has one, and graphs that only an export can run.

use std::fs;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox, chain, discount};

fn export(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.human(&[&["export", "g.graph.json", "--out", "out"], flags].concat())
}

#[test]
fn check_fails_until_the_crate_is_up_to_date_and_writes_nothing() {
    let sandbox = Sandbox::with(discount());
    assert_eq!(export(&sandbox, &["--check"]).code, Some(1));
    assert!(!sandbox.path("out").exists());
    assert_eq!(export(&sandbox, &[]).stdout, "exported out\n");
    assert_eq!(export(&sandbox, &["--check"]).code, Some(0));

    let mut changed = discount();
    changed["nodes"]["full"]["expr"] = json!("input.total + 1");
    changed["nodes"]["reduced"]["expr"] = json!("input ** 2");
    sandbox.write_graph("g", changed);
    let stale = export(&sandbox, &["--check"]);
    assert_eq!(stale.code, Some(1));
    assert!(stale.stdout.contains("+    (exact(input.total) + 1).json()"), "{}", stale.stdout);
    assert!(export(&sandbox, &[]).stdout.contains("node `reduced`, expr: `input ** 2`"));
    assert_eq!(export(&sandbox, &["--check"]).code, Some(0));
}

#[test]
fn check_gives_the_same_answer_on_a_machine_without_rustfmt() {
    let sandbox = Sandbox::with(discount());
    export(&sandbox, &[]);
    let check = || {
        let mut command = sandbox.command(&["export", "g.graph.json", "--out", "out", "--check"]);
        command.env("PATH", sandbox.outside()).output().unwrap().status.code()
    };
    assert_eq!(check(), Some(0));
    let mut changed = discount();
    changed["nodes"]["full"]["expr"] = json!("input.total + 1");
    sandbox.write_graph("g", changed);
    assert_eq!(check(), Some(1));
}

#[test]
fn an_edit_is_shown_and_kept() {
    let sandbox = Sandbox::with(discount());
    export(&sandbox, &[]);
    fs::write(sandbox.path("out/src/lib.rs"), "// mine\n").unwrap();
    export(&sandbox, &[]).assert_refused(&["src/lib.rs was edited", "-// mine", "--keep"]);
    assert_eq!(export(&sandbox, &["--keep", "src/lib.rs"]).code, Some(0));
    assert_eq!(fs::read_to_string(sandbox.path("out/src/lib.rs")).unwrap(), "// mine\n");
}

#[test]
fn a_rust_node_is_exported_but_not_run() {
    let node = json!({ "kind": "rust", "output": "integer", "pinned": 7 });
    let sandbox = Sandbox::with(json!({ "nodes": { "score": node }, "edges": chain(&["score"]) }));
    sandbox.human(&["run", "g.graph.json", "--input", "1"]).assert_refused(&["stand-in", "score"]);
    assert_eq!(export(&sandbox, &[]).code, Some(0));
    assert!(sandbox.path("out/src/g/score.rs").exists());
}
