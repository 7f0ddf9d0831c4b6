//! What work holds until its barrier: state updates and notes. A failed attempt's are dropped.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

use superstep_core::{Data, Error, ErrorKind, Result, Value};

use super::Ctx;
use super::context::Place;
use super::scope::Scope;
use crate::Update;
use crate::journal::Kept;

#[derive(Default)]
pub(super) struct Pending {
    /// Sorted by their first part.
    updates: Vec<(u32, Update)>,
    notes: BTreeMap<String, Value>,
    /// How often each label has been given to a part of this work.
    labels: BTreeMap<String, u32>,
    order: u32,
    /// How many questions and effects there have been, which tells them apart on the next attempt.
    pub(super) questions: u32,
    pub(super) effects: u32,
    /// How many reads and tool calls.
    pub(super) calls: u32,
    /// How often it has used the run in a way that leaves no other mark here.
    pub(super) uses: u32,
    /// The key of its first effect, once a person has chosen to send a different request.
    pub(super) new_key: Option<String>,
    /// Set between the node's return and its barrier, when only its stream can be running.
    closed: bool,
}

impl Pending {
    pub(super) fn clear(&mut self) {
        if self.involvement() > 0 || self.closed || self.new_key.is_some() {
            *self = Self::default();
        }
    }

    /// Grows whenever the work reads or changes anything of its run.
    pub(super) fn involvement(&self) -> usize {
        let counts = [self.order, self.questions, self.effects, self.calls, self.uses];
        self.updates.len()
            + self.notes.len()
            + counts.map(|count| count as usize).iter().sum::<usize>()
    }
}

impl Ctx {
    /// The nearest state of type `S`, as this step began, with this node's own updates.
    pub fn state<S: Data>(&self) -> Result<Arc<S>> {
        let (outward, scope) = self.find_state(TypeId::of::<S>(), type_name::<S>())?;
        self.state_of(scope, outward)?.ok_or_else(|| no_state(type_name::<S>()))?.into_shared()
    }

    /// The state of the node's graph, untyped, if it has any.
    /// From inside an [internal](crate::Graph::internal) graph, that is the graph around it.
    pub fn local_state(&self) -> Result<Option<Value>> {
        self.drawn_scope().map_or(Ok(None), |(outward, scope)| self.state_of(scope, outward))
    }

    pub(crate) fn own_state(&self) -> Result<Option<Value>> {
        self.scope().map_or(Ok(None), |scope| self.state_of(scope, 0))
    }

    /// Updates the nearest state of the update's type, at the barrier, if this attempt succeeds.
    pub fn update(&self, mut update: Update) -> Result<()> {
        self.ensure_open()?;
        if let Some((state, name)) = update.state_type() {
            update.outward = self.find_state(state, name)?.0;
        }
        self.push_update(update);
        Ok(())
    }

    /// Leaves a value for the node's handlers and branches. It survives a resume.
    pub fn note<T: Data>(&self, key: &str, value: T) {
        self.note_value(key, Value::new(value));
    }

    /// What this visit has [noted](Self::note) under a key.
    pub fn noted(&self, key: &str) -> Option<Value> {
        self.0.pending.lock().notes.get(key).cloned()
    }

    /// What this work, or the nearest work around it, has noted under a key.
    pub fn noted_around(&self, key: &str) -> Option<Value> {
        self.outwards().find_map(|ctx| ctx.noted(key))
    }

    pub(crate) fn note_value(&self, key: &str, value: Value) {
        self.0.pending.lock().notes.insert(key.to_owned(), value);
    }

    pub(crate) fn push_update(&self, update: Update) {
        let mut pending = self.0.pending.lock();
        let order = pending.order;
        pending.updates.push((order, update));
    }

    pub(super) fn take_updates(&self) -> impl Iterator<Item = Update> + use<> {
        std::mem::take(&mut self.0.pending.lock().updates).into_iter().map(|(_, update)| update)
    }

