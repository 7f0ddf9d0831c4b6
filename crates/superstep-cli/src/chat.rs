//! `chat`: a thread at the prompt, or from a pipe.

mod lines;
mod voice;

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use superstep_core::{Interrupt, Json, Reason};
use superstep_graph::{Report, new_run_id};
use superstep_studio::{
    Continuation, Driver, Failure, GraphSource, InterruptView, RunError, RunStatus, Runs, Start,
    Transcript, Unfinished, parse_json,
};

use self::lines::Lines;
use self::voice::Voice;
use crate::asking::{ResumeCommand, choices, explain, interpret, present};
use crate::driving::Driving;
use crate::running::{Session, runs_for};
use crate::terminal::{BAD, FAINT, STRONG, Text, print_json};
use crate::{Exit, Format};

/// How many turns are shown again when a thread is taken up.
const RECALLED_TURNS: usize = 10;
const HELP: &str = "\
/answer TEXT  answer the question that the turn is waiting on
/continue     go on with a turn that paused, failed or was cut off
/abandon      let the next message leave that turn unfinished
/new          start a new thread
/exit         leave, as Ctrl-D does
A line that ends in \\ goes on in the next.";

#[derive(Args)]
pub(crate) struct Arguments {
    /// The graph file. It must take a string, a Message or Message[]
    file: PathBuf,
    #[command(flatten)]
    threading: Threading,
    #[command(flatten)]
    driving: Driving,
}

#[derive(Args)]
pub(crate) struct Threading {
    /// Start from the state and conversation that this thread's last run ended with
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// If the thread's last run is waiting, paused or crashed, leave it unfinished
    #[arg(long, requires = "thread")]
    abandon: bool,
}

impl Threading {
    /// Makes a run the next turn of the thread, if one is named.
    pub(crate) async fn join(
        &self,
        runs: &Runs,
        source: &GraphSource,
        start: Start,
    ) -> Result<Start, Failure> {
        let Some(thread) = &self.thread else { return Ok(start) };
        let (input, turn) = runs.next_turn(source, thread, start.input, self.unfinished()).await?;
        Ok(Start { input, turn: Some(turn), ..start })
    }

    fn unfinished(&self) -> Unfinished {
        if self.abandon { Unfinished::Abandon } else { Unfinished::Refuse }
    }
}

struct Chat<'a> {
    session: Session<'a>,
    source: &'a GraphSource,
    thread: String,
    unfinished: Unfinished,
    /// Whether a person reads each question before typing the next line.
    is_attended: bool,
}

pub(crate) async fn chat(arguments: Arguments, format: Format) -> Result<Exit, Failure> {
    let source = GraphSource::open(&arguments.file)?;
    source.saying("")?;
    let runs = runs_for(&source, &arguments.driving);
    let mut chat = Chat {
        session: Session { runs: &runs, driving: &arguments.driving, format },
        source: &source,
        unfinished: arguments.threading.unfinished(),
        thread: arguments.threading.thread.unwrap_or_else(new_run_id),
        is_attended: format == Format::Human && stdin().is_terminal(),
    };
    chat.greet().await?;
    let mut lines = Lines::of_stdin();
    loop {
        // The answer goes to the question that was shown, whatever happens to the run meanwhile.
        let last = chat.last().await?;
        chat.invite(last.as_ref());
        let Some(line) = lines.next().await?.filter(|line| line.trim() != "/exit") else { break };
        match chat.obey(line.trim(), last).await {
            Ok(Some(Report::Failed { .. })) if !chat.is_attended => return Ok(Exit::Failed),
            Ok(_) => {}
            Err(failure) if chat.is_attended => Text::of(BAD, failure).report(),
            Err(failure) => {
                chat.take_leave().await?;
                return Err(failure);
            }
        }
    }
    chat.take_leave().await
}

