//! Threads: runs in a row, each starting from the state and conversation that the last ended with.
//!
//! A thread is nothing but its runs. Each turn stores a digest of the turn before it, which can no
//! longer change, so the whole conversation is those digests and one journal.

mod input;
mod round;
mod transcript;
mod view;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_agent::History;
use superstep_core::{Json, Message, Payload};
use superstep_graph::journal::{self, Claim, Status};
use superstep_graph::{Call, Store};

pub use self::transcript::Transcript;
pub use self::view::*;
use crate::{Failure, GraphSource, RunStatus, Runs};

const LONGEST_ID: usize = 200;
const TITLE_LENGTH: usize = 80;
const LISTED_THREADS: u64 = 200;

/// What to do when a thread's last run is waiting, paused or crashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Unfinished {
    /// Refuse the new turn.
    Refuse,
    /// Go on from where that run stopped. It can then no longer be resumed.
    Abandon,
}

/// The next turn of a thread, ready to be given to a [`Start`](crate::Start).
pub struct Turn {
    record: journal::Turn,
    state: Option<Json>,
    history: Vec<Message>,
    /// Keeps an unfinished turn from being resumed while this one is being made from it.
    _previous: Option<Arc<dyn Claim>>,
}

/// Which turn a run is, or was forked from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TurnId {
    thread: String,
    number: u32,
    run: String,
    /// Its [`history`](Self::history), in a copy of the run that has left its thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<Vec<Message>>,
}

