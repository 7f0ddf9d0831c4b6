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
    /// The same for a Jinja expression, which the export lists as not translated.
    fn expression(&mut self, field: &str, text: &str) -> TokenStream;
    /// A node whose output is the value of `expression`, in plain Rust if that can be faithful.
    fn transform(&mut self, expression: &str) -> TokenStream;
    /// A function from the node's input to a struct with these fields, if all can be translated.
    fn parameters(&mut self, expressions: &[(&str, String)]) -> Option<TokenStream>;
    /// A node that calls a function of the user's, in a file that the export starts off.
    fn hand_written(&mut self) -> TokenStream;
    /// Turns on a cargo feature of the library.
    fn feature(&mut self, name: &'static str);
    /// A library's item, such as `superstep::declared::Ask`, which is imported if its name is free.
    fn item(&mut self, path: &str) -> TokenStream;
    /// The Rust type of a port.
    fn rust_type(&mut self, port: &Port) -> TokenStream;
    /// A `Schema` expression for a port.
    fn schema(&mut self, port: &Port) -> TokenStream;
    /// The graph that the node names by `path`.
    fn graph(&mut self, path: &str) -> RustGraph;
    /// A `Tools` expression for the tools of this graph's node of that name.
    fn tools(&mut self, node: &str) -> TokenStream;
    /// The same for any node, one written inside another included.
    fn tools_of(&mut self, node: &Node) -> TokenStream;
    /// A call to a new function named after `node`, whose value of type `returns` is what `body`
    /// writes. That may use `?` and `connections`, and its files are named after `node` too.
    fn nested(
        &mut self,
        node: &Node,
        returns: TokenStream,
        body: &dyn Fn(&mut dyn RustNames) -> TokenStream,
    ) -> TokenStream;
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

impl Node {
    /// The path of the graph that its tool of this name runs.
    pub fn graph_of_tool(&self, name: &str) -> Option<&str> {
        self.tool_graphs().find(|used| used.tool == Some(name)).map(|used| used.path)
    }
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
