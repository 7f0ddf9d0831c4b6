//! Asking for structured output.

use serde_json::json;
use superstep_core::{Json, OutputFormat};

use crate::Provider;

/// The keywords that strict mode is known to take.
const STRICT_KEYWORDS: [&str; 11] = [
    "$defs",
    "$ref",
    "additionalProperties",
    "anyOf",
    "const",
    "description",
    "enum",
    "items",
    "properties",
    "required",
    "type",
];

/// The request fields that hold a reply to its schema, if the provider can do that with this one.
///
/// Strict mode is used only if that leaves the schema's meaning alone: it has no optional fields or
/// maps, and forcing one would make the model invent values.
pub(super) fn enforcing(output: &OutputFormat, provider: Provider) -> Option<Json> {
    let mut closed = output.schema.clone();
    let strict = close(&mut closed);
    let (name, schema) = (&output.name, if strict { &closed } else { &output.schema });
    Some(match provider {
        Provider::OpenAi => json!({ "response_format": {
            "type": "json_schema",
            "json_schema": { "name": name, "strict": strict, "schema": schema },
        } }),
        Provider::OpenAiResponses => json!({ "text": { "format": {
            "type": "json_schema", "name": name, "strict": strict, "schema": schema,
        } } }),
        // Anthropic has only a strict mode, and no recursion in it.
        Provider::Anthropic if !strict || schema.to_string().contains("\"$ref\"") => return None,
        Provider::Anthropic => {
            json!({ "output_config": { "format": { "type": "json_schema", "schema": schema } } })
        }
        Provider::Gemini => json!({ "generationConfig": {
            "responseMimeType": "application/json", "responseJsonSchema": output.schema,
        } }),
        Provider::Ollama => json!({ "format": schema }),
    })
}

/// Asks for the schema in words.
pub(super) fn describing(output: &OutputFormat) -> String {
    format!("Give your final answer as JSON with this schema, and nothing else: {}", output.schema)
}

/// Forbids undeclared fields throughout, and says whether the result suits strict mode.
fn close(schema: &mut Json) -> bool {
    let Some(keywords) = schema.as_object_mut() else { return false };
    keywords.remove("title");
    let required = keywords.get("required").and_then(Json::as_array).map_or(0, Vec::len);
    let declared = keywords.get("properties").and_then(Json::as_object).map(|fields| fields.len());
    let typed = |name| keywords.get("type").is_some_and(|it| it.to_string().contains(name));
    let suits = keywords.keys().all(|keyword| STRICT_KEYWORDS.contains(&&**keyword))
        && ["type", "$ref", "anyOf"].iter().any(|keyword| keywords.contains_key(*keyword))
        && (!keywords.contains_key("$ref") || keywords.len() == 1)
        && (!typed("array") || keywords.contains_key("items"))
        && (!typed("object") || declared == Some(required))
        && keywords.get("additionalProperties").is_none_or(|extra| extra == false);
    if declared.is_some() {
        keywords.insert("additionalProperties".into(), false.into());
    }
    suits
        && keywords.iter_mut().all(|(keyword, value)| match (keyword.as_str(), value) {
            ("properties" | "$defs", Json::Object(schemas)) => schemas.values_mut().all(close),
            ("anyOf", Json::Array(schemas)) => schemas.iter_mut().all(close),
            ("items", schema) => close(schema),
            _ => true,
        })
}
