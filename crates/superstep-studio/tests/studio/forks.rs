//! Forks, changed graphs and comparisons.

use serde_json::{Value, json};
use superstep_studio::{
    EffectFate, ForkOptions, InterruptKind, Pace, Place, RunEdit, RunStatus, SpanKind, Version,
};

use crate::driving::{Stopped, chain, counter, inside, lines};
use crate::window::{GRAPH, REFUND, Window, text};

impl Window {
    async fn fork(&self, of: &Stopped, step: u32, options: ForkOptions, pace: Pace) -> Stopped {
        self.stopped(&self.studio.fork_run(of.id(), step, options, vec![], pace).await.unwrap())
            .await
    }

    async fn refunded(&self) -> Stopped {
        let input = json!({ "order_id": "A-1001", "reason": "It arrived cracked." });
        self.run_file(REFUND, input, json!([])).await
    }

    /// Options that change one place in the root state after a step.
    async fn changing(&self, of: &Stopped, step: u32, pointer: &str, value: Value) -> ForkOptions {
        let mut state = self.studio.run_state(of.id(), Some(step)).await.unwrap().parse().unwrap();
        *state.pointer_mut(pointer).unwrap() = value;
        let edits = vec![RunEdit::State { place: Place::default(), value: text(&state) }];
        ForkOptions { edits, reuse: true, ..ForkOptions::default() }
    }

    async fn fates(&self, of: &Stopped, step: u32, options: ForkOptions) -> Vec<EffectFate> {
        let preview = self.studio.preview_fork(of.id(), step, options).await.unwrap();
        assert!(preview.effects.iter().all(|effect| effect.node == "refund"));
        preview.effects.iter().map(|effect| effect.fate).collect()
    }
}

#[tokio::test]
async fn a_fork_that_reuses_results_costs_nothing_and_fires_nothing() {
    let window = Window::first_launch();
    let run = window.refunded().await;
    let reusing = ForkOptions { reuse: true, ..ForkOptions::default() };
    let preview = window.studio.preview_fork(run.id(), 0, reusing.clone()).await.unwrap();
    assert_eq!((preview.model_calls, preview.live_calls), (2, 0));
    assert_eq!(window.fates(&run, 0, reusing.clone()).await, [EffectFate::Reused]);
    assert_eq!(window.runs().await.len(), 1);

    let paused = window.fork(&run, 0, reusing, Pace::StepOver).await;
    assert_eq!(paused.head.next, ["read_order"]);
    let window = window.restart();
    let fork = window.go_on(&paused, Pace::Run).await;
    assert_eq!((fork.output(), fork.head.usage.input_tokens), (run.output(), 0));
    let calls = fork.run.spans.values().filter(|span| span.kind == SpanKind::Model);
    assert_eq!(calls.map(|span| span.reused).collect::<Vec<_>>(), [true, true]);
    assert!(window.studio.compare_runs(run.id(), fork.id()).await.unwrap().divergence.is_none());
}

#[tokio::test]
async fn a_corrected_score_takes_another_path_and_the_comparison_names_the_edit() {
    let window = Window::first_launch();
    let run = window.refunded().await;
    let step = run.step_of("assess");
    let wrong = window.changing(&run, step, "/risk/score", json!("high")).await;
    assert!(window.studio.fork_run(run.id(), step, wrong, vec![], Pace::Run).await.is_err());
    assert_eq!(window.runs().await.len(), 1);

    let options = window.changing(&run, step, "/risk/score", json!(90)).await;
    assert_eq!(window.fates(&run, step, options.clone()).await, [EffectFate::NotReached]);
    let fork = window.reply(&window.fork(&run, step, options, Pace::Run).await, json!(false)).await;
    assert_eq!(fork.output()["receipt"], Value::Null);
    let inherited = ["assess", "validate"].map(|node| fork.run.node(node).unwrap().inherited);
    assert_eq!(inherited, [true, false]);

    let comparison = window.studio.compare_runs(run.id(), fork.id()).await.unwrap();
    let divergence = comparison.divergence.unwrap();
    assert!(divergence.description.contains("A person edited the state"));
    assert_eq!((divergence.a, divergence.b), (Some(step), Some(step)));
    assert!(
        matches!(&*lines(&divergence.differences), [it] if it.starts_with("risk.score:") && it.ends_with("-> 90"))
    );
    let parted = comparison.path.into_iter().find(|pair| !pair.same).unwrap();
    assert_eq!([parted.a, parted.b].map(|it| it.unwrap().nodes), [["refund"], ["approve"]]);
    assert!(comparison.input.is_empty() && !comparison.output.is_empty());

    let again = window.fork(&fork, step, ForkOptions::default(), Pace::StepOver).await;
    let family = window.studio.run_family(again.id()).await.unwrap();
    let parents: Vec<_> =
        family.iter().map(|it| it.parent.as_ref().map(|it| (&*it.run, it.step))).collect();
    assert_eq!(parents, [None, Some((run.id(), 2)), Some((fork.id(), 2))]);
}

