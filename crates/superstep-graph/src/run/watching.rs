//! Tests a call's breakpoints against one running graph.

use std::collections::HashMap;
use std::sync::Arc;

use superstep_core::{Error, ErrorKind, Json, Value};

use super::breakpoints::{Condition, OnChange, Side};
use super::frontier::Inputs;
use super::scheduler::Scheduler;
use super::scope::Scope;
use super::session::Run;
use super::visit::Done;
use super::{Breakpoints, Ctx, Probe, input};
use crate::flow::{catching, catching_async};

/// A graph has one only while its call has breakpoints.
pub(super) struct Watching {
    set: Arc<Breakpoints>,
    /// The path of the node that the graph runs in.
    path: String,
    /// The superstep that the graph may not go past.
    pub(super) last_step: Option<u32>,
    /// Ready nodes that have been tested, and whether each pauses.
    tested: HashMap<usize, bool>,
    /// Copies of running nodes' inputs, for the conditions after them.
    held: HashMap<usize, Inputs>,
    /// Nodes at the barrier that pause the run.
    stopping: Vec<usize>,
    pub(super) why: Vec<String>,
}

impl Run {
    pub(super) fn breakpoints(&self) -> Option<Arc<Breakpoints>> {
        let replaced = self.settings.control.as_ref().and_then(|control| control.breakpoints());
        replaced.or_else(|| self.settings.breakpoints.clone()).filter(|set| !set.is_empty())
    }
}

impl Ctx {
    /// Leaves a failure for the barrier of the node that it happened in.
    pub(super) fn watch_failure(&self, error: &Error) {
        if !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Cancelled)
            && self.run().breakpoints().is_some_and(|set| set.on_error)
            && let Some((scope, site)) = self.site()
        {
            let why = format!("`{}` failed: {}", error.node().unwrap_or_default(), error.message());
            scope.memory.lock().failures.push((site.node, why));
        }
    }
}

impl Scheduler {
    /// Takes up the breakpoints as they are now.
    pub(super) fn refresh_breakpoints(&mut self) {
        let Some(set) = self.scope.run.breakpoints() else { return self.watching = None };
        if self.watching.as_ref().is_some_and(|watching| Arc::ptr_eq(&watching.set, &set)) {
            return;
        }
        let address = self.scope.address();
        let steps = set.steps.iter().filter(|(graph, _)| graph == address);
        self.watching = Some(Box::new(Watching {
            last_step: steps.map(|(_, step)| *step).min(),
            path: address.node_path(),
            set,
            tested: HashMap::new(),
            held: self.watching.take().map(|earlier| earlier.held).unwrap_or_default(),
            stopping: Vec::new(),
            why: Vec::new(),
        }));
    }

    /// Tests the breakpoints before the nodes that have become ready.
    pub(super) async fn watch_ready(&mut self) {
        let Some(mut watching) = self.watching.take() else { return };
        for node in self.frontier.ready.clone() {
            if watching.tested.contains_key(&node) || self.has_begun(node) {
                continue;
            }
            let (mut pauses, conditions) = watching.at(&self.scope, node, Side::Before);
            if !conditions.is_empty() {
                let ctx = self.visit(&self.scope, node, self.frontier.next_visit(node)).context();
                let inputs = self.frontier.peek(&self.scope.plan, node);
                let probe = probe(&ctx, assembled(&self.scope, node, inputs).await, None);
                pauses |= watching.any(
                    &conditions,
                    &probe,
                    &format!("before `{}`", ctx.address().node_path()),
                );
            }
            watching.tested.insert(node, pauses);
        }
        self.watching = Some(watching);
    }
}

impl Watching {
    pub(super) fn pauses_before(&self, node: usize) -> bool {
        self.tested.get(&node) == Some(&true)
    }

    pub(super) fn begin(&mut self, scope: &Scope, node: usize, inputs: &mut Inputs) {
        self.tested.remove(&node);
        if !self.at(scope, node, Side::After).1.is_empty() {
            self.held
                .insert(node, inputs.iter_mut().map(|(at, flow)| (*at, flow.fork())).collect());
        }
    }

