//! One visit to a node: its input, its attempts, and its output made ready for the barrier.

use std::sync::Arc;
use std::time::Duration;

use futures::future::Either;
use superstep_core::{Error, ErrorKind, Result, Value};
use tokio::time::Instant;

use super::context::{Place, Site};
use super::control::until;
use super::frontier::{Inputs, index_of};
use super::gate::Gate;
use super::scope::Scope;
use super::span::Span;
use super::{Ctx, Work, input};
use crate::build::{Decide, PlanNode};
use crate::flow::{Flow, catching, catching_async, timed_out};
use crate::node::{Body, Takes};

/// A server that asks for more fails the node, as the run can be resumed later.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(60);

/// A node that has finished and waits for its barrier.
pub(super) struct Done {
    pub(super) node: usize,
    pub(super) ctx: Ctx,
    pub(super) output: Flow,
    /// The gathered output, when `output` is a stream and the barrier needs its whole value.
    pub(super) gathered: Option<Value>,
    /// What its stream branches chose, if they have.
    pub(super) chosen: Option<Vec<usize>>,
    /// Opens when its result is in the journal.
    pub(super) gate: Option<Gate>,
    /// Whether `output` is its failure.
    pub(super) diverted: bool,
}

impl Done {
    pub(super) fn new(node: usize, ctx: Ctx, output: Flow) -> Self {
        Self { node, ctx, output, gathered: None, chosen: None, gate: None, diverted: false }
    }
}

pub(super) struct Visit<'a> {
    pub(super) scope: &'a Arc<Scope>,
    pub(super) site: Site,
    pub(super) upstream: Option<Gate>,
}

