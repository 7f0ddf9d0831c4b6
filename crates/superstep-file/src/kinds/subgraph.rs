use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{IntoNode, NodeDef};

use super::{
    Arrival, Behaviour, Family, Fields, Materials, RustGraph, RustNames, Streaming, Surroundings,
};
use crate::model::Node;

/// Runs another graph, which has its own state.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Subgraph {
    /// The graph's file, relative to this one.
    #[schemars(extend("x-editor" = "graph"))]
    graph: String,
}

impl Fields for Subgraph {
    const KIND: &str = "subgraph";
    const FAMILY: Family = Family::Flow;

    fn starter() -> Json {
        json!({ "graph": "" })
    }
}

impl Behaviour for Subgraph {
    fn summary(&self) -> String {
        self.graph.clone()
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        around.used(&self.graph).map(|graph| graph.input.schema.clone())
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.used(&self.graph).map(|graph| graph.output.schema.clone()).unwrap_or_default()
    }

    fn subgraph(&self) -> Option<&str> {
        Some(&self.graph)
    }

    fn streaming(&self) -> Streaming {
        Streaming::AsGraph
    }

    fn build(&self, _: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(with.used(&self.graph)?.1.into_node())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        let RustGraph { module, input, output, .. } = names.graph(&self.graph);
        names.cast(quote!(node(#module::build(connections)?)), &input, &output)
    }
}
