//! A server or a worker that a test has started. It ends with the test.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::caller::{Caller, TOKEN};
use crate::sandbox::Sandbox;

/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(600);

pub(crate) struct Process {
    child: Child,
    /// The line with which it said that it was ready.
    pub ready: Value,
}

impl Process {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child = command.arg("--json").stderr(Stdio::inherit()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let mut process = Self { child, ready: Value::Null };
        process.ready = line.expect("it ended at once").unwrap().parse().unwrap();
        process
    }

    pub(crate) fn caller(&self) -> Caller {
        Caller::new(self.ready["url"].as_str().unwrap().to_owned())
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Stops every thread of it, which on a busy machine takes a while after the signal.
    #[cfg(feature = "cluster")]
    pub(crate) async fn freeze(&self) {
        self.signal("STOP");
        let mut state = Command::new("ps");
        state.args(["-o", "stat=", "-p", &self.child.id().to_string()]);
        until(async || state.output().unwrap().stdout.contains(&b'T')).await;
    }

    /// Asks it to stop, as a service manager would, and waits until it has.
    pub(crate) async fn stop(mut self) {
        self.signal("TERM");
        until(async || self.child.try_wait().unwrap().is_some()).await;
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }

    /// The most memory that it has held, where the system says.
    pub(crate) fn peak_memory(&self) -> Option<String> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).map(|it| it.trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

pub(crate) fn serve(sandbox: &Sandbox, flags: &[&str]) -> Command {
    let mut command = sandbox.command(&["serve", ".", "--port", "0"]);
    command.args(flags).env("SUPERSTEP_TOKEN", TOKEN);
    command
}

pub(crate) async fn until(mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "it never happened");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// How many runs a test of load makes: `SUPERSTEP_TEST_RUNS`, or else its quick sample.
pub(crate) fn runs_to_make(sample: usize) -> usize {
    std::env::var("SUPERSTEP_TEST_RUNS").map_or(sample, |runs| runs.parse().unwrap())
}
