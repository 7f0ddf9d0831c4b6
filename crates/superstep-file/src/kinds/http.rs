use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::FieldProblem;
use superstep_core::{Json, Result};
use superstep_graph::{Effect, NodeDef};

use super::{Behaviour, Checking, Family, Fields, Materials, RustNames, request_settings};
use crate::model::{Common, Node, Text};
use crate::{Use, UseKind};

/// Sends an HTTP request and outputs the JSON or text reply. A status of 400 or more is an error.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Http {
    /// The connection whose base URL and headers to use. `url` is then relative.
    #[schemars(extend("x-editor" = "http"))]
    connection: Option<String>,
    /// GET if left out.
    #[schemars(extend("enum" = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]))]
    method: Option<String>,
    /// Where to send it. Values put into it are percent-encoded.
    #[schemars(extend("x-editor" = "template"))]
    url: String,
    /// Headers by name, each a template. Secrets belong in the connection.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = { "type": "string", "x-editor": "template" }))]
    headers: BTreeMap<String, String>,
    /// The value to send as JSON.
    #[schemars(extend("x-editor" = "expression"))]
    body: Option<Text>,
}

impl Fields for Http {
    const KIND: &str = "http";
    const FAMILY: Family = Family::Io;

    fn starter() -> Json {
        json!({ "method": "GET", "url": "" })
    }
}

impl Http {
    fn method(&self) -> &str {
        self.method.as_deref().unwrap_or("GET")
    }

    fn request(&self, common: &Common) -> superstep_connect::Http {
        let mut request = superstep_connect::Http::new(self.method(), &self.url);
        request = self.connection.iter().fold(request, |request, name| request.connection(name));
        request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        request = self.body.iter().fold(request, |request, body| request.body(&**body));
        request = common.effect.into_iter().fold(request, |request, effect| request.effect(effect));
        common.timeout().into_iter().fold(request, |request, limit| request.timeout(limit))
    }
}

impl Behaviour for Http {
    fn summary(&self) -> String {
        format!("{} {}", self.method().to_uppercase(), self.url)
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        self.request(&node.common).problems(with.connections)
    }

    fn request_effect(&self) -> Option<Effect> {
        Some(self.request(&Common::default()).default_effect())
    }

    fn uses(&self) -> Vec<Use> {
        match &self.connection {
            Some(name) => vec![Use::new(UseKind::Http, name)],
            None => vec![Use::host_of(&self.url)],
        }
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.request(&node.common).output_schema(node.output.schema.clone()).node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (method, url, connection) =
            (self.method(), names.text("url", &self.url), self.connection.iter());
        let (header, value) = (
            self.headers.keys(),
            Vec::from_iter(
                self.headers
                    .iter()
                    .map(|(name, value)| names.text(&format!("header {name}"), value)),
            ),
        );
        let settings = request_settings(node, names);
        let body = self.body.iter().map(|body| names.expression("body", body));
        quote! {
            Http::new(#method, #url) #(.connection(#connection))* #(.header(#header, #value))* #(.body(#body))*
                #settings .node(connections)?
        }
    }
}
