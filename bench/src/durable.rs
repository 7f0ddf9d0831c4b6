//! A loop that appends 1 KB to its state each step, recorded in SQLite and then read back.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use superstep_core::Result;
use superstep_graph::{Graph, Runnable, Store, field, try_map};
use superstep_store::SqliteStore;

use crate::timing::{is_wanted, time};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Notes {
    lines: Vec<String>,
}

fn appender(steps: usize) -> Result<Runnable<usize, usize>> {
    let lines: Vec<String> = (0..steps)
        .map(|_| (0..32).map(|_| uuid::Uuid::new_v4().simple().to_string()).collect())
        .collect();
    let mut graph = Graph::with_state("durable", Notes::default);
    let add = try_map(move |n: usize, ctx| {
        ctx.update(field!(Notes.lines).append(lines[n].clone())).map(|()| n + 1)
    });
    let (add, end) = (graph.add("add", add), graph.end());
    graph.edge(graph.start(), add).max_steps(u32::MAX);
    graph.branch(add).when(move |n, _| *n < steps, add).otherwise(end);
    graph.compile()
}

pub(crate) async fn run() -> Result<()> {
    for (steps, syncs) in [(2000, true), (2000, false), (20_000, false)] {
        let name =
            format!("{steps} durable steps, {}", if syncs { "each synced" } else { "by default" });
        if !is_wanted(&name) {
            continue;
        }
        let (flow, bytes) = (appender(steps)?, AtomicU64::new(0));
        time(&name, 1, || async {
            let folder = tempfile::tempdir()?;
            let store = Arc::new(SqliteStore::open(folder.path().join("runs.db"))?);
            let call = flow.call().record(store.clone(), "run");
            if syncs { call.sync_every_step() } else { call }.invoke(0).await?.completed()?;
            let checkpoint = store.checkpoint("run", u64::MAX).await?;
            let files = std::fs::read_dir(folder.path())?.map(|file| Ok(file?.metadata()?.len()));
            bytes.store(files.sum::<Result<u64>>()?, Ordering::Relaxed);
            Ok(checkpoint.state().and_then(|state| state["lines"].as_array()).map(Vec::len)
                == Some(steps))
        })
        .await?;

        println!(
            "{:<48} {:>8.1}MB",
            "  its database, with the log",
            bytes.into_inner() as f64 / 1e6
        );
    }
    Ok(())
}
