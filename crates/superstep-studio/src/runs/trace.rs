//! Folds a journal's starts and ends into a tree of spans.

use std::collections::{BTreeMap, HashMap};

use superstep_core::{
    Address, Component, Error, ErrorKind, Message, Payload, RunInfo, Segment, Value,
};
use superstep_graph::journal::{Entry, Event};

use super::milliseconds;
use super::paths::{drawn, items};
use super::tracked::Tracked;
use super::values::Values;
use super::view::{Span, SpanKind, SpanStatus, StreamedText, Tokens};

#[derive(Default)]
pub(super) struct Trace {
    pub spans: Tracked<Span>,
    by_address: HashMap<Address, u32>,
    /// The spans at work, and since when.
    running: HashMap<u32, f64>,
    /// The model calls at work, and how much text each has given.
    speaking: HashMap<u32, usize>,
    text: BTreeMap<u32, String>,
    /// Where the text that has not been taken starts, for the spans that have some.
    untaken: BTreeMap<u32, usize>,
}

impl Trace {
    pub(super) fn id_at(&self, address: &Address) -> Option<u32> {
        self.by_address.get(address).copied()
    }

    pub(super) fn apply(&mut self, entry: &Entry, values: &mut Values) {
        let at = milliseconds(entry.at);
        match &entry.event {
            Event::Started { info, input } => self.start(info, input.as_ref(), at, values),
            Event::Finished { address, output, input, kept, .. }
                if let Some(id) = self.id_at(address) =>
            {
                self.finish(id, input.as_ref(), output, at, values);
                if kept.as_ref().is_some_and(|kept| kept.diverted) {
                    self.spans.edit(id).status = SpanStatus::Handled;
                }
            }
            Event::Failed { address, error, .. } if let Some(id) = self.id_at(address) => {
                self.fail(id, error, at);
            }
            Event::Waiting { address } if let Some(id) = self.id_at(address) => {
                self.end(id, SpanStatus::Waiting, at);
            }
            _ => {}
        }
    }

    /// Takes the text from a chunk of a model's reply. Other work has no text.
    pub(super) fn hear(&mut self, address: &Address, chunk: &Value) {
        if let Some(id) = self.id_at(address).filter(|id| self.speaking.contains_key(id)) {
            if let Some(message) = chunk.downcast_ref::<Message>() {
                self.speak(id, &message.content);
            } else if let Ok(text) = chunk.shared::<String>() {
                self.speak(id, &text);
            }
        }
    }

    /// Work that starts again, after a retry or a resume, carries on in the span that it had.
    fn start(&mut self, info: &RunInfo, input: Option<&Payload>, at: f64, values: &mut Values) {
        let id = self.id_at(&info.address).unwrap_or_else(|| self.add(info, at));
        let span = self.spans.edit(id);
        span.status = SpanStatus::Running;
        span.error = None;
        if let Some(input) = input {
            span.input = Some(values.keep(input));
        }
        self.running.insert(id, at);
        if info.component == Component::Model {
            self.speaking.insert(id, 0);
        }
    }

    fn finish(
        &mut self,
        id: u32,
        input: Option<&Payload>,
        output: &Payload,
        at: f64,
        values: &mut Values,
    ) {
        if let Some(&spoken) = self.speaking.get(&id)
            && let Ok(reply) = output.parse::<Message>()
        {
            // Chunks are not stored, so this is how a stored run gets its text.
            self.speak(id, reply.content.get(spoken..).unwrap_or_default());
            self.spans.edit(id).usage = reply.usage.map(|usage| Tokens {
                input_tokens: usage.prompt_tokens,
                output_tokens: usage.completion_tokens,
            });
        }
        let span = self.end(id, SpanStatus::Done, at);
        span.output = Some(values.keep(output));
        if let Some(input) = input {
            span.input = Some(values.keep(input));
        }
    }

    fn fail(&mut self, id: u32, error: &Error, at: f64) {
        if error.kind() == ErrorKind::Cancelled {
            self.end(id, SpanStatus::Stopped, at);
        } else {
            self.end(id, SpanStatus::Failed, at).error = Some(error.message().to_owned());
        }
    }

    fn end(&mut self, id: u32, status: SpanStatus, at: f64) -> &mut Span {
        self.speaking.remove(&id);
        let worked = self.running.remove(&id).map_or(0.0, |since| (at - since).max(0.0));
        let span = self.spans.edit(id);
        span.status = status;
        // Rounded to the journal's microseconds, which a difference of floats blurs.
        span.duration_ms = Some(((span.duration_ms.unwrap_or(0.0) + worked) * 1e3).round() / 1e3);
        span
    }

    /// Ends all that is still at work, once nothing can be.
    pub(super) fn abandon(&mut self, at: f64) {
        for id in self.running.keys().copied().collect::<Vec<_>>() {
            self.end(id, SpanStatus::Stopped, at);
        }
    }

    /// Adds a model call's text to its span and to the nodes around it.
    fn speak(&mut self, id: u32, more: &str) {
        let Some(spoken) = self.speaking.get_mut(&id).filter(|_| !more.is_empty()) else {
            return;
        };
        let starts_a_reply = *spoken == 0;
        *spoken += more.len();
        let around = std::iter::successors(Some(id), |id| self.spans.get(*id).parent);
        for listener in around.filter(|it| *it == id || self.spans.get(*it).kind == SpanKind::Node)
        {
            let text = self.text.entry(listener).or_default();
            self.untaken.entry(listener).or_insert(text.len());
            if starts_a_reply && !text.is_empty() {
                text.push('\n');
            }
            text.push_str(more);
        }
    }

    pub(super) fn take_text(&mut self) -> Vec<StreamedText> {
        let untaken = std::mem::take(&mut self.untaken).into_iter();
        untaken
            .map(|(span, from)| StreamedText { span, text: self.text[&span][from..].into() })
            .collect()
    }

    pub(super) fn mark_all_changed(&mut self) {
        self.spans.mark_all_changed();
        self.untaken = self.text.keys().map(|id| (*id, 0)).collect();
    }

    fn add(&mut self, info: &RunInfo, at: f64) -> u32 {
        let id = self.spans.next_id();
        let mut around = std::iter::successors(info.address.parent(), Address::parent);
        let (kind, name) = match (info.address.segments().next_back(), info.component) {
            (Some(Segment::Node { name, .. }), _) => (SpanKind::Node, name.into_owned()),
            (_, Component::Model) => (SpanKind::Model, info.name.clone()),
            (_, Component::Tool) => (SpanKind::Tool, info.name.clone()),
            _ => (SpanKind::Graph, info.name.clone()),
        };
        self.spans.push(Span {
            id,
            parent: around.find_map(|address| self.id_at(&address)),
            kind,
            name,
            implementation: info.implementation.clone(),
            path: drawn(&info.address),
            items: items(&info.address),
            step: None,
            status: SpanStatus::Running,
            started_at: at,
            duration_ms: None,
            input: None,
            output: None,
            error: None,
            usage: None,
        });
        self.by_address.insert(info.address.clone(), id);
        id
    }
}
