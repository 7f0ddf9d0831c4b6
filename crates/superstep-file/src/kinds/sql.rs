use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::{FieldProblem, SqlResult};
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::{Effect, NodeDef};

use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings,
    request_settings, variant,
};
use crate::model::{Common, Node, Text};
use crate::{Use, UseKind};

/// Runs SQL statements as one transaction. Values reach them only as bound parameters.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Sql {
    /// The database, from the workspace's connections.
    #[schemars(extend("x-editor" = "database"))]
    connection: String,
    /// One or more statements, with parameters written `:name`. It is not a template.
    #[schemars(extend("x-editor" = "sql"))]
    query: Text,
    /// An expression for each parameter. One not listed is the input's field of that name.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = { "type": "string", "x-editor": "expression" }))]
    params: BTreeMap<String, Text>,
    /// What to output: the last statement's `rows`, exactly `one` row, an `optional` row (else
    /// null), or the number of `changes`.
    #[serde(default)]
    result: SqlResult,
}

impl Fields for Sql {
    const KIND: &str = "sql";
    const FAMILY: Family = Family::Io;

    fn starter() -> Json {
        json!({ "connection": "", "query": "SELECT 1 AS one" })
    }
}

impl Sql {
    fn request(&self, common: &Common) -> superstep_connect::Sql {
        let mut request =
            superstep_connect::Sql::new(&self.connection, &*self.query).result(self.result);
        request = self
            .params
            .iter()
            .fold(request, |request, (name, value)| request.param(name, &**value));
        request = common.effect.into_iter().fold(request, |request, effect| request.effect(effect));
        common.timeout().into_iter().fold(request, |request, limit| request.timeout(limit))
    }
}

impl Behaviour for Sql {
    fn summary(&self) -> String {
        self.query.to_string()
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        let row = json!({ "type": "object" });
        let schema = match self.result {
            SqlResult::Rows => json!({ "type": "array", "items": row }),
            SqlResult::One => row,
            SqlResult::Optional => json!({ "type": ["object", "null"] }),
            SqlResult::Changes => return around.built_in("integer"),
        };
        Schema::new(schema).unwrap_or_default()
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.request(&node.common).problems(with.connections)
    }

    fn request_effect(&self) -> Option<Effect> {
        Some(self.request(&Common::default()).default_effect())
    }

    fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Database, &self.connection)]
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.request(&node.common).output_schema(node.output.schema.clone()).node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (connection, query) = (&self.connection, names.text("query", &self.query));
        let (result, settings) = (variant(self.result), request_settings(node, names));
        // A parameter is the input's field of that name, so a struct of them can be the input.
        let request = self.request(&node.common);
        let sources = request.parameters().into_iter().map(|name| {
            let listed = self.params.get(name).map(|source| source.to_string());
            (name, listed.unwrap_or_else(|| format!("input[{}]", json!(name))))
        });
        let typed = (!self.params.is_empty()).then(|| names.parameters(&Vec::from_iter(sources)));
        let typed = typed.flatten();
        let left = self.params.iter().filter(|_| typed.is_none());
        let (param, value): (Vec<_>, Vec<_>) =
            left.map(|(name, value)| (name, names.text(&format!("param {name}"), value))).unzip();
        let typed = typed.iter();
        quote! {
            Sql::new(#connection, #query) #(.param(#param, #value))* .result(SqlResult::#result)
                #settings .node(connections)? #(.map_input(#typed))*
        }
    }
}
