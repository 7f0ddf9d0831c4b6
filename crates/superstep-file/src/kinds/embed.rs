use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::embed;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, problem,
};
use crate::model::Node;
use crate::{Use, UseKind};

/// Turns `string[]` into one vector each, for a store of your own. `index` and `retrieve` embed by
/// themselves.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Embed {
    /// An embedding model, from the workspace's connections.
    #[schemars(extend("x-editor" = "model"))]
    model: String,
}

impl Fields for Embed {
    const KIND: &str = "embed";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        json!({ "model": "" })
    }
}

impl Behaviour for Embed {
    fn summary(&self) -> String {
        self.model.clone()
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        Some(around.built_in("string[]"))
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("number[][]")
    }

    fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Model, &self.model)]
    }

    fn check(&self, _: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        Vec::from_iter(
            with.connections.embedder(&self.model).err().map(|why| problem("model", why)),
        )
    }

    fn build(&self, _: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(embed(with.connections, &self.model)?.erased())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        let model = &self.model;
        let body = quote!(embed(connections, #model)?);
        names.cast(body, &quote!(Vec<String>), &quote!(Vec<Vec<f32>>))
    }
}
