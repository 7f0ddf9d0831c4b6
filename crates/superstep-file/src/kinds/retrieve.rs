use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::collection::Collection;
use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, number,
};
use crate::model::{Node, Text};
use crate::place::{Findings, Place};
use crate::{Use, form};

/// Searches what `index` stored, and outputs the best passages first, as `Document[]`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Retrieve {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    from: Collection,
    /// What to search for; the input if left out.
    #[schemars(extend("x-editor" = "template"))]
    query: Option<Text>,
    /// The most passages; 4 if left out.
    top_k: Option<NonZeroU32>,
}

impl Fields for Retrieve {
    const KIND: &str = "retrieve";
    const FAMILY: Family = Family::Io;

    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read_both(json, place, findings).map(|(from, own)| Self { from, ..own })
    }

    fn starter() -> Json {
        json!({ "connection": "" })
    }
}

impl Retrieve {
    fn settings(&self) -> superstep_connect::Retrieve {
        let mut search = superstep_connect::Retrieve::new(&self.from.connection);
        search = self.from.collection.iter().fold(search, |search, name| search.collection(name));
        search = self.from.embedder.iter().fold(search, |search, name| search.embedder(name));
        search = self.query.iter().fold(search, |search, query| search.query(&**query));
        self.top_k.iter().fold(search, |search, limit| search.top_k(limit.get() as usize))
    }
}

impl Behaviour for Retrieve {
    fn summary(&self) -> String {
        self.from.summary()
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("Document[]")
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        self.query.is_none().then(|| around.built_in("string"))
    }

    fn check(&self, _: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.settings().problems(with.connections)
    }

    fn uses(&self) -> Vec<Use> {
        self.from.uses()
    }

    fn build(&self, _: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(self.settings().node::<Json>(with.connections)?.erased())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (from, limit, input) =
            (self.from.export(), number(self.top_k), names.rust_type(&node.input));
        let query = self.query.iter().map(|query| names.text("search", query));
        let body = quote!(Retrieve::#from #(.query(#query))* #(.top_k(#limit))* .node::<#input>(connections)?);
        names.cast(body, &input, &quote!(Vec<Document>))
    }
}
