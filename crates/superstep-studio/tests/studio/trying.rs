//! Previews, trying one node, and pins.

use serde_json::{Value, json};
use superstep_studio::{
    CodePreview, Edit, GraphSource, InterruptKind, Pace, Rename, RunHead, RunStatus,
};

use crate::window::{REFUND, Window, text};

fn output(head: &RunHead) -> Value {
    head.output.as_ref().unwrap().json.as_ref().unwrap().parse().unwrap()
}

impl Window {
    fn set_at(&self, path: &[&str], value: Value) -> superstep_studio::GraphView {
        let path = path.iter().map(ToString::to_string).collect();
        self.studio.edit_graph(REFUND, &[Edit::SetAt { path, value: Some(text(&value)) }]).unwrap()
    }

    /// The value or the text, and what it is based on.
    async fn previewed(&self, path: &str, code: &str) -> (Value, String) {
        let path = Vec::from_iter(path.split('.').map(String::from));
        match self.studio.preview(REFUND, &path, code).await.unwrap() {
            CodePreview::Value { json, basis } => (json.parse().unwrap(), basis),
            CodePreview::Text { text, basis } => (text.into(), basis),
            CodePreview::Error { message, .. } => (Value::Null, message),
            CodePreview::None { reason } => (Value::Null, reason),
        }
    }

    async fn refunds(&self) -> Value {
        let query = "SELECT 'paid' AS status, count(*) AS amount FROM refunds";
        self.previewed("nodes.read_order.query", query).await.0["amount"].take()
    }

    async fn run_until(&self, order: &str, status: RunStatus) -> RunHead {
        let input = json!({ "order_id": order, "reason": "Broken" });
        self.start(REFUND, &input, &[], Pace::Run).await.reaches(status).await
    }
}

#[tokio::test]
async fn code_is_previewed_on_a_sample_and_then_on_the_last_run() {
    let window = Window::first_launch();
    let on_sample = window.previewed("nodes.read_order.set.note", "input.order_id").await;
    assert_eq!(on_sample, (json!("A-1003"), "the sample `High risk`".into()));
    assert!(
        window
            .previewed("branches.0.cases.0.when", "output")
            .await
            .1
            .contains("No run has given `output`")
    );

    window.run_until("A-1001", RunStatus::Completed).await;
    let prompt = window
        .previewed("nodes.assess.prompt", "{{ start.order_id }}: {{ state.order.amount }}")
        .await;
    assert_eq!(prompt, (json!("A-1001: 2499"), "the last run".into()));
    assert_eq!(
        window.previewed("branches.1.cases.0.when", "[output, state.stage]").await.0,
        json!(["low_risk", "validated"])
    );
    assert!(
        window.previewed("nodes.outcome.expr", "state.nothing").await.1.contains("is undefined")
    );

    window.set_at(&["nodes", "new"], json!({ "kind": "script", "code": "" }));
    window.set_at(
        &["edges", "5"],
        json!({ "from": "read_order", "to": "new", "map": { "cents": "amount" } }),
    );
    assert_eq!(
        window.previewed("nodes.new.code", "return [input.cents / 100, state.reason]").await.0,
        json!([24.99, "Broken"])
    );
}

#[tokio::test]
async fn a_preview_never_writes() {
    let window = Window::first_launch();
    window.set_at(&["nodes", "read_order", "effect"], json!("none"));
    let (parameters, _) = window
        .previewed("nodes.read_order.query", "DELETE FROM refunds WHERE order_id != :order_id")
        .await;
    assert_eq!((parameters, window.refunds().await), (json!({ "order_id": "A-1003" }), json!(1)));
}

#[tokio::test]
async fn one_node_is_tried_among_its_last_values_though_others_are_broken() {
    let window = Window::first_launch();
    window.run_until("A-1001", RunStatus::Completed).await;
    window.set_at(&["nodes", "assess", "prompt"], json!("{{ broken"));
    window.set_at(&["nodes", "new"], json!({ "kind": "transform", "expr": "[input, start.order_id, nodes.read_order.amount, state.reason]" }));
    window.set_at(&["edges", "5"], json!({ "from": "validate", "to": "new" }));

    let earlier = window.studio.node_trial(REFUND, "new").await.unwrap().input.unwrap();
    window.studio.try_node(REFUND, "new", &text(&json!(7))).await.unwrap_err();
    window.studio.try_node(REFUND, "assess", &text(&Value::Null)).await.unwrap_err();
    let run = window.studio.try_node(REFUND, "new", &earlier).await.unwrap();
    let head = window.watch(&run).await.reaches(RunStatus::Completed).await;
    assert_eq!(output(&head), json!(["low_risk", "A-1001", 2499, "Broken"]));
}

