//! What a journal holds. The serde form of these types is the stored format.

use serde::{Deserialize, Deserializer, Serialize};
use superstep_core::{Address, Error, ErrorKind, Interrupt, Payload, RunInfo};

use super::{CallRecord, EffectOutcome, EffectRecord, Kept, Parent, Settlement, Standing, Status};

/// An event with its place and time in a run's journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Its position, from 1, with no gaps.
    pub seq: u64,
    /// When it was written, in microseconds since the Unix epoch.
    pub at: u64,
    /// What happened.
    pub event: Event,
}

/// Something that happened in a run.
///
/// `Started` pairs with one `Finished`, `Failed` or `Waiting` at the same address, unless the
/// process died. Those four are the trace. A node that starts again after a retry or a resume
/// starts at the same address. A task is not traced, so it has a `Finished` alone, and a node
/// with error edges has one after its `Failed`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A caller started or resumed the run.
    Opened {
        /// What the caller chose to keep with this call, such as its breakpoints.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        note: Option<Payload>,
    },
    /// A graph, node, model call or tool call started.
    Started {
        /// Which.
        info: RunInfo,
        /// Its input, unless that is a stream.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        input: Option<Payload>,
    },
    /// It finished, and its stream, if it gave one, has ended.
    Finished {
        /// Which.
        address: Address,
        /// Its whole output.
        output: Payload,
        /// Its whole input, if that was a stream.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        input: Option<Payload>,
        /// When its first chunk came.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first_chunk_at: Option<u64>,
        /// Present for nodes and tasks, which do not run again after this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kept: Option<Kept>,
    },
    /// It failed or was cancelled.
    Failed {
        /// Which.
        address: Address,
        /// Why.
        error: Error,
        /// Whether the node had finished and then its handler or branch failed, which undoes that.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        at_barrier: bool,
    },
    /// It raised an interrupt, or something inside it did.
    Waiting {
        /// Which.
        address: Address,
    },
    /// A graph began, with fresh state.
    Entered {
        /// Where it runs.
        address: Address,
        /// Its name.
        graph: String,
        /// Its input.
        input: Payload,
        /// Its initial state, if it has any.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        state: Option<Payload>,
    },
    /// A barrier: finished nodes' updates were applied and their outputs sent on.
    ///
    /// Pregel writes one a superstep and an eager DAG one a node. Step 0 settles `start`.
    Settled {
        /// The graph.
        address: Address,
        /// The superstep; in a DAG, the nodes' depth.
        step: u32,
        /// The nodes, in the order in which their updates were applied.
        nodes: Vec<Settlement>,
        /// Nodes of a DAG that now will not run.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        skipped: Vec<String>,
        /// The nodes that this made ready, `end` included.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        next: Vec<String>,
    },
    /// The ledger changed.
    Effect(EffectRecord),
    /// An effect that was already done gave its recorded result instead of firing.
    Reused {
        /// Where.
        address: Address,
        /// Its key in the ledger.
        key: String,
        /// What would have been sent.
        request: Payload,
        /// What it gave.
        result: Payload,
        /// What the node left for its barrier, when the whole node is the effect.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kept: Option<Kept>,
        /// Whether a person made the result up rather than let it fire. The ledger never sees that.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        stand_in: bool,
    },
    /// Work read something outside the run.
    Called(CallRecord),
    /// The call that this work is, or is making, takes its result from a recording.
    Replayed {
        /// Which work.
        address: Address,
    },
    /// Work had something of its own to tell.
    Emitted {
        /// Which work.
        address: Address,
        /// What sort of thing.
        name: String,
        /// The details.
        value: Payload,
    },
    /// An interrupt was answered.
    Answered {
        /// The interrupt's id.
        id: String,
        /// The answer.
        answer: Payload,
    },
    /// A person or a program changed a suspended graph's state.
    Edited {
        /// The graph.
        address: Address,
        /// Its whole new state.
        state: Payload,
        /// The fields that differ.
        fields: Vec<String>,
    },
    /// A person or a program changed the value waiting on an edge.
    InputEdited {
        /// The graph.
        address: Address,
        /// The edge's target.
        node: String,
        /// Its source.
        from: String,
        /// The new value.
        value: Payload,
    },
    /// This run is a fork, and inherited the entries before this one.
    Forked {
        /// From where.
        parent: Parent,
    },
    /// From here on, the run asks before it fires an effect.
    Guarded,
    /// The run goes on with a changed graph. A store puts these in its record.
    Redefined {
        /// The new [`Shape`](crate::Shape).
        shape: Payload,
        /// The new definition.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        definition: Option<Payload>,
    },
    /// The run stopped to wait.
    Suspended {
        /// Everything it waits for.
        interrupts: Vec<Interrupt>,
    },
    /// The run failed or was cancelled. It can be resumed.
    Stopped {
        /// Why.
        error: Error,
    },
    /// The run is over.
    Completed {
        /// Its output.
        output: Payload,
    },
}

