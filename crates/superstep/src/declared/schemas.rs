use std::sync::OnceLock;

use superstep_core::schema::{Schema, Types};
use superstep_core::{Error, Result};

/// JSON Schemas by name, for a `static`. They hold what a struct cannot: constraints such as
/// `pattern`, and the exact description that a model or a form is given.
pub struct Schemas {
    text: &'static str,
    types: OnceLock<Result<Types>>,
}

impl Schemas {
    /// Takes a JSON object of schemas, which is read when one is first needed.
    pub const fn new(text: &'static str) -> Self {
        Self { text, types: OnceLock::new() }
    }

    /// The schema of a reference such as `integer`, `Order` or `Message[]`.
    pub fn get(&self, reference: &str) -> Result<Schema> {
        let types = self.types.get_or_init(|| Ok(Types::parse(self.text)?));
        Ok(types.as_ref().map_err(Error::clone)?.get(reference)?)
    }
}
