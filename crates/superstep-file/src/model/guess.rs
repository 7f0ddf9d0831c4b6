//! Types that no port declares or enforces, but that are good enough to complete and spell by.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use superstep_core::Json;
use superstep_core::schema::Schema;

use super::{Graph, Node, Route};

/// A guess follows only so many expressions back.
pub(super) const FARTHEST: usize = 12;

#[derive(Default)]
pub(super) struct Guesses {
    state: OnceLock<Schema>,
    /// For each node that is given one node's whole output and nothing else, that node.
    sources: OnceLock<HashMap<String, Option<String>>>,
    /// The index in `sources` of each node's `expr`.
    expressions: OnceLock<HashMap<String, usize>>,
    outputs: Mutex<HashMap<String, Schema>>,
}

impl Graph {
    /// The fields of a state that has no type: those that it starts with, and those that are written.
    pub(crate) fn state_fields(&self) -> Vec<&str> {
        let initial =
            self.initial_state.iter().filter_map(Json::as_object).flat_map(|it| it.keys());
        let written =
            self.nodes.values().flat_map(|it| it.common.set.keys().chain(it.common.append.keys()));
        let fields = indexmap::IndexSet::<_>::from_iter(initial.chain(written).map(String::as_str));
        fields.into_iter().collect()
    }

    pub(super) fn guessed_state(&self) -> Schema {
        let any = Schema::any();
        let guess = || Schema::record(self.state_fields().into_iter().map(|it| (it, &any, false)));
        self.guesses.state.get_or_init(guess).clone()
    }

    pub(super) fn guessed_input(&self, node: &Node, reach: usize) -> Option<Schema> {
        let sources = self.guesses.sources.get_or_init(|| {
            let mut sources = HashMap::new();
            for link in self.links() {
                let is_whole =
                    link.carries_data && link.map.is_none() && link.route != Route::Error;
                let only = is_whole.then(|| link.from.to_owned());
                sources
                    .entry(link.to.to_owned())
                    .and_modify(|several| *several = None)
                    .or_insert(only);
            }
            sources
        });
        let common = &node.common;
        let is_plain =
            common.input_key.is_none() && common.constants.is_empty() && !node.is_inner();
        self.guessed_output(sources.get(&node.name)?.as_ref().filter(|_| is_plain)?, reach)
    }

    /// The type of a `transform`'s expression.
    pub(super) fn guessed_output(&self, name: &str, reach: usize) -> Option<Schema> {
        let expressions = self.guesses.expressions.get_or_init(|| {
            let is_body = |keys: &[String]| matches!(keys, [_, _, field] if field == "expr");
            let bodies = self.sources.iter().enumerate().filter(|(_, it)| is_body(it.place.keys()));
            bodies.map(|(index, source)| (source.owner.clone(), index)).collect()
        });
        let source = &self.sources[*expressions.get(name)?];
        let reach = reach.checked_sub(1).filter(|_| self.sent_by(name).is_any())?;
        if let Some(known) = self.guessed_outputs().get(name) {
            return Some(known.clone());
        }
        // A loop that comes back here finds nothing known.
        self.guessed_outputs().insert(name.to_owned(), Schema::any());
        let site = self.site(source.place.keys());
        let variables = |variable: &str| site.guessed(variable, &source.reads, reach);
        let schema = source.language.terms(&source.text, &variables).pop()?.schema;
        self.guessed_outputs().insert(name.to_owned(), schema.clone());
        Some(schema)
    }

    fn guessed_outputs(&self) -> MutexGuard<'_, HashMap<String, Schema>> {
        self.guesses.outputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
