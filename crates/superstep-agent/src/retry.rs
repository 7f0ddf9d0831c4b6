//! What an agent does when a model call fails: it tries again, and then tries other models.

use std::sync::Arc;
use std::time::Duration;

use superstep_core::{ChatModel, ChatRequest, Error, ErrorKind, Message, Result};
use superstep_graph::{Ctx, Retry};

use crate::ToolContext;
use crate::caller::Caller;
use crate::desk::Desk;
use crate::runner::{Speech, Voice};

/// A server that asks for more fails the call, as the run can be resumed later.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(60);

type Review = Arc<dyn Fn(&mut Attempt<'_>) -> bool + Send + Sync>;
type Select = Arc<dyn Fn(&Error, &mut ChatRequest, usize) -> Option<usize> + Send + Sync>;

/// How often a model call is made again. The wait is 100 ms, doubling up to 10 s, plus up to half
/// as much again at random.
#[derive(Clone)]
#[must_use]
pub struct ModelRetry {
    retries: u32,
    review: Review,
}

/// One attempt at a model call, for [`ModelRetry::when`] to judge.
pub struct Attempt<'a> {
    /// Which, from 1.
    pub number: u32,
    /// What came of it.
    pub outcome: &'a Result<Message>,
    /// What another attempt would send.
    pub request: &'a mut ChatRequest,
    /// How long to wait before that.
    pub delay: Duration,
}

impl ModelRetry {
    /// Up to this many more attempts, after any error that might not happen again.
    pub fn new(retries: u32) -> Self {
        let might_pass =
            |error: &Error| error.is_retryable() && error.asked_wait() <= Some(LONGEST_ASKED_WAIT);
        Self { retries, review: Arc::new(move |it| it.outcome.as_ref().is_err_and(might_pass)) }
    }

    /// Decides whether to try again, which it may do after a reply too. It never sees a cancel.
    pub fn when(self, review: impl Fn(&mut Attempt<'_>) -> bool + Send + Sync + 'static) -> Self {
        Self { review: Arc::new(review), ..self }
    }

    pub(crate) async fn run(
        &self,
        caller: &Caller,
        model: &Arc<dyn ChatModel>,
        mut request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> (Result<Message>, Speech) {
        let mut number = 0;
        loop {
            number += 1;
            let (outcome, speech) = caller.attempt(model, request.clone(), ctx, voice).await;
            let backoff = Retry::from(u32::MAX).wait_after(number).unwrap_or_default();
            let asked = outcome.as_ref().err().and_then(Error::asked_wait).unwrap_or_default();
            let delay = backoff.mul_f64(1.0 + fastrand::f64() / 2.0).max(asked);
            let mut attempt = Attempt { number, outcome: &outcome, request: &mut request, delay };
            if outcome.as_ref().is_err_and(stops_the_run) || !(self.review)(&mut attempt) {
                return (outcome, speech);
            }
            let delay = attempt.delay;
            let why = outcome.err().unwrap_or_else(|| Error::msg("the reply was rejected"));
            if number > self.retries {
                let all = why.with_kind(ErrorKind::RetriesExhausted);
                return (Err(all.context(format!("after {number} attempts"))), speech);
            }
            speech.end(Some(why.with_kind(ErrorKind::WillRetry)));
            tokio::time::sleep(delay).await;
        }
    }
}

impl From<u32> for ModelRetry {
    fn from(retries: u32) -> Self {
        Self::new(retries)
    }
}

/// Other models to turn to. Each gets all the retries, and the last to succeed is asked first for
/// the rest of the run.
#[derive(Clone)]
#[must_use]
pub struct Failover {
    models: Vec<Arc<dyn ChatModel>>,
    limit: Option<usize>,
    select: Select,
}

impl Failover {
    /// Turns to this model after any error.
    pub fn to(model: impl ChatModel) -> Self {
        Self {
            models: vec![Arc::new(model)],
            limit: None,
            select: Arc::new(|_, _, next| Some(next)),
        }
    }

    /// Adds a model to try after the others.
    pub fn then(mut self, model: impl ChatModel) -> Self {
        self.models.push(Arc::new(model));
        self
    }

    /// Limits how often one call changes models. By default each model is tried once.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Chooses the next model, or none, and may change the request. It is given the error and the
    /// model whose turn it is. The agent's own is 0, and the others follow from 1.
    pub fn select(
        self,
        select: impl Fn(&Error, &mut ChatRequest, usize) -> Option<usize> + Send + Sync + 'static,
    ) -> Self {
        Self { select: Arc::new(select), ..self }
    }

    pub(crate) async fn run(
        &self,
        caller: &Caller,
        mut request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> Result<Message> {
        let models = Vec::from_iter(std::iter::once(&caller.model).chain(&self.models));
        let key = format!("{}.model", ctx.state::<Desk>()?.seat.agent);
        let first = ctx.session_value::<usize>(&key)?.filter(|at| *at < models.len()).unwrap_or(0);
        let (mut at, mut changes) = (first, 0..self.limit.unwrap_or(self.models.len()));
        loop {
            let (outcome, speech) = caller.persevere(models[at], request.clone(), ctx, voice).await;
            let failure = outcome.as_ref().err();
            let next = failure
                .filter(|error| !stops_the_run(error) && changes.next().is_some())
                .and_then(|error| (self.select)(error, &mut request, (at + 1) % models.len()));
            let Some(next) = next.filter(|next| *next < models.len()) else {
                speech.end(failure.cloned());
                if outcome.is_ok() && at != first {
                    ctx.set_session_value(key, at)?;
                }
                return outcome;
            };
            speech.end(failure.map(|error| error.clone().with_kind(ErrorKind::WillRetry)));
            at = next;
        }
    }
}

fn stops_the_run(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Interrupted | ErrorKind::Store)
}
