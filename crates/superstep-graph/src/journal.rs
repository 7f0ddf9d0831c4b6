//! A run is its journal: an append-only list of events, of which a checkpoint is a fold.

mod checkpoint;
mod event;
mod memory;
mod recorder;
mod store;

pub use checkpoint::{Checkpoint, GraphCheckpoint, Raised, Visited};
pub use event::{
    Change, Effect, EffectOutcome, EffectRecord, Entry, Event, Kept, Operation, Settlement,
};
pub use memory::MemoryStore;
pub use recorder::Live;
pub(crate) use recorder::{Recorder, Watcher, now};
pub use store::{Claim, RunRecord, RunSummary, Status, Store};
