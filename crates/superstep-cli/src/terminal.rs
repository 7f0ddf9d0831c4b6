//! Everything printed goes through here, so that text from models and files stays text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use superstep_core::Json;

const SHORT: usize = 64;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const ATTENTION: Style = AnsiColor::Yellow.on_default();

/// Styled text in which control characters are written out as escapes.
#[derive(Default)]
pub(crate) struct Text(String);

impl Text {
    pub(crate) fn of(style: Style, text: impl Display) -> Self {
        Self::default().and(style, text)
    }

    pub(crate) fn and(mut self, style: Style, text: impl Display) -> Self {
        self.0 += &format!("{style}{}{style:#}", harmless(&text.to_string().replace("\r\n", "\n")));
        self
    }

    /// Prints a line to standard output.
    pub(crate) fn print(&self) {
        // A reader that has left, as `head` does, must not end a run half way.
        writeln!(anstream::stdout(), "{}", self.0).ok();
    }

    /// Prints a line to standard error.
    pub(crate) fn report(&self) {
        writeln!(anstream::stderr(), "{}", self.0).ok();
    }

    /// As [`print`](Self::print), leaving the line open.
    pub(crate) fn print_part(&self) {
        let mut stdout = anstream::stdout();
        write!(stdout, "{}", self.0).and_then(|()| stdout.flush()).ok();
    }
}

/// Text as it is, and anything else as indented JSON.
pub(crate) fn pretty(value: &Json) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

/// The start of a text, short enough to share a line.
pub(crate) fn shorten(text: &str) -> String {
    let start: String = text.chars().take_while(|it| *it != '\n').take(SHORT).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

/// Prints one line of JSON Lines.
pub(crate) fn print_json(value: &impl Serialize) {
    match serde_json::to_string(value) {
        Ok(line) => drop(writeln!(std::io::stdout(), "{}", harmless(&line))),
        Err(error) => Text::of(BAD, error).report(),
    }
}

/// The escapes are JSON's, so JSON text means the same afterwards.
fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_the_terminal) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_the_terminal(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

fn steers_the_terminal(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders_text || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Milliseconds, in the unit that reads best.
pub(crate) struct Elapsed(pub f64);

impl Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ms if ms < 10.0 => write!(f, "{ms:.1} ms"),
            ms if ms < 1000.0 => write!(f, "{ms:.0} ms"),
            ms => write!(f, "{:.1} s", ms / 1000.0),
        }
    }
}

/// Waits for Ctrl-C, or for the SIGTERM with which a supervisor ends a process.
#[cfg(unix)]
pub(crate) async fn asked_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        pressed = tokio::signal::ctrl_c() => pressed,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub(crate) use tokio::signal::ctrl_c as asked_to_stop;
