use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, join};

use super::{Arrival, Behaviour, Family, Fields, Materials, RustNames, Surroundings};
use crate::model::{Mode, Node, shallow_record};

/// Waits for a value on every incoming edge, outputs them as one object keyed by source node, and
/// then waits again.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Join {}

impl Fields for Join {
    const KIND: &str = "join";
    const FAMILY: Family = Family::Flow;
}

impl Behaviour for Join {
    fn summary(&self) -> String {
        "Waits for every source".into()
    }

    fn takes(&self, _: &Surroundings<'_>) -> Option<Schema> {
        Some(Schema::any())
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        // A DAG leaves out the sources that it skipped.
        let all_arrive = around.graph.mode == Mode::Pregel;
        shallow_record(arrival.sources.iter().map(|(name, schema)| (*name, schema, all_arrive)))
    }

    fn joins(&self) -> bool {
        true
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(join())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        names.cast(quote!(join::<Json>()), &quote!(Json), &quote!(Json))
    }
}
