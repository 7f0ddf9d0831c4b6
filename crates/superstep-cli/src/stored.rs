//! `runs`, `show` and `trace`.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;
use superstep_core::Json;
use superstep_studio::{
    Failure, Home, Payload, RunHead, RunStatus, RunSummary, Runs, Span, Step, Timeline, Workspace,
};

use crate::arguments::{Database, Stored};
use crate::asking::{ResumeCommand, explain};
use crate::live::{place, span_line};
use crate::terminal::{
    ATTENTION, BAD, FAINT, GOOD, PLAIN, STRONG, Text, pretty, print_json, shorten,
};
use crate::{Exit, Format};

/// The database that holds a run.
pub(crate) async fn locate(run: &str, database: &Database) -> Result<Runs, Failure> {
    match &database.db {
        Some(file) => named(file),
        None => search(run).await,
    }
}

/// Where a run is found when no database is named.
pub(crate) async fn search(run: &str) -> Result<Runs, Failure> {
    Runs::containing(run, Path::new("."), Home::locate().as_ref()).await
}

fn named(file: &Path) -> Result<Runs, Failure> {
    file.metadata().map(|_| Runs::at(file)).map_err(|error| Failure::at(file, error))
}

pub(crate) async fn list(
    database: &Database,
    limit: Option<u32>,
    format: Format,
) -> Result<Exit, Failure> {
    let runs = match (&database.db, Workspace::around(Path::new("."))) {
        (Some(file), _) => named(file)?,
        (None, Some(workspace)) => Runs::of(&workspace),
        (None, None) => {
            Text::of(PLAIN, "No runs: this folder is not in a workspace.").report();
            for folder in Home::locate().iter().flat_map(Home::recent).take(5) {
                Text::of(FAINT, "Used lately: ").and(PLAIN, folder.display()).report();
            }
            return Ok(Exit::Done);
        }
    };
    let list = runs.list(limit.unwrap_or(u32::MAX).into()).await?;
    if list.is_empty() && format == Format::Human {
        Text::of(PLAIN, "No runs yet. Start one with `superstep run FILE --input JSON`.").print();
    }
    let width = list.iter().map(|run| run.id.chars().count()).max().unwrap_or(0);
    for run in &list {
        match format {
            Format::Json => print_json(&summary_json(run)),
            Format::Human => summary_line(run, width).print(),
        }
    }
    Ok(Exit::Done)
}

pub(crate) async fn show(stored: &Stored, format: Format) -> Result<Exit, Failure> {
    let runs = locate(&stored.run, &stored.database).await?;
    let (timeline, state) = (runs.timeline(&stored.run).await?, runs.state(&stored.run).await?);
    match format {
        Format::Json => print_json(&run_json(&timeline, &state)),
        Format::Human => describe(&timeline, &state, &ResumeCommand::new(&stored.run, &runs).await),
    }
    Ok(Exit::Done)
}

pub(crate) async fn trace(stored: &Stored, values: bool, format: Format) -> Result<Exit, Failure> {
    let timeline = locate(&stored.run, &stored.database).await?.timeline(&stored.run).await?;
    for (depth, span) in depth_first(timeline.spans()) {
        let ends = [("input", span.input.as_ref()), ("output", span.output.as_ref())];
        if format == Format::Json {
            print_json(&with_values(span, ends, &timeline));
            continue;
        }
        let indent = "  ".repeat(depth);
        let outer = span.parent.map_or(0, |parent| timeline.spans()[parent as usize].items.len());
        span_line(&indent, &place(&span.name, &span.items[outer..]), span).print();
        for (name, payload) in ends.into_iter().filter(|(_, payload)| values && payload.is_some()) {
            Text::of(FAINT, format_args!("{indent}    {name}: "))
                .and(PLAIN, whole(payload, &timeline))
                .print();
        }
    }
    Ok(Exit::Done)
}

/// Spans are stored as they start, so those of parallel work are interleaved.
fn depth_first(spans: &[Span]) -> Vec<(usize, &Span)> {
    let mut children = vec![Vec::new(); spans.len()];
    let (mut pending, mut ordered) = (Vec::new(), Vec::new());
    for span in spans.iter().rev() {
        match span.parent {
            Some(parent) => children[parent as usize].push(span),
            None => pending.push((0, span)),
        }
    }
    while let Some((depth, span)) = pending.pop() {
        pending.extend(children[span.id as usize].iter().map(|child| (depth + 1, *child)));
        ordered.push((depth, span));
    }
    ordered
}

fn whole(payload: Option<&Payload>, timeline: &Timeline) -> Json {
    payload.and_then(|payload| timeline.value(payload.key)?.parse().ok()).unwrap_or_default()
}

