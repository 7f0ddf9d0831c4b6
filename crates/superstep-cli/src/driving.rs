//! The arguments that steer and edit a run, which several commands share.

use clap::Args;
use superstep_studio::{Breakpoint, Failure, Pace, Patches, Place};

use crate::arguments::Database;
use crate::running::{assignment, json_argument};

/// What `run`, `resume` and `fork` have in common.
#[derive(Args)]
pub(crate) struct Driving {
    /// Pause before this node (`sub/node` inside a subgraph), now and on later resumes; as
    /// 'NODE if CONDITION', only when that holds. Repeatable
    #[arg(long, value_name = "NODE")]
    break_before: Vec<String>,
    /// Pause after this node, in the same way
    #[arg(long, value_name = "NODE")]
    break_after: Vec<String>,
    /// Pause when this state field changes (`risk.score`, or `sub/field`); a condition sees `old` and `new`
    #[arg(long, value_name = "FIELD")]
    break_on_change: Vec<String>,
    /// Pause after any failure, even one that a retry or an error edge deals with
    #[arg(long)]
    break_on_error: bool,
    /// Pause before this node, this time only
    #[arg(long, value_name = "NODE")]
    pub run_to: Option<String>,
    /// Allow the root graph this many supersteps in all, instead of its own `max_steps`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_steps: Option<u32>,
    /// Wait for whole replies instead of streaming them
    #[arg(long)]
    pub no_stream: bool,
    #[command(flatten)]
    pub database: Database,
    #[arg(skip)]
    pub pace: Pace,
}

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct Stepping {
    /// Pause at the next superstep: `resume` runs one, `run` stops before the first
    #[arg(long)]
    step: bool,
    /// Pause at the next superstep at any depth
    #[arg(long)]
    step_in: bool,
    /// Pause at the next superstep of the graph around the paused one
    #[arg(long)]
    step_out: bool,
}

/// Which of a run's graphs a command is about.
#[derive(Args)]
pub(crate) struct Inside {
    /// The graph that this node or tool runs (`review`, `assess/risk`), instead of the root
    #[arg(long = "in", value_name = "PATH")]
    graph: Option<String>,
    /// Which item, from 0, for each `each` node on that path. Repeatable
    #[arg(long = "item", value_name = "N", requires = "graph")]
    items: Vec<u32>,
}

/// What `resume` and `fork` change before they go on.
#[derive(Args)]
pub(crate) struct Editing {
    /// A JSON merge patch for the state, or @PATH
    #[arg(long, value_name = "JSON")]
    state: Option<String>,
    /// Replace the value that waits for a node; among several, name it 'SOURCE>NODE'. Repeatable
    #[arg(long, value_name = "NODE=JSON")]
    node_input: Vec<String>,
    #[command(flatten)]
    pub inside: Inside,
    /// Go on with the graph files as they are now, instead of the run's own copies
    #[arg(long)]
    pub current: bool,
}

impl Driving {
    pub(crate) fn breakpoints(&self) -> Vec<Breakpoint> {
        let before = conditional(&self.break_before);
        let after = conditional(&self.break_after);
        let fields = conditional(&self.break_on_change).map(|(path, condition)| {
            let (graph, field) = path.rsplit_once('/').unwrap_or(("", &path));
            Breakpoint::State { graph: graph.into(), field: field.into(), condition }
        });
        before
            .map(|(node, condition)| Breakpoint::Before { node, condition })
            .chain(after.map(|(node, condition)| Breakpoint::After { node, condition }))
            .chain(fields)
            .chain(self.break_on_error.then_some(Breakpoint::Error))
            .collect()
    }
}

fn conditional(arguments: &[String]) -> impl Iterator<Item = (String, Option<String>)> {
    arguments.iter().map(|argument| match argument.split_once(" if ") {
        Some((place, condition)) => {
            (place.trim_end().to_owned(), Some(condition.trim().to_owned()))
        }
        None => (argument.clone(), None),
    })
}

impl Stepping {
    pub(crate) fn pace(&self) -> Pace {
        match self {
            Self { step: true, .. } => Pace::StepOver,
            Self { step_in: true, .. } => Pace::StepIn,
            Self { step_out: true, .. } => Pace::StepOut,
            _ => Pace::Run,
        }
    }
}

impl Inside {
    pub(crate) fn place(&self) -> Place {
        Place { graph: self.graph.clone().unwrap_or_default(), items: self.items.clone() }
    }
}

impl Editing {
    pub(crate) fn patches(&self) -> Result<Patches, Failure> {
        let inputs = self.node_input.iter().map(|it| assignment(it, "--node-input", "NODE=JSON"));
        Ok(Patches {
            state: self.state.as_ref().map(|patch| json_argument(patch, "--state")).transpose()?,
            inputs: inputs.collect::<Result<_, _>>()?,
        })
    }
}
