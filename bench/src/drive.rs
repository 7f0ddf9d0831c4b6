//! Runs a workload's graph, whether it was written by hand, loaded from a file or exported.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use superstep::{Data, Handler, MemoryStore, Result, Resume, Runnable, SqliteStore, Store};

use crate::timing::{at_once, bytes_in, report, time};

struct Idle;

impl Handler for Idle {}

pub(crate) async fn drive<I: Data, O: Data + PartialEq>(
    workload: &str,
    size: u64,
    flow: &Runnable<I, O>,
    input: I,
    expected: O,
) {
    let (bytes, idle) = (AtomicU64::new(0), Arc::new(Idle));
    let once = async || -> Result<O> {
        let (call, input) = (flow.call(), input.clone());
        match workload {
            "callback" => call.handler(idle.clone()).invoke(input).await?.completed(),
            "pause" => {
                let store = Arc::new(MemoryStore::new());
                let paused =
                    call.record(store.clone(), "run").break_before("n2").invoke(input).await?;
                assert_eq!(paused.interrupts().len(), 1);
                flow.call().record(store, "run").resume(Resume::new()).await?.completed()
            }
            "durable" | "durable-default" | "recorded-react" | "recorded-large" => {
                let folder = tempfile::tempdir()?;
                let store = Arc::new(SqliteStore::open(folder.path().join("runs.db"))?);
                let call = call.record(store.clone(), "run");
                let call = if workload == "durable" { call.sync_every_step() } else { call };
                let output = call.invoke(input).await?.completed();
                if workload.starts_with("durable") {
                    let checkpoint = store.checkpoint("run", u64::MAX).await?;
                    let lines = checkpoint.state().and_then(|state| state["lines"].as_array());
                    assert_eq!(lines.map(|lines| lines.len() as u64), Some(size));
                }
                bytes.store(bytes_in(folder.path()), Ordering::Relaxed);
                output
            }
            _ => flow.invoke(input).await,
        }
    };
    let seconds = if workload == "concurrent" {
        let run = || {
            let (flow, input, expected) = (flow.clone(), input.clone(), expected.clone());
            async move { flow.invoke(input).await.is_ok_and(|output| output == expected) }
        };
        time(|| at_once(size, run)).await
    } else {
        time(|| async {
            once().await.inspect_err(|error| eprintln!("{error}")).is_ok_and(|it| it == expected)
        })
        .await
    };
    report(seconds, bytes.into_inner());
}
