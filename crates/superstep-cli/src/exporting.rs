//! `superstep export`.

use std::path::PathBuf;

use serde_json::json;
use superstep_studio::{Change, ChangeKind, Choices, Failure, GraphSource, Untranslated};

use crate::terminal::{ATTENTION, BAD, FAINT, GOOD, PLAIN, Text, print_json, shorten};
use crate::{Exit, Format};

#[derive(clap::Args)]
pub(crate) struct Export {
    file: PathBuf,
    /// The crate's folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and fail if the crate is out of date
    #[arg(long, conflicts_with_all = ["keep", "overwrite"])]
    check: bool,
    /// Where the library comes from: `carried` (a copy in the crate), a git URL with an optional
    /// #REV, or the path of a checkout [default: as last time, else carried]
    #[arg(long, value_name = "SOURCE")]
    runtime: Option<String>,
    /// Leave this edited file of the crate as it is (repeatable)
    #[arg(long, value_name = "PATH")]
    keep: Vec<String>,
    /// Replace this edited file of the crate, after copying it to PATH.orig (repeatable)
    #[arg(long, value_name = "PATH")]
    overwrite: Vec<String>,
}

pub(crate) fn export(arguments: Export, format: Format) -> Result<Exit, Failure> {
    let Export { file, out, check, runtime, keep, overwrite } = arguments;
    let plan =
        GraphSource::open(&file)?.plan_export(&out, &Choices { runtime, keep, overwrite })?;
    let folder = out.display();
    if check {
        let is_current = plan.changes.is_empty();
        match format {
            Format::Json => {
                print_json(&json!({ "up_to_date": is_current, "changes": plan.changes }))
            }
            Format::Human if is_current => {
                Text::of(PLAIN, format_args!("{folder} is up to date")).print()
            }
            Format::Human => {
                plan.changes.iter().flat_map(describe).for_each(|line| line.print());
                Text::of(BAD, format_args!("{folder} is out of date")).print();
            }
        }
        return Ok(if is_current { Exit::Done } else { Exit::Failed });
    }

    if let Err(error) = plan.write() {
        plan.edited().flat_map(describe).for_each(|line| line.report());
        let advice =
            plan.edited().next().map(|_| "\nFor each, pass --keep PATH or --overwrite PATH.");
        let message = format!("{error}{}", advice.unwrap_or_default());
        return Err(Failure { message, ..error.into() });
    }
    match format {
        Format::Json => print_json(
            &json!({ "exported": folder.to_string(), "untranslated": plan.untranslated }),
        ),
        Format::Human => {
            for Untranslated { file, node, field, source, reason } in &plan.untranslated {
                Text::of(ATTENTION, "still Jinja ")
                    .and(
                        PLAIN,
                        format_args!("{file}: node `{node}`, {field}: `{}`", shorten(source)),
                    )
                    .and(FAINT, format_args!(" ({reason})"))
                    .print();
            }
            Text::of(PLAIN, format_args!("exported {folder}")).print();
        }
    }
    Ok(Exit::Done)
}

fn describe(Change { path, kind, difference }: &Change) -> Vec<Text> {
    let what = match kind {
        ChangeKind::Create => "is missing",
        ChangeKind::Update => "has changed",
        ChangeKind::Remove => "is no longer needed",
        ChangeKind::Edited => "was edited",
    };
    // A new version of the runtime would bury the graph's own changes.
    let is_shown = *kind == ChangeKind::Edited || !path.starts_with("runtime/");
    let lines = difference.lines().filter(|_| is_shown).map(|line| match line.chars().next() {
        Some('+') => Text::of(GOOD, line),
        Some('-') => Text::of(BAD, line),
        _ => Text::of(PLAIN, line),
    });
    [Text::of(ATTENTION, format_args!("{path} {what}"))].into_iter().chain(lines).collect()
}
