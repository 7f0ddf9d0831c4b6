//! The effect ledger: intent is synced before a call and the result after it, so that work which
//! changes the outside world is never repeated by accident.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Address, Data, Error, Json, Payload, Reason, Result, Value};
use uuid::Uuid;

use super::Ctx;
use super::control::{cancelled, until};
use crate::flow::{catching_async, timed_out};
use crate::journal::{Effect, EffectOutcome, EffectRecord, Event};

#[derive(Default)]
pub(super) struct Ledger {
    /// The run's random value, from which its keys derive.
    id: OnceLock<Uuid>,
    /// Stands in for the store in a run that has none.
    records: Mutex<HashMap<String, EffectRecord>>,
    /// Effects being sent, by key. They outlive a node that is dropped meanwhile.
    flights: Mutex<HashMap<String, (Address, Flight)>>,
    /// Whether any effect has needed a person, so that other runs need not look.
    has_asked: AtomicBool,
}

type Flight = Shared<BoxFuture<'static, Result<Value>>>;
type Sender = Box<dyn Fn(Value, String) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

impl Ledger {
    pub(super) fn new(id: Uuid) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    fn key(&self, place: &str) -> String {
        Uuid::new_v5(self.id.get_or_init(Uuid::new_v4), place.as_bytes()).to_string()
    }
}

/// One use of the ledger.
struct Use {
    ctx: Ctx,
    effect: Effect,
    /// Which of its work's effects this is.
    slot: u32,
    /// What a result supplied by a person must fit.
    result: Schema,
    decode: fn(Value) -> Result<Value>,
    /// Whether the effect is the whole node, whose updates and notes are then part of its result.
    is_node: bool,
    send: Sender,
}

impl Ctx {
    /// The key of this visit's first effect. It is the same on every attempt and after a resume,
    /// and differs between runs, nodes, visits and tool calls.
    pub fn idempotency_key(&self) -> String {
        self.0.pending.lock().new_key.clone().unwrap_or_else(|| self.effect_key(0))
    }

    /// Calls `send(request, idempotency key)` through the ledger.
    ///
    /// A finished effect gives its recorded result and never fires again. An error leaves the
    /// outcome unknown unless it is marked [`definite`](Error::definite); see [`Effect`] for what
    /// happens then. `send` must act on the request it is given, which may be a stored one.
    pub async fn effect<Q: Data, R: Data + JsonSchema, Fut>(
        &self,
        effect: Effect,
        request: Q,
        send: impl Fn(Q, String) -> Fut + Send + Sync + 'static,
    ) -> Result<R>
    where
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        self.effect_with(effect, Schema::of::<R>(), request, send).await
    }

    /// As [`effect`](Self::effect), with the schema that a result supplied by a person must fit.
    pub async fn effect_with<Q: Data, R: Data, Fut>(
        &self,
        effect: Effect,
        result: Schema,
        request: Q,
        send: impl Fn(Q, String) -> Fut + Send + Sync + 'static,
    ) -> Result<R>
    where
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        let send: Sender = Box::new(move |request, key| {
            let sent = request.take().map(|request| send(request, key));
            async { sent.map_err(Error::definite)?.await.map(Value::new) }.boxed()
        });
        self.use_ledger::<R>(effect, result, false, send).run(Value::new(request)).await?.take()
    }

    pub(crate) async fn as_effect<R: Data, Fut>(
        &self,
        effect: Effect,
        result: Schema,
        input: Value,
        body: impl Fn(Value, Self) -> Fut + Send + Sync + 'static,
    ) -> Result<Value>
    where
        Fut: Future<Output = Result<Value>> + Send + 'static,
    {
        let ctx = self.clone();
        let send: Sender = Box::new(move |input, _| body(input, ctx.clone()).boxed());
        self.use_ledger::<R>(effect, result, true, send).run(input).await
    }

    /// Puts the ledger's question about an unknown outcome to a person, for work that keeps its own
    /// account of one. `None` means "send it again", and `Some` is the result that they supplied.
    pub fn ask_about_unknown(
        &self,
        request: Json,
        why: &str,
        result: &Schema,
    ) -> Result<Option<Json>> {
        self.ask_about_doubt(u32::MAX, json!({ "request": request, "error": why }), result)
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

    /// Whether an effect in this work or inside it has happened, or may have, in any attempt.
    /// If so, doing the work over at another address would repeat it under a new key.
    pub fn has_acted(&self) -> bool {
        let (run, address) = (self.run(), self.address());
        let acted = |record: &EffectRecord| {
            address.contains(&record.address) && record.outcome.may_have_happened()
        };
        match &run.recorder {
            Some(recorder) => recorder.read(|checkpoint| checkpoint.has_acted(address)),
            None => run.ledger.records.lock().values().any(acted),
        }
    }

    /// Whether an effect somewhere in the run is waiting for a person.
    pub(super) fn may_owe_a_question(&self) -> bool {
        self.run().ledger.has_asked.load(Ordering::Relaxed)
    }

    /// Waits for the effects in flight inside this work, and gives the interrupts that they end in.
    pub(super) async fn land_effects(&self) -> Option<Error> {
        let flights: Vec<Flight> = {
            let flights = self.run().ledger.flights.lock();
            let inside = flights.values().filter(|(address, _)| self.address().contains(address));
            inside.map(|(_, flight)| flight.clone()).collect()
        };
        Error::combine(
            join_all(flights).await.into_iter().filter_map(Result::err).filter(Error::is_interrupt),
        )
    }

    fn use_ledger<R: Data>(
        &self,
        effect: Effect,
        result: Schema,
        is_node: bool,
        send: Sender,
    ) -> Use {
        let mut pending = self.0.pending.lock();
        pending.effects += 1;
        let decode = |result: Value| result.into_shared::<R>().map(Value::from);
        Use { ctx: self.clone(), effect, slot: pending.effects - 1, result, decode, is_node, send }
    }

    fn effect_key(&self, slot: u32) -> String {
        self.run().ledger.key(&format!("{slot} {}", self.address()))
    }
}

