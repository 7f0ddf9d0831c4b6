//! Agents that run other agents in a fixed way: in turn, in a loop, or side by side.

mod graphs;

use std::sync::Arc;

use superstep_core::{Message, Result};
use superstep_graph::Ctx;

use graphs::Lanes;
pub(crate) use graphs::{Stage, Stages};

use crate::AgentDef;
use crate::agent::Core;

/// Runs agents one after another, each reading what the earlier ones said. An exit ends it early.
#[must_use]
pub struct SequentialAgent(Named<Stages>);

/// Runs agents one after another, again and again, until one breaks the loop or exits.
#[must_use]
pub struct LoopAgent(Named<Stages>);

/// Runs agents side by side. They read what was said before them, but not each other. What they
/// say and set joins the run in the order that they were given, whichever is quickest.
#[must_use]
pub struct ParallelAgent(Named<Lanes>);

struct Named<T> {
    name: String,
    description: String,
    core: T,
}

fn named<T>(name: impl Into<String>, description: impl Into<String>, core: T) -> Named<T> {
    Named { name: name.into(), description: description.into(), core }
}

impl SequentialAgent {
    /// A sequence of these agents.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        agents: impl IntoIterator<Item = impl Into<AgentDef>>,
    ) -> Self {
        let once = agents.into_iter().map(Stage::of).collect();
        let stages = Stages { implementation: "sequential", once, ..Stages::default() };
        Self(named(name, description, stages))
    }

    /// Answers with this agent's last message, in place of the last message of all.
    pub fn answer_from(mut self, agent: impl Into<String>) -> Self {
        self.0.core.answer_from = Some(agent.into());
        self
    }
}

impl LoopAgent {
    /// A loop of at most `max_rounds` over these agents; 0 sets no limit. Running all the rounds
    /// gives an [`LimitReached`](crate::Action::LimitReached).
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        agents: impl IntoIterator<Item = impl Into<AgentDef>>,
        max_rounds: u32,
    ) -> Self {
        let repeated = agents.into_iter().map(Stage::of).collect();
        let stages = Stages { implementation: "loop", repeated, max_rounds, ..Stages::default() };
        Self(named(name, description, stages))
    }

    /// Also ends after a round whose last message passes this test.
    pub fn until(
        mut self,
        test: impl Fn(&Message, &Ctx) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        self.0.core.until = Some(Arc::new(test));
        self
    }

    /// Makes running out of rounds a `MaxIterations` error.
    pub fn fail_at_limit(mut self) -> Self {
        self.0.core.fails_at_limit = true;
        self
    }

    /// Answers with this agent's last message, such as a writer's rather than its critic's.
    pub fn answer_from(mut self, agent: impl Into<String>) -> Self {
        self.0.core.answer_from = Some(agent.into());
        self
    }
}

impl ParallelAgent {
    /// One lane for each of these agents. The answer holds each lane's, under its name.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        agents: impl IntoIterator<Item = impl Into<AgentDef>>,
    ) -> Self {
        Self(named(name, description, Lanes(agents.into_iter().map(Into::into).collect())))
    }
}

impl<T: Core> Named<T> {
    fn into_def(self) -> AgentDef {
        AgentDef::new(self.name, self.description, self.core)
    }
}

impl From<SequentialAgent> for AgentDef {
    fn from(agent: SequentialAgent) -> Self {
        agent.0.into_def()
    }
}

impl From<LoopAgent> for AgentDef {
    fn from(agent: LoopAgent) -> Self {
        agent.0.into_def()
    }
}

impl From<ParallelAgent> for AgentDef {
    fn from(agent: ParallelAgent) -> Self {
        agent.0.into_def()
    }
}
