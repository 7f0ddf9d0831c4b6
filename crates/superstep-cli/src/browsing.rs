//! `runs`, `inbox`, `save`, `open`, `delete` and `prune`: the commands on a whole database.

use std::path::Path;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{from_value, json};
use superstep_studio::{
    Failure, Home, PruneRule, Pruned, RunFilter, RunStatus, RunSummary, Runs, Workspace,
};

use crate::arguments::{Database, Stored};
use crate::asking::{ResumeCommand, explain};
use crate::stored::{locate, summary_json, summary_line};
use crate::terminal::{FAINT, PLAIN, Text, print_json};
use crate::{Exit, Format};

const STATUSES: [&str; 6] = ["running", "waiting", "paused", "crashed", "failed", "completed"];

#[derive(Args)]
pub(crate) struct List {
    /// Only runs with all these words in their id, graph, thread, input, output or error
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only runs that stand like this
    #[arg(long, value_parser = PossibleValuesParser::new(STATUSES).try_map(|word| from_value::<RunStatus>(word.into())))]
    status: Option<RunStatus>,
    /// Only runs of the graph with this name
    #[arg(long, value_name = "NAME")]
    graph: Option<String>,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// List this run's tree of forks instead
    #[arg(long, value_name = "RUN", conflicts_with_all = ["search", "status", "graph", "limit"])]
    forks: Option<String>,
    #[command(flatten)]
    database: Database,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("rule").required(true).multiple(true))]
pub(crate) struct Prune {
    /// Take runs that have not changed for this many days
    #[arg(long, value_name = "DAYS", group = "rule")]
    older_than: Option<f64>,
    /// Keep this many of the newest
    #[arg(long, value_name = "N", group = "rule")]
    keep: Option<u32>,
    /// Only say how many would go
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    database: Database,
}

/// The database that is named, else that of the workspace around the current folder.
fn here(database: &Database) -> Result<Option<Runs>, Failure> {
    match &database.db {
        Some(file) => Runs::open(file).map(Some),
        None => Ok(Workspace::around(Path::new(".")).as_ref().map(Runs::of)),
    }
}

fn needed(database: &Database) -> Result<Runs, Failure> {
    let advice = "this folder is not in a workspace; go to one or name a database with --db";
    here(database)?.ok_or_else(|| Failure::new(advice))
}

pub(crate) async fn list(list: List, format: Format) -> Result<Exit, Failure> {
    if let Some(run) = &list.forks {
        let family = locate(run, &list.database).await?.family(run).await?;
        print_runs(&tree(&family), format);
        return Ok(Exit::Done);
    }
    let Some(runs) = here(&list.database)? else {
        Text::of(PLAIN, "No runs: this folder is not in a workspace.").report();
        for folder in Home::locate().iter().flat_map(Home::recent).take(5) {
            Text::of(FAINT, "Used lately: ").and(PLAIN, folder.display()).report();
        }
        return Ok(Exit::Done);
    };
    let (text, graph, limit) = (list.search.unwrap_or_default(), list.graph, list.limit);
    let found =
        runs.list(&RunFilter { text, status: list.status, graph, offset: 0, limit }).await?;
    if found.total == 0 && format == Format::Human {
        let none = "No runs yet. Start one with `superstep run FILE --input JSON`.";
        Text::of(PLAIN, if found.graphs.is_empty() { none } else { "No run matches." }).print();
    }
    print_runs(&found.runs.iter().map(|run| (0, run)).collect::<Vec<_>>(), format);
    Ok(Exit::Done)
}

/// Each run after its parent, with its depth. One whose parent was deleted is a root.
fn tree(family: &[RunSummary]) -> Vec<(usize, &RunSummary)> {
    let mut ordered: Vec<(usize, &RunSummary)> = Vec::new();
    for run in family {
        let parent = run.parent.as_ref().map(|parent| &parent.run);
        let at = ordered.iter().position(|(_, other)| Some(&other.id) == parent);
        let (from, depth) = at.map_or((ordered.len(), 0), |at| (at + 1, ordered[at].0 + 1));
        let earlier = ordered[from..].iter().take_while(|(other, _)| *other >= depth).count();
        ordered.insert(from + earlier, (depth, run));
    }
    ordered
}

