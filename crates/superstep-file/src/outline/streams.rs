//! Which wires carry a stream, and where it is gathered into one value.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::schema::Type as Shape;

use crate::kinds::Streaming;
use crate::model::{END, Graph, Graphs, Link, Node, Route, START, Wrapper};

/// An edge or a branch arm whose source gives a stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct WireStream {
    /// The source node.
    pub from: String,
    /// The target node.
    pub to: String,
    /// What the target gets.
    pub delivery: Delivery,
}

/// How a stream reaches a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// Chunk by chunk, as it comes.
    Streams,
    /// As one value, once it has ended.
    Gathered,
}

pub(super) fn of(graph: &Graph, graphs: &Graphs) -> Vec<WireStream> {
    Flow { graphs, known: HashMap::new() }.wires(graph, false)
}

struct Flow<'a> {
    graphs: &'a Graphs,
    /// Whether a stream leaves a graph, by its file and whether one enters it.
    known: HashMap<(&'a str, bool), bool>,
}

impl<'a> Flow<'a> {
    fn wires(&mut self, graph: &'a Graph, is_fed: bool) -> Vec<WireStream> {
        let mut leaving: HashMap<&str, Vec<Link<'_>>> = HashMap::new();
        graph.links().into_iter().for_each(|link| leaving.entry(link.from).or_default().push(link));
        let recovers = |name: &str| {
            leaving.get(name).into_iter().flatten().any(|link| link.route == Route::Error)
        };
        let remembered: HashSet<&str> = graph.remembered().into_iter().collect();

        let sources = graph.nodes.values().filter(|node| self.gives_stream(graph, node, false));
        let mut pending =
            Vec::from_iter(sources.map(|node| &*node.name).chain(is_fed.then_some(START)));
        let mut seen: HashSet<&str> = pending.iter().copied().collect();
        let mut wires = Vec::new();
        while let Some(from) = pending.pop() {
            let links = leaving.get(from).map_or(&[][..], Vec::as_slice);
            let is_held = remembered.contains(from)
                || links.iter().any(|link| link.route != Route::Edge)
                || graph.nodes.get(from).map_or(graph.input.is_checked(), holds_output);
            for link in links.iter().filter(|it| it.carries_data && it.route != Route::Error) {
                let target = graph.nodes.get(link.to);
                let streams = !is_held
                    && target.map_or(!graph.output.is_checked(), |it| {
                        takes_stream(it) && !recovers(link.to)
                    });
                let delivery = if streams { Delivery::Streams } else { Delivery::Gathered };
                wires.push(WireStream { from: from.into(), to: link.to.into(), delivery });
                if streams
                    && target.is_some_and(|it| self.gives_stream(graph, it, true))
                    && seen.insert(link.to)
                {
                    pending.push(link.to);
                }
            }
        }
        wires.sort_by(|a, b| (&a.from, &a.to).cmp(&(&b.from, &b.to)));
        wires.dedup();
        wires
    }

    fn gives_stream(&mut self, graph: &Graph, node: &Node, is_fed: bool) -> bool {
        let Some(kind) = &node.behaviour else { return false };
        match kind.streaming() {
            Streaming::Never => false,
            Streaming::AsInput => is_fed,
            Streaming::Reply => match node.output.schema.ty() {
                Shape::Named(name) => name == "Message",
                shape => matches!(shape, Shape::String | Shape::Any),
            },
            Streaming::AsGraph => {
                let inner = kind.subgraph().and_then(|path| graph.used(path, self.graphs));
                inner.is_some_and(|inner| self.leaves(inner, is_fed))
            }
        }
    }

    fn leaves(&mut self, graph: &'a Graph, is_fed: bool) -> bool {
        let key = (&*graph.file, is_fed);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        // A graph that contains itself is an error, and must not send this round for ever.
        self.known.insert(key, false);
        let wires = self.wires(graph, is_fed);
        let leaves = wires.iter().any(|it| it.to == END && it.delivery == Delivery::Streams);
        self.known.insert(key, leaves);
        leaves
    }
}

fn holds_output(node: &Node) -> bool {
    let gathers = |it: &Wrapper<'_>| {
        matches!(it, Wrapper::Effect(_) | Wrapper::CheckOutput | Wrapper::Retry(2..))
    };
    node.updates_state() || node.wrappers().iter().any(gathers)
}

fn takes_stream(node: &Node) -> bool {
    let gathers = |it: &Wrapper<'_>| {
        matches!(
            it,
            Wrapper::Effect(_) | Wrapper::CheckInput | Wrapper::NoteInput | Wrapper::Retry(2..)
        )
    };
    let passes = |kind: Streaming| matches!(kind, Streaming::AsInput | Streaming::AsGraph);
    node.behaviour.as_ref().is_some_and(|kind| passes(kind.streaming()))
        && !node.wrappers().iter().any(gathers)
}
