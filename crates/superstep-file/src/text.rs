use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use superstep_core::Json;

/// Text that a file may give as one string or as a list of lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(String);

impl Text {
    pub(crate) fn from_json(value: &Json) -> Option<Self> {
        match value {
            Json::String(text) => Some(Self(text.clone())),
            Json::Array(lines) => {
                Some(Self(lines.iter().map(Json::as_str).collect::<Option<Vec<_>>>()?.join("\n")))
            }
            _ => None,
        }
    }

    /// The saved form: a list of lines if there are several.
    pub(crate) fn to_json(&self) -> Json {
        if self.contains('\n') { self.split('\n').collect() } else { self.0.as_str().into() }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Json::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected a string or a list of lines"))
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "x-multiline": true })
    }
}
