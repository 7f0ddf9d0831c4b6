//! Puts a run's interrupts to a person: at the prompt, or as the commands that answer them.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Interrupt, Json};
use superstep_studio::{InterruptKind, InterruptView, JsonText, Runs};
use tokio::sync::oneshot;

use crate::live::place;
use crate::stored::search;
use crate::terminal::{ATTENTION, BAD, FAINT, PLAIN, STRONG, Text, asked_to_stop, pretty};
use crate::views::difference_line;

/// The fields of an interrupt's `info` that its question and its suggested answers already cover.
const COVERED: [&str; 4] = ["question", "schema", "default", "tool"];

/// The command that resumes a run, ready to paste into a shell.
pub(crate) struct ResumeCommand(String);

impl ResumeCommand {
    /// Names the database only if the id alone would not lead to it from here.
    pub(crate) async fn new(run: &str, runs: &Runs) -> Self {
        let mut command = format!("superstep resume {}", quote(run));
        if !search(run).await.is_ok_and(|found| found.file() == runs.file()) {
            command += &format!(" --db {}", quote(&runs.file().to_string_lossy()));
        }
        Self(command)
    }
}

impl Display for ResumeCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn quote(word: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and no argument can hold one.
    shlex::try_quote(word).unwrap_or(word.into())
}

/// Prints an interrupt and the commands that get past it.
pub(crate) fn explain(interrupt: &InterruptView, resume: &ResumeCommand) {
    present(interrupt);
    if interrupt.kind == InterruptKind::Pause {
        return Text::of(PLAIN, format_args!("  {resume}")).print();
    }
    for answer in suggestions(interrupt) {
        let line =
            format!("  {resume} --answer {}={}", quote(&interrupt.id), single_quoted(&answer));
        Text::of(PLAIN, line).print();
    }
}

/// JSON reads better this way than with each of its quotes escaped.
fn single_quoted(json: &str) -> String {
    if json.chars().all(char::is_alphanumeric) {
        return json.to_owned();
    }
    format!("'{}'", json.replace('\'', r"'\''"))
}

pub(crate) fn present(interrupt: &InterruptView) {
    if interrupt.kind == InterruptKind::Pause {
        return Text::of(ATTENTION, format_args!("\n{}", interrupt.question)).print();
    }
    Text::of(ATTENTION, format_args!("\nWaiting at {}", place(&interrupt.node, &interrupt.items)))
        .print();
    Text::of(STRONG, &interrupt.question).print();
    let info = interrupt.info.parse().unwrap_or_default();
    let details = info.as_object().into_iter().flatten();
    for (name, value) in details.filter(|(name, _)| !COVERED.contains(&name.as_str())) {
        Text::of(FAINT, format_args!("{name}: ")).and(PLAIN, pretty(value)).print();
    }
    for change in &interrupt.changes {
        Text::of(FAINT, "differs in: ").and(STRONG, difference_line(change)).print();
    }
}

/// Every answer if there are few, else an outline of one. Outlines are not JSON, so none can be
/// sent by pasting it unchanged.
fn suggestions(interrupt: &InterruptView) -> Vec<String> {
    let schema = interrupt.schema.as_ref().and_then(|it| Schema::new(it.parse().ok()?).ok());
    let schema = schema.unwrap_or_default();
    let choices = schema.json()["oneOf"].as_array().into_iter().flatten();
    let mut answers: Vec<String> = choices.map(decision).collect::<Option<_>>().unwrap_or_default();
    let accepts = |answer: &bool| !schema.is_any() && schema.accept(json!(answer)).is_ok();
    answers.extend([true, false].iter().filter(|it| accepts(it)).map(bool::to_string));
    if answers.is_empty() {
        answers.extend(interrupt.default.iter().map(|JsonText(default)| default.clone()));
        answers.push(format!("<{} as JSON>", schema));
    }
    answers
}

/// An outline of `{"action": …}` with the fields that this action needs, if `choice` is one.
fn decision(choice: &Json) -> Option<String> {
    let action = choice["properties"]["action"].get("const")?;
    let needed = choice["required"].as_array()?.iter().filter_map(Json::as_str);
    let fields = needed
        .filter(|name| *name != "action")
        .map(|name| format!(",{}:{}", json!(name), outline(&choice["properties"][name])));
    Some(format!(r#"{{"action":{action}{}}}"#, fields.collect::<String>()))
}

fn outline(schema: &Json) -> String {
    let Some(properties) = schema["properties"].as_object() else {
        return format!("<{}>", schema["type"].as_str().unwrap_or("JSON"));
    };
    let fields =
        properties.iter().map(|(name, inner)| format!("{}:{}", json!(name), outline(inner)));
    format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
}

/// Asks each question at the prompt. An empty line, the end of input or Ctrl-C asks no more.
pub(crate) async fn ask(waiting: &[Interrupt]) -> Vec<(String, Json)> {
    let mut answers = Vec::new();
    for interrupt in waiting.iter().filter(|interrupt| !interrupt.reason.is_pause()) {
        let Some(answer) = ask_one(interrupt).await else { break };
        answers.push((interrupt.id.clone(), answer));
    }
    answers
}

/// What may be typed at the prompt.
pub(crate) fn choices(interrupt: &InterruptView) -> String {
    let choices = suggestions(interrupt).join(" or ").replace("true or false", "yes or no");
    choices.replace(" as JSON>", ">")
}

async fn ask_one(interrupt: &Interrupt) -> Option<Json> {
    let view = InterruptView::from(interrupt);
    present(&view);
    let choices = choices(&view);
    Text::of(FAINT, format_args!("Answer {choices}; an empty line leaves the run waiting."))
        .print();
    loop {
        Text::of(STRONG, "> ").print_part();
        let line = read_line().await.filter(|line| !line.trim().is_empty())?;
        match interpret(line.trim(), interrupt) {
            Ok(answer) => return Some(answer),
            Err(error) => Text::of(BAD, error.message()).print(),
        }
    }
}

/// The first reading of what was typed that the question accepts.
pub(crate) fn interpret(typed: &str, interrupt: &Interrupt) -> superstep_core::Result<Json> {
    let yes_or_no = match typed.to_lowercase().as_str() {
        "y" | "yes" => Some(json!(true)),
        "n" | "no" => Some(json!(false)),
        _ => None,
    };
    let literal = superstep_core::read_json(typed).unwrap_or_else(|_| json!(typed));
    interrupt.accept(literal).or_else(|error| {
        let mut others = yes_or_no.into_iter().chain([json!(typed), json!({ "action": typed })]);
        others.find_map(|answer| interrupt.accept(answer).ok()).ok_or(error)
    })
}

async fn read_line() -> Option<String> {
    let (sender, line) = oneshot::channel();
    // Not a task: the runtime would wait for a blocked read before letting the process exit.
    std::thread::spawn(|| sender.send(std::io::stdin().lines().next()));
    tokio::select! {
        line = line => line.ok()??.ok(),
        Ok(()) = asked_to_stop() => None,
    }
}
