use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use superstep_core::{Address, Result, Value};

use super::Ctx;
use super::ending::Debts;
use super::session::Run;
use crate::build::Plan;
use crate::journal::Event;

/// One running graph, as its nodes see it.
pub(super) struct Scope {
    pub(super) run: Arc<Run>,
    pub(super) plan: Arc<Plan>,
    /// The work that this graph runs in.
    pub(super) host: Ctx,
    pub(super) depth: usize,
    pub(super) memory: Mutex<Memory>,
    pub(super) debts: Mutex<Debts>,
    abandoned: AtomicBool,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) state: Option<Value>,
    /// The latest output of each remembered node, by index.
    pub(super) outputs: HashMap<usize, Value>,
    /// What has failed in each node since its last barrier, for a call that breaks on errors.
    pub(super) failures: Vec<(usize, String)>,
}

impl Scope {
    pub(super) fn new(plan: Arc<Plan>, host: Ctx) -> Self {
        Self {
            run: Arc::clone(host.run()),
            depth: host.scope().map_or(0, |outer| outer.depth + 1),
            plan,
            host,
            memory: Mutex::default(),
            debts: Mutex::default(),
            abandoned: AtomicBool::new(false),
        }
    }

    pub(super) fn address(&self) -> &Address {
        self.host.address()
    }

    /// This graph, then the graphs around it.
    pub(super) fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.host.scope().map(Arc::as_ref))
    }

    /// Aborting a task takes a moment, in which it could write over a retry's progress.
    pub(super) fn abandon(&self) {
        self.abandoned.store(true, Ordering::SeqCst);
    }

    /// Records progress, unless this graph or one around it was abandoned.
    pub(super) fn commit(&self, event: Event) -> Result<()> {
        let is_live = || self.outwards().all(|scope| !scope.abandoned.load(Ordering::SeqCst));
        self.run.recorder.as_ref().map_or(Ok(()), |recorder| recorder.write_if(is_live, event))
    }

    /// The path of one of this graph's nodes, such as `review/approve`.
    pub(super) fn path_of(&self, node: usize) -> String {
        self.address().node(&self.plan.nodes[node].key, 0).node_path()
    }
}
