//! Checks what a resume brings against the stored run, and only then stores it.

use std::sync::Arc;

use serde::Serialize;
use superstep_core::{Address, Error, ErrorKind, Interrupt, Json, Payload, Result, Segment};

use super::compatibility::compare;
use super::edits::{Edits, InputEdit};
use super::effect::Ledger;
use super::session::{Run, step_depth};
use super::settings::Settings;
use crate::Shape;
use crate::build::Plan;
use crate::flow::Flow;
use crate::journal::{Checkpoint, Entry, Event, Recorder, RunRecord, RunSummary, Status};

/// The answers and edits with which a run continues.
///
/// With answers, interrupts that are not named stay as they are, under the same ids. With none,
/// every interrupted node runs again, and a question that is still unanswered stays open.
#[derive(Default)]
#[must_use]
pub struct Resume {
    answers: Vec<(String, Result<Json>)>,
    edits: Edits,
}

impl Resume {
    /// Just carry on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers the interrupt with this id. An answer to a pause replaces the paused graph's state.
    pub fn answer(mut self, id: impl Into<String>, answer: impl Serialize) -> Self {
        self.answers.push((id.into(), serde_json::to_value(answer).map_err(Error::from)));
        self
    }

    /// Lets the interrupt with this id go on, with no data.
    pub fn target(self, id: impl Into<String>) -> Self {
        self.answer(id, ())
    }

    /// Applies a JSON merge patch to the root graph's state.
    pub fn patch_state(self, patch: Json) -> Self {
        self.patch_state_at(Address::root(), patch)
    }

    /// Applies a JSON merge patch to the state of the graph that runs at this address.
    pub fn patch_state_at(mut self, graph: Address, patch: Json) -> Self {
        self.edits.patches.push((graph, patch));
        self
    }

    /// Replaces the state of the graph that runs at this address.
    pub fn set_state_at(mut self, graph: Address, state: Json) -> Self {
        self.edits.replacements.push((graph, state));
        self
    }

    /// Replaces the value that waits on the edge from `from` to `node` in the graph at this address.
    pub fn set_input(
        mut self,
        graph: Address,
        node: impl Into<String>,
        from: impl Into<String>,
        value: Json,
    ) -> Self {
        self.edits.inputs.push(InputEdit { graph, node: node.into(), from: from.into(), value });
        self
    }

    /// Goes on with the graph that is called, though the run began on another. That is refused if
    /// an [`Incompatibility`](crate::Incompatibility) blocks it. The run then has this graph's shape
    /// and the call's definition.
    pub fn on_changed_graph(mut self) -> Self {
        self.edits.graph_has_changed = true;
        self
    }

    /// Calls `modify` with the node path and state of each suspended graph, outermost first.
    pub fn modify_state(
        mut self,
        modify: impl FnMut(&str, &mut Json) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.edits.modifier = Some(Box::new(modify));
        self
    }
}

struct Amended {
    record: RunRecord,
    recorder: Recorder,
    /// What the run was waiting for, before these answers.
    waiting: Vec<Interrupt>,
}

pub(super) async fn amend(
    plan: &Arc<Plan>,
    mut settings: Box<Settings>,
    resume: Resume,
) -> Result<()> {
    let amended = claim_and_amend(plan, &mut settings, resume).await?;
    amended.recorder.claim()?.sync().await
}

pub(super) async fn reopen(
    plan: &Arc<Plan>,
    mut settings: Box<Settings>,
    resume: Resume,
) -> Result<(Run, Flow)> {
    let targeted = !resume.answers.is_empty();
    let Amended { record, recorder, waiting } =
        claim_and_amend(plan, &mut settings, resume).await?;
    if targeted {
        recorder.claim()?.sync().await?;
    }
    let (input, depth, parked, unparked) = recorder.read(|checkpoint| {
        let input = checkpoint.graphs.get(&Address::root()).map(|graph| graph.input.clone());
        let (pauses, parked): (Vec<_>, Vec<_>) =
            checkpoint.waiting.iter().cloned().partition(|interrupt| interrupt.reason.is_pause());
        let answered = checkpoint.raised().filter(|raised| raised.answer.is_some());
        let unparked = pauses.iter().chain(answered.map(|raised| &raised.interrupt));
        let unparked = unparked.map(|interrupt| interrupt.address.clone()).collect();
        (input, paused_depth(plan, checkpoint, &waiting), parked, unparked)
    });
    let began_at = record.began_at();
    let input = input.or(record.input).unwrap_or_else(Payload::null);
    let ledger = Ledger::new(record.ledger.parse()?);
    let mut run = Run::new(settings, began_at, ledger, Some(recorder));
    run.first_state = record.state;
    run.step_depth = run.settings.step.and_then(|step| step_depth(step, depth));
    if targeted {
        (run.parked, run.unparked) = (parked, unparked);
    }
    Ok((run, Flow::Value(input.into())))
}

