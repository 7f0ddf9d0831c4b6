//! What a dead process left on disk. It is read from a copy, so that recovering is left to the
//! next process.

use std::collections::BTreeMap;
use std::fs;

use superstep_core::{Address, Component, ErrorKind, RunInfo};
use superstep_graph::Store;
use superstep_graph::journal::{EffectOutcome, EffectRecord, Entry, Event};
use superstep_store::SqliteStore;

use crate::payday::{DATABASE, Payday};
use crate::promptly;

#[derive(Default)]
pub(crate) struct Remains {
    pub has_run: bool,
    pub entries: Vec<Entry>,
    pub ledger: Vec<EffectRecord>,
}

impl Remains {
    /// Also checks that the database is sound, and that its ledger has all that the bank was sent.
    pub(crate) fn of(payday: &Payday, run: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for suffix in ["", "-wal", "-journal"] {
            let file = payday.sandbox.path(&format!("{DATABASE}{suffix}"));
            if file.exists() {
                fs::copy(file, folder.path().join(format!("runs.db{suffix}"))).unwrap();
            }
        }
        let (copy, run) = (folder.path().join("runs.db"), run.to_owned());
        assert_sound(&copy);
        let remains = promptly("reading what is left", async move {
            let store = SqliteStore::open(copy).unwrap();
            match store.entries(&run, 0, u64::MAX).await {
                Err(error) if error.kind() == ErrorKind::Refused => Self::default(),
                entries => Self {
                    has_run: true,
                    entries: entries.unwrap(),
                    ledger: store.ledger(&run).await.unwrap(),
                },
            }
        });
        for payment in payday.bank.payments() {
            let is_recorded = remains.ledger.iter().any(|line| line.key == payment.key);
            assert!(is_recorded, "{payment:?} was sent unrecorded");
        }
        remains
    }

    pub(crate) fn is_completed(&self) -> bool {
        matches!(self.entries.last(), Some(Entry { event: Event::Completed { .. }, .. }))
    }

    /// The keys of the effects whose results are stored.
    pub(crate) fn finished(&self) -> impl Iterator<Item = &str> {
        let done = self.ledger.iter().filter(|it| matches!(it.outcome, EffectOutcome::Done { .. }));
        done.map(|line| &*line.key)
    }

    /// The work that had started and not ended.
    pub(crate) fn at_work(&self) -> Vec<&RunInfo> {
        let mut open: BTreeMap<&Address, &RunInfo> = BTreeMap::new();
        for entry in &self.entries {
            match &entry.event {
                Event::Opened { .. } => open.clear(),
                Event::Started { info, .. } if !info.address.is_root() => {
                    open.insert(&info.address, info);
                }
                Event::Finished { address, .. }
                | Event::Failed { address, .. }
                | Event::Waiting { address } => drop(open.remove(address)),
                _ => {}
            }
        }
        open.into_values().collect()
    }

    pub(crate) fn is_in(&self, component: Component) -> bool {
        self.at_work().iter().any(|info| info.component == component)
    }
}

#[track_caller]
pub(crate) fn assert_sound(database: &std::path::Path) {
    let database = rusqlite::Connection::open(database).unwrap();
    let verdict = database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
    assert_eq!(verdict.unwrap(), "ok");
}
