//! The barrier: finished nodes' updates are applied, their branches choose, and outputs move on.

use std::sync::Arc;

use superstep_core::{Error, Result, Timing, Value};

use super::context::Site;
use super::frontier::receivers;
use super::gate::Gate;
use super::scheduler::Scheduler;
use super::scope::Scope;
use super::span::Handlers;
use super::updates::no_state;
use super::visit::{Done, Visit, choose_by_stream, declared, work};
use crate::build::{Decide, END_INDEX, PlanNode, Route, START_INDEX};
use crate::flow::{Flow, catching};
use crate::journal::{Event, Settlement};

impl Scheduler {
    /// Settles everything in `finished`, which is in node order. On an error nothing is committed.
    pub(super) async fn settle(&mut self, scope: &Scope) -> Result<()> {
        let (plan, is_recorded) = (&*scope.plan, scope.run.recorder.is_some());
        let mut settlements = Vec::new();
        for done in &mut self.finished {
            let mut settlement = is_recorded.then(Settlement::default);
            let watched = self.watching.as_ref().map(|watching| watching.fields(scope));
            apply_handlers(scope, done, &mut settlement)
                .map_err(|error| fail(scope, done, error))?;
            if let Some((watching, before)) = self.watching.as_mut().zip(watched) {
                watching.compare(scope, done, before);
            }
            // A node's output is for later steps, but `start`'s own branches may read the input.
            if done.node == START_INDEX && plan.nodes[START_INDEX].hooks.remembered {
                scope.memory.lock().outputs.insert(START_INDEX, whole(done)?.clone());
            }
            settlements.extend(settlement);
        }
        let mut watched = Vec::new();
        for (position, done) in self.finished.iter_mut().enumerate() {
            if !(done.diverted || plan.nodes[done.node].branches.is_empty()) {
                let cases = settlements.get_mut(position).map(|settlement| &mut settlement.cases);
                let chosen = choose(&plan.nodes[done.node], done, cases).await;
                done.chosen = Some(chosen.map_err(|error| fail(scope, done, error))?);
            }
            if let Some(watching) = &mut self.watching
                && Box::pin(watching.pauses_after(scope, done)).await
            {
                watched.push(done.node);
            }
        }
        let (was_ready, was_at_end) = (self.frontier.ready.len(), self.frontier.at_end);
        let (mut step, mut gates) = (0, Vec::new());
        let mut records = settlements.iter_mut();
        self.settled.clear();
        for done in self.finished.drain(..) {
            let (node, chosen) =
                (&plan.nodes[done.node], done.chosen.as_deref().unwrap_or_default());
            let route = if done.diverted { Route::Diverted } else { Route::Chosen(chosen) };
            let remembered = node.hooks.remembered && !done.diverted;
            let pauses = node.hooks.pause_after || watched.contains(&done.node);
            if let Some(settlement) = records.next() {
                let key = |index: usize| plan.nodes[index].key.clone();
                settlement.node = key(done.node);
                settlement.chosen = chosen.iter().copied().map(key).collect();
                settlement.sent =
                    receivers(plan, done.node, route).map(|(target, _)| key(target)).collect();
                (settlement.remembered, settlement.pauses) = (remembered, pauses);
                settlement.diverted = done.diverted;
            }
            if remembered && done.node != START_INDEX {
                scope.memory.lock().outputs.insert(done.node, whole(&done)?.clone());
            }
            step = step.max(done.ctx.site().map_or(0, |(_, site)| site.step));
            self.pausing.extend(pauses.then_some(done.node));
            self.settled.push(done.node);
            if plan.is_dag() {
                scope.debts.lock().settle(done.node);
            }
            self.frontier.send(plan, done.node, route, done.output);
            gates.extend(done.gate);
            // What it noted must not stay shared, or the next node would have to copy it.
            self.spare = done.ctx.cleared();
        }
        self.step = self.step.max(step);
        let skipped =
            if self.frontier.skipped.is_empty() { Vec::new() } else { self.report_skipped() };
        if is_recorded {
            let end = (self.frontier.at_end && !was_at_end).then_some(&END_INDEX);
            let next = self.frontier.ready[was_ready..].iter().chain(end);
            let event = Event::Settled {
                address: scope.address().clone(),
                step,
                nodes: settlements,
                skipped,
                next: next.map(|node| plan.nodes[*node].key.clone()).collect(),
            };
            Box::pin(self.commit(gates, event)).await?;
        }
        Ok(())
    }

