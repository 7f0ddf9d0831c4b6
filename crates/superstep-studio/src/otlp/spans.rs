//! A journal as spans: one for each attempt at a piece of work, under one for the whole run.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::json;
use superstep_core::{Address, Component, Error, ErrorKind, Payload, RunInfo};
use superstep_graph::journal::{Entry, Event, RunRecord};

use super::genai;
use super::wire::{KIND_INTERNAL, STATUS_ERROR, Span, Status};

pub(super) struct Attempt<'a> {
    pub info: &'a RunInfo,
    parent: Option<usize>,
    pub started_at: u64,
    ended_at: Option<u64>,
    pub first_chunk_at: Option<u64>,
    pub input: Option<&'a Payload>,
    pub output: Option<&'a Payload>,
    error: Option<&'a Error>,
    /// Whether it was replayed, or inherited from a parent, so that this run paid nothing for it.
    pub is_reused: bool,
    /// Who serves the first model called inside it.
    pub provider: Option<&'a str>,
}

pub(super) fn trace_id(record: &RunRecord) -> u128 {
    let half = |half: u8| {
        u128::from(BuildHasherDefault::<DefaultHasher>::default().hash_one((
            half,
            &record.ledger,
            &record.id,
        )))
    };
    half(0) << 64 | half(1)
}

pub(super) fn of<'a>(
    record: &'a RunRecord,
    entries: &'a [Entry],
    content: bool,
) -> impl Iterator<Item = Span> + Send + 'a {
    let trace = trace_id(record);
    let id =
        move |index: usize| (trace as u64).wrapping_add(index as u64 + 1).to_be_bytes().to_vec();
    attempts(entries).into_iter().enumerate().map(move |(index, attempt)| {
        let mut span = Span {
            trace_id: trace.to_be_bytes().to_vec(),
            span_id: id(index),
            parent_span_id: attempt.parent.map(id).unwrap_or_default(),
            name: attempt.info.name.clone(),
            kind: KIND_INTERNAL,
            start_time_unix_nano: attempt.started_at.saturating_mul(1000),
            end_time_unix_nano: attempt
                .ended_at
                .unwrap_or_default()
                .max(attempt.started_at)
                .saturating_mul(1000),
            ..Span::default()
        };
        span.set("superstep.run.id", &*record.id);
        span.set("superstep.address", attempt.info.address.as_str());
        span.set("superstep.step", attempt.info.step);
        span.set("superstep.reused", attempt.is_reused.then_some(true));
        span.set("gen_ai.conversation.id", record.turn.as_ref().map(|turn| &*turn.thread));
        genai::describe(&mut span, &attempt, content);
        if let Some(error) = attempt.error {
            span.set("error.type", json!(error.kind()));
            // An error often quotes the value that caused it.
            let message = if content { error.message().to_owned() } else { String::new() };
            span.status = Some(Status { message, code: STATUS_ERROR });
        }
        span
    })
}

fn attempts(entries: &[Entry]) -> Vec<Attempt<'_>> {
    let (mut attempts, mut latest) = (Vec::<Attempt<'_>>::new(), HashMap::<&Address, usize>::new());
    let (mut closed, mut last_time) = (0, 0);
    for Entry { at, event, .. } in entries {
        let known = event.address().and_then(|address| latest.get(address)).copied();
        match (event, known) {
            (Event::Started { info, .. }, Some(root)) if info.address.is_root() => {
                attempts[root].error = None
            }
            (Event::Started { info, input }, _) => {
                let mut around = std::iter::successors(info.address.parent(), Address::parent);
                let parent = around.find_map(|address| latest.get(&address).copied());
                let mut outer = parent.filter(|_| info.component == Component::Model);
                while let Some(index) = outer {
                    attempts[index].provider.get_or_insert(&info.implementation);
                    outer = attempts[index].parent;
                }
                latest.insert(&info.address, attempts.len());
                attempts.push(Attempt {
                    info,
                    parent,
                    started_at: *at,
                    ended_at: None,
                    first_chunk_at: None,
                    input: input.as_ref(),
                    output: None,
                    error: None,
                    is_reused: false,
                    provider: None,
                });
            }
            (Event::Finished { output, input, first_chunk_at, .. }, Some(index)) => {
                let attempt = &mut attempts[index];
                (attempt.ended_at, attempt.first_chunk_at) = (Some(*at), *first_chunk_at);
                (attempt.input, attempt.output) = (attempt.input.or(input.as_ref()), Some(output));
            }
            (Event::Failed { error, .. }, Some(index)) => {
                attempts[index].ended_at = Some(*at);
                attempts[index].error =
                    Some(error).filter(|error| error.kind() != ErrorKind::Cancelled);
            }
            (Event::Waiting { .. }, Some(index)) => attempts[index].ended_at = Some(*at),
            (Event::Replayed { .. } | Event::Reused { .. }, Some(index)) => {
                attempts[index].is_reused = true
            }
            (Event::Forked { .. }, _) => {
                attempts.iter_mut().skip(1).for_each(|attempt| attempt.is_reused = true)
            }
            // Whatever is still open ended when its process died.
            (Event::Opened { .. }, _) => {
                close(&mut attempts[closed..], last_time);
                closed = attempts.len();
            }
            _ => {}
        }
        last_time = *at;
    }
    close(&mut attempts[closed..], last_time);
    attempts.iter_mut().take(1).for_each(|root| root.ended_at = Some(last_time));
    attempts
}

fn close(attempts: &mut [Attempt<'_>], at: u64) {
    attempts.iter_mut().for_each(|attempt| attempt.ended_at = attempt.ended_at.or(Some(at)));
}
