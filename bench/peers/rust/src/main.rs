//! `peers PEER WORKLOAD SIZE`. The protocol is in `../../README.md`.

mod on_adk_graph;
mod on_graph_flow;
mod on_juncture;
#[path = "../../../src/timing.rs"]
mod timing;

#[tokio::main]
async fn main() {
    let [_, peer, workload, size] = Vec::from_iter(std::env::args()).try_into().unwrap();
    let size = size.parse().unwrap();
    // On a worker thread, as Superstep's own contestant is.
    let run = tokio::spawn(async move {
        match peer.as_str() {
            "adk-graph" => on_adk_graph::run(&workload, size).await,
            "juncture" => on_juncture::run(&workload, size).await,
            _ => on_graph_flow::run(&workload, size).await,
        }
    });
    run.await.unwrap();
}