impl Event {
    /// The run's status after this event, if it changes it.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Opened { .. } => Some(Status::Running),
            Self::Suspended { .. } => Some(Status::Interrupted),
            Self::Stopped { .. } => Some(Status::Failed),
            Self::Completed { .. } => Some(Status::Completed),
            _ => None,
        }
    }

    /// How the run stands after this event, if it changes that.
    pub fn standing(&self) -> Option<Standing> {
        Some(match self {
            Self::Opened { .. } => Standing::Running,
            Self::Suspended { interrupts } if interrupts.iter().all(|it| it.reason.is_pause()) => {
                Standing::Paused
            }
            Self::Suspended { .. } => Standing::Waiting,
            Self::Stopped { error } if error.kind() == ErrorKind::Cancelled => Standing::Paused,
            Self::Stopped { .. } => Standing::Failed,
            Self::Completed { .. } => Standing::Completed,
            _ => return None,
        })
    }

    /// The work or the graph that it is about, unless that is the run as a whole.
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Started { info: RunInfo { address, .. }, .. }
            | Self::Effect(EffectRecord { address, .. })
            | Self::Called(CallRecord { address, .. })
            | Self::Finished { address, .. }
            | Self::Failed { address, .. }
            | Self::Waiting { address }
            | Self::Entered { address, .. }
            | Self::Settled { address, .. }
            | Self::Reused { address, .. }
            | Self::Replayed { address }
            | Self::Emitted { address, .. }
            | Self::Edited { address, .. }
            | Self::InputEdited { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Every value in the event, so that a store can keep large ones once.
    /// Stores rely on the order: new payloads go last.
    pub fn payloads_mut(&mut self) -> Vec<&mut Payload> {
        match self {
            Self::Opened { note: payload } | Self::Started { input: payload, .. } => {
                payload.iter_mut().collect()
            }
            Self::Finished { output, input, kept, .. } => {
                let kept = kept.iter_mut().flat_map(Kept::payloads_mut);
                std::iter::once(output).chain(input).chain(kept).collect()
            }
            Self::Entered { input, state, .. } => std::iter::once(input).chain(state).collect(),
            Self::Settled { nodes, .. } => {
                nodes.iter_mut().flat_map(Settlement::payloads_mut).collect()
            }
            Self::Effect(EffectRecord { request, outcome, .. }) => match outcome {
                EffectOutcome::Done { result, .. } => vec![request, result],
                _ => vec![request],
            },
            Self::Reused { request, result, .. } => vec![request, result],
            Self::Called(CallRecord { request, result, .. }) => {
                std::iter::once(request).chain(result).collect()
            }
            Self::Redefined { shape, definition } => {
                std::iter::once(shape).chain(definition).collect()
            }
            Self::Answered { answer: payload, .. }
            | Self::Emitted { value: payload, .. }
            | Self::InputEdited { value: payload, .. }
            | Self::Edited { state: payload, .. }
            | Self::Completed { output: payload } => vec![payload],
            Self::Failed { .. }
            | Self::Waiting { .. }
            | Self::Replayed { .. }
            | Self::Forked { .. }
            | Self::Guarded
            | Self::Suspended { .. }
            | Self::Stopped { .. } => Vec::new(),
        }
    }
}

/// Reads a field that is there as `Some`, even when its value is `null`.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
