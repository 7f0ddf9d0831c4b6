//! A run is its journal: an append-only list of events, of which a checkpoint is a fold.

mod archive;
mod calls;
mod checkpoint;
mod event;
mod explain;
mod graph_checkpoint;
mod ledger;
mod memory;
mod query;
mod record;
mod recorder;
mod settlement;
mod store;

pub use archive::Archive;
pub use calls::{CallKind, CallRecord, RecordedAnswer, RecordedCall, Recording};
pub(crate) use calls::{OWN_DOUBT, without_key};
pub use checkpoint::{Checkpoint, Raised};
pub use event::{Entry, Event};
pub use explain::{Skip, SkipCause, Wait};
pub use graph_checkpoint::{GraphCheckpoint, Visited};
pub use ledger::{Effect, EffectOutcome, EffectRecord};
pub use memory::MemoryStore;
pub use query::{Prune, RunPage, RunQuery};
pub use record::{Parent, RunRecord, RunSummary, Standing, Status, Turn};
pub use recorder::Live;
pub(crate) use recorder::{Recorder, Watcher, now};
pub use settlement::{Change, Kept, Operation, Settlement};
pub use store::{Claim, Store, abandon, append_to, latest};
