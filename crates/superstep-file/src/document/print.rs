//! Lays JSON out for small diffs: a node, an edge or a position is a line of its own.

use superstep_core::Json;

const WIDTH: usize = 100;

/// Sections whose entries each take a line even when all would fit on one.
const LISTED: [&str; 7] = ["types", "nodes", "edges", "branches", "samples", "notes", "layout"];

/// JSON laid out as graph files are, with a line break at the end.
pub fn print_json(json: &Json) -> String {
    let mut out = String::new();
    expand(&mut out, json, 0);
    out + "\n"
}

/// Writes each part of an object or a list on a line of its own.
fn expand(out: &mut String, value: &Json, depth: usize) {
    let (open, close, parts): (_, _, Vec<(Option<&String>, &Json)>) = match value {
        Json::Object(map) if !map.is_empty() => {
            ('{', '}', map.iter().map(|(k, v)| (Some(k), v)).collect())
        }
        Json::Array(list) if !list.is_empty() => {
            ('[', ']', list.iter().map(|item| (None, item)).collect())
        }
        _ => return *out += &value.to_string(),
    };
    out.push(open);
    for (index, (key, part)) in parts.into_iter().enumerate() {
        *out += if index == 0 { "\n" } else { ",\n" };
        let line_start = out.len();
        *out += &"  ".repeat(depth + 1);
        if let Some(key) = key {
            write_key(out, key);
        }
        let value_start = out.len();
        let listed = depth == 0 && key.is_some_and(|key| LISTED.contains(&key.as_str()));
        if listed || inline(out, key, part, line_start + WIDTH - 1).is_none() {
            out.truncate(value_start);
            expand(out, part, depth + 1);
        }
    }
    *out += "\n";
    *out += &"  ".repeat(depth);
    out.push(close);
}

/// Writes a value on the current line, giving up once `out` is longer than `limit`.
fn inline(out: &mut String, key: Option<&String>, value: &Json, limit: usize) -> Option<()> {
    match value {
        Json::Object(map) if !map.is_empty() => {
            for (index, (key, part)) in map.iter().enumerate() {
                *out += if index == 0 { "{ " } else { ", " };
                write_key(out, key);
                inline(out, Some(key), part, limit)?;
            }
            *out += " }";
        }
        Json::Array(list) if !list.is_empty() => {
            if list[0].is_string() && key.is_some_and(|key| crate::kinds::is_long_text(key)) {
                return None;
            }
            for (index, item) in list.iter().enumerate() {
                *out += if index == 0 { "[" } else { ", " };
                inline(out, None, item, limit)?;
            }
            out.push(']');
        }
        _ => *out += &value.to_string(),
    }
    (out.len() <= limit).then_some(())
}

fn write_key(out: &mut String, key: &str) {
    *out += &Json::from(key).to_string();
    *out += ": ";
}
