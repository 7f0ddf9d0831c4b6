//! The Tests panel's commands.

use std::fs;

use serde_json::json;
use superstep_studio::{CaseResult, Pace, RunEdit, TestFileView};

use crate::driving::{chain, counter, inside};
use crate::window::{Window, text};

const TESTS: &str = "g.test.json";

impl Window {
    fn own_tests(&self) -> TestFileView {
        self.studio.list_tests().unwrap().into_iter().find(|view| view.file == TESTS).unwrap()
    }

    async fn run_case(&self, name: &str) -> CaseResult {
        self.studio.run_test(TESTS, name, false).await.unwrap()
    }
}

#[tokio::test]
async fn a_case_repeats_edits_made_inside_a_subgraph_and_to_an_input() {
    let mut graph = json!({ "edges": chain(&["sub", "double"]) });
    graph["nodes"] = json!({
        "sub": { "kind": "subgraph", "graph": "counter.graph.json" },
        "double": { "kind": "transform", "expr": "input * 2" },
    });
    let window = Window::showing(graph);
    window.put_graph("counter", counter());
    let five = text(&json!(5));
    let id = window.studio.start_run("g.graph.json", &five, Vec::new(), Pace::StepIn);
    let mut run = window.stopped(&id.await.unwrap()).await;
    for _ in 0..3 {
        run = window.go_on(&run, Pace::StepIn).await;
    }
    let state =
        RunEdit::State { place: inside("sub", &[]), value: text(&json!({ "n": 20, "log": [] })) };
    window.studio.edit_run(run.id(), state).await.unwrap();
    run = window.go_on(&run, Pace::StepOut).await;
    let (place, value) = (inside("", &[]), text(&json!(50)));
    let input = RunEdit::Input { place, to: "double".into(), from: "sub".into(), value };
    window.studio.edit_run(run.id(), input).await.unwrap();
    assert_eq!(window.go_on(&run, Pace::Run).await.output(), 100);

    let asserts = vec!["nodes.sub == 21 and output == 100".to_owned()];
    window.studio.save_as_test(run.id(), "edited", asserts).await.unwrap();
    let result = window.run_case("edited").await;
    assert!(result.passed, "{result:?}");
}

#[tokio::test]
async fn cases_are_listed_changed_and_deleted_and_a_broken_file_is_left_alone() {
    let window = Window::showing(counter());
    let run = window.run(json!(2), json!([])).await;
    for name in ["first", "second"] {
        assert_eq!(
            window.studio.save_as_test(run.id(), name, Vec::new()).await.unwrap().file,
            TESTS
        );
    }
    assert!(window.studio.set_test_asserts(TESTS, "first", vec!["state.n ==".into()]).is_err());
    window.studio.set_test_asserts(TESTS, "first", vec!["state.n == 3".into()]).unwrap();
    assert!(window.run_case("first").await.failure.unwrap().message.contains("is false"));
    window.studio.delete_test(TESTS, "second").unwrap();
    let [case] = &window.own_tests().cases[..] else { panic!("one case") };
    assert_eq!((&*case.name, &*case.asserts[0]), ("first", "state.n == 3"));
    for outside in ["../g.test.json", "superstep.json"] {
        assert!(window.studio.delete_test(outside, "first").is_err());
    }

    fs::write(window.path(TESTS), "{ half").unwrap();
    assert!(window.own_tests().error.is_some());
    assert!(window.studio.save_as_test(run.id(), "third", Vec::new()).await.is_err());
    assert_eq!(fs::read_to_string(window.path(TESTS)).unwrap(), "{ half");
}

#[tokio::test]
async fn a_case_asks_for_trust_as_a_run_does() {
    let window = Window::first_launch();
    window.write_one_node_graph(
        json!({ "kind": "http", "method": "GET", "url": "https://shop.example/" }),
    );
    let tests = json!({ "version": 1, "cases": [{ "name": "any" }] });
    fs::write(window.path(TESTS), tests.to_string()).unwrap();
    let refusal = window.studio.run_test(TESTS, "any", false).await.unwrap_err();
    assert!(refusal.consent.is_some(), "{refusal}");
}
