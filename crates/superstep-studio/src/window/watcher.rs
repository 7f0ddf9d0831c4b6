//! Tells the studio when files in the workspace change.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Editors and `git checkout` write in bursts; this lets one finish before it is read.
const SETTLE: Duration = Duration::from_millis(60);

/// Watches chosen folders one by one, so that build output and packages cost nothing.
pub(super) struct FolderWatcher {
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
}

impl FolderWatcher {
    /// Calls `changed` on a thread of its own after each burst of changes, until it is dropped.
    pub(super) fn new(changed: impl Fn() + Send + 'static) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        // Reads are left out, or every reload would cause another.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(sender, config)?;
        thread::spawn(move || {
            while events.recv().is_ok() {
                thread::sleep(SETTLE);
                events.try_iter().for_each(drop);
                changed();
            }
        });
        Ok(Self { watcher, folders: HashSet::new() })
    }

    /// Watches exactly these folders from now on, and says whether any is new.
    pub(super) fn watch(&mut self, folders: &[PathBuf]) -> bool {
        let folders: HashSet<PathBuf> = folders.iter().cloned().collect();
        for gone in self.folders.difference(&folders) {
            // This fails for a deleted folder, whose watch has ended anyway.
            self.watcher.unwatch(gone).ok();
        }
        // Known folders too: one that was deleted and made again has lost its watch.
        for folder in &folders {
            if let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                tracing::warn!(%error, "changes in {} will not be noticed", folder.display());
            }
        }
        let any_is_new = !folders.is_subset(&self.folders);
        self.folders = folders;
        any_is_new
    }
}
