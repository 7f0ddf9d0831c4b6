//! Turns breakpoints into the engine's, and follows a live run for what their conditions read.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use superstep_connect::{Expr, Scope};
use superstep_core::schema::did_you_mean;
use superstep_core::{Address, Payload, Segment};
use superstep_file::Bundle;
use superstep_graph::journal::Event;
use superstep_graph::{Breakpoints, Probe, START, Shape};

use super::Breakpoint;
use super::definition::graph_at;
use super::paths::Paths;
use super::routes::graphs_at;
use super::variables::{outputs_read, reads_node};
use crate::Failure;

/// Serves one start or resume. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Breaker(Arc<Shared>);

#[derive(Default)]
struct Shared {
    graphs: OnceLock<(Shape, Bundle)>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    paths: Paths,
    /// The latest outputs in each graph. The engine keeps only those that the graph itself reads.
    outputs: HashMap<Address, BTreeMap<String, Payload>>,
}

/// One breakpoint's test of a visit.
#[derive(Clone)]
struct Test {
    breaker: Breaker,
    /// The path of its graph. The engine's path does not tell one tool's graph from another's.
    graph: String,
    condition: Option<Expr>,
    /// What the condition calls the probe's input and output.
    names: [&'static str; 2],
}

impl Breaker {
    pub(super) fn begin(&self, shape: Shape, graphs: &Bundle) {
        self.0.graphs.get_or_init(|| (shape, graphs.clone()));
    }

    pub(super) fn follow(&self, event: &Event) {
        match event {
            Event::Started { info, .. } => self.0.seen.lock().paths.learn(info),
            Event::Finished { address, output, .. } => {
                let outputs = &mut self.0.seen.lock().outputs;
                outputs.remove(address);
                if let Some(Segment::Node { name, .. }) = address.segments().next_back() {
                    let graph = outputs.entry(address.parent().unwrap_or_default()).or_default();
                    graph.insert(name.into_owned(), output.clone());
                }
            }
            _ => {}
        }
    }

    /// The engine's form of some breakpoints. One that could never be hit is refused.
    pub(crate) fn compile(&self, breakpoints: &[Breakpoint]) -> Result<Breakpoints, Failure> {
        breakpoints.iter().try_fold(Breakpoints::new(), |all, it| self.add(all, it))
    }

    fn add(&self, all: Breakpoints, breakpoint: &Breakpoint) -> Result<Breakpoints, Failure> {
        let (shape, files) = self.0.graphs.get().ok_or_else(|| Failure::new("it has not begun"))?;
        let (graph, node, names) = match breakpoint {
            Breakpoint::Before { node, .. } | Breakpoint::After { node, .. } => {
                let (graph, node) = node.rsplit_once('/').unwrap_or(("", node));
                (graph, Some(node), ["input", "output"])
            }
            Breakpoint::State { graph, .. } => (&**graph, None, ["old", "new"]),
            Breakpoint::Error => return Ok(all.on_error()),
        };
        let refuse = |why: String| Failure::new(format!("the breakpoint {breakpoint}: {why}"));
        if let (Breakpoint::State { field, .. }, Some(file)) = (breakpoint, graph_at(files, graph))
        {
            file.state.schema.at(field).map_err(|why| refuse(why.to_string()))?;
        }
        let reached = graphs_at(shape, graph);
        let has_node =
            |shape: &Shape| node.is_none_or(|it| shape.nodes.iter().any(|n| n.key == it));
        let ways = reached.iter().filter(|it| has_node(it.shape));
        let mut paths: Vec<String> =
            ways.map(|it| [&*it.nodes, node.as_slice()].concat().join("/")).collect();
        paths.dedup();
        if paths.is_empty() {
            let keys = reached.iter().flat_map(|it| &it.shape.nodes).map(|node| &node.key);
            return Err(refuse(match node.filter(|_| !reached.is_empty()) {
                Some(node) => format!("there is no node `{node}`{}", did_you_mean(node, keys)),
                None => format!("there is no graph at `{graph}`"),
            }));
        }
        let condition = breakpoint.condition()?;
        // A test needs whole values, so a breakpoint that has none leaves streams alone.
        let is_plain = condition.is_none() && reached.iter().all(|it| it.nodes.join("/") == graph);
        let test = Test { breaker: self.clone(), graph: graph.to_owned(), condition, names };
        Ok(paths.into_iter().fold(all, |all, path| {
            let test = test.clone();
            let test = move |probe: &Probe<'_>| test.holds(probe);
            match breakpoint {
                Breakpoint::State { field, .. } => all.on_change_if(path, field, test),
                Breakpoint::After { .. } if is_plain => all.after(path),
                Breakpoint::After { .. } => all.after_if(path, test),
                _ if is_plain => all.before(path),
                _ => all.before_if(path, test),
            }
        }))
    }
}

impl Test {
    fn holds(&self, probe: &Probe<'_>) -> superstep_core::Result<bool> {
        let graph = probe.ctx.address().parent().unwrap_or_default();
        let seen = self.breaker.0.seen.lock();
        if seen.paths.drawn(&graph) != self.graph {
            return Ok(false);
        }
        let Some(condition) = &self.condition else { return Ok(true) };
        let outputs = seen.outputs.get(&graph).into_iter().flatten();
        let nodes = outputs_read(outputs, |node| reads_node(condition, node));
        drop(seen);
        let [input, output] = self.names;
        let given = [(START, &probe.start), (input, &probe.input), (output, &probe.output)];
        let given = given.into_iter().filter_map(|(name, value)| Some((name, value.clone()?)));
        let scope = Scope::of(probe.ctx).with("nodes", nodes);
        condition.test(&given.fold(scope, |scope, (name, value)| scope.with_shared(name, value)))
    }
}
