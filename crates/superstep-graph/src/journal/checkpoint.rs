//! Folds events into what a resume needs. The fold knows nothing of the graph itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use superstep_core::{
    Address, Error, ErrorKind, Interrupt, Json, Payload, Reason, Result, Segment,
};

use super::event::present;
use super::{Entry, Event, GraphCheckpoint, Kept, Settlement, Visited};
use crate::START;

/// No run gets this far, and counting on from it cannot overflow.
const MAX_STEP: u32 = u32::MAX / 2;

/// A run as it stands at one position in its journal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The last entry applied.
    pub seq: u64,
    /// The root graph and every nested graph whose node has not settled.
    pub graphs: BTreeMap<Address, GraphCheckpoint>,
    /// What the run was waiting for when it last suspended, less what has been answered since.
    pub waiting: Vec<Interrupt>,
    /// Whether the run asks before it fires an effect.
    pub guarded: bool,
    /// Whether an effect has been begun or reused.
    pub(crate) has_effects: bool,
    /// Set until a new fork's first pause, which must not use up the breakpoints ahead of it.
    just_forked: bool,
    /// Work that has begun and whose node has not settled.
    work: BTreeMap<Address, Work>,
}

/// An interrupt raised by work that has not settled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raised {
    /// The interrupt.
    pub interrupt: Interrupt,
    /// Its answer, once given.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub answer: Option<Payload>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Work {
    result: Option<(Payload, Kept)>,
    raised: Vec<Raised>,
    /// Whether an effect in or inside it has been begun, and whether one has happened or may have.
    intended: bool,
    acted: bool,
}

impl Checkpoint {
    /// As [`apply`](Self::apply), for an entry that was stored, and so may be out of place.
    pub(super) fn follow(&mut self, entry: &Entry) -> Result<()> {
        if entry.seq != self.seq + 1 {
            let why = format!("the journal is damaged: entry {} follows {}", entry.seq, self.seq);
            return Err(Error::new(ErrorKind::Store, why));
        }
        self.apply(entry)
    }

    /// Moves on by one entry.
    pub fn apply(&mut self, entry: &Entry) -> Result<()> {
        self.seq = entry.seq;
        match &entry.event {
            Event::Started { info, .. } => {
                self.work_at(&info.address);
            }
            Event::Finished { address, output, kept: Some(kept), .. } => {
                self.work_at(address).result = Some((output.clone(), kept.clone()));
            }
            Event::Failed { address, at_barrier: true, .. } => {
                if let Some(work) = self.work.get_mut(address) {
                    work.result = None;
                }
            }
            Event::Entered { address, graph, input, state } => {
                let state = state.as_ref().map(Payload::parse).transpose()?;
                self.graphs.insert(address.clone(), GraphCheckpoint::new(graph, input, state));
            }
            Event::Settled { address, step, nodes, skipped, next } => {
                self.settle(address, *step, nodes)?;
                let graph = self.graph_mut(address)?;
                graph.next.extend(next.iter().cloned());
                graph.skipped.extend(skipped.iter().cloned());
            }
            Event::InputEdited { address, node, from, value } => {
                let waiting = self.graph_mut(address)?.inbox.entry(node.clone()).or_default();
                waiting.insert(from.clone(), value.clone());
            }
            Event::Forked { .. } => {
                self.guard();
                self.just_forked = true;
            }
            Event::Guarded => self.guard(),
            Event::Reused { address, stand_in, .. } => self.intend(address, !stand_in),
            Event::Edited { address, state, .. } => {
                self.graph_mut(address)?.state = Some(state.parse()?)
            }
            Event::Effect(record) => {
                self.intend(&record.address, record.outcome.may_have_happened())
            }
            Event::Answered { id, answer } => self.answer(id, answer),
            Event::Suspended { interrupts } => self.suspend(interrupts)?,
            Event::Opened { .. } | Event::Completed { .. } => self.waiting.clear(),
            Event::Finished { kept: None, .. }
            | Event::Failed { at_barrier: false, .. }
            | Event::Waiting { .. }
            | Event::Called(_)
            | Event::Replayed { .. }
            | Event::Emitted { .. }
            | Event::Redefined { .. }
            | Event::Stopped { .. } => {}
        }
        Ok(())
    }

    /// The root graph's state.
    pub fn state(&self) -> Option<&Json> {
        self.graphs.get(&Address::root())?.state.as_ref()
    }

    /// Every interrupt, answered or not, that unsettled work has raised.
    pub fn raised(&self) -> impl Iterator<Item = &Raised> {
        self.work.values().flat_map(|work| &work.raised)
    }

    pub(crate) fn raised_at(
        &self,
        address: &Address,
        reason: Reason,
        slot: u32,
    ) -> Option<&Raised> {
        let mut raised = self.work.get(address)?.raised.iter();
        raised.find(|raised| (raised.interrupt.reason, raised.interrupt.slot) == (reason, slot))
    }

    /// Whether work there has started or been paused before, so that it need not pause again.
    pub(crate) fn has_begun(&self, address: &Address) -> bool {
        self.work.contains_key(address)
    }

    pub(crate) fn has_intended(&self, address: &Address) -> bool {
        self.work.get(address).is_some_and(|work| work.intended)
    }

    pub(crate) fn has_acted(&self, address: &Address) -> bool {
        self.work.get(address).is_some_and(|work| work.acted)
    }

    pub(crate) fn result(&self, address: &Address) -> Option<&(Payload, Kept)> {
        self.work.get(address)?.result.as_ref()
    }

