use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_connect::Script;
use superstep_core::{ErrorKind, Json, Result};
use superstep_graph::{Control, Graph};

use crate::{Run, assert_fails_with};

async fn run(script: Script, input: Json) -> Result<Json> {
    Run::of(script.node()?).output(input).await
}

async fn eval(code: &str) -> Result<Json> {
    run(Script::new(code), Json::Null).await
}

#[tokio::test]
async fn it_sees_input_and_state_and_changes_neither() {
    let mut graph = Graph::<Json, Json, Json>::with_state("test", || json!({ "rate": 2 }));
    let code = "const total = input.cents * state.rate; state.rate = 0; return { cents: total };";
    let first = graph.add("first", Script::new(code).node::<Json, Json>().unwrap());
    let second = graph.add("second", Script::new(code).node::<Json, Json>().unwrap());
    graph.edge(graph.start(), first);
    graph.edge(first, second);
    graph.edge(second, graph.end());
    let output = graph.compile().unwrap().invoke(json!({ "cents": 5 })).await;
    assert_eq!(output.unwrap(), json!({ "cents": 20 }));
}

#[tokio::test]
async fn runs_share_nothing_and_reach_nothing() {
    let code = "globalThis.runs = (globalThis.runs ?? 0) + 1; return runs";
    let flow = Run::of(Script::new(code).node().unwrap()).flow;
    for _ in 0..2 {
        assert_eq!(flow.invoke(Json::Null).await.unwrap(), 1);
    }
    let names = "['require', 'process', 'fetch', 'std', 'os', 'setTimeout', 'XMLHttpRequest']";
    assert_eq!(
        eval(&format!("return {names}.filter(n => n in globalThis)")).await.unwrap(),
        json!([])
    );
    assert_fails_with(eval("return import('os')").await, "is a Promise");
    assert_fails_with(eval("import os from 'os'").await, "line 1: SyntaxError");
}

#[test]
fn a_check_finds_the_line_and_runs_nothing() {
    let problems = Script::new("const a = 1;\r\nconst b = (;\r\nreturn a;").problems();
    assert_eq!(problems[0].field, "code");
    assert!(problems[0].message.starts_with("line 2: SyntaxError"), "{problems:?}");
    assert!(Script::new("if (input) {\nreturn 1").problems()[0].message.starts_with("line 2: "));
    assert_eq!(Script::new("} for (;;) {} function rest() {").problems(), []);
    assert_eq!(Script::new("return 1 // done").memory_mb(0).problems().len(), 1);
    assert_eq!(Script::new(format!("return {}", "(".repeat(200_000))).problems().len(), 1);
}

#[tokio::test]
async fn errors_say_where() {
    assert_fails_with(eval("let a;\n\nreturn input.total").await, "line 3: TypeError");
    assert_fails_with(eval("\nthrow new Error('no stock')").await, "line 2: Error: no stock");
    assert_fails_with(eval("throw { code: 7 }").await, r#"the script threw {"code":7}"#);
    assert_fails_with(eval("totl = 1").await, "totl is not defined");
}

#[tokio::test]
async fn what_json_would_lose_is_an_error() {
    for (code, expected) in [
        ("1 + 1", "`result` is undefined: end the script with `return`"),
        ("return { lines: [{ total: undefined }] }", "`result.lines[0].total` is undefined"),
        ("return [0 / 0]", "`result[0]` is NaN"),
        ("return new Map([[1, 2]])", "is a JavaScript Map"),
        ("return { f() {} }", "is a JavaScript function"),
        ("const a = {}; a.a = a; return a", "holds itself"),
        ("return '😀'.slice(0, 1)", "half of a character"),
    ] {
        assert_fails_with(eval(code).await, expected);
    }
    let kept = eval("return [new Date(0), 6 / 2, 0.5, -0, 6.02e23]").await.unwrap();
    assert_eq!(kept, json!(["1970-01-01T00:00:00.000Z", 3, 0.5, 0, 6.02e23]));
}

#[tokio::test]
async fn large_integers_are_exact_or_an_error() {
    let big = json!(9_007_199_254_740_993_u64);
    let sum = run(Script::new("return input + 2n"), big.clone()).await;
    assert_eq!(sum.unwrap(), json!(9_007_199_254_740_995_u64));
    assert_fails_with(run(Script::new("return input + 2"), big.clone()).await, "TypeError");
    assert_fails_with(run(Script::new("return Number(input)"), big).await, "may have been rounded");
    assert_fails_with(eval("return 94906267 * 94906267").await, "may have been rounded");
    assert_fails_with(eval("return 2n ** 64n").await, "beyond 64 bits");
}

#[tokio::test]
async fn each_limit_has_its_own_error() {
    let brief = |code| run(Script::new(code).timeout(Duration::from_millis(100)), Json::Null);
    for code in ["for (;;) try { for (;;); } catch {}", "/(a+)+b/.test('a'.repeat(60))"] {
        assert_eq!(brief(code).await.unwrap_err().kind(), ErrorKind::Timeout);
    }
    let patient = |code| Script::new(code).memory_mb(2).timeout(Duration::from_secs(60));
    for code in [
        "const all = []; for (;;) all.push({ n: all.length })",
        "let list = null; for (;;) list = { list }",
        "return 'x'.repeat(1 << 24).split('')",
        "let a = 1; for (let n = 0; n < 60; n++) a = [a, a]; return a",
    ] {
        assert_fails_with(run(patient(code), Json::Null).await, "more than 2 MiB of memory");
    }
    assert_fails_with(run(patient("return 1"), json!("x".repeat(3 << 20))).await, "2 MiB");
    assert_fails_with(eval("const f = () => f() + 1; return f()").await, "ran out of stack");
    assert_eq!(eval("const f = n => n && f(n - 1) + 1; return f(1000)").await.unwrap(), 1000);
}

/// The input is dropped only when the script's thread is done with it.
#[tokio::test]
async fn a_cancel_stops_it_and_it_never_blocks_the_runtime() {
    let script = Script::new("for (;;);").timeout(Duration::from_secs(3600));
    let mut graph = Graph::<std::sync::Arc<String>, Json>::new("test");
    let node = graph.add("spin", script.node::<std::sync::Arc<String>, Json>().unwrap());
    graph.edge(graph.start(), node);
    graph.edge(node, graph.end());
    let (input, control) = (std::sync::Arc::new(String::new()), Control::new());
    let running = graph.compile().unwrap().call().control(control.clone()).invoke(input.clone());
    let cancel = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        control.cancel();
    };
    assert_eq!(tokio::join!(running, cancel).0.unwrap_err().kind(), ErrorKind::Cancelled);
    crate::eventually(|| std::sync::Arc::strong_count(&input) == 1).await;
}

fn any_json() -> impl Strategy<Value = Json> {
    let key =
        prop_oneof![".{0,4}", Just("__proto__".to_owned()), Just("toJSON".to_owned())].boxed();
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<u64>().prop_map(Json::from),
        any::<i32>().prop_map(|n| Json::from(f64::from(n) + 0.1)),
        any::<String>().prop_map(|text| Json::from(text + "\0")),
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::vec((key.clone(), inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_json_passes_through_unchanged(json in any_json()) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let output = runtime.block_on(run(Script::new("return input"), json.clone()));
        prop_assert_eq!(output.unwrap(), json);
    }
}
