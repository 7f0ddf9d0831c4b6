//! Many runs: the list, the inbox, run files, other databases and pruning.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use superstep_graph::{Graph, Resume, map};
use superstep_store::SqliteStore;
use superstep_studio::{ForkOptions, Pace, PruneRule, RunFilter, RunStatus};

use crate::driving::{chain, counter};
use crate::window::Window;

fn two_questions() -> Value {
    let ask = |what| json!({ "kind": "ask", "question": format!("{what} for {{{{ input }}}}?"), "output": "string" });
    let nodes = json!({ "size": ask("Size"), "colour": ask("Colour"), "both": { "kind": "join" } });
    let edges = [
        ["start", "size"],
        ["start", "colour"],
        ["size", "both"],
        ["colour", "both"],
        ["both", "end"],
    ];
    json!({ "nodes": nodes, "edges": edges.map(|[from, to]| json!({ "from": from, "to": to })) })
}

#[tokio::test]
async fn the_inbox_has_every_open_question_and_answering_one_leaves_the_rest() {
    let window = Window::showing(two_questions());
    let first = window.run(json!("Ann"), json!([])).await;
    window.run(json!("Bo"), json!([])).await;
    window.run(json!("Cy"), json!([{ "type": "before", "node": "size", "condition": null }])).await;
    let asked = async || {
        let inbox = window.studio.inbox().await.unwrap();
        inbox.into_iter().map(|item| item.interrupt.question).collect::<Vec<_>>()
    };
    let mut expected = asked().await;
    assert_eq!(
        expected.iter().map(|it| it.ends_with("Ann?")).collect::<Vec<_>>(),
        [true, true, false, false]
    );
    window.reply(&first, json!("L")).await;
    expected.retain(|question| *question != first.head.interrupts[0].question);
    assert_eq!(asked().await, expected);

    window.studio.stop_run(first.id()).await.unwrap();
    assert_eq!(asked().await, expected[1..]);
    let again = window.go_on(&first, Pace::Run).await;
    assert_eq!(window.reply(&again, json!("red")).await.output().as_object().unwrap().len(), 2);
}

