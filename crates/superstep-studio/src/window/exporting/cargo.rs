//! Runs Cargo and passes on what it says.

use std::path::Path;
use std::process::Stdio;

use serde::Serialize;
use specta::Type;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::Failure;

/// One of the commands that a build runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum BuildStage {
    /// `cargo build`.
    Build,
    /// `cargo test`.
    Test,
}

/// News of a build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum BuildEvent {
    /// A command has started.
    Began {
        /// Which one.
        stage: BuildStage,
    },
    /// Cargo has compiled this much.
    Progress {
        /// The units that are done.
        done: u32,
        /// All of them.
        total: u32,
    },
    /// A line of output.
    Line {
        /// Its text.
        text: String,
    },
    /// The build is over.
    Ended {
        /// The last command that ran.
        stage: BuildStage,
        /// Whether all passed; null if it was stopped.
        passed: Option<bool>,
    },
}

/// Whether the command succeeded. Dropping the future kills it.
pub(super) async fn run(
    stage: BuildStage,
    manifest: &Path,
    tell: &mut impl FnMut(BuildEvent),
) -> Result<bool, Failure> {
    // A `.cargo/config.toml` or a `rust-toolchain.toml` above the crate could name any program,
    // and Cargo looks for those from where it starts.
    let program = std::env::current_exe().map_err(Failure::new)?;
    let mut cargo = Command::new("cargo")
        .args([
            if stage == BuildStage::Build { "build" } else { "test" },
            "--color=never",
            "--manifest-path",
        ])
        .arg(manifest)
        .current_dir(program.parent().unwrap_or(&program))
        .envs([("CARGO_TERM_PROGRESS_WHEN", "always"), ("CARGO_TERM_PROGRESS_WIDTH", "80")])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| {
            Failure::new(format!("could not start `cargo` ({error}); install Rust from rustup.rs"))
        })?;
    tell(BuildEvent::Began { stage });

    let (sender, mut lines) = unbounded_channel();
    let output = send_lines(cargo.stdout.take(), sender.clone());
    let errors = send_lines(cargo.stderr.take(), sender);
    let telling = async {
        while let Some(text) = lines.recv().await {
            tell(progress(&text).unwrap_or(BuildEvent::Line { text }));
        }
    };
    tokio::join!(output, errors, telling);
    Ok(cargo.wait().await.map_err(Failure::new)?.success())
}

/// Cargo ends each drawing of its progress bar with a carriage return, and wipes it with spaces.
async fn send_lines(pipe: Option<impl AsyncRead + Unpin>, lines: UnboundedSender<String>) {
    let (Some(mut pipe), mut pending) = (pipe, Vec::new()) else { return };
    while pipe.read_buf(&mut pending).await.is_ok_and(|count| count > 0) {
        while let Some(end) = pending.iter().position(|byte| matches!(byte, b'\r' | b'\n')) {
            let line: Vec<u8> = pending.drain(..=end).collect();
            let text = String::from_utf8_lossy(&line).replace("\u{1b}[K", "").trim_end().to_owned();
            if !text.is_empty() || line.ends_with(b"\n") {
                lines.send(text).ok();
            }
        }
    }
}

/// Reads `Building [===>  ] 12/200: serde`.
fn progress(line: &str) -> Option<BuildEvent> {
    let counts = line.trim_start().strip_prefix("Building [")?.split_once("] ")?.1;
    let (done, total) = counts.split([':', ' ']).next()?.split_once('/')?;
    Some(BuildEvent::Progress { done: done.parse().ok()?, total: total.parse().ok()? })
}
