//! Makes a case of a stored run.

use std::collections::HashMap;

use superstep_core::{Error, ErrorKind, Json, Payload, Result};
use superstep_graph::journal::{RecordedAnswer, RecordedCall, Recording};
use superstep_graph::{CallKind, Store};

use super::abridge::abridge;
use super::observed::{End, Observed};
use super::{Answer, Case, CaseCall, Expectation, ExpectedError, ExpectedStep};

impl Case {
    /// A case that expects all that a stored run did. The run must have completed or failed, or be
    /// waiting at a question.
    pub async fn record(store: &dyn Store, id: &str, name: &str) -> Result<Self> {
        let (record, entries) = (store.record(id).await?, store.entries(id, 0, u64::MAX).await?);
        let refuse = |why: &str| Error::refused(format!("run `{id}` {why}"));
        let input = record
            .input
            .as_ref()
            .ok_or_else(|| refuse("took a stream, which a case cannot hold"))?;
        let Observed { end, visits, state, edits } = Observed::of(&entries)?;
        let steps =
            visits.into_iter().map(|visit| ExpectedStep { node: visit.node, output: visit.output });
        let mut expect = Expectation {
            status: end.ending(),
            steps: Some(steps.collect()),
            state: state.filter(|state| state.as_object().is_none_or(|fields| !fields.is_empty())),
            ..Expectation::default()
        };
        match end {
            End::Completed(output) => expect.output = Some(output),
            End::Failed(error) if error.kind() != ErrorKind::Cancelled => {
                let node = error.node().map(str::to_owned);
                expect.error =
                    Some(ExpectedError { kind: Some(error.kind()), node, message: None });
            }
            End::Interrupted(open) if open.iter().all(|it| it.reason.is_question()) => {}
            End::Interrupted(open)
                if open.iter().any(|it| !it.reason.is_pause() && !it.reason.is_question()) =>
            {
                return Err(refuse("waits for a decision about an effect; answer that first"));
            }
            _ => return Err(refuse("has not got to an end or a question; let it go on first")),
        }
        let Recording { calls, answers } = Recording::of(&entries);
        Ok(Self {
            name: name.to_owned(),
            input: input.parse()?,
            started_at: Some(
                jiff::Timestamp::from_microsecond(record.began_at().try_into()?)?.to_string(),
            ),
            state: record.state.as_ref().map(Payload::parse).transpose()?,
            calls: written(calls)?,
            answers: answers.iter().map(answer).collect::<Result<_>>()?,
            edits,
            expect,
            ..Self::default()
        })
    }
}

fn written(calls: Vec<RecordedCall>) -> Result<Vec<CaseCall>> {
    let mut last_requests = HashMap::<String, Json>::new();
    let write = |RecordedCall { node, kind, name, request, result, kept, .. }| {
        let mut request = request.as_ref().map(Payload::parse::<Json>).transpose()?;
        if let Some(whole) = request.take_if(|_| kind == CallKind::Model) {
            request = Some(abridge(&whole, last_requests.get(&node).unwrap_or_default()));
            last_requests.insert(node.clone(), whole);
        }
        let error = result.as_ref().err().map(|error| ExpectedError {
            kind: Some(error.kind()),
            node: None,
            message: Some(error.message().to_owned()),
        });
        let result = result.ok().map(|result| result.parse()).transpose()?;
        let kept = kept.filter(|kept| !(kept.changes.is_empty() && kept.notes.is_empty()));
        Ok(CaseCall { node, kind, name, request, result, error, kept })
    };
    calls.into_iter().map(write).collect()
}

fn answer(RecordedAnswer { interrupt, answer }: &RecordedAnswer) -> Result<Answer> {
    let asked = Some(RecordedAnswer::shown(interrupt).clone());
    Ok(Answer { node: interrupt.node.clone(), asked, answer: answer.parse()? })
}