/// What is stored with a turn.
#[derive(Clone, Serialize, Deserialize)]
struct Note {
    #[serde(flatten)]
    opening: Opening,
    previous: Option<Digest>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Opening {
    title: String,
    said: Vec<Message>,
    /// Whether the earlier conversation is part of the run's input.
    in_input: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Digest {
    messages: Vec<Message>,
    items: Vec<ChatItem>,
    error: Option<String>,
    is_complete: bool,
}

/// A thread as it is stored.
pub struct Thread {
    /// The turns that are over.
    pub earlier: Vec<TurnView>,
    /// The last turn.
    pub last: Transcript,
    title: String,
    run: journal::RunSummary,
    /// The conversation before the last turn.
    history: Vec<Message>,
}

impl Runs {
    /// The threads of a graph, newest first.
    pub async fn threads(&self, source: &GraphSource) -> Result<Vec<ThreadSummary>, Failure> {
        let (Some(store), Some(graph)) = (self.existing()?, source.root()) else {
            return Ok(Vec::new());
        };
        let summary = |(run, turn): (journal::RunSummary, journal::Turn)| {
            let Opening { title, .. } = turn.note.parse()?;
            let updated_at = run.updated_at as f64 / 1e3;
            Ok(ThreadSummary { id: turn.thread, title, turns: turn.number, updated_at })
        };
        store.threads(&graph.name, LISTED_THREADS).await?.into_iter().map(summary).collect()
    }

    /// Reads a thread of a graph; `None` if it has no turn yet.
    pub async fn thread_of(
        &self,
        source: &GraphSource,
        id: &str,
    ) -> Result<Option<Thread>, Failure> {
        let Some(thread) = self.thread(id).await? else { return Ok(None) };
        let is_its_own = source.root().is_none_or(|graph| graph.name == thread.run.graph)
            || thread.run.source.as_ref() == Some(&source.file);
        if !is_its_own {
            let owner = &thread.run.graph;
            let why = format!("thread `{id}` belongs to the graph `{owner}`; choose another id");
            return Err(source.failure(why));
        }
        Ok(Some(thread))
    }

    pub(crate) async fn thread(&self, id: &str) -> Result<Option<Thread>, Failure> {
        let Some(store) = self.existing()? else { return Ok(None) };
        let mut turns = store.turns(id).await?.into_iter();
        let Some((mut run, first)) = turns.next() else { return Ok(None) };
        let (mut opening, mut number): (Opening, _) = (first.note.parse()?, first.number);
        let (mut earlier, mut history) = (Vec::new(), Vec::new());
        for (next_run, next) in turns {
            let note: Note = next.note.parse()?;
            if let Some(Digest { messages, items, error, is_complete }) = note.previous {
                history.extend(messages);
                let status = match (is_complete, &error) {
                    (true, _) => Some(RunStatus::Completed),
                    (false, Some(_)) => Some(RunStatus::Failed),
                    (false, None) => None,
                };
                let (message, questions) = (input::shown(&opening.said), Vec::new());
                let run = run.id;
                earlier.push(TurnView { number, run, message, status, error, items, questions });
            }
            (run, opening, number) = (next_run, note.opening, next.number);
        }
        let mut last = Transcript::new(&run.id, number, opening.said);
        self.catch_up(&mut last).await?;
        Ok(Some(Thread { earlier, last, title: opening.title, run, history }))
    }

    /// Gives a transcript what the database has and it has not.
    pub(crate) async fn catch_up(&self, transcript: &mut Transcript) -> Result<(), Failure> {
        let store = self.holding(transcript.run())?;
        let run = store.summary(transcript.run()).await?;
        for entry in store.entries(&run.id, transcript.seq(), run.last_seq).await? {
            transcript.apply(&entry);
        }
        if run.status == Status::Crashed && run.last_seq == transcript.seq() {
            transcript.crashed();
        }
        Ok(())
    }

    /// The number of a thread's last turn; 0 if it has none.
    pub(crate) async fn last_turn(&self, id: &str) -> Result<u32, Failure> {
        let Some(store) = self.existing()? else { return Ok(0) };
        Ok(store.turns(id).await?.last().map_or(0, |(_, turn)| turn.number))
    }

    /// Prepares a thread's next turn, and returns it with the input to start its run on.
    /// If another run takes that turn first, starting this one is refused.
    pub async fn next_turn(
        &self,
        source: &GraphSource,
        id: &str,
        input: Json,
        unfinished: Unfinished,
    ) -> Result<(Json, Turn), Failure> {
        if id.trim().is_empty() || id.len() > LONGEST_ID {
            return Err(Failure::new(format!("a thread's id is 1 to {LONGEST_ID} characters")));
        }
        let (said, in_input) = input::said(source, &input)?;
        let title = input::shown(&said).split_whitespace().collect::<Vec<_>>().join(" ");
        let opening = Opening { title: title.chars().take(TITLE_LENGTH).collect(), said, in_input };
        let mut note = Note { opening, previous: None };
        let (mut number, mut history, mut state, mut claim) = (1, Vec::new(), None, None);
        if let Some(mut thread) = self.thread_of(source, id).await? {
            claim = self.close(id, &mut thread.last, unfinished).await?;
            state = self.carried_state(source, id, &thread).await?;
            let digest = thread.last.digest();
            history = [thread.history, digest.messages.clone()].concat();
            (note.opening.title, note.previous) = (thread.title, Some(digest));
            number = thread.last.number() + 1;
        }
        let input = match in_input {
            true => input::after(std::mem::take(&mut history), input),
            false => input,
        };
        let record = journal::Turn { thread: id.to_owned(), number, note: Payload::of(&note)? };
        Ok((input, Turn { record, state, history, _previous: claim }))
    }

    /// Makes sure that the last turn will not change any more.
    async fn close(
        &self,
        id: &str,
        last: &mut Transcript,
        unfinished: Unfinished,
    ) -> Result<Option<Arc<dyn Claim>>, Failure> {
        if last.status() == RunStatus::Completed {
            return Ok(None);
        }
        let run = last.run().to_owned();
        let claim = self.holding(&run)?.claim(&run).await;
        let claim = claim.map_err(|error| error.context(format!("thread `{id}`")))?;
        self.catch_up(last).await?;
        let stands = match last.status() {
            RunStatus::Completed | RunStatus::Failed => return Ok(Some(claim)),
            _ if unfinished == Unfinished::Abandon => return Ok(Some(claim)),
            RunStatus::Waiting => "is waiting for an answer",
            RunStatus::Paused => "is paused",
            RunStatus::Running | RunStatus::Crashed => "was cut off",
        };
        Err(Failure::new(format!(
            "the last run of thread `{id}`, `{run}`, {stands}; resume it, or leave it unfinished with --abandon"
        )))
    }

    /// The last state, with the initial value of any field that the graph has gained since.
    async fn carried_state(
        &self,
        source: &GraphSource,
        id: &str,
        thread: &Thread,
    ) -> Result<Option<Json>, Failure> {
        let Some(graph) = source.root() else { return Ok(None) };
        let Some(Json::Object(mut state)) = graph.initial_state.clone() else { return Ok(None) };
        let earlier = thread.earlier.iter().rev().map(|turn| turn.run.as_str());
        // A run that died before its graph began has no state of its own.
        for run in Vec::from_iter(std::iter::once(thread.last.run()).chain(earlier)) {
            let Json::Object(fields) = self.state(run).await? else { continue };
            state.extend(fields);
            let fitted = graph.state.schema.conform(state.into()).map_err(|why| {
                source.failure(format!(
                    "the state of thread `{id}` no longer fits this graph: {why}; start a new thread"
                ))
            });
            return fitted.map(Some);
        }
        Ok(None)
    }
}

impl Turn {
    /// Its number in its thread, from 1.
    pub fn number(&self) -> u32 {
        self.record.number
    }

    pub(crate) fn id(&self, run: &str) -> TurnId {
        let journal::Turn { thread, number, .. } = &self.record;
        TurnId { thread: thread.clone(), number: *number, run: run.to_owned(), carried: None }
    }

    /// Sets a new run up as this turn. The turn must be kept until the run is stored.
    pub(crate) fn begin(&self, call: Call<Json, Json>) -> Call<Json, Json> {
        let call = self.state.iter().cloned().fold(call, Call::initial_state);
        call.turn(self.record.clone()).option(History(self.history.clone()))
    }
}

impl TurnId {
    /// The conversation that this turn's models were given apart from its input.
    pub(crate) async fn history(&self, store: &dyn Store) -> Result<History, Failure> {
        let mut history = self.carried.clone().unwrap_or_default();
        if self.number == 1 || self.carried.is_some() {
            return Ok(History(history));
        }
        for (run, turn) in store.turns(&self.thread).await? {
            let Note { opening, previous } = turn.note.parse()?;
            history.extend(previous.into_iter().flat_map(|digest| digest.messages));
            if run.id == self.run {
                return Ok(History(if opening.in_input { Vec::new() } else { history }));
            }
        }
        let thread = &self.thread;
        Err(Failure::new(format!(
            "this run needs the earlier turns of thread `{thread}`, which are not in this database"
        )))
    }
}
