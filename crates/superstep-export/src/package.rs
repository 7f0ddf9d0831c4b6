//! The files that make the generated modules a crate.

use quote::quote;
use superstep_file::model::Graph;

use crate::project::Project;
use crate::source::{SourceFile, formatted};
use crate::{ExportError, ExportedFile};

pub(crate) fn files(
    project: &Project<'_>,
    root: &Graph,
    notes: &str,
) -> Result<Vec<ExportedFile>, ExportError> {
    let root_module = &project.modules[&*root.file];
    // The runtime's own packages are all called superstep-something.
    let prefix = if root_module.to_string().starts_with("superstep") { "graph_" } else { "" };
    let library = format!("{prefix}{root_module}");
    let sample =
        root.samples.values().next().map_or("JSON".into(), |input| shell_word(&input.to_string()));
    let fill = |template: &str| {
        template
            .replace("__library__", &library)
            .replace("__package__", &library.replace('_', "-"))
            .replace("__check__", if root.input.declared.is_some() { "accept" } else { "conform" })
            .replace("__sample__", &sample)
    };

    let mut modules: Vec<_> =
        project.modules.values().cloned().chain([quote::format_ident!("types")]).collect();
    modules.sort();
    let lib = SourceFile {
        about: root.description.clone().unwrap_or_else(|| format!("The graph {:?}.", root.name)),
        imports: Vec::new(),
        items: vec![
            quote!(#(pub mod #modules;)*),
            quote!(pub use #root_module::{build, input_schema};),
        ],
    };
    Ok(vec![
        ExportedFile::new("src/lib.rs", lib.print()?),
        ExportedFile::new("src/main.rs", formatted(fill(include_str!("../templates/main.rs.txt")))),
        ExportedFile::new("Cargo.toml", fill(include_str!("../templates/Cargo.toml.txt"))),
        ExportedFile::new("README.md", fill(include_str!("../templates/README.md.txt")) + notes),
        ExportedFile::new(".gitignore", "/target\n/.superstep\n"),
    ])
}

/// Text as one word of a POSIX shell, since readers will paste it into one.
fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
