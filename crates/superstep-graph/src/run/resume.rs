//! Checks what a resume brings against the stored run, and only then stores it.

use std::sync::Arc;

use serde::Serialize;
use superstep_core::{Address, Error, ErrorKind, Interrupt, Json, Payload, Result, Segment, Value};

use super::call::Settings;
use super::effect::Ledger;
use super::session::{Run, step_depth};
use crate::Shape;
use crate::build::Plan;
use crate::flow::Flow;
use crate::journal::{Checkpoint, Event, Recorder, RunRecord, Status};

type Modifier = Box<dyn FnMut(&str, &mut Json) -> Result<()> + Send>;

/// The answers and edits with which a run continues.
///
/// With answers, interrupts that are not named stay as they are, under the same ids. With none,
/// every interrupted node runs again, and a question that is still unanswered stays open.
#[derive(Default)]
#[must_use]
pub struct Resume {
    answers: Vec<(String, Result<Json>)>,
    patches: Vec<(Address, Json)>,
    modifier: Option<Modifier>,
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
        self.patches.push((graph, patch));
        self
    }

    /// Calls `modify` with the node path and state of each suspended graph, outermost first.
    pub fn modify_state(
        mut self,
        modify: impl FnMut(&str, &mut Json) -> Result<()> + Send + 'static,
    ) -> Self {
        self.modifier = Some(Box::new(modify));
        self
    }
}

struct Amended {
    record: RunRecord,
    recorder: Recorder,
    /// What the run was waiting for, before these answers.
    waiting: Vec<Interrupt>,
}

pub(super) async fn amend(plan: &Arc<Plan>, mut settings: Settings, resume: Resume) -> Result<()> {
    let amended = claim_and_amend(plan, &mut settings, resume).await?;
    amended.recorder.claim()?.sync().await
}

pub(super) async fn reopen(
    plan: &Arc<Plan>,
    mut settings: Settings,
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
    let input = input.or(record.input).unwrap_or_else(Payload::null);
    let ledger = Ledger::new(record.ledger.parse()?);
    let mut run = Run::new(settings, record.started_at, ledger, Some(recorder));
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
    let no_store = || Error::refused("only a recorded run can be resumed; name it with `record`");
    let (store, id) = settings.store.clone().ok_or_else(no_store)?;
    let claim = store.claim(&id).await?;
    let status = store.summary(&id).await?.status;
    if status == Status::Completed {
        return Err(Error::refused(format!("run `{id}` has already completed")));
    }
    let record = store.record(&id).await?;
    if record.shape != plan.shape_payload()?
        && !record.shape.parse::<Shape>()?.matches(&plan.shape())
    {
        let why =
            "its name, nodes or edges have changed since; resume it with the graph it began on";
        return Err(Error::refused(format!(
            "run `{id}` cannot continue on graph `{}`: {why}",
            plan.name
        )));
    }
    let checkpoint = store.checkpoint(&id, u64::MAX).await?;
    if record.input.is_none() && checkpoint.graphs.is_empty() {
        return Err(Error::refused(format!(
            "run `{id}` stopped before its input stream had ended"
        )));
    }
    let events = amendments(plan, &checkpoint, status, resume)
        .map_err(|error| error.with_kind(ErrorKind::Refused))?;
    let waiting = checkpoint.waiting.clone();
    let recorder = Recorder::new(claim, checkpoint, settings.watcher.take());
    events.into_iter().try_for_each(|event| recorder.write(event))?;
    Ok(Amended { record, recorder, waiting })
}

fn amendments(
    plan: &Arc<Plan>,
    checkpoint: &Checkpoint,
    status: Status,
    mut resume: Resume,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    let mut replacements = Vec::new();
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
            Some(pause) => {
                replacements.extend((!answer.is_null()).then(|| (pause.address.clone(), answer)))
            }
            None => events.push(answered(checkpoint, status, id, answer)?),
        }
    }
    for (address, _) in resume.patches.iter().chain(&replacements) {
        if checkpoint.graphs.get(address).is_none_or(|graph| graph.state.is_none()) {
            let graph = if address.is_root() { "this run".into() } else { format!("`{address}`") };
            return Err(Error::refused(format!("{graph} has no state to edit")));
        }
    }
    for (address, graph) in &checkpoint.graphs {
        let here = |(at, _): &&(Address, Json)| at == address;
        let is_edited = resume.modifier.is_some()
            || resume.patches.iter().chain(&replacements).any(|edit| here(&edit));
        let Some(before) = graph.state.as_ref().filter(|_| is_edited) else { continue };
        let (mut state, path) = (before.clone(), address.node_path());
        if let Some(modify) = &mut resume.modifier {
            modify(&path, &mut state)?;
        }
        if let Some((_, replacement)) = replacements.iter().find(here) {
            state = replacement.clone();
        }
        resume
            .patches
            .iter()
            .filter(here)
            .for_each(|(_, patch)| json_patch::merge(&mut state, patch));
        if state != *before {
            let state = checked_state(plan.find_graph(&path, &graph.name), before, state).map_err(
                |error| error.context(format!("the edited state of `{}` does not fit", graph.name)),
            )?;
            events.push(Event::Edited { address: address.clone(), state });
        }
    }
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

/// The state as its graph will read it. A field that the type would silently drop is refused.
fn checked_state(plan: Option<&Arc<Plan>>, before: &Json, state: Json) -> Result<Payload> {
    if before.is_object() && !state.is_object() {
        return Err(Error::refused(format!("expected an object, got {state}")));
    }
    let Some(spec) = plan.and_then(|plan| plan.state.as_ref()) else { return Payload::of(&state) };
    let state = spec.schema.accept(state)?;
    let stored = (spec.decode)(Value::new(state.clone()))?.payload()?;
    let kept: Json = stored.parse()?;
    let mut fields = state.as_object().into_iter().flatten();
    match fields.find(|(key, value)| {
        !value.is_null() && kept.get(key).is_none() && before.get(key).is_none()
    }) {
        Some((key, _)) => Err(Error::refused(format!("it has no field `{key}`"))),
        None => Ok(stored),
    }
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