impl Use {
    async fn run(self, mut request: Value) -> Result<Value> {
        let mut key = self.ctx.effect_key(self.slot);
        if self.effect == Effect::None {
            return (self.send)(request, key).await;
        }
        self.ctx.upstream_committed().await?;
        self.ctx.announce_effect()?;
        let mut wanted = request.seal()?;
        let this = Arc::new(self);
        // Each turn moves the ledger's line on, until it holds the result of the request wanted.
        loop {
            let fresh = EffectRecord {
                key: key.clone(),
                address: this.ctx.address().clone(),
                effect: this.effect,
                request: wanted.clone(),
                attempts: 0,
                outcome: EffectOutcome::Intended,
            };
            let Some(record) = this.look_up(&key).await? else {
                return this.fire(fresh, request, false).await;
            };
            let is_wanted = record.request == wanted
                || record.request.parse::<Json>()? == wanted.parse::<Json>()?;
            let result = match &record.outcome {
                EffectOutcome::Failed { .. } => {
                    return this
                        .fire(EffectRecord { attempts: record.attempts, ..fresh }, request, false)
                        .await;
                }
                EffectOutcome::Done { result, kept, .. } => {
                    if !is_wanted && this.ask_about_conflict(&record, result, &wanted)? {
                        // The request may quote its key, and a server would take the old one for a repeat.
                        let new_key = this.ctx.run().ledger.key(&key);
                        wanted = Payload::from_text(wanted.as_str().replace(&key, &new_key))?;
                        (request, key) = (wanted.clone().into(), new_key);
                        if this.slot == 0 {
                            this.ctx.0.pending.lock().new_key = Some(key.clone());
                        }
                        continue;
                    }
                    kept.iter().for_each(|kept| this.ctx.restore(kept));
                    this.ctx.commit(Event::Reused { address: this.ctx.address().clone(), key })?;
                    return Ok(result.clone().into());
                }
                EffectOutcome::Intended | EffectOutcome::Unknown { .. } => {
                    this.resolve(record).await?
                }
            };
            if is_wanted {
                return Ok(result);
            }
        }
    }

    /// Settles an unknown outcome, always with the stored request.
    async fn resolve(self: &Arc<Self>, record: EffectRecord) -> Result<Value> {
        if self.effect == Effect::Once
            && let Some(supplied) = self.ask_about_unknown(&record)?
        {
            let mut result = (self.decode)(Value::new(supplied))?;
            let outcome =
                EffectOutcome::Done { result: result.seal()?, supplied: true, kept: None };
            self.store(EffectRecord { outcome, ..record }).await?;
            return Ok(result);
        }
        let request = record.request.clone().into();
        self.fire(record, request, true).await
    }

