//! One use of the ledger: from looking a request up to recording its result.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;
use superstep_core::schema::Schema;
use superstep_core::{Error, Json, Payload, Result, Value};

use super::Ctx;
use super::control::{cancelled, until};
use crate::flow::{catching_async, timed_out};
use crate::journal::{CallKind, Effect, EffectOutcome, EffectRecord, Event, Kept};

pub(super) type Sender =
    Box<dyn Fn(Value, String) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

/// One use of the ledger.
pub(super) struct Use {
    pub(super) ctx: Ctx,
    pub(super) effect: Effect,
    /// Which of its work's effects this is.
    pub(super) slot: u32,
    /// What a result supplied by a person must fit.
    pub(super) result: Schema,
    pub(super) decode: fn(Value) -> Result<Value>,
    /// Whether the effect is the whole node, whose updates and notes are then part of its result.
    pub(super) is_node: bool,
    pub(super) send: Sender,
}

impl Use {
    pub(super) async fn run(self, mut request: Value) -> Result<Value> {
        let mut key = self.ctx.effect_key(self.slot);
        if self.effect == Effect::None {
            return self
                .ctx
                .recorded_call(CallKind::Read, request, |request| (self.send)(request, key))
                .await;
        }
        self.ctx.upstream_committed().await?;
        self.ctx.announce_effect()?;
        let mut wanted = request.seal()?;
        let this = Arc::new(self);
        let mut has_leave = false;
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
                return this.begin(fresh, request, has_leave).await;
            };
            let is_wanted = is_same(&record.request, &wanted)?;
            let result = match &record.outcome {
                EffectOutcome::Failed { .. } => {
                    return this
                        .begin(
                            EffectRecord { attempts: record.attempts, ..fresh },
                            request,
                            has_leave,
                        )
                        .await;
                }
                EffectOutcome::Done { result, kept, .. } => {
                    let is_further_on = !is_wanted && this.is_further_on(&key, &wanted).await?;
                    if is_further_on
                        || (!is_wanted && this.ask_about_conflict(&record, result, &wanted).await?)
                    {
                        (key, wanted) = this.next_line(&key, &wanted)?;
                        (request, has_leave) = (wanted.clone().into(), !is_further_on);
                        if this.slot == 0 {
                            this.ctx.0.pending.lock().new_key = Some(key.clone());
                        }
                        continue;
                    }
                    return this.reuse(fresh, result.clone(), kept.clone(), false);
                }
                EffectOutcome::Intended | EffectOutcome::Unknown { .. } => {
                    // One that must not repeat has a question of its own.
                    if this.effect != Effect::Once
                        && let Some(stand_in) = this.confirm(&record).await?
                    {
                        return this.stand_in(fresh, stand_in);
                    }
                    this.resolve(record).await?
                }
            };
            if is_wanted {
                return Ok(result);
            }
        }
    }

    /// Where a second request at this place goes. The request may quote its key, and a server would
    /// take the old one for a repeat.
    fn next_line(&self, key: &str, wanted: &Payload) -> Result<(String, Payload)> {
        let new_key = self.ctx.run().ledger.key(key);
        let wanted = Payload::from_text(wanted.as_str().replace(key, &new_key))?;
        Ok((new_key, wanted))
    }

    /// Whether somebody has already chosen to send this request as well.
    async fn is_further_on(&self, key: &str, wanted: &Payload) -> Result<bool> {
        let (mut key, mut wanted) = self.next_line(key, wanted)?;
        while let Some(record) = self.look_up(&key).await? {
            if is_same(&record.request, &wanted)? {
                return Ok(!matches!(record.outcome, EffectOutcome::Failed { .. }));
            }
            (key, wanted) = self.next_line(&key, &wanted)?;
        }
        Ok(false)
    }

    /// Sends a request that is known not to have been carried out.
    async fn begin(
        self: &Arc<Self>,
        record: EffectRecord,
        request: Value,
        has_leave: bool,
    ) -> Result<Value> {
        if !has_leave && let Some(stand_in) = self.confirm(&record).await? {
            return self.stand_in(record, stand_in);
        }
        self.fire(record, request, false).await
    }

    fn stand_in(&self, unsent: EffectRecord, result: Json) -> Result<Value> {
        self.reuse(unsent, (self.decode)(Value::new(result))?.seal()?, None, true)
    }

    fn reuse(
        &self,
        unsent: EffectRecord,
        result: Payload,
        kept: Option<Kept>,
        stand_in: bool,
    ) -> Result<Value> {
        let EffectRecord { address, key, request, .. } = unsent;
        kept.iter().for_each(|kept| self.ctx.restore(kept));
        self.ctx.commit(Event::Reused {
            address,
            key,
            request,
            result: result.clone(),
            kept,
            stand_in,
        })?;
        Ok(result.into())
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
        let sending = catching_async(async {
            match self.ctx.replayed_effect(&record, self.slot)? {
                Some(result) => Ok(result),
                None => (self.send)(request, record.key.clone()).await,
            }
        });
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
}

fn is_same(one: &Payload, other: &Payload) -> Result<bool> {
    Ok(one == other || one.parse::<Json>()? == other.parse::<Json>()?)
}
