use std::sync::Arc;

use superstep_core::{Address, Pause, Reason, Result};

use super::Resume;
use super::pause::paused;
use super::resume::admitted;
use super::settings::Settings;
use crate::END;
use crate::build::Plan;
use crate::journal::{Archive, Event, Parent, Status, Store, now};

/// Where to leave a stored run for a new one, and what to change there. See [`Call::fork`](crate::Call::fork).
///
/// A fork inherits its parent's journal up to that point and shares its ledger. So an effect that
/// either has done is reused, and the fork asks before it fires any other.
#[must_use]
pub struct Fork {
    pub(super) parent: String,
    graph: Address,
    step: u32,
    edits: Resume,
    graph_has_changed: bool,
}

impl Fork {
    /// From the state after `step` supersteps of the run's root graph.
    pub fn new(parent: impl Into<String>, step: u32) -> Self {
        Self {
            parent: parent.into(),
            graph: Address::root(),
            step,
            edits: Resume::new(),
            graph_has_changed: false,
        }
    }

    /// Counts the supersteps of the nested graph at this address instead.
    pub fn inside(self, graph: Address) -> Self {
        Self { graph, ..self }
    }

    /// Makes these edits first.
    pub fn edit(self, edits: Resume) -> Self {
        Self { edits, ..self }
    }

    /// As [`Resume::on_changed_graph`].
    pub fn on_changed_graph(self) -> Self {
        Self { graph_has_changed: true, ..self }
    }

    pub(super) async fn past(&self, store: &dyn Store) -> Result<Archive> {
        Archive::until(store, &self.parent, &self.graph, self.step).await
    }

    /// The new run, paused where it leaves its parent.
    pub(super) async fn archive(self, plan: &Arc<Plan>, settings: &Settings) -> Result<Archive> {
        settings.check(plan)?;
        let (store, id) = settings.stored()?;
        let mut fork = self.past(&**store).await?;
        // A parent that changed its graph later has a record that is not true of this point.
        let cut = store.step_seq(&self.parent, &self.graph, self.step).await?.unwrap_or_default();
        let later = store.entries(&self.parent, cut, u64::MAX).await?;
        let has_changed = self.graph_has_changed
            || later.iter().any(|entry| matches!(entry.event, Event::Redefined { .. }));
        let (at, began_at) = (now(), fork.record.began_at());
        let parent =
            Parent { id: self.parent, graph: self.graph.clone(), step: self.step, began_at };
        fork.push(at, Event::Forked { parent: parent.clone() });

        let checkpoint = fork.checkpoint()?;
        let edits = if has_changed { self.edits.on_changed_graph() } else { self.edits };
        for event in admitted(plan, settings, &fork.record, &checkpoint, Status::Failed, edits)? {
            if let Event::Redefined { shape, definition } = &event {
                (fork.record.shape, fork.record.definition) = (shape.clone(), definition.clone());
            }
            fork.push(at, event);
        }
        let next = checkpoint.graphs.get(&self.graph).into_iter().flat_map(|graph| &graph.next);
        let pause =
            Pause { next: next.filter(|node| *node != END).cloned().collect(), ..Pause::default() };
        let node = self.graph.node(pause.next.first().map_or(END, String::as_str), 1).node_path();
        let interrupts = paused(&self.graph, node, Reason::Requested, &pause).interrupts().to_vec();
        fork.push(at, Event::Suspended { interrupts });

        let record = &mut fork.record;
        (record.id, record.started_at, record.parent, record.turn) =
            (id.clone(), at, Some(parent), None);
        record.source = settings.source.clone().or(record.source.take());
        Ok(fork)
    }
}
