use std::any::Any;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde::Serialize;
use superstep_core::{Address, Component, Error, ErrorKind, Payload, Result, RunInfo, Value};
use tokio::time::Instant;

use super::gate::Gate;
use super::scope::Scope;
use super::session::Run;
use super::span::Handlers;
use super::updates::Pending;
use crate::journal::Event;

/// A node's way into its run: state, questions, effects and options. Cheap to clone.
///
/// Each attempt at a node, and each tool call inside one, has its own.
#[derive(Clone)]
pub struct Ctx(pub(super) Arc<Frame>);

pub(super) struct Frame {
    pub(super) place: Place,
    /// Opens once everything that this work depends on is committed. `None` if it already is.
    pub(super) upstream: Option<Gate>,
    pub(super) deadline: Option<Instant>,
    /// Set when the work's span opens.
    pub(super) observers: OnceLock<(Arc<RunInfo>, Handlers)>,
    pub(super) pending: Mutex<Pending>,
    address: OnceLock<Address>,
}

pub(super) enum Place {
    Root(Arc<Run>),
    Node(Arc<Scope>, Site),
    /// `order` places its state updates among its siblings', whenever it finishes.
    Part {
        parent: Ctx,
        label: String,
        order: u32,
    },
}

/// Which visit to which node.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) node: usize,
    pub(super) visit: u32,
    pub(super) step: u32,
}

