use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{IntoNode, NodeDef};

use super::{
    Arrival, Behaviour, Family, Fields, Materials, RustNames, Surroundings, Tool, toolset,
};
use crate::model::Node;

/// Runs the tool calls in a model's `Message` and outputs their results as `Message[]`, in call
/// order. With a `model` that `offers` it, this makes an agent loop of your own.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tools {
    /// The tools that it can run.
    #[serde(default)]
    tools: Vec<Tool>,
    /// Whether calls run one at a time instead of side by side.
    #[serde(default)]
    sequential: bool,
    /// Whether a tool's error fails the node instead of becoming its result, for the model to read.
    #[serde(default)]
    fail_on_error: bool,
}

impl Fields for Tools {
    const KIND: &str = "tools";
    const FAMILY: Family = Family::Model;
}

impl Behaviour for Tools {
    fn summary(&self) -> String {
        if self.tools.is_empty() { "No tools".into() } else { toolset::summary(&self.tools) }
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        Some(around.built_in("Message"))
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("Message[]")
    }

    fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let tools = node.build_tools(with)?;
        let tools = if self.sequential { tools.sequential() } else { tools };
        Ok(if self.fail_on_error { tools } else { tools.errors_to_model() }.into_node().erased())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let tools = names.tools(&node.name);
        let sequential = self.sequential.then(|| quote!(.sequential()));
        let errors = (!self.fail_on_error).then(|| quote!(.errors_to_model()));
        let body = quote!(node(#tools #sequential #errors));
        names.cast(body, &quote!(Message), &quote!(Vec<Message>))
    }
}
