//! Prints texts that stream side by side one after another, rather than a word of each in turn.

use crate::terminal::{FAINT, PLAIN, Text};

/// `K` tells the texts apart.
#[derive(Default)]
pub(crate) struct Floor<K> {
    /// The text on the open line.
    holder: Option<K>,
    waiting: Vec<Speech<K>>,
}

struct Speech<K> {
    key: K,
    label: String,
    unsaid: String,
    is_over: bool,
}

impl<K: PartialEq> Floor<K> {
    /// Prints more of a text, or keeps it while another has the line.
    pub(crate) fn say(&mut self, key: K, label: String, more: &str) {
        if self.holder.as_ref() == Some(&key) {
            return Text::of(PLAIN, more).print_part();
        }
        let earlier = self.waiting.iter().position(|it| it.key == key && !it.is_over);
        let at = earlier.unwrap_or_else(|| {
            self.waiting.push(Speech { key, label, unsaid: String::new(), is_over: false });
            self.waiting.len() - 1
        });
        self.waiting[at].unsaid += more;
        if self.holder.is_none() {
            let speech = self.waiting.remove(at);
            speech.text().print_part();
            self.holder = Some(speech.key);
        }
    }

    /// Takes note of the texts that have ended.
    pub(crate) fn settle(&mut self, is_over: impl Fn(&K) -> bool) {
        self.waiting.iter_mut().for_each(|speech| speech.is_over |= is_over(&speech.key));
        if self.holder.as_ref().is_none_or(is_over) {
            self.clear();
        }
    }

    /// Ends the open line, and prints the texts that ended meanwhile.
    pub(crate) fn clear(&mut self) {
        if self.holder.take().is_some() {
            Text::default().print();
        }
        self.waiting.extract_if(.., |it| it.is_over).for_each(|speech| speech.text().print());
    }
}

impl<K> Speech<K> {
    fn text(&self) -> Text {
        Text::of(FAINT, &self.label).and(PLAIN, &self.unsaid)
    }
}
