//! Choosing runs: to show, or to remove.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use superstep_core::Result;

use super::{Event, RunRecord, RunSummary, Standing, Store};

/// How much of an input or an outcome is searched.
const SEARCHED_BYTES: usize = 4096;

/// Which runs to list. The default is all of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunQuery {
    /// Words that must all occur, in any case, in its id, graph, source or thread, or in the first
    /// 4 KB of its input, output or error.
    pub text: String,
    /// Its graph's name.
    pub graph: Option<String>,
    /// Where its graph came from.
    pub source: Option<String>,
    /// Its thread.
    pub thread: Option<String>,
    /// Its family of forks.
    pub ledger: Option<String>,
    /// It stands in one of these ways; any, if there are none.
    pub standings: Vec<Standing>,
    /// It started at or after this time, in microseconds since the Unix epoch.
    pub started_after: Option<u64>,
    /// It started before this time.
    pub started_before: Option<u64>,
    /// How many matches to pass over.
    pub offset: u64,
    /// The most to give.
    pub limit: Option<u64>,
}

/// Some of the runs that match a [`RunQuery`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunPage {
    /// The runs, newest first.
    pub runs: Vec<RunSummary>,
    /// How many match in all.
    pub total: u64,
}

/// Which finished runs to remove. A thread goes whole or not at all, and a failed run that has an
/// effect in doubt stays.
#[derive(Clone, Debug, Default)]
pub struct Prune {
    /// Only those last written to before this time, in microseconds since the Unix epoch.
    pub before: Option<u64>,
    /// How many of the newest stay in any case.
    pub keep: u64,
    /// Only runs of the graph with this name.
    pub graph: Option<String>,
    /// Names them and removes nothing.
    pub dry_run: bool,
}

impl RunQuery {
    /// The words to look for in [`RunRecord::search_text`] and [`Event::search_text`].
    pub fn words(&self) -> Vec<String> {
        self.text.split_whitespace().map(str::to_lowercase).collect()
    }

    /// Whether a run matches, words aside.
    pub(super) fn admits(&self, run: &RunSummary) -> bool {
        self.graph.as_ref().is_none_or(|graph| *graph == run.graph)
            && self.ledger.as_ref().is_none_or(|ledger| *ledger == run.ledger)
            && (self.source.is_none() || self.source == run.source)
            && (self.thread.is_none() || self.thread == run.thread)
            && (self.standings.is_empty() || self.standings.contains(&run.standing))
            && self.started_after.is_none_or(|time| run.started_at >= time)
            && self.started_before.is_none_or(|time| run.started_at < time)
    }
}

impl RunRecord {
    /// What a search sees of how the run began.
    pub fn search_text(&self) -> String {
        let input = self.input.as_ref().map(|input| input.start(SEARCHED_BYTES));
        let thread = self.turn.as_ref().map(|turn| &*turn.thread);
        let parts =
            [Some(&*self.id), Some(&*self.graph), self.source.as_deref(), thread, input.as_deref()];
        parts.map(Option::unwrap_or_default).join("\n").to_lowercase()
    }
}

impl Event {
    /// What a search sees of how the run ended, if this event changes that.
    pub fn search_text(&self) -> Option<String> {
        match self {
            Self::Completed { output } => Some(output.start(SEARCHED_BYTES).to_lowercase()),
            Self::Stopped { error } => {
                let text = error.to_string();
                Some(text[..text.floor_char_boundary(SEARCHED_BYTES)].to_lowercase())
            }
            _ => None,
        }
    }
}

impl Prune {
    pub(super) async fn choose(&self, store: &(impl Store + ?Sized)) -> Result<Vec<String>> {
        let finished = RunQuery {
            graph: self.graph.clone(),
            standings: vec![Standing::Completed, Standing::Failed],
            offset: self.keep,
            ..RunQuery::default()
        };
        let mut runs = store.find(&finished).await?.runs;
        runs.retain(|run| self.before.is_none_or(|time| run.updated_at < time));
        let mut kept = HashSet::new();
        for run in runs.iter().filter(|run| run.standing == Standing::Failed) {
            if store.ledger(&run.id).await?.iter().any(|line| line.outcome.is_open()) {
                kept.insert(run.id.clone());
            }
        }
        runs.retain(|run| !kept.contains(&run.id));
        let chosen: HashSet<&String> = runs.iter().map(|run| &run.id).collect();
        let mut partial = HashSet::new();
        for thread in runs.iter().flat_map(|run| &run.thread).collect::<HashSet<_>>() {
            if store.turns(thread).await?.iter().any(|(run, _)| !chosen.contains(&run.id)) {
                partial.insert(thread);
            }
        }
        let whole =
            runs.iter().filter(|run| run.thread.as_ref().is_none_or(|it| !partial.contains(it)));
        Ok(whole.map(|run| run.id.clone()).collect())
    }
}
