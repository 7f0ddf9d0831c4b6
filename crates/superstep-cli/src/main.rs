//! The `superstep` command. It reads arguments and prints; the work is `superstep-studio`'s.

mod arguments;
mod asking;
mod browsing;
mod chat;
mod driving;
mod exporting;
mod files;
mod floor;
mod forking;
mod inspecting;
mod live;
mod otlp;
mod running;
mod serving;
mod stored;
mod terminal;
mod testing;
mod views;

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
        Command::Init { folder } => files::init(&folder, format),
        Command::Check { files } => files::check(&files, format),
        Command::Run(run) => running::run(run, format).await,
        Command::Resume(resume) => running::resume(resume, format).await,
        Command::Chat(chat) => chat::chat(chat, format).await,
        Command::Fork(fork) => forking::fork(fork, format).await,
        Command::Runs(list) => browsing::list(list, format).await,
        Command::Inbox(database) => browsing::inbox(&database, format).await,
        Command::Show(run) => stored::show(&run, format).await,
        Command::Trace { run, values, search } => {
            stored::trace(&run, values, search.as_deref(), format).await
        }
        Command::Inspect { at, watch } => inspecting::inspect(&at, &watch, format).await,
        Command::Why { at, field } => inspecting::why(&at, &field, format).await,
        Command::Diff(diff) => forking::diff(&diff, format).await,
        Command::Save { run, out } => browsing::save(&run, &out, format).await,
        Command::Open { file, database } => browsing::open(&file, &database, format).await,
        Command::Delete { runs, abandon, database } => {
            browsing::delete(&runs, abandon, &database, format).await
        }
        Command::Prune(prune) => browsing::prune(&prune, format).await,
        Command::Test(test) => testing::test(test, format).await,
        Command::SaveTest(save) => testing::save(save, format).await,
        Command::Otlp(trace) => otlp::send(trace, format).await,
        Command::Export(export) => exporting::export(export, format),
        Command::Fmt { files, check } => files::fmt(&files, check, format),
        Command::Mermaid { file } => files::mermaid(&file, format),
        Command::Serve(serve) => serving::serve(serve, format).await,
        Command::Worker(work) => serving::work(work, format).await,
        Command::Schema => files::schema(format),
        Command::Reset { database, workspace } => files::reset(&database, &workspace, format).await,
    }
}