    /// The watched fields' values. One that is absent is null.
    pub(super) fn fields(&self, scope: &Scope) -> Vec<Json> {
        let state = scope.memory.lock().state.clone();
        let read = |change: &OnChange| {
            let mut names = change.field.split('.');
            let first = names.clone().next()?;
            let fields = state.as_ref()?.json_fields(&|field| field == first).ok()?;
            names
                .try_fold(&*fields, |value, name| {
                    value.get(name).or_else(|| value.get(name.parse::<usize>().ok()?))
                })
                .cloned()
        };
        self.set
            .changes
            .iter()
            .filter(|it| it.graph == self.path)
            .map(|it| read(it).unwrap_or_default())
            .collect()
    }

    /// Compares the watched fields with what they were before one node's updates.
    pub(super) fn compare(&mut self, scope: &Scope, done: &Done, before: Vec<Json>) {
        let (set, path) = (Arc::clone(&self.set), self.path.clone());
        let changes = set.changes.iter().filter(|change| change.graph == path);
        for (change, (old, new)) in changes.zip(before.into_iter().zip(self.fields(scope))) {
            if old == new {
                continue;
            }
            done.ctx.set_closed(false);
            let field = &change.field;
            let probe = probe(&done.ctx, Some(Value::new(old)), Some(Value::new(new)));
            if change.condition.is_none()
                || self.any(change.condition.as_slice(), &probe, &format!("on `{field}`"))
            {
                self.why.push(format!("`{field}` was changed by `{}`", scope.path_of(done.node)));
                self.stopping.push(done.node);
            }
        }
    }

    /// Whether the run pauses after this node, whose step's updates have been applied.
    pub(super) async fn pauses_after(&mut self, scope: &Scope, done: &mut Done) -> bool {
        let (mut pauses, conditions) = self.at(scope, done.node, Side::After);
        pauses |= self.stopping.extract_if(.., |node| *node == done.node).count() > 0;
        let failures: Vec<_> =
            scope.memory.lock().failures.extract_if(.., |(node, _)| *node == done.node).collect();
        for (_, why) in failures {
            pauses = true;
            if !self.why.contains(&why) {
                self.why.push(why);
            }
        }
        let inputs = self.held.remove(&done.node);
        // A stream that fails is its readers' to report.
        if !conditions.is_empty()
            && let Ok(output) = catching_async(done.output.fork().gather()).await
        {
            let input = match inputs {
                Some(inputs) => assembled(scope, done.node, inputs).await,
                None => None,
            };
            done.ctx.set_closed(false);
            let place = format!("after `{}`", scope.path_of(done.node));
            pauses |= self.any(&conditions, &probe(&done.ctx, input, Some(output)), &place);
        }
        pauses
    }

    /// Whether the node has a plain breakpoint on this side, and the conditions of its others.
    fn at(&self, scope: &Scope, node: usize, side: Side) -> (bool, Vec<Condition>) {
        let path = scope.path_of(node);
        let here = self.set.at_nodes.iter().filter(|at| at.side == side && at.path == path);
        (
            here.clone().any(|at| at.condition.is_none()),
            here.filter_map(|at| at.condition.clone()).collect(),
        )
    }

    fn any(&mut self, conditions: &[Condition], probe: &Probe<'_>, place: &str) -> bool {
        let why = conditions.iter().find_map(|condition| match catching(|| condition(probe)) {
            Ok(holds) => holds.then(|| format!("the condition {place} holds")),
            Err(error) => Some(format!("the condition {place} failed: {}", error.message())),
        });
        why.map(|why| self.why.push(why)).is_some()
    }
}

/// `None` if the input cannot be put together, which the node itself reports.
async fn assembled(scope: &Scope, node: usize, inputs: Inputs) -> Option<Value> {
    catching_async(input::assemble(&scope.plan, node, inputs, true)).await.ok()?.gather().await.ok()
}

fn probe(ctx: &Ctx, input: Option<Value>, output: Option<Value>) -> Probe<'_> {
    let start =
        ctx.drawn_scope().zip(ctx.run().recorder.as_ref()).and_then(|((_, scope), recorder)| {
            recorder
                .read(|now| now.graphs.get(scope.address()).map(|graph| graph.input.clone().into()))
        });
    Probe { ctx, start, input, output }
}
