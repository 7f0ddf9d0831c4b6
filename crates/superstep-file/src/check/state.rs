//! Checks the state fields that nodes write.

use std::collections::{BTreeMap, HashMap, HashSet};

use petgraph::Direction;
use petgraph::graphmap::DiGraphMap;
use superstep_core::schema::Type;

use crate::model::{Graph, Mode, Node};
use crate::place::{Findings, Place};
use crate::source::{Source, fields_read};

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    let mut writers: BTreeMap<&str, Vec<Write<'_>>> = BTreeMap::new();
    for node in graph.nodes.values() {
        for (verb, fields) in [("set", &node.common.set), ("append", &node.common.append)] {
            for field in fields.keys() {
                let place = Place::node(&node.name).at(verb).at(field);
                if let Some(problem) = field_problem(graph, node, verb, field) {
                    findings.error(place.clone(), problem);
                }
                writers.entry(field).or_default().push(Write { node: &node.name, place });
            }
        }
    }
    if graph.mode != Mode::Pregel && !writers.is_empty() {
        check_races(graph, &writers, findings);
    }
}

struct Write<'a> {
    node: &'a str,
    place: Place,
}

fn field_problem(graph: &Graph, node: &Node, verb: &str, field: &str) -> Option<String> {
    if field.is_empty() || field.contains('.') {
        return Some("name one top-level field of the state".into());
    }
    let schema = match graph.state.schema.at(field) {
        Ok(schema) => schema,
        Err(mismatch) => return Some(format!("in the state, {}", mismatch.message)),
    };
    if verb == "set" {
        return None;
    }
    let shape = match schema.shape() {
        Type::Optional(inner) => schema.resolve(inner),
        shape => shape,
    };
    if node.common.set.contains_key(field) {
        Some("this field is also in `set`; keep one of the two".into())
    } else {
        (!matches!(shape, Type::List(_) | Type::Any))
            .then(|| format!("only a list can be appended to, and this is {schema}"))
    }
}

/// In a DAG, nodes with no path between them run in either order, so a field that one writes
/// and the other uses would make the result depend on timing.
fn check_races(graph: &Graph, writers: &BTreeMap<&str, Vec<Write<'_>>>, findings: &mut Findings) {
    let links = graph.links();
    let flow = DiGraphMap::<&str, ()>::from_edges(links.iter().map(|link| (link.from, link.to)));
    let mut sources: HashMap<&str, Vec<&Source>> = HashMap::new();
    graph.sources.iter().for_each(|source| sources.entry(&source.owner).or_default().push(source));
    let reads =
        |node: &Node| fields_read(sources.get(&*node.name).into_iter().flatten().copied(), "state");
    // An unconnected node never runs, and is reported as unreachable.
    let connected = graph.nodes.values().filter(|node| flow.contains_node(&node.name));
    let nodes: Vec<_> = connected.map(|node| (node, reads(node))).collect();
    let Ok(order) = petgraph::algo::toposort(&flow, None) else { return };
    let rank: HashMap<&str, usize> = order.into_iter().zip(0..).collect();

    for (field, writes) in writers {
        let written = |node: &Node| {
            node.common.set.contains_key(*field) || node.common.append.contains_key(*field)
        };
        let users = nodes.iter().filter(|(node, reads)| written(node) || reads.includes(field));
        let mut users: Vec<&Node> = users.map(|(node, _)| *node).collect();
        users.sort_by_key(|node| rank[&*node.name]);
        let place_of: HashMap<&str, &Place> =
            writes.iter().map(|write| (write.node, &write.place)).collect();
        // Each user must follow the writer before it and precede the writer after it. The rest
        // follows by transitivity, so a long chain is checked in one pass each way.
        for direction in [Direction::Outgoing, Direction::Incoming] {
            for group in users.chunk_by(|_, next| !written(next)).filter(|group| written(group[0]))
            {
                let position = users.element_offset(&group[0]).unwrap_or_default();
                let next_writer =
                    users.get(position + group.len()).filter(|_| direction == Direction::Outgoing);
                let others: Vec<&Node> = group[1..].iter().chain(next_writer).copied().collect();
                let writer = &*group[0].name;
                let ordered = reachable(
                    &flow,
                    &rank,
                    writer,
                    others.last().map(|node| &*node.name),
                    direction,
                );
                if let Some(other) = others.iter().find(|other| !ordered.contains(&*other.name)) {
                    let verb = if written(other) { "writes" } else { "reads" };
                    let message = format!(
                        "`{}` also {verb} the state field `{field}`, and neither node comes before the other; add an edge that orders them",
                        other.name
                    );
                    findings.error(place_of[writer].clone(), message);
                }
            }
            users.reverse();
        }
    }
}

/// The nodes that `from` leads to in one direction, looking no further than the rank of `until`.
fn reachable<'a>(
    flow: &DiGraphMap<&'a str, ()>,
    rank: &HashMap<&str, usize>,
    from: &'a str,
    until: Option<&str>,
    direction: Direction,
) -> HashSet<&'a str> {
    let ends = [rank[from], rank[until.unwrap_or(from)]];
    let within = ends[0].min(ends[1])..=ends[0].max(ends[1]);
    let (mut seen, mut pending) = (HashSet::new(), vec![from]);
    while let Some(node) = pending.pop() {
        pending.extend(
            flow.neighbors_directed(node, direction)
                .filter(|next| within.contains(&rank[next]) && seen.insert(*next)),
        );
    }
    seen
}
