//! Runs a fork in memory, offline, to see what it would reuse and what it would fire.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use superstep_core::{Address, Error, Interrupt, Json, Payload, Reason, Result};

use super::settings::Settings;
use super::twins::DONE_ELSEWHERE;
use super::{Call, Fork, Outcome, Replay, Resume};
use crate::build::Plan;
use crate::journal::{
    Archive, CallKind, MemoryStore, RecordedAnswer, RecordedCall, Recording, Store,
};

/// Nothing in a preview waits for the outside, so one that takes this long is going nowhere.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// What a fork would do, if people answered its questions as they did its parent's.
#[derive(Clone, Debug)]
pub struct ForkPreview {
    /// Its calls, in order, and then the parent's effects that it did not get to.
    pub calls: Vec<Foreseen>,
    /// How far it can be foreseen.
    pub end: PreviewEnd,
}

/// One call in a [`ForkPreview`].
#[derive(Clone, Debug)]
pub struct Foreseen {
    /// The path of the node that makes it.
    pub node: String,
    /// The work that makes it.
    pub address: Address,
    /// What sort it is.
    pub kind: CallKind,
    /// What would become of it.
    pub fate: Fate,
    /// What it asks.
    pub request: Json,
    /// In a conflict, the request that was done in its place.
    pub done: Option<Json>,
}

/// What would become of a call in a fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It gets its recorded result.
    Reused,
    /// A model call, tool call or read that is really made.
    Live,
    /// An effect that fires, once a person agrees.
    Fires,
    /// An effect that the same node has done at another address. A person chooses.
    Repeats,
    /// An effect at a place where a different one was done. A person chooses.
    Conflicts,
    /// An effect that may or may not have been done. A person looks into it.
    InDoubt,
    /// An effect of the parent's that the preview did not get to. It is done, and is not undone.
    NotReached,
}

/// Where a [`ForkPreview`] ends.
#[derive(Clone, Debug)]
pub enum PreviewEnd {
    /// The fork completes with this output.
    Completes(Json),
    /// It fails.
    Fails(Error),
    /// What comes next depends on a person or on a call that is not recorded.
    Stops {
        /// The path of the node; empty if the preview ran out of time.
        node: String,
    },
}

pub(super) async fn preview(
    plan: &Arc<Plan>,
    settings: &Settings,
    fork: Fork,
    reuse: bool,
) -> Result<ForkPreview> {
    let (store, parent) = (&settings.stored()?.0, fork.parent.clone());
    let archive =
        Archive { ledger: store.ledger(&parent).await?, ..fork.archive(plan, settings).await? };
    let (id, inherited) = (archive.record.id.clone(), archive.entries.len() as u64);
    let (theirs, own) = (
        Recording::of(&store.entries(&parent, 0, u64::MAX).await?),
        Recording::of(&archive.entries),
    );
    let scratch = Arc::new(MemoryStore::new());
    scratch.restore(archive).await?;

    let replay = Replay::for_preview(theirs.calls.clone(), &own.calls);
    let call = || {
        let call =
            Call::new(Arc::clone(plan)).record(scratch.clone(), &id).replay(Arc::clone(&replay));
        call.with(|own| {
            (own.max_steps, own.options) = (settings.max_steps, settings.options.clone())
        })
    };
    let outcome = tokio::time::timeout(TIME_LIMIT, answering(call, &theirs.answers)).await;
    let outcome = outcome.unwrap_or(Ok(Outcome::Interrupted(Vec::new())));

    let made = Recording::of(&scratch.entries(&id, inherited, u64::MAX).await?).calls;
    let fate = |call: &RecordedCall| {
        if reuse || call.kind == CallKind::Effect { Fate::Reused } else { Fate::Live }
    };
    let mut calls: Vec<Foreseen> = made.iter().map(|call| recorded(call, fate(call))).collect();
    let misses = replay.misses();
    calls.extend(
        misses.iter().map(|miss| {
            foreseen(&miss.address, miss.kind, Fate::Live, parsed(Some(&miss.request)))
        }),
    );
    calls.extend(outcome.iter().flat_map(Outcome::interrupts).filter_map(asked_about));
    let effects =
        calls.iter().filter(|call| call.kind == CallKind::Effect).map(|call| call.address.clone());
    let seen: HashSet<Address> =
        effects.chain(own.calls.into_iter().map(|call| call.address)).collect();
    let later = theirs.calls.iter().filter(|call| {
        call.kind == CallKind::Effect && call.result.is_ok() && !seen.contains(&call.address)
    });
    calls.extend(later.map(|call| recorded(call, Fate::NotReached)));

    let end = match (outcome, misses.first()) {
        (_, Some(miss)) => PreviewEnd::Stops { node: miss.address.node_path() },
        (Ok(Outcome::Completed(output)), _) => PreviewEnd::Completes(output),
        (Ok(Outcome::Interrupted(open)), _) => {
            PreviewEnd::Stops { node: open.first().map(|it| it.node.clone()).unwrap_or_default() }
        }
        (Err(error), _) => PreviewEnd::Fails(error),
    };
    Ok(ForkPreview { calls, end })
}

/// Resumes for as long as there are pauses, or questions that the parent was asked at the same place.
async fn answering(
    call: impl Fn() -> Call<Json, Json>,
    answers: &[RecordedAnswer],
) -> Result<Outcome<Json>> {
    let (mut resume, mut unused) = (Resume::new(), Vec::from_iter(answers));
    loop {
        let outcome = call().resume(std::mem::take(&mut resume)).await?;
        let mut can_go_on = outcome.interrupts().iter().any(|open| open.reason.is_pause());
        for open in outcome.interrupts() {
            let place = |it: &Interrupt| (it.address.clone(), it.reason, it.slot);
            if let Some(position) = unused.iter().position(|it| place(&it.interrupt) == place(open))
            {
                (resume, can_go_on) =
                    (resume.answer(&open.id, &unused.remove(position).answer), true);
            }
        }
        if !can_go_on {
            return Ok(outcome);
        }
    }
}

fn asked_about(interrupt: &Interrupt) -> Option<Foreseen> {
    let fate = match interrupt.reason {
        Reason::Confirm if interrupt.info.get(DONE_ELSEWHERE).is_some() => Fate::Repeats,
        Reason::Confirm => Fate::Fires,
        Reason::Conflict => Fate::Conflicts,
        Reason::UnknownOutcome => Fate::InDoubt,
        _ => return None,
    };
    let Interrupt { address, info, .. } = interrupt;
    let effect = foreseen(address, CallKind::Effect, fate, info["request"].clone());
    Some(Foreseen { done: info.get("done").cloned(), ..effect })
}

fn recorded(call: &RecordedCall, fate: Fate) -> Foreseen {
    foreseen(&call.address, call.kind, fate, parsed(call.request.as_ref()))
}

fn foreseen(address: &Address, kind: CallKind, fate: Fate, request: Json) -> Foreseen {
    Foreseen {
        node: address.node_path(),
        address: address.clone(),
        kind,
        fate,
        request,
        done: None,
    }
}

fn parsed(request: Option<&Payload>) -> Json {
    request.and_then(|request| request.parse().ok()).unwrap_or_default()
}
