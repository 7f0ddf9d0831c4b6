//! Runs an agent on its own, as a stream of events.

mod cancel;
mod link;
mod options;

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use superstep_core::{Error, Message, Result};
use superstep_graph::{Call, Graph, Outcome, Resume, Runnable, Store, new_run_id, node};
use tokio_util::task::AbortOnDropHandle;

pub use cancel::{Cancel, Cancelled, Canceller};
pub(crate) use link::{Link, Speech, Voice};
pub use options::RunOptions;

use crate::agent::Around;
use crate::desk::{Brief, Seat, SessionValues, Turn};
use crate::{AgentDef, AgentEvent};

/// Starts and resumes runs of one agent. A run is an ordinary graph run, which the studio can open.
#[derive(Clone)]
#[must_use]
pub struct Runner {
    flow: Runnable<RunInput, RunOutput>,
    store: Option<Arc<dyn Store>>,
    streaming: bool,
}

/// What a [`Runner`]'s run begins with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunInput {
    messages: Vec<Message>,
    streaming: bool,
    values: SessionValues,
    designated: BTreeMap<String, SessionValues>,
}

/// What a [`Runner`]'s run ends with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunOutput {
    /// The last message, if there was one.
    pub answer: Option<Message>,
    /// The session values that the run set.
    pub values: SessionValues,
}

impl Runner {
    /// Compiles an agent and all those inside it.
    pub fn new(agent: impl Into<AgentDef>) -> Result<Self> {
        let agent = agent.into();
        let seat = Seat { agent: agent.name.clone(), heard: true, leads: true, ..Seat::default() };
        let body = node(agent.compile(&Around::default())?);
        let briefed = agent.briefed(body, move |input: RunInput, _| {
            let RunInput { messages, values, designated, .. } = input;
            let (path, seat) = (vec![seat.agent.clone()], seat.clone());
            Ok(Brief { messages, values, designated, path, seat, ..Brief::default() })
        });
        let output =
            |turn: Turn, _: &_| Ok(RunOutput { answer: turn.answer, values: turn.changed });
        let mut graph = Graph::new(&agent.name);
        let root = graph.add(&agent.name, briefed.map_output(output));
        let (start, end) = (graph.start(), graph.end());
        graph.edge(start, root).edge(root, end);
        Ok(Self { flow: graph.compile()?, store: None, streaming: false })
    }

    /// Records each run, so that it can be resumed.
    pub fn store(self, store: Arc<dyn Store>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Asks agents for their messages as streams.
    pub fn streaming(self, streaming: bool) -> Self {
        Self { streaming, ..self }
    }

    /// Starts a run on a conversation. It needs a Tokio runtime, and goes on until its events are dropped.
    pub fn run(&self, messages: Vec<Message>, mut options: RunOptions) -> Events {
        let (values, designated) = options.take_values();
        let input = RunInput { messages, streaming: self.streaming, values, designated };
        let id = options.id.take().unwrap_or_else(new_run_id);
        self.launch(id, self.streaming, options, |call| Box::pin(call.invoke(input)))
    }

    /// Starts a run on one message from the user.
    pub fn query(&self, text: impl Into<String>, options: RunOptions) -> Events {
        self.run(vec![Message::user(text)], options)
    }

    /// Continues an interrupted, cancelled or failed run, streaming if that did. Events that it has
    /// given are not given again. Session values in `options` replace the run's.
    pub async fn resume(
        &self,
        id: &str,
        resume: Resume,
        mut options: RunOptions,
    ) -> Result<Events> {
        let no_store = || Error::refused("only a runner with a `store` can resume");
        let record = self.store.as_ref().ok_or_else(no_store)?.record(id).await?;
        let foreign = || Error::refused(format!("run `{id}` was not started by a runner"));
        let input: RunInput =
            record.input.and_then(|input| input.parse().ok()).ok_or_else(foreign)?;
        let resume = options.override_values(resume);
        Ok(self
            .launch(id.to_owned(), input.streaming, options, |call| Box::pin(call.resume(resume))))
    }

    fn launch(
        &self,
        id: String,
        streaming: bool,
        options: RunOptions,
        go: impl FnOnce(Call<RunInput, RunOutput>) -> BoxFuture<'static, Result<Outcome<RunOutput>>>,
    ) -> Events {
        let (sender, receiver) = mpsc::unbounded();
        let link = Arc::new(Link::new(sender, self.flow.name(), options.options));
        let mut call =
            options.adjustments.into_iter().fold(self.flow.call(), |call, adjust| adjust(call));
        call = call.streaming(streaming).control(link.control.clone()).option(Arc::clone(&link));
        if let Some(store) = &self.store {
            call = call.record(Arc::clone(store), &id);
        }
        let (running, canceller) = (go(call), Canceller(Arc::clone(&link)));
        let task = tokio::spawn(async move {
            let ending = link.ending();
            ending.with(running.await.and_then(Outcome::completed))
        });
        Events { id, receiver, canceller, task: AbortOnDropHandle::new(task) }
    }
}

/// A run's events, in order. The run never waits for them to be read, and stops if this is dropped.
#[must_use = "dropping the events stops the run"]
pub struct Events {
    id: String,
    receiver: mpsc::UnboundedReceiver<AgentEvent>,
    canceller: Canceller,
    task: AbortOnDropHandle<Result<RunOutput>>,
}

impl Events {
    /// The run's id, by which it is resumed.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The next event, or `None` once the run has ended.
    pub async fn next(&mut self) -> Option<AgentEvent> {
        self.receiver.next().await
    }

    /// A handle that can cancel the run.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Waits for the end. A run that is waiting gives an error that holds its interrupts.
    pub async fn finish(self) -> Result<RunOutput> {
        drop(self.receiver);
        self.task.await?
    }
}

impl futures::Stream for Events {
    type Item = AgentEvent;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<AgentEvent>> {
        self.receiver.poll_next_unpin(cx)
    }
}
