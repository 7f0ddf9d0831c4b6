//! Asking for structured output.

use serde_json::json;
use superstep_core::{Json, OutputFormat};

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

/// The `response_format` field. It is strict only if that leaves the schema's meaning alone:
/// strict mode has no optional fields or maps, and forcing one would make the model invent values.
pub(super) fn response_format(output: &OutputFormat) -> Json {
    let mut closed = output.schema.clone();
    let strict = close(&mut closed);
    let schema = if strict { &closed } else { &output.schema };
    json!({
        "type": "json_schema",
        "json_schema": { "name": output.name, "strict": strict, "schema": schema },
    })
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
