use std::time::Duration;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, delay};

use super::{
    Arrival, Behaviour, Family, Fields, Materials, RustNames, Streaming, Surroundings, duration,
};
use crate::model::Node;

/// Waits, then outputs its input.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Delay {
    /// How long to wait, in milliseconds.
    ms: u32,
}

impl Fields for Delay {
    const KIND: &str = "delay";
    const FAMILY: Family = Family::Flow;

    fn starter() -> Json {
        json!({ "ms": 1000 })
    }
}

impl Behaviour for Delay {
    fn summary(&self) -> String {
        format!("Waits {} ms", self.ms)
    }

    fn gives(&self, arrival: &Arrival<'_>, _: &Surroundings<'_>) -> Schema {
        arrival.input.clone()
    }

    fn streaming(&self) -> Streaming {
        Streaming::AsInput
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(delay(Duration::from_millis(self.ms.into())))
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (ty, wait) = (names.rust_type(&node.input), duration(self.ms));
        names.cast(quote!(delay::<#ty>(#wait)), &ty, &ty)
    }
}
