use std::collections::BTreeSet;

/// A list that knows which of its items have changed since they were last taken.
pub(super) struct Tracked<T> {
    items: Vec<T>,
    changed: BTreeSet<u32>,
}

impl<T> Default for Tracked<T> {
    fn default() -> Self {
        Self { items: Vec::new(), changed: BTreeSet::new() }
    }
}

impl<T: Clone> Tracked<T> {
    /// The id that the next item will have.
    pub(super) fn next_id(&self) -> u32 {
        self.items.len() as u32
    }

    pub(super) fn push(&mut self, item: T) {
        self.changed.insert(self.next_id());
        self.items.push(item);
    }

    pub(super) fn items(&self) -> &[T] {
        &self.items
    }

    pub(super) fn get(&self, id: u32) -> &T {
        &self.items[id as usize]
    }

    pub(super) fn edit(&mut self, id: u32) -> &mut T {
        self.changed.insert(id);
        &mut self.items[id as usize]
    }

    pub(super) fn mark_all_changed(&mut self) {
        self.changed = (0..self.next_id()).collect();
    }

    pub(super) fn take_changed(&mut self) -> Vec<T> {
        let changed = std::mem::take(&mut self.changed);
        changed.into_iter().map(|id| self.get(id).clone()).collect()
    }
}
