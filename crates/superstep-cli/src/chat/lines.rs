use std::io::{self, stdin};

use superstep_studio::Failure;
use tokio::sync::mpsc;

use crate::terminal::asked_to_stop;

/// Standard input, a message at a time.
pub(super) struct Lines(mpsc::Receiver<io::Result<String>>);

impl Lines {
    pub(super) fn of_stdin() -> Self {
        let (sender, lines) = mpsc::channel(1);
        // Not a task: the runtime would wait for a blocked read before letting the process exit.
        std::thread::spawn(move || stdin().lines().all(|line| sender.blocking_send(line).is_ok()));
        Self(lines)
    }

    /// `None` at the end of input or on Ctrl-C. A line that ends in a backslash goes on in the next.
    pub(super) async fn next(&mut self) -> Result<Option<String>, Failure> {
        let mut message = String::new();
        loop {
            let line = tokio::select! {
                line = self.0.recv() => line,
                Ok(()) = asked_to_stop() => return Ok(None),
            };
            let Some(line) = line else { return Ok(Some(message).filter(|it| !it.is_empty())) };
            let line = line.map_err(|error| Failure::at("standard input", error))?;
            let line = line.trim_start_matches('\u{feff}');
            let Some(start) = line.strip_suffix('\\') else { return Ok(Some(message + line)) };
            message += start;
            message.push('\n');
        }
    }
}
