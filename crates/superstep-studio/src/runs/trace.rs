//! Folds a journal's starts and ends into a tree of spans.

use std::collections::{BTreeMap, HashMap};

use superstep_core::{
    Address, Component, Error, ErrorKind, Message, Payload, RunInfo, Segment, Value,
};
use superstep_graph::journal::{Entry, Event};

use super::paths::{Paths, items};
use super::prices::{Prices, Usage};
use super::tracked::Tracked;
use super::values::Values;
use super::view::{Retry, Span, SpanKind, SpanStatus, StreamedText, Tokens};
use super::{milliseconds, rounded, word};

#[derive(Default)]
pub(super) struct Trace {
    pub spans: Tracked<Span>,
    pub paths: Paths,
    /// What nodes noted for their `set` and their branches, by span.
    pub notes: HashMap<u32, BTreeMap<String, Payload>>,
    prices: Prices,
    /// The tokens that this run has paid for, by model.
    spent: BTreeMap<String, Tokens>,
    by_address: HashMap<Address, u32>,
    /// The spans at work, and since when.
    running: HashMap<u32, f64>,
    /// When each span failed, since the run last began to run. Waiting to retry is part of its time.
    failed: HashMap<u32, f64>,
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
            Event::Finished { address, output, input, kept, first_chunk_at, .. }
                if let Some(id) = self.id_at(address) =>
            {
                let waited = |(first, since): (u64, &f64)| rounded(milliseconds(first) - since);
                self.spans.edit(id).first_token_ms =
                    first_chunk_at.zip(self.running.get(&id)).map(waited);
                if let Some(kept) = kept.as_ref().filter(|kept| !kept.notes.is_empty()) {
                    self.notes.insert(id, kept.notes.clone());
                }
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
            Event::Replayed { address } | Event::Reused { address, .. }
                if let Some(id) = self.id_at(address) =>
            {
                self.spans.edit(id).reused = true;
            }
            Event::Opened { .. } => self.failed.clear(),
            Event::Forked { .. } => {
                let has_ended =
                    |it: &Span| matches!(it.status, SpanStatus::Done | SpanStatus::Handled);
                self.spans.edit_all(has_ended, |span| (span.inherited, span.cost) = (true, None));
                self.spent.clear();
            }
            _ => {}
        }
    }

    pub(super) fn usage(&self) -> Usage {
        self.prices.usage(&self.spent)
    }

    pub(super) fn price(&mut self, prices: Prices) {
        let is_paid = |span: &Span| span.usage.is_some() && !span.inherited && !span.reused;
        self.spans.edit_all(is_paid, |span| {
            span.cost = span.usage.and_then(|tokens| prices.cost(&span.name, tokens));
        });
        self.prices = prices;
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
        span.retries.extend(span.error.take().map(|error| Retry { at, error }));
        (span.inherited, span.reused) = (false, false);
        if let Some(failed) = self.failed.remove(&id) {
            span.duration_ms = span.duration_ms.map(|ms| rounded(ms + (at - failed).max(0.0)));
        }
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
            reply.usage.into_iter().for_each(|usage| self.count(id, &usage));
        }
        let span = self.end(id, SpanStatus::Done, at);
        span.output = Some(values.keep(output));
        if let Some(input) = input {
            span.input = Some(values.keep(input));
        }
    }

    fn count(&mut self, id: u32, usage: &superstep_core::Usage) {
        let tokens = Tokens {
            input_tokens: usage.prompt_tokens,
            output_tokens: usage.completion_tokens,
            cached_tokens: usage.cached_tokens,
        };
        let span = self.spans.edit(id);
        span.usage = Some(tokens);
        if !span.reused {
            span.cost = self.prices.cost(&span.name, tokens);
            let spent = self.spent.entry(span.name.clone()).or_default();
            spent.input_tokens = spent.input_tokens.saturating_add(tokens.input_tokens);
            spent.output_tokens = spent.output_tokens.saturating_add(tokens.output_tokens);
            spent.cached_tokens = spent.cached_tokens.saturating_add(tokens.cached_tokens);
        }
    }

    fn fail(&mut self, id: u32, error: &Error, at: f64) {
        if error.kind() == ErrorKind::Cancelled {
            self.end(id, SpanStatus::Stopped, at);
        } else {
            self.failed.insert(id, at);
            self.end(id, SpanStatus::Failed, at).error = Some(error.message().to_owned());
        }
    }

    fn end(&mut self, id: u32, status: SpanStatus, at: f64) -> &mut Span {
        self.speaking.remove(&id);
        let worked = self.running.remove(&id).map_or(0.0, |since| (at - since).max(0.0));
        let span = self.spans.edit(id);
        span.status = status;
        span.duration_ms = Some(rounded(span.duration_ms.unwrap_or(0.0) + worked));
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
        self.paths.learn(info);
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
            component: word(info.component),
            address: info.address.to_string(),
            path: self.paths.drawn(&info.address),
            items: items(&info.address),
            step: None,
            status: SpanStatus::Running,
            started_at: at,
            duration_ms: None,
            input: None,
            output: None,
            error: None,
            usage: None,
            cost: None,
            first_token_ms: None,
            retries: Vec::new(),
            inherited: false,
            reused: false,
        });
        self.by_address.insert(info.address.clone(), id);
        id
    }
}
