//! In a DAG, nodes with no path between them run in either order, so a state field that one
//! writes and the other uses, or an output that one reads of the other, would make the result depend on timing.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use petgraph::graphmap::DiGraphMap;
use superstep_connect::Fields;

use super::exclusive::Exclusions;
use crate::Severity;
use crate::model::Graph;
use crate::place::{Findings, Place};
use crate::source::{Source, fields_read};

/// For each state field, the nodes that write it and where.
pub(super) type Writers<'a> = BTreeMap<&'a str, HashMap<&'a str, Place>>;

pub(super) fn check(graph: &Graph, writers: &Writers<'_>, findings: &mut Findings) {
    let links = graph.links();
    // An unconnected node never runs, and is reported as unreachable.
    let flow = DiGraphMap::<&str, ()>::from_edges(links.iter().map(|link| (link.from, link.to)));
    let Ok(order) = petgraph::algo::toposort(&flow, None) else { return };
    let rank_of: HashMap<&str, usize> = order.iter().copied().zip(0..).collect();
    let led_to = descendants(&flow, &order, &rank_of);
    let exclusions = LazyCell::new(|| Exclusions::new(graph, &links, &order));
    for source in &graph.sources {
        let Some(&reader) = rank_of.get(&*source.owner) else { continue };
        let races = |name: &&str| {
            rank_of.get(name).is_some_and(|&read| {
                let is_ordered = read == reader || led_to[read.min(reader)].has(read.max(reader));
                !is_ordered && !exclusions.never_both(name, &source.owner)
            })
        };
        // A computed name may never be that of a node that races.
        let (severity, racing) = match source.reads.fields("nodes") {
            Fields::Named(names) => {
                (Severity::Error, names.into_iter().find(|name| races(&&**name)))
            }
            Fields::All => {
                (Severity::Warning, graph.nodes.keys().find(|name| races(&&***name)).cloned())
            }
        };
        if let Some(name) = racing {
            let message = format!(
                "`{name}` may or may not have finished when this reads `nodes`; add an edge that orders them"
            );
            findings.add(severity, source.place.clone(), message);
        }
    }

    let mut sources: HashMap<&str, Vec<&Source>> = HashMap::new();
    graph.sources.iter().for_each(|source| sources.entry(&source.owner).or_default().push(source));
    let reads = Vec::from_iter(order.iter().map(|name| {
        let reads_all = graph.nodes.get(*name).is_some_and(|node| node.may_read_all_state());
        (reads_all, fields_read(sources.remove(name).unwrap_or_default(), "state"))
    }));

    for (field, places) in writers {
        let writing = Ranks::of(order.iter().map(|name| places.contains_key(name)));
        let mut using = Ranks::of(reads.iter().map(|(all, named)| *all || named.includes(field)));
        using.add_all(&writing);
        for rank in using.after(0, &Ranks::default()) {
            let (earlier, is_writer) = (order[rank], places.contains_key(order[rank]));
            let rivals = if is_writer { &using } else { &writing };
            let mut unordered = rivals.after(rank + 1, &led_to[rank]).map(|rank| order[rank]);
            let Some(later) = unordered.find(|later| !exclusions.never_both(earlier, later)) else {
                continue;
            };
            let (writer, other) = if is_writer { (earlier, later) } else { (later, earlier) };
            let verb = if places.contains_key(other) { "writes" } else { "reads" };
            let message = format!(
                "`{other}` also {verb} the state field `{field}`, and neither node comes before the other; add an edge that orders them"
            );
            findings.error(places[writer].clone(), message);
        }
    }
}

/// The nodes that each one leads to.
fn descendants<'a>(
    flow: &DiGraphMap<&'a str, ()>,
    order: &[&'a str],
    rank_of: &HashMap<&str, usize>,
) -> Vec<Ranks> {
    let mut led_to = vec![Ranks::default(); order.len()];
    for (rank, name) in order.iter().enumerate().rev() {
        let mut all = Ranks::default();
        for next in flow.neighbors(name).map(|next| rank_of[next]) {
            all.add(next);
            all.add_all(&led_to[next]);
        }
        led_to[rank] = all;
    }
    led_to
}

/// A set of nodes, as one bit for each place in the topological order.
#[derive(Clone, Default)]
struct Ranks(Vec<u128>);

impl Ranks {
    const WORD: usize = u128::BITS as usize;

    fn of(members: impl Iterator<Item = bool>) -> Self {
        let mut set = Self::default();
        members.enumerate().filter(|(_, is_member)| *is_member).for_each(|(rank, _)| set.add(rank));
        set
    }

    fn add(&mut self, rank: usize) {
        self.0.resize(self.0.len().max(rank / Self::WORD + 1), 0);
        self.0[rank / Self::WORD] |= 1 << (rank % Self::WORD);
    }

    fn has(&self, rank: usize) -> bool {
        self.0.get(rank / Self::WORD).is_some_and(|word| word >> (rank % Self::WORD) & 1 == 1)
    }

    fn add_all(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    /// Its members from `first` on that are not in `except`.
    fn after(&self, first: usize, except: &Self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().skip(first / Self::WORD);
        let left = words.map(|(at, word)| (at, word & !except.0.get(at).unwrap_or(&0)));
        let members = left.filter(|(_, word)| *word != 0).flat_map(|(at, word)| {
            (0..Self::WORD)
                .filter(move |bit| word >> bit & 1 == 1)
                .map(move |bit| at * Self::WORD + bit)
        });
        members.filter(move |rank| *rank >= first)
    }
}
