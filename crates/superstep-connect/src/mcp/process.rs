//! A server's process, which ends when we do.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;

/// What a program needs to run at all. The rest of our environment may hold other services' keys.
const INHERITED: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TMPDIR TZ USER APPDATA COMSPEC \
    LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";
const KEPT_STDERR_BYTES: usize = 64 << 10;
const LAST_WORDS_WAIT: Duration = Duration::from_secs(2);

/// How to start a server, with its secrets read.
#[derive(Clone, PartialEq)]
pub(super) struct Invocation {
    pub(super) command: String,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) folder: PathBuf,
}

/// Dropping it stops the server and whatever that started.
pub(super) struct Process {
    server: Mutex<Child>,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    /// Its sender is dropped when standard error ends.
    stderr_open: watch::Receiver<()>,
    _watchdog: Option<Child>,
}

impl Process {
    pub(super) fn start(how: &Invocation) -> std::io::Result<(Self, (ChildStdout, ChildStdin))> {
        let is_path = Path::new(&how.command).components().count() > 1;
        let program = if is_path { how.folder.join(&how.command) } else { (&how.command).into() };
        let mut command = minimal(program);
        command.args(&how.args).envs(how.env.iter().cloned()).current_dir(&how.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let watchdog = watch_over(&mut command)?;
        let mut server = command.spawn()?;
        let pipes = server.stdout.take().zip(server.stdin.take()).zip(server.stderr.take());
        let (pipes, errors) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
        let (stderr, (open, stderr_open)) = (Arc::default(), watch::channel(()));
        tokio::spawn(keep_tail(errors, Arc::clone(&stderr), open));
        Ok((Self { server: server.into(), stderr, stderr_open, _watchdog: watchdog }, pipes))
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.server.lock().try_wait(), Ok(None))
    }

    /// The end of its standard error, not yet scrubbed.
    pub(super) async fn last_words(&self) -> String {
        let _ = tokio::time::timeout(LAST_WORDS_WAIT, self.stderr_open.clone().changed()).await;
        String::from_utf8_lossy(self.stderr.lock().make_contiguous()).into_owned()
    }
}

fn minimal(program: PathBuf) -> Command {
    let inherited = INHERITED.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command.env_clear().envs(inherited);
    command
}

/// Puts the server in the process group of a shell, which ends the group once its input closes.
/// That happens even if we are killed, and it reaches what a launcher such as `npx` started.
#[cfg(unix)]
fn watch_over(server: &mut Command) -> std::io::Result<Option<Child>> {
    const SCRIPT: &str = "trap '' TERM; read _; kill -s TERM 0; sleep 2; kill -s KILL 0";
    let mut shell = minimal("/bin/sh".into());
    shell.args(["-c", SCRIPT]).process_group(0);
    let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let group = shell.id().and_then(|id| i32::try_from(id).ok());
    server.process_group(group.ok_or(std::io::ErrorKind::BrokenPipe)?);
    Ok(Some(shell))
}

#[cfg(not(unix))]
fn watch_over(server: &mut Command) -> std::io::Result<Option<Child>> {
    server.kill_on_drop(true);
    Ok(None)
}

/// Reads all the time, since a server blocks when the pipe is full.
async fn keep_tail(
    mut pipe: ChildStderr,
    tail: Arc<Mutex<VecDeque<u8>>>,
    _open: watch::Sender<()>,
) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let mut tail = tail.lock();
        tail.extend(&buffer[..length]);
        let excess = tail.len().saturating_sub(KEPT_STDERR_BYTES);
        tail.drain(..excess);
    }
}