    pub(super) fn set_closed(&self, closed: bool) {
        self.0.pending.lock().closed = closed;
    }

    /// A context for a labelled part of this work. A label that is used again gets a number.
    pub(super) fn part(&self, label: &str) -> Self {
        let mut pending = self.0.pending.lock();
        let uses = pending.labels.entry(label.to_owned()).or_default();
        *uses += 1;
        let label = if *uses == 1 { label.to_owned() } else { format!("{label} ({uses})") };
        pending.order += 2;
        let place = Place::Part { parent: self.clone(), label, order: pending.order - 1 };
        Self::new(place, self.0.upstream.clone(), self.0.deadline)
    }

    /// Hands a finished part's updates to the work around it.
    pub(super) fn pass_updates_up(&self) -> Result<()> {
        let Place::Part { parent, order, .. } = &self.0.place else { return Ok(()) };
        let updates: Vec<_> = self.take_updates().map(|update| (*order, update)).collect();
        if !updates.is_empty() {
            parent.ensure_open()?;
            let held = &mut parent.0.pending.lock().updates;
            let position = held.partition_point(|(earlier, _)| earlier <= order);
            held.splice(position..position, updates);
        }
        Ok(())
    }

    /// The updates and notes so far, as the journal keeps them.
    pub(super) fn kept(&self) -> Result<Kept> {
        let Pending { updates, notes, .. } = &mut *self.0.pending.lock();
        Ok(Kept {
            changes: updates
                .iter_mut()
                .map(|(_, update)| update.change())
                .collect::<Result<_>>()?,
            notes: notes
                .iter_mut()
                .map(|(key, value)| Ok((key.clone(), value.seal()?)))
                .collect::<Result<_>>()?,
            ..Kept::default()
        })
    }

    /// Replaces the updates and notes with those that an earlier attempt finished with.
    pub(super) fn restore(&self, kept: &Kept) {
        let mut pending = self.0.pending.lock();
        pending.updates = kept.changes.iter().map(|change| (0, change.clone().into())).collect();
        pending.notes =
            kept.notes.iter().map(|(key, note)| (key.clone(), note.clone().into())).collect();
    }

    fn find_state(&self, state: TypeId, name: &str) -> Result<(u32, &Scope)> {
        let mut scopes = (0..).zip(self.scope().into_iter().flat_map(|scope| scope.outwards()));
        let holds =
            |scope: &Scope| scope.plan.state.as_ref().is_some_and(|spec| spec.type_id == state);
        scopes.find(|(_, scope)| holds(scope)).ok_or_else(|| no_state(name))
    }

    /// The state of the graph `outward` levels up, with the updates held for it on the way there.
    fn state_of(&self, scope: &Scope, outward: u32) -> Result<Option<Value>> {
        let Some(spec) = &scope.plan.state else { return Ok(None) };
        let mut held = Vec::new();
        let mut levels = outward;
        for ctx in self.outwards() {
            ctx.ensure_open()?;
            let mut pending = ctx.0.pending.lock();
            pending.uses += 1;
            let own = pending.updates.iter().rev().filter(|(_, update)| update.outward == levels);
            held.extend(own.map(|(_, update)| update.clone()));
            if matches!(ctx.0.place, Place::Node(..)) {
                let Some(further) = levels.checked_sub(1) else { break };
                levels = further;
            }
        }
        let mut state = scope.memory.lock().state.clone();
        if let Some(state) = &mut state {
            held.into_iter().rev().try_for_each(|update| update.apply(state, spec))?;
        }
        Ok(state)
    }

    fn ensure_open(&self) -> Result<()> {
        if self.0.pending.lock().closed {
            return Err(Error::msg(
                "a node must read and update state before it returns its stream",
            )
            .permanent());
        }
        Ok(())
    }
}

pub(super) fn no_state(name: &str) -> Error {
    Error::new(ErrorKind::Type, format!("no graph around this node has state of type {name}"))
        .permanent()
}
