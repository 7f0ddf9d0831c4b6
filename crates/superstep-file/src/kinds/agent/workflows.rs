//! The agents that run their sub-agents in a fixed way.

use std::num::NonZeroU32;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::until;
use superstep::{AgentDef, LoopAgent, ParallelAgent, SequentialAgent};
use superstep_connect::FieldProblem;
use superstep_core::{Json, Result};

use super::member::{self, Member};
use super::{AgentKind, composed};
use crate::kinds::{Checking, Family, Fields, Materials, RustNames};
use crate::model::{Node, Text};

const DEFAULT_ROUNDS: u32 = 5;

/// Runs its agents one after another. Each reads what the earlier ones said, and the output is the
/// last message, as for `model`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Sequential {
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
    /// The agents, in order.
    #[serde(default)]
    agents: Vec<Member>,
    /// The agent whose last message is the output, if not the last one's.
    answer: Option<String>,
}

/// Runs its agents side by side on one conversation. The output holds each one's answer under its
/// name; to keep them apart, give each a `save_as` and read `session` in `set`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Parallel {
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
    /// The agents.
    #[serde(default)]
    agents: Vec<Member>,
}

/// Runs its agents in turn, round after round, until one calls `break_loop` or `until` is true.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Loop {
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
    /// The agents of one round, in order.
    #[serde(default)]
    agents: Vec<Member>,
    /// Ends the loop after a round. It sees that round's last `message`, and `session`.
    #[schemars(extend("x-editor" = "expression"))]
    until: Option<Text>,
    /// The most rounds; 5 if left out.
    max_rounds: Option<NonZeroU32>,
    /// Whether running all the rounds is an error. If left out, it is unless nothing else could end the loop.
    #[schemars(extend("x-advanced" = true))]
    fail_at_limit: Option<bool>,
    /// The agent whose last message is the output, if not the last to speak.
    answer: Option<String>,
}

impl Fields for Sequential {
    const KIND: &str = "sequential";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        json!({ "output": "string" })
    }
}

impl AgentKind for Sequential {
    fn summary(&self) -> String {
        member::names(&self.agents, " → ")
    }

    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        composed::problems(self, &self.agents, self.answer.as_deref(), node, with)
    }

    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef> {
        let agent =
            SequentialAgent::new(&node.name, about, member::build(&self.agents, node, with)?);
        Ok(self.answer.iter().fold(agent, SequentialAgent::answer_from).into())
    }

    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream {
        let (agents, answer) = (member::export(&self.agents, node, names), self.answer.iter());
        let rest = quote!([#(#agents),*]);
        composed::export(
            "SequentialAgent",
            node,
            about,
            &rest,
            &quote!(#(.answer_from(#answer))*),
            names,
        )
    }
}

impl Fields for Parallel {
    const KIND: &str = "parallel";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        Sequential::starter()
    }
}

impl AgentKind for Parallel {
    fn summary(&self) -> String {
        member::names(&self.agents, " + ")
    }

    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let mut problems = composed::problems(self, &self.agents, None, node, with);
        problems.extend(composed::unstructured(node));
        problems
    }

    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef> {
        Ok(ParallelAgent::new(&node.name, about, member::build(&self.agents, node, with)?).into())
    }

    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream {
        let agents = member::export(&self.agents, node, names);
        composed::export("ParallelAgent", node, about, &quote!([#(#agents),*]), &quote!(), names)
    }
}

impl Fields for Loop {
    const KIND: &str = "loop";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        json!({ "max_rounds": DEFAULT_ROUNDS, "output": "string" })
    }
}

impl Loop {
    fn rounds(&self) -> u32 {
        self.max_rounds.map_or(DEFAULT_ROUNDS, u32::from)
    }

    fn fails(&self, node: &Node) -> bool {
        self.fail_at_limit.unwrap_or_else(|| self.until.is_some() || member::any_breaks_loop(node))
    }
}

impl AgentKind for Loop {
    fn summary(&self) -> String {
        format!("{}, up to {} times", member::names(&self.agents, " → "), self.rounds())
    }

    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        composed::problems(self, &self.agents, self.answer.as_deref(), node, with)
    }

    fn breaks_loop(&self, _: &Node) -> bool {
        false
    }

    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef> {
        let agents = member::build(&self.agents, node, with)?;
        let mut agent = LoopAgent::new(&node.name, about, agents, self.rounds());
        agent =
            self.until.as_deref().map(until).transpose()?.into_iter().fold(agent, LoopAgent::until);
        agent = self.answer.iter().fold(agent, LoopAgent::answer_from);
        Ok(if self.fails(node) { agent.fail_at_limit() } else { agent }.into())
    }

    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream {
        let (agents, answer) = (member::export(&self.agents, node, names), self.answer.iter());
        let until = self.until.as_deref().map(|test| {
            let (until, test) =
                (names.item("superstep::declared::until"), names.expression("until", test));
            quote!(.until(#until(#test)?))
        });
        let fails = self.fails(node).then(|| quote!(.fail_at_limit()));
        let (rounds, settings) = (
            Literal::u32_unsuffixed(self.rounds()),
            quote!(#until #(.answer_from(#answer))* #fails),
        );
        composed::export(
            "LoopAgent",
            node,
            about,
            &quote!([#(#agents),*], #rounds),
            &settings,
            names,
        )
    }
}
