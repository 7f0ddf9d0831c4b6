//! The names that generated code takes from libraries, and the `use` lines for them.

use proc_macro2::TokenStream;
use quote::quote;

use crate::source::{import, mentioned};

const FROM_RUNTIME: &[&str] = &[
    "Connections",
    "Document",
    "Effect",
    "Expr",
    "Graph",
    "Http",
    "Index",
    "IntoNode",
    "Json",
    "Load",
    "Mcp",
    "McpTools",
    "Message",
    "Mode",
    "NodeDef",
    "Result",
    "Retrieve",
    "Role",
    "Script",
    "Split",
    "Sql",
    "SqlResult",
    "ToolDef",
    "Tools",
    "delay",
    "each",
    "join",
    "passthrough",
];
const FROM_DECLARED: [&str; 9] = [
    "Ask",
    "CheckedEnds",
    "CheckedPorts",
    "Messages",
    "Prompt",
    "Updates",
    "embed",
    "node_tool",
    "when",
];
const FROM_SCHEMA: [&str; 2] = ["Schema", "Types"];

/// Other names that generated code uses and a user's must not hide.
const OTHERS: [&str; 34] = [
    "Box",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deserialize",
    "Duration",
    "Eq",
    "Err",
    "From",
    "IndexMap",
    "Into",
    "JsonSchema",
    "None",
    "Ok",
    "Option",
    "PartialEq",
    "Serialize",
    "Some",
    "String",
    "Vec",
    "build",
    "connections",
    "end",
    "graph",
    "initial_state",
    "input_schema",
    "json",
    "node",
    "schema",
    "start",
    "std",
    "tools",
    "updates",
];

/// Names that a graph's module cannot have: the crate's own files, other crates, Cargo's folders and Windows devices.
pub(crate) const MODULE_NAMES: [&str; 23] = [
    "alloc",
    "aux",
    "bin",
    "build",
    "deps",
    "examples",
    "incremental",
    "clap",
    "con",
    "core",
    "indexmap",
    "lib",
    "main",
    "nul",
    "prn",
    "schemars",
    "serde",
    "serde_json",
    "std",
    "superstep",
    "test",
    "tokio",
    "types",
];

pub(crate) fn taken_names() -> impl Iterator<Item = &'static &'static str> {
    FROM_RUNTIME.iter().chain(&FROM_DECLARED).chain(&FROM_SCHEMA).chain(&OTHERS)
}

/// The `use` lines that `items` need, in the usual three groups.
/// `traits` are needed without being named; `types` are the crate's own.
pub(crate) fn needed(items: &[TokenStream], traits: &[&str], types: &[String]) -> Vec<TokenStream> {
    let mut names = mentioned(items);
    names.extend(traits.iter().map(|name| (*name).to_owned()));
    let libraries = [
        import(quote!(indexmap), ["IndexMap"], &names),
        import(quote!(schemars), ["JsonSchema"], &names),
        import(quote!(serde), ["Deserialize", "Serialize"], &names),
        import(quote!(serde_json), ["json"], &names),
        import(quote!(superstep::declared), FROM_DECLARED, &names),
        import(quote!(superstep::schema), FROM_SCHEMA, &names),
        import(quote!(superstep), FROM_RUNTIME.iter().copied(), &names),
    ];
    let own = import(quote!(crate::types), types.iter().map(String::as_str), &names);
    vec![import(quote!(std::time), ["Duration"], &names), quote!(#(#libraries)*), own]
}
