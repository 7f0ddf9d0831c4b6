//! The bodies that both the server and its client know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use superstep_core::{Address, Json};
use superstep_graph::journal::RunQuery;

/// What a run is resumed with.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Resumption {
    pub answers: BTreeMap<String, Json>,
}

/// One of the methods that read a store. The reply is its result, in the stored form.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Read {
    Record { id: String },
    Summary { id: String },
    Find(RunQuery),
    GraphNames,
    Turns { thread: String },
    Threads { graph: String, limit: u64 },
    Ledger { id: String },
    StepSeq { id: String, graph: Address, step: u32 },
    Entries { id: String, after: u64, up_to: u64 },
    Snapshot { id: String, seq: u64 },
}
