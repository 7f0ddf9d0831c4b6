//! The commands that work on files and run nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use superstep_studio::{
    Failure, GraphSource, Problem, Reformatted, Workspace, json_schema, parse_json,
};

use crate::terminal::{ATTENTION, GOOD, PLAIN, Text, print_json};
use crate::{Exit, Format};

pub(crate) fn init(folder: &Path, format: Format) -> Result<Exit, Failure> {
    let workspace = Workspace::with_examples(folder)?;
    confirm("wrote", &workspace.folder().to_string_lossy(), format);
    if format == Format::Human {
        let advice = "Try there: superstep run refund-risk.graph.json --sample \"High risk\"";
        Text::of(PLAIN, advice).print();
    }
    Ok(Exit::Done)
}

pub(crate) fn check(files: &[PathBuf], format: Format) -> Result<Exit, Failure> {
    let mut errors = Vec::new();
    // Two of the files may use one subgraph or one superstep.json.
    let mut seen = HashSet::new();
    for file in files {
        let problems = match GraphSource::open(file).and_then(|source| source.check()) {
            Ok(problems) => problems,
            Err(failure) => {
                errors.extend(seen.insert(failure.message.clone()).then_some(failure.message));
                continue;
            }
        };
        if format == Format::Human && !problems.iter().any(Problem::is_error) {
            Text::of(GOOD, "ok ").and(PLAIN, file.display()).print();
        }
        for problem in problems.iter().filter(|problem| seen.insert(problem.to_string())) {
            if format == Format::Json {
                print_json(problem);
            }
            if problem.is_error() {
                errors.push(problem.to_string());
            } else if format == Format::Human {
                Text::of(ATTENTION, problem).report();
            }
        }
    }
    if errors.is_empty() { Ok(Exit::Done) } else { Err(Failure::new(errors.join("\n"))) }
}

pub(crate) fn fmt(files: &[PathBuf], only_check: bool, format: Format) -> Result<Exit, Failure> {
    // All are read first, so that a refusal leaves every file as it was.
    let changes = files.iter().filter_map(|file| Reformatted::of(file).transpose());
    let changes = changes.collect::<Result<Vec<_>, _>>()?;
    for change in &changes {
        if !only_check {
            change.save()?;
        }
        let verb = if only_check { "unformatted" } else { "formatted" };
        confirm(verb, &change.path().to_string_lossy(), format);
    }
    Ok(if only_check && !changes.is_empty() { Exit::Failed } else { Exit::Done })
}

pub(crate) fn mermaid(file: &Path, format: Format) -> Result<Exit, Failure> {
    let chart = GraphSource::open(file)?.mermaid()?;
    match format {
        Format::Json => print_json(&json!({ "mermaid": chart })),
        Format::Human => Text::of(PLAIN, chart).print_part(),
    }
    Ok(Exit::Done)
}

pub(crate) fn schema(format: Format) -> Result<Exit, Failure> {
    match format {
        Format::Json => print_json(&parse_json(&json_schema(), "the schema")?),
        Format::Human => Text::of(PLAIN, json_schema()).print_part(),
    }
    Ok(Exit::Done)
}

pub(crate) async fn reset(name: &str, within: &Path, format: Format) -> Result<Exit, Failure> {
    Workspace::of(within)?.reset_database(name).await?;
    confirm("reset", name, format);
    Ok(Exit::Done)
}

fn confirm(verb: &str, what: &str, format: Format) {
    match format {
        Format::Json => print_json(&json!({ verb: what })),
        Format::Human => Text::of(PLAIN, format_args!("{verb} {what}")).print(),
    }
}
