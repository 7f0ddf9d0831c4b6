//! The names that generated code takes from libraries, and the `use` lines for them.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::quote;

use crate::source::import;

const FROM_RUNTIME: &[&str] = &[
    "Connections",
    "Ctx",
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
    "Operation",
    "Result",
    "Retrieve",
    "Role",
    "Script",
    "Split",
    "Sql",
    "SqlResult",
    "State",
    "ToolDef",
    "Tools",
    "Update",
    "delay",
    "each",
    "field",
    "join",
    "node",
    "passthrough",
    "try_map",
];
const FROM_DECLARED: &[&str] = &[
    "Ask",
    "CheckedEnds",
    "CheckedInput",
    "CheckedOutput",
    "Exact",
    "Messages",
    "Number",
    "Prompt",
    "Schemas",
    "Updates",
    "Variables",
    "embed",
    "exact",
    "from_json",
    "is_truthy",
    "missing",
    "node_tool",
    "to_json",
    "to_text",
    "when",
];

const LIBRARIES: [(&str, &[&str]); 7] = [
    ("indexmap", &["IndexMap"]),
    ("schemars", &["JsonSchema"]),
    ("serde", &["Deserialize", "Deserializer", "Serialize"]),
    ("serde_json", &["json"]),
    ("superstep::declared", FROM_DECLARED),
    ("superstep::schema", &["Schema"]),
    ("superstep", FROM_RUNTIME),
];

/// The cargo feature that each of those needs, if it needs one.
const FEATURES: [(&str, &[&str]); 6] = [
    ("expr", &["Ask", "Expr", "Messages", "Prompt", "Updates", "when"]),
    ("http", &["Http"]),
    ("mcp", &["Mcp", "McpTools"]),
    ("retrieval", &["Index", "Load", "Retrieve", "Split"]),
    ("script", &["Script"]),
    ("sql", &["Sql"]),
];

/// Other names that generated code uses and a user's must not hide, and those that clippy refuses.
const OTHERS: &[&str] = &[
    "Box",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deserialize",
    "Deserializer",
    "Duration",
    "Error",
    "Schema",
    "ToolCall",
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
    "output_schema",
    "json",
    "baz",
    "built",
    "foo",
    "indexmap",
    "quux",
    "serde_json",
    "superstep",
    "ctx",
    "input",
    "output",
    "state",
    "start",
    "std",
    "tools",
    "updates",
];

/// Names that a graph's module cannot have: the crate's own files, other crates and Cargo's folders.
pub(crate) const MODULE_NAMES: &[&str] = &[
    "cases",
    "runtime",
    "alloc",
    "bin",
    "build",
    "deps",
    "examples",
    "incremental",
    "clap",
    "core",
    "indexmap",
    "lib",
    "main",
    "schemars",
    "serde",
    "serde_json",
    "std",
    "superstep",
    "test",
    "tokio",
    "types",
];

/// Windows has no file by these names, whatever its ending, and graphs and nodes name files.
pub(crate) const DEVICES: &[&str] = &[
    "aux", "con", "nul", "prn", "com1", "com2", "com3", "com4", "com5", "com6", "com7", "com8",
    "com9", "lpt1", "lpt2", "lpt3", "lpt4", "lpt5", "lpt6", "lpt7", "lpt8", "lpt9",
];

pub(crate) fn taken_names() -> impl Iterator<Item = &'static &'static str> {
    FROM_RUNTIME.iter().chain(FROM_DECLARED).chain(OTHERS)
}

pub(crate) fn features(names: &BTreeSet<String>) -> impl Iterator<Item = &'static str> {
    let needed = FEATURES.iter().filter(|(_, items)| items.iter().any(|it| names.contains(*it)));
    needed.map(|(feature, _)| *feature)
}

/// The `use` lines for `names`, in the usual three groups. `types` are the crate's own, and
/// `others` holds further items by the module that they are in.
pub(crate) fn needed(
    names: &BTreeSet<String>,
    types: &[String],
    others: &BTreeMap<String, BTreeSet<String>>,
) -> Vec<TokenStream> {
    let mut offered = others.clone();
    for (module, items) in LIBRARIES {
        offered.entry(module.into()).or_default().extend(items.iter().map(|it| (*it).to_owned()));
    }
    let libraries = offered.iter().map(|(module, items)| {
        import(module.parse().unwrap_or_default(), items.iter().map(String::as_str), names)
    });
    let own = import(quote!(crate::types), types.iter().map(String::as_str), names);
    vec![import(quote!(std::time), ["Duration"], names), libraries.collect(), own]
}

/// Whether `name` is imported from `module` wherever it is used.
pub(crate) fn offers(module: &str, name: &str) -> bool {
    LIBRARIES.iter().any(|(it, names)| *it == module && names.contains(&name))
}
