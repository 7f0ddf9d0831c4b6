//! Holds a run against its case, in the order in which things happened.

use std::sync::Arc;

use serde_json::json;
use superstep_connect::{Expr, Scope};
use superstep_core::{Json, Payload};
use superstep_graph::journal::{RecordedAnswer, RecordedCall};
use superstep_graph::{CallKind, Replay};

use super::divergence::{Verdict, compare};
use super::observed::{End, Observed};
use super::{Answer, Case, Divergence, Edit, Ending};

/// What assertions can read.
pub(super) const VARIABLES: [&str; 8] =
    ["input", "output", "state", "error", "path", "nodes", "calls", "effects"];

pub(super) struct Played<'a> {
    pub(super) case: &'a Case,
    pub(super) observed: Observed,
    pub(super) calls: Vec<RecordedCall>,
    pub(super) replay: Arc<Replay>,
    pub(super) unused_answers: Vec<&'a Answer>,
    pub(super) unused_edits: &'a [Edit],
}

impl Played<'_> {
    pub(super) fn judge(&self) -> Verdict {
        self.steps_so_far()?;
        self.unrecorded_call()?;
        self.ending()?;
        self.step_count()?;
        self.results()?;
        self.left_over()?;
        self.assertions()
    }

    fn steps_so_far(&self) -> Verdict {
        let visits = &self.observed.visits;
        // A DAG's other paths go on past a node that has stopped.
        let is_cut_short = self.observed.end.ending() != self.case.expect.status
            || !self.replay.misses().is_empty();
        let Some(mut left) = self.case.expect.steps.as_deref() else { return Ok(()) };
        for together in visits.chunk_by(|one, other| one.step == other.step) {
            let (expected, later) = left.split_at(together.len().min(left.len()));
            // Within one superstep, the order in the file does not matter.
            let missing =
                expected.iter().find(|it| together.iter().all(|visit| visit.node != it.node));
            for visit in together {
                let (node, step) = (&*visit.node, visit.step);
                let Some(expected) = expected.iter().find(|it| it.node == node).or(missing) else {
                    continue;
                };
                if expected.node != node {
                    let message =
                        format!("step {step} ran `{node}` instead of `{}`", expected.node);
                    return Err(Divergence::new(Some(node), message)
                        .between(Some(json!(expected.node)), Some(json!(node))));
                }
                if let Some((expected, actual)) =
                    expected.output.as_ref().zip(visit.output.as_ref())
                {
                    compare(
                        Some(node),
                        format_args!("the output of `{node}` in step {step}"),
                        expected,
                        actual,
                    )?;
                }
            }
            if is_cut_short && together.iter().any(|visit| visit.output.is_none()) {
                break;
            }
            left = later;
        }
        Ok(())
    }

    fn unrecorded_call(&self) -> Verdict {
        let Some(miss) = self.replay.misses().into_iter().next() else { return Ok(()) };
        let (node, sort, actual) =
            (miss.address.node_path(), sort_of(miss.kind), parsed(&miss.request));
        if let Some(expected) = &miss.expected {
            compare(
                Some(&node),
                format_args!("the {sort} of `{node}`"),
                &parsed(expected),
                &actual,
            )?;
        }
        let message = format!("the case has no result for this {sort} of `{node}`");
        Err(Divergence::new(Some(&node), message).between(None, Some(actual)))
    }

    fn ending(&self) -> Verdict {
        let (end, expected) = (&self.observed.end, self.case.expect.status);
        if let End::Interrupted(open) = end {
            for question in open {
                let (node, asked) = (&*question.node, RecordedAnswer::shown(question));
                let answer = self.unused_answers.iter().find(|answer| answer.node == node);
                if let Some(expected) = answer.and_then(|answer| answer.asked.as_ref()) {
                    compare(Some(node), format_args!("what `{node}` asks"), expected, asked)?;
                }
                if expected != Ending::Interrupted {
                    let message = format!("`{node}` asks {asked}, and the case has no answer");
                    return Err(
                        Divergence::new(Some(node), message).between(None, Some(asked.clone()))
                    );
                }
            }
        }
        match end {
            _ if end.ending() == expected => Ok(()),
            End::Failed(error) => {
                Err(Divergence::new(error.node(), format!("the run failed: {error}")))
            }
            _ => compare(None, "the run's status", &json!(expected), &json!(end.ending())),
        }
    }

    fn step_count(&self) -> Verdict {
        let (Some(expected), visits) = (&self.case.expect.steps, &self.observed.visits) else {
            return Ok(());
        };
        let (node, what) = match (expected.get(visits.len()), visits.get(expected.len())) {
            (Some(missing), _) => (&missing.node, "the run ended before it ran"),
            (_, Some(extra)) => (&extra.node, "the run went on past the case's last step, to"),
            (None, None) => return Ok(()),
        };
        Err(Divergence::new(Some(node), format!("{what} `{node}`")))
    }

    fn results(&self) -> Verdict {
        let expect = &self.case.expect;
        if let Some(output) = &expect.output {
            compare(None, "the output", output, &self.output())?;
        }
        if let Some(state) = &expect.state {
            compare(
                None,
                "the last state",
                state,
                self.observed.state.as_ref().unwrap_or_default(),
            )?;
        }
        let (expected, actual) = (json!(expect.error), self.error());
        for (field, value) in expected.as_object().into_iter().flatten() {
            compare(
                actual["node"].as_str(),
                format_args!("the error's {field}"),
                value,
                &actual[field],
            )?;
        }
        Ok(())
    }

    /// A payment that is no longer made, or an approval that is no longer asked for, is a change.
    fn left_over(&self) -> Verdict {
        if let Some(edit) = self.unused_edits.first() {
            let inside =
                if edit.graph.is_root() { String::new() } else { format!(" of `{}`", edit.graph) };
            return Err(Divergence::new(
                None,
                format!("the run never got to the edit after step {}{inside}", edit.step),
            ));
        }
        if self.case.live {
            return Ok(());
        }
        if let Some(Answer { node, asked, .. }) = self.unused_answers.first() {
            let message = format!("`{node}` did not ask the question that the case answers");
            return Err(Divergence::new(Some(node), message).between(asked.clone(), None));
        }
        let Some(effect) =
            self.replay.unused().into_iter().find(|call| call.kind == CallKind::Effect)
        else {
            return Ok(());
        };
        let message = format!("`{}` did not make the effect that the case has", effect.node);
        Err(Divergence::new(Some(&effect.node), message)
            .between(effect.request.as_ref().map(parsed), None))
    }

    fn assertions(&self) -> Verdict {
        if self.case.expect.assert.is_empty() {
            return Ok(());
        }
        let visits = &self.observed.visits;
        let nodes = visits.iter().filter_map(|visit| Some((&visit.node, visit.output.clone()?)));
        let describe = |call: &RecordedCall| {
            let result = call.result.as_ref().ok();
            json!({ "node": call.node, "kind": call.kind, "name": call.name, "request": call.request, "result": result })
        };
        let effects =
            self.calls.iter().filter(|call| call.kind == CallKind::Effect && call.result.is_ok());
        let scope = Scope::new()
            .with("input", self.case.input.clone())
            .with("output", self.output())
            .with("state", self.observed.state.clone().unwrap_or_default())
            .with("error", self.error())
            .with("path", Json::from_iter(visits.iter().map(|visit| visit.node.clone())))
            .with("nodes", Json::from_iter(nodes))
            .with("calls", Json::from_iter(self.calls.iter().map(describe)))
            .with("effects", Json::from_iter(effects.map(describe)));
        for assertion in &self.case.expect.assert {
            let why = match Expr::new(assertion).map_err(Into::into).and_then(|it| it.test(&scope))
            {
                Ok(true) => continue,
                Ok(false) => "is false".to_owned(),
                Err(error) => format!("failed: {error}"),
            };
            let seen = json!({ "output": self.output(), "state": self.observed.state });
            return Err(Divergence::new(None, format!("the assertion `{assertion}` {why}"))
                .between(None, Some(seen)));
        }
        Ok(())
    }

    fn output(&self) -> Json {
        if let End::Completed(output) = &self.observed.end { output.clone() } else { Json::Null }
    }

    fn error(&self) -> Json {
        if let End::Failed(error) = &self.observed.end { json!(error) } else { Json::Null }
    }
}

fn sort_of(kind: CallKind) -> &'static str {
    match kind {
        CallKind::Model => "model request",
        CallKind::Tool => "tool call",
        CallKind::Read => "request",
        CallKind::Effect => "effect",
    }
}

fn parsed(payload: &Payload) -> Json {
    payload.parse().unwrap_or_default()
}
