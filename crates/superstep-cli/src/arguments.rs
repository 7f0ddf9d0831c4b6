//! The command line, as clap reads it.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::driving::{Driving, Editing, Stepping};
use crate::{browsing, forking, inspecting};

const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  the run failed
  2  refused; nothing stored has changed
  3  the run is waiting or paused, and can be resumed";

/// Check, run, debug and export Superstep graphs.
#[derive(Parser)]
#[command(name = "superstep", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Write JSON Lines to standard output, for programs
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write the example workspace into a folder
    Init {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// List every problem in graph files, without running anything
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run a graph
    Run(Run),
    /// Continue a waiting, paused, failed or crashed run
    Resume(Resume),
    /// Talk with a graph that takes text or messages
    Chat(crate::chat::Arguments),
    /// Start a new run from a step of another
    Fork(forking::Fork),
    /// List runs, newest first
    Runs(browsing::List),
    /// List all that runs are waiting for, with the commands that answer it
    Inbox(Database),
    /// Show a run's steps, state, effects and outcome
    Show(Stored),
    /// Show a run's tree of nodes, model calls and tool calls, with timings
    Trace {
        #[command(flatten)]
        run: Stored,
        /// Also show every input and output in full
        #[arg(long)]
        values: bool,
        /// Only the spans with this text in their names, errors or values, and those around them
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
    },
    /// Show one superstep: what ran, what its branches read, what waits on edges and what changed
    Inspect {
        #[command(flatten)]
        at: inspecting::At,
        /// Also evaluate this expression there. Repeatable
        #[arg(long, value_name = "EXPRESSION")]
        watch: Vec<String>,
    },
    /// List each node and person that wrote a state field
    Why {
        #[command(flatten)]
        at: inspecting::At,
        /// The field, dotted: risk.score
        field: String,
    },
    /// Compare two runs: where they first part, and their paths, states, outputs, time and tokens
    Diff(forking::Diff),
    /// Write a run as one file that opens on another machine
    Save {
        #[command(flatten)]
        run: Stored,
        /// The file, such as NAME.run.db
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Add the run in a saved file to the workspace's runs
    Open {
        file: PathBuf,
        #[command(flatten)]
        database: Database,
    },
    /// Delete runs, and return their disk space
    Delete {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
        /// Also delete those that are waiting for an answer
        #[arg(long)]
        abandon: bool,
        #[command(flatten)]
        database: Database,
    },
    /// Delete old completed and failed runs, and return their disk space
    Prune(browsing::Prune),
    /// Run the cases in test files, offline
    Test(crate::testing::Test),
    /// Save a run as a case in its graph's test file
    SaveTest(crate::testing::SaveTest),
    /// Send a run's trace to an OpenTelemetry receiver
    Otlp(crate::otlp::Otlp),
    /// Write a graph as a Rust crate
    Export(crate::exporting::Export),
    /// Offer a workspace's graphs as an HTTP service
    Serve(crate::serving::Serve),
    /// Run the runs that servers hand to a Temporal task queue
    Worker(crate::serving::Work),
    /// Rewrite graph files in the canonical form
    Fmt {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Change nothing; exit with 1 if a file is not canonical
        #[arg(long)]
        check: bool,
    },
    /// Print a graph as a Mermaid flowchart
    Mermaid { file: PathBuf },
    /// Print the JSON Schema of graph files, for a text editor
    Schema,
    /// Put a seeded database back to what its seed script makes
    Reset {
        /// Its name under `databases` in superstep.json
        database: String,
        /// A folder or graph file in the workspace
        #[arg(long, value_name = "PATH", default_value = ".")]
        workspace: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct Run {
    /// The graph file
    pub file: PathBuf,
    /// The graph's input, or @PATH to read it from a file
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    pub input: Option<String>,
    /// Use one of the file's samples as the input
    #[arg(long, value_name = "NAME", conflicts_with = "input")]
    pub sample: Option<String>,
    /// An id for the run, instead of a random one
    #[arg(long, value_name = "ID")]
    pub run_id: Option<String>,
    #[command(flatten)]
    pub threading: crate::chat::Threading,
    #[command(flatten)]
    pub stepping: Stepping,
    #[command(flatten)]
    pub driving: Driving,
}

#[derive(Args)]
pub(crate) struct Resume {
    /// The run's id
    pub run: String,
    /// Answer an interrupt, by its id; JSON may be @PATH. Repeatable
    #[arg(long = "answer", value_name = "TARGET=JSON")]
    pub answers: Vec<String>,
    #[command(flatten)]
    pub editing: Editing,
    /// Forget the run's breakpoints
    #[arg(long, conflicts_with_all = ["break_before", "break_after", "break_on_change", "break_on_error"])]
    pub no_breakpoints: bool,
    #[command(flatten)]
    pub stepping: Stepping,
    #[command(flatten)]
    pub driving: Driving,
}

#[derive(Args)]
pub(crate) struct Stored {
    /// The run's id
    pub run: String,
    #[command(flatten)]
    pub database: Database,
}

#[derive(Args)]
pub(crate) struct Database {
    /// The run database [default: the workspace's .superstep/runs.db]
    #[arg(long, value_name = "PATH")]
    pub db: Option<PathBuf>,
}
