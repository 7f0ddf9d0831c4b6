//! Interrupts that nodes raise. A node runs again from the top when its run is resumed.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Address, Data, Enclosing, Error, Interrupt, Json, Reason, Result, Value};

use super::{Ctx, new_run_id};
use crate::journal::Raised;

/// A question for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    text: String,
    default: Option<Json>,
}

impl Question {
    /// A question with an empty form.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), default: None }
    }

    /// Fills the form in beforehand. The person must still answer.
    #[must_use]
    pub fn default(self, default: impl Into<Json>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

impl<T: Into<String>> From<T> for Question {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

/// What a node learns when it runs again after its own [`Ctx::interrupt`].
#[derive(Clone, Debug)]
pub struct Resumed {
    /// Whether the resume named this interrupt, or one inside this work.
    pub targeted: bool,
    saved: Json,
    data: Json,
}

impl Resumed {
    /// What the node saved when it interrupted.
    pub fn saved<T: Data>(&self) -> Result<T> {
        Value::new(self.saved.clone()).take()
    }

    /// The data that the resume sent to this interrupt, if any.
    pub fn data<T: Data>(&self) -> Result<Option<T>> {
        Value::new(self.data.clone()).take()
    }
}

impl Ctx {
    /// Asks a person. The first time, this is an error that interrupts the run: pass it on with `?`.
    /// When the run is resumed with an answer, the node runs again and this returns the answer.
    ///
    /// An answer is bound to the question shown. If the question comes out differently, say after
    /// an edit to the state, it is asked again.
    pub fn ask<A: Data + JsonSchema>(&self, question: impl Into<Question>) -> Result<A> {
        Value::new(self.ask_with(question, &Schema::of::<A>())?).take()
    }

    /// As [`ask`](Self::ask), for an answer whose schema is only known at run time.
    pub fn ask_with(&self, question: impl Into<Question>, schema: &Schema) -> Result<Json> {
        let Question { text, default } = question.into();
        let info = json!({ "question": text, "schema": schema, "default": default });
        self.request(Reason::Question, info, schema)
    }

    /// As [`ask_with`](Self::ask_with), showing any `info`.
    pub fn request(&self, reason: Reason, info: Json, answer: &Schema) -> Result<Json> {
        let slot = {
            let mut pending = self.0.pending.lock();
            pending.questions += 1;
            pending.questions
        };
        self.request_in(slot, reason, info, answer)
    }

    /// An error that interrupts the run and shows `info`. Unlike a question, it does not hold the
    /// node back: on resume the node decides from [`resumed`](Self::resumed) whether to go on.
    pub fn interrupt(&self, info: impl Serialize) -> Error {
        self.interrupt_saving(info, ())
    }

    /// As [`interrupt`](Self::interrupt), saving a value for the node to read on resume.
    pub fn interrupt_saving(&self, info: impl Serialize, saved: impl Serialize) -> Error {
        let raise = || {
            let mut interrupt = self.raise(0, Reason::Custom, serde_json::to_value(info)?, None);
            interrupt.saved = Some(serde_json::to_value(saved)?);
            Ok(Error::interrupted(vec![interrupt]))
        };
        raise().unwrap_or_else(|error| error)
    }

    /// Adds this work's own info and saved value to interrupts from inside it.
    /// Only those inside can be answered. Any other error is passed on as it is.
    pub fn interrupt_around(
        &self,
        mut inner: Error,
        info: impl Serialize,
        saved: impl Serialize,
    ) -> Error {
        let (info, saved) = match (serde_json::to_value(info), serde_json::to_value(saved)) {
            (Ok(info), Ok(saved)) => (info, saved),
            (Err(error), _) | (_, Err(error)) => return error.into(),
        };
        let around = Enclosing { address: self.address().clone(), info, saved };
        for interrupt in inner.interrupts_mut() {
            // One that was parked still has what this work added last time.
            interrupt.enclosing.retain(|earlier| earlier.address != around.address);
            interrupt.enclosing.push(around.clone());
        }
        inner
    }

    /// `Some` if this visit, or anything inside it, was interrupted before.
    pub fn resumed(&self) -> Option<Resumed> {
        self.0.pending.lock().uses += 1;
        let address = self.address();
        self.run().recorder.as_ref()?.read(|checkpoint| {
            let inside: Vec<&Raised> = checkpoint
                .raised()
                .filter(|raised| address.contains(&raised.interrupt.address))
                .collect();
            let own = checkpoint.raised_at(address, Reason::Custom, 0);
            let mut around = inside.iter().flat_map(|raised| &raised.interrupt.enclosing);
            let saved = own.and_then(|own| own.interrupt.saved.as_ref());
            let saved = saved.or_else(|| {
                around.find(|around| around.address == *address).map(|around| &around.saved)
            });
            (!inside.is_empty()).then(|| Resumed {
                targeted: inside.iter().any(|raised| raised.answer.is_some()),
                saved: saved.cloned().unwrap_or_default(),
                data: own.and_then(|own| own.answer.as_ref()?.parse().ok()).unwrap_or_default(),
            })
        })
    }

    pub(super) fn request_in(
        &self,
        slot: u32,
        reason: Reason,
        info: Json,
        schema: &Schema,
    ) -> Result<Json> {
        match self.raised(reason, slot) {
            Some(Raised { interrupt, answer: Some(answer) }) if interrupt.info == info => {
                answer.parse()
            }
            _ => Err(Error::interrupted(vec![self.raise(
                slot,
                reason,
                info,
                Some(schema.json().clone()),
            )])),
        }
    }

    /// The interrupts that a targeted resume left waiting here, if nothing here is to go on.
    pub(super) fn parked(&self) -> Option<Error> {
        let run = self.run();
        let is_here = |address: &Address| self.address().contains(address);
        let parked: Vec<Interrupt> =
            run.parked.iter().filter(|parked| is_here(&parked.address)).cloned().collect();
        (!parked.is_empty() && !run.unparked.iter().any(is_here))
            .then(|| Error::interrupted(parked))
    }

    pub(super) fn raised(&self, reason: Reason, slot: u32) -> Option<Raised> {
        let recorder = self.run().recorder.as_ref()?;
        recorder.read(|checkpoint| checkpoint.raised_at(self.address(), reason, slot).cloned())
    }

    fn raise(&self, slot: u32, reason: Reason, info: Json, schema: Option<Json>) -> Interrupt {
        let still_open = self
            .raised(reason, slot)
            .filter(|raised| raised.answer.is_none() && raised.interrupt.info == info);
        let mut interrupt = new_interrupt(self.address(), self.node_path(), reason, info);
        (interrupt.slot, interrupt.schema) = (slot, schema);
        if let Some(open) = still_open {
            interrupt.id = open.interrupt.id;
        }
        interrupt
    }
}

pub(super) fn new_interrupt(
    address: &Address,
    node: String,
    reason: Reason,
    info: Json,
) -> Interrupt {
    Interrupt {
        id: new_run_id(),
        node,
        address: address.clone(),
        reason,
        info,
        schema: None,
        slot: 0,
        saved: None,
        enclosing: Vec::new(),
        state: None,
    }
}
