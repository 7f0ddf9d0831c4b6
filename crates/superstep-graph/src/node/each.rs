use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use superstep_core::{Component, Data, Error, Result};

use super::{NodeDef, node};
use crate::{Ctx, Runnable};

/// A node that runs a graph on each item of a list, at most `concurrency` at a time, and outputs
/// the results in order.
///
/// Each item is recorded, interrupted and resumed on its own, and one that waits for an answer
/// gives up its place. After a failure or a pause, no more are started.
pub fn each<I: Data, O: Data>(
    graph: Runnable<I, O>,
    concurrency: usize,
) -> NodeDef<Vec<I>, Vec<O>> {
    let shared = Arc::new(graph.clone());
    node(move |items: Vec<I>, ctx: Ctx| run(Arc::clone(&shared), items, concurrency.max(1), ctx))
        .component(Component::Lambda, "each")
        .runs(&graph)
}

async fn run<I: Data, O: Data>(
    graph: Arc<Runnable<I, O>>,
    items: Vec<I>,
    concurrency: usize,
    ctx: Ctx,
) -> Result<Vec<O>> {
    let (mut waiting, graph) = (items.into_iter().enumerate(), &*graph);
    let (mut running, mut results, mut is_halted) = (FuturesUnordered::new(), Vec::new(), false);
    loop {
        while !is_halted
            && running.len() < concurrency
            && let Some((index, item)) = waiting.next()
        {
            let task = ctx.task(&format!("item {index}"), move |ctx| graph.within(&ctx, item));
            running.push(async move {
                (index, task.await.map_err(|error| error.context(format!("item {index}"))))
            });
        }
        let Some((index, result)) = running.next().await else { break };
        is_halted |= result.as_ref().is_err_and(halts);
        results.push((index, result));
    }
    results.sort_unstable_by_key(|(index, _)| *index);
    let errors = results.iter().filter_map(|(_, result)| result.as_ref().err().cloned());
    Error::combine(errors)
        .map_or_else(|| results.into_iter().map(|(_, result)| result).collect(), Err)
}

fn halts(error: &Error) -> bool {
    !error.is_interrupt() || error.interrupts().iter().any(|interrupt| interrupt.reason.is_pause())
}
