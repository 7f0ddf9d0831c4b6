use proc_macro2::TokenStream;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::Expr;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{Arrival, Behaviour, Family, Fields, Materials, RustNames, Surroundings};
use crate::model::{Node, Text};

/// Outputs the value of an expression.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Transform {
    /// The expression.
    #[schemars(extend("x-editor" = "expression"))]
    expr: Text,
}

impl Fields for Transform {
    const KIND: &str = "transform";
    const FAMILY: Family = Family::Data;

    fn starter() -> Json {
        json!({ "expr": "input" })
    }
}

impl Behaviour for Transform {
    fn summary(&self) -> String {
        self.expr.to_string()
    }

    /// Known only for an expression that is a plain path, such as `input.total`.
    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        let expr = self.expr.trim();
        let (variable, path) = expr.split_once('.').unwrap_or((expr, ""));
        let whole = match variable {
            _ if !path.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.') => {
                return Schema::any();
            }
            "input" => arrival.input,
            "start" => &around.graph.input.schema,
            "state" => &around.graph.state.schema,
            _ => return Schema::any(),
        };
        whole.at(path).unwrap_or_default()
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        Ok(Expr::new(&self.expr)?.node())
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        names.transform(&self.expr)
    }
}
