//! Starting a run, at most once for each idempotency key.

use axum::http::StatusCode;
use serde::Deserialize;
use superstep_core::schema::did_you_mean;
use superstep_core::{ErrorKind, Json};
use superstep_graph::{Resume, new_run_id};

use super::Service;
use crate::running::{Job, RunView, State};
use crate::server::problem::{Problem, Reply};
use crate::{NewRun, NextTurn};

const LONGEST_KEY: usize = 255;
const LONGEST_THREAD: usize = 200;

/// What a run is started with.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::server) struct Opening {
    input: Json,
    thread: Option<String>,
}

impl Service {
    /// The run, and whether this request made it.
    pub(in crate::server) async fn start(
        &self,
        graph: &str,
        opening: Opening,
        key: Option<&[u8]>,
    ) -> Reply<(RunView, bool)> {
        let checked = self.check(graph, opening.clone());
        let Some(key) = key else {
            return Ok((self.create(new_run_id(), graph, &checked?).await?, true));
        };
        let id = id_for(graph, key)?;
        // A repeat is honoured even if the graph has changed, or gone, since the first request.
        let filled = checked.as_ref().ok().map(|it| &it.input);
        if let Some(run) = self.repeat(&id, &opening, filled).await? {
            return Ok((run, false));
        }
        let checked = checked?;
        match self.create(id.clone(), graph, &checked).await {
            Ok(run) => Ok((run, true)),
            // The same request may have been made twice at once.
            Err(problem) => {
                let run = self.repeat(&id, &opening, Some(&checked.input)).await?;
                Ok((run.ok_or(problem)?, false))
            }
        }
    }

    fn check(&self, graph: &str, Opening { input, thread }: Opening) -> Reply<Opening> {
        let invalid = |why: String| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, why);
        let graphs = self.catalog.graphs();
        let Some(signature) = graphs.iter().find(|it| it.name == graph) else {
            let hint = did_you_mean(graph, graphs.iter().map(|it| &it.name));
            let why = format!("this server has no graph `{graph}`{hint}");
            return Err(Problem::new(StatusCode::NOT_FOUND, why));
        };
        if thread.as_ref().is_some_and(|id| {
            id.trim().is_empty() || id.len() > LONGEST_THREAD || id.contains(char::is_control)
        }) {
            let why = format!("a thread's id is 1 to {LONGEST_THREAD} bytes of printable text");
            return Err(invalid(why));
        }
        let input = match signature.is_strict {
            true => signature.input.accept(input),
            false => signature.input.conform(input),
        };
        let input = input.map_err(|why| invalid(format!("the input does not fit: {why}")))?;
        Ok(Opening { input, thread })
    }

    async fn create(&self, id: String, graph: &str, opening: &Opening) -> Reply<RunView> {
        let slot = self.room().await?;
        let turn = match &opening.thread {
            Some(thread) => Some(self.next_turn(thread).await?),
            None => None,
        };
        let run =
            NewRun { id: id.clone(), graph: graph.into(), input: opening.input.clone(), turn };
        let claim = self.catalog.enqueue(run).await;
        let claim = claim.map_err(Problem::refusing(StatusCode::CONFLICT))?;
        self.executor.accept(Job { id: id.clone(), claim, resume: Resume::new(), slot }).await?;
        self.view(&id).await
    }

    async fn next_turn(&self, thread: &str) -> Reply<NextTurn> {
        let mut next = NextTurn { thread: thread.to_owned(), number: 1, follows_cancelled: false };
        if let Some((run, turn)) = self.store().turns(thread).await?.pop() {
            let status = RunView::of(self.store(), &run).await?.status;
            if !matches!(status, State::Completed | State::Failed | State::Cancelled) {
                let why = format!(
                    "the last run of thread `{thread}`, `{}`, is not over; finish or cancel it",
                    run.id
                );
                return Err(Problem::new(StatusCode::CONFLICT, why));
            }
            (next.number, next.follows_cancelled) = (turn.number + 1, status == State::Cancelled);
        }
        Ok(next)
    }

    /// The run that this request has made before, if it has. `filled` is its input with defaults.
    async fn repeat(
        &self,
        id: &str,
        opening: &Opening,
        filled: Option<&Json>,
    ) -> Reply<Option<RunView>> {
        let record = match self.store().record(id).await {
            Err(error) if error.kind() == ErrorKind::Refused => return Ok(None),
            record => record?,
        };
        let stored: Json = record.input.map(|it| it.parse()).transpose()?.unwrap_or_default();
        let is_same_input = match (&stored, filled.unwrap_or(&opening.input)) {
            (stored, filled) if stored == filled || *stored == opening.input => true,
            // A thread puts the conversation so far before a list of messages.
            (Json::Array(whole), Json::Array(new)) if record.turn.is_some() => {
                new.first().is_some_and(|it| it["role"].is_string()) && whole.ends_with(new)
            }
            // The graph may have gained a default.
            (stored, filled) => is_within(&opening.input, stored) && is_within(stored, filled),
        };
        if !is_same_input || record.turn.map(|turn| turn.thread) != opening.thread {
            let why = format!("this Idempotency-Key started run `{id}` with another request");
            return Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, why));
        }
        // The first attempt may have failed between storing the run and handing it over.
        if self.view(id).await?.status == State::Queued {
            self.hand_over(id, self.slot()?).await?;
        }
        self.view(id).await.map(Some)
    }
}

/// Whether `whole` differs only by having more fields, at any depth.
fn is_within(part: &Json, whole: &Json) -> bool {
    match (part, whole) {
        (Json::Object(part), Json::Object(whole)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|it| is_within(part, it)))
        }
        (Json::Array(part), Json::Array(whole)) if part.len() == whole.len() => {
            part.iter().zip(whole).all(|(part, whole)| is_within(part, whole))
        }
        _ => part == whole,
    }
}

/// The store's refusal of a second run with one id is what makes a key hold, in any process.
fn id_for(graph: &str, key: &[u8]) -> Reply<String> {
    if key.is_empty() || key.len() > LONGEST_KEY {
        let why = format!("an Idempotency-Key is 1 to {LONGEST_KEY} bytes");
        return Err(Problem::new(StatusCode::BAD_REQUEST, why));
    }
    let hash = blake3::keyed_hash(blake3::hash(graph.as_bytes()).as_bytes(), key);
    Ok(hash.to_hex()[..24].to_owned())
}
