//! `run` and `resume`.

use std::io::{IsTerminal, stdin, stdout};
use std::path::Path;
use std::time::Duration;

use superstep_core::{ErrorKind, Interrupt, Json};
use superstep_graph::{Control, Report, new_run_id};
use superstep_studio::{
    Continuation, Driver, Failure, GraphSource, Happening, Home, Place, RunError, Runs, Start,
    parse_json, read_text,
};
use tokio::sync::mpsc;

use crate::arguments::{Resume, Run};
use crate::asking::{ResumeCommand, ask, explain};
use crate::driving::Driving;
use crate::terminal::{
    ATTENTION, BAD, FAINT, GOOD, PLAIN, Text, asked_to_stop, pretty, print_json,
};
use crate::{Exit, Format, live, stored};

const ANSWER_USAGE: &str = "TARGET=JSON, where TARGET is an interrupt's id";

/// How one start or resume ended, and what the run then waits for.
pub(crate) type Ending = (Report, Vec<Interrupt>);

pub(crate) async fn run(mut run: Run, format: Format) -> Result<Exit, Failure> {
    let source = GraphSource::open(&run.file)?;
    let input = match (&run.input, &run.sample) {
        (Some(input), _) => json_argument(input, "--input")?,
        (None, Some(name)) => source.sample(name)?,
        (None, None) => source.no_input()?,
    };
    let (runs, id) = (runs_for(&source, &run.driving), run.run_id.unwrap_or_else(new_run_id));
    let start = Start { breakpoints: run.driving.breakpoints(), ..Start::new(id, input) };
    let start = run.threading.join(&runs, &source, start).await?;
    run.driving.pace = run.stepping.pace();
    let session = Session { runs: &runs, driving: &run.driving, format };
    let ending = session.watch(|driver| runs.start(&source, start, driver)).await?;
    session.see_through(ending).await
}

/// The database for a new run.
pub(crate) fn runs_for(source: &GraphSource, driving: &Driving) -> Runs {
    let database = driving.database.db.as_deref();
    // Before the run, so that its id is enough to find it even after a crash.
    if let Some(home) = Home::locate().filter(|_| database.is_none()) {
        home.remember(source.workspace().folder());
    }
    database.map_or_else(|| Runs::of(source.workspace()), Runs::at)
}

pub(crate) async fn resume(mut resume: Resume, format: Format) -> Result<Exit, Failure> {
    let answers = resume.answers.iter().map(|it| assignment(it, "--answer", ANSWER_USAGE));
    let (answers, replacements) =
        (answers.collect::<Result<_, _>>()?, resume.driving.breakpoints());
    let breakpoints = (resume.no_breakpoints || !replacements.is_empty()).then_some(replacements);
    let (mut patches, place) = (resume.editing.patches()?, resume.editing.inside.place());
    let state_patch = patches.state.take_if(|_| place == Place::default());
    let mut with = Continuation { answers, breakpoints, state_patch, ..Continuation::default() };
    let runs = stored::locate(&resume.run, &resume.driving.database).await?;
    if resume.editing.current {
        with.current = Some(runs.current_source(&resume.run).await?);
    }
    if patches.state.is_some() || !patches.inputs.is_empty() {
        let (mut timeline, current) = (runs.timeline(&resume.run).await?, with.current.as_ref());
        with.edits = runs.check_patches(&mut timeline, (None, &place), patches, current).await?;
    }
    resume.driving.pace = resume.stepping.pace();
    let session = Session { runs: &runs, driving: &resume.driving, format };
    let ending = session.watch(|driver| runs.resume(&resume.run, with, driver)).await?;
    session.see_through(ending).await
}

pub(crate) fn json_argument(argument: &str, flag: &str) -> Result<Json, Failure> {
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

/// The two sides of `NAME=JSON`.
pub(crate) fn assignment(
    argument: &str,
    flag: &str,
    usage: &str,
) -> Result<(String, Json), Failure> {
    let usage = || Failure::new(format!("{flag} takes {usage}"));
    let (name, value) = argument.split_once('=').ok_or_else(usage)?;
    Ok((name.to_owned(), json_argument(value, &format!("{flag} {name}"))?))
}

pub(crate) struct Session<'a> {
    pub runs: &'a Runs,
    pub driving: &'a Driving,
    pub format: Format,
}

impl Session<'_> {
    /// Shows one start or resume as it happens.
    pub(crate) async fn watch<F>(&self, call: impl FnOnce(Driver) -> F) -> Result<Ending, Failure>
    where
        F: Future<Output = Result<Report, Failure>>,
    {
        let format = self.format;
        self.watch_with(move |happenings| live::print(happenings, format), call).await
    }

    /// As [`watch`](Self::watch), with a printer that returns what the run ends up waiting for.
    pub(crate) async fn watch_with<F>(
        &self,
        print: impl FnOnce(mpsc::UnboundedReceiver<Happening>) -> Vec<Interrupt> + Send + 'static,
        call: impl FnOnce(Driver) -> F,
    ) -> Result<Ending, Failure>
    where
        F: Future<Output = Result<Report, Failure>>,
    {
        let (watcher, happenings) = mpsc::unbounded_channel();
        // On its own thread, so that a slow terminal or pipe never holds the run up.
        let printer = tokio::task::spawn_blocking(move || print(happenings));
        let mut driver = Driver::new(watcher);
        (driver.pace, driver.run_to) = (self.driving.pace, self.driving.run_to.clone());
        (driver.streaming, driver.max_steps) = (!self.driving.no_stream, self.driving.max_steps);
        let control = driver.control.clone();
        let report = tokio::select! {
            biased;
            never = pause_on_ctrl_c(&control) => match never {},
            report = call(driver) => report,
        };
        Ok((report?, printer.await.map_err(Failure::new)?))
    }

    /// Asks the run's questions while there is someone to answer them, then says how it ended.
    pub(crate) async fn see_through(
        &self,
        (mut report, mut waiting): Ending,
    ) -> Result<Exit, Failure> {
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

    pub(crate) async fn describe(&self, report: &Report, waiting: &[Interrupt]) {
        match report {
            Report::Completed { run_id, output } => {
                Text::of(GOOD, "\nCompleted").and(FAINT, format_args!("  run {run_id}")).print();
                Text::of(PLAIN, pretty(output)).print();
            }
            Report::Failed { run_id, error } => {
                Text::of(BAD, format_args!("\nFailed: {}", RunError::from(error))).report();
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