#[tokio::test]
async fn runs_are_searched_filtered_and_paged() {
    let window = Window::showing(two_questions());
    window.put_graph("count", counter());
    window.run(json!("Ann Lee"), json!([])).await;
    for input in 1..=3 {
        window.run_file("count.graph.json", json!(input), json!([])).await;
    }
    let previews = async |filter: RunFilter| {
        let list = window.studio.list_runs(&filter).await.unwrap();
        assert_eq!((list.waiting, list.graphs), (1, vec!["count".into(), "g".into()]));
        (list.total, list.runs.into_iter().map(|run| run.preview).collect::<Vec<_>>().join(" "))
    };
    let all = RunFilter::default;
    assert_eq!(
        previews(RunFilter { text: "lee ann".into(), ..all() }).await,
        (1, r#""Ann Lee""#.into())
    );
    assert_eq!(previews(RunFilter { text: "%".into(), ..all() }).await.0, 0);
    assert_eq!(
        previews(RunFilter { status: Some(RunStatus::Completed), ..all() }).await,
        (3, "3 2 1".into())
    );
    let page = RunFilter { graph: Some("count".into()), offset: 1, limit: Some(1), ..all() };
    assert_eq!(previews(page).await, (3, "2".into()));
}

#[tokio::test]
async fn a_saved_run_opens_and_forks_where_its_graph_never_was() {
    let (here, there) = (Window::showing(counter()), Window::first_launch());
    let run = here.run(json!(3), json!([])).await;
    let file = here.studio.save_run_file(run.id(), Path::new("three.run.db")).await.unwrap();
    std::fs::copy(file, there.path("got.run.db")).unwrap();
    drop(here);

    let opened = there.studio.open_run_file(Path::new("got.run.db")).await.unwrap();
    let copy = there.stopped(&opened.id).await;
    assert_eq!(json!([copy.run.spans, copy.run.steps]), json!([run.run.spans, run.run.steps]));
    let fork = there.studio.fork_run(run.id(), 1, ForkOptions::default(), vec![], Pace::Run).await;
    assert_eq!(there.stopped(&fork.unwrap()).await.output(), 3);
    assert_ne!(there.studio.open_run_file(Path::new("got.run.db")).await.unwrap().id, opened.id);

    std::fs::write(there.path("empty.db"), "").unwrap();
    for wrong in ["shop.sql", "empty.db", "missing.run.db"].map(Path::new) {
        assert!(there.studio.open_run_file(wrong).await.is_err());
        assert!(there.studio.open_database(Some(wrong)).await.is_err());
    }
    let before = std::fs::read(there.path("shop.sql")).unwrap();
    assert!(there.studio.save_run_file(run.id(), Path::new("shop.sql")).await.is_err());
    assert_eq!(std::fs::read(there.path("shop.sql")).unwrap(), before);
}

#[tokio::test]
async fn another_program_s_database_is_listed_and_followed() {
    let (window, elsewhere) = (Window::showing(counter()), tempfile::tempdir().unwrap());
    let mut graph = Graph::<i64, i64>::new("by hand");
    let (start, end) = (graph.start(), graph.end());
    let double = graph.add("double", map(|n: i64| n * 2));
    graph.edge(start, double).edge(double, end);
    let (graph, file) = (graph.compile().unwrap(), elsewhere.path().join("app.db"));
    let store = Arc::new(SqliteStore::open(&file).unwrap());
    let paused = graph.call().record(store.clone(), "r").break_before("double").invoke(21).await;
    assert_eq!(paused.unwrap().interrupts().len(), 1);

    window.studio.open_database(Some(&file)).await.unwrap();
    assert!(window.studio.list_runs(&RunFilter::default()).await.unwrap().database.is_some());
    let mut shown = window.stopped("r").await;
    assert_eq!(window.moment(&shown, None, &Default::default()).await.edges[0].value.preview, "21");
    graph.call().record(store, "r").resume(Resume::new()).await.unwrap().completed().unwrap();
    assert_eq!(shown.run.reaches(RunStatus::Completed).await.output.unwrap().preview, "42");

    let own = window.run(json!(1), json!([])).await;
    assert_eq!(window.runs().await, [own.head.summary]);
}

#[tokio::test]
async fn pruning_returns_space_and_neither_it_nor_deleting_takes_a_waiting_run() {
    let window = Window::showing(two_questions());
    let nodes = json!({ "n": { "kind": "passthrough" } });
    window.put_graph("echo", json!({ "nodes": nodes, "edges": chain(&["n"]) }));
    let waiting = window.run(json!("Ann"), json!([])).await.run.id;
    let mut done = Vec::new();
    for run in 0..4 {
        let large: Vec<u32> = (run * 50_000..(run + 1) * 50_000).collect();
        done.push(window.run_file("echo.graph.json", json!(large), json!([])).await.run.id);
    }
    assert!(window.studio.delete_runs(&[done[0].clone(), waiting.clone()]).await.is_err());
    window.studio.delete_runs(&done[..1]).await.unwrap();
    assert!(window.studio.prune_runs(&PruneRule::default(), false).await.is_err());
    let old = PruneRule { older_than_days: Some(1.0), keep: None };
    assert_eq!(window.studio.prune_runs(&old, false).await.unwrap().runs, 0);

    let rule = PruneRule { older_than_days: None, keep: Some(1) };
    assert_eq!(window.studio.prune_runs(&rule, true).await.unwrap().runs, 2);
    let pruned = window.studio.prune_runs(&rule, false).await.unwrap();
    assert!(pruned.runs == 2 && pruned.kept_waiting == 1 && pruned.bytes > 100_000, "{pruned:?}");
    let left: Vec<_> = window.runs().await.into_iter().map(|run| run.id).collect();
    assert_eq!(left, [done[3].clone(), waiting]);
}
