use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use superstep_file::JsonText;

use super::view::Payload;

/// Larger values cross to the window only when they are opened.
const INLINE_BYTES: usize = 2048;
/// So do all that come after this much has been sent along, which keeps a long trace light.
const INLINE_BUDGET: usize = 1 << 20;
const PREVIEW_BYTES: usize = 160;

/// The values of a run, by key. They are shared with its journal, not copied.
#[derive(Default)]
pub(super) struct Values {
    all: Vec<superstep_core::Payload>,
    inlined: usize,
    /// The keys of values that were looked up rather than folded, by hash.
    looked_up: HashMap<u64, u32>,
    hasher: RandomState,
}

impl Values {
    pub(super) fn keep(&mut self, value: &superstep_core::Payload) -> Payload {
        self.all.push(value.clone());
        let view = view(self.all.len() as u32 - 1, value, self.inlined < INLINE_BUDGET);
        self.inlined += view.json.as_ref().map_or(0, |json| json.0.len());
        view
    }

    /// For a value that may be asked for any number of times.
    pub(super) fn keep_once(&mut self, value: &superstep_core::Payload) -> Payload {
        let key = self.looked_up.entry(self.hasher.hash_one(value.as_str())).or_insert(u32::MAX);
        if self.all.get(*key as usize) != Some(value) {
            *key = self.all.len() as u32;
            self.all.push(value.clone());
        }
        view(*key, value, true)
    }

    pub(super) fn get(&self, key: u32) -> Option<&superstep_core::Payload> {
        self.all.get(key as usize)
    }
}

fn view(key: u32, value: &superstep_core::Payload, may_inline: bool) -> Payload {
    let bytes = value.size();
    let json = (may_inline && bytes <= INLINE_BYTES).then(|| JsonText(value.as_str().to_owned()));
    Payload { key, json, preview: preview(&value.start(PREVIEW_BYTES + 4)), bytes }
}

/// The start of a JSON text, marked if there is more.
pub(super) fn preview(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    if shown.len() < text.len() { format!("{shown}…") } else { shown.to_owned() }
}
