//! Copies of runs: whole, or up to a superstep.

use std::collections::{BTreeSet, HashSet};

use superstep_core::{Address, Payload, Result};

use super::recorder::{SNAPSHOT_ENTRIES, snapshot_after};
use super::store::no_step;
use super::{Checkpoint, EffectRecord, Entry, Event, RunRecord, Status, Store};

/// All that a store holds of one run. See [`Store::restore`].
#[derive(Clone, Debug)]
pub struct Archive {
    /// What it was started with.
    pub record: RunRecord,
    /// Its journal.
    pub entries: Vec<Entry>,
    /// Its family's ledger.
    pub ledger: Vec<EffectRecord>,
}

impl Archive {
    /// A copy for another store. The original may go on without the copy's ledger knowing, so an
    /// unfinished copy asks before it fires an effect. It is in no thread.
    pub async fn of(store: &dyn Store, id: &str) -> Result<Self> {
        let run = store.summary(id).await?;
        let mut archive = Self {
            record: RunRecord { turn: None, ..store.record(id).await? },
            entries: store.entries(id, 0, run.last_seq).await?,
            ledger: store.ledger(id).await?,
        };
        if run.status != Status::Completed {
            archive.push(run.updated_at, Event::Guarded);
        }
        Ok(archive)
    }

    /// The run as it was when a graph had done `step` supersteps, without its ledger.
    pub(crate) async fn until(
        store: &dyn Store,
        id: &str,
        graph: &Address,
        step: u32,
    ) -> Result<Self> {
        let seq = store.step_seq(id, graph, step).await?.ok_or_else(|| no_step(id, graph, step))?;
        let entries = store.entries(id, 0, seq).await?;
        let early = ahead(&entries, graph, step);
        let is_early = |address: &Address| {
            !early.is_empty()
                && std::iter::successors(Some(address.clone()), Address::parent)
                    .any(|it| early.contains(&it))
        };
        let mut archive =
            Self { record: store.record(id).await?, entries: Vec::new(), ledger: Vec::new() };
        let (mut open, mut last) = (BTreeSet::new(), archive.record.started_at);
        for Entry { at, mut event, .. } in entries {
            match &mut event {
                Event::Settled { address, step: done, nodes, .. }
                    if address == graph
                        && *done > step
                        && nodes.iter().all(|it| early.contains(&graph.node(&it.node, 1))) =>
                {
                    continue;
                }
                Event::Suspended { interrupts } => interrupts.retain(|it| !is_early(&it.address)),
                event if event.address().is_some_and(is_early) => continue,
                Event::Opened { .. } => open.clear(),
                Event::Started { info, .. } => drop(open.insert(info.address.clone())),
                Event::Finished { address, .. }
                | Event::Failed { address, .. }
                | Event::Waiting { address } => drop(open.remove(address)),
                _ => {}
            }
            archive.push(at, event);
            last = at;
        }
        // Otherwise the work in progress would seem to have lasted until the copy was made.
        open.into_iter().rev().for_each(|address| archive.push(last, Event::Waiting { address }));
        Ok(archive)
    }

    pub(crate) fn push(&mut self, at: u64, event: Event) {
        self.entries.push(Entry { seq: self.entries.len() as u64 + 1, at, event });
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::default();
        self.entries.iter().try_for_each(|entry| checkpoint.apply(entry)).map(|()| checkpoint)
    }

    /// The snapshots to store with it, by `seq`. A damaged journal is an error.
    pub fn snapshots(&self) -> Result<Vec<(u64, Payload)>> {
        let (mut checkpoint, mut due, mut snapshots) =
            (Checkpoint::default(), SNAPSHOT_ENTRIES, Vec::new());
        for entry in &self.entries {
            checkpoint.follow(entry)?;
            if entry.seq >= due {
                let snapshot = Payload::of(&checkpoint)?;
                due = snapshot_after(entry.seq, &snapshot);
                snapshots.push((entry.seq, snapshot));
            }
        }
        Ok(snapshots)
    }
}

/// The visits of later steps that have already begun: behind a stream, or on a DAG's quicker path.
fn ahead(entries: &[Entry], graph: &Address, step: u32) -> HashSet<Address> {
    let mut visits = HashSet::new();
    for entry in entries {
        match &entry.event {
            Event::Started { info, .. }
                if info.step > step && info.address.parent().as_ref() == Some(graph) =>
            {
                visits.insert(info.address.clone());
            }
            // A barrier that nodes of different depths shared stays whole.
            Event::Settled { address, step: done, nodes, .. }
                if address == graph && *done > step =>
            {
                let settled: Vec<Address> =
                    nodes.iter().map(|it| graph.node(&it.node, 1)).collect();
                if !settled.iter().all(|visit| visits.contains(visit)) {
                    visits.retain(|visit| !settled.contains(visit));
                }
            }
            _ => {}
        }
    }
    visits
}
