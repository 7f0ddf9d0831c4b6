use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Mismatch, Schema};

/// Schemas by name, each read once: a large graph asks for the same few again and again.
#[derive(Clone, Debug, Default)]
pub(super) struct Memo(Arc<Mutex<HashMap<String, Schema>>>);

impl Memo {
    pub(super) fn get_or(
        &self,
        name: &str,
        read: impl FnOnce() -> Result<Schema, Mismatch>,
    ) -> Result<Schema, Mismatch> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(schema) = known.get(name) {
            return Ok(schema.clone());
        }
        let schema = read()?;
        known.insert(name.to_owned(), schema.clone());
        Ok(schema)
    }
}
