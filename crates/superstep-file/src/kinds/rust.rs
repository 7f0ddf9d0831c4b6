use proc_macro2::TokenStream;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::json;
use superstep_connect::{Expr, FieldProblem, Scope};
use superstep_core::{Json, Result};
use superstep_graph::{NodeDef, try_map};

use super::{Behaviour, Checking, Family, Fields, Materials, RustNames, problem};
use crate::Bundle;
use crate::model::{Node, Text};

/// A typed function that you write in the exported crate. The studio runs a stand-in in its place,
/// and `superstep run` refuses the graph.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Rust {
    /// What it outputs in the studio.
    #[schemars(extend("x-editor" = "expression"))]
    stand_in: Option<Text>,
    /// A fixed output for the studio, in place of `stand_in`.
    #[serde(default, deserialize_with = "even_null")]
    pinned: Option<Json>,
}

fn even_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(value).map(Some)
}

impl Fields for Rust {
    const KIND: &str = "rust";
    const FAMILY: Family = Family::Data;

    fn starter() -> Json {
        json!({ "stand_in": "input" })
    }
}

impl Behaviour for Rust {
    fn summary(&self) -> String {
        match (&self.stand_in, &self.pinned) {
            (Some(expression), _) => format!("Stand-in: {}", &**expression),
            (_, Some(value)) => format!("Stand-in: {value}"),
            _ => "Stand-in needed".into(),
        }
    }

    fn check(&self, node: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        Vec::from_iter(match (&self.stand_in, &self.pinned) {
            (Some(_), None) => None,
            (None, Some(value)) => {
                node.output.schema.conform(value.clone()).err().map(|why| problem("pinned", why))
            }
            _ => Some(problem("stand_in", "give exactly one of `stand_in` and `pinned`")),
        })
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let expression = self.stand_in.as_deref().map(Expr::new).transpose()?;
        let pinned = self.pinned.clone().unwrap_or_default();
        let stand_in = try_map(move |input: Json, ctx| {
            // No effect may follow from a made-up value unless a person agrees.
            ctx.confirm_effects()?;
            match &expression {
                Some(expression) => expression.eval(&Scope::of(ctx).with("input", input)),
                None => Ok(pinned.clone()),
            }
        });
        Ok(stand_in.implementation("stand-in"))
    }

    fn export(&self, _: &Node, names: &mut dyn RustNames) -> TokenStream {
        names.hand_written()
    }
}

impl Bundle {
    /// Its `rust` nodes, each as `FILE: NODE`.
    pub fn stand_ins(&self) -> Vec<String> {
        let of_each = self.graphs().values().flat_map(|graph| {
            let nodes = graph.nodes.values().flat_map(Node::with_inline);
            nodes
                .filter(|node| node.kind == Rust::KIND)
                .map(|node| format!("{}: {}", graph.file, node.name))
        });
        of_each.collect()
    }

    /// Says why the graph can run only in the studio or as an export, if that is so.
    pub fn refuse_stand_ins(&self) -> Result<(), String> {
        let nodes = self.stand_ins().join(", ");
        match nodes.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "a `rust` node has only a stand-in here ({nodes}); export the graph and write its function, or try it in the studio"
            )),
        }
    }
}
