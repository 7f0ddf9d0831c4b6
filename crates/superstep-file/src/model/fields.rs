//! The fields of a graph file. Their order here is their order in a saved file, and their
//! comments are the help that forms and the reference page show.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::LazyLock;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Map;
use specta::Type;
use superstep_core::Json;
use superstep_graph::Effect;

use crate::form;
use crate::text::Text;

pub(crate) static GRAPH_FORM: LazyLock<Json> = LazyLock::new(form::of::<GraphFields>);
pub(crate) static EDGE_FORM: LazyLock<Json> = LazyLock::new(form::of::<Edge>);
pub(crate) static BRANCH_FORM: LazyLock<Json> = LazyLock::new(form::of::<BranchFields>);
pub(crate) static NOTE_FORM: LazyLock<Json> = LazyLock::new(form::of::<Note>);

/// A Superstep graph.
// Each field can be left out here, so that the rest is still checked.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["version", "name", "nodes", "edges"]))]
pub(super) struct GraphFields {
    /// Where a text editor finds the JSON Schema of this file.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The version of the file format.
    pub(super) version: Option<u32>,
    /// The graph's name in runs, traces and exports.
    pub(super) name: String,
    /// What the graph is for.
    pub(super) description: Option<Text>,
    pub(super) mode: Mode,
    /// Pregel's step limit; the number of nodes plus ten if left out.
    pub(super) max_steps: Option<NonZeroU32>,
    /// JSON Schemas, by name.
    pub(super) types: Map<String, Json>,
    /// The type that the graph takes.
    #[schemars(extend("x-editor" = "type"))]
    pub(super) input: Option<String>,
    /// The type that it gives.
    #[schemars(extend("x-editor" = "type"))]
    pub(super) output: Option<String>,
    /// What its nodes share during a run.
    pub(super) state: Option<State>,
    /// The nodes, by name.
    pub(super) nodes: IndexMap<String, Json>,
    /// Where outputs always go.
    pub(super) edges: Vec<Json>,
    /// Where outputs go on a condition.
    pub(super) branches: Vec<Json>,
    /// The nodes that every run pauses before.
    pub(super) interrupt_before: Vec<String>,
    /// The nodes that every run pauses after.
    pub(super) interrupt_after: Vec<String>,
    /// Inputs to try, by name.
    pub(super) samples: IndexMap<String, Json>,
    /// Text on the canvas, by id. No run sees it.
    pub(super) notes: IndexMap<String, Note>,
    /// Where each node and note is drawn, as `[x, y]`.
    pub(super) layout: IndexMap<String, [f64; 2]>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct State {
    /// The type of the state.
    #[schemars(extend("x-editor" = "type"))]
    pub(super) r#type: Option<String>,
    /// The state that a run starts with.
    pub(super) initial: Option<Map<String, Json>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Note {
    /// What it says.
    pub(crate) text: Text,
    /// Its `[width, height]`.
    pub(crate) size: Option<[f64; 2]>,
}

/// How a graph's nodes are scheduled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A node runs whenever it is sent a value. Cycles are allowed.
    #[default]
    Pregel,
    /// A node runs once, after all of its predecessors.
    Dag,
    /// A DAG whose branches carry control only.
    Workflow,
}

/// An edge.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Edge {
    /// The source node, or `start`.
    pub from: String,
    /// The target node, or `end`.
    pub to: String,
    /// Set if it is taken when its source fails.
    pub on: Option<On>,
    /// Set if it carries only data or only control.
    pub only: Option<Only>,
    /// Target paths and the source paths that fill them. Empty delivers the whole value.
    #[serde(default)]
    pub map: BTreeMap<String, String>,
}

/// When an edge is taken, if not on success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum On {
    /// When its source has failed for good. It delivers a `Failure`.
    Error,
}

/// The one thing that an edge carries, when it does not carry both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    /// A value, which does not by itself make the target run.
    Data,
    /// Order, with no value.
    Control,
}

/// A choice of where a node's output goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Branch {
    /// The source node, or `start`.
    pub from: String,
    /// Whether every true case is taken, not just the first.
    pub multi: bool,
    /// The cases, in the order tried.
    pub cases: Vec<Case>,
    /// The file's `else`: where to go if no case is true.
    pub otherwise: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["from", "cases"]))]
pub(super) struct BranchFields {
    /// The source node, or `start`.
    pub(super) from: String,
    /// Whether every true case is taken, not just the first.
    #[serde(default)]
    pub(super) multi: bool,
    /// The cases, in the order tried.
    #[serde(default)]
    pub(super) cases: Vec<CaseFields>,
    /// Where to go if no case is true.
    pub(super) r#else: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CaseFields {
    /// The condition, which sees `output`.
    #[schemars(extend("x-editor" = "expression"))]
    pub(super) when: Text,
    /// Where to go if it is true.
    pub(super) to: String,
}

/// One case of a branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Case {
    /// The condition.
    pub when: String,
    /// Where to go if it is true.
    pub to: String,
}

/// The fields that any node may have.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Common {
    /// What the node is for.
    pub description: Option<Text>,
    /// The type that it takes. Inferred if left out.
    #[schemars(extend("x-editor" = "type"))]
    pub input: Option<String>,
    /// The type that it gives. Inferred if left out.
    #[schemars(extend("x-editor" = "type"))]
    pub output: Option<String>,
    /// Takes this field of the incoming value as the input.
    pub input_key: Option<String>,
    /// Sends the output on as an object with this one field.
    pub output_key: Option<String>,
    /// Constants for the input, by dotted path, beside what edges map into it.
    #[serde(rename = "static")]
    pub constants: BTreeMap<String, Json>,
    /// State fields to set once the node succeeds, each from an expression that also sees `output`.
    #[schemars(extend("additionalProperties" = { "type": "string", "x-editor": "expression" }))]
    pub set: BTreeMap<String, Text>,
    /// State lists to add an item to once the node succeeds, each from an expression.
    #[schemars(extend("additionalProperties" = { "type": "string", "x-editor": "expression" }))]
    pub append: BTreeMap<String, Text>,
    /// Runs the node again if it fails.
    pub retry: Option<Retry>,
    /// Fails an attempt that takes longer than this many milliseconds.
    pub timeout_ms: Option<NonZeroU32>,
    /// What repeating the node would do. `once` by default for anything that may write, else `none`.
    pub effect: Option<Effect>,
}

/// How often to try a node.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct Retry {
    /// The most attempts, the first included.
    pub attempts: NonZeroU32,
}

impl Common {
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.timeout_ms.map(|limit| Duration::from_millis(limit.get().into()))
    }
}
