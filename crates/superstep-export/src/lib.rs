//! Turns a graph file into a Rust crate: structs and enums, and a function that builds each graph.
//!
//! [`generate`] gives the files. A [`Plan`] compares them with a folder, and writes them there.
//! Each node kind writes its own code, in `superstep-file`; `translate` turns expressions into Rust.

mod documents;
mod folder;
mod graph;
mod imports;
mod names;
mod package;
mod project;
mod readme;
mod runtime;
mod settings;
mod source;
mod translate;
mod types;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::Connections;
use superstep_file::{Bundle, Invalid, Problem};

pub use folder::{Change, ChangeKind, Choices, Plan};
use project::Project;
pub use runtime::Runtime;
use source::SourceFile;

/// What is exported.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The graph, and those that it uses.
    pub bundle: &'a Bundle,
    /// Its workspace's connections.
    pub connections: &'a Connections,
    /// The text of its `NAME.test.json`, if it has one.
    pub cases: Option<&'a str>,
}

/// An exported crate, without the runtime and the documents that it carries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Generated {
    /// Its files, the root graph's first.
    pub files: Vec<ExportedFile>,
    /// The expressions that stay Jinja.
    pub untranslated: Vec<Untranslated>,
}

/// One file of an exported crate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct ExportedFile {
    /// Its path in the crate, with `/`.
    pub path: String,
    /// Its content.
    pub text: String,
    /// Whether it only starts off a `rust` node, and is the user's from then on.
    pub is_stub: bool,
}

/// An expression that has no faithful translation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Untranslated {
    /// The graph's file.
    pub file: String,
    /// The node that has it, or that its branch leaves.
    pub node: String,
    /// Which of the node's fields it is.
    pub field: String,
    /// The expression.
    pub source: String,
    /// Why it stays Jinja.
    pub reason: String,
}

/// Why a graph was not exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The graph does not pass `check`.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The folder holds something else.
    #[error("{} holds {holds}; export to a new or empty folder", folder.display())]
    Occupied {
        /// The folder.
        folder: PathBuf,
        /// What is in it.
        holds: String,
    },
    /// Exporting would overwrite someone's work.
    #[error(
        "nothing was written, because these files in {} were edited since the last export: {}",
        folder.display(), files.join(", ")
    )]
    Edited {
        /// The folder.
        folder: PathBuf,
        /// The paths of the edited files.
        files: Vec<String>,
    },
    /// A choice or the test file cannot be used.
    #[error("{0}")]
    Unusable(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The generated code is not Rust.
    #[error("the generated code does not parse, which is a bug in Superstep: {0}")]
    Generator(String),
}

impl ExportError {
    /// The graph's errors, if they are the reason.
    pub fn problems(&self) -> &[Problem] {
        if let Self::Invalid(invalid) = self { &invalid.problems } else { &[] }
    }
}

/// Writes the crate's files, in memory.
pub fn generate(subject: Subject<'_>, runtime: &Runtime) -> Result<Generated, ExportError> {
    let mut generated = draft(subject, runtime)?;
    source::format_all(&mut generated.files);
    Ok(generated)
}

/// The same before rustfmt, and so alike on every machine.
fn draft(subject: Subject<'_>, runtime: &Runtime) -> Result<Generated, ExportError> {
    let Subject { bundle, connections, .. } = subject;
    let root = bundle.checked(connections)?;
    let mut project = Project::new(bundle.graphs());
    let mut sources = Vec::new();
    for graph in bundle.graphs().values().rev() {
        let module = graph::module(&mut project, graph, graph.file == root.file);
        sources.push((format!("src/{}.rs", project.modules[&*graph.file]), module));
    }
    let items = project.types.items(project.describes_types);
    if !items.is_empty() {
        let imports = imports::needed(&project.types.names_used(&items), &[], &BTreeMap::new());
        let about = "The values that move through the graphs.".into();
        sources.push(("src/types.rs".into(), SourceFile { about, imports, items }));
    }

    let mut files = Vec::new();
    for (path, source) in sources {
        files.push(ExportedFile::new(path, source.print()?));
    }
    for (path, stub) in std::mem::take(&mut project.stubs) {
        files.push(ExportedFile {
            is_stub: true,
            ..ExportedFile::new(format!("src/{path}"), stub.print()?)
        });
    }
    let settings = settings::Settings::of(subject)?;
    let package = package::Package::new(&project, root, &settings, &files);
    files.extend(package.files(subject, runtime)?);
    let included = project.included.into_iter();
    files.extend(included.map(|(path, text)| ExportedFile::new(format!("src/{path}"), text)));
    files.extend(settings.files);
    Ok(Generated { files, untranslated: project.untranslated })
}

impl ExportedFile {
    fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), is_stub: false }
    }

    fn is_rust(&self) -> bool {
        self.path.ends_with(".rs")
    }
}
