use superstep_core::{Address, Value};
use superstep_graph::journal::{Entry, Live};

use super::trace::Trace;
use super::values::Values;
use super::view::{Span, SpanKind, SpanStatus};

/// Something that a live run did, in a form that can be sent to another thread.
#[derive(Clone)]
pub enum Happening {
    /// An entry was added to its journal.
    Entry(Entry),
    /// Some work gave a chunk of its stream.
    Chunk {
        /// Which work.
        address: Address,
        /// The chunk.
        chunk: Value,
    },
}

/// Turns what a live run does into lines of progress.
#[derive(Default)]
pub struct Progress {
    trace: Trace,
    values: Values,
}

/// What there is to tell after one [`Happening`].
pub struct News {
    /// More text from a model, with the path of its node.
    pub text: Option<(String, String)>,
    /// The node, model call or tool call that ended.
    pub ended: Option<Span>,
}

impl Happening {
    /// The same, as the engine tells it.
    pub fn live(&self) -> Live<'_> {
        match self {
            Self::Entry(entry) => Live::Entry(entry),
            Self::Chunk { address, chunk } => Live::Chunk { address, chunk },
        }
    }
}

impl From<Live<'_>> for Happening {
    fn from(live: Live<'_>) -> Self {
        match live {
            Live::Entry(entry) => Self::Entry(entry.clone()),
            Live::Chunk { address, chunk } => {
                Self::Chunk { address: address.clone(), chunk: chunk.clone() }
            }
        }
    }
}

impl Progress {
    /// Moves on by one happening.
    pub fn follow(&mut self, happening: &Happening) -> News {
        match happening {
            Happening::Entry(entry) => self.trace.apply(entry, &mut self.values),
            Happening::Chunk { address, chunk } => self.trace.hear(address, chunk),
        }
        // The innermost span comes last; those around it only repeat its text.
        let text = self.trace.take_text().pop();
        News {
            text: text.map(|more| (self.trace.spans.get(more.span).path.clone(), more.text)),
            ended: self
                .trace
                .spans
                .take_changed(usize::MAX)
                .pop()
                .filter(|span| self.is_news(span)),
        }
    }

    fn is_news(&self, span: &Span) -> bool {
        let parent = |span: &Span| span.parent.map(|id| self.trace.spans.get(id));
        let mut around = std::iter::successors(parent(span), |span| parent(span));
        match span.kind {
            _ if matches!(span.status, SpanStatus::Running | SpanStatus::Waiting) => false,
            SpanKind::Graph => false,
            // An agent's model and tool calls say more than the nodes of its loop do.
            SpanKind::Node => around.all(|span| span.component != "agent"),
            SpanKind::Model | SpanKind::Tool => true,
        }
    }
}