    /// The nodes of a graph that have begun and not finished.
    pub(crate) fn unfinished(&self, graph: &Address) -> Vec<String> {
        let own = self.work.iter().filter(|(address, _)| address.parent().as_ref() == Some(graph));
        let keys = own
            .filter(|(_, work)| work.result.is_none())
            .map(|(address, _)| address.segments().next_back());
        keys.filter_map(|segment| match segment? {
            Segment::Node { name, .. } => Some(name.into_owned()),
            Segment::Part(_) => None,
        })
        .collect()
    }

    /// Whether the visit has finished anything, which it would not do again with another input.
    pub(crate) fn has_progressed(&self, visit: &Address) -> bool {
        let mut inside = self.work.iter().filter(|(address, _)| visit.contains(address));
        self.graphs.keys().any(|graph| visit.contains(graph))
            || inside.any(|(_, work)| work.result.is_some())
    }

    fn intend(&mut self, address: &Address, has_acted: bool) {
        self.has_effects = true;
        for around in std::iter::successors(Some(address.clone()), Address::parent) {
            let work = self.work_at(&around);
            work.intended = true;
            work.acted |= has_acted;
        }
    }

    /// Leave to send an effect was given to the original, not to a copy of it.
    fn guard(&mut self) {
        self.guarded = true;
        for work in self.work.values_mut() {
            work.raised
                .retain(|raised| raised.answer.is_none() || raised.interrupt.reason.is_question());
        }
    }

    fn work_at(&mut self, address: &Address) -> &mut Work {
        self.work.entry(address.clone()).or_default()
    }

    fn graph_mut(&mut self, address: &Address) -> Result<&mut GraphCheckpoint> {
        self.graphs.get_mut(address).ok_or_else(|| damaged("a graph that never began", address))
    }

    fn settle(&mut self, address: &Address, step: u32, nodes: &[Settlement]) -> Result<()> {
        if step > MAX_STEP {
            return Err(damaged("an impossible step", address));
        }
        // All inputs are consumed before any output is sent, as these nodes may feed each other.
        let graph = self.graph_mut(address)?;
        graph.step = graph.step.max(step);
        for settlement in nodes {
            graph.inbox.remove(&settlement.node);
            graph.next.remove(&settlement.node);
        }
        for settlement in nodes {
            let graph = self.graph_mut(address)?;
            let visits = graph.next_visit(&settlement.node);
            let visit = address.node(&settlement.node, visits);
            let finished = match settlement.node.as_str() {
                START => Some(graph.input.clone()),
                _ => self.result(&visit).map(|(output, _)| output.clone()),
            };
            let output = settlement.output.clone().or(finished);
            let output = output.ok_or_else(|| damaged("a node that never finished", &visit))?;
            let visited = Visited {
                visits,
                step,
                chosen: settlement.chosen.clone(),
                cases: settlement.cases.clone(),
                diverted: settlement.diverted,
            };
            self.graph_mut(address)?.settle(settlement, visited, &output)?;
            remove_within(&mut self.work, &visit);
            remove_within(&mut self.graphs, &visit);
        }
        Ok(())
    }

    fn answer(&mut self, id: &str, answer: &Payload) {
        self.waiting.retain(|interrupt| interrupt.id != id);
        let mut raised = self.work.values_mut().flat_map(|work| &mut work.raised);
        if let Some(raised) = raised.find(|raised| raised.interrupt.id == id) {
            raised.answer = Some(answer.clone());
        }
    }

    fn suspend(&mut self, interrupts: &[Interrupt]) -> Result<()> {
        self.waiting = interrupts.to_vec();
        let just_forked = std::mem::take(&mut self.just_forked);
        for interrupt in interrupts {
            let address = &interrupt.address;
            if let Some(pause) = interrupt.pause() {
                // A run abandoned before its input had ended has no graph yet.
                let Some(graph) = self.graphs.get_mut(address) else { continue };
                graph.pausing.clear();
                if just_forked {
                    continue;
                }
                let visits =
                    pause.next.iter().map(|node| address.node(node, graph.next_visit(node)));
                for visit in visits.collect::<Vec<_>>() {
                    self.work_at(&visit);
                }
                continue;
            }
            let place = |other: &Interrupt| (other.reason, other.slot);
            let raised = &mut self.work_at(address).raised;
            raised.retain(|earlier| place(&earlier.interrupt) != place(interrupt));
            raised.push(Raised { interrupt: interrupt.clone(), answer: None });
            // A person took part, so a loop around them is no runaway. Crashes keep the count.
            if interrupt.reason.is_question() {
                for around in std::iter::successors(address.parent(), Address::parent) {
                    if let Some(graph) = self.graphs.get_mut(&around) {
                        graph.counted_from = graph.step;
                    }
                }
            }
        }
        Ok(())
    }
}

fn remove_within<T>(map: &mut BTreeMap<Address, T>, address: &Address) {
    map.remove(address);
    if map.last_key_value().is_none_or(|(last, _)| last < address) {
        return;
    }
    // `0` is the character after `/`, so this range is everything below the address.
    let [from, to] = ['/', '0'].map(|end| Address::from(format!("{address}{end}").as_str()));
    map.extract_if(from..to, |_, _| true).for_each(drop);
}

fn damaged(what: &str, address: &Address) -> Error {
    Error::new(ErrorKind::Store, format!("the journal is damaged: it names {what}, at `{address}`"))
}
