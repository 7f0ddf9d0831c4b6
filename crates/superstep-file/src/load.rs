//! Builds graphs with the engine's typed builder, on JSON values.

mod stand_ins;

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;
use superstep::declared::{CheckedEnds, CheckedInput, CheckedOutput, Updates, when};
use superstep_connect::Connections;
use superstep_core::schema::Schema;
use superstep_core::{Error, Json, Result};
use superstep_graph::{NodeDef, Runnable, State, join, passthrough};

use crate::kinds::{Materials, Surroundings};
use crate::model::{Graph, Graphs, Mode, Node, Only, Wrapper};
use crate::overrides::{Overrides, files_below};

type Builder = superstep_graph::Graph<Json, Json, Json>;

/// Builds `root`. Each graph is compiled once, however many nodes use it.
pub(crate) fn runnable(
    root: &Graph,
    graphs: &Graphs,
    connections: &Connections,
    overrides: &Overrides,
) -> Result<Runnable<Json, Json>> {
    let trial = overrides.trial.as_ref();
    let tried = trial.and_then(|trial| root.nodes.get(&trial.node));
    let needed = tried.map(|node| files_below(root, node, graphs));
    let mut built = HashMap::new();
    for graph in graphs.values() {
        let with = Materials { around: Surroundings { graph, graphs }, connections, built: &built };
        let runnable = match trial {
            Some(trial) if graph.file == root.file => stand_ins::trial(graph, trial, &with),
            _ if needed.as_ref().is_some_and(|needed| !needed.contains(&&*graph.file)) => continue,
            _ => build(graph, &with, overrides),
        };
        built.insert(&*graph.file, runnable.map_err(|error| error.context(&graph.file))?);
    }
    built.remove(&*root.file).ok_or_else(|| Error::refused("the graph is not in its bundle"))
}

