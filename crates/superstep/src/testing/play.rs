//! Runs a case in memory, answering and editing as it says.

use std::collections::HashMap;
use std::sync::Arc;

use superstep_agent::History;
use superstep_core::{Address, Data, Error, ErrorKind, Interrupt, Json, Payload, Result};
use superstep_graph::journal::{Checkpoint, RecordedAnswer, RecordedCall, Recording};
use superstep_graph::{
    Breakpoints, Call, CallKind, MemoryStore, Outcome, Replay, Resume, Runnable, Store,
};

use super::abridge::expand;
use super::divergence::compare;
use super::judge::Played;
use super::observed::Observed;
use super::{Answer, Case, Divergence, Edit};

const RUN: &str = "test";

impl Case {
    /// Runs the case. No effect fires, and unless the case is live, nothing is sent at all.
    pub async fn run<I: Data, O: Data>(
        &self,
        graph: &Runnable<I, O>,
    ) -> Result<(), Box<Divergence>> {
        let played = self.play(&graph.erased()).await.map_err(|error| {
            Divergence::new(error.node(), format!("the case does not fit the graph: {error}"))
        })?;
        played.judge()
    }

    async fn play(&self, graph: &Runnable<Json, Json>) -> Result<Played<'_>> {
        let calls = self.recorded_calls()?;
        let replay =
            if self.live { Replay::with_live_models(calls) } else { Replay::offline(calls) };
        let store = Arc::new(MemoryStore::new());
        let (mut answers, mut edits) = (Vec::from_iter(&self.answers), &self.edits[..]);
        let call = |next: Option<&Edit>| {
            let pause = next.into_iter().fold(Breakpoints::new(), |set, edit| {
                set.after_step(edit.graph.clone(), edit.step)
            });
            let call = graph
                .call()
                .record(store.clone(), RUN)
                .replay(Arc::clone(&replay))
                .breakpoints(pause);
            if self.history.is_empty() { call } else { call.option(History(self.history.clone())) }
        };
        let first = self.state.iter().cloned().fold(call(edits.first()), Call::initial_state);
        let first = self.start_time()?.into_iter().fold(first, Call::started_at);
        let mut outcome = first.invoke(self.input.clone()).await;
        while let Ok(Outcome::Interrupted(open)) = &outcome {
            let checkpoint = store.checkpoint(RUN, u64::MAX).await?;
            let resume = match edits {
                // Open questions wait a turn, since the edit may change them.
                [edit, later @ ..] if edit.is_due(&checkpoint) => {
                    edits = later;
                    edit.resume(&checkpoint)
                }
                _ if let Some(resume) = answering(open, &mut answers) => resume,
                _ => break,
            };
            outcome = call(edits.first()).resume(resume).await;
        }
        if let Some(refusal) = outcome.err().filter(|error| error.kind() == ErrorKind::Refused) {
            return Err(refusal);
        }
        let entries = store.entries(RUN, 0, u64::MAX).await?;
        let (observed, calls) = (Observed::of(&entries)?, Recording::of(&entries).calls);
        Ok(Played {
            case: self,
            observed,
            calls,
            replay,
            unused_answers: answers,
            unused_edits: edits,
        })
    }

    fn start_time(&self) -> Result<Option<u64>> {
        let parse = |time: &String| {
            Ok::<_, Error>(time.parse::<jiff::Timestamp>()?.as_microsecond().try_into()?)
        };
        self.started_at
            .as_ref()
            .map(parse)
            .transpose()
            .map_err(|error| error.context("`started_at`"))
    }

    fn recorded_calls(&self) -> Result<Vec<RecordedCall>> {
        let (mut last_requests, mut calls) = (HashMap::<&str, Json>::new(), Vec::new());
        for call in &self.calls {
            let mut request = call.request.as_ref();
            if let Some(short) = request.filter(|_| call.kind == CallKind::Model) {
                let last = last_requests.entry(&call.node).or_default();
                *last = expand(short, last)?;
                request = Some(last);
            }
            let result = match &call.error {
                Some(error) => Err(Error::new(
                    error.kind.unwrap_or(ErrorKind::Node),
                    error.message.as_deref().unwrap_or("it failed"),
                )),
                None => Ok(Payload::of(&call.result)?),
            };
            calls.push(RecordedCall {
                node: call.node.clone(),
                address: Address::root(),
                kind: call.kind,
                name: call.name.clone(),
                request: request.map(Payload::of).transpose()?,
                result,
                kept: call.kept.clone(),
            });
        }
        Ok(calls)
    }
}

impl Edit {
    fn is_due(&self, checkpoint: &Checkpoint) -> bool {
        checkpoint.graphs.get(&self.graph).is_some_and(|graph| graph.step >= self.step)
    }

    fn resume(&self, checkpoint: &Checkpoint) -> Resume {
        let graph = self.of.as_ref().unwrap_or(&self.graph);
        let resume = self.inputs.iter().fold(Resume::new(), |resume, input| {
            resume.set_input(graph.clone(), &input.node, &input.from, input.value.clone())
        });
        if self.state.is_empty() && self.unset.is_empty() {
            return resume;
        }
        let state =
            checkpoint.graphs.get(graph).and_then(|graph| graph.state.as_ref()?.as_object());
        let mut state = state.cloned().unwrap_or_default();
        state.extend(self.state.clone());
        state.retain(|field, _| !self.unset.contains(field));
        resume.set_state_at(graph.clone(), state.into())
    }
}

/// `None` if the run is asking only for what the case does not have.
fn answering(open: &[Interrupt], unused: &mut Vec<&Answer>) -> Option<Resume> {
    let mut resume = open.iter().any(|it| it.reason.is_pause()).then(Resume::new);
    for question in open.iter().filter(|it| !it.reason.is_pause()) {
        let is_same =
            |asked: &Json| compare(None, "", asked, RecordedAnswer::shown(question)).is_ok();
        let fits = |answer: &&Answer| {
            answer.node == question.node && answer.asked.as_ref().is_none_or(is_same)
        };
        if let Some(position) = unused.iter().position(fits) {
            resume = Some(
                resume.unwrap_or_default().answer(&question.id, &unused.remove(position).answer),
            );
        }
    }
    resume
}
