//! Runs one graph. Pregel and DAG differ only in what is ready and in when it is settled.

use std::sync::Arc;

use futures::FutureExt;
use superstep_core::{Error, ErrorKind, Json, Result, Value};
use tokio::task::JoinSet;

use super::context::Site;
use super::control::cancelled;
use super::frontier::{Frontier, Inputs, known};
use super::gate::Gate;
use super::scope::Scope;
use super::visit::{Done, Visit};
use super::watching::Watching;
use super::{Ctx, input};
use crate::START;
use crate::build::{END_INDEX, Plan, START_INDEX};
use crate::flow::{Flow, catching, catching_async};
use crate::journal::{Event, GraphCheckpoint};

pub(super) struct Scheduler {
    pub(super) scope: Arc<Scope>,
    pub(super) frontier: Frontier,
    /// The last superstep settled.
    pub(super) step: u32,
    counted_from: u32,
    /// Opens when every step so far is committed. `None` if they already are.
    pub(super) tail: Option<Gate>,
    running: Option<JoinSet<(usize, Result<Done>)>>,
    /// Nodes waiting for their barrier.
    pub(super) finished: Vec<Done>,
    /// Nodes that failed or were interrupted.
    pub(super) stopped: Vec<(usize, Error)>,
    /// The nodes of the last barrier.
    pub(super) settled: Vec<usize>,
    /// Settled nodes with a breakpoint after them.
    pub(super) pausing: Vec<usize>,
    /// A step must make progress, so the first wave after a resume does not pause for one.
    pub(super) just_restored: bool,
    pub(super) watching: Option<Box<Watching>>,
    /// The context of a settled visit, for the next to use.
    pub(super) spare: Option<Ctx>,
    succeeded: bool,
}

/// Runs a graph in `host`, from where its journal has it or else from `input`.
pub(super) async fn run_graph(plan: Arc<Plan>, host: Ctx, input: Flow) -> Result<Flow> {
    let mut scheduler = Scheduler {
        frontier: Frontier::new(&plan),
        tail: host.0.upstream.clone(),
        scope: Arc::new(Scope::new(plan, host)),
        step: 0,
        counted_from: 0,
        running: None,
        finished: Vec::new(),
        stopped: Vec::new(),
        settled: Vec::new(),
        pausing: Vec::new(),
        just_restored: false,
        watching: None,
        spare: None,
        succeeded: false,
    };
    let result = scheduler.run(input).await;
    if let Some(running) = &mut scheduler.running {
        running.shutdown().await;
    }
    let output = match result {
        Ok(output) => output,
        Err(error) => return Err(Box::pin(scheduler.give_up(error)).await),
    };
    let output = match (scheduler.tail.take(), output) {
        (Some(tail), Flow::Stream(chunks)) => {
            Flow::Stream(chunks.ending_with(tail.passed().boxed()))
        }
        (Some(tail), value) => tail.passed().await.map(|()| value)?,
        (None, output) => output,
    };
    scheduler.succeeded = true;
    Ok(output)
}

impl Scheduler {
    async fn run(&mut self, input: Flow) -> Result<Flow> {
        let scope = &Arc::clone(&self.scope);
        self.refresh_breakpoints();
        self.enter(scope, input).await?;
        loop {
            if self.scope.run.settings.control.is_some() {
                self.refresh_breakpoints();
            }
            if self.can_settle() {
                self.settle(scope).await?;
            }
            if self.frontier.at_end && self.may_end()? {
                return match self.pause_at_end() {
                    Some(pause) => Err(pause),
                    None => self.output(scope).await,
                };
            }
            if self.watching.is_some() {
                Box::pin(self.watch_ready()).await;
            }
            // Nodes that never wait would otherwise keep this thread from every other task.
            tokio::task::coop::consume_budget().await;
            let wave = self.next_wave()?;
            if wave == 1 && self.is_idle() {
                let node = self.frontier.ready.remove(0);
                let (visit, inputs) = self.begin(scope, node);
                let result = visit.run(inputs, self.spare.take()).await;
                self.receive(node, result);
            } else {
                self.spawn(scope, wave);
                self.wait().await;
            }
        }
    }

    async fn enter(&mut self, scope: &Arc<Scope>, mut input: Flow) -> Result<()> {
        let recorder = scope.run.recorder.as_ref();
        let stored = recorder
            .and_then(|recorder| recorder.read(|now| now.graphs.get(scope.address()).cloned()));
        let mut entered = None;
        match stored {
            Some(graph) => {
                input = Flow::Value(graph.input.clone().into());
                self.restore(graph)?;
                if self.frontier.next_visit(START_INDEX) > 1 {
                    return Ok(());
                }
            }
            None => {
                let given = scope.run.first_state.as_ref().filter(|_| scope.address().is_root());
                let state = scope.plan.state.as_ref().map(|spec| match given {
                    Some(given) => (spec.decode)(Value::new(given.parse::<Json>()?)),
                    None => catching(|| Ok((spec.initial)())),
                });
                let state = state.transpose()?;
                if recorder.is_some() {
                    entered = self.record_entry(&mut input, state.as_ref())?;
                }
                scope.host.report_state(state.as_ref());
                scope.memory.lock().state = state;
            }
        }
        let (visit, _) = self.begin(scope, START_INDEX);
        let ctx = visit.context();
        let done = visit.conclude(ctx, input).await?;
        self.finished.push(Done { gate: entered, ..done });
        Ok(())
    }

