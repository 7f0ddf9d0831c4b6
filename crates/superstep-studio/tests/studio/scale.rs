//! Timings on a long run and a full database, which only print:
//! `cargo test --workspace --test studio scale -- --ignored --nocapture --test-threads 1`.

use std::time::Instant;

use serde_json::json;
use superstep_studio::{Driver, GraphSource, Place, RunFilter, Runs, Start, Workspace};

use crate::driving::{chain, counter};
use crate::window::{GRAPH, Window};

async fn timed<T>(what: &str, work: impl Future<Output = T>) -> T {
    let began = Instant::now();
    let result = work.await;
    println!("{:8.1} ms  {what}", began.elapsed().as_secs_f64() * 1e3);
    result
}

/// Records runs of `g` named `0`, `1` and so on, as another process would.
async fn record(window: &Window, inputs: impl IntoIterator<Item = u32>) {
    let source = GraphSource::open(&window.path(GRAPH)).unwrap();
    let runs = Runs::of(&Workspace::at(window.path("")));
    for (id, input) in inputs.into_iter().enumerate() {
        let driver = Driver::new(tokio::sync::mpsc::unbounded_channel().0);
        runs.start(&source, Start::new(id.to_string(), json!(input)), driver).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes a minute, and only prints timings"]
async fn a_run_of_10_000_steps_and_100_000_spans() {
    let mut graph = counter();
    for node in (1..10).map(|lane| format!("lane{lane}")) {
        graph["nodes"][&node] = json!({ "kind": "passthrough" });
        graph["edges"].as_array_mut().unwrap().push(json!({ "from": "add", "to": node }));
    }
    let (window, root) = (Window::showing(graph), Place::default());
    record(&window, [10_000]).await;
    let studio = &window.studio;
    timed("first screen", async { window.watch("0").await.next().await }).await;
    let run = timed("all of it", window.stopped("0")).await;
    assert!(run.run.steps.len() > 10_000 && run.run.spans.len() > 99_000);
    for step in [1, 2_500, 5_000, 7_500, 9_999] {
        timed(&format!("step {step}"), window.moment(&run, Some(step), &root)).await;
    }
    timed("a watch", studio.evaluate("0", Some(5_000), &root, &["state.n".into()])).await.unwrap();
    timed("provenance", studio.provenance("0", None, &root, &["log".into()])).await.unwrap();
    timed("search", studio.search_trace("0", "9876")).await.unwrap();
    timed("compare", studio.compare_runs("0", "0")).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes minutes, and only prints timings"]
async fn a_database_of_10_000_waiting_runs() {
    let nodes = json!({ "n": { "kind": "ask", "question": "{{ input }}?", "output": "boolean" } });
    let window = Window::showing(json!({ "nodes": nodes, "edges": chain(&["n"]) }));
    record(&window, 0..10_000).await;
    let page = RunFilter { limit: Some(100), ..RunFilter::default() };
    assert_eq!(timed("a page", window.studio.list_runs(&page)).await.unwrap().total, 10_000);
    timed("search", window.studio.list_runs(&RunFilter { text: "9876".into(), ..page }))
        .await
        .unwrap();
    assert_eq!(timed("inbox", window.studio.inbox()).await.unwrap().len(), 10_000);
}
