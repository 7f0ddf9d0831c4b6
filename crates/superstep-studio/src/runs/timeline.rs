//! One fold of a run's journal, which serves live and stored runs alike.

use superstep_core::{Address, ErrorKind, Interrupt, Payload, Value};
use superstep_graph::journal::{Entry, Event, RunRecord};

use super::ledger::Ledger;
use super::paths::items;
use super::pinned::Note;
use super::steps::{Move, Steps, When};
use super::trace::Trace;
use super::values::Values;
use super::view::{
    self, EffectView, RunError, RunHead, RunStatus, RunSummary, RunUpdate, Span, SpanStatus, Step,
};
use super::{Breakpoint, Prices, milliseconds};

/// The most spans in one update, so that the window can paint between them.
const SPANS_AT_ONCE: usize = 2000;

/// A run as far as its journal has been read.
pub struct Timeline {
    seq: u64,
    /// The run as its database had it when reading began, and its last entry then.
    stored: (RunStatus, u64),
    pub(super) summary: RunSummary,
    /// What expressions see as `started_at`, in microseconds. A fork keeps its parent's.
    pub(super) began_at: u64,
    pub(super) values: Values,
    pub(super) trace: Trace,
    pub(super) steps: Steps,
    ledger: Ledger,
    input: Option<view::Payload>,
    output: Option<view::Payload>,
    pub(super) error: Option<RunError>,
    waiting: Vec<Interrupt>,
    breakpoints: Vec<Breakpoint>,
    edits: u32,
    pub(super) worked_ms: f64,
}

impl Timeline {
    /// A run of which nothing has been read, and whose journal goes up to `last_seq`.
    pub(super) fn new(summary: RunSummary, last_seq: u64, record: &RunRecord) -> Self {
        let mut values = Values::default();
        Self {
            seq: 0,
            stored: (summary.status, last_seq),
            summary: RunSummary {
                status: RunStatus::Running,
                updated_at: summary.started_at,
                ..summary
            },
            began_at: record.began_at(),
            input: record.input.as_ref().map(|input| values.keep(input)),
            values,
            trace: Trace::default(),
            steps: Steps::default(),
            ledger: Ledger::default(),
            output: None,
            error: None,
            waiting: Vec::new(),
            breakpoints: Vec::new(),
            edits: 0,
            worked_ms: 0.0,
        }
    }

    /// The last entry read.
    pub(crate) fn seq(&self) -> u64 {
        self.seq
    }

    /// Whether some of what was stored when reading began has yet to be read.
    pub(crate) fn is_behind(&self) -> bool {
        self.seq < self.stored.1
    }

    /// Reads an entry if it is the next. So the store and a live run can both feed one timeline.
    pub(crate) fn apply(&mut self, entry: &Entry) {
        if entry.seq != self.seq + 1 {
            return;
        }
        let at = milliseconds(entry.at);
        if matches!(entry.event, Event::Opened { .. } | Event::Forked { .. }) {
            self.abandon();
        } else if self.summary.status == RunStatus::Running {
            self.worked_ms += (at - self.summary.updated_at).max(0.0);
        }
        (self.seq, self.summary.updated_at) = (entry.seq, at);
        self.trace.apply(entry, &mut self.values);
        self.apply_to_run(&entry.event, When { seq: entry.seq, at });
        if let Some(status) = RunStatus::after(&entry.event) {
            self.summary.status = status;
            if status != RunStatus::Running {
                self.abandon();
            }
        }
    }

    pub(crate) fn hear(&mut self, address: &Address, chunk: &Value) {
        self.trace.hear(address, chunk);
    }

    /// Records that the process died after entry `seq`, which no journal can say of itself.
    pub(crate) fn crashed_after(&mut self, seq: u64) {
        if seq == self.seq && self.summary.status == RunStatus::Running {
            self.summary.status = RunStatus::Crashed;
            self.abandon();
        }
    }

    /// Shows an error that the journal could not take, such as a full disk.
    pub(crate) fn blame(&mut self, error: RunError) {
        self.error = Some(error);
    }

    /// Shows breakpoints that were set while it ran, which its journal does not have.
    pub(crate) fn set_breakpoints(&mut self, breakpoints: Vec<Breakpoint>) {
        self.breakpoints = breakpoints;
    }

    /// Works out what its model calls cost, now and from now on.
    pub fn price(&mut self, prices: Prices) {
        self.trace.price(prices);
    }

    /// The run as a whole.
    pub fn head(&self) -> RunHead {
        let (paths, mut summary) = (&self.trace.paths, self.summary.clone());
        // What a run once waited for must not flash by while its history is read.
        let is_current = !self.is_behind();
        let waiting = if is_current { &*self.waiting } else { &[] };
        summary.status = if is_current { summary.status } else { self.stored.0 };
        RunHead {
            input: self.input.clone(),
            output: self.output.clone(),
            error: self.error.clone().filter(|_| is_current),
            interrupts: waiting.iter().map(|it| paths.interrupt(it)).collect(),
            breakpoints: self.breakpoints.clone(),
            pause: waiting.iter().find_map(|it| paths.pause(it, &self.breakpoints)),
            next: waiting.iter().flat_map(|it| paths.next_nodes(it)).collect(),
            edits: self.edits,
            usage: self.trace.usage(),
            loading: !is_current,
            forkable: summary.file.is_some(),
            resumable: is_current && self.is_resumable(),
            controllable: false,
            summary,
        }
    }

