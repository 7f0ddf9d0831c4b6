//! `show` and `trace`, and finding a run by its id.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use superstep_core::Json;
use superstep_studio::{
    Failure, Home, Origin, Payload, Prices, RunHead, RunStatus, RunSummary, Runs, Span, Step,
    Timeline,
};

use crate::arguments::{Database, Stored};
use crate::asking::{ResumeCommand, explain};
use crate::live::{place, span_line};
use crate::terminal::{
    ATTENTION, BAD, FAINT, GOOD, PLAIN, STRONG, Text, pretty, print_json, shorten,
};
use crate::views::{plain, section, usage_text, whole, word};
use crate::{Exit, Format};

/// The database that holds a run.
pub(crate) async fn locate(run: &str, database: &Database) -> Result<Runs, Failure> {
    match &database.db {
        Some(file) => Runs::open(file),
        None => search(run).await,
    }
}

/// Where a run is found when no database is named.
pub(crate) async fn search(run: &str) -> Result<Runs, Failure> {
    Runs::containing(run, Path::new("."), Home::locate().as_ref()).await
}

pub(crate) async fn show(stored: &Stored, format: Format) -> Result<Exit, Failure> {
    let (runs, timeline) = priced(stored).await?;
    let state = runs.state(&stored.run).await?;
    match format {
        Format::Json => print_json(&run_json(&timeline, &state)),
        Format::Human => describe(&timeline, &state, &ResumeCommand::new(&stored.run, &runs).await),
    }
    Ok(Exit::Done)
}

/// A fault in the file of prices is reported, and hides no run.
pub(crate) fn prices(runs: &Runs) -> Prices {
    let report = |why: &Failure| Text::of(ATTENTION, format_args!("No costs: {why}")).report();
    Prices::around(runs, Path::new(".")).inspect_err(report).unwrap_or_default()
}

async fn priced(stored: &Stored) -> Result<(Runs, Timeline), Failure> {
    let runs = locate(&stored.run, &stored.database).await?;
    let mut timeline = runs.timeline(&stored.run).await?;
    timeline.price(prices(&runs));
    Ok((runs, timeline))
}

pub(crate) async fn trace(
    stored: &Stored,
    values: bool,
    search: Option<&str>,
    format: Format,
) -> Result<Exit, Failure> {
    let (_, timeline) = priced(stored).await?;
    let spans = timeline.spans();
    let mut is_shown = vec![search.is_none(); spans.len()];
    for found in search.map(|text| timeline.search(text)).transpose()?.unwrap_or_default() {
        for id in std::iter::successors(Some(found), |id| spans[*id as usize].parent) {
            is_shown[id as usize] = true;
        }
    }
    for (depth, span) in depth_first(spans).into_iter().filter(|(_, it)| is_shown[it.id as usize]) {
        let ends = [("input", span.input.as_ref()), ("output", span.output.as_ref())];
        if format == Format::Json {
            print_json(&plain(span, Some(&timeline)));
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

/// Uses the words of `run`'s last line, so that a script needs to know only one set.
pub(crate) fn summary_json(run: &RunSummary) -> Json {
    let is_interrupted = matches!(run.status, RunStatus::Waiting | RunStatus::Paused);
    json!({
        "status": if is_interrupted { json!("interrupted") } else { json!(run.status) },
        "run_id": run.id,
        "needs_answer": run.status == RunStatus::Waiting,
        "graph": run.graph,
        "file": run.file,
        "started_at": run.started_at,
        "updated_at": run.updated_at,
        "parent": run.parent,
    })
}

fn run_json(timeline: &Timeline, state: &Json) -> Json {
    let head = timeline.head();
    let interrupts = timeline.waiting().iter().map(superstep_graph::Waiting::from);
    let mut json = summary_json(&head.summary);
    json["input"] = whole(head.input.as_ref(), timeline);
    json["output"] = whole(head.output.as_ref(), timeline);
    json["error"] = json!(head.error);
    json["interrupts"] = json!(interrupts.collect::<Vec<_>>());
    json["breakpoints"] = json!(head.breakpoints);
    json["state"] = state.clone();
    json["steps"] = json!(timeline.steps());
    json["effects"] = plain(&timeline.effects(), Some(timeline));
    json["usage"] = json!(head.usage);
    json
}

pub(crate) fn summary_line(run: &RunSummary, indent: usize, id_width: usize) -> Text {
    let style = match run.status {
        RunStatus::Completed => GOOD,
        RunStatus::Failed | RunStatus::Crashed => BAD,
        RunStatus::Running | RunStatus::Waiting | RunStatus::Paused => ATTENTION,
    };
    let started = Timestamp::from_millisecond(run.started_at as i64).unwrap_or_default();
    let started = started.to_zoned_datetime(TimeZone::system()).strftime("%F %T");
    let origin = run.parent.as_ref().map(|Origin { run, graph, step }| match &**graph {
        "" => format!("  fork of {run} after step {step}"),
        graph => format!("  fork of {run} after step {step} of {graph}"),
    });
    Text::of(STRONG, format_args!("{:id_width$}  ", " ".repeat(indent) + &run.id))
        .and(style, format_args!("{:9}  ", word(run.status)))
        .and(FAINT, format_args!("{started}  "))
        .and(PLAIN, &run.graph)
        .and(FAINT, origin.unwrap_or_default())
}

fn describe(timeline: &Timeline, state: &Json, resume: &ResumeCommand) {
    let RunHead {
        summary, input, output, error, interrupts, breakpoints, resumable, usage, ..
    } = timeline.head();
    summary_line(&summary, 0, 0).print();
    let value = |payload: Option<Payload>| payload.map(|it| pretty(&whole(Some(&it), timeline)));
    section("Input", value(input));
    section("Steps", timeline.steps().iter().filter(|step| step.graph.is_empty()).map(step_line));
    section("State", state.as_object().filter(|fields| !fields.is_empty()).map(|_| pretty(state)));
    section(
        "Effects",
        timeline.effects().iter().map(|effect| {
            let status = if effect.reused { "reused".to_owned() } else { word(effect.status) };
            format!("{}  {status}  {}", effect.node, shorten(&effect.request.preview))
        }),
    );
    section("Breakpoints", breakpoints.iter().map(ToString::to_string));
    section("Models", (usage.input_tokens > 0).then(|| usage_text(&usage)));
    section("Output", value(output));
    section("Error", error.as_ref().map(ToString::to_string));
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
