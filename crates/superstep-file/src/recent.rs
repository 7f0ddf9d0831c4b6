//! Remembers work between one edit and the next, which leaves nearly all of a graph's code as it was.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

/// Enough for the largest graphs that are drawn by hand, several times over.
const GENERATION: usize = 10_000;

/// A map that forgets what has not been asked for lately.
pub(crate) struct Recent<K, V>(Mutex<Option<[HashMap<K, V>; 2]>>);

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.with(|[new, old]| {
            new.get(key).cloned().or_else(|| {
                let (key, value) = old.remove_entry(key)?;
                Some(new.entry(key).or_insert(value).clone())
            })
        })
    }

    pub(crate) fn put(&self, key: K, value: V) {
        self.with(|[new, old]| {
            if new.len() >= GENERATION {
                *old = std::mem::take(new);
            }
            new.insert(key, value);
        });
    }

    pub(crate) fn get_or(&self, key: K, work: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = work();
            self.put(key, value.clone());
            value
        })
    }

    fn with<T>(&self, access: impl FnOnce(&mut [HashMap<K, V>; 2]) -> T) -> T {
        access(self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default())
    }
}