    /// Only its own program can build a graph that was written in Rust.
    pub(super) fn is_resumable(&self) -> bool {
        let is_stopped = !matches!(self.summary.status, RunStatus::Running | RunStatus::Completed);
        is_stopped && self.summary.file.is_some()
    }

    /// Whether the graph at an address has yet to give its output.
    pub(super) fn is_open(&self, graph: &Address) -> bool {
        let around = std::iter::successors(Some(graph.clone()), Address::parent);
        let mut spans = around.filter_map(|address| self.trace.id_at(&address));
        spans.all(|id| {
            !matches!(self.trace.spans.get(id).status, SpanStatus::Done | SpanStatus::Handled)
        })
    }

    /// What it is waiting for, as the engine has it.
    pub fn waiting(&self) -> &[Interrupt] {
        &self.waiting
    }

    /// Its trace, in order of appearance.
    pub fn spans(&self) -> &[Span] {
        self.trace.spans.items()
    }

    /// Its supersteps, at every depth.
    pub fn steps(&self) -> &[Step] {
        self.steps.list.items()
    }

    /// Its effect ledger.
    pub fn effects(&self) -> &[EffectView] {
        self.ledger.effects.items()
    }

    /// A whole value, by [`Payload::key`](view::Payload::key).
    pub fn value(&self, key: u32) -> Option<&Payload> {
        self.values.get(key)
    }

    pub(super) fn input(&self) -> Option<&Payload> {
        self.value(self.input.as_ref()?.key)
    }

    pub(super) fn output(&self) -> Option<&Payload> {
        self.value(self.output.as_ref()?.key)
    }

    pub(super) fn output_at(&self, work: &Address) -> Option<&Payload> {
        self.value(self.trace.spans.get(self.trace.id_at(work)?).output.as_ref()?.key)
    }

    /// Makes the next updates hold everything, for a new reader.
    pub(crate) fn mark_all_changed(&mut self) {
        self.trace.mark_all_changed();
        self.steps.list.mark_all_changed();
        self.ledger.effects.mark_all_changed();
    }

    /// What has changed since the last update, or the first part of that.
    pub(crate) fn take_update(&mut self) -> RunUpdate {
        let (spans, mut head) = (self.trace.spans.take_changed(SPANS_AT_ONCE), self.head());
        head.loading |= self.trace.spans.has_changed();
        RunUpdate {
            head,
            spans,
            steps: self.steps.list.take_changed(usize::MAX),
            effects: self.ledger.effects.take_changed(usize::MAX),
            text: self.trace.take_text(),
        }
    }

    fn apply_to_run(&mut self, event: &Event, when: When) {
        let paths = &self.trace.paths;
        match event {
            Event::Opened { note } => {
                self.waiting.clear();
                self.error = None;
                self.breakpoints = Note::read(note.as_ref()).breakpoints;
            }
            Event::Entered { address, graph, state, .. } => {
                self.steps.enter(address, graph, paths.place(address), state.clone(), when);
            }
            Event::Settled { address, step, nodes, skipped, .. }
                if let Some((id, visits)) =
                    self.steps.settle(address, *step, nodes, skipped, when) =>
            {
                for visit in visits {
                    if let Some(span) = self.trace.id_at(&visit) {
                        self.trace.spans.edit(span).step = Some(id);
                    }
                }
            }
            Event::Effect(record) => {
                let node = (paths.drawn(&record.address), items(&record.address));
                self.ledger.record(record, node, when.at, &mut self.values);
            }
            Event::Reused { address, key, request, result, stand_in, .. } => {
                let (node, ends) = ((paths.drawn(address), items(address)), [request, result]);
                self.ledger.reuse(key, node, ends, *stand_in, when.at, &mut self.values);
            }
            Event::Answered { id, .. } => self.waiting.retain(|interrupt| interrupt.id != *id),
            Event::Edited { address, state, .. } => {
                self.edit(address, Move::StateEdit(state.clone()), when);
            }
            Event::InputEdited { address, node, from, value } => {
                let (from, to, value) = (from.clone(), node.clone(), value.clone());
                self.edit(address, Move::InputEdit { from, to, value }, when);
            }
            Event::Forked { .. } => {
                self.steps.list.edit_all(|_| true, |step| step.inherited = true);
                self.ledger.effects.edit_all(|it| !it.supplied, |effect| effect.reused = true);
                (self.worked_ms, self.error, self.breakpoints) = (0.0, None, Vec::new());
            }
            Event::Suspended { interrupts } => self.waiting.clone_from(interrupts),
            Event::Stopped { error } => {
                self.waiting.clear();
                self.error = (error.kind() != ErrorKind::Cancelled).then(|| paths.error(error));
            }
            Event::Completed { output } => self.output = Some(self.values.keep(output)),
            _ => {}
        }
    }

    fn edit(&mut self, graph: &Address, edit: Move, when: When) {
        self.edits += 1;
        self.steps.edit(graph, edit, when);
    }

    fn abandon(&mut self) {
        self.trace.abandon(self.summary.updated_at);
        self.ledger.abandon();
    }
}