async fn claim_and_amend(
    plan: &Arc<Plan>,
    settings: &mut Settings,
    resume: Resume,
) -> Result<Amended> {
    let (store, id) = settings.stored()?.clone();
    let claim = match settings.claim.take() {
        Some(claim) => claim,
        None => store.claim(&id).await?,
    };
    let status = store.summary(&id).await?.status;
    if status == Status::Completed {
        return Err(RunSummary::completed(&id));
    }
    let record = store.record(&id).await?;
    let checkpoint = store.checkpoint(&id, u64::MAX).await?;
    if record.input.is_none() && checkpoint.graphs.is_empty() {
        return Err(Error::refused(format!(
            "run `{id}` stopped before its input stream had ended"
        )));
    }
    let events = admitted(plan, settings, &record, &checkpoint, status, resume)?;
    let waiting = checkpoint.waiting.clone();
    let recorder = Recorder::new(claim, checkpoint, settings.watcher.take());
    events.into_iter().try_for_each(|event| recorder.write(event))?;
    Ok(Amended { record, recorder, waiting })
}

/// The events with which a run can go on with `plan`, or the refusal.
pub(super) fn admitted(
    plan: &Arc<Plan>,
    settings: &Settings,
    record: &RunRecord,
    checkpoint: &Checkpoint,
    status: Status,
    resume: Resume,
) -> Result<Vec<Event>> {
    let refuse = |why: &str| {
        Error::refused(format!(
            "run `{}` cannot continue on graph `{}`: {why}",
            record.id, plan.name
        ))
    };
    let (shape, may_differ) = (plan.shape_payload()?, resume.edits.graph_has_changed);
    let is_alike = record.shape == shape || record.shape.parse::<Shape>()?.matches(&plan.shape());
    if !is_alike && !may_differ {
        return Err(refuse(
            "its name, nodes or edges have changed since; resume it with the graph it began on",
        ));
    }
    let mut events = amendments(plan, checkpoint, status, resume)
        .map_err(|error| error.with_kind(ErrorKind::Refused))?;
    if may_differ {
        let mut amended = checkpoint.clone();
        events
            .iter()
            .try_for_each(|event| amended.apply(&Entry { seq: 0, at: 0, event: event.clone() }))?;
        let found = compare(plan, &record.shape.parse()?, &amended);
        let blocking: Vec<&str> =
            found.iter().filter(|it| it.blocks).map(|it| &*it.message).collect();
        if !blocking.is_empty() {
            return Err(refuse(&blocking.join("; ")));
        }
        // An effect that has moved to another address has another key, and would fire again.
        if !is_alike && checkpoint.has_effects && !checkpoint.guarded {
            events.insert(0, Event::Guarded);
        }
        let definition = settings.definition.as_ref().map(Payload::of).transpose()?;
        events.insert(
            0,
            Event::Redefined { shape, definition: definition.or(record.definition.clone()) },
        );
    }
    Ok(events)
}

fn amendments(
    plan: &Arc<Plan>,
    checkpoint: &Checkpoint,
    status: Status,
    mut resume: Resume,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    let mut named = std::collections::HashSet::new();
    for (id, answer) in resume.answers {
        let answer = answer?;
        if !named.insert(id.clone()) {
            return Err(Error::refused(format!("interrupt `{id}` is answered twice")));
        }
        match checkpoint
            .waiting
            .iter()
            .find(|interrupt| interrupt.id == id && interrupt.reason.is_pause())
        {
            Some(pause) => resume
                .edits
                .replacements
                .extend((!answer.is_null()).then(|| (pause.address.clone(), answer))),
            None => events.push(answered(checkpoint, status, id, answer)?),
        }
    }
    events.extend(resume.edits.events(plan, checkpoint)?);
    Ok(events)
}

fn answered(checkpoint: &Checkpoint, status: Status, id: String, answer: Json) -> Result<Event> {
    let Some(raised) = checkpoint.raised().find(|raised| raised.interrupt.id == id) else {
        let open = checkpoint.waiting.iter().filter(|interrupt| !interrupt.reason.is_pause());
        let open: Vec<String> =
            open.map(|open| format!("`{}` at {}", open.id, open.node)).collect();
        let hint = if open.is_empty() { "nothing".into() } else { open.join(", ") };
        return Err(Error::refused(format!(
            "there is no interrupt `{id}`; the run is asking for {hint}"
        )));
    };
    let answer = raised.interrupt.accept(answer)?;
    // After a failure the answer may be what was wrong. Otherwise it may already have been acted on.
    if let Some(earlier) = &raised.answer
        && status != Status::Failed
        && earlier.parse::<Json>()? != answer
    {
        return Err(Error::refused(format!(
            "interrupt `{id}` was already answered with {}",
            earlier.as_str()
        )));
    }
    Ok(Event::Answered { id, answer: Payload::of(&answer)? })
}

/// How deep the graph is that a step goes over: the paused one, else the one a question is in.
fn paused_depth(plan: &Arc<Plan>, checkpoint: &Checkpoint, waiting: &[Interrupt]) -> usize {
    let is_drawn = |address: &Address| {
        let graph = checkpoint.graphs.get(address);
        graph.is_some_and(|graph| {
            plan.find_graph(&address.node_path(), &graph.name).is_none_or(|plan| !plan.internal)
        })
    };
    let depth = |interrupt: &Interrupt| {
        let mut around = std::iter::successors(Some(interrupt.address.clone()), Address::parent);
        let graph = around
            .find(|address| interrupt.reason.is_pause() || is_drawn(address))
            .unwrap_or_default();
        let nodes =
            graph.segments().filter(|segment| matches!(segment, Segment::Node { .. })).count();
        (interrupt.reason.is_pause(), nodes)
    };
    waiting.iter().map(depth).max().map_or(0, |(_, depth)| depth)
}
