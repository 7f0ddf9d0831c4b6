//! Handlers that keep a long conversation fit to send.

mod offload;
mod patch;
mod summarize;

pub use offload::OffloadResults;
pub use patch::PatchToolCalls;
pub use summarize::Summarize;