/// A view as JSON, with whole values where the window would get references.
fn with_values(
    view: &impl Serialize,
    fields: [(&str, Option<&Payload>); 2],
    timeline: &Timeline,
) -> Json {
    let mut json = json!(view);
    for (name, payload) in fields {
        json[name] = whole(payload, timeline);
    }
    json
}

/// Uses the words of `run`'s last line, so that a script needs to know only one set.
fn summary_json(run: &RunSummary) -> Json {
    let is_interrupted = matches!(run.status, RunStatus::Waiting | RunStatus::Paused);
    json!({
        "status": if is_interrupted { json!("interrupted") } else { json!(run.status) },
        "run_id": run.id,
        "needs_answer": run.status == RunStatus::Waiting,
        "graph": run.graph,
        "file": run.file,
        "started_at": run.started_at,
        "updated_at": run.updated_at,
    })
}

fn run_json(timeline: &Timeline, state: &Json) -> Json {
    let head = timeline.head();
    let interrupts = timeline.waiting().iter().map(superstep_graph::Waiting::from);
    let effects = timeline.effects().iter().map(|effect| {
        let ends = [("request", Some(&effect.request)), ("result", effect.result.as_ref())];
        with_values(effect, ends, timeline)
    });
    let ends = [("input", head.input.as_ref()), ("output", head.output.as_ref())];
    let mut json = with_values(&summary_json(&head.summary), ends, timeline);
    json["error"] = json!(head.error);
    json["interrupts"] = json!(interrupts.collect::<Vec<_>>());
    json["breakpoints"] = json!(head.breakpoints);
    json["state"] = state.clone();
    json["steps"] = json!(timeline.steps());
    json["effects"] = effects.collect();
    json
}

fn summary_line(run: &RunSummary, id_width: usize) -> Text {
    let style = match run.status {
        RunStatus::Completed => GOOD,
        RunStatus::Failed | RunStatus::Crashed => BAD,
        RunStatus::Running | RunStatus::Waiting | RunStatus::Paused => ATTENTION,
    };
    let started = Timestamp::from_millisecond(run.started_at as i64).unwrap_or_default();
    let started = started.to_zoned_datetime(TimeZone::system()).strftime("%F %T");
    Text::of(STRONG, format_args!("{:id_width$}  ", run.id))
        .and(style, format_args!("{:9}  ", pretty(&json!(run.status))))
        .and(FAINT, format_args!("{started}  "))
        .and(PLAIN, &run.graph)
}

fn describe(timeline: &Timeline, state: &Json, resume: &ResumeCommand) {
    let RunHead { summary, input, output, error, interrupts, breakpoints, resumable, .. } =
        timeline.head();
    summary_line(&summary, 0).print();
    let value = |payload: Option<Payload>| payload.map(|it| pretty(&whole(Some(&it), timeline)));
    section("Input", value(input));
    section("Steps", timeline.steps().iter().filter(|step| step.graph.is_empty()).map(step_line));
    section("State", state.as_object().filter(|fields| !fields.is_empty()).map(|_| pretty(state)));
    section(
        "Effects",
        timeline.effects().iter().map(|effect| {
            let status = pretty(&json!(effect.status));
            format!("{}  {status}  {}", effect.node, shorten(&effect.request.preview))
        }),
    );
    section("Breakpoints", breakpoints);
    section("Output", value(output));
    section(
        "Error",
        error.map(|error| match error.node {
            Some(node) => format!("node `{node}`: {}", error.message),
            None => error.message,
        }),
    );
    if resumable && interrupts.is_empty() {
        section("To resume", [resume.to_string()]);
    }
    interrupts.iter().for_each(|interrupt| explain(interrupt, resume));
}

fn step_line(step: &Step) -> String {
    let routes = step.routes.iter().map(|route| {
        let why = if route.on_error { " on error" } else { "" };
        format!("{} → {}{why}", route.from, route.to)
    });
    let dead_ends = step.nodes.iter().filter(|node| step.routes.iter().all(|it| it.from != **node));
    let moves = routes.chain(dead_ends.cloned()).collect::<Vec<_>>().join(", ");
    match step.changed.join(", ") {
        changed if changed.is_empty() => format!("{}  {moves}", step.number),
        changed => format!("{}  {moves}  (wrote {changed})", step.number),
    }
}

/// Prints a heading and its items, or nothing if there are none.
fn section(title: &str, items: impl IntoIterator<Item = String>) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            Text::of(STRONG, format_args!("\n{title}")).print();
        }
        Text::of(PLAIN, format_args!("  {}", item.replace('\n', "\n  "))).print();
    }
}
