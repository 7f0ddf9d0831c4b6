//! What a stored run shows of one superstep, and editing it there.

use serde_json::json;
use superstep_core::*;
use superstep_graph::journal::{GraphCheckpoint, SkipCause};
use superstep_graph::*;

use crate::support::*;

async fn after(run: &Stored<Json, Json>, step: u32) -> GraphCheckpoint {
    let root = Address::root();
    run.store.checkpoint_after("run", &root, step).await.unwrap().graphs.remove(&root).unwrap()
}

#[tokio::test]
async fn a_step_shows_what_runs_next_the_waiting_values_and_what_a_join_lacks() {
    let edges = "start>a start>b b>c a>j c>j j>end";
    let run = Stored::of(&drawn_with(Mode::Pregel, edges, &Log::default(), [("j", join())]));
    run.call().invoke(json!(1)).await.unwrap().completed().unwrap();

    let graph = after(&run, 1).await;
    assert_eq!(json!([graph.next, graph.inbox["j"]["a"]]), json!([["c"], { "a": 1 }]));
    assert_eq!(
        json!(graph.waits(&run.flow.shape())),
        json!([{ "node": "j", "has": ["a"], "lacks": ["c"] }])
    );
    assert_eq!(json!(after(&run, 3).await.next), json!(["end"]));
    assert_has(failure(run.store.checkpoint_after("run", &Address::root(), 4).await), "no step 4");
}

#[tokio::test]
async fn a_step_shows_which_case_was_taken_and_why_nodes_were_skipped() {
    let mut graph = drawn(Mode::Dag, "start>a no>later later>end yes>end", &Log::default());
    let [a, no, yes] = ["a", "no", "yes"].map(|key| graph.get(key).unwrap());
    graph.branch(a).when(|_, _| false, no).when(|_, _| true, yes).when(|_, _| true, no);
    let run = Stored::of(&graph);
    run.call().invoke(json!(1)).await.unwrap().completed().unwrap();

    let graph = after(&run, 1).await;
    assert_eq!(graph.visited["a"].cases, [[false, true]]);
    let skips = graph.skips(&run.flow.shape()).into_iter().map(|skip| (skip.node, skip.because));
    let expected = [("later", "no", SkipCause::Skipped), ("no", "a", SkipCause::NotChosen)];
    assert_eq!(
        Vec::from_iter(skips),
        expected.map(|(node, from, why)| (node.to_owned(), vec![(from.to_owned(), why)]))
    );
}

#[tokio::test]
async fn a_waiting_input_is_edited_at_any_depth_and_checked_against_its_type() {
    let inner = row([("a", tag("a")), ("b", tag("b"))]).compile().unwrap();
    let run = Stored::of(&row([("sub", node(inner))]));
    waiting(run.call().break_before("sub/b").invoke("x".into()).await);
    let edit =
        |graph: &str, node, from, value| Resume::new().set_input(graph.into(), node, from, value);
    let before = run.events().await.len();
    for (wrong, why) in [
        (edit("sub#1", "b", "a", json!(7)), "does not fit"),
        (edit("sub#1", "b", "start", json!("y")), "no value is waiting"),
        (edit("", "sub", "start", json!("y")), "already worked"),
    ] {
        let error = failure(run.resume(wrong).await);
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert_has(error, why);
    }
    assert_eq!(run.events().await.len(), before);
    run.call().amend(edit("sub#1", "b", "a", json!("y"))).await.unwrap();
    assert_eq!(run.finish(Resume::new()).await, "yb");
}

#[tokio::test]
async fn a_run_starts_from_the_state_that_it_is_given() {
    let run = Stored::of(&scored([("read", read_score())]));
    let error = failure(run.call().initial_state(json!(3)).invoke(json!(0)).await);
    assert_eq!(error.kind(), ErrorKind::Refused);
    waiting(
        run.call().initial_state(json!({ "score": 8 })).step(Step::Over).invoke(json!(0)).await,
    );
    assert_eq!(run.finish(Resume::new()).await, 8);
}
