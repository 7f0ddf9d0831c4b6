use superstep_file::JsonText;

use super::view::Payload;

/// Larger values cross to the window only when they are opened.
const INLINE_BYTES: usize = 2048;
const PREVIEW_BYTES: usize = 160;

/// The values of a run, by key. They are shared with its journal, not copied.
#[derive(Default)]
pub(super) struct Values(Vec<superstep_core::Payload>);

impl Values {
    pub(super) fn keep(&mut self, value: &superstep_core::Payload) -> Payload {
        let key = self.0.len() as u32;
        self.0.push(value.clone());
        let text = value.as_str();
        let shown = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
        Payload {
            key,
            json: (text.len() <= INLINE_BYTES).then(|| JsonText(text.to_owned())),
            preview: if shown.len() < text.len() {
                format!("{shown}…")
            } else {
                shown.to_owned()
            },
            bytes: text.len(),
        }
    }

    pub(super) fn get(&self, key: u32) -> Option<&superstep_core::Payload> {
        self.0.get(key as usize)
    }
}
