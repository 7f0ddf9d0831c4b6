//! An OS file lock shows that a run's owner is alive. The system frees it when the process dies.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::place::suffixed;

/// How long a claim waits for a lock, which someone listing runs may hold for an instant.
const PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Locks {
    folder: PathBuf,
}

pub(crate) struct RunLock {
    _file: File,
    path: PathBuf,
}

impl Locks {
    pub(crate) fn beside(database: &Path) -> io::Result<Self> {
        // Two paths to one database must lead to the same locks.
        Ok(Self { folder: suffixed(&fs::canonicalize(database)?, "-locks") })
    }

    /// `None` if a live process has the run.
    pub(crate) fn acquire(&self, id: &str) -> io::Result<Option<RunLock>> {
        let (path, started) = (self.path_of(id), Instant::now());
        let file = self.create(&path)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(RunLock { _file: file, path })),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if started.elapsed() > PATIENCE => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    pub(crate) fn is_held(&self, id: &str) -> bool {
        File::open(self.path_of(id))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Only for a run that has been deleted.
    pub(crate) fn remove(&self, id: &str) {
        // A file left behind is empty and harmless.
        let _ = fs::remove_file(self.path_of(id));
    }

    pub(crate) fn for_migration(&self) -> io::Result<File> {
        let file = self.create(&self.folder.join("migration"))?;
        file.lock()?;
        Ok(file)
    }

    fn create(&self, path: &Path) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        File::options().create(true).truncate(false).write(true).open(path)
    }

    /// Ids are users' text, so the file is named by a hash.
    fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(&blake3::hash(id.as_bytes()).to_hex()[..32])
    }
}

impl RunLock {
    /// Only for a completed run. Otherwise two claims could each lock a different file.
    pub(crate) fn remove(&self) {
        // A file left behind is empty and harmless.
        let _ = fs::remove_file(&self.path);
    }
}