#[tokio::test]
async fn a_pin_skips_its_node_only_in_the_window_and_fires_nothing_unasked() {
    let window = Window::first_launch();
    let saved = std::fs::read(window.path(REFUND)).unwrap();
    window.studio.pin_node(REFUND, "validate", Some(&text(&json!("maybe")))).unwrap_err();
    let view = window.studio.pin_node(REFUND, "validate", Some(&text(&json!("low_risk")))).unwrap();
    assert!(!view.dirty && view.pins[0].stale.is_none());
    window.studio.save_graph(REFUND).unwrap();
    assert_eq!(std::fs::read(window.path(REFUND)).unwrap(), saved);
    let exported = window.studio.preview_export(REFUND).unwrap();
    let from_disk = GraphSource::open(&window.path(REFUND)).unwrap().preview_export().unwrap();
    assert_eq!(json!(exported), json!(from_disk));

    // This order is high risk, so without the pin the run would ask for approval instead.
    let window = window.restart();
    let head = window.run_until("A-1003", RunStatus::Waiting).await;
    assert_eq!(
        (&*head.interrupts[0].node, head.interrupts[0].kind),
        ("refund", InterruptKind::Effect)
    );
    assert_eq!(window.refunds().await, 1);

    window.studio.pin_node(REFUND, "validate", None).unwrap();
    assert_eq!(window.run_until("A-1003", RunStatus::Waiting).await.interrupts[0].node, "approve");
}

#[tokio::test]
async fn a_tried_effect_asks_first() {
    let window = Window::first_launch();
    window.set_at(
        &["nodes", "wipe"],
        json!({ "kind": "sql", "connection": "shop", "query": "DELETE FROM refunds" }),
    );
    let run = window.studio.try_node(REFUND, "wipe", &text(&Value::Null)).await.unwrap();
    let head = window.watch(&run).await.reaches(RunStatus::Waiting).await;
    assert_eq!(
        (head.interrupts[0].kind, window.refunds().await),
        (InterruptKind::Effect, json!(1))
    );
}

#[tokio::test]
async fn a_pin_follows_a_rename_and_goes_stale_when_what_made_it_changes() {
    let window = Window::first_launch();
    window.studio.pin_node(REFUND, "validate", Some(&text(&json!("low_risk")))).unwrap();
    let rename = |name: &str, to: &str| {
        window.studio.rename(REFUND, &Rename::Node { name: name.into(), to: to.into() }).unwrap()
    };
    rename("assess", "judge");
    let pin = &rename("validate", "rules").pins[0];
    assert_eq!((&*pin.node, &pin.stale), ("rules", &None));
    assert_eq!(window.set_at(&["nodes", "outcome", "expr"], json!("1")).pins[0].stale, None);
    assert!(
        window.set_at(&["nodes", "judge", "prompt"], json!("Hi")).pins[0]
            .stale
            .as_ref()
            .unwrap()
            .contains("leads to")
    );
    assert_eq!(window.studio.undo(REFUND).unwrap().pins[0].stale, None);
    assert!(
        window.set_at(&["nodes", "rules", "output"], json!("integer")).pins[0]
            .stale
            .as_ref()
            .unwrap()
            .contains("no longer fits")
    );
}

#[tokio::test]
async fn previews_use_pins_and_follow_renamed_nodes() {
    let window = Window::first_launch();
    let draft = text(&json!({ "action": "decline", "rationale": "Pinned" }));
    window.studio.pin_node(REFUND, "assess", Some(&draft)).unwrap();
    let on_pin = window.previewed("nodes.validate.expr", "input.rationale").await;
    assert_eq!(on_pin, (json!("Pinned"), "the pin of `assess`".into()));

    window.run_until("A-1001", RunStatus::Completed).await;
    for (name, to) in [("read_order", "read"), ("read", "look_up")] {
        window.studio.rename(REFUND, &Rename::Node { name: name.into(), to: to.into() }).unwrap();
    }
    assert_eq!(window.previewed("nodes.look_up.set.note", "output.amount").await.0, 2499);
    assert_eq!(window.previewed("nodes.outcome.expr", "nodes.look_up.amount").await.0, 2499);
}
