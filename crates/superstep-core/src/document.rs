use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Json;

/// A passage of text that can be loaded, split, indexed and retrieved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    /// Identifies the passage within its index.
    #[serde(default)]
    pub id: String,
    /// The text.
    pub content: String,
    /// How well it matched a query; higher is better.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Where it came from, and anything else worth keeping.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub metadata: serde_json::Map<String, Json>,
}

impl Document {
    /// A document with no score or metadata.
    pub fn new(id: impl Into<String>, content: impl Into<String>) -> Self {
        Self { id: id.into(), content: content.into(), ..Self::default() }
    }
}
