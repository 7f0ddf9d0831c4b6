//! The effect ledger: intent is synced before a call and the result after it, so that work which
//! changes the outside world is never repeated by accident.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use parking_lot::Mutex;
use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{Address, Data, Error, Result, Value};
use tokio::sync::OnceCell;
use uuid::Uuid;

use super::Ctx;
use super::sending::{Sender, Use};
use super::twins::Twins;
use crate::journal::{Effect, EffectRecord};

#[derive(Default)]
pub(super) struct Ledger {
    /// The run's random value, from which its keys derive.
    id: OnceLock<Uuid>,
    /// Stands in for the store in a run that has none.
    pub(super) records: Mutex<HashMap<String, EffectRecord>>,
    /// Effects being sent, by key. They outlive a node that is dropped meanwhile.
    pub(super) flights: Mutex<HashMap<String, (Address, Flight)>>,
    /// Whether any effect has needed a person, so that other runs need not look.
    pub(super) has_asked: AtomicBool,
    /// Read when the first question needs it, so that a thousand questions cost one reading.
    pub(super) twins: OnceCell<Twins>,
}

type Flight = Shared<BoxFuture<'static, Result<Value>>>;

impl Ledger {
    pub(super) fn new(id: Uuid) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub(super) fn key(&self, place: &str) -> String {
        Uuid::new_v5(self.id.get_or_init(Uuid::new_v4), place.as_bytes()).to_string()
    }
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

    pub(super) fn effect_key(&self, slot: u32) -> String {
        self.run().ledger.key(&format!("{slot} {}", self.address()))
    }
}
