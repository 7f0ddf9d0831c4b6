//! The node kinds. Each is one file, which declares its fields, ports and checks, and how it is
//! built and exported. The palette, the inspector's forms and the reference page come from that.

mod agent;
mod ask;
mod chat;
mod collection;
mod context;
mod delay;
mod each;
mod embed;
mod http;
mod index;
mod join;
mod load;
mod mcp;
mod model;
mod passthrough;
mod prompt;
mod retrieve;
mod rust;
mod script;
mod split;
mod sql;
mod subgraph;
mod tokens;
mod tools;
mod toolset;
mod transform;

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;
use superstep_connect::FieldProblem;
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Json, Result};
use superstep_graph::{Effect, NodeDef};

use crate::model::{Common, Node};
use crate::place::{Findings, Place};
use crate::{JsonText, Use, form};
pub(crate) use context::{Arrival, Checking, GraphUse, Materials, Surroundings};
pub use tokens::{RustGraph, RustNames, duration, variant};
use tokens::{number, request_settings};
pub(crate) use toolset::{AGENT_KINDS, INLINE_KINDS, NOT_INLINE, Tool};

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = vec![
        Entry::of::<transform::Transform>(),
        Entry::of::<script::Script>(),
        Entry::of::<rust::Rust>(),
        Entry::of::<passthrough::Passthrough>(),
        Entry::of::<delay::Delay>(),
        Entry::of::<join::Join>(),
        Entry::of::<subgraph::Subgraph>(),
        Entry::of::<each::Each>(),
        Entry::of::<ask::Ask>(),
        Entry::of::<prompt::Prompt>(),
        Entry::of::<model::Model>(),
    ];
    entries.extend(agent::entries());
    entries.extend([
        Entry::of::<tools::Tools>(),
        Entry::of::<http::Http>(),
        Entry::of::<sql::Sql>(),
        Entry::of::<mcp::Mcp>(),
        Entry::of::<load::Load>(),
        Entry::of::<split::Split>(),
        Entry::of::<embed::Embed>(),
        Entry::of::<index::Index>(),
        Entry::of::<retrieve::Retrieve>(),
    ]);
    entries
});

/// A node kind, as the palette shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Kind {
    /// What a file writes as `kind`.
    pub name: String,
    /// The group that it belongs to.
    pub family: Family,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its fields: its own first, then those of any node, marked `x-common`.
    pub schema: JsonText,
    /// The fields that a new node starts with.
    pub starter: JsonText,
}

/// A group of node kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// Shapes the flow.
    Flow,
    /// Computes a value.
    Data,
    /// Involves a person.
    Human,
    /// Calls a model.
    Model,
    /// Reaches another system.
    Io,
}

/// Every node kind.
pub fn kinds() -> Vec<Kind> {
    let describe = |entry: &Entry| {
        let mut schema = entry.form.clone();
        schema["properties"].as_object_mut().map(|fields| fields.shift_remove("kind"));
        Kind {
            name: entry.name.to_owned(),
            family: entry.family,
            description: schema["description"].as_str().unwrap_or_default().to_owned(),
            schema: (&schema).into(),
            starter: (&(entry.starter)()).into(),
        }
    };
    ENTRIES.iter().map(describe).collect()
}

/// The struct that holds a kind's own fields. Its doc comments are the help in forms.
trait Fields: Behaviour + DeserializeOwned + JsonSchema + 'static {
    const KIND: &str;
    const FAMILY: Family;

    fn starter() -> Json {
        json!({})
    }

    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read(json, place, findings)
    }
}

/// What a configured node does.
pub(crate) trait Behaviour: Send + Sync {
    /// What it does, for its card.
    fn summary(&self) -> String;

    /// The input type that it has whatever it is connected to.
    fn takes(&self, _: &Surroundings<'_>) -> Option<Schema> {
        None
    }

    /// The type that its body is sure to give.
    fn gives(&self, _: &Arrival<'_>, _: &Surroundings<'_>) -> Schema {
        Schema::any()
    }

    /// Its mistakes, beyond those of its expressions and types. Nothing is opened or sent.
    fn check(&self, _: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        Vec::new()
    }

