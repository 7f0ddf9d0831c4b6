use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{Effect, NodeDef};

use super::collection::Collection;
use super::tokens::variant;
use super::{Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings};
use crate::model::Node;
use crate::place::{Findings, Place};
use crate::{Use, form};

/// Stores `Document[]` for `retrieve`, and outputs their ids. Indexing again does not duplicate.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Index {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    into: Collection,
    /// Whether to remove every passage that it is not given, such as those of a deleted file.
    #[serde(default)]
    prune: bool,
}

impl Fields for Index {
    const KIND: &str = "index";
    const FAMILY: Family = Family::Io;

    fn starter() -> Json {
        json!({ "connection": "" })
    }

    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read_both(json, place, findings).map(|(into, own)| Self { into, ..own })
    }
}

impl Index {
    fn settings(&self) -> superstep_connect::Index {
        let index = superstep_connect::Index::new(&self.into.connection);
        let index = self.into.collection.iter().fold(index, |index, name| index.collection(name));
        let index = if self.prune { index.prune() } else { index };
        self.into.embedder.iter().fold(index, |index, name| index.embedder(name))
    }
}

impl Behaviour for Index {
    fn summary(&self) -> String {
        self.into.summary()
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        Some(around.built_in("Document[]"))
    }

    fn uses(&self) -> Vec<Use> {
        self.into.uses()
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("string[]")
    }

    fn check(&self, _: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.settings().problems(with.connections)
    }

    fn request_effect(&self) -> Option<Effect> {
        Some(Effect::Idempotent)
    }

    fn keeps_time(&self) -> bool {
        false
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(self.settings().effect(node.effect()).node(with.connections)?.erased())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (settings, prune) = (self.into.export(), self.prune.then(|| quote!(.prune())));
        let effect = node.common.effect.into_iter().map(variant);
        names.cast(
            quote!(Index::#settings #prune #(.effect(Effect::#effect))* .node(connections)?),
            &quote!(Vec<Document>),
            &quote!(Vec<String>),
        )
    }
}
