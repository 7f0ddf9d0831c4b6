//! One fold of a run's journal, which serves live and stored runs alike.

use superstep_core::{Address, ErrorKind, Interrupt, Payload, Value};
use superstep_graph::journal::{Entry, Event, RunRecord};

use super::ledger::Ledger;
use super::pinned::{Note, Pinned};
use super::steps::Steps;
use super::trace::Trace;
use super::values::Values;
use super::view::{
    self, EffectView, RunError, RunHead, RunStatus, RunSummary, RunUpdate, Span, Step,
};
use super::{interrupts, milliseconds};

/// A run as far as its journal has been read.
pub struct Timeline {
    seq: u64,
    summary: RunSummary,
    values: Values,
    trace: Trace,
    steps: Steps,
    ledger: Ledger,
    input: Option<view::Payload>,
    output: Option<view::Payload>,
    error: Option<RunError>,
    waiting: Vec<Interrupt>,
    breakpoints: Vec<String>,
    state_edits: u32,
}

impl Timeline {
    pub(crate) fn new(record: &RunRecord) -> Self {
        let mut values = Values::default();
        let started_at = milliseconds(record.started_at);
        Self {
            seq: 0,
            summary: RunSummary {
                id: record.id.clone(),
                graph: record.graph.clone(),
                file: Pinned::file_of(record),
                status: RunStatus::Running,
                started_at,
                updated_at: started_at,
            },
            input: record.input.as_ref().map(|input| values.keep(input)),
            values,
            trace: Trace::default(),
            steps: Steps::default(),
            ledger: Ledger::default(),
            output: None,
            error: None,
            waiting: Vec::new(),
            breakpoints: Vec::new(),
            state_edits: 0,
        }
    }

    /// The last entry read.
    pub(crate) fn seq(&self) -> u64 {
        self.seq
    }

    /// Reads an entry if it is the next. So the store and a live run can both feed one timeline.
    pub(crate) fn apply(&mut self, entry: &Entry) {
        if entry.seq != self.seq + 1 {
            return;
        }
        if matches!(entry.event, Event::Opened { .. }) {
            self.abandon();
        }
        self.seq = entry.seq;
        self.summary.updated_at = milliseconds(entry.at);
        self.trace.apply(entry, &mut self.values);
        self.apply_to_run(entry);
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

    /// The run as a whole.
    pub fn head(&self) -> RunHead {
        let stopped = !matches!(self.summary.status, RunStatus::Running | RunStatus::Completed);
        RunHead {
            summary: self.summary.clone(),
            input: self.input.clone(),
            output: self.output.clone(),
            error: self.error.clone(),
            interrupts: self.waiting.iter().map(Into::into).collect(),
            breakpoints: self.breakpoints.clone(),
            next: self.waiting.iter().flat_map(interrupts::next_nodes).collect(),
            state_edits: self.state_edits,
            // Only its own program can build a graph that was written in Rust.
            resumable: stopped && self.summary.file.is_some(),
            controllable: false,
        }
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

    /// A step's graph, and the entry after which that graph's state is the step's.
    pub(crate) fn position(&self, step: u32) -> Option<(Address, u64)> {
        self.steps.position(step)
    }

    /// Makes the next update hold everything, for a new reader.
    pub(crate) fn mark_all_changed(&mut self) {
        self.trace.mark_all_changed();
        self.steps.list.mark_all_changed();
        self.ledger.effects.mark_all_changed();
    }

    /// What has changed since the last update.
    pub(crate) fn take_update(&mut self) -> RunUpdate {
        RunUpdate {
            head: self.head(),
            spans: self.trace.spans.take_changed(),
            steps: self.steps.list.take_changed(),
            effects: self.ledger.effects.take_changed(),
            text: self.trace.take_text(),
        }
    }

    fn apply_to_run(&mut self, entry: &Entry) {
        let at = self.summary.updated_at;
        match &entry.event {
            Event::Opened { note } => {
                self.waiting.clear();
                self.error = None;
                self.breakpoints = Note::read(note.as_ref()).breakpoints;
            }
            Event::Settled { address, step, nodes, skipped } => {
                let id = self.steps.reach(address, *step, entry.seq, at);
                self.steps.list.edit(id).skipped.extend_from_slice(skipped);
                for settlement in nodes {
                    if let Some(span) = self.trace.id_at(&self.steps.settle(id, settlement)) {
                        self.trace.spans.edit(span).step = Some(id);
                    }
                }
            }
            Event::Effect(record) => self.ledger.record(record, at, &mut self.values),
            Event::Answered { id, .. } => self.waiting.retain(|interrupt| interrupt.id != *id),
            Event::Edited { .. } => self.state_edits += 1,
            Event::Suspended { interrupts } => self.waiting.clone_from(interrupts),
            Event::Stopped { error } if error.kind() != ErrorKind::Cancelled => {
                self.error = Some(error.into())
            }
            Event::Completed { output } => self.output = Some(self.values.keep(output)),
            _ => {}
        }
    }

    fn abandon(&mut self) {
        self.trace.abandon(self.summary.updated_at);
        self.ledger.abandon();
    }
}