fn print_runs(runs: &[(usize, &RunSummary)], format: Format) {
    let width = runs.iter().map(|(depth, run)| 2 * depth + run.id.chars().count()).max();
    for (depth, run) in runs {
        match format {
            Format::Json => print_json(&summary_json(run)),
            Format::Human => summary_line(run, 2 * depth, width.unwrap_or(0)).print(),
        }
    }
}

pub(crate) async fn inbox(database: &Database, format: Format) -> Result<Exit, Failure> {
    let runs = needed(database)?;
    let items = runs.inbox().await?;
    if items.is_empty() && format == Format::Human {
        Text::of(PLAIN, "Nothing is waiting for an answer.").print();
    }
    for (index, item) in items.iter().enumerate() {
        let (run, asked) = (&item.run, &item.interrupt);
        match format {
            Format::Json => print_json(&json!({
                "run_id": run.id,
                "graph": run.graph,
                "id": asked.id,
                "node": asked.node,
                "info": asked.info.parse().ok(),
            })),
            Format::Human => {
                if index > 0 {
                    Text::of(PLAIN, "").print();
                }
                summary_line(run, 0, 0).print();
                explain(asked, &ResumeCommand::new(&run.id, &runs).await);
            }
        }
    }
    Ok(Exit::Done)
}

pub(crate) async fn save(stored: &Stored, out: &Path, format: Format) -> Result<Exit, Failure> {
    locate(&stored.run, &stored.database).await?.save(&stored.run, out).await?;
    match format {
        Format::Json => print_json(&json!({ "run_id": stored.run, "file": out.to_string_lossy() })),
        Format::Human => {
            Text::of(PLAIN, format_args!("Saved {}.", out.display()))
                .and(FAINT, " It holds every value that the run saw.")
                .print();
        }
    }
    Ok(Exit::Done)
}

pub(crate) async fn open(
    file: &Path,
    database: &Database,
    format: Format,
) -> Result<Exit, Failure> {
    let runs = database.db.as_deref().map_or_else(|| needed(database), |db| Ok(Runs::at(db)))?;
    print_runs(&[(0, &runs.open_file(file).await?)], format);
    Ok(Exit::Done)
}

pub(crate) async fn delete(
    ids: &[String],
    abandon: bool,
    database: &Database,
    format: Format,
) -> Result<Exit, Failure> {
    let runs = needed(database)?;
    // A refusal must change nothing, so every run is looked at before any is abandoned.
    for id in ids {
        let why = match runs.summary(id).await?.status {
            RunStatus::Running => "is running; stop it first",
            RunStatus::Waiting if !abandon => "is waiting; answer it, or give it up with --abandon",
            _ => continue,
        };
        return Err(Failure::new(format!("run `{id}` {why}")));
    }
    for id in ids {
        runs.abandon(id).await?;
    }
    runs.delete(ids).await?;
    match format {
        Format::Json => print_json(&json!({ "deleted": ids })),
        Format::Human => {
            Text::of(PLAIN, format_args!("Deleted {}.", count(ids.len() as u32))).print()
        }
    }
    Ok(Exit::Done)
}

pub(crate) async fn prune(prune: &Prune, format: Format) -> Result<Exit, Failure> {
    let rule = PruneRule { older_than_days: prune.older_than, keep: prune.keep };
    let pruned = needed(&prune.database)?.prune(&rule, prune.dry_run).await?;
    if format == Format::Json {
        print_json(&pruned);
        return Ok(Exit::Done);
    }
    let Pruned { runs, kept_waiting, bytes } = pruned;
    let done = match prune.dry_run {
        true => format!("Would delete {}.", count(runs)),
        false => format!("Deleted {} and freed {:.1} MB.", count(runs), bytes as f64 / 1e6),
    };
    let kept = (kept_waiting > 0).then(|| format!(" Kept, as waiting: {}.", count(kept_waiting)));
    Text::of(PLAIN, done).and(FAINT, kept.unwrap_or_default()).print();
    Ok(Exit::Done)
}

fn count(runs: u32) -> String {
    if runs == 1 { "1 run".to_owned() } else { format!("{runs} runs") }
}
