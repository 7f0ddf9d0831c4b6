//! Exit 2: the reason goes to standard error, and nothing stored changes.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, WITH_COUPON, discount};

#[test]
fn a_bad_graph_is_refused_by_file_line_node_and_field() {
    let mut graph = discount();
    graph["nodes"]["reduced"]["expr"] = json!("state.total *");
    graph["edges"][0]["to"] = json!("noet");
    let sandbox = Sandbox::with(graph);
    let text = fs::read_to_string(sandbox.path("g.graph.json")).unwrap();
    let line = text.lines().position(|line| line.contains("state.total *")).unwrap() + 1;
    let mentions = [&format!("g.graph.json:{line}:"), "`reduced`", "`expr`", "noet"];

    sandbox.human(&["check", "g.graph.json"]).assert_refused(&mentions);
    sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON]).assert_refused(&mentions);
    sandbox.human(&["export", "g.graph.json", "--out", "out"]).assert_refused(&mentions);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1, "nothing was written");
}

#[test]
fn a_bad_input_is_refused_by_file_and_field() {
    let sandbox = Sandbox::with(discount());
    let run = |input| sandbox.json(&["run", "g.graph.json", "--input", input]);
    run(r#"{"total": "lots"}"#).assert_refused(&["g.graph.json", "total"]);
    run(r#"{"total": 1, "cupon": "X"}"#).assert_refused(&["g.graph.json", "cupon"]);
    run("{}").assert_refused(&["g.graph.json", "total"]);
    run("{total: 1}").assert_refused(&["--input", "not valid JSON"]);
    run("@missing.json").assert_refused(&["missing.json"]);
    sandbox.json(&["run", "g.graph.json"]).assert_refused(&["--input"]);
    sandbox.json(&["run", "g.graph.json", "--sample", "big"]).assert_refused(&["`big`"]);
    let misspelt = ["run", "g.graph.json", "--input", WITH_COUPON, "--break-before", "reduce"];
    sandbox.json(&misspelt).assert_refused(&["g.graph.json", "`reduce`"]);
    assert_eq!(sandbox.stored(), [""; 0]);
}

#[test]
fn a_bad_resume_is_refused_and_the_run_still_takes_a_good_one() {
    let sandbox = Sandbox::with(discount());
    let waiting = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "r"]);
    let good = format!("{}=25", waiting.interrupt()["id"].as_str().unwrap());
    let before = sandbox.stored();

    sandbox.answer(&waiting, json!("half")).assert_refused(&["g.graph.json", "`percent`"]);
    let resume = |more: &[&str]| sandbox.json(&[&["resume", "r"], more].concat());
    resume(&["--answer", "nobody=25"]).assert_refused(&["nobody"]);
    resume(&["--answer", "25"]).assert_refused(&["TARGET=JSON"]);
    resume(&["--answer", &good, "--answer", &good]).assert_refused(&["twice"]);
    resume(&["--answer", &good, "--state", r#"{"total": "x"}"#])
        .assert_refused(&["g.graph.json", "total"]);
    resume(&["--answer", &good, "--state", r#"{"totl": 1}"#]).assert_refused(&["totl"]);
    resume(&["--state", r#"{"total": 1}"#, "--answer", "nobody=25"]).assert_refused(&["nobody"]);
    resume(&["--break-before", "nowhere"]).assert_refused(&["nowhere"]);

    assert_eq!(sandbox.stored(), before);
    assert_eq!(resume(&["--answer", &good]).output().as_f64(), Some(60.0));
}

#[test]
fn unknown_finished_and_reused_runs_are_refused() {
    let sandbox = Sandbox::with(discount());
    sandbox.json(&["resume", "r"]).assert_refused(&["`r`"]);
    let run = ["run", "g.graph.json", "--input", r#"{"total": 5}"#, "--run-id", "r"];
    assert_eq!(sandbox.json(&run).output().as_f64(), Some(5.0));
    let before = sandbox.stored();

    sandbox.json(&run).assert_refused(&["`r`"]);
    sandbox.json(&["resume", "r"]).assert_refused(&["`r`"]);
    for command in ["resume", "show", "trace"] {
        sandbox.json(&[command, "other"]).assert_refused(&["`other`"]);
    }
    assert_eq!(sandbox.stored(), before);
}

#[test]
fn broken_settings_are_refused_by_file_and_line() {
    let sandbox = Sandbox::with(discount());
    fs::write(sandbox.path("superstep.json"), "{\n \"version\": 1,\n \"modles\": {}\n}").unwrap();
    let mentions = ["superstep.json:3", "modles"];
    sandbox.human(&["check", "g.graph.json"]).assert_refused(&mentions);
    sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON]).assert_refused(&mentions);
}

#[test]
fn a_file_that_is_not_a_run_database_is_left_alone() {
    let sandbox = Sandbox::with(discount());
    let shop = rusqlite::Connection::open(sandbox.path("shop.db")).unwrap();
    shop.execute_batch("CREATE TABLE orders (id)").unwrap();
    for file in ["shop.db", "g.graph.json"] {
        let before = fs::read(sandbox.path(file)).unwrap();
        sandbox.json(&["runs", "--db", file]).assert_refused(&[file]);
        let run = ["run", "g.graph.json", "--input", WITH_COUPON, "--db", file];
        sandbox.json(&run).assert_refused(&[file]);
        assert_eq!(fs::read(sandbox.path(file)).unwrap(), before);
    }
}

#[test]
fn a_repeated_key_in_an_input_is_refused() {
    let input = r#"[{"total": 1, "total": 100}]"#;
    let ran = Sandbox::with(discount()).json(&["run", "g.graph.json", "--input", input]);
    ran.assert_refused(&["--input", "`total` is given twice"]);
}
