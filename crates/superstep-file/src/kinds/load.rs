use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings};
use crate::model::Node;
use crate::{Use, UseKind};

/// Reads text, Markdown, HTML and PDF files, and outputs them as `Document[]`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Load {
    /// A file or folder inside the folder of `superstep.json`, and relative to that; the input if left out.
    #[schemars(extend("x-editor" = "template"))]
    path: Option<String>,
}

impl Fields for Load {
    const KIND: &str = "load";
    const FAMILY: Family = Family::Io;
}

impl Load {
    fn path(&self) -> &str {
        self.path.as_deref().unwrap_or("{{ input }}")
    }
}

impl Behaviour for Load {
    fn summary(&self) -> String {
        self.path().to_owned()
    }

    fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Files, self.path())]
    }

    fn takes(&self, around: &Surroundings<'_>) -> Option<Schema> {
        self.path.is_none().then(|| around.built_in("string"))
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("Document[]")
    }

    fn check(&self, _: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        superstep_connect::Load::new(self.path()).problems(with.connections)
    }

    fn build(&self, _: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(superstep_connect::Load::new(self.path()).node::<Json>(with.connections)?.erased())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (path, input) = (names.text("path", self.path()), names.rust_type(&node.input));
        names.cast(
            quote!(Load::new(#path).node::<#input>(connections)?),
            &input,
            &quote!(Vec<Document>),
        )
    }
}