    /// Its body, for the engine.
    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>>;

    /// The same as a Rust expression, which may use `?` and `connections`.
    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream;

    /// The path of the graph that it runs as its body.
    fn subgraph(&self) -> Option<&str> {
        None
    }

    fn tools(&self) -> &[Tool] {
        &[]
    }

    /// What it reaches outside the graph, its tools aside.
    fn uses(&self) -> Vec<Use> {
        Vec::new()
    }

    /// If it sends a request, that request's default effect. `effect` then applies to the request,
    /// not to the whole node.
    fn request_effect(&self) -> Option<Effect> {
        None
    }

    /// Whether all that it does is ask. The journal keeps the answer, so `effect` is ignored.
    fn only_asks(&self) -> bool {
        false
    }

    /// Whether it applies `timeout_ms` itself.
    fn keeps_time(&self) -> bool {
        self.request_effect().is_some()
    }

    /// Whether it may read the state other than through an expression.
    fn may_read_all_state(&self) -> bool {
        false
    }

    /// Whether it waits for all of its sources and keeps their values apart.
    fn joins(&self) -> bool {
        false
    }

    /// Whether its output comes as a stream.
    fn streaming(&self) -> Streaming {
        Streaming::Never
    }

    /// What it is to other agents, if it is an agent.
    fn as_agent(&self) -> Option<&dyn agent::AgentKind> {
        None
    }

    /// The variables that its `set` and `append` see beyond the usual ones.
    fn update_variables(&self) -> &'static [&'static str] {
        &[]
    }
}

/// When a node's output is a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Streaming {
    Never,
    /// A model's reply, unless it is structured.
    Reply,
    /// If its input is.
    AsInput,
    /// If its subgraph's is.
    AsGraph,
}

pub(crate) struct Entry {
    name: &'static str,
    family: Family,
    /// `kind`, the kind's own fields, then the common ones.
    pub(crate) form: Json,
    starter: fn() -> Json,
    pub(crate) read: fn(&Json, &Place, &mut Findings) -> Option<Box<dyn Behaviour>>,
}

impl Entry {
    fn of<K: Fields>() -> Self {
        let mut form = form::of::<K>();
        let mut fields = json!({ "kind": { "const": K::KIND } });
        for (key, field) in form::fields(&form) {
            fields[key] = field.clone();
        }
        for (key, field) in form::fields(&form::of::<Common>()) {
            fields[key] = field.clone();
            fields[key]["x-common"] = true.into();
        }
        form["properties"] = fields;
        let read = |json: &Json, place: &Place, findings: &mut Findings| {
            K::read(json, place, findings).map(|fields| Box::new(fields) as Box<dyn Behaviour>)
        };
        Self { name: K::KIND, family: K::FAMILY, form, starter: K::starter, read }
    }
}

pub(crate) fn find(kind: &str) -> Result<&'static Entry, String> {
    ENTRIES.iter().find(|entry| entry.name == kind).ok_or_else(|| {
        let hint = did_you_mean(kind, ENTRIES.iter().map(|entry| entry.name));
        if kind.is_empty() {
            format!("is missing{hint}")
        } else {
            format!("unknown kind `{kind}`{hint}")
        }
    })
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().map(|entry| entry.name)
}

pub(crate) fn family_of(kind: &str) -> Option<Family> {
    find(kind).ok().map(|entry| entry.family)
}

pub(crate) fn form_of(kind: &str) -> Option<&'static Json> {
    find(kind).ok().map(|entry| &entry.form)
}

pub(crate) fn starter_of(kind: &str) -> Result<Json, String> {
    find(kind).map(|entry| (entry.starter)())
}

/// Whether some kind has long text under this key.
pub(crate) fn is_long_text(key: &str) -> bool {
    fn has(form: &Json, key: &str) -> bool {
        form["properties"][key]["x-multiline"] == true
            || form::fields(form).any(|(_, field)| has(&field["items"], key))
    }
    ENTRIES.iter().any(|entry| has(&entry.form, key))
}

fn problem(field: impl Into<String>, message: impl ToString) -> FieldProblem {
    FieldProblem { field: field.into(), message: message.to_string() }
}
