use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, passthrough};

use super::{Arrival, Behaviour, Family, Fields, Materials, RustNames, Streaming, Surroundings};
use crate::model::Node;

/// Outputs its input. A place to set state, branch or gather mapped fields.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Passthrough {}

impl Fields for Passthrough {
    const KIND: &str = "passthrough";
    const FAMILY: Family = Family::Flow;
}

impl Behaviour for Passthrough {
    fn summary(&self) -> String {
        "Passes its input on".into()
    }

    fn gives(&self, arrival: &Arrival<'_>, _: &Surroundings<'_>) -> Schema {
        arrival.input.clone()
    }

    fn streaming(&self) -> Streaming {
        Streaming::AsInput
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(passthrough())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let ty = names.rust_type(&node.input);
        names.cast(quote!(passthrough::<#ty>()), &ty, &ty)
    }
}
