//! The line between a runner and the agents in its run. It travels as a call option, so an agent
//! that is only a node of some graph has none, and makes no events.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use futures::channel::mpsc::{self, UnboundedSender};
use parking_lot::Mutex;
use superstep_core::{Address, Error, ErrorKind, Message, Result, Stream};
use superstep_graph::{Control, Ctx};
use tokio::sync::watch;

use super::options::RunOption;
use super::{Cancel, RunOutput};
use crate::desk::{Brief, Desk};
use crate::{Action, AgentEvent};

pub(crate) struct Link {
    pub(super) control: Control,
    /// `Some` once the run has ended.
    pub(super) was_cancelled: watch::Sender<Option<bool>>,
    events: UnboundedSender<AgentEvent>,
    root: String,
    options: Vec<RunOption>,
    cancel: Mutex<Option<Cancel>>,
    /// The run path of the latest agent at each node path, to say whose a failure is.
    paths: Mutex<HashMap<String, Vec<String>>>,
}

impl Link {
    pub(super) fn new(
        events: UnboundedSender<AgentEvent>,
        root: &str,
        options: Vec<RunOption>,
    ) -> Self {
        Self {
            control: Control::new(),
            was_cancelled: watch::Sender::new(None),
            events,
            root: root.to_owned(),
            options,
            cancel: Mutex::default(),
            paths: Mutex::default(),
        }
    }

    pub(crate) fn of(ctx: &Ctx) -> Option<&Self> {
        ctx.options::<Arc<Self>>().next().map(Arc::as_ref)
    }

    /// The run's options of type `T` that reach the agent at this desk.
    pub(crate) fn options<'a, T: Any>(ctx: &'a Ctx, desk: &'a Desk) -> impl Iterator<Item = &'a T> {
        let seat = &desk.seat;
        let reaches = |(agent, _): &&RunOption| match agent {
            Some(agent) => *agent == seat.agent || seat.tools.contains(agent),
            None => seat.tools.is_empty(),
        };
        let all = Self::of(ctx).into_iter().flat_map(|link| &link.options);
        all.filter(reaches).filter_map(|(_, option)| option.downcast_ref())
    }

    /// An error if the caller has asked this agent to stop at such a point.
    pub(crate) fn safe_point(ctx: &Ctx, desk: &Desk, is_asked: fn(Cancel) -> bool) -> Result<()> {
        match Self::of(ctx).and_then(|link| *link.cancel.lock()) {
            Some(cancel) if is_asked(cancel) && (cancel.recursive || desk.seat.leads) => {
                Err(cancelled())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn locate(&self, ctx: &Ctx, brief: &Brief) {
        if brief.seat.heard && brief.seat.tools.is_empty() {
            self.paths.lock().insert(ctx.address().node_path(), brief.path.clone());
        }
    }

    pub(super) fn request(&self, how: Cancel) {
        let mut asked = self.cancel.lock();
        let asked = asked.get_or_insert(how);
        asked.after_model |= how.after_model;
        asked.after_tools |= how.after_tools;
        asked.recursive |= how.recursive;
        if !(how.after_model || how.after_tools) {
            self.control.cancel();
        }
    }

    pub(super) fn ending(&self) -> Ending<'_> {
        Ending { link: self, was_cancelled: true }
    }

    /// The run path of the innermost agent that all these addresses are in.
    fn path_around<'a>(
        &self,
        mut addresses: impl Iterator<Item = &'a Address> + Clone,
    ) -> Vec<String> {
        let (all, paths) = (addresses.clone(), self.paths.lock());
        let around = std::iter::successors(addresses.next().cloned(), Address::parent);
        let mut shared =
            around.filter(|around| all.clone().all(|address| around.contains(address)));
        let path = shared.find_map(|around| paths.get(&around.node_path()).cloned());
        path.unwrap_or_else(|| vec![self.root.clone()])
    }

    fn send(&self, event: AgentEvent) {
        // A caller that has stopped listening may still want the run's result.
        let _ = self.events.unbounded_send(event);
    }
}

/// Ends the events, even if the run is dropped.
pub(super) struct Ending<'a> {
    link: &'a Link,
    was_cancelled: bool,
}

impl Ending<'_> {
    pub(super) fn with(mut self, result: Result<RunOutput>) -> Result<RunOutput> {
        let link = self.link;
        let is_absorbed = |error: &Error| error.is_interrupt() && link.cancel.lock().is_some();
        let result = result.map_err(|error| if is_absorbed(&error) { cancelled() } else { error });
        self.was_cancelled =
            result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled);
        let Err(error) = &result else { return result };
        let waiting = error.interrupts().iter().map(|interrupt| &interrupt.address);
        let path = link.path_around(waiting.chain(error.address()));
        let event = match error.interrupts() {
            [] => AgentEvent::error(error.clone()),
            interrupts => AgentEvent::action(Action::Interrupted(interrupts.to_vec())),
        };
        link.send(AgentEvent { agent: path.last().cloned().unwrap_or_default(), path, ..event });
        result
    }
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.link.events.close_channel();
        self.link.was_cancelled.send_replace(Some(self.was_cancelled));
    }
}

/// How one agent's events reach the caller, if they do.
pub(crate) struct Voice<'a>(Option<(&'a Link, &'a Desk)>);

impl<'a> Voice<'a> {
    pub(crate) const SILENT: Voice<'static> = Voice(None);

    pub(crate) fn of(ctx: &'a Ctx, desk: &'a Desk) -> Self {
        Self(desk.seat.heard.then(|| Link::of(ctx)).flatten().map(|link| (link, desk)))
    }

    pub(crate) fn say(&self, event: impl FnOnce() -> AgentEvent) {
        let Some((link, desk)) = self.0 else { return };
        let mut event = event();
        if let Some(Action::BreakLoop { round }) = &mut event.action {
            *round = desk.seat.round;
        }
        link.send(AgentEvent { agent: desk.seat.agent.clone(), path: desk.path.clone(), ..event });
    }

    /// Passes on another agent's event as it is.
    pub(crate) fn forward(&self, event: AgentEvent) {
        if let Some((link, _)) = self.0 {
            link.send(event);
        }
    }

    /// Reads a message to its end, and shows the caller its chunks as they come.
    pub(crate) async fn stream(
        &self,
        chunks: Stream<Message>,
        action: Option<Action>,
    ) -> (Result<Message>, Speech) {
        let (mut speech, mut chunks) = (Speech(None), chunks);
        self.say(|| {
            let (sender, receiver) = mpsc::unbounded();
            speech.0 = Some(sender);
            AgentEvent::stream(Stream::new(receiver)).with_action(action)
        });
        if let Some(sender) = speech.0.clone() {
            chunks = chunks.map(move |chunk| {
                let _ = sender.unbounded_send(Ok(chunk.clone()));
                chunk
            });
        }
        (chunks.chunks().await.and_then(Message::concat), speech)
    }
}

/// The open end of a streamed event. Dropping it tells the reader that the message was cut off.
#[derive(Default)]
pub(crate) struct Speech(Option<UnboundedSender<Result<Message>>>);

impl Speech {
    pub(crate) fn end(mut self, error: Option<Error>) {
        self.close(error);
    }

    fn close(&mut self, error: Option<Error>) {
        if let Some((sender, error)) = self.0.take().zip(error) {
            // The caller need not read a stream.
            let _ = sender.unbounded_send(Err(error));
        }
    }
}

impl Drop for Speech {
    fn drop(&mut self) {
        self.close(self.0.is_some().then(cancelled));
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "it was cancelled")
}