impl Ctx {
    pub(super) fn new(place: Place, upstream: Option<Gate>, deadline: Option<Instant>) -> Self {
        let (observers, address) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Frame {
            place,
            upstream,
            deadline,
            observers,
            pending: Mutex::default(),
            address,
        }))
    }

    /// This context emptied for reuse, unless anything still holds it.
    pub(super) fn cleared(mut self) -> Option<Self> {
        let frame = Arc::get_mut(&mut self.0)?;
        frame.observers.take();
        frame.address.take();
        frame.pending.get_mut().clear();
        Some(self)
    }

    /// A [`cleared`](Self::cleared) context as that of another visit in its graph.
    pub(super) fn renewed(
        mut self,
        site: Site,
        upstream: &Option<Gate>,
        deadline: Option<Instant>,
    ) -> Option<Self> {
        let frame = Arc::get_mut(&mut self.0)?;
        let Place::Node(_, own) = &mut frame.place else { return None };
        (*own, frame.deadline) = (site, deadline);
        frame.upstream.clone_from(upstream);
        Some(self)
    }

    pub(super) fn root(run: Arc<Run>) -> Self {
        Self::new(Place::Root(run), None, None)
    }

    /// Where this work is in the run.
    pub fn address(&self) -> &Address {
        self.0.address.get_or_init(|| match &self.0.place {
            Place::Root(_) => Address::root(),
            Place::Node(scope, site) => {
                scope.address().node(&scope.plan.nodes[site.node].key, site.visit)
            }
            Place::Part { parent, label, .. } => parent.address().part(label),
        })
    }

    /// The run's id, if it is recorded.
    pub fn run_id(&self) -> Option<&str> {
        self.run().settings.store.as_ref().map(|(_, id)| id.as_str())
    }

    /// When the run first started. A resume does not change it, and nor does a fork.
    pub fn started_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.run().started_at)
    }

    /// Whether the caller wants streams.
    pub fn is_streaming(&self) -> bool {
        self.run().settings.streaming
    }

    /// The latest output, from an earlier step, of a node of this graph. `start` gives the graph's
    /// input. Only nodes that the graph was told to [`remember`](crate::Graph::remember) have one.
    pub fn output_of(&self, key: &str) -> Option<Value> {
        let (_, scope) = self.drawn_scope()?;
        let index = scope.plan.by_key.get(key)?;
        scope.memory.lock().outputs.get(index).cloned()
    }

    /// Every output that [`output_of`](Self::output_of) would give, in node order.
    pub fn outputs(&self) -> Vec<(&str, Value)> {
        let Some((_, scope)) = self.drawn_scope() else { return Vec::new() };
        let mut outputs: Vec<_> = scope.memory.lock().outputs.clone().into_iter().collect();
        outputs.sort_by_key(|(index, _)| *index);
        outputs
            .into_iter()
            .map(|(index, value)| (scope.plan.nodes[index].key.as_str(), value))
            .collect()
    }

    /// The call's options of type `T` that reach this node, in the order they were given.
    pub fn options<T: Any>(&self) -> impl Iterator<Item = &T> {
        let reaches = |path: &String| {
            let own = self.address().node_path();
            own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let options = self.run().settings.options.iter();
        options
            .filter(move |option| option.path.as_ref().is_none_or(reaches))
            .filter_map(|option| option.value.downcast_ref())
    }

    /// The context of type `T` that a callback handler attached to this work or the work around it.
    pub fn handler_context<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.handlers().contexts().find_map(|context| Arc::clone(context).downcast().ok())
    }

    /// Puts something of the node's own in the journal, where watchers and traces see it.
    pub fn emit(&self, name: &str, value: impl Serialize) -> Result<()> {
        self.0.pending.lock().uses += 1;
        let Some(recorder) = &self.run().recorder else { return Ok(()) };
        let (address, name) = (self.address().clone(), name.to_owned());
        recorder.write(Event::Emitted { address, name, value: Payload::of(&value)? })
    }

    pub(super) fn run(&self) -> &Arc<Run> {
        match &self.0.place {
            Place::Root(run) => run,
            Place::Node(scope, _) => &scope.run,
            Place::Part { parent, .. } => parent.run(),
        }
    }

    /// The node that this work is, or is part of.
    pub(super) fn site(&self) -> Option<(&Arc<Scope>, Site)> {
        match &self.0.place {
            Place::Root(_) => None,
            Place::Node(scope, site) => Some((scope, *site)),
            Place::Part { parent, .. } => parent.site(),
        }
    }

    pub(super) fn scope(&self) -> Option<&Arc<Scope>> {
        self.site().map(|(scope, _)| scope)
    }

    /// The innermost graph that is not internal, and how many levels up it is.
    pub(super) fn drawn_scope(&self) -> Option<(u32, &Scope)> {
        (0..).zip(self.scope()?.outwards()).find(|(_, scope)| !scope.plan.internal)
    }

    /// This work, then all the work around it.
    pub(super) fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ctx| match &ctx.0.place {
            Place::Root(_) => None,
            Place::Node(scope, _) => Some(&scope.host),
            Place::Part { parent, .. } => Some(parent),
        })
    }

    pub(super) fn handlers(&self) -> &Handlers {
        self.outwards()
            .find_map(|ctx| ctx.0.observers.get())
            .map_or(&self.run().handlers, |(_, handlers)| handlers)
    }

    /// The node that errors and interrupts name: the innermost one that somebody drew or wrote.
    pub(super) fn node_path(&self) -> String {
        let drawn = self.outwards().find(|ctx| {
            ctx.site().is_none_or(|(scope, site)| {
                !scope.plan.internal
                    || scope.plan.nodes[site.node].spec.component == Component::Agent
            })
        });
        drawn.unwrap_or(self).address().node_path()
    }

    pub(super) fn locate(&self, error: Error) -> Error {
        // A refusal promises that nothing ran, which no longer holds once a node has.
        let error = if error.kind() == ErrorKind::Refused {
            error.with_kind(ErrorKind::Node)
        } else {
            error
        };
        error.at(self.address(), || self.node_path())
    }

    pub(super) async fn upstream_committed(&self) -> Result<()> {
        match &self.0.upstream {
            Some(gate) => gate.clone().passed().await,
            None => Ok(()),
        }
    }

    pub(super) fn commit(&self, event: Event) -> Result<()> {
        match self.scope() {
            Some(scope) => scope.commit(event),
            None => self.run().recorder.as_ref().map_or(Ok(()), |recorder| recorder.write(event)),
        }
    }
}
