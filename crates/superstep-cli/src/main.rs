//! The `superstep` command. It reads arguments and prints; the work is `superstep-studio`'s.

mod arguments;
mod asking;
mod files;
mod live;
mod running;
mod stored;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use superstep_studio::Failure;

use crate::arguments::{Arguments, Command};
use crate::terminal::{BAD, Text};

/// Who the output is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Human,
    Json,
}

/// The exit codes. clap also exits with 2 on bad usage.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    Refused = 2,
    Interrupted = 3,
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    superstep_studio::log_to_stderr();
    let format = if arguments.json { Format::Json } else { Format::Human };
    let exit = obey(arguments.command, format).await.unwrap_or_else(|failure| {
        Text::of(BAD, failure).report();
        Exit::Refused
    });
    ExitCode::from(exit as u8)
}

async fn obey(command: Command, format: Format) -> Result<Exit, Failure> {
    match command {
        Command::Check { files } => files::check(&files, format),
        Command::Run(run) => running::run(run, format).await,
        Command::Resume(resume) => running::resume(resume, format).await,
        Command::Runs { database, limit } => stored::list(&database, limit, format).await,
        Command::Show(run) => stored::show(&run, format).await,
        Command::Trace { run, values } => stored::trace(&run, values, format).await,
        Command::Export { file, out } => files::export(&file, &out, format),
        Command::Fmt { files, check } => files::fmt(&files, check, format),
        Command::Reset { database, workspace } => files::reset(&database, &workspace, format).await,
    }
}
