//! Finds the parts of a type that JSON Schema would ignore, so that a typo does not lift a limit.

use superstep_core::Json;
use superstep_core::schema::did_you_mean;

use crate::place::{Findings, Place};

/// The keywords that hold a schema or a list of them, those that hold schemas by name, and the rest.
const NESTING: &str = "additionalItems additionalProperties allOf anyOf contains contentSchema else if \
    items not oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties";
const NAMING: &str = "$defs definitions dependentSchemas patternProperties properties";
const OTHERS: &str = "const contentEncoding contentMediaType default dependencies dependentRequired \
    deprecated description discriminator enum examples exclusiveMaximum exclusiveMinimum format \
    maxContains maxItems maxLength maxProperties maximum minContains minItems minLength \
    minProperties minimum multipleOf pattern readOnly required title type uniqueItems writeOnly";

/// With one of these, a record may have fields beyond its `properties`.
const OPENING: &str = "$ref additionalProperties allOf anyOf oneOf patternProperties";

pub(super) fn check(schema: &Json, place: &Place, findings: &mut Findings) {
    if let Json::Array(list) = schema {
        return list.iter().enumerate().for_each(|(n, item)| check(item, &place.at(n), findings));
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let is_in = |list: &str| list.split(' ').any(|known| known == keyword);
        let place = place.at(keyword);
        if is_in(NESTING) {
            check(value, &place, findings);
        } else if is_in(NAMING) {
            let named = value.as_object().into_iter().flatten();
            named.for_each(|(name, inner)| check(inner, &place.at(name), findings));
        } else if !is_in(OTHERS) && !keyword.starts_with('$') && !keyword.starts_with("x-") {
            let hint = did_you_mean(keyword, [NESTING, NAMING, OTHERS].join(" ").split(' '));
            findings.warning(place, format!("unknown keyword, so it is ignored{hint}"));
        }
    }
    let is_closed =
        OPENING.split(' ').all(|keyword| schema[keyword].is_null() || schema[keyword] == false);
    let Some(fields) = schema["properties"].as_object().filter(|_| is_closed) else { return };
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    for name in required.filter(|name| !fields.contains_key(*name)) {
        let hint = did_you_mean(name, fields.keys());
        findings.warning(place.at("required"), format!("`{name}` is not in `properties`{hint}"));
    }
}
