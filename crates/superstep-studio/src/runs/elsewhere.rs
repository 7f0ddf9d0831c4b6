//! Runs that are in no file of this machine, and copies of them.

use std::sync::Arc;

use superstep_core::{ErrorKind, Payload};
use superstep_graph::journal::{Archive, Status, abandon};
use superstep_graph::{Store, new_run_id};
use superstep_serve::Remote;

use super::Runs;
use super::pinned::Pinned;
use crate::{Failure, Workspace};

pub(super) enum Elsewhere {
    Store(Arc<dyn Store>),
    Server(Arc<Remote>),
}

impl Elsewhere {
    pub(super) fn store(&self) -> Arc<dyn Store> {
        match self {
            Self::Store(store) => Arc::clone(store),
            Self::Server(server) => Arc::<Remote>::clone(server),
        }
    }
}

impl Runs {
    /// The runs in any store, as a workspace's own.
    pub(super) fn over(store: Arc<dyn Store>, workspace: &Workspace) -> Self {
        Self::kept(Elsewhere::Store(store), workspace)
    }

    /// A server's runs. What is tried on them here uses this workspace's connections.
    pub(crate) fn on_server(server: Remote, workspace: &Workspace) -> Self {
        Self::kept(Elsewhere::Server(Arc::new(server)), workspace)
    }

    fn kept(elsewhere: Elsewhere, workspace: &Workspace) -> Self {
        Self { file: workspace.runs_file(), elsewhere: Some(elsewhere), ..Self::of(workspace) }
    }

    pub(crate) fn server(&self) -> Option<&Remote> {
        match &self.elsewhere {
            Some(Elsewhere::Server(server)) => Some(server),
            _ => None,
        }
    }

    /// A run for another database, with the conversation that its thread gave it.
    pub(super) async fn archive(&self, id: &str) -> Result<Archive, Failure> {
        let store = self.holding(id)?;
        let mut archive = Archive::of(&*store, id).await?;
        if let Some(mut pinned) = Pinned::of(&archive.record)
            && let Some(turn) = &mut pinned.turn
        {
            turn.carried = Some(turn.history(&*store).await?.0);
            archive.record.definition = Some(Payload::of(&pinned)?);
        }
        Ok(archive)
    }

    /// Copies a run here as it is now, and gives the copy's id.
    pub(crate) async fn copy_from(&self, other: &Self, id: &str) -> Result<String, Failure> {
        let (store, mut archive) = (self.created()?, other.archive(id).await?);
        match store.summary(id).await {
            Ok(here)
                if here.status == Status::Completed && here.ledger == archive.record.ledger =>
            {
                return Ok(here.id);
            }
            Ok(_) => archive.record.id = new_run_id(),
            Err(error) if error.kind() == ErrorKind::Refused => {}
            Err(error) => return Err(error.into()),
        }
        let id = archive.record.id.clone();
        store.restore(archive).await?;
        // Its questions are the original's to ask, and do not belong in this inbox.
        if !matches!(store.summary(&id).await?.status, Status::Completed | Status::Failed) {
            abandon(&*store, &id).await?;
        }
        Ok(id)
    }
}