impl Chat<'_> {
    async fn last(&self) -> Result<Option<Transcript>, Failure> {
        Ok(self.session.runs.thread_of(self.source, &self.thread).await?.map(|it| it.last))
    }

    async fn greet(&self) -> Result<(), Failure> {
        let stored = self.session.runs.thread_of(self.source, &self.thread).await?;
        let help = if self.is_attended { "; /help lists the commands" } else { "" };
        Text::of(FAINT, format_args!("Thread {}{help}", self.thread)).report();
        if let Some(mut thread) = stored.filter(|_| self.is_attended) {
            thread.earlier.push(thread.last.take_update());
            let first = thread.earlier.len().saturating_sub(RECALLED_TURNS);
            thread.earlier[first..].iter().for_each(voice::recall);
        }
        Ok(())
    }

    /// The first thing that the last turn needs an answer to.
    fn question<'t>(&self, last: Option<&'t Transcript>) -> Option<&'t Interrupt> {
        let waiting = last.filter(|_| self.unfinished == Unfinished::Refuse)?.waiting();
        waiting.iter().find(|interrupt| !interrupt.reason.is_pause())
    }

    fn invite(&self, last: Option<&Transcript>) {
        if !self.is_attended {
            return;
        }
        let status = last.map(Transcript::status).filter(|_| self.unfinished == Unfinished::Refuse);
        if let Some(question) = self.question(last) {
            let view = InterruptView::from(question);
            present(&view);
            let answers = match question.reason {
                Reason::Approval => "approve, reject [reason] or edit {arguments}".to_owned(),
                _ => choices(&view),
            };
            Text::of(FAINT, format_args!("Answer {answers}, or /abandon.")).print();
        } else if matches!(status, Some(RunStatus::Paused | RunStatus::Crashed)) {
            Text::of(FAINT, "\nThis turn is unfinished: /continue or /abandon.").print();
        } else if status == Some(RunStatus::Failed) {
            Text::of(FAINT, "/continue tries again; or say something else.").print();
        }
        Text::of(STRONG, "\n> ").print_part();
    }

    async fn obey(
        &mut self,
        line: &str,
        last: Option<Transcript>,
    ) -> Result<Option<Report>, Failure> {
        let question = self.question(last.as_ref()).cloned();
        let answers = match (first_word(line), &question) {
            (("", _), _) => return Ok(None),
            (("/help", ""), _) => {
                Text::of(FAINT, HELP).report();
                return Ok(None);
            }
            (("/new", ""), _) => {
                self.thread = new_run_id();
                return self.greet().await.map(|()| None);
            }
            (("/abandon", ""), _) => {
                self.unfinished = Unfinished::Abandon;
                return Ok(None);
            }
            (("/continue", ""), _) => Vec::new(),
            (("/answer", typed), Some(question)) => vec![answer(typed, question)?],
            (("/answer", _), None) => return Err(Failure::new("nothing is waiting for an answer")),
            ((word, ""), _) if is_command(word) => {
                return Err(Failure::new(format!(
                    "there is no command `{word}`; /help lists them"
                )));
            }
            (_, Some(question)) if self.is_attended => vec![answer(line, question)?],
            // A piped line was written before its question was seen, so a "yes" may not mean it.
            (_, Some(_)) => {
                let advice = "a line of piped input answers only as `/answer TEXT`";
                return Err(Failure::new(format!("the turn is waiting, and {advice}")));
            }
            (_, None) => return self.say(line).await.map(Some),
        };
        let last = last.ok_or_else(|| Failure::new("there is no turn to continue"))?;
        let (run, runs) = (last.run().to_owned(), self.session.runs);
        let with = Continuation { answers, ..Continuation::default() };
        self.drive(last, |driver| runs.resume(&run, with, driver)).await.map(Some)
    }

    async fn say(&mut self, text: &str) -> Result<Report, Failure> {
        let (runs, source, run) = (self.session.runs, self.source, new_run_id());
        let (input, turn) =
            runs.next_turn(source, &self.thread, source.saying(text)?, self.unfinished).await?;
        let transcript = Transcript::new(&run, turn.number(), Vec::new());
        let breakpoints = self.session.driving.breakpoints();
        let start = Start { breakpoints, turn: Some(turn), ..Start::new(run, input) };
        self.drive(transcript, |driver| runs.start(source, start, driver)).await
    }

    async fn drive<F>(
        &mut self,
        transcript: Transcript,
        call: impl FnOnce(Driver) -> F,
    ) -> Result<Report, Failure>
    where
        F: Future<Output = Result<Report, Failure>>,
    {
        let (report, _) = match self.session.format {
            Format::Json => self.session.watch(call).await?,
            Format::Human => {
                let print = |happenings| Voice::default().follow(transcript, happenings);
                self.session.watch_with(print, call).await?
            }
        };
        self.unfinished = Unfinished::Refuse;
        match &report {
            _ if self.session.format == Format::Json => print_json(&report),
            Report::Failed { error, .. } => {
                Text::of(BAD, format_args!("Failed: {}", RunError::from(error))).report();
            }
            _ => {}
        }
        Ok(report)
    }

    async fn take_leave(&self) -> Result<Exit, Failure> {
        let Some(last) = self.last().await? else { return Ok(Exit::Done) };
        if self.session.format == Format::Human {
            let resume = ResumeCommand::new(last.run(), self.session.runs).await;
            last.waiting().iter().for_each(|interrupt| explain(&interrupt.into(), &resume));
        }
        if self.is_attended {
            let again = format_args!("\nTo go on, chat again with --thread {}", self.thread);
            Text::of(FAINT, again).report();
        }
        Ok(match last.status() {
            RunStatus::Completed => Exit::Done,
            RunStatus::Failed => Exit::Failed,
            _ => Exit::Interrupted,
        })
    }
}

/// Sent as a message, a mistyped `/continue` would leave the failed turn behind for good.
fn is_command(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphabetic))
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}

fn answer(typed: &str, question: &Interrupt) -> Result<(String, Json), Failure> {
    let is_approval = question.reason == Reason::Approval;
    let verdict = match first_word(typed) {
        _ if !is_approval => None,
        ("y" | "yes" | "approve", "") => Some(json!({ "action": "approve" })),
        ("n" | "no" | "reject", "") => Some(json!({ "action": "reject" })),
        ("reject", reason) => Some(json!({ "action": "reject", "reason": reason })),
        ("edit", arguments) => {
            Some(json!({ "action": "edit", "arguments": parse_json(arguments, "the arguments")? }))
        }
        _ if typed.starts_with('{') => None,
        _ => return Err(Failure::new("answer approve, reject [reason] or edit {arguments}")),
    };
    let answer = verdict.map_or_else(|| interpret(typed, question), |it| question.accept(it))?;
    Ok((question.id.clone(), answer))
}
