//! `superstep serve` as a process, and with the feature `cluster`, its workers.

// Each suite that shares these two uses a part of them.
#[allow(dead_code)]
#[path = "../../../superstep-serve/tests/serve/caller.rs"]
mod caller;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

#[cfg(feature = "cluster")]
mod cluster;
mod mocks;
mod one_machine;
#[cfg(feature = "cluster")]
mod outages;
mod process;
#[cfg(feature = "cluster")]
mod refunds;
