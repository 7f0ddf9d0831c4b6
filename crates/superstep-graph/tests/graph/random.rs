//! Random graphs with cycles, branches, joins, subgraphs, streams, questions and effects.

use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::Log;

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub(crate) dag: bool,
    nodes: Vec<(Kind, Exits, bool)>,
    from_start: Vec<usize>,
}

#[derive(Clone, Debug)]
enum Kind {
    Value,
    Chunks,
    Forward,
    Join,
    Ask,
    Pay,
    /// Fails on some inputs, down an error edge.
    Fickle,
    Sub(Box<Sketch>),
}

#[derive(Clone, Debug)]
enum Exits {
    Edges(Vec<usize>),
    Branch(usize, usize),
    Multi(usize, usize),
    /// Decides on the first chunk, which is the node's own name in every mode.
    OnFirstChunk(usize, usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Memo {
    count: u32,
    trail: Vec<String>,
}

pub(crate) fn sketch(depth: u32) -> BoxedStrategy<Sketch> {
    let leaves = prop_oneof![
        3 => Just(Kind::Value), 3 => Just(Kind::Chunks), 3 => Just(Kind::Forward),
        1 => Just(Kind::Join), 1 => Just(Kind::Ask), 1 => Just(Kind::Pay), 1 => Just(Kind::Fickle),
    ];
    let kind = match depth {
        0 => leaves.boxed(),
        _ => prop_oneof![5 => leaves, 1 => sketch(depth - 1).prop_map(|sub| Kind::Sub(Box::new(sub)))].boxed(),
    };
    let target = || 0..60usize;
    let exits = prop_oneof![
        5 => prop::collection::vec(target(), 1..3).prop_map(Exits::Edges),
        2 => (target(), target()).prop_map(|(a, b)| Exits::Branch(a, b)),
        1 => (target(), target()).prop_map(|(a, b)| Exits::Multi(a, b)),
        1 => (target(), target()).prop_map(|(a, b)| Exits::OnFirstChunk(a, b)),
    ];
    let nodes = prop::collection::vec((kind, exits, prop::bool::weighted(0.3)), 2..7);
    (prop::bool::weighted(0.4), nodes, prop::collection::vec(0..3usize, 1..3))
        .prop_map(|(dag, nodes, from_start)| Sketch { dag, nodes, from_start })
        .boxed()
}

fn digest(value: &Json) -> u64 {
    let (mut sorted, mut hasher) = (value.clone(), DefaultHasher::new());
    sorted.sort_all_objects();
    sorted.to_string().hash(&mut hasher);
    hasher.finish() % 9973
}

impl Sketch {
    /// `payments` gets a line each time an effect fires.
    pub(crate) fn build(&self, payments: &Log) -> Runnable<Json, Json> {
        self.build_at(0, payments)
    }

    /// Keys carry the depth, so that a subgraph's input never repeats one of its own.
    fn build_at(&self, depth: usize, payments: &Log) -> Runnable<Json, Json> {
        let mut graph = Graph::<Json, Json, Memo>::with_state("random", Memo::default);
        let (start, end, count, dag) =
            (graph.start(), graph.end().erased(), self.nodes.len(), self.dag);
        graph.mode(if dag { Mode::Dag } else { Mode::Pregel });
        let mut nodes = Vec::new();
        for (index, (kind, _, updates)) in self.nodes.iter().enumerate() {
            let key = format!("d{depth}n{index}");
            let node = graph.add(&key, kind.node(dag, depth, payments).output_key(&key));
            if *updates {
                graph.update(node, move |output, state| {
                    state.set(field!(Memo.count), state.count + 1);
                    // Unordered nodes of a DAG may only make updates that commute.
                    if !dag {
                        state.append(field!(Memo.trail), digest(output).to_string());
                    }
                    Ok(())
                });
            }
            nodes.push(node);
        }
        nodes.push(end);
        for (index, (kind, ..)) in self.nodes.iter().enumerate() {
            if matches!(kind, Kind::Fickle) {
                let key = format!("d{depth}rescue{index}");
                let rescue =
                    graph.add(&key, map(|failure: Failure| failure.message).output_key(&key));
                graph.on_error(nodes[index], rescue).edge(rescue, nodes[index + 1]);
            }
        }
        graph.before(end, |output, state| Ok(json!([digest(&output), state.count, state.trail])));
        for first in distinct(self.from_start.iter().map(|first| first % count)) {
            graph.edge(start, nodes[first]);
        }
        for (index, (_, exits, _)) in self.nodes.iter().enumerate() {
            // Mostly forwards, so that most graphs end.
            let place = |pick: usize| match dag || pick < 48 || index + 1 == count {
                true => index + 1 + pick % (count - index),
                false => pick % count,
            };
            let (from, to) = (nodes[index], |pick: &usize| nodes[place(*pick)]);
            match exits {
                Exits::Edges(picks) => {
                    for target in distinct(picks.iter().copied().map(place)) {
                        graph.edge(from, nodes[target]);
                    }
                }
                Exits::Branch(a, b) => graph
                    .branch(from)
                    .when(|out, _| digest(out).is_multiple_of(2), to(a))
                    .otherwise(to(b)),
                Exits::Multi(a, b) => {
                    let branch = graph
                        .multi_branch(from)
                        .when(|out, _| digest(out).is_multiple_of(2), to(a));
                    branch.when(|out, _| !digest(out).is_multiple_of(5), to(b));
                }
                Exits::OnFirstChunk(a, b) => {
                    let (a, b) = (to(a).target(), to(b).target());
                    graph.route_stream(from, [a, b], move |mut chunks| async move {
                        let first = chunks.next().await.unwrap()?;
                        Ok([
                            if first
                                .as_object()
                                .unwrap()
                                .keys()
                                .all(|key| key.ends_with(['0', '2']))
                            {
                                a
                            } else {
                                b
                            },
                        ])
                    });
                }
            }
        }
        graph.compile().unwrap()
    }
}

fn distinct(items: impl Iterator<Item = usize>) -> std::collections::BTreeSet<usize> {
    items.collect()
}

impl Kind {
    fn node(&self, dag: bool, depth: usize, payments: &Log) -> NodeDef<Json, Json> {
        let payments = payments.clone();
        match self {
            Self::Value => try_map(move |input: Json, ctx| {
                let seen = if dag { 0 } else { ctx.state::<Memo>()?.count };
                if !dag {
                    ctx.update(field!(Memo.trail).append(ctx.address().to_string()))?;
                }
                Ok(json!(digest(&json!([input, seen]))))
            }),
            Self::Chunks => streaming(|input: Json, _| async move {
                let letters: Vec<String> =
                    digest(&input).to_string().chars().map(String::from).collect();
                Ok(Stream::new(futures::StreamExt::then(Stream::iter(letters), |letter| async {
                    tokio::task::yield_now().await;
                    letter
                })))
            })
            .erased(),
            Self::Forward => transform(|chunks: Stream<Json>| chunks),
            Self::Fickle => try_map(|input: Json, _| match digest(&input) {
                even if even.is_multiple_of(2) => Ok(json!(even)),
                odd => Err(Error::msg(odd)),
            }),
            Self::Join => join::<Json>(),
            Self::Ask => {
                ask::<Json, String>(|input, _| Ok(digest(input).to_string().into())).erased()
            }
            Self::Pay => try_map(move |input: Json, ctx| {
                payments.add(format!("{} {}", ctx.address(), digest(&input)));
                Ok(json!(digest(&input)))
            })
            .effect(Effect::Idempotent),
            Self::Sub(sketch) => node(sketch.build_at(depth + 1, &payments)),
        }
    }
}
