//! A DAG ends as soon as `end` is ready, except that a node which has begun an effect is seen
//! through first. Otherwise a payment on a side path could fail, or be left in doubt, unreported.

use std::collections::BTreeSet;

use superstep_core::Result;

use super::Ctx;
use super::context::Place;
use super::control::cancelled;
use super::scheduler::Scheduler;
use crate::journal::Checkpoint;

/// The unsettled nodes of one DAG that have begun an effect.
#[derive(Default)]
pub(super) struct Debts {
    nodes: BTreeSet<usize>,
    /// Set once `end` is ready. No other node may begin one after that.
    is_closed: bool,
}

impl Debts {
    pub(super) fn settle(&mut self, node: usize) {
        self.nodes.remove(&node);
    }
}

impl Ctx {
    /// Tells every DAG around this work that it is about to begin an effect.
    pub(super) fn announce_effect(&self) -> Result<()> {
        for ctx in self.outwards() {
            let Place::Node(scope, site) = &ctx.0.place else { continue };
            if scope.plan.is_dag() {
                let mut debts = scope.debts.lock();
                if debts.is_closed && !debts.nodes.contains(&site.node) {
                    return Err(cancelled());
                }
                debts.nodes.insert(site.node);
            }
        }
        Ok(())
    }
}

impl Scheduler {
    /// Whether the graph, whose `end` is ready, may end now. If not, only its debts are left to run.
    pub(super) fn may_end(&mut self) -> Result<bool> {
        if !self.scope.plan.is_dag() {
            return Ok(true);
        }
        // After a resume, the journal knows what was begun before.
        let ready = self.frontier.ready.iter().copied();
        let begun: Vec<usize> =
            ready.filter(|node| self.asks_journal(*node, Checkpoint::has_intended)).collect();
        let mut debts = self.scope.debts.lock();
        debts.is_closed = true;
        debts.nodes.extend(begun);
        self.frontier.ready.retain(|node| debts.nodes.contains(node));
        self.stopped.retain(|(node, _)| debts.nodes.contains(node));
        self.pausing.clear();
        match debts.nodes.len() {
            0 => Ok(true),
            owed if owed == self.stopped.len() => Err(self.why_stopped(None)),
            _ => Ok(false),
        }
    }
}
