//! The fields that the agents with a model and tools share.

use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep::{
    Chat, Failover, OffloadResults, PatchToolCalls, Summarize, break_loop_tool, exit_tool,
};
use superstep_connect::FieldProblem;
use superstep_core::{Data, Result};

use super::member::Member;
use crate::kinds::{Checking, Materials, RustNames, Tool, number, problem};
use crate::model::Node;
use crate::{Use, UseKind};

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Reasoning {
    /// The tools that the model may call.
    #[serde(default)]
    pub(super) tools: Vec<Tool>,
    /// Its sub-agents.
    #[serde(default)]
    pub(super) agents: Vec<Member>,
    /// The most model calls each time that it has control; 20 if left out.
    max_iterations: Option<NonZeroU32>,
    /// Gives the model the tool `exit`, which ends every agent around it with a final result.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    exit: bool,
    /// Gives the model the tool `break_loop`, which ends the `loop` around it.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    pub(super) break_loop: bool,
    /// In a sub-agent of an `agent`: whether it may hand control back. It may if left out.
    #[schemars(extend("x-advanced" = true))]
    pub(super) return_to_parent: Option<bool>,
    /// Keeps the text of its answer for later agents and `set`, as `session.NAME`.
    #[schemars(extend("x-advanced" = true))]
    save_as: Option<String>,
    /// How often a model call that fails, even midway, is made again.
    #[schemars(extend("x-advanced" = true))]
    model_retries: Option<NonZeroU32>,
    /// Models to turn to, in order, when its own fails.
    #[serde(default)]
    #[schemars(extend("items" = { "type": "string", "x-editor": "model" }, "x-advanced" = true))]
    fallback_models: Vec<String>,
    /// Above this many tokens, the older part of the conversation is replaced by a summary.
    #[schemars(extend("x-advanced" = true))]
    summarize_above: Option<NonZeroU32>,
    /// Above this many bytes, the model is shown the start of a tool's result and can read on.
    #[schemars(extend("x-advanced" = true))]
    offload_above: Option<NonZeroU32>,
    /// Whether tool calls in its input that have no result get a stand-in one.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    patch_tool_calls: bool,
}

impl Reasoning {
    /// Whether nothing here needs more than one model call.
    pub(super) fn is_plain(&self) -> bool {
        let limits = [self.model_retries, self.summarize_above, self.offload_above];
        limits.iter().all(Option::is_none)
            && !(self.exit || self.break_loop || self.patch_tool_calls || self.save_as.is_some())
            && self.tools.len() + self.agents.len() + self.fallback_models.len() == 0
    }

    pub(super) fn uses(&self) -> impl Iterator<Item = Use> {
        self.fallback_models.iter().map(|name| Use::new(UseKind::Model, name))
    }

    /// `built_in` names the tools that the agent's kind gives it.
    pub(super) fn check(&self, built_in: &[&str], with: &Checking<'_>) -> Vec<FieldProblem> {
        let unknown = self.fallback_models.iter().enumerate().filter_map(|(index, name)| {
            Some(problem(format!("fallback_models.{index}"), with.connections.model(name).err()?))
        });
        let own = [
            (superstep::TRANSFER_TOOL, true),
            ("exit", self.exit),
            ("break_loop", self.break_loop),
            ("read_result", self.offload_above.is_some()),
        ];
        let is_taken = |name| built_in.contains(&name) || own.contains(&(name, true));
        let taken = self.tools.iter().enumerate().filter(|(_, tool)| is_taken(tool.name()));
        let taken = taken.map(|(index, tool)| {
            let why = format!("`{}` is one of this agent's built-in tools", tool.name());
            problem(format!("tools.{index}.name"), why)
        });
        unknown.chain(taken).collect()
    }

    /// `model` is the connection that `chat` calls.
    pub(super) fn build<I: Data>(
        &self,
        mut chat: Chat<I>,
        model: &str,
        node: &Node,
        with: &Materials<'_>,
    ) -> Result<Chat<I>> {
        let connect = |name: &str| with.connections.model(name);
        if !self.tools.is_empty() {
            chat = chat.tools(node.build_tools(with)?);
        }
        let steering = [self.exit.then(exit_tool), self.break_loop.then(break_loop_tool)];
        chat = steering.into_iter().flatten().fold(chat, Chat::tool);
        chat = self.max_iterations.into_iter().map(u32::from).fold(chat, Chat::max_iterations);
        chat = self.save_as.iter().fold(chat, Chat::output_key);
        chat = self.model_retries.into_iter().map(u32::from).fold(chat, Chat::retry_model);
        if let Some((first, others)) = self.fallback_models.split_first() {
            let then =
                |failover: Failover, name: &String| connect(name).map(|it| failover.then(it));
            chat = chat.failover(others.iter().try_fold(Failover::to(connect(first)?), then)?);
        }
        chat =
            self.patch_tool_calls.then_some(PatchToolCalls).into_iter().fold(chat, Chat::handler);
        if let Some(bytes) = self.offload_above {
            chat = chat.handler(OffloadResults::above(bytes.get() as usize));
        }
        if let Some(tokens) = self.summarize_above {
            chat = chat.handler(Summarize::with(connect(model)?).above(tokens.get() as usize));
        }
        Ok(chat)
    }

    /// The calls on a `Chat` that [`build`](Self::build) makes.
    pub(super) fn export(
        &self,
        model: &str,
        node: &Node,
        names: &mut dyn RustNames,
    ) -> TokenStream {
        let tools = (!self.tools.is_empty()).then(|| names.tools_of(node)).into_iter();
        let mut item = |is_used: bool, name: &str| {
            is_used.then(|| names.item(&format!("superstep::{name}"))).into_iter()
        };
        let (exit, break_loop) =
            (item(self.exit, "exit_tool"), item(self.break_loop, "break_loop_tool"));
        let patch = item(self.patch_tool_calls, "PatchToolCalls");
        let offload = item(self.offload_above.is_some(), "OffloadResults");
        let summarize = item(self.summarize_above.is_some(), "Summarize");
        let failover = self.fallback_models.split_first().map(|(first, others)| {
            let failover = names.item("superstep::Failover");
            quote!(.failover(#failover::to(connections.model(#first)?) #(.then(connections.model(#others)?))*))
        });
        let (limit, retries) = (number(self.max_iterations), number(self.model_retries));
        let (bytes, tokens) = (number(self.offload_above), number(self.summarize_above));
        let key = self.save_as.iter();
        quote! {
            #(.tools(#tools))* #(.tool(#exit()))* #(.tool(#break_loop()))* #(.max_iterations(#limit))*
            #(.output_key(#key))* #(.retry_model(#retries))* #failover #(.handler(#patch))*
            #(.handler(#offload::above(#bytes)))*
            #(.handler(#summarize::with(connections.model(#model)?).above(#tokens)))*
        }
    }
}
