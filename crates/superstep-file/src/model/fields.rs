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

/// The top level. Each field can be left out here, so that the rest is still checked.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["version", "name", "nodes", "edges"]))]
pub(super) struct GraphFields {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    pub(super) version: Option<u32>,
    pub(super) name: String,
    pub(super) description: Option<Text>,
    pub(super) mode: Mode,
    pub(super) max_steps: Option<NonZeroU32>,
    pub(super) types: Map<String, Json>,
    pub(super) input: Option<String>,
    pub(super) output: Option<String>,
    pub(super) state: Option<State>,
    pub(super) nodes: IndexMap<String, Json>,
    pub(super) edges: Vec<Json>,
    pub(super) branches: Vec<Json>,
    pub(super) interrupt_before: Vec<String>,
    pub(super) interrupt_after: Vec<String>,
    pub(super) samples: IndexMap<String, Json>,
    pub(super) layout: IndexMap<String, [f64; 2]>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct State {
    pub(super) r#type: Option<String>,
    pub(super) initial: Option<Map<String, Json>>,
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
    pub(super) from: String,
    #[serde(default)]
    pub(super) multi: bool,
    #[serde(default)]
    pub(super) cases: Vec<CaseFields>,
    pub(super) r#else: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CaseFields {
    #[schemars(extend("x-editor" = "expression"))]
    pub(super) when: Text,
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
