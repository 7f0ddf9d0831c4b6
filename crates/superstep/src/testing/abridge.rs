//! Each model request repeats the one before it from the same node. A file says so instead.

use serde_json::json;
use superstep_core::{Error, Json, Result};

/// Takes the place of a field, such as the tools, that has not changed.
const AS_BEFORE: &str = "<as before>";
/// `{"earlier": [from, to]}` takes the place of the messages at those positions, `to` excluded.
const EARLIER: &str = "earlier";

pub(super) fn abridge(request: &Json, before: &Json) -> Json {
    let Json::Object(fields) = request else { return request.clone() };
    let field = |(name, value): (&String, &Json)| {
        let short = match (name.as_str(), value, before.get(name)) {
            ("messages", Json::Array(now), Some(Json::Array(before))) => messages(now, before),
            (_, _, Some(before)) if before == value => AS_BEFORE.into(),
            _ => value.clone(),
        };
        (name.clone(), short)
    };
    fields.iter().map(field).collect()
}

fn messages(now: &[Json], before: &[Json]) -> Json {
    let (mut short, mut from) = (Vec::new(), 0);
    while let Some(message) = now.get(from) {
        let same =
            now.iter().zip(before).skip(from).take_while(|(now, before)| now == before).count();
        short.push(if same == 0 {
            message.clone()
        } else {
            json!({ EARLIER: [from, from + same] })
        });
        from += same.max(1);
    }
    short.into()
}

/// Undoes [`abridge`].
pub(super) fn expand(request: &Json, before: &Json) -> Result<Json> {
    let Json::Object(fields) = request else { return Ok(request.clone()) };
    let missing =
        || Error::refused("a request refers to a part of the one before it that is not there");
    let field = |(name, value): (&String, &Json)| {
        let whole = match (name.as_str(), value) {
            ("messages", Json::Array(short)) => {
                let mut whole = Vec::new();
                for message in short {
                    let Some(range) = message.get(EARLIER) else {
                        whole.push(message.clone());
                        continue;
                    };
                    let [from, to]: [usize; 2] = serde_json::from_value(range.clone())?;
                    whole.extend_from_slice(
                        before[name]
                            .as_array()
                            .and_then(|it| it.get(from..to))
                            .ok_or_else(missing)?,
                    );
                }
                whole.into()
            }
            _ if value == AS_BEFORE => before.get(name).ok_or_else(missing)?.clone(),
            _ => value.clone(),
        };
        Ok((name.clone(), whole))
    };
    fields.iter().map(field).collect()
}
