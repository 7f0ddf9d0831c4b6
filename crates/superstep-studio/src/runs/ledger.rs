//! Folds a journal's effect records into one line for each effect.

use std::collections::HashMap;

use superstep_core::Payload;
use superstep_graph::journal::{Effect, EffectOutcome, EffectRecord};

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
    pub(super) fn record(
        &mut self,
        record: &EffectRecord,
        (node, items): (String, Vec<u32>),
        at: f64,
        values: &mut Values,
    ) {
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
            node,
            items,
            effect: if record.effect == Effect::Once { "once" } else { "idempotent" }.to_owned(),
            key: record.key.clone(),
            status,
            attempts: record.attempts,
            supplied: matches!(record.outcome, EffectOutcome::Done { supplied: true, .. }),
            reused: false,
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

    /// Lists an effect that gave a result without firing, unless this run fired it earlier.
    pub(super) fn reuse(
        &mut self,
        key: &str,
        (node, items): (String, Vec<u32>),
        [request, result]: [&Payload; 2],
        supplied: bool,
        at: f64,
        values: &mut Values,
    ) {
        let id = self.effects.next_id();
        if *self.by_key.entry(key.to_owned()).or_insert(id) == id {
            self.effects.push(EffectView {
                id,
                node,
                items,
                effect: String::new(),
                key: key.to_owned(),
                status: EffectStatus::Done,
                attempts: 0,
                supplied,
                reused: !supplied,
                at,
                request: values.keep(request),
                result: Some(values.keep(result)),
                error: None,
            });
        }
    }

    /// Once nothing is running, an effect with no result may or may not have happened.
    pub(super) fn abandon(&mut self) {
        for id in self.in_flight.drain(..) {
            self.effects.edit(id).status = EffectStatus::Unknown;
        }
    }
}
