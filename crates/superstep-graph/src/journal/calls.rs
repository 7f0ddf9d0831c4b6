//! All that a run took from outside itself: the results of its calls, and people's answers.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use superstep_core::{
    Address, Component, Error, ErrorKind, Interrupt, Json, Payload, Result, RunInfo, Segment,
};

use super::{EffectOutcome, EffectRecord, Entry, Event, Kept};

/// The slot of a question about an unknown outcome that work asks itself, and so asks in a replay too.
pub(crate) const OWN_DOUBT: u32 = u32::MAX;

/// What sort of thing was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// A model.
    Model,
    /// A tool that has no effect and makes no use of the run.
    Tool,
    /// Anything else that only reads, such as a query.
    Read,
    /// Something that goes through the ledger.
    Effect,
}

/// A read or a tool call in a journal. Model calls are spans, and effects have the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallRecord {
    /// The work that made it.
    pub address: Address,
    /// Which of that work's calls it is.
    pub slot: u32,
    /// What sort it is.
    pub kind: CallKind,
    /// The tool's name, if it is a tool call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What was asked.
    pub request: Payload,
    /// What came back.
    pub result: Result<Payload>,
}

/// A call and its result, which a [`Replay`](crate::Replay) can give again.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// The path of the node that made it, through agents too: `assess/model`.
    pub node: String,
    /// The work that made it, if that is known.
    pub address: Address,
    /// What sort it is.
    pub kind: CallKind,
    /// The model's or the tool's name; else empty.
    pub name: String,
    /// What was asked. `None` stands for anything.
    pub request: Option<Payload>,
    /// What came back.
    pub result: Result<Payload>,
    /// What the node left for its barrier, when the whole node is an effect.
    pub kept: Option<Kept>,
}

/// A question and a person's answer.
#[derive(Clone, Debug)]
pub struct RecordedAnswer {
    /// What was asked.
    pub interrupt: Interrupt,
    /// The answer.
    pub answer: Payload,
}

/// What a journal took from outside, in order. Of work that ran again, only the last attempt counts.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// Its calls.
    pub calls: Vec<RecordedCall>,
    /// The answers to its questions and approvals.
    pub answers: Vec<RecordedAnswer>,
}

#[derive(Default)]
struct Fold<'a> {
    /// By work, and by which of its calls.
    calls: IndexMap<(&'a Address, CallKind, String), RecordedCall>,
    answers: IndexMap<(&'a Address, u32), RecordedAnswer>,
    asked: HashMap<&'a str, &'a Interrupt>,
    models: HashMap<&'a Address, (&'a RunInfo, &'a Payload)>,
    /// The ledger has a failed effect's message. Its kind comes with the failure of its work.
    failed: HashMap<&'a Address, &'a str>,
}

impl Recording {
    /// Reads a journal.
    pub fn of(entries: &[Entry]) -> Self {
        let mut fold = Fold::default();
        entries.iter().for_each(|entry| fold.apply(&entry.event));
        let mut calls: Vec<RecordedCall> = Vec::new();
        for call in fold.calls.into_values() {
            // A model's failure that another try made good left no mark on the run.
            if call.kind == CallKind::Model {
                while calls.last().is_some_and(|it| {
                    it.result.is_err()
                        && (it.kind, &it.node, &it.request)
                            == (call.kind, &call.node, &call.request)
                }) {
                    calls.pop();
                }
            }
            calls.push(call);
        }
        Self { calls, answers: fold.answers.into_values().collect() }
    }
}

impl<'a> Fold<'a> {
    fn apply(&mut self, event: &'a Event) {
        match event {
            Event::Started { info, input: Some(input) }
                if info.component == Component::Model
                    && matches!(info.address.segments().next_back(), Some(Segment::Part(_))) =>
            {
                self.models.insert(&info.address, (info, input));
            }
            Event::Finished { address, output, .. } => {
                self.model_ended(address, Ok(output.clone()))
            }
            Event::Failed { address, error, .. } if error.kind() != ErrorKind::Cancelled => {
                self.model_ended(address, Err(error.clone()));
                if let Some(key) = self.failed.remove(address)
                    && let Some(RecordedCall { result: Err(own), .. }) =
                        self.calls.get_mut(&(address, CallKind::Effect, key.to_owned()))
                {
                    *own = own.clone().with_kind(error.kind());
                }
            }
            Event::Called(CallRecord { address, slot, kind, name, request, result }) => {
                let call =
                    self.add(address, *kind, slot.to_string(), request.clone(), result.clone());
                call.name.clone_from(name);
            }
            Event::Effect(EffectRecord { address, key, request, outcome, .. }) => match outcome {
                EffectOutcome::Intended => {}
                EffectOutcome::Done { result, kept, .. } => {
                    self.effect(address, key, request, Ok(result.clone()), kept)
                }
                EffectOutcome::Failed { error } | EffectOutcome::Unknown { error } => {
                    self.failed.insert(address, key);
                    self.effect(address, key, request, Err(Error::msg(error)), &None);
                }
            },
            Event::Reused { address, key, request, result, kept, .. } => {
                self.effect(address, key, request, Ok(result.clone()), kept);
            }
            Event::Suspended { interrupts } => {
                let questions =
                    interrupts.iter().filter(|it| it.reason.is_question() || it.slot == OWN_DOUBT);
                self.asked.extend(questions.map(|it| (&*it.id, it)));
            }
            Event::Answered { id, answer } if let Some(&interrupt) = self.asked.get(&**id) => {
                let answer =
                    RecordedAnswer { interrupt: interrupt.clone(), answer: answer.clone() };
                self.answers.insert((&interrupt.address, interrupt.slot), answer);
            }
            _ => {}
        }
    }

    fn model_ended(&mut self, address: &'a Address, result: Result<Payload>) {
        if let Some((info, request)) = self.models.remove(address) {
            let call = self.add(address, CallKind::Model, String::new(), request.clone(), result);
            call.name.clone_from(&info.name);
        }
    }

    fn effect(
        &mut self,
        address: &'a Address,
        key: &str,
        request: &Payload,
        result: Result<Payload>,
        kept: &Option<Kept>,
    ) {
        let call =
            self.add(address, CallKind::Effect, key.to_owned(), without_key(request, key), result);
        call.kept.clone_from(kept);
    }

    fn add(
        &mut self,
        address: &'a Address,
        kind: CallKind,
        which: String,
        request: Payload,
        result: Result<Payload>,
    ) -> &mut RecordedCall {
        let (node, name) = (address.node_path(), String::new());
        let call = RecordedCall {
            node,
            address: address.clone(),
            kind,
            name,
            request: Some(request),
            result,
            kept: None,
        };
        self.calls.entry((address, kind, which)).insert_entry(call).into_mut()
    }
}

impl RecordedAnswer {
    /// What a person was shown, less the form: a question's text, or an approval's call.
    pub fn shown(interrupt: &Interrupt) -> &Json {
        interrupt.info.get("question").unwrap_or(&interrupt.info)
    }
}

/// A request as any run would make it. It may quote its idempotency key, which is the run's own.
pub(crate) fn without_key(request: &Payload, key: &str) -> Payload {
    let text = request.as_str().replace(key, "<idempotency key>");
    Payload::from_text(text).unwrap_or_else(|_| request.clone())
}
