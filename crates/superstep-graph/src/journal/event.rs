//! What a journal holds. The serde form of these types is the stored format.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use superstep_core::{Address, Error, Interrupt, Payload, RunInfo};

use super::Status;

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
    },
    /// The ledger changed.
    Effect(EffectRecord),
    /// An effect that was already done gave its recorded result instead of firing.
    Reused {
        /// Where.
        address: Address,
        /// Its key in the ledger.
        key: String,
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

/// What finished work leaves for its barrier, besides its output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// State updates made while it ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Values it noted for its handlers and branches.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, Payload>,
    /// What its stream branches chose; they cannot see the same chunks again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<Vec<String>>,
    /// Whether it failed, and its output is the failure that goes down its error edges.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverted: bool,
}

/// One node's part in a barrier.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settlement {
    /// The node's key.
    pub node: String,
    /// Its output, if a handler replaced the one it finished with.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Payload>,
    /// Its state updates, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The nodes that its branches chose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<String>,
    /// The nodes that were sent its output, by an edge or a branch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sent: Vec<String>,
    /// Whether later nodes can read its output by name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
    /// Whether it has a breakpoint after it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pauses: bool,
    /// Whether it failed, so that only its error edges were taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverted: bool,
}

/// An update to one field of a graph's state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// What is done.
    pub op: Operation,
    /// To which field.
    pub field: String,
    /// With what.
    pub value: Payload,
    /// How many graphs further out the state is. It is applied when that graph's node settles.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub outward: u32,
}

/// What a [`Change`] does to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Replaces it.
    Set,
    /// Adds one item to a list.
    Append,
    /// Adds a list's items to a list, or a map's entries to a map.
    Merge,
    /// Takes it out, so that it reads as absent. The value is not used.
    Remove,
}

/// What repeating a piece of work would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Nothing: it simply runs again.
    #[default]
    None,
    /// Nothing more, given the same key: after an unknown outcome the stored request is sent again.
    Idempotent,
    /// It would happen twice: after an unknown outcome the run waits for a person.
    Once,
}

/// The ledger's line for one effect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EffectRecord {
    /// The idempotency key.
    pub key: String,
    /// The visit or call that made it.
    pub address: Address,
    /// What repeating it would do.
    pub effect: Effect,
    /// What was sent.
    pub request: Payload,
    /// How often it has been sent.
    pub attempts: u32,
    /// What is known of the result.
    pub outcome: EffectOutcome,
}

/// What is known of an effect's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EffectOutcome {
    /// It is about to be sent, or is in flight. If the run is not live, the outcome is unknown.
    Intended,
    /// It was sent, and there is no telling whether it happened.
    Unknown {
        /// What came back instead of a result.
        error: String,
    },
    /// It certainly did not happen.
    Failed {
        /// Why.
        error: String,
    },
    /// It happened.
    Done {
        /// Its result.
        result: Payload,
        /// Whether a person supplied the result.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        supplied: bool,
        /// What the node left for its barrier, when the whole node is the effect.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kept: Option<Kept>,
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
            Self::Answered { answer: payload, .. }
            | Self::Edited { state: payload, .. }
            | Self::Completed { output: payload } => vec![payload],
            Self::Failed { .. }
            | Self::Waiting { .. }
            | Self::Reused { .. }
            | Self::Suspended { .. }
            | Self::Stopped { .. } => Vec::new(),
        }
    }
}

impl EffectOutcome {
    pub(crate) fn may_have_happened(&self) -> bool {
        matches!(self, Self::Unknown { .. } | Self::Done { .. })
    }
}

impl Kept {
    fn payloads_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        self.changes.iter_mut().map(|change| &mut change.value).chain(self.notes.values_mut())
    }
}

impl Settlement {
    fn payloads_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        self.output.iter_mut().chain(self.changes.iter_mut().map(|change| &mut change.value))
    }
}

/// Reads a field that is there as `Some`, even when its value is `null`.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
