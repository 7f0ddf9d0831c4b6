//! `run` and `resume`.

use std::io::{IsTerminal, stdin, stdout};
use std::path::Path;
use std::time::Duration;

use superstep_core::{ErrorKind, Interrupt, Json};
use superstep_graph::{Control, Report, new_run_id};
use superstep_studio::{
    Continuation, Driver, Failure, GraphSource, Home, Pace, Runs, Start, parse_json, read_text,
};
use tokio::sync::mpsc;

use crate::arguments::{Driving, Resume, Run};
use crate::asking::{ResumeCommand, ask, explain};
use crate::terminal::{
    ATTENTION, BAD, FAINT, GOOD, PLAIN, Text, asked_to_stop, pretty, print_json,
};
use crate::{Exit, Format, live, stored};

/// How one start or resume ended, and what the run then waits for.
type Ending = (Report, Vec<Interrupt>);

pub(crate) async fn run(run: Run, format: Format) -> Result<Exit, Failure> {
    let source = GraphSource::open(&run.file)?;
    let input = match (&run.input, &run.sample) {
        (Some(input), _) => json_argument(input, "--input")?,
        (None, Some(name)) => source.sample(name)?,
        (None, None) => source.no_input()?,
    };
    let database = run.driving.database.db.as_deref();
    let runs = database.map_or_else(|| Runs::of(source.workspace()), Runs::at);
    let id = run.run_id.unwrap_or_else(new_run_id);
    let start = Start { id, input, breakpoints: run.driving.break_before.clone() };
    // Before the run, so that its id is enough to find it even after a crash.
    if let Some(home) = Home::locate().filter(|_| database.is_none()) {
        home.remember(source.workspace().folder());
    }
    let session = Session { runs: &runs, driving: &run.driving, format };
    let ending = session.watch(|driver| runs.start(&source, start, driver)).await?;
    session.see_through(ending).await
}

pub(crate) async fn resume(resume: Resume, format: Format) -> Result<Exit, Failure> {
    let replacements = &resume.driving.break_before;
    let with = Continuation {
        answers: resume
            .answers
            .iter()
            .map(|answer| answer_argument(answer))
            .collect::<Result<_, _>>()?,
        state_patch: resume.state.map(|patch| json_argument(&patch, "--state")).transpose()?,
        breakpoints: (resume.no_breakpoints || !replacements.is_empty())
            .then(|| replacements.clone()),
    };
    let runs = stored::locate(&resume.run, &resume.driving.database).await?;
    let session = Session { runs: &runs, driving: &resume.driving, format };
    let ending = session.watch(|driver| runs.resume(&resume.run, with, driver)).await?;
    session.see_through(ending).await
}

fn json_argument(argument: &str, flag: &str) -> Result<Json, Failure> {
    match argument.strip_prefix('@') {
        Some(file) => parse_json(&read_text(Path::new(file))?, file),
        None => parse_json(argument, flag).map_err(|failure| {
            let is_bare_text = argument.starts_with(char::is_alphabetic);
            let hint =
                if is_bare_text { r#"; text needs its own quotes, as in '"text"'"# } else { "" };
            Failure::new(format!("{failure}{hint}"))
        }),
    }
}

fn answer_argument(argument: &str) -> Result<(String, Json), Failure> {
    let usage = || Failure::new("--answer takes TARGET=JSON, where TARGET is an interrupt's id");
    let (target, answer) = argument.split_once('=').ok_or_else(usage)?;
    Ok((target.to_owned(), json_argument(answer, &format!("--answer {target}"))?))
}

struct Session<'a> {
    runs: &'a Runs,
    driving: &'a Driving,
    format: Format,
}

impl Session<'_> {
    /// Shows one start or resume as it happens.
    async fn watch<F>(&self, call: impl FnOnce(Driver) -> F) -> Result<Ending, Failure>
    where
        F: Future<Output = Result<Report, Failure>>,
    {
        let (watcher, happenings) = mpsc::unbounded_channel();
        let (control, format) = (Control::new(), self.format);
        // On its own thread, so that a slow terminal or pipe never holds the run up.
        let printer = tokio::task::spawn_blocking(move || live::print(happenings, format));
        let pace = if self.driving.step { Pace::StepOver } else { Pace::Run };
        let driver = Driver {
            pace,
            streaming: !self.driving.no_stream,
            max_steps: self.driving.max_steps,
            control: control.clone(),
            watcher,
            gate: None,
        };
        let report = tokio::select! {
            biased;
            never = pause_on_ctrl_c(&control) => match never {},
            report = call(driver) => report,
        };
        Ok((report?, printer.await.map_err(Failure::new)?))
    }

    /// Asks the run's questions while there is someone to answer them, then says how it ended.
    async fn see_through(&self, (mut report, mut waiting): Ending) -> Result<Exit, Failure> {
        let can_ask =
            self.format == Format::Human && stdin().is_terminal() && stdout().is_terminal();
        while can_ask && let Report::Interrupted { run_id, .. } = &report {
            let answers = ask(&waiting).await;
            if answers.is_empty() {
                break;
            }
            let with = Continuation { answers, ..Continuation::default() };
            (report, waiting) = self.watch(|driver| self.runs.resume(run_id, with, driver)).await?;
        }
        match self.format {
            Format::Json => print_json(&report),
            Format::Human => self.describe(&report, &waiting).await,
        }
        Ok(match report {
            Report::Completed { .. } => Exit::Done,
            Report::Failed { .. } => Exit::Failed,
            Report::Interrupted { .. } => Exit::Interrupted,
        })
    }

    async fn describe(&self, report: &Report, waiting: &[Interrupt]) {
        match report {
            Report::Completed { run_id, output } => {
                Text::of(GOOD, "\nCompleted").and(FAINT, format_args!("  run {run_id}")).print();
                Text::of(PLAIN, pretty(output)).print();
            }
            Report::Failed { run_id, error } => {
                Text::of(BAD, format_args!("\nFailed: {error}")).report();
                let command = ResumeCommand::new(run_id, self.runs).await;
                let more =
                    if error.kind() == ErrorKind::MaxSteps { " --max-steps <N>" } else { "" };
                Text::of(FAINT, "To try again from there: ")
                    .and(PLAIN, format_args!("{command}{more}"))
                    .report();
            }
            Report::Interrupted { run_id, .. } => {
                let command = ResumeCommand::new(run_id, self.runs).await;
                for interrupt in waiting {
                    explain(&interrupt.into(), &command);
                }
            }
        }
    }
}

/// The first Ctrl-C waits for effects in flight. The second does not, and leaves them unknown.
async fn pause_on_ctrl_c(control: &Control) -> std::convert::Infallible {
    if asked_to_stop().await.is_ok() {
        control.pause_within(Duration::ZERO);
        Text::of(ATTENTION, "\nPausing once nothing is being sent. Ctrl-C again stops at once.")
            .report();
        if asked_to_stop().await.is_ok() {
            control.cancel();
        }
    }
    std::future::pending().await
}
