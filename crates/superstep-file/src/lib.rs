//! The graph file: reading, checking, editing, saving, and loading into the engine.
//!
//! A [`Document`] is one file as written, valid or not, and takes [`Edit`]s. A [`Bundle`] is a
//! graph with all those that it uses: it lists [`Problem`]s, draws as an [`Outline`], and loads.
//! To add a node kind, add a file to `kinds/`.

mod bundle;
mod check;
mod document;
mod edit;
mod form;
mod json_text;
mod kinds;
mod load;
pub mod model;
mod outline;
mod overrides;
mod place;
mod problem;
mod source;
mod text;
mod uses;

pub use bundle::{Bundle, Parsed};
pub use document::Document;
pub use edit::{Edit, EditError, Setting};
pub use json_text::JsonText;
pub use kinds::{Family, Kind, kinds};
pub use model::{Branch, Case, Mode, Only};
pub use outline::{
    Mapping, NamedType, Outline, OutlineEdge, OutlineNode, Port, Position, Sample, UsedGraph,
};
pub use overrides::{Pins, Trial};
pub use problem::{EdgeEnds, Invalid, Problem, Severity};
pub use uses::{Use, UseKind};

/// How the name of a graph file ends.
pub const GRAPH_SUFFIX: &str = ".graph.json";

/// The `version` of the files that this crate reads and writes.
pub const FORMAT_VERSION: u32 = 1;
