use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, number,
};
use crate::model::Node;

/// Cuts `Document[]` into passages, at headings, paragraphs and sentences where it can.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Split {
    /// The most characters in a passage; 1000 if left out.
    size: Option<NonZeroU32>,
    /// The most characters that a passage shares with the one before it; 0 if left out.
    overlap: Option<u32>,
}

impl Fields for Split {
    const KIND: &str = "split";
    const FAMILY: Family = Family::Data;
}

impl Split {
    fn settings(&self) -> superstep_connect::Split {
        let split = superstep_connect::Split::new();
        let split = self.size.iter().fold(split, |split, size| split.size(size.get() as usize));
        self.overlap.into_iter().fold(split, |split, overlap| split.overlap(overlap as usize))
    }
}

impl Behaviour for Split {
    fn summary(&self) -> String {
        self.size.map_or("Into passages".into(), |size| format!("Up to {size} characters each"))
    }

    fn check(&self, _: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        self.settings().problems()
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        Some(around.built_in("Document[]"))
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("Document[]")
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(self.settings().node()?.erased())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (size, overlap, documents) =
            (number(self.size), number(self.overlap), quote!(Vec<Document>));
        names.cast(
            quote!(Split::new() #(.size(#size))* #(.overlap(#overlap))* .node()?),
            &documents,
            &documents,
        )
    }
}
