//! Lists runs, and what they wait for, without folding their journals.

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_graph::Store;
use superstep_graph::journal::{self, Event, RunQuery, Standing, latest};

use super::paths::Paths;
use super::values::preview;
use super::view::{InterruptView, Origin};
use super::{RunStatus, RunSummary, Runs, milliseconds};
use crate::Failure;

/// How many of a server's newest runs are looked at for changes.
const WATCHED: u64 = 100;

/// Which runs to list.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct RunFilter {
    /// Words that must all be in its id, graph, file, thread, input, output or error.
    pub text: String,
    /// Only runs that stand like this.
    pub status: Option<RunStatus>,
    /// Only runs of the graph with this name.
    pub graph: Option<String>,
    /// How many of the newest to leave out.
    pub offset: u32,
    /// The most to list; with `None`, all.
    pub limit: Option<u32>,
}

/// Part of a database's runs.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct RunList {
    /// Those asked for, newest first.
    pub runs: Vec<RunSummary>,
    /// How many the filter matches.
    pub total: u32,
    /// How many in the whole database need an answer.
    pub waiting: u32,
    /// The names of all its runs' graphs.
    pub graphs: Vec<String>,
    /// Its full path, unless it is the open workspace's own.
    pub database: Option<String>,
}

/// One thing that needs an answer.
#[derive(Clone, Debug, Serialize, Type)]
pub struct InboxItem {
    /// The run that waits for it.
    pub run: RunSummary,
    /// What it asks.
    pub interrupt: InterruptView,
    /// Whether it can be answered from here, which takes the run's graph files.
    pub resumable: bool,
}

impl Runs {
    /// The runs that a filter matches.
    pub async fn list(&self, filter: &RunFilter) -> Result<RunList, Failure> {
        let Some(store) = self.existing()? else { return Ok(RunList::default()) };
        let query = RunQuery {
            text: filter.text.clone(),
            graph: filter.graph.clone(),
            standings: filter.status.into_iter().map(standing).collect(),
            offset: filter.offset.into(),
            limit: filter.limit.map(Into::into),
            ..RunQuery::default()
        };
        let page = store.find(&query).await?;
        let waiting = store.find(&RunQuery { limit: Some(0), ..only(Standing::Waiting) }).await?;
        Ok(RunList {
            runs: page.runs.iter().map(Into::into).collect(),
            total: page.total as u32,
            waiting: waiting.total as u32,
            graphs: store.graph_names().await?,
            database: None,
        })
    }

    /// One run as a list shows it.
    pub async fn summary(&self, id: &str) -> Result<RunSummary, Failure> {
        Ok((&self.holding(id)?.summary(id).await?).into())
    }

    /// A run's whole tree of forks, oldest first.
    pub async fn family(&self, id: &str) -> Result<Vec<RunSummary>, Failure> {
        let store = self.holding(id)?;
        let query =
            RunQuery { ledger: Some(store.summary(id).await?.ledger), ..RunQuery::default() };
        Ok(store.find(&query).await?.runs.iter().rev().map(Into::into).collect())
    }

    /// All that runs are waiting for, the oldest run's first.
    pub async fn inbox(&self) -> Result<Vec<InboxItem>, Failure> {
        let Some(store) = self.existing()? else { return Ok(Vec::new()) };
        let (mut items, paths) = (Vec::new(), Paths::default());
        for run in store.find(&only(Standing::Waiting)).await?.runs.iter().rev() {
            let mut answered = Vec::new();
            let open = latest(&*store, run, |event| match event {
                Event::Suspended { interrupts } => Some(interrupts.clone()),
                Event::Answered { id, .. } => {
                    answered.push(id.clone());
                    None
                }
                _ => None,
            });
            let open = open.await?.into_iter().flatten();
            let open = open.filter(|it| !it.reason.is_pause() && !answered.contains(&it.id));
            items.extend(open.map(|interrupt| InboxItem {
                run: run.into(),
                interrupt: paths.interrupt(&interrupt),
                resumable: run.source.is_some(),
            }));
        }
        Ok(items)
    }

    /// Differs from the last time whenever a list may. A process that dies writes nothing.
    pub(crate) async fn pulse(&self) -> Result<impl PartialEq + use<>, Failure> {
        if let Some(server) = self.server() {
            let newest = RunQuery { limit: Some(WATCHED), ..RunQuery::default() };
            let waiting = RunQuery { limit: Some(0), ..only(Standing::Waiting) };
            let (newest, waiting) = (server.find(&newest).await?, server.find(&waiting).await?);
            return Ok(Some((newest.total.cast_signed(), waiting.total, newest.runs)));
        }
        let Some(store) = self.existing_file()? else { return Ok(None) };
        let running = store.find(&RunQuery { limit: Some(0), ..only(Standing::Running) }).await?;
        Ok(Some((store.version().await?, running.total, Vec::new())))
    }
}

fn only(standing: Standing) -> RunQuery {
    RunQuery { standings: vec![standing], ..RunQuery::default() }
}

fn standing(status: RunStatus) -> Standing {
    match status {
        RunStatus::Running => Standing::Running,
        RunStatus::Crashed => Standing::Crashed,
        RunStatus::Waiting => Standing::Waiting,
        RunStatus::Paused => Standing::Paused,
        RunStatus::Failed => Standing::Failed,
        RunStatus::Completed => Standing::Completed,
    }
}

impl From<&journal::RunSummary> for RunSummary {
    fn from(run: &journal::RunSummary) -> Self {
        Self {
            id: run.id.clone(),
            graph: run.graph.clone(),
            file: run.source.clone(),
            status: run.standing.into(),
            started_at: milliseconds(run.started_at),
            updated_at: milliseconds(run.updated_at),
            preview: preview(&run.input),
            parent: run.parent.as_ref().map(|parent| Origin {
                run: parent.id.clone(),
                graph: Paths::default().drawn(&parent.graph),
                step: parent.step,
            }),
        }
    }
}
