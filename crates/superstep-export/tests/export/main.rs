//! Exported crates: what is written, and that they build and behave as their graphs do.

mod behaviour;
mod folder;
#[path = "../../../superstep-file/tests/graph_files/server.rs"]
mod server;

use std::path::{Path, PathBuf};

use superstep::Connections;
use superstep_file::Bundle;

const REFUND: &str = "../../graphs/refund-risk.graph.json";
const EVERY_KIND: &str = "tests/export/workspace/every-kind.graph.json";

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn open(graph: &str) -> (Bundle, Connections) {
    (Bundle::open(in_crate(graph)), Connections::find(in_crate(graph)).unwrap())
}
