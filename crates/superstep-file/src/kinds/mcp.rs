use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::FieldProblem;
use superstep_core::{Json, Result};
use superstep_graph::{Effect, NodeDef};

use super::{Behaviour, Checking, Family, Fields, Materials, RustNames, request_settings};
use crate::model::{Node, Text};
use crate::{Use, UseKind};

/// Calls one tool of an MCP server, and outputs its structured result, or else its text. `effect`
/// is `once` unless the server marks the tool read-only.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Mcp {
    /// The server, from the workspace's connections.
    #[schemars(extend("x-editor" = "mcp"))]
    connection: String,
    /// The tool's name.
    #[schemars(extend("x-editor" = "mcp_tool"))]
    tool: String,
    /// The tool's arguments, as an object; the input if left out.
    #[schemars(extend("x-editor" = "expression"))]
    arguments: Option<Text>,
}

impl Fields for Mcp {
    const KIND: &str = "mcp";
    const FAMILY: Family = Family::Io;

    fn starter() -> Json {
        json!({ "connection": "", "tool": "" })
    }
}

impl Mcp {
    fn call(&self, node: &Node) -> superstep_connect::Mcp {
        let mut call = superstep_connect::Mcp::new(&self.connection, &self.tool);
        call = self.arguments.iter().fold(call, |call, arguments| call.arguments(&**arguments));
        call = node.common.effect.into_iter().fold(call, |call, effect| call.effect(effect));
        call = node.common.timeout().into_iter().fold(call, |call, limit| call.timeout(limit));
        call.output_schema(node.output.schema.clone())
    }
}

impl Behaviour for Mcp {
    fn summary(&self) -> String {
        format!("{}: {}", self.connection, self.tool)
    }

    fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Mcp, &self.connection)]
    }

    /// Only the running server can say that a tool is read-only.
    fn request_effect(&self) -> Option<Effect> {
        Some(Effect::Once)
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.call(node).problems(with.connections)
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.call(node).node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (connection, tool, settings) =
            (&self.connection, &self.tool, request_settings(node, names));
        let arguments =
            self.arguments.iter().map(|arguments| names.expression("arguments", arguments));
        quote!(Mcp::new(#connection, #tool) #(.arguments(#arguments))* #settings .node(connections)?)
    }
}
