//! Writes at any place in a graph file.

use superstep_core::{DEEPEST_JSON, Json};

use super::{EditError, Edited, Object};

/// Sets or removes the value at `path`. Missing parents are made, and the index after the last appends.
pub(crate) fn set_at(graph: &mut Object, path: &[String], value: Option<Json>) -> Edited {
    if path.is_empty() || path.len() > DEEPEST_JSON {
        return Err(EditError::new("that is not a place in a graph file"));
    }
    let mut whole = Json::Object(std::mem::take(graph));
    let written = write(&mut whole, path, value);
    if let Json::Object(fields) = whole {
        *graph = fields;
    }
    written.ok_or_else(|| {
        EditError::new(format!("`{}` cannot be set; fix the file first", path.join(".")))
    })
}

fn write(parent: &mut Json, path: &[String], value: Option<Json>) -> Option<()> {
    let Some((key, rest)) = path.split_first() else {
        *parent = value?;
        return Some(());
    };
    if parent.is_null() && value.is_some() {
        *parent = if key == "0" { Json::Array(Vec::new()) } else { Object::new().into() };
    }
    let child = match (parent, &value) {
        (Json::Null, _) => return Some(()),
        (Json::Object(fields), None) if rest.is_empty() || !fields.contains_key(key) => {
            fields.shift_remove(key);
            return Some(());
        }
        (Json::Object(fields), _) => fields.entry(key).or_insert(Json::Null),
        (Json::Array(items), _) => {
            let index: usize = key.parse().ok()?;
            match value {
                None if rest.is_empty() => {
                    return (index < items.len()).then(|| drop(items.remove(index)));
                }
                Some(_) if index == items.len() => items.push(Json::Null),
                _ => {}
            }
            items.get_mut(index)?
        }
        _ => return None,
    };
    write(child, rest, value)
}
