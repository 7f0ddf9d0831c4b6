//! Prints what a run does while it does it.

use superstep_core::Interrupt;
use superstep_graph::journal::{Entry, Event};
use superstep_studio::{Happening, Progress, Span, SpanKind, SpanStatus};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::Format;
use crate::floor::Floor;
use crate::terminal::{ATTENTION, BAD, Elapsed, FAINT, GOOD, PLAIN, Text, print_json, shorten};

/// Prints until the run stops, and returns what it then waits for.
pub(crate) fn print(
    mut happenings: UnboundedReceiver<Happening>,
    format: Format,
) -> Vec<Interrupt> {
    let mut narrator = Narrator::default();
    let mut waiting = Vec::new();
    while let Some(happening) = happenings.blocking_recv() {
        match format {
            Format::Json => print_json(&happening.live().line()),
            Format::Human => narrator.tell(&happening),
        }
        if let Happening::Entry(Entry { event: Event::Suspended { interrupts }, .. }) = happening {
            waiting = interrupts;
        }
    }
    narrator.floor.settle(|_| true);
    waiting
}

#[derive(Default)]
struct Narrator {
    progress: Progress,
    /// Text by the path of its node.
    floor: Floor<String>,
}

impl Narrator {
    fn tell(&mut self, happening: &Happening) {
        let news = self.progress.follow(happening);
        if let Some((node, text)) = news.text {
            self.floor.say(node.clone(), format!("  {node}: "), &text);
        }
        if let Some(mut span) = news.ended {
            // The line for its failure has just given the error.
            span.error.take_if(|_| span.status == SpanStatus::Handled);
            self.floor.settle(|node| *node == span.path);
            self.floor.clear();
            match span.kind {
                SpanKind::Node => span_line("", &place(&span.path, &span.items), &span).print(),
                _ => span_line("  ", &span.name, &span).print(),
            }
        }
    }
}

/// A node's path, with the items of `each` nodes that it is working on.
pub(crate) fn place(path: &str, items: &[u32]) -> String {
    items.iter().fold(path.to_owned(), |place, item| format!("{place} [item {item}]"))
}

/// One line for a span: how it stands, what it is, how long it took, and what it gave.
pub(crate) fn span_line(indent: &str, name: &str, span: &Span) -> Text {
    let (style, mark) = match span.status {
        SpanStatus::Done => (GOOD, "✓"),
        SpanStatus::Failed => (BAD, "✗"),
        SpanStatus::Handled => (ATTENTION, "↪"),
        SpanStatus::Waiting => (ATTENTION, "?"),
        SpanStatus::Running => (ATTENTION, "…"),
        SpanStatus::Stopped => (ATTENTION, "■"),
    };
    let label = match span.kind {
        SpanKind::Model => "model ",
        SpanKind::Tool => "tool ",
        SpanKind::Graph | SpanKind::Node => "",
    };
    let mut details = Vec::from_iter(span.duration_ms.map(|ms| Elapsed(ms).to_string()));
    if span.kind == SpanKind::Model {
        details.insert(0, span.implementation.clone());
        let tokens =
            span.usage.map(|it| format!("{} in, {} out", it.input_tokens, it.output_tokens));
        details.extend(span.first_token_ms.map(|ms| format!("first token {}", Elapsed(ms))));
        details.extend(tokens);
        details.extend(span.cost.map(|cost| format!("cost {cost:.6}")));
    } else if span.status == SpanStatus::Handled {
        details.push("failed, and took its error edge".to_owned());
    } else {
        details.extend(span.output.as_ref().map(|output| shorten(&output.preview)));
    }
    details.extend(span.reused.then(|| "(reused)".to_owned()));
    details.extend(
        (!span.retries.is_empty()).then(|| format!("(attempt {})", span.retries.len() + 1)),
    );
    Text::of(style, format_args!("{indent}{mark} "))
        .and(FAINT, label)
        .and(PLAIN, name)
        .and(FAINT, format_args!("  {}", details.join("  ")))
        .and(
            BAD,
            span.error.as_ref().map(|error| format!("  {}", shorten(error))).unwrap_or_default(),
        )
}
