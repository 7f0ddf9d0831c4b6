//! The studio's views as the command line gives them: as plain JSON, or as lines.

use serde::Serialize;
use serde_json::json;
use superstep_core::Json;
use superstep_studio::{Difference, JsonText, Payload, Timeline, Usage};

use crate::terminal::{PLAIN, STRONG, Text, pretty, shorten};

/// The fields in which views hold a user's JSON as text.
const JSON_TEXT: [&str; 7] =
    ["before", "after", "state", "state_schema", "schema", "value", "json"];

/// A view as JSON, with whole values where the window gets text or references.
pub(crate) fn plain(view: &impl Serialize, timeline: Option<&Timeline>) -> Json {
    let mut json = json!(view);
    expand(&mut json, timeline);
    json
}

fn expand(json: &mut Json, timeline: Option<&Timeline>) {
    let is_payload = json.get("preview").is_some() && json.get("bytes").is_some();
    if let Some(key) = json.get("key").and_then(Json::as_u64).filter(|_| is_payload) {
        *json = timeline.and_then(|run| run.value(key as u32)?.parse().ok()).unwrap_or_default();
    } else if let Json::Array(items) = json {
        items.iter_mut().for_each(|item| expand(item, timeline));
    } else if let Json::Object(fields) = json {
        // Null must go on meaning JSON's null, so a value that is absent is left out.
        fields.retain(|name, field| !(field.is_null() && JSON_TEXT.contains(&name.as_str())));
        for (name, field) in fields {
            match field.as_str().filter(|_| JSON_TEXT.contains(&name.as_str())) {
                Some(text) => *field = serde_json::from_str(text).unwrap_or_default(),
                None => expand(field, timeline),
            }
        }
    }
}

pub(crate) fn whole(payload: Option<&Payload>, timeline: &Timeline) -> Json {
    payload.and_then(|payload| timeline.value(payload.key)?.parse().ok()).unwrap_or_default()
}

/// A plain variant's name in JSON.
pub(crate) fn word(variant: impl Serialize) -> String {
    pretty(&json!(variant))
}

/// The start of a value that may be absent.
pub(crate) fn brief(value: Option<&JsonText>) -> String {
    value.map_or_else(|| "(absent)".to_owned(), |JsonText(text)| shorten(text))
}

pub(crate) fn difference_line(Difference { path, before, after }: &Difference) -> String {
    let place = if path.is_empty() { String::new() } else { path.join(".") + ": " };
    format!("{place}{} → {}", brief(before.as_ref()), brief(after.as_ref()))
}

pub(crate) fn usage_text(usage: &Usage) -> String {
    let tokens = format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens);
    match (usage.cost, usage.unpriced.join(", ")) {
        (None, _) => tokens,
        (Some(cost), unpriced) if unpriced.is_empty() => format!("{tokens}, cost {cost:.6}"),
        (Some(cost), unpriced) => format!("{tokens}, cost {cost:.6} without {unpriced}"),
    }
}

/// Prints a heading and its items, or nothing if there are none.
pub(crate) fn section(title: &str, items: impl IntoIterator<Item = String>) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            Text::of(STRONG, format_args!("\n{title}")).print();
        }
        Text::of(PLAIN, format_args!("  {}", item.replace('\n', "\n  "))).print();
    }
}
