use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;

use super::{Position, position};
use crate::model::fields::Note;
use crate::model::{Graph, note_key};

/// The extent of a note.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Size {
    /// Across.
    #[specta(type = Number)]
    pub width: f64,
    /// Down.
    #[specta(type = Number)]
    pub height: f64,
}

/// Text on the canvas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct OutlineNote {
    /// Names it in edits.
    pub id: String,
    /// What it says.
    pub text: String,
    /// Where it is drawn.
    pub position: Option<Position>,
    /// Its size, once it has been given one.
    pub size: Option<Size>,
}

pub(super) fn of(graph: &Graph) -> Vec<OutlineNote> {
    let describe = |(id, note): (&String, &Note)| OutlineNote {
        id: id.clone(),
        text: note.text.to_string(),
        position: position(graph, &note_key(id)),
        size: note.size.map(|[width, height]| Size { width, height }),
    };
    graph.notes.iter().map(describe).collect()
}
