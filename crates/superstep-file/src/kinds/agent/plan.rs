use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::{AgentDef, Chat};
use superstep_connect::FieldProblem;
use superstep_core::{Error, Json, Result};

use super::member::{self, Member};
use super::{AgentKind, composed};
use crate::kinds::{Checking, Family, Fields, Materials, RustNames, number, problem};
use crate::model::{Node, Text};
use crate::{Use, UseKind};

/// A model plans steps, its one sub-agent carries out the first, and the model then revises the
/// rest or responds. `session.plan.steps` and `session.executed_steps` say how far it got.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PlanExecute {
    /// The model that plans, from the workspace's connections; `default` if left out.
    #[schemars(extend("x-editor" = "model"))]
    model: Option<String>,
    /// What the planning model should know, as plain text. It is told how to plan in any case.
    instruction: Option<Text>,
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
    /// One agent, which carries out each step.
    #[serde(default)]
    agents: Vec<Member>,
    /// The most steps to carry out before failing; 10 if left out.
    max_rounds: Option<NonZeroU32>,
}

impl Fields for PlanExecute {
    const KIND: &str = "plan_execute";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        let executor =
            json!({ "name": "executor", "node": { "kind": "agent", "model": "default" } });
        json!({ "model": "default", "agents": [executor], "output": "string" })
    }
}

impl PlanExecute {
    fn connection(&self) -> &str {
        self.model.as_deref().unwrap_or("default")
    }
}

impl AgentKind for PlanExecute {
    fn summary(&self) -> String {
        format!("{} plans for {}", self.connection(), member::names(&self.agents, ", "))
    }

    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Model, self.connection())]
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let mut problems = composed::problems(self, &self.agents, None, node, with);
        problems.extend(composed::unstructured(node));
        problems.extend(
            with.connections.model(self.connection()).err().map(|why| problem("model", why)),
        );
        if self.agents.len() > 1 {
            problems.push(problem(
                "agents.1",
                "one agent carries out the steps; make it a `supervisor` of these",
            ));
        }
        problems
    }

    fn breaks_loop(&self, _: &Node) -> bool {
        false
    }

    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef> {
        let model = with.connections.model(self.connection())?;
        let planner = || {
            self.instruction
                .as_deref()
                .into_iter()
                .fold(Chat::new(model.clone()), Chat::instruction)
        };
        let executor = member::build(&self.agents, node, with)?.pop();
        let executor = executor.ok_or_else(|| Error::refused("it has no agent"))?;
        let agent = superstep::PlanExecute::new(&node.name, about, planner(), executor, planner());
        Ok(self
            .max_rounds
            .into_iter()
            .map(u32::from)
            .fold(agent, superstep::PlanExecute::max_rounds)
            .into())
    }

    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream {
        let (chat, model) = (names.item("superstep::Chat"), self.connection());
        let instruction =
            self.instruction.as_deref().map(|text| names.text("instruction", text)).into_iter();
        let planner = quote!(#chat::new(connections.model(#model)?) #(.instruction(#instruction))*);
        let (executor, limit) =
            (member::export(&self.agents, node, names).pop(), number(self.max_rounds));
        let arguments = quote!(#planner, #executor, #planner);
        composed::export(
            "PlanExecute",
            node,
            about,
            &arguments,
            &quote!(#(.max_rounds(#limit))*),
            names,
        )
    }
}