    fn record_entry(&self, input: &mut Flow, state: Option<&Value>) -> Result<Option<Gate>> {
        let (scope, state) = (Arc::clone(&self.scope), state.map(Value::payload).transpose()?);
        let record = move |input: Value| {
            let (address, graph) = (scope.address().clone(), scope.plan.name.clone());
            scope.commit(Event::Entered { address, graph, input: input.payload()?, state })
        };
        match (input.fork(), self.tail.clone()) {
            (Flow::Value(input), None) => record(input).map(|()| None),
            (input, upstream) => Ok(Some(Gate::spawn(&self.scope.run, async move {
                let input = input.gather().await;
                Gate::all(upstream).await?;
                record(input?)
            }))),
        }
    }

    fn restore(&mut self, graph: GraphCheckpoint) -> Result<()> {
        let Scope { plan, host, memory, .. } = &*self.scope;
        self.frontier.restore(plan, &graph);
        (self.step, self.counted_from, self.just_restored) = (graph.step, graph.counted_from, true);
        self.pausing = known(plan, &graph.pausing);
        graph.outward.into_iter().for_each(|change| host.push_update(change.into()));
        let mut memory = memory.lock();
        let state = plan.state.as_ref().zip(graph.state);
        memory.state = state.map(|(spec, state)| (spec.decode)(Value::new(state))).transpose()?;
        host.report_state(memory.state.as_ref());
        // A changed graph may read `start` where the one before it did not.
        if plan.nodes[START_INDEX].hooks.remembered && graph.visited.contains_key(START) {
            memory.outputs.insert(START_INDEX, graph.input.into());
        }
        for (key, output) in graph.outputs {
            memory.outputs.extend(plan.by_key.get(&key).map(|node| (*node, output.into())));
        }
        Ok(())
    }

    /// A Pregel step settles whole or not at all. A DAG keeps each node that finished.
    fn can_settle(&self) -> bool {
        !self.finished.is_empty() && (self.stopped.is_empty() || self.scope.plan.is_dag())
    }

    /// How many of the ready nodes start now, or the error that ends this graph's turn.
    fn next_wave(&mut self) -> Result<usize> {
        let (plan, run) = (&*self.scope.plan, &*self.scope.run);
        let signals =
            run.settings.control.as_ref().map(|control| control.signals()).unwrap_or_default();
        if signals.cancel {
            return Err(cancelled());
        }
        let has_failed = self.stopped.iter().any(|(_, error)| !error.is_interrupt());
        if has_failed || !(self.stopped.is_empty() || plan.is_dag()) {
            return Err(self.why_stopped(None));
        }
        let is_in_lockstep = self.is_in_lockstep();
        let ready = &mut self.frontier.ready;
        ready.sort_unstable_by_key(|node| {
            (if plan.is_dag() { plan.nodes[*node].depth } else { 0 }, *node)
        });
        let wave = match ready.first() {
            Some(first) if plan.is_dag() && is_in_lockstep => {
                ready.partition_point(|node| plan.nodes[*node].depth == plan.nodes[*first].depth)
            }
            _ => ready.len(),
        };
        // In a DAG, other paths go on past a question, but nothing goes on past a pause.
        let mut inner = self.stopped.iter().flat_map(|(_, error)| error.interrupts());
        let paused_inside = inner.any(|interrupt| interrupt.reason.is_pause());
        let reason = self.reason_to_pause(wave, signals.pause);
        if paused_inside || reason.is_some() || wave == 0 {
            if !self.is_idle() {
                return Ok(0);
            }
            let pause = reason.map(|reason| self.pause(reason, wave));
            if pause.is_some() || !self.stopped.is_empty() {
                return Err(self.why_stopped(pause));
            }
        }
        let limit =
            run.settings.max_steps.filter(|_| self.scope.depth == 0).unwrap_or(plan.max_steps);
        if !plan.is_dag() && self.step - self.counted_from >= limit {
            let advice = "if its loop needs more, raise the graph's `max_steps`";
            let message = format!(
                "graph `{}` did not reach its end in {limit} supersteps; {advice}",
                plan.name
            );
            return Err(Error::new(ErrorKind::MaxSteps, message));
        }
        if wave == 0 {
            return Err(self.no_tasks());
        }
        self.just_restored = false;
        Ok(wave)
    }

