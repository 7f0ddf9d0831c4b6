use serde_json::json;
use superstep_core::schema::{Mismatch, Schema, Type};
use superstep_core::{Json, Result, read_json};

/// A schema as a model is shown it. Providers take only objects, for tool arguments and structured
/// output alike, so any other type travels as the one field of an object.
#[derive(Clone)]
pub(crate) struct Enveloped {
    pub(crate) schema: Schema,
    field: Option<&'static str>,
}

impl Enveloped {
    pub(crate) fn new(schema: Schema, field: &'static str) -> Self {
        let is_object = matches!(schema.shape(), Type::Record(_) | Type::Map(_) | Type::Any);
        Self { schema, field: (!is_object).then_some(field) }
    }

    pub(crate) fn json(&self) -> Json {
        let mut inner = self.schema.json().clone();
        let Some(field) = self.field else {
            return if self.schema.is_any() { json!({ "type": "object" }) } else { inner };
        };
        let definitions = inner.as_object_mut().and_then(|inner| inner.remove("$defs"));
        let mut outer =
            json!({ "type": "object", "properties": { field: inner }, "required": [field] });
        if let Some(definitions) = definitions {
            outer["$defs"] = definitions;
        }
        outer
    }

    pub(crate) fn close(&self, inner: Json) -> Json {
        match self.field {
            Some(field) => json!({ field: inner }),
            None => inner,
        }
    }

    /// The value in the text of a model's reply.
    pub(crate) fn read(&self, reply: &str) -> Result<Json> {
        // Models that are only asked for JSON, not held to it, like to fence it.
        let text = reply.trim();
        let fenced = text.strip_prefix("```").and_then(|text| text.strip_suffix("```"));
        let json = fenced.map_or(text, |text| text.trim_start_matches("json"));
        Ok(self.open(read_json(json)?)?)
    }

    /// The value inside what the model sent, checked against the schema.
    pub(crate) fn open(&self, mut sent: Json) -> Result<Json, Mismatch> {
        let Some(field) = self.field else { return self.schema.conform(sent) };
        let inner =
            sent.get_mut(field).ok_or_else(|| Mismatch::new("it is missing").within(field))?;
        self.schema.conform(inner.take()).map_err(|mismatch| mismatch.within(field))
    }
}
