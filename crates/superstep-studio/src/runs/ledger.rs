//! Folds a journal's effect records into one line for each effect.

use std::collections::HashMap;

use superstep_graph::journal::{Effect, EffectOutcome, EffectRecord};

use super::paths::drawn;
use super::tracked::Tracked;
use super::values::Values;
use super::view::{EffectStatus, EffectView};

#[derive(Default)]
pub(super) struct Ledger {
    pub effects: Tracked<EffectView>,
    by_key: HashMap<String, u32>,
    in_flight: Vec<u32>,
}

impl Ledger {
    pub(super) fn record(&mut self, record: &EffectRecord, at: f64, values: &mut Values) {
        let (status, result, error) = match &record.outcome {
            EffectOutcome::Intended => (EffectStatus::Sent, None, None),
            EffectOutcome::Unknown { error } => (EffectStatus::Unknown, None, Some(error.clone())),
            EffectOutcome::Failed { error } => (EffectStatus::Failed, None, Some(error.clone())),
            EffectOutcome::Done { result, .. } => {
                (EffectStatus::Done, Some(values.keep(result)), None)
            }
        };
        let next = self.effects.next_id();
        let id = *self.by_key.entry(record.key.clone()).or_insert(next);
        let view = EffectView {
            id,
            node: drawn(&record.address),
            effect: if record.effect == Effect::Once { "once" } else { "idempotent" }.to_owned(),
            key: record.key.clone(),
            status,
            attempts: record.attempts,
            supplied: matches!(record.outcome, EffectOutcome::Done { supplied: true, .. }),
            at,
            request: values.keep(&record.request),
            result,
            error,
        };
        if id == next {
            self.effects.push(view);
        } else {
            *self.effects.edit(id) = view;
        }
        self.in_flight.retain(|other| *other != id);
        self.in_flight.extend((status == EffectStatus::Sent).then_some(id));
    }

    /// Once nothing is running, an effect with no result may or may not have happened.
    pub(super) fn abandon(&mut self) {
        for id in self.in_flight.drain(..) {
            self.effects.edit(id).status = EffectStatus::Unknown;
        }
    }
}
