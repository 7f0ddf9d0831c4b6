//! `fork` and `diff`.

use clap::Args;
use superstep_graph::new_run_id;
use superstep_studio::{
    Comparison, EffectFate, Failure, ForeseenEffect, ForkPreview, Forking, Pace, StepNodes,
    Timeline, Totals,
};

use crate::arguments::Database;
use crate::driving::{Driving, Editing};
use crate::live::place;
use crate::running::Session;
use crate::stored::{locate, prices};
use crate::terminal::{ATTENTION, Elapsed, GOOD, PLAIN, Text, pretty, print_json, shorten};
use crate::views::{difference_line, plain, section, usage_text, whole, word};
use crate::{Exit, Format};

#[derive(Args)]
pub(crate) struct Fork {
    /// The run to fork
    run: String,
    /// Begin from the state after this many supersteps; 0 is the start
    #[arg(long, value_name = "N")]
    step: u32,
    /// An id for the new run, instead of a random one
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    #[command(flatten)]
    editing: Editing,
    /// Take the recorded result of each model call, tool call and read whose request is the same
    #[arg(long)]
    reuse: bool,
    /// Leave the new run paused where it begins
    #[arg(long, conflicts_with_all = ["break_before", "break_after", "break_on_change", "break_on_error", "run_to"])]
    pause: bool,
    /// Store and send nothing; say which effects would be reused and which would fire
    #[arg(long, conflicts_with = "pause")]
    dry_run: bool,
    #[command(flatten)]
    driving: Driving,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// One run's id
    #[arg(value_name = "RUN")]
    first: String,
    /// The other's
    #[arg(value_name = "RUN")]
    second: String,
    #[command(flatten)]
    database: Database,
}

pub(crate) async fn fork(mut fork: Fork, format: Format) -> Result<Exit, Failure> {
    let (patches, place) = (fork.editing.patches()?, fork.editing.inside.place());
    let runs = locate(&fork.run, &fork.driving.database).await?;
    let mut timeline = runs.timeline(&fork.run).await?;
    let step = timeline.step_numbered(&place, fork.step)?;
    let current =
        if fork.editing.current { Some(runs.current_source(&fork.run).await?) } else { None };
    let edits = runs.check_patches(&mut timeline, (Some(step), &place), patches, current.as_ref());
    let edits = edits.await?;
    let forking = Forking { point: timeline.fork_point(step)?, edits, current, reuse: fork.reuse };
    if fork.dry_run {
        let preview = timeline.preview(runs.dry_run(forking, None).await?)?;
        match format {
            Format::Json => print_json(&plain(&preview, Some(&timeline))),
            Format::Human => describe_preview(&preview, &timeline),
        }
        return Ok(Exit::Done);
    }
    fork.driving.pace = if fork.pause { Pace::StepOver } else { Pace::Run };
    let (id, breakpoints) = (fork.run_id.unwrap_or_else(new_run_id), fork.driving.breakpoints());
    let session = Session { runs: &runs, driving: &fork.driving, format };
    let ending = session.watch(|driver| runs.fork(&id, forking, breakpoints, driver)).await?;
    session.see_through(ending).await
}

fn describe_preview(preview: &ForkPreview, timeline: &Timeline) {
    let ForkPreview { effects, model_calls, tool_calls, live_calls, ending } = preview;
    Text::of(PLAIN, ending).print();
    let reused = format!("reused: {model_calls} to models, {tool_calls} to tools and reads");
    section("Calls", [reused, format!("made afresh: {live_calls}")]);
    section("Effects", effects.iter().map(|effect| effect_lines(effect, timeline)));
}

/// What may be sent is shown whole, since an amount tends to come last.
fn effect_lines(effect: &ForeseenEffect, timeline: &Timeline) -> String {
    let start = || shorten(&effect.request.preview);
    let request = || pretty(&whole(Some(&effect.request), timeline));
    let (fate, details) = match effect.fate {
        EffectFate::Reused => ("reused", start()),
        EffectFate::Fires => ("would fire, after asking", request()),
        EffectFate::Repeats => ("was done at another place; it would ask", request()),
        EffectFate::Conflicts => {
            let changes: Vec<String> = effect.changes.iter().map(difference_line).collect();
            ("differs from what was done; it would ask", changes.join("\n"))
        }
        EffectFate::InDoubt => ("may have been done; it would ask", request()),
        EffectFate::NotReached => ("done by the parent, and not reached", start()),
    };
    format!("{}  {fate}\n{details}", place(&effect.node, &effect.items)).replace('\n', "\n  ")
}

pub(crate) async fn diff(diff: &Diff, format: Format) -> Result<Exit, Failure> {
    let (runs, ids) = (locate(&diff.first, &diff.database).await?, [&*diff.first, &*diff.second]);
    let comparison = runs.compare(ids, &prices(&runs)).await?;
    match format {
        Format::Json => print_json(&plain(&comparison, None)),
        Format::Human => describe(&comparison, ids),
    }
    Ok(Exit::Done)
}

fn describe(comparison: &Comparison, ids: [&str; 2]) {
    let Comparison { divergence, path, input, state, output, a, b } = comparison;
    match divergence {
        None => Text::of(GOOD, "The two runs did the same.").print(),
        Some(divergence) => {
            Text::of(ATTENTION, &divergence.description).print();
            for difference in &divergence.differences {
                Text::of(PLAIN, format_args!("  {}", difference_line(difference))).print();
            }
        }
    }
    let nodes =
        |step: &Option<StepNodes>| step.as_ref().map_or("—".into(), |it| it.nodes.join(", "));
    let parted = path.iter().filter(|pair| !pair.same);
    section("Path", parted.map(|it| format!("{}  {} → {}", it.number, nodes(&it.a), nodes(&it.b))));
    for (title, differences) in [("Input", input), ("State", state), ("Output", output)] {
        section(title, differences.iter().map(difference_line));
    }
    let width = ids.iter().map(|id| id.chars().count()).max().unwrap_or(0);
    let totals = |(id, it): (&str, &Totals)| {
        let (status, time) = (word(it.status), Elapsed(it.duration_ms));
        format!("{id:width$}  {status}  {time}  {}", usage_text(&it.usage))
    };
    section("Totals", ids.into_iter().zip([a, b]).map(totals));
}
