use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, join};

use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, problem,
};
use crate::model::Node;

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

    fn gives(&self, arrival: &Arrival<'_>, _: &Surroundings<'_>) -> Schema {
        arrival.input.clone()
    }

    fn check(&self, node: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        let has_constants = !node.common.constants.is_empty();
        Vec::from_iter(
            has_constants.then(|| problem("static", "a join holds only its sources' values")),
        )
    }

    fn joins(&self) -> bool {
        true
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(join())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let joined = names.rust_type(&node.input);
        names.cast(quote!(join::<#joined>()), &quote!(Json), &joined)
    }
}
