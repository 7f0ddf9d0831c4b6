//! `test` and `save-test`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use superstep_studio::{CaseResult, Failure, GraphSource, TestedGraph, Tests, junit_report};

use crate::arguments::Stored;
use crate::stored::locate;
use crate::terminal::{BAD, Elapsed, FAINT, GOOD, PLAIN, STRONG, Text, print_json};
use crate::{Exit, Format};

#[derive(Args)]
pub(crate) struct Test {
    /// Test files, graph files, or folders to look in
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Only the cases with this name. Repeatable
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Really call the models, and check only statuses and assertions. No effect fires
    #[arg(long)]
    live: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct SaveTest {
    #[command(flatten)]
    run: Stored,
    /// The case's name [default: the run's id]
    #[arg(long)]
    name: Option<String>,
    /// An expression that must be true when the case has run. Repeatable
    #[arg(long = "assert", value_name = "EXPRESSION")]
    asserts: Vec<String>,
}

pub(crate) async fn test(test: Test, format: Format) -> Result<Exit, Failure> {
    let mut files = Vec::new();
    for path in &test.paths {
        files.extend(Tests::find(path)?);
    }
    files.sort();
    files.dedup();
    let mut results = Vec::new();
    for file in &files {
        let mut report = |result: CaseResult| {
            print_result(&result, format);
            results.push(result);
        };
        if let Err(failure) = run_file(file, &test, &mut report).await {
            report(CaseResult::unusable(file, &failure));
        }
    }
    // Finding nothing must not pass for success in CI.
    let unknown = test.cases.iter().find(|name| results.iter().all(|result| result.name != **name));
    match unknown {
        _ if results.iter().any(|result| result.failure.is_some()) => {}
        Some(name) => return Err(Failure::new(format!("there is no case `{name}`"))),
        None if results.is_empty() => {
            return Err(Failure::new(
                "there are no test cases; `superstep save-test RUN` makes one",
            ));
        }
        None => {}
    }
    if let Some(path) = &test.junit {
        let written = std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, junit_report(&results)?));
        written.map_err(|error| Failure::at(path, error))?;
    }
    Ok(print_totals(&results, format))
}

async fn run_file(
    file: &Path,
    test: &Test,
    mut report: impl FnMut(CaseResult),
) -> Result<(), Failure> {
    let tests = Tests::open(file)?;
    let wanted = |name: &&str| test.cases.is_empty() || test.cases.iter().any(|it| it == name);
    let names: Vec<&str> = tests.names().filter(wanted).collect();
    if names.is_empty() {
        return Ok(());
    }
    let graph = TestedGraph::new(&GraphSource::open(&tests.graph())?, None)?;
    for name in names {
        report(tests.run(&graph, name, test.live).await?);
    }
    Ok(())
}

fn print_result(result: &CaseResult, format: Format) {
    let (status, style) = match result {
        CaseResult { passed: true, .. } => ("passed", GOOD),
        CaseResult { skipped: true, .. } => ("skipped", FAINT),
        _ => ("failed", BAD),
    };
    if format == Format::Json {
        let divergence = result.failure.as_ref().map(|failure| {
            let [expected, actual] = [&failure.expected, &failure.actual].map(|side| side.as_ref()?.parse().ok());
            json!({ "node": failure.node, "message": failure.message, "expected": expected, "actual": actual })
        });
        let CaseResult { file, name, duration_ms, .. } = result;
        return print_json(
            &json!({ "file": file, "case": name, "status": status, "duration_ms": duration_ms, "divergence": divergence }),
        );
    }
    let aside = if result.skipped {
        "needs --live".to_owned()
    } else {
        Elapsed(result.duration_ms).to_string()
    };
    let line =
        Text::of(style, format_args!("{status:8}")).and(PLAIN, format_args!("{}  ", result.file));
    line.and(STRONG, &result.name).and(FAINT, format_args!("  {aside}")).print();
    if let Some(failure) = &result.failure {
        failure
            .message
            .lines()
            .for_each(|line| Text::of(PLAIN, format_args!("        {line}")).print());
    }
}

fn print_totals(results: &[CaseResult], format: Format) -> Exit {
    let passed = results.iter().filter(|result| result.passed).count();
    let skipped = results.iter().filter(|result| result.skipped).count();
    let failed = results.len() - passed - skipped;
    let (status, style, exit) =
        if failed == 0 { ("passed", GOOD, Exit::Done) } else { ("failed", BAD, Exit::Failed) };
    match format {
        Format::Json => print_json(
            &json!({ "status": status, "passed": passed, "failed": failed, "skipped": skipped }),
        ),
        Format::Human => {
            Text::of(style, format_args!("{passed} passed, {failed} failed, {skipped} skipped"))
                .print()
        }
    }
    exit
}

pub(crate) async fn save(
    SaveTest { run, name, asserts }: SaveTest,
    format: Format,
) -> Result<Exit, Failure> {
    let runs = locate(&run.run, &run.database).await?;
    let saved = runs.save_as_case(&run.run, &name.unwrap_or_default(), asserts, None).await?;
    match format {
        Format::Json => print_json(&saved),
        Format::Human => {
            Text::of(PLAIN, format_args!("Saved the case `{}` in {}", saved.name, saved.file))
                .print()
        }
    }
    Ok(Exit::Done)
}