    /// Writes the step now if nothing is still streaming, and otherwise behind a gate.
    async fn commit(&mut self, mut gates: Vec<Gate>, event: Event) -> Result<()> {
        gates.extend(self.tail.take());
        gates.retain(|gate| !matches!(gate.peek(), Some(Ok(()))));
        let scope = Arc::clone(&self.scope);
        if !gates.is_empty() {
            let failure = gates.iter().find_map(|gate| gate.peek()?.err());
            let commit = async move { Gate::all(gates).await.and_then(|()| scope.commit(event)) };
            self.tail = Some(Gate::spawn(&self.scope.run, commit));
            return failure.map_or(Ok(()), Err);
        }
        scope.commit(event)?;
        let Some(claim) =
            scope.run.recorder.as_ref().map(|recorder| recorder.claim()).transpose()?
        else {
            return Ok(());
        };
        if scope.run.settings.sync_steps { claim.sync().await } else { claim.keep_up().await }
    }

    fn report_skipped(&mut self) -> Vec<String> {
        let scope = &self.scope;
        let skipped = self.frontier.skipped.drain(..).filter(|_| scope.run.observed);
        let report = |index: usize| {
            let node = &scope.plan.nodes[index];
            let site = Site { node: index, visit: 1, step: node.depth };
            let ctx = Visit { scope, site, upstream: None }.context();
            let info = work(node).at(ctx.address().clone(), site.step);
            Handlers::for_work(&ctx)
                .fire(&info, Timing::Skip, |handler, context| handler.on_skip(&info, context));
            node.key.clone()
        };
        skipped.map(report).collect()
    }
}

/// Applies the node's own updates, then runs each handler and applies its updates in turn.
fn apply_handlers(
    scope: &Scope,
    done: &mut Done,
    settlement: &mut Option<Settlement>,
) -> Result<()> {
    let node = &scope.plan.nodes[done.node];
    if node.needs_value {
        done.ctx.set_closed(false);
    }
    apply_updates(scope, done, settlement)?;
    for rewrite in if done.diverted { &[][..] } else { &node.hooks.after } {
        let before = whole(done)?;
        let mut after = catching(|| rewrite(before.clone(), &done.ctx))?;
        if !after.ptr_eq(before) {
            if let Some(settlement) = settlement {
                settlement.output = Some(after.seal()?);
            }
            done.output = Flow::Value(after);
        }
        apply_updates(scope, done, settlement)?;
    }
    Ok(())
}

fn apply_updates(scope: &Scope, done: &Done, settlement: &mut Option<Settlement>) -> Result<()> {
    for mut update in done.ctx.take_updates() {
        if let Some(settlement) = settlement {
            settlement.changes.push(update.change()?);
        }
        if let Some(outward) = update.outward.checked_sub(1) {
            update.outward = outward;
            scope.host.push_update(update);
            continue;
        }
        let mut memory = scope.memory.lock();
        let (state, spec) =
            memory.state.as_mut().zip(scope.plan.state.as_ref()).ok_or_else(|| no_state("JSON"))?;
        catching(|| update.apply(state, spec))?;
    }
    Ok(())
}

/// The sorted targets of all the node's branches. What each case came to goes in `tested`.
async fn choose(
    node: &PlanNode,
    done: &mut Done,
    mut tested: Option<&mut Vec<Vec<bool>>>,
) -> Result<Vec<usize>> {
    let mut chosen = match done.chosen.take() {
        Some(chosen) => chosen,
        None => choose_by_stream(node, &mut done.output).await?,
    };
    for branch in &node.branches {
        let mut results = tested.as_mut().map(|tested| tested.push_mut(Vec::new()));
        match &branch.decide {
            Decide::Stream(_) => {}
            Decide::Route(route) => chosen
                .extend(declared(&branch.targets, catching(|| route(whole(done)?, &done.ctx))?)?),
            Decide::Cases { every, cases, otherwise } => {
                let before = chosen.len();
                for (condition, target) in cases {
                    let holds = catching(|| condition(whole(done)?, &done.ctx))?;
                    results.iter_mut().for_each(|results| results.push(holds));
                    chosen.extend(holds.then_some(*target));
                    if holds && !every {
                        break;
                    }
                }
                chosen.extend(otherwise.filter(|_| chosen.len() == before));
            }
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

fn whole(done: &Done) -> Result<&Value> {
    match (&done.output, &done.gathered) {
        (Flow::Value(value), _) | (_, Some(value)) => Ok(value),
        (Flow::Stream(_), None) => Err(Error::msg("its stream was not gathered")),
    }
}

/// A handler's or a branch's error is its node's, which therefore runs again on resume.
#[cold]
fn fail(scope: &Scope, done: &Done, error: Error) -> Error {
    let error = done.ctx.locate(error);
    if done.node != START_INDEX && !error.is_interrupt() {
        let event = Event::Failed {
            address: done.ctx.address().clone(),
            error: error.clone(),
            at_barrier: true,
        };
        // The node's own error is on its way up, and says more than one from here would.
        let _ = scope.commit(event);
    }
    error
}
