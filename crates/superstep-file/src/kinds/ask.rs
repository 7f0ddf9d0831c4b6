use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{Arrival, Behaviour, Family, Fields, Materials, RustNames, Surroundings};
use crate::model::{Node, Text};

/// Interrupts the run with a question. The answer, checked against `output`, is its output.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Ask {
    /// What to ask.
    #[schemars(extend("x-editor" = "template"))]
    question: Text,
    /// The answer that the form starts with.
    #[schemars(extend("x-editor" = "expression"))]
    default: Option<Text>,
}

impl Fields for Ask {
    const KIND: &str = "ask";
    const FAMILY: Family = Family::Human;

    fn starter() -> Json {
        json!({ "question": "Continue?", "output": "boolean" })
    }
}

impl Behaviour for Ask {
    fn summary(&self) -> String {
        self.question.to_string()
    }

    fn gives(&self, arrival: &Arrival<'_>, _: &Surroundings<'_>) -> Schema {
        arrival.declared.cloned().unwrap_or_default()
    }

    fn only_asks(&self) -> bool {
        true
    }

    fn build(&self, node: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let mut ask = declared::Ask::new(&self.question)?;
        if let Some(default) = &self.default {
            ask = ask.default(default)?;
        }
        Ok(ask.node(node.output.schema.clone()))
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (question, answer) =
            (names.text("question", &self.question), names.schema(&node.output));
        let default = self.default.iter().map(|default| names.expression("default", default));
        quote!(Ask::new(#question)? #(.default(#default)?)* .node(#answer))
    }
}
