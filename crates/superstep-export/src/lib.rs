//! Turns a graph file into a Rust crate: structs and enums, and a function that builds each graph.
//!
//! [`generate`] gives the files; [`export`] writes them beside a copy of the runtime crates.
//! Each node kind writes its own code, in `superstep-file`.

mod documents;
mod folder;
mod graph;
mod imports;
mod names;
mod package;
mod project;
mod settings;
mod source;
mod types;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use superstep_connect::Connections;
use superstep_file::{Bundle, Invalid, Problem};

use documents::Documents;
use project::Project;
use source::SourceFile;

/// The runtime crates as they were when this one was built, by path.
const RUNTIME: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// The versions that the runtime was built with.
const LOCK: &str = include_str!(concat!(env!("OUT_DIR"), "/Cargo.lock"));

/// One file of an exported crate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct ExportedFile {
    /// Its path in the crate, with `/`.
    pub path: String,
    /// Its content.
    pub text: String,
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
        "nothing was written, because these files in {} were edited since the last export: {}; move them away or export to another folder",
        folder.display(), files.join(", ")
    )]
    Edited {
        /// The folder.
        folder: PathBuf,
        /// The paths of the edited files.
        files: Vec<String>,
    },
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

/// The files of the crate, the root graph's first, without the runtime and documents that it carries.
pub fn generate(
    bundle: &Bundle,
    connections: &Connections,
) -> Result<Vec<ExportedFile>, ExportError> {
    let root = bundle.checked(connections)?;
    let mut project = Project::new(bundle.graphs());
    let mut files = Vec::new();
    for graph in bundle.graphs().values().rev() {
        let text = graph::module(&mut project, graph).print()?;
        files.push(ExportedFile::new(format!("src/{}.rs", project.modules[&*graph.file]), text));
    }
    let package = package::files(&project, root, &Documents::of(bundle, connections).notes())?;

    let items = project.types.into_items();
    let types = SourceFile {
        about: "The types of the graphs.".into(),
        imports: imports::needed(&items, &[], &[]),
        items,
    };
    files.push(ExportedFile::new("src/types.rs", types.print()?));
    files.extend(package);
    files.extend(
        project
            .included
            .into_iter()
            .map(|(path, text)| ExportedFile::new(format!("src/{path}"), text)),
    );
    files.extend(settings::files(connections)?);
    Ok(files)
}

/// Writes the crate into `out`, which must be new, empty, or an unedited export of the same graph.
pub fn export(bundle: &Bundle, connections: &Connections, out: &Path) -> Result<(), ExportError> {
    let generated =
        generate(bundle, connections)?.into_iter().map(|file| (file.path, file.text.into()));
    let runtime = RUNTIME.iter().map(|(path, text)| (format!("runtime/{path}"), (*text).into()));
    let documents = Documents::of(bundle, connections).read()?;
    let files: Vec<_> = generated.chain(runtime).chain(documents).collect();
    folder::write(out, &bundle.graphs()[bundle.root()].name, &files, LOCK)
}

impl ExportedFile {
    fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }
}
