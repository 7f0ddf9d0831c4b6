use std::num::NonZeroU32;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, each};

use super::{Arrival, Behaviour, Family, Fields, Materials, RustGraph, RustNames, Surroundings};
use crate::model::Node;

/// Runs another graph for each item of a list, and outputs the results in the list's order. An item
/// that asks a question waits by itself, and a resume or retry repeats no finished item.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Each {
    /// The graph's file, relative to this one. It takes one item.
    #[schemars(extend("x-editor" = "graph"))]
    graph: String,
    /// The most items that run at once; 4 if left out.
    concurrency: Option<NonZeroU32>,
}

impl Fields for Each {
    const KIND: &str = "each";
    const FAMILY: Family = Family::Flow;

    fn starter() -> Json {
        json!({ "graph": "" })
    }
}

impl Each {
    fn concurrency(&self) -> usize {
        self.concurrency.map_or(4, |limit| limit.get() as usize)
    }
}

impl Behaviour for Each {
    fn summary(&self) -> String {
        format!("{}, {} at a time", self.graph, self.concurrency())
    }

    fn subgraph(&self) -> Option<&str> {
        Some(&self.graph)
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        around.used(&self.graph).map(|graph| graph.input.schema.list())
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.used(&self.graph).map(|graph| graph.output.schema.list()).unwrap_or_default()
    }

    fn build(&self, _: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(each(with.used(&self.graph)?.1, self.concurrency()).erased())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        let RustGraph { module, input, output, .. } = names.graph(&self.graph);
        let limit = Literal::usize_unsuffixed(self.concurrency());
        let body = quote!(each(#module::build(connections)?.compile()?, #limit));
        names.cast(body, &quote!(Vec<#input>), &quote!(Vec<#output>))
    }
}
