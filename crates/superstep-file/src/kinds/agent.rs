use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep::declared::Prompt;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::chat::Chat;
use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, Tool, number,
    toolset,
};
use crate::model::Node;
use crate::place::{Findings, Place};
use crate::{Use, form};

/// Calls a model, runs the tools that it asks for, and repeats until it stops asking. The output
/// is as for `model`. Its `set` and `append` also see each tool's last result, as `tool_results.NAME`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Agent {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    chat: Chat,
    /// The tools that the model may call.
    #[serde(default)]
    tools: Vec<Tool>,
    /// The most model calls; 20 if left out.
    max_iterations: Option<NonZeroU32>,
}

impl Fields for Agent {
    const KIND: &str = "agent";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        Chat::starter()
    }

    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read_both(json, place, findings).map(|(chat, own)| Self { chat, ..own })
    }
}

impl Behaviour for Agent {
    fn summary(&self) -> String {
        match self.tools.is_empty() {
            true => self.chat.summary(),
            false => format!("{} with {}", self.chat.connection(), toolset::summary(&self.tools)),
        }
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        Chat::gives(arrival, around)
    }

    fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.chat.check(node, with)
    }

    fn uses(&self) -> Vec<Use> {
        self.chat.uses()
    }

    fn update_variables(&self) -> &'static [&'static str] {
        &["tool_results"]
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let mut prompt = self.chat.prompt(node)?;
        if !self.tools.is_empty() {
            prompt = prompt.tools(node.build_tools(with)?);
        }
        let limit = self.max_iterations.into_iter().map(u32::from);
        limit.fold(prompt, Prompt::max_iterations).node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (prompt, limit) = (self.chat.export(node, names), number(self.max_iterations));
        let tools = self.tools.first().into_iter().map(|_| names.tools(&node.name));
        quote!(#prompt #(.tools(#tools))* #(.max_iterations(#limit))* .node(connections)?)
    }
}