    #[cold]
    fn no_tasks(&self) -> Error {
        let plan = &self.scope.plan;
        let last: Vec<String> =
            self.settled.iter().map(|node| format!("`{}`", plan.nodes[*node].key)).collect();
        let after =
            if last.is_empty() { String::new() } else { format!(" after {}", last.join(", ")) };
        let waits = self
            .frontier
            .starved_joins(plan)
            .map(|(join, source)| format!("; the join `{join}` is still waiting for `{source}`"));
        let (name, waits) = (&plan.name, waits.collect::<String>());
        Error::new(
            ErrorKind::NoTasks,
            format!(
                "graph `{name}` has nothing left to run{after}, and no value reached `end`{waits}"
            ),
        )
    }

    pub(super) fn why_stopped(&self, pause: Option<Error>) -> Error {
        let mut stopped = self.stopped.clone();
        stopped.sort_by_key(|(node, _)| *node);
        Error::combine(stopped.into_iter().map(|(_, error)| error).chain(pause))
            .unwrap_or_else(cancelled)
    }

    fn is_idle(&self) -> bool {
        self.running.as_ref().is_none_or(JoinSet::is_empty)
    }

    fn begin<'a>(&mut self, scope: &'a Arc<Scope>, node: usize) -> (Visit<'a>, Inputs) {
        let (visit, mut inputs) = self.frontier.begin(&self.scope.plan, node);
        if let Some(watching) = &mut self.watching {
            watching.begin(&self.scope, node, &mut inputs);
        }
        (self.visit(scope, node, visit), inputs)
    }

    pub(super) fn visit<'a>(&self, scope: &'a Arc<Scope>, node: usize, visit: u32) -> Visit<'a> {
        let plan = &self.scope.plan;
        let step = if plan.is_dag() || node == START_INDEX {
            plan.nodes[node].depth
        } else {
            self.step + 1
        };
        Visit { scope, site: Site { node, visit, step }, upstream: self.tail.clone() }
    }

    fn spawn(&mut self, scope: &Arc<Scope>, wave: usize) {
        for node in self.frontier.ready.drain(..wave).collect::<Vec<_>>() {
            let (Visit { site, upstream, .. }, inputs) = self.begin(scope, node);
            let scope = Arc::clone(scope);
            let visit =
                async move { Visit { scope: &scope, site, upstream }.run(inputs, None).await };
            let task = catching_async(visit).map(move |result| (node, result));
            self.running
                .get_or_insert_default()
                .spawn(self.scope.run.tasks().tracker.track_future(task));
        }
    }

    /// Waits for the whole wave, or in an eager DAG for the next node.
    async fn wait(&mut self) {
        let is_eager = self.scope.plan.eager && !self.is_in_lockstep();
        while let Some(running) = &mut self.running
            && let Some(joined) = running.join_next().await
        {
            // Tasks catch their own panics, so only a runtime that is shutting down ends one.
            let (node, result) = joined.unwrap_or_else(|_| (START_INDEX, Err(cancelled())));
            self.receive(node, result);
            if is_eager {
                break;
            }
        }
        self.finished.sort_unstable_by_key(|done| done.node);
    }

    fn receive(&mut self, node: usize, result: Result<Done>) {
        match result {
            Ok(done) => self.finished.push(done),
            Err(error) => self.stopped.push((node, error)),
        }
    }

    async fn output(&mut self, scope: &Arc<Scope>) -> Result<Flow> {
        let (visit, mut inputs) = self.begin(scope, END_INDEX);
        let (plan, end) = (&visit.scope.plan, &visit.scope.plan.nodes[END_INDEX]);
        if !end.hooks.rewrite_input()
            && let Some(output) = input::plain(end, &mut inputs, false)
        {
            return Ok(output);
        }
        let ctx = visit.context();
        let output = async {
            let output =
                input::assemble(plan, END_INDEX, inputs, !end.hooks.before.is_empty()).await?;
            visit.prepare(output, &ctx).await
        };
        Box::pin(catching_async(output))
            .await
            .map(|output| ctx.guarded(output))
            .map_err(|error| ctx.locate(error))
    }

    /// Lets streams end so that finished work is kept. A failure upstream is the truer cause.
    async fn give_up(&mut self, error: Error) -> Error {
        if error.kind() == ErrorKind::Cancelled {
            return error;
        }
        let unsettled: Vec<Gate> = self.finished.drain(..).filter_map(|done| done.gate).collect();
        let (earlier, siblings) = tokio::join!(Gate::all(self.tail.take()), Gate::all(unsettled));
        let mut error = match earlier {
            // Everything after it was provisional, its questions included.
            Err(earlier) => earlier,
            Ok(()) => {
                Error::combine([error.clone()].into_iter().chain(siblings.err())).unwrap_or(error)
            }
        };
        // A failure hides a sibling's interrupt, but nobody may take it for a clean one.
        if self.scope.depth > 0
            && !error.is_interrupt()
            && self.scope.host.land_effects().await.is_some()
        {
            error = error.in_doubt();
        }
        if !self.scope.plan.internal {
            for interrupt in
                error.interrupts_mut().iter_mut().filter(|interrupt| interrupt.state.is_none())
            {
                interrupt.state = self.scope.memory.lock().state.clone();
            }
        }
        error
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        if !self.succeeded {
            self.scope.abandon();
        }
    }
}
