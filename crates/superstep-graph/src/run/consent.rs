//! The questions that the ledger puts to a person.

use std::sync::atomic::Ordering;

use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Payload, Reason, Result};
use uuid::Uuid;

use super::Ctx;
use super::sending::Use;
use super::twins::DONE_ELSEWHERE;
use crate::journal::{EffectOutcome, EffectRecord, Event, OWN_DOUBT};

impl Ctx {
    /// Makes the run ask before it fires any effect from now on, resumes included.
    /// A node calls this when what it gives is only a stand-in.
    pub fn confirm_effects(&self) -> Result<()> {
        let run = self.run();
        match (run.is_guarded.swap(true, Ordering::SeqCst), &run.recorder) {
            (false, Some(recorder)) => recorder.write(Event::Guarded),
            _ => Ok(()),
        }
    }

    /// Puts the ledger's question about an unknown outcome to a person, for work that keeps its own
    /// account of one. `None` means "send it again", and `Some` is the result that they supplied.
    pub fn ask_about_unknown(
        &self,
        request: Json,
        why: &str,
        result: &Schema,
    ) -> Result<Option<Json>> {
        self.ask_about_doubt(OWN_DOUBT, json!({ "request": request, "error": why }), result)
    }

    fn ask_about_doubt(&self, slot: u32, mut info: Json, result: &Schema) -> Result<Option<Json>> {
        let schema = choice([("send", None), ("supply", Some(result))])?;
        info["question"] =
            "This may or may not have happened. Check, then send it again or supply its result."
                .into();
        info["schema"] = schema.json().clone();
        let mut answer = self.request_in(slot, Reason::UnknownOutcome, info, &schema)?;
        Ok((answer["action"] == "supply").then(|| answer["result"].take()))
    }
}

impl Use {
    /// The attempt count is part of what is shown, so one answer allows one more attempt.
    pub(super) fn ask_about_unknown(&self, record: &EffectRecord) -> Result<Option<Json>> {
        let error = match &record.outcome {
            EffectOutcome::Unknown { error } => error,
            _ => "the run stopped while it was being sent",
        };
        let request = record.request.parse::<Json>()?;
        let facts = json!({ "request": request, "idempotency_key": record.key, "attempts": record.attempts, "error": error });
        self.ctx.ask_about_doubt(self.slot, facts, &self.result)
    }

    /// Whether to send the new request too. The slot differs by key, as there may be several.
    pub(super) async fn ask_about_conflict(
        &self,
        record: &EffectRecord,
        result: &Payload,
        wanted: &Payload,
    ) -> Result<bool> {
        let schema = choice([("reuse", None), ("send", None)])?;
        let slot = record.key.parse::<Uuid>()?.as_fields().0;
        let mut info = json!({
            "question": "A different request was already carried out here. Reuse its result, or send the new one as well?",
            "done": record.request.parse::<Json>()?,
            "result": result.parse::<Json>()?,
            "request": wanted.parse::<Json>()?,
            "schema": schema,
        });
        if let Some(twin) = self.twin((Reason::Conflict, slot), wanted, &record.key).await? {
            info["question"] = "A different request was already carried out here, and the new one at another place. Reuse the result from here, or send the new one a second time?".into();
            info[DONE_ELSEWHERE] = json!(twin);
        }
        Ok(self.ctx.request_in(slot, Reason::Conflict, info, &schema)?["action"] == "send")
    }

    /// In a guarded run, asks whether to send. `Some` is a result to go on with instead.
    pub(super) async fn confirm(&self, unsent: &EffectRecord) -> Result<Option<Json>> {
        if !self.ctx.run().is_guarded.load(Ordering::SeqCst) || self.ctx.replays_effects() {
            return Ok(None);
        }
        let twin = self.twin((Reason::Confirm, self.slot), &unsent.request, &unsent.key).await?;
        let (question, schema) = match twin {
            Some(_) => (
                "The same request was already carried out, at another place. Reuse its result, or send it a second time?",
                choice([("reuse", None), ("send", None)])?,
            ),
            None => (
                "This run is an experiment, and this request would really be carried out. Send it, or supply a stand-in result?",
                choice([("send", None), ("supply", Some(&self.result))])?,
            ),
        };
        let mut info = json!({
            "question": question,
            "request": unsent.request.parse::<Json>()?,
            "effect": self.effect,
            "schema": schema,
        });
        if let Some(twin) = &twin {
            info[DONE_ELSEWHERE] = json!(twin);
        }
        let mut answer = self.ctx.request_in(self.slot, Reason::Confirm, info, &schema)?;
        let is_held = answer["action"] != "send";
        let instead = || twin.map_or_else(|| answer["result"].take(), |twin| twin.result);
        Ok(is_held.then(instead))
    }
}

/// The schema of `{"action": …}`, where some actions also take a `result`.
fn choice(actions: [(&str, Option<&Schema>); 2]) -> Result<Schema> {
    let mut definitions = serde_json::Map::new();
    let variants = actions.map(|(action, result)| {
        let mut variant =
            json!({ "type": "object", "properties": { "action": { "const": action } }, "required": ["action"] });
        if let Some(result) = result {
            let mut result = result.json().clone();
            if let Some(Json::Object(nested)) = result.as_object_mut().and_then(|root| root.remove("$defs")) {
                definitions = nested;
            }
            variant["properties"]["result"] = result;
            variant["required"] = json!(["action", "result"]);
        }
        variant
    });
    Ok(Schema::with_definitions(json!({ "oneOf": variants }), &definitions)?)
}
