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

    /// Changes each item that `is_due`.
    pub(super) fn edit_all(&mut self, is_due: impl Fn(&T) -> bool, edit: impl Fn(&mut T)) {
        for (id, item) in (0..).zip(&mut self.items).filter(|(_, item)| is_due(item)) {
            edit(item);
            self.changed.insert(id);
        }
    }

    pub(super) fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Takes up to `limit` of the changed items, earliest first.
    pub(super) fn take_changed(&mut self, limit: usize) -> Vec<T> {
        let changed = std::iter::from_fn(|| self.changed.pop_first()).take(limit);
        changed.map(|id| self.items[id as usize].clone()).collect()
    }
}
