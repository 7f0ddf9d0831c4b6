//! Looking at one superstep, editing it, and asking who wrote a field.

use serde_json::{Value, json};
use superstep_studio::{
    CaseOutcome, Evaluated, HeldStatus, Pace, Place, Price, RunEdit, RunStatus, SpanKind, Write,
    WriteKind, Writer,
};

use crate::driving::{chain, counter, inside, lines};
use crate::window::{REFUND, Window, text};

fn high_risk() -> Value {
    json!({ "order_id": "A-1003", "reason": "It never arrived." })
}

#[tokio::test]
async fn a_step_shows_its_changes_its_branch_s_values_and_what_waits_on_edges() {
    let (window, root) = (Window::first_launch(), Place::default());
    let run = window.run_file(REFUND, high_risk(), json!([])).await;
    let moment = window.moment(&run, Some(run.step_of("read_order")), &root).await;
    assert_eq!((moment.next, moment.editable), (vec!["assess".into()], false));
    let edge = &moment.edges[0];
    assert_eq!([&edge.from, &edge.to], ["read_order", "assess"]);
    assert_eq!(edge.value.preview, r#"{"status":"paid","amount":74900}"#);
    assert!(lines(&moment.changes).contains(&r#"reason: "" -> "It never arrived.""#.into()));
    let cases = &moment.branches[0].cases;
    let outcomes: Vec<_> = cases.iter().map(|case| case.outcome).collect();
    assert_eq!(outcomes, [CaseOutcome::False, CaseOutcome::False, CaseOutcome::Taken]);
    let read = &cases[1].values[0];
    assert_eq!((&*read.name, &read.value), ("state.reason", &Some(text(&high_risk()["reason"]))));

    let tool = inside("assess/risk", &[]);
    assert!(window.studio.run_moment(run.id(), moment.step, &tool).await.unwrap().is_none());
    let ended = window.moment(&run, None, &tool).await;
    assert_eq!((ended.next, ended.editable), (vec!["end".into()], false));
    assert!(window.moment(&run, None, &root).await.editable);

    let watches =
        ["state.risk.score + 1", "nodes.validate", "input", "state.nope", "1 +"].map(String::from);
    let values = window.studio.evaluate(run.id(), None, &root, &watches).await.unwrap();
    let value = |json: Value| Evaluated::Value { json: text(&json) };
    assert_eq!(values[..3], [json!(85), json!("high_risk"), json!("high_risk")].map(value));
    assert!(values[3..].iter().all(|it| matches!(it, Evaluated::Error { .. })));
}

#[tokio::test]
async fn a_join_says_what_it_waits_for_and_a_skipped_node_says_why() {
    let pass = json!({ "kind": "passthrough" });
    let nodes = json!({ "a": pass, "b": pass, "c": pass, "both": { "kind": "join" } });
    let edges =
        [["start", "a"], ["start", "b"], ["b", "c"], ["a", "both"], ["c", "both"], ["both", "end"]];
    let edges = edges.map(|[from, to]| json!({ "from": from, "to": to }));
    let (window, root) =
        (Window::showing(json!({ "nodes": nodes, "edges": edges })), Place::default());
    let run = window.run(json!(1), json!([])).await;
    let held = window.moment(&run, Some(run.step_of("a")), &root).await.held.remove(0);
    assert_eq!((&*held.node, held.status), ("both", HeldStatus::Waiting));
    assert_eq!(held.reason, "It has heard from `a` and waits for `c`.");

    let edges = [["start", "a"], ["b", "end"], ["c", "end"]]
        .map(|[from, to]| json!({ "from": from, "to": to }));
    let branches =
        json!([{ "from": "a", "cases": [{ "when": "output > 0", "to": "b" }], "else": "c" }]);
    let nodes = json!({ "a": pass, "b": pass, "c": pass });
    window.put_graph(
        "dag",
        json!({ "mode": "dag", "nodes": nodes, "edges": edges, "branches": branches }),
    );
    let run = window.run_file("dag.graph.json", json!(1), json!([])).await;
    let held = window.moment(&run, Some(run.step_of("a")), &root).await.held.remove(0);
    assert_eq!((&*held.node, held.status), ("c", HeldStatus::Skipped));
    assert_eq!(held.reason, "The branch after `a` chose `b`.");
}

#[tokio::test]
async fn edits_inside_a_subgraph_are_checked_diffed_recorded_and_traced_to_the_person() {
    let (window, sub) = (Window::showing(counter()), inside("sub", &[]));
    let nodes = json!({ "sub": { "kind": "subgraph", "graph": "g.graph.json" } });
    window.put_graph("outer", json!({ "nodes": nodes, "edges": chain(&["sub"]) }));
    let at_two = json!([{ "type": "before", "node": "sub/add", "condition": "state.n == 2" }]);
    let run = window.run_file("outer.graph.json", json!(5), at_two).await;

    let edit = |state: Value| RunEdit::State { place: sub.clone(), value: text(&state) };
    for wrong in [json!({ "n": "x", "log": [] }), json!({ "n": 1, "log": [], "typo": 1 }), json!(3)]
    {
        assert!(window.studio.edit_run(run.id(), edit(wrong)).await.is_err());
    }
    let right = edit(json!({ "n": 40, "log": [1, 2] }));
    let changes = window.studio.preview_edit(run.id(), None, right.clone()).await.unwrap();
    assert_eq!(lines(&changes), ["n: 2 -> 40"]);
    window.studio.edit_run(run.id(), right).await.unwrap();
    let window = window.restart();
    let run = window.go_on(&run, Pace::Run).await;
    assert_eq!((run.output(), run.head.edits), (json!(41), 1));

    let history = async |field: &[&str], step| {
        let field: Vec<_> = field.iter().map(ToString::to_string).collect();
        window.studio.provenance(run.id(), step, &sub, &field).await.unwrap()
    };
    let told = |writes: &[Write]| {
        Vec::from_iter(writes.iter().map(|it| (it.by, it.after.clone().unwrap().0)))
    };
    let writes = history(&["n"], None).await;
    let (node, person) = (Writer::Node, Writer::Person);
    let expected = [(Writer::Initial, "0"), (node, "1"), (node, "2"), (person, "40"), (node, "41")];
    assert_eq!(told(&writes), expected.map(|(by, value)| (by, value.to_owned())));
    assert_eq!(
        [&writes[1].node, &writes[1].expression],
        [&Some("sub/add".into()), &Some("output".into())]
    );
    assert_eq!(history(&["n"], writes[1].step).await, writes[..2]);
    assert_eq!(history(&["log"], None).await[3].operation, WriteKind::Append);
    assert_eq!(told(&history(&["log", "2"], None).await), [(node, "41".to_owned())]);
}

#[tokio::test]
async fn a_failed_run_goes_on_from_an_edited_input() {
    let nodes = json!({
        "a": { "kind": "transform", "expr": "input", "output": "integer" },
        "b": { "kind": "transform", "expr": "12 // input" }
    });
    let window = Window::showing(json!({ "nodes": nodes, "edges": chain(&["a", "b"]) }));
    let run = window.run(json!(0), json!([])).await;
    assert_eq!(run.head.summary.status, RunStatus::Failed);
    let edit = |from: &str, value: Value| RunEdit::Input {
        place: Place::default(),
        from: from.into(),
        to: "b".into(),
        value: text(&value),
    };
    assert!(window.studio.edit_run(run.id(), edit("a", json!("four"))).await.is_err());
    assert!(window.studio.edit_run(run.id(), edit("start", json!(4))).await.is_err());
    window.studio.edit_run(run.id(), edit("a", json!(4))).await.unwrap();
    let run = window.go_on(&run, Pace::Run).await;
    assert_eq!((run.output(), run.run.node("b").unwrap().retries.len()), (json!(3), 1));
}

#[tokio::test]
async fn model_calls_have_their_messages_and_timing_and_can_be_given_a_price() {
    let window = Window::first_launch();
    let run = window.run_file(REFUND, high_risk(), json!([])).await;
    let call = run.run.spans.values().find(|span| span.kind == SpanKind::Model).unwrap();
    assert!(call.first_token_ms.is_some() && call.cost.is_none() && run.head.usage.cost.is_none());
    let found = window.studio.search_trace(run.id(), "REVIEW refund requests").await.unwrap();
    assert!(found.contains(&call.id) && !found.contains(&run.run.node("validate").unwrap().id));

    let mut prices = window.studio.prices().await.unwrap();
    assert_eq!((&prices[0].model, prices[0].input), (&call.name, None));
    prices[0].input = Some(2.0);
    assert!(window.studio.save_prices(prices.clone()).await.is_err());
    let negative = Price { output: Some(-1.0), ..prices[0].clone() };
    assert!(window.studio.save_prices(vec![negative]).await.is_err());
    prices[0].output = Some(10.0);
    window.studio.save_prices(prices).await.unwrap();

    let saved = window.restart().studio.prices().await.unwrap();
    assert_eq!((saved[0].input, saved[0].output), (Some(2.0), Some(10.0)));
}

#[tokio::test]
async fn every_step_of_a_long_stored_run_arrives_and_reads_back() {
    const STEPS: u32 = 2500;
    let window = Window::showing(counter());
    let id = window.run(json!(STEPS), json!([])).await.run.id;
    let window = window.restart();
    let first = window.watch(&id).await.next().await;
    assert_eq!((first.loading, first.summary.status), (true, RunStatus::Completed));
    let (run, root) = (window.stopped(&id).await, Place::default());
    assert_eq!([run.run.steps.len(), run.run.spans.len()], [STEPS as usize + 1; 2]);
    for number in (1..=STEPS).step_by(337) {
        let moment = window.moment(&run, Some(run.step(&root, number)), &root).await;
        let earlier = number - 1;
        let expected =
            [format!("n: {earlier} -> {number}"), format!("log.{earlier}: - -> {number}")];
        assert_eq!(lines(&moment.changes), expected);
    }
}
