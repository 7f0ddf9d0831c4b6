use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::{BadJson, Json, read_json};

/// A user's JSON as text, so that large integers cross to the window and back unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(transparent)]
pub struct JsonText(pub String);

impl JsonText {
    /// The value that the text holds.
    pub fn parse(&self) -> Result<Json, BadJson> {
        read_json(&self.0)
    }
}

impl From<&Json> for JsonText {
    fn from(value: &Json) -> Self {
        Self(value.to_string())
    }
}