impl Visit<'_> {
    /// `spare` is a settled visit's context, to be used again in place of a new one.
    pub(super) async fn run(&self, mut inputs: Inputs, spare: Option<Ctx>) -> Result<Done> {
        let (scope, node) = (self.scope, self.node());
        if scope.run.recorder.is_some()
            && let Some(done) = self.recorded()?
        {
            return Ok(done);
        }
        // An attempt consumes a stream, so a node that may be tried again gets a value.
        let wants_value = self.body().takes == Takes::Value
            || node.can_recover()
            || !node.hooks.before.is_empty();
        let input = match input::plain(node, &mut inputs, wants_value) {
            Some(input) => input,
            None => Box::pin(catching_async(input::assemble(
                &scope.plan,
                self.site.node,
                inputs,
                wants_value,
            )))
            .await
            .map_err(|error| self.fail_unstarted(error))?,
        };
        if node.can_recover() {
            Box::pin(self.persevere(input)).await
        } else {
            self.attempt(input, self.context_from(spare)).await
        }
    }

    /// Retries, and then takes the error edges.
    async fn persevere(&self, mut input: Flow) -> Result<Done> {
        let (node, mut attempts) = (self.node(), 0);
        loop {
            attempts += 1;
            let wait = node.spec.retry.and_then(|retry| retry.wait_after(attempts));
            match (self.attempt(input.fork(), self.context()).await, wait) {
                (Err(error), Some(wait))
                    if error.is_retryable() && error.asked_wait() <= Some(LONGEST_ASKED_WAIT) =>
                {
                    tokio::time::sleep(wait.max(error.asked_wait().unwrap_or_default())).await;
                }
                (Err(error), _) if node.diverts => return self.divert(error).await,
                (result, _) => return result,
            }
        }
    }

    fn node(&self) -> &PlanNode {
        &self.scope.plan.nodes[self.site.node]
    }

    fn body(&self) -> &Body {
        let spec = &self.node().spec;
        if self.scope.run.settings.streaming { &spec.transform } else { &spec.invoke }
    }

    pub(super) fn context(&self) -> Ctx {
        self.context_from(None)
    }

    fn context_from(&self, spare: Option<Ctx>) -> Ctx {
        let own = self.node().spec.timeout.and_then(|limit| Instant::now().checked_add(limit));
        let deadline = own.into_iter().chain(self.scope.host.0.deadline).min();
        let renewed = spare.and_then(|spare| spare.renewed(self.site, &self.upstream, deadline));
        let place = || Place::Node(Arc::clone(self.scope), self.site);
        renewed.unwrap_or_else(|| Ctx::new(place(), self.upstream.clone(), deadline))
    }

    fn recorded(&self) -> Result<Option<Done>> {
        let ctx = self.context();
        let Some((output, kept)) = ctx.recorded_result()? else { return Ok(None) };
        let chosen = kept
            .chosen
            .map(|keys| keys.iter().map(|key| index_of(&self.scope.plan, key)).collect())
            .transpose()?;
        Ok(Some(Done {
            chosen,
            diverted: kept.diverted,
            ..Done::new(self.site.node, ctx, Flow::Value(output))
        }))
    }

    /// Shows a node whose input could not be put together as failed, unless the fault lies upstream.
    #[cold]
    fn fail_unstarted(&self, error: Error) -> Error {
        let (ctx, is_own) = (self.context(), error.address().is_none() && !error.is_interrupt());
        let error = ctx.locate(error);
        if is_own && ctx.run().observed {
            let span = Span::open(&ctx, work(self.node()), &mut Flow::value(()), false);
            span.into_iter().for_each(|mut span| span.fail(&error));
        }
        error
    }

    async fn attempt(&self, mut input: Flow, ctx: Ctx) -> Result<Done> {
        let (node, body) = (self.node(), self.body());
        if node.hooks.rewrite_input() {
            input = Box::pin(self.prepare(input, &ctx))
                .await
                .map_err(|error| self.fail_unstarted(error))?;
        }
        let open = || Span::open(&ctx, work(node), &mut input, body.takes == Takes::Stream);
        let mut span =
            self.scope.run.observed.then(open).transpose().map_err(|error| ctx.locate(error))?;
        let output = match catching(|| Ok((body.call)(input, &ctx))) {
            Ok(Either::Left(output)) => output.into_inner(),
            Ok(running) if node.spec.timeout.is_none() => catching_async(running).await,
            Ok(running) => Box::pin(in_time(&ctx, catching_async(running)))
                .await
                .map_err(|error| name_limit(error, node)),
            Err(panic) => Err(panic),
        };
        // The usual case has nothing to wait for, and so needs none of what `finish` does.
        match output {
            Ok(mut output @ Flow::Value(_))
                if node.hooks.after_stream.is_empty() && !ctx.may_owe_a_question() =>
            {
                if let Some(span) = &mut span {
                    output = span.returned(output);
                }
                self.record(span, Done::new(self.site.node, ctx, output))
            }
            output => Box::pin(self.finish(ctx, span, output)).await,
        }
    }

    async fn finish(
        &self,
        ctx: Ctx,
        mut span: Option<Box<Span>>,
        mut output: Result<Flow>,
    ) -> Result<Done> {
        // A node cannot catch an effect's unknown outcome and carry on as if it had failed.
        if ctx.may_owe_a_question()
            && !output.as_ref().is_err_and(Error::is_interrupt)
            && let Some(doubts) = ctx.land_effects().await
        {
            output = Err(doubts);
        }
        let done = match output {
            Ok(output) => {
                let output = ctx.guarded(output);
                let output = match &mut span {
                    Some(span) => span.returned(output),
                    None => output,
                };
                self.conclude(ctx.clone(), output).await
            }
            Err(error) => Err(error),
        };
        let done = done.map_err(|error| ctx.locate(error));
        let done = done.inspect_err(|error| span.iter_mut().for_each(|span| span.fail(error)))?;
        self.record(span, done)
    }

    pub(super) async fn prepare(&self, mut input: Flow, ctx: &Ctx) -> Result<Flow> {
        let hooks = &self.node().hooks;
        for rewrite in &hooks.before {
            input = Flow::Value(catching(|| rewrite(input.gathered()?, ctx))?);
        }
        for rewrite in &hooks.before_stream {
            input = catching(|| rewrite(input, ctx))?;
        }
        let wants_value = self.body().takes == Takes::Value || !ctx.is_streaming();
        if wants_value { catching_async(input.gather()).await.map(Flow::Value) } else { Ok(input) }
    }

    /// Gathers the output if anything needs it whole, and lets stream branches choose.
    pub(super) async fn conclude(&self, ctx: Ctx, mut output: Flow) -> Result<Done> {
        let node = self.node();
        for rewrite in &node.hooks.after_stream {
            output = ctx.guarded(catching(|| rewrite(output, &ctx))?);
        }
        let done = Done::new(self.site.node, ctx, output);
        if done.output.is_stream() { Box::pin(self.conclude_stream(done)).await } else { Ok(done) }
    }

    async fn conclude_stream(&self, mut done: Done) -> Result<Done> {
        let node = self.node();
        done.ctx.set_closed(true);
        if !done.ctx.is_streaming() || node.can_recover() || !node.hooks.after.is_empty() {
            done.output = Flow::Value(done.output.gather().await?);
            return Ok(done);
        }
        done.chosen = Some(choose_by_stream(node, &mut done.output).await?);
        if node.needs_value {
            done.gathered = Some(done.output.fork().gather().await?);
        }
        Ok(done)
    }

    fn record(&self, span: Option<Box<Span>>, mut done: Done) -> Result<Done> {
        let Some(span) = span.filter(|_| self.scope.run.recorder.is_some()) else {
            return Ok(done);
        };
        let mut kept = done.ctx.kept().map_err(|error| done.ctx.locate(error))?;
        let has_stream_branch =
            self.node().branches.iter().any(|branch| matches!(branch.decide, Decide::Stream(_)));
        let key = |index: &usize| self.scope.plan.nodes[*index].key.clone();
        kept.chosen = done
            .chosen
            .as_ref()
            .filter(|_| has_stream_branch)
            .map(|chosen| chosen.iter().map(key).collect());
        let mut gathered = done.gathered.clone().map(Flow::Value);
        done.gate = span.finish(gathered.as_mut().unwrap_or(&mut done.output), Some(kept))?;
        Ok(done)
    }
}

