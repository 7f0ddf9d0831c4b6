//! Pinned nodes, and the small graph in which one node is tried.

use std::future::ready;

use serde_json::json;
use superstep_core::{Error, Json, Result};
use superstep_graph::{Ctx, NodeDef, Runnable};

use super::{Builder, add, wrap_in};
use crate::kinds::Materials;
use crate::model::{Graph, Node, Wrapper};
use crate::overrides::Trial;
use crate::source::fields_read;

/// A node that sends `output` in place of doing its work. Its ports still check what passes.
pub(super) fn pinned(node: &Node, output: &Json) -> NodeDef<Json, Json> {
    let output = node.common.output_key.as_ref().map_or(output, |key| &output[key]);
    let noted = node.behaviour.as_ref().map_or(&[][..], |kind| kind.update_variables());
    let mut wrappers = node.wrappers();
    wrappers.retain(|wrapper| !matches!(wrapper, Wrapper::Effect(_) | Wrapper::CheckOutput));
    wrappers.insert(0, Wrapper::CheckOutput);
    wrap_in(constant(output.clone(), noted), node, wrappers)
}

/// `noted` are variables that the node's `set` expects it to supply; they are left empty.
fn constant(output: Json, noted: &'static [&'static str]) -> NodeDef<Json, Json> {
    let give = move |_: Json, ctx: Ctx| {
        noted.iter().for_each(|name| ctx.note(name, json!({})));
        ready(Ok(output.clone()))
    };
    superstep_graph::node(give).implementation("pinned")
}

/// The tried node, after stand-ins for those whose outputs it reads.
pub(super) fn trial(
    graph: &Graph,
    trial: &Trial,
    with: &Materials<'_>,
) -> Result<Runnable<Json, Json>> {
    let missing = || Error::refused(format!("there is no node `{}`", trial.node));
    let node = graph.nodes.get(&trial.node).ok_or_else(missing)?;
    let state = trial.state.as_ref().or(graph.initial_state.as_ref());
    let state = state.cloned().unwrap_or_else(|| json!({}));
    let mut builder = Builder::with_state(&graph.name, move || state.clone());

    let read = fields_read(graph.sources.iter().filter(|it| it.owner == node.name), "nodes");
    let mut last = builder.start().erased();
    builder.remember(last);
    for (name, output) in &trial.nodes {
        if read.includes(name) && *name != node.name && graph.nodes.contains_key(name) {
            let stand_in = builder.add(name, constant(output.clone(), &[]));
            builder.edge(last, stand_in).remember(stand_in);
            last = stand_in;
        }
    }
    let tried = add(&mut builder, graph, node, super::node(node, with)?)?;
    let (input, end) = (trial.input.clone(), builder.end());
    builder.edge(last, tried).edge(tried, end).before(tried, move |_, _| Ok(input.clone()));
    builder.compile()
}
