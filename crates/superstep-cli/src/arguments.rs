//! The command line, as clap reads it.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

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
    /// List every problem in graph files, without running anything
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run a graph
    Run(Run),
    /// Continue a waiting, paused, failed or crashed run
    Resume(Resume),
    /// List runs, newest first
    Runs {
        #[command(flatten)]
        database: Database,
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Show a run's steps, state, effects and outcome
    Show(Stored),
    /// Show a run's tree of nodes, model calls and tool calls, with timings
    Trace {
        #[command(flatten)]
        run: Stored,
        /// Also show every input and output in full
        #[arg(long)]
        values: bool,
    },
    /// Write a graph as a Rust crate
    Export {
        file: PathBuf,
        /// The crate's folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Rewrite graph files in the canonical form
    Fmt {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Change nothing; exit with 1 if a file is not canonical
        #[arg(long)]
        check: bool,
    },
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
    pub driving: Driving,
}

#[derive(Args)]
pub(crate) struct Resume {
    /// The run's id
    pub run: String,
    /// Answer an interrupt, by its id; JSON may be @PATH. Repeatable
    #[arg(long = "answer", value_name = "TARGET=JSON")]
    pub answers: Vec<String>,
    /// A JSON merge patch for the root state, or @PATH
    #[arg(long, value_name = "JSON")]
    pub state: Option<String>,
    /// Forget the run's breakpoints
    #[arg(long, conflicts_with = "break_before")]
    pub no_breakpoints: bool,
    #[command(flatten)]
    pub driving: Driving,
}

/// What `run` and `resume` have in common.
#[derive(Args)]
pub(crate) struct Driving {
    /// Pause before this node (`sub/node` inside a subgraph), now and on later resumes. Repeatable
    #[arg(long, value_name = "NODE")]
    pub break_before: Vec<String>,
    /// Pause at the next superstep: `resume` runs one, `run` stops before the first
    #[arg(long)]
    pub step: bool,
    /// Allow the root graph this many supersteps in all, instead of its own `max_steps`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_steps: Option<u32>,
    /// Wait for whole replies instead of streaming them
    #[arg(long)]
    pub no_stream: bool,
    #[command(flatten)]
    pub database: Database,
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
