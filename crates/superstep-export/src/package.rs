//! The files that make the generated modules a crate.

use std::collections::BTreeSet;

use quote::{format_ident, quote};
use superstep_core::Json;
use superstep_file::model::Graph;

use crate::documents::Documents;
use crate::names::Namespace;
use crate::project::Project;
use crate::settings::Settings;
use crate::source::{STYLE, SourceFile};
use crate::{ExportError, ExportedFile, Runtime, Subject, readme};

/// The features that turn on others, which then need no mention.
const IMPLIED: [(&str, &[&str]); 2] =
    [("expr", &["http", "mcp", "retrieval", "scripted", "sql"]), ("sql", &["retrieval"])];

pub(crate) struct Package<'p, 'a> {
    pub(crate) project: &'p Project<'a>,
    pub(crate) root: &'p Graph,
    pub(crate) settings: &'p Settings,
    /// The crate's name in Rust.
    pub(crate) library: String,
    pub(crate) stubs: Vec<String>,
    has_types: bool,
    has_maps: bool,
}

impl<'p, 'a> Package<'p, 'a> {
    pub(crate) fn new(
        project: &'p Project<'a>,
        root: &'p Graph,
        settings: &'p Settings,
        code: &[ExportedFile],
    ) -> Self {
        let module = project.modules[&*root.file].to_string();
        // The runtime's own packages are all called superstep-something, and none should end in a dash.
        let library = match module.starts_with("superstep") || module.ends_with('_') {
            true => format!("graph_{}", module.trim_end_matches('_')),
            false => module,
        };
        Self {
            project,
            root,
            settings,
            library,
            stubs: code.iter().filter(|file| file.is_stub).map(|file| file.path.clone()).collect(),
            has_types: code.iter().any(|file| file.path == "src/types.rs"),
            has_maps: code.iter().any(|file| file.text.contains("\nuse indexmap::")),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.library.replace('_', "-")
    }

    pub(crate) fn files(
        &self,
        subject: Subject<'_>,
        runtime: &Runtime,
    ) -> Result<Vec<ExportedFile>, ExportError> {
        let check = if self.root.input.declared.is_some() { "accept" } else { "conform" };
        let main = include_str!("../templates/main.rs.txt").replace("__library__", &self.library);
        let documents = Documents::of(subject.bundle, subject.connections);
        let mut files = vec![
            ExportedFile::new("src/lib.rs", self.library_root().print()?),
            ExportedFile::new("src/main.rs", main.replace("__check__", check)),
            ExportedFile::new("src/bin/server.rs", self.server()),
            ExportedFile::new("tests/cases.rs", self.tests(subject.cases)?.print()?),
        ];
        files.extend(subject.cases.map(|cases| ExportedFile::new("tests/cases.json", cases)));
        files.extend([
            ExportedFile::new("Cargo.toml", self.manifest(runtime, subject.cases.is_some())),
            ExportedFile::new("README.md", readme::of(self, runtime, &documents)),
            ExportedFile::new("rustfmt.toml", STYLE),
            ExportedFile::new(".gitignore", "/target\n/.superstep\n"),
            // A prompt whose line ends were converted would be another prompt.
            ExportedFile::new(".gitattributes", "* -text\n"),
        ]);
        Ok(files)
    }

    fn server(&self) -> String {
        let description = match &self.root.description {
            Some(text) => format!("Some({text:?}.to_owned())"),
            None => "None".to_owned(),
        };
        // The description comes last, since it may hold anything.
        include_str!("../templates/server.rs.txt")
            .replace("__library__", &self.library)
            .replace("__is_strict__", &self.root.input.declared.is_some().to_string())
            .replace("__description__", &description)
    }

    fn library_root(&self) -> SourceFile {
        let types = self.has_types.then(|| format_ident!("types"));
        let modules: BTreeSet<_> = self.project.modules.values().cloned().chain(types).collect();
        let (root, module) = (self.root, &self.project.modules[&*self.root.file]);
        SourceFile {
            about: root
                .description
                .clone()
                .unwrap_or_else(|| format!("The graph {:?}.", root.name)),
            imports: Vec::new(),
            items: vec![
                quote!(#(pub mod #modules;)*),
                quote!(pub use #module::{build, input_schema, output_schema};),
            ],
        }
    }

    /// A test for each case that needs no live model, or else one that compiles the graph.
    fn tests(&self, cases: Option<&str>) -> Result<SourceFile, ExportError> {
        let library = format_ident!("{}", self.library);
        let file: Json = serde_json::from_str(cases.unwrap_or("{}").trim_start_matches('\u{feff}'))
            .map_err(|error| {
                ExportError::Unusable(format!("the graph's test file is not valid JSON: {error}"))
            })?;
        let mut names =
            Namespace::reserving(&["replay", "the_graph_compiles", "assert_case_passes"]);
        let replayable =
            file["cases"].as_array().into_iter().flatten().filter(|case| case["live"] != true);
        let tests = replayable.filter_map(|case| case["name"].as_str()).map(|case| {
            let name = names.snake(case, "case");
            quote!(#[tokio::test] async fn #name() -> Result<()> { replay(#case).await })
        });
        let tests: Vec<_> = tests.collect();
        let building = quote! {
            let settings = concat!(env!("CARGO_MANIFEST_DIR"), "/superstep.json");
            let graph = #library::build(&Connections::load(settings)?)?;
        };
        let (about, first) = match tests.is_empty() {
            true => (
                "The graph has no test cases yet.",
                quote!(#[test] fn the_graph_compiles() -> Result<()> { #building graph.compile().map(drop) }),
            ),
            false => (
                "The graph's test cases, replayed from what they recorded: nothing is sent.",
                quote! {
                    async fn replay(case: &str) -> Result<()> {
                        #building
                        assert_case_passes(&graph.compile()?, include_str!("cases.json"), case).await;
                        Ok(())
                    }
                },
            ),
        };
        let testing = (!tests.is_empty()).then(|| {
            quote!(
                use superstep::testing::assert_case_passes;
            )
        });
        let imports = vec![quote!(#testing use superstep::{Connections, Result};)];
        Ok(SourceFile {
            about: about.into(),
            imports,
            items: [first].into_iter().chain(tests).collect(),
        })
    }

    fn manifest(&self, runtime: &Runtime, has_cases: bool) -> String {
        let mut features = &self.project.features | &self.settings.features;
        features.insert("sqlite");
        features.extend(has_cases.then_some("expr"));
        for (implied, by) in IMPLIED {
            if by.iter().any(|feature| features.contains(feature)) {
                features.remove(implied);
            }
        }
        let describes = self.project.describes_types && self.has_types;
        let maps = if self.has_maps { r#", features = ["indexmap2"]"# } else { "" };
        let [source, server] = ["superstep", "superstep-serve"].map(|it| runtime.dependency(it));
        let features = Vec::from_iter(features);
        let optional = [
            self.has_maps
                .then(|| r#"indexmap = { version = "2", features = ["serde"] }"#.to_owned()),
            describes.then(|| format!(r#"schemars = {{ version = "1.2"{maps} }}"#)),
            (self.has_types || !self.stubs.is_empty())
                .then(|| r#"serde = { version = "1", features = ["derive"] }"#.to_owned()),
            Some(r#"serde_json = "1""#.to_owned()),
            Some(format!(
                "superstep = {{ {source}, default-features = false, features = {features:?} }}"
            )),
            Some(format!(
                r#"superstep-serve = {{ {server}, features = ["server"], optional = true }}"#
            )),
        ];
        let exclude = if *runtime == Runtime::Carried { "exclude = [\"runtime\"]\n" } else { "" };
        include_str!("../templates/Cargo.toml.txt")
            .replace("__package__", &self.name())
            .replace("__exclude__\n", exclude)
            .replace("__dependencies__", &Vec::from_iter(optional.into_iter().flatten()).join("\n"))
    }
}
