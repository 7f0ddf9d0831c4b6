//! The graph file: reading, checking, editing, saving, and loading into the engine.
//!
//! A [`Document`] is one file as written, valid or not, and takes [`Edit`]s. A [`Bundle`] is a
//! graph with all those that it uses: it lists [`Problem`]s, draws as an [`Outline`], and loads.
//! To add a node kind, add a file to `kinds/`.

mod bundle;
mod check;
mod code;
mod document;
mod edit;
mod fingerprint;
mod fits;
mod form;
mod json_schema;
mod json_text;
mod kinds;
mod load;
mod mapping;
mod mermaid;
pub mod model;
mod outline;
mod overrides;
mod place;
mod problem;
mod recent;
mod refactor;
mod source;
mod text;
mod uses;

pub use bundle::{Bundle, Parsed};
pub use code::{Completion, CompletionKind, Completions, Diagnostic, Evaluated, Language, Seen};
pub use document::{Document, print_json};
pub use edit::{Edit, EditError, Selected, Setting, Wire};
pub use fingerprint::Fingerprint;
pub use fits::{Fitting, PortSide, WireFit, WireFits};
pub use json_schema::json_schema;
pub use json_text::JsonText;
pub use kinds::{Family, Kind, kinds};
pub use mapping::{FieldRow, MappingFields, TargetRow};
pub use model::{Branch, Case, Mode, Only};
pub use outline::{
    AgentDrawing, Attached, Attachment, AttachmentRole, Delivery, Mapping, NamedType, Outline,
    OutlineEdge, OutlineNode, OutlineNote, Port, Position, Sample, Size, UsedGraph, WireStream,
};
pub use overrides::{Pins, Trial};
pub use problem::{EdgeEnds, Fix, Invalid, Problem, Severity};
pub use refactor::{Leftover, Project, Rename, graph_file, tests_file};
pub use uses::{Use, UseKind};

/// How the name of a graph file ends.
pub const GRAPH_SUFFIX: &str = ".graph.json";

/// The `version` of the files that this crate reads and writes.
pub const FORMAT_VERSION: u32 = 1;
