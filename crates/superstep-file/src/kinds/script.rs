use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::FieldProblem;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{Behaviour, Checking, Family, Fields, Materials, RustNames, duration, number};
use crate::model::{Node, Text};

/// Runs JavaScript that has no access to files or the network. `timeout_ms` is 5000 if left out.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Script {
    /// The body of a function. It sees `input` and `state`, and must `return` the output.
    #[schemars(extend("x-editor" = "javascript"))]
    code: Text,
    /// The most memory that it may use, in megabytes; 64 if left out.
    #[schemars(extend("x-advanced" = true))]
    memory_mb: Option<NonZeroU32>,
}

impl Fields for Script {
    const KIND: &str = "script";
    const FAMILY: Family = Family::Data;

    fn starter() -> Json {
        json!({ "code": "return input;" })
    }
}

impl Script {
    fn settings(&self, node: &Node) -> superstep_connect::Script {
        let mut script = superstep_connect::Script::new(&*self.code);
        script = self.memory_mb.iter().fold(script, |script, limit| script.memory_mb(limit.get()));
        node.common.timeout().into_iter().fold(script, |script, limit| script.timeout(limit))
    }
}

impl Behaviour for Script {
    fn summary(&self) -> String {
        self.code.to_string()
    }

    fn check(&self, node: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        self.settings(node).problems()
    }

    fn keeps_time(&self) -> bool {
        true
    }

    fn may_read_all_state(&self) -> bool {
        self.code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "state")
    }

    fn build(&self, node: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.settings(node).node()
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (code, memory) = (names.text("code", &self.code), number(self.memory_mb));
        let limit = node.common.timeout_ms.iter().map(|limit| duration(limit.get()));
        quote!(Script::new(#code) #(.memory_mb(#memory))* #(.timeout(#limit))* .node()?)
    }
}
