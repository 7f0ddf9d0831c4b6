//! Notes: text on the canvas that no run sees.

use serde_json::json;

use super::{EditError, Edited, Object, nodes, object_at};
use crate::model::note_key;
use crate::{Position, Size};

/// An id that no note of the graph has.
pub(super) fn free_id(notes: &Object) -> String {
    (notes.len() + 1..)
        .map(|n| n.to_string())
        .find(|id| !notes.contains_key(id))
        .unwrap_or_default()
}

pub(super) fn add(graph: &mut Object, text: &str, position: Position) -> Edited {
    let notes = object_at(graph, "notes")?;
    let id = free_id(notes);
    notes.insert(id.clone(), json!({ "text": text }));
    place(graph, &id, position)
}

pub(super) fn set(graph: &mut Object, id: &str, text: &str, size: Option<Size>) -> Edited {
    let note = object_at(find(graph, id)?, id)?;
    note.insert("text".into(), text.into());
    note.insert("size".into(), json!(size.map(|it| nodes::point(it.width, it.height))));
    Ok(())
}

pub(super) fn place(graph: &mut Object, id: &str, Position { x, y }: Position) -> Edited {
    find(graph, id)?;
    object_at(graph, "layout")?.insert(note_key(id), nodes::point(x, y));
    Ok(())
}

pub(super) fn delete(graph: &mut Object, id: &str) -> Edited {
    find(graph, id)?.shift_remove(id);
    object_at(graph, "layout")?.shift_remove(&note_key(id));
    Ok(())
}

/// All the notes, if this is one of them.
fn find<'a>(graph: &'a mut Object, id: &str) -> Edited<&'a mut Object> {
    let notes = Some(object_at(graph, "notes")?).filter(|notes| notes.contains_key(id));
    notes.ok_or_else(|| EditError::new(format!("there is no note `{id}`")))
}
