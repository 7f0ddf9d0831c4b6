//! Finds where two runs part. Work is matched by address, so the order of parallel work does not count.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use specta::Type;
use superstep_core::{Address, Json, Payload};
use superstep_graph::journal::Settlement;

use super::difference::{Difference, differ, differences};
use super::held::list;
use super::steps::{Instance, Move};
use super::{Runs, Timeline};
use crate::Failure;

/// The first thing that two runs did differently.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct Divergence {
    /// What, in a sentence.
    pub description: String,
    /// The path of the node that it concerns.
    pub node: Option<String>,
    /// The id of that step in the first run.
    pub a: Option<u32>,
    /// And in the second.
    pub b: Option<u32>,
    /// How the values differ there.
    pub differences: Vec<Difference>,
}

/// A visit that settled, or an edit.
struct Fact<'a> {
    run: &'a Timeline,
    graph: &'a Instance,
    seq: u64,
    /// The visit; for an edit, its graph and how many moves came before it.
    key: (&'a Address, Option<usize>),
    step: Option<u32>,
    made: &'a Move,
    settlement: Option<&'a Settlement>,
}

impl Runs {
    pub(super) async fn divergence(
        &self,
        a: &Timeline,
        b: &Timeline,
    ) -> Result<Option<Divergence>, Failure> {
        if let Some(inputs) = found("The inputs differ.", differ(a.input(), b.input())) {
            return Ok(Some(inputs));
        }
        let facts = [a.facts(), b.facts()];
        let indices: [HashMap<_, &Fact<'_>>; 2] =
            facts.each_ref().map(|facts| facts.iter().map(|fact| (fact.key, fact)).collect());
        for at in 0..facts[0].len().max(facts[1].len()) {
            let mut here: Vec<_> = facts.iter().filter_map(|facts| facts.get(at)).collect();
            // An edit is the cause of whatever else differs at the same point.
            here.sort_by_key(|fact| fact.settlement.is_some());
            for fact in here {
                let pair = indices.each_ref().map(|index| index.get(&fact.key).copied());
                let divergence = match pair {
                    [Some(first), Some(second)] => unlike(first, second),
                    [first, _] => Some(self.alone(fact, first.is_some()).await?),
                };
                if let Some(divergence) = divergence {
                    let [a, b] =
                        [a, b].map(|run| run.steps.id_of(&fact.graph.address, fact.number()));
                    return Ok(Some(Divergence { node: fact.node(), a, b, ..divergence }));
                }
            }
        }
        let ends = [a, b].map(|run| json!({ "status": run.summary.status, "error": run.error }));
        let ends = differences(Some(&ends[0]), Some(&ends[1]));
        Ok(found("They took the same steps, and stand differently now.", ends))
    }

    /// Something that only one run did.
    async fn alone(&self, fact: &Fact<'_>, is_first: bool) -> Result<Divergence, Failure> {
        let (id, place, number) = (&fact.run.summary.id, &fact.graph.place, fact.number());
        let Some(value) = fact.edited() else {
            let node = fact.node().unwrap_or_default();
            let description = format!("Only `{id}` finished `{node}`, in step {number}.");
            return Ok(Divergence { description, ..Divergence::default() });
        };
        let mut earlier = self.holding(id)?.checkpoint(id, fact.seq - 1).await?;
        let earlier = earlier.graphs.remove(&fact.graph.address);
        let (what, before) = match (fact.made, &*place.graph) {
            (Move::InputEdit { from, to, .. }, _) => (
                format!("input of `{}`", place.path_of(to)),
                earlier.and_then(|graph| graph.inbox.get(to)?.get(from)?.parse().ok()),
            ),
            (_, "") => ("state".to_owned(), earlier.and_then(|graph| graph.state)),
            (_, graph) => (format!("state of `{graph}`"), earlier.and_then(|graph| graph.state)),
        };
        let after: Option<Json> = Some(value.parse()?);
        let [first, second] = if is_first { [after, before] } else { [before, after] };
        Ok(Divergence {
            description: format!("A person edited the {what} in `{id}`, after step {number}."),
            differences: differences(first.as_ref(), second.as_ref()),
            ..Divergence::default()
        })
    }
}

/// Something that both did, if they did it differently.
fn unlike(a: &Fact<'_>, b: &Fact<'_>) -> Option<Divergence> {
    let Some((first, second)) = a.settlement.zip(b.settlement) else {
        return found("A person edited the two runs differently.", differ(a.edited(), b.edited()));
    };
    let node = a.node()?;
    let outputs = differ(a.run.output_at(a.key.0), b.run.output_at(b.key.0));
    let written = || {
        if first.changes.is_empty() && second.changes.is_empty() {
            return Vec::new();
        }
        let [first, second] = [first, second].map(|settled| {
            let mut fields = json!({});
            // Applied to nothing, an append or a merge leaves just what it added.
            settled.changes.iter().for_each(|change| drop(change.apply(&mut fields)));
            fields
        });
        differences(Some(&first), Some(&second))
    };
    let chose = || {
        let [one, other] = [(first, a), (second, b)].map(|(settled, fact)| {
            format!("{} in `{}`", list(&settled.chosen), fact.run.summary.id)
        });
        let description = format!("The branch after `{node}` chose {one}, and {other}.");
        Divergence { description, ..Divergence::default() }
    };
    found(&format!("`{node}` gave different outputs."), outputs)
        .or_else(|| found(&format!("`{node}` wrote different values to the state."), written()))
        .or_else(|| (first.chosen != second.chosen).then(chose))
}

fn found(description: &str, differences: Vec<Difference>) -> Option<Divergence> {
    let description = description.to_owned();
    (!differences.is_empty()).then(|| Divergence {
        description,
        differences,
        ..Divergence::default()
    })
}

impl Fact<'_> {
    fn number(&self) -> u32 {
        self.step.map_or(0, |step| self.run.steps.list.get(step).number)
    }

    fn node(&self) -> Option<String> {
        self.settlement.map(|settled| self.graph.place.path_of(&settled.node))
    }

    fn edited(&self) -> Option<&Payload> {
        match self.made {
            Move::StateEdit(value) | Move::InputEdit { value, .. } => Some(value),
            Move::Barrier { .. } => None,
        }
    }
}

impl Timeline {
    fn facts(&self) -> Vec<Fact<'_>> {
        let mut facts = Vec::new();
        for graph in &self.steps.instances {
            let mut step = None;
            for (index, (when, made)) in graph.moves.iter().enumerate() {
                let fact = |key, step, settlement| Fact {
                    run: self,
                    graph,
                    seq: when.seq,
                    key,
                    step,
                    made,
                    settlement,
                };
                let Move::Barrier { step: id, nodes } = made else {
                    facts.push(fact((&graph.address, Some(index)), step, None));
                    continue;
                };
                step = Some(*id);
                facts.extend(nodes.iter().map(|(visit, it)| fact((visit, None), step, Some(it))));
            }
        }
        facts.sort_by_key(|fact| fact.seq);
        facts
    }
}
