//! Times the runtime through its typed API. Every workload checks its result.
//!
//! `cargo run --release -p superstep-bench [FILTER]` runs those whose name contains the filter.

mod durable;
mod memory;
mod timing;

use superstep_core::Result;

#[tokio::main]
async fn main() -> Result<()> {
    // On a worker thread, as a server's request would be.
    tokio::spawn(async {
        memory::run().await?;
        durable::run().await
    })
    .await?
}
