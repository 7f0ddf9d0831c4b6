//! Breakpoints, steps and requested pauses: all suspend the run between supersteps.

use superstep_core::{Address, Error, Pause, Reason};

use super::ask::new_interrupt;
use super::scheduler::Scheduler;
use super::scope::Scope;
use super::session::Run;
use crate::build::START_INDEX;
use crate::journal::Checkpoint;

impl Scope {
    pub(super) fn is_stepping(&self) -> bool {
        self.run.step_depth.is_some_and(|deepest| self.depth <= deepest)
    }
}

impl Scheduler {
    /// Why the first `wave` ready nodes may not start, if they may not.
    pub(super) fn reason_to_pause(&self, wave: usize, is_requested: bool) -> Option<Reason> {
        let mut next = self.frontier.ready[..wave].iter().copied();
        if !self.pausing.is_empty()
            || self.is_at_last_step()
            || next.clone().any(|node| self.breaks_before(node))
        {
            Some(Reason::Breakpoint)
        } else if is_requested && wave > 0 {
            Some(Reason::Requested)
        } else if self.scope.is_stepping()
            && !self.just_restored
            && next.any(|node| !self.has_begun(node))
        {
            Some(Reason::Step)
        } else {
            None
        }
    }

    pub(super) fn pause(&self, reason: Reason, wave: usize) -> Error {
        let next = &self.frontier.ready[..wave];
        let before: Vec<usize> =
            next.iter().copied().filter(|node| self.breaks_before(*node)).collect();
        let mut after =
            if reason == Reason::Requested { self.settled.clone() } else { self.pausing.clone() };
        after.retain(|node| *node != START_INDEX || reason != Reason::Requested);
        let named = before
            .iter()
            .chain(&self.pausing)
            .chain(next)
            .chain(&self.settled)
            .next()
            .copied()
            .unwrap_or(START_INDEX);
        let keys = |nodes: &[usize]| {
            nodes.iter().map(|node| self.scope.plan.nodes[*node].key.clone()).collect()
        };
        let pause = Pause {
            before: keys(&before),
            after: keys(&after),
            rerun: Vec::new(),
            next: keys(next),
            why: self.watching.as_ref().map(|watching| watching.why.clone()).unwrap_or_default(),
        };
        paused(self.scope.address(), self.scope.path_of(named), reason, &pause)
    }

    /// A breakpoint after a node gives way to the graph's end, but one that watches for something does not.
    pub(super) fn pause_at_end(&self) -> Option<Error> {
        let has_seen = self.watching.as_ref().is_some_and(|watching| !watching.why.is_empty());
        (has_seen || self.is_at_last_step()).then(|| self.pause(Reason::Breakpoint, 0))
    }

    /// Whether a DAG goes one depth at a time, so that it can stop between two.
    pub(super) fn is_in_lockstep(&self) -> bool {
        self.scope.is_stepping() || self.last_step().is_some()
    }

    fn last_step(&self) -> Option<u32> {
        self.watching.as_ref()?.last_step
    }

    fn is_at_last_step(&self) -> bool {
        self.last_step().is_some_and(|last| self.step >= last)
    }

    fn breaks_before(&self, node: usize) -> bool {
        self.watching.as_ref().is_some_and(|watching| watching.pauses_before(node))
            || (self.scope.plan.nodes[node].hooks.pause_before && !self.has_begun(node))
    }

    /// A visit that was paused before, or that started, is not paused again.
    pub(super) fn has_begun(&self, node: usize) -> bool {
        self.asks_journal(node, Checkpoint::has_begun)
    }

    /// Asks the checkpoint about a ready node's coming visit. With no journal, the answer is no.
    pub(super) fn asks_journal(&self, node: usize, ask: fn(&Checkpoint, &Address) -> bool) -> bool {
        let Some(recorder) = &self.scope.run.recorder else { return false };
        let visit = self
            .scope
            .address()
            .node(&self.scope.plan.nodes[node].key, self.frontier.next_visit(node));
        recorder.read(|checkpoint| ask(checkpoint, &visit))
    }
}

/// The pause of a run whose running nodes were dropped.
pub(super) fn abandoned(run: &Run) -> Error {
    let root = Address::root();
    let rerun = run
        .recorder
        .as_ref()
        .map(|recorder| recorder.read(|checkpoint| checkpoint.unfinished(&root)));
    let rerun = rerun.unwrap_or_default();
    let node = rerun.first().cloned().unwrap_or_default();
    paused(
        &root,
        node,
        Reason::Requested,
        &Pause { next: rerun.clone(), rerun, ..Pause::default() },
    )
}

pub(super) fn paused(graph: &Address, node: String, reason: Reason, pause: &Pause) -> Error {
    Error::interrupted(vec![new_interrupt(graph, node, reason, serde_json::json!(pause))])
}