/// The graph's shape and types with nodes that do nothing, so that even a broken one can be checked.
pub(crate) fn skeleton(graph: &Graph) -> Builder {
    let mut builder = empty(graph);
    for node in graph.nodes.values().filter(|node| crate::model::name_problem(&node.name).is_none())
    {
        builder.add(&node.name, wrap(if node.joins() { join() } else { passthrough() }, node));
    }
    // These conditions cannot fail to compile.
    let _ = connect(&mut builder, graph, |_| Ok(|_: &Json, _: &State<'_, Json>| Ok(true)));
    builder
}

fn build(
    graph: &Graph,
    with: &Materials<'_>,
    overrides: &Overrides,
) -> Result<Runnable<Json, Json>> {
    let mut builder = empty(graph);
    for node in graph.nodes.values() {
        let body = match overrides.pin(graph, node) {
            Some(output) => stand_ins::pinned(node, output),
            None => self::node(node, with)?,
        };
        add(&mut builder, graph, node, body)?;
    }
    connect(&mut builder, graph, when)?;

    if graph.input.is_checked() {
        builder.check_input(graph.input.schema.clone());
    }
    if graph.output.is_checked() {
        builder.check_output(graph.output.schema.clone());
    }
    let handles = |builder: &Builder, names: &[String]| {
        Vec::from_iter(names.iter().filter_map(|name| builder.get(name)))
    };
    for node in
        handles(&builder, &graph.remembered().into_iter().map(str::to_owned).collect::<Vec<_>>())
    {
        builder.remember(node);
    }
    for node in handles(&builder, &graph.interrupt_before) {
        builder.interrupt_before(node);
    }
    for node in handles(&builder, &graph.interrupt_after) {
        builder.interrupt_after(node);
    }
    builder.compile()
}

/// Adds a node with its `set` and `append`.
fn add(
    builder: &mut Builder,
    graph: &Graph,
    node: &Node,
    body: NodeDef<Json, Json>,
) -> Result<superstep_graph::Node<Json, Json>> {
    let handle = builder.add(&node.name, body);
    if node.updates_state() {
        let (set, append) = (&node.common.set, &node.common.append);
        let mut updates = Updates::on(graph.state.schema.clone());
        updates = set.iter().try_fold(updates, |all, (field, value)| all.set(field, value))?;
        updates = append.iter().try_fold(updates, |all, (field, item)| all.append(field, item))?;
        builder.update(handle, updates.handler());
    }
    Ok(handle)
}

/// A node's body with all that goes round it.
pub(crate) fn node(node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
    let behaviour =
        node.behaviour.as_ref().ok_or_else(|| Error::refused("a node is unfinished"))?;
    Ok(wrap(behaviour.build(node, with)?, node))
}

fn empty(graph: &Graph) -> Builder {
    let initial = graph.initial_state.clone().unwrap_or_else(|| json!({}));
    let mut builder = Builder::with_state(&graph.name, move || initial.clone());
    builder.mode(match graph.mode {
        Mode::Pregel => superstep_graph::Mode::Pregel,
        Mode::Dag => superstep_graph::Mode::Dag,
        Mode::Workflow => superstep_graph::Mode::Workflow,
    });
    if let Some(limit) = graph.max_steps {
        builder.max_steps(limit);
    }
    let output =
        if graph.output.declared.is_some() { graph.output.schema.clone() } else { Schema::any() };
    builder.schemas(graph.input.schema.clone(), output).state_schema(graph.state.schema.clone());
    builder
}

fn wrap(body: NodeDef<Json, Json>, node: &Node) -> NodeDef<Json, Json> {
    wrap_in(body, node, node.wrappers())
}

fn wrap_in(
    body: NodeDef<Json, Json>,
    node: &Node,
    wrappers: Vec<Wrapper<'_>>,
) -> NodeDef<Json, Json> {
    // An input type that was inferred from the node's mappings has nothing to say about them.
    let inferred = node.input.declared.is_none() && !node.input.is_checked();
    let input = if inferred { Schema::any() } else { node.input.schema.clone() };
    let described =
        |def: NodeDef<Json, Json>| def.schemas(input.clone(), node.output.schema.clone());
    wrappers.into_iter().fold(body, |def, wrapper| match wrapper {
        Wrapper::Effect(effect) => described(def).effect(effect),
        Wrapper::CheckOutput => def.check_output(node.output.schema.clone()),
        Wrapper::NoteInput => def.note_input(),
        Wrapper::CheckInput => def.check_input(node.input.schema.clone()),
        Wrapper::Schemas => described(def),
        Wrapper::InputKey(key) => def.input_key(key),
        Wrapper::OutputKey(key) => def.output_key(key),
        Wrapper::Retry(attempts) => def.retry(attempts),
        Wrapper::Timeout(limit) => def.timeout(Duration::from_millis(limit.into())),
    })
}

/// Adds the edges, constants and branches. One that names a missing node is left to the checks.
fn connect<C>(
    builder: &mut Builder,
    graph: &Graph,
    condition: impl Fn(&str) -> Result<C>,
) -> Result<()>
where
    C: Fn(&Json, &State<'_, Json>) -> Result<bool> + Send + Sync + 'static,
{
    for (_, edge) in &graph.edges {
        let Some((from, to)) = builder.get(&edge.from).zip(builder.get(&edge.to)) else { continue };
        if edge.map.is_empty() && edge.only.is_none() {
            builder.edge(from, to);
            continue;
        }
        let link = edge
            .map
            .iter()
            .fold(builder.link(from, to), |link, (target, source)| link.map(target, source));
        match edge.only {
            Some(Only::Data) => link.data_only(),
            Some(Only::Control) => link.control_only(),
            None => link,
        };
    }
    for (_, edge) in &graph.error_edges {
        if let Some((from, to)) = builder.get(&edge.from).zip(builder.get(&edge.to)) {
            builder.on_error(from, to.on());
        }
    }
    for node in graph.nodes.values() {
        for ((path, value), handle) in
            node.common.constants.iter().zip(builder.get(&node.name).into_iter().cycle())
        {
            builder.fill(handle, path, value.clone());
        }
    }
    for branch in &graph.branches {
        let Some(from) = builder.get(&branch.from) else { continue };
        let cases: Vec<_> = branch
            .cases
            .iter()
            .filter_map(|case| Some((&case.when, builder.get(&case.to)?)))
            .collect();
        let otherwise = branch.otherwise.as_ref().and_then(|to| builder.get(to));
        let mut choice =
            if branch.multi { builder.multi_branch(from) } else { builder.branch(from) };
        for (when, to) in cases {
            choice = choice.try_when(condition(when)?, to);
        }
        if let Some(to) = otherwise {
            choice.otherwise(to);
        }
    }
    Ok(())
}