#[tokio::test]
async fn a_fork_asks_before_a_new_effect_and_before_a_different_one() {
    let window = Window::first_launch();
    let run = window.refunded().await;
    let step = run.step_of("assess");
    let other = window.changing(&run, step, "/reason", json!("Something else.")).await;
    assert_eq!(window.fates(&run, step, other.clone()).await, [EffectFate::Conflicts]);
    assert_eq!(
        window.fork(&run, step, other, Pace::Run).await.head.interrupts[0].kind,
        InterruptKind::Effect
    );

    let input = json!({ "order_id": "A-1003", "reason": "It never arrived." });
    let waiting = window.run_file(REFUND, input, json!([])).await;
    let lower = window.changing(&waiting, step, "/risk/score", json!(1)).await;
    assert_eq!(window.fates(&waiting, step, lower.clone()).await, [EffectFate::Fires]);
    let fork = window.fork(&waiting, step, lower, Pace::Run).await;
    assert_eq!(
        (&*fork.head.interrupts[0].node, fork.head.interrupts[0].kind),
        ("refund", InterruptKind::Effect)
    );
}

#[tokio::test]
async fn a_fork_begins_inside_one_item_of_an_each() {
    let (window, second) = (Window::showing(counter()), inside("all", &[1]));
    let nodes = json!({ "all": { "kind": "each", "graph": GRAPH } });
    window.put_graph("many", json!({ "nodes": nodes, "edges": chain(&["all"]) }));
    let run = window.run_file("many.graph.json", json!([2, 3, 4]), json!([])).await;
    let value = text(&json!({ "n": 70, "log": [] }));
    let edits = vec![RunEdit::State { place: second.clone(), value }];
    let options = ForkOptions { edits, ..ForkOptions::default() };
    let fork = window.fork(&run, run.step(&second, 1), options, Pace::Run).await;
    assert_eq!(fork.output(), json!([2, 71, 4]));
    assert_eq!(fork.head.summary.parent.unwrap().graph, "all");
}

#[tokio::test]
async fn a_run_on_a_faulty_graph_finishes_on_the_current_one_if_that_is_compatible() {
    let nodes = json!({
        "a": { "kind": "transform", "expr": "input + 1", "set": { "seen": "output" } },
        "b": { "kind": "transform", "expr": "input.no.such" }
    });
    let window = Window::showing(json!({ "nodes": nodes, "edges": chain(&["a", "b"]) }));
    let run = window.run(json!(1), json!([])).await;
    let edit = |edit: Value| {
        window.studio.edit_graph(GRAPH, &[serde_json::from_value(edit).unwrap()]).unwrap()
    };
    let check = async || window.studio.check_version(run.id(), None).await.unwrap();
    let resume =
        async |version| window.studio.resume_run(run.id(), &[], None, Pace::Run, version).await;

    edit(json!({ "type": "set_at", "path": ["layout"], "value": r#"{"a": [5, 5]}"# }));
    assert!(!check().await.changed);
    window
        .studio
        .rename(
            GRAPH,
            &serde_json::from_value(json!({ "type": "node", "name": "b", "to": "c" })).unwrap(),
        )
        .unwrap();
    assert!(check().await.incompatible[0].contains("`b`"));
    assert!(resume(Version::Current).await.is_err());
    window.studio.undo(GRAPH).unwrap();

    edit(
        json!({ "type": "set_node_field", "name": "b", "field": "expr", "value": r#""input * 10""# }),
    );
    edit(json!({ "type": "set_at", "path": ["nodes", "a", "set", "seen"], "value": r#""0""# }));
    let fixed = check().await;
    assert!(fixed.changed && fixed.incompatible.is_empty(), "{fixed:?}");
    assert_eq!(window.go_on(&run, Pace::Run).await.head.summary.status, RunStatus::Failed);
    let current = ForkOptions { version: Version::Current, ..ForkOptions::default() };
    assert_eq!(window.fork(&run, 0, current, Pace::Run).await.output(), 20);
    resume(Version::Current).await.unwrap();
    assert_eq!(window.stopped(run.id()).await.output(), 20);

    let writes =
        window.studio.provenance(run.id(), None, &Place::default(), &["seen".into()]).await;
    assert_eq!(
        writes.unwrap()[0].expression.as_deref(),
        Some("output"),
        "history keeps its own version"
    );
}

#[tokio::test]
async fn runs_are_compared_by_their_first_difference() {
    let window = Window::showing(counter());
    let [two, three] =
        [window.run(json!(2), json!([])).await, window.run(json!(3), json!([])).await];
    let comparison = window.studio.compare_runs(two.id(), three.id()).await.unwrap();
    assert_eq!(comparison.divergence.unwrap().description, "The inputs differ.");
    assert_eq!(lines(&comparison.state), ["n: 2 -> 3", "log.2: - -> 3"]);

    let mut doubling = counter();
    doubling["nodes"]["add"]["expr"] = json!("state.n * 2 + 1");
    window.put_graph("h", doubling);
    let other = window.run_file("h.graph.json", json!(3), json!([])).await;
    let divergence =
        window.studio.compare_runs(three.id(), other.id()).await.unwrap().divergence.unwrap();
    assert_eq!((divergence.node.as_deref(), divergence.a), (Some("add"), Some(2)));
    assert_eq!(lines(&divergence.differences), [": 2 -> 3"]);
}

/// Debugging never changes a result, wherever it is done.
#[tokio::test]
async fn an_unedited_fork_from_any_step_at_any_depth_does_what_its_parent_did() {
    let window = Window::first_launch();
    let run = window.refunded().await;
    assert!(run.run.steps.values().any(|step| step.graph == "assess/risk"));
    for step in run.run.steps.keys() {
        let reusing = ForkOptions { reuse: true, ..ForkOptions::default() };
        let fork = window.fork(&run, *step, reusing, Pace::Run).await;
        let divergence = window.studio.compare_runs(run.id(), fork.id()).await.unwrap().divergence;
        assert!(
            divergence.is_none() && fork.output() == run.output(),
            "step {step}: {divergence:?}"
        );
    }
}