/// An effect cut short by the deadline may need a person, which outranks the time-out.
async fn in_time(ctx: &Ctx, running: impl Future<Output = Result<Flow>>) -> Result<Flow> {
    match until(ctx.0.deadline, running).await {
        Some(output) => output,
        None => Err(ctx.land_effects().await.unwrap_or_else(timed_out)),
    }
}

fn name_limit(error: Error, node: &PlanNode) -> Error {
    match node.spec.timeout {
        Some(limit) if error.kind() == ErrorKind::Timeout && error.address().is_none() => {
            error.context(format!("after {limit:?}"))
        }
        _ => error,
    }
}

pub(super) fn work(node: &PlanNode) -> Work {
    let name = node.spec.display_name.as_ref().unwrap_or(&node.key);
    Work::new(node.spec.component, name).implementation(&node.spec.implementation)
}

pub(super) async fn choose_by_stream(node: &PlanNode, output: &mut Flow) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for branch in &node.branches {
        if let Decide::Stream(choose) = &branch.decide {
            let copy = output.fork();
            chosen.extend(declared(
                &branch.targets,
                catching_async(async { choose(copy).await }).await?,
            )?);
        }
    }
    Ok(chosen)
}

pub(super) fn declared(targets: &[usize], chosen: Vec<Option<usize>>) -> Result<Vec<usize>> {
    let undeclared =
        || Error::new(ErrorKind::Branch, "its branch chose a node that is not among its targets");
    chosen
        .into_iter()
        .map(|node| node.filter(|node| targets.contains(node)).ok_or_else(undeclared))
        .collect()
}
