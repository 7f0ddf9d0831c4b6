//! What a kind needs to write its Rust.

use std::fmt::Debug;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use superstep_graph::Effect;

use crate::model::{Node, Port};

/// How an export spells the things that a node's code refers to.
pub trait RustNames {
    /// A `&str` expression for the text of one of the node's fields.
    fn text(&mut self, field: &str, text: &str) -> TokenStream;
    /// The Rust type of a port.
    fn rust_type(&mut self, port: &Port) -> TokenStream;
    /// A `Schema` expression for a port.
    fn schema(&mut self, port: &Port) -> TokenStream;
    /// The graph that the node names by `path`.
    fn graph(&mut self, path: &str) -> RustGraph;
    /// A `Tools` expression for the tools of this graph's node of that name.
    fn tools(&mut self, node: &str) -> TokenStream;
    /// A `NodeDef` expression for a node that is written inside a tool.
    fn inline(&mut self, node: &Node) -> TokenStream;
    /// `body`, which takes and gives these Rust types, cast to the node's own if they differ.
    fn cast(&mut self, body: TokenStream, takes: &TokenStream, gives: &TokenStream) -> TokenStream;
}

/// Another graph of the same export.
#[derive(Default)]
pub struct RustGraph {
    /// The path of its module, which has `build` and `input_schema`.
    pub module: TokenStream,
    /// The Rust type that it takes.
    pub input: TokenStream,
    /// The Rust type that it gives.
    pub output: TokenStream,
    /// What it is for.
    pub description: Option<String>,
}

/// A `Duration` expression.
pub fn duration(milliseconds: u32) -> TokenStream {
    let milliseconds = Literal::u32_unsuffixed(milliseconds);
    quote!(Duration::from_millis(#milliseconds))
}

/// A setting's value, if it has one, for use in a repetition.
pub(super) fn number(value: Option<impl Into<u32>>) -> std::option::IntoIter<Literal> {
    value.map(|value| Literal::u32_unsuffixed(value.into())).into_iter()
}

/// The name of an enum's variant that has no fields.
pub fn variant(value: impl Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// The calls that give a request its node's `effect`, `timeout_ms` and `output`.
pub(super) fn request_settings(node: &Node, names: &mut dyn RustNames) -> TokenStream {
    let common = &node.common;
    // A person may have to supply the result of a request that was sent once.
    let is_needed = node.effect() == Effect::Once && !node.output.schema.is_any();
    let supplied = is_needed.then(|| names.schema(&node.output)).into_iter();
    let effect = common.effect.into_iter().map(variant);
    let timeout = common.timeout_ms.into_iter().map(|limit| duration(limit.get()));
    quote!(#(.effect(Effect::#effect))* #(.timeout(#timeout))* #(.output_schema(#supplied))*)
}