    async fn fire(
        self: &Arc<Self>,
        record: EffectRecord,
        request: Value,
        in_doubt: bool,
    ) -> Result<Value> {
        let (this, key, run) = (Arc::clone(self), record.key.clone(), self.ctx.run());
        let flight =
            run.tasks().tracker.spawn(async move { this.fly(record, request, in_doubt).await });
        let flight =
            flight.map(|joined| joined.unwrap_or_else(|_| Err(cancelled()))).boxed().shared();
        run.ledger.flights.lock().insert(key.clone(), (self.ctx.address().clone(), flight.clone()));
        let result = flight.await;
        // An interrupt stays listed, in case this node's time runs out before it is passed up.
        if !result.as_ref().is_err_and(Error::is_interrupt) {
            run.ledger.flights.lock().remove(&key);
        }
        result
    }

    async fn fly(&self, mut record: EffectRecord, request: Value, in_doubt: bool) -> Result<Value> {
        record.attempts += 1;
        record.outcome = EffectOutcome::Intended;
        self.store(record.clone()).await?;
        let sending = catching_async(async { (self.send)(request, record.key.clone()).await });
        let sending = self
            .ctx
            .run()
            .tasks()
            .cancelled
            .run_until_cancelled(until(self.ctx.0.deadline, sending));
        let sent =
            sending.await.map_or(Err(cancelled()), |sent| sent.unwrap_or_else(|| Err(timed_out())));
        let (outcome, result) = match sent.and_then(|mut result| Ok((result.seal()?, result))) {
            Ok((payload, result)) => {
                let kept = self.is_node.then(|| self.ctx.kept()).transpose()?;
                (EffectOutcome::Done { result: payload, supplied: false, kept }, Ok(result))
            }
            // A second attempt that surely failed says nothing about a first that may have worked.
            Err(error) if error.is_definite() && !in_doubt => {
                (EffectOutcome::Failed { error: error.message().to_owned() }, Err(error))
            }
            Err(error) => (
                EffectOutcome::Unknown { error: error.message().to_owned() },
                Err(error.in_doubt()),
            ),
        };
        record.outcome = outcome;
        self.store(record.clone()).await?;
        if self.effect == Effect::Once && matches!(record.outcome, EffectOutcome::Unknown { .. }) {
            self.ctx.run().ledger.has_asked.store(true, Ordering::Relaxed);
            self.ask_about_unknown(&record)?;
        }
        result
    }

    async fn look_up(&self, key: &str) -> Result<Option<EffectRecord>> {
        let run = self.ctx.run();
        let earlier = run.ledger.flights.lock().remove(key);
        if let Some((_, flight)) = earlier {
            // Whatever it ends in goes into the ledger, which is read next.
            let _ = flight.await;
        }
        match &run.recorder {
            Some(recorder) => recorder.claim()?.effect(key).await,
            None => Ok(run.ledger.records.lock().get(key).cloned()),
        }
    }

    async fn store(&self, record: EffectRecord) -> Result<()> {
        let run = self.ctx.run();
        let Some(recorder) = &run.recorder else {
            run.ledger.records.lock().insert(record.key.clone(), record);
            return Ok(());
        };
        recorder.write(Event::Effect(record))?;
        recorder.claim()?.sync().await
    }

    /// The attempt count is part of what is shown, so one answer allows one more attempt.
    fn ask_about_unknown(&self, record: &EffectRecord) -> Result<Option<Json>> {
        let error = match &record.outcome {
            EffectOutcome::Unknown { error } => error,
            _ => "the run stopped while it was being sent",
        };
        let request = record.request.parse::<Json>()?;
        let facts = json!({ "request": request, "idempotency_key": record.key, "attempts": record.attempts, "error": error });
        self.ctx.ask_about_doubt(self.slot, facts, &self.result)
    }

    /// Whether to send the new request too. The slot differs by key, as there may be several.
    fn ask_about_conflict(
        &self,
        record: &EffectRecord,
        result: &Payload,
        wanted: &Payload,
    ) -> Result<bool> {
        let schema = choice([("reuse", None), ("send", None)])?;
        let info = json!({
            "question": "A different request was already carried out here. Reuse its result, or send the new one as well?",
            "done": record.request.parse::<Json>()?,
            "result": result.parse::<Json>()?,
            "request": wanted.parse::<Json>()?,
            "schema": schema,
        });
        let slot = record.key.parse::<Uuid>()?.as_fields().0;
        Ok(self.ctx.request_in(slot, Reason::Conflict, info, &schema)?["action"] == "send")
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
