//! Exported crates: what is written, and that they build and behave as their graphs do.

mod batch;
mod behaviour;
mod binary;
mod code;
mod expressions;
mod folder;
mod grammar;
#[path = "../../../superstep-file/tests/graph_files/server.rs"]
mod server;

use std::fs;
use std::path::{Path, PathBuf};

use superstep::{Connections, Json};
use superstep_export::{Choices, ExportError, Generated, Plan, Runtime, Subject, generate};
use superstep_file::{Bundle, GRAPH_SUFFIX};

const REFUND: &str = "../../graphs/refund-risk.graph.json";
const EVERY_KIND: &str = "tests/export/workspace/every-kind.graph.json";

/// A graph, with all that an export of it reads.
struct Source {
    bundle: Bundle,
    connections: Connections,
    cases: Option<String>,
}

impl Source {
    fn open(graph: impl AsRef<Path>) -> Self {
        let path = in_crate(graph);
        let cases = fs::read_to_string(path.to_string_lossy().replace(GRAPH_SUFFIX, ".test.json"));
        Self {
            bundle: Bundle::open(&path),
            connections: Connections::find(&path).unwrap(),
            cases: cases.ok(),
        }
    }

    fn of(file: &Json) -> Self {
        let bundle = Bundle::read("g.graph.json", |_| Ok(file.to_string()));
        Self { bundle, connections: Connections::default(), cases: None }
    }

    fn subject(&self) -> Subject<'_> {
        Subject {
            bundle: &self.bundle,
            connections: &self.connections,
            cases: self.cases.as_deref(),
        }
    }

    fn generate(&self) -> Generated {
        generate(self.subject(), &Runtime::Carried).unwrap()
    }

    fn file(&self, path: &str) -> String {
        self.generate().files.into_iter().find(|file| file.path == path).expect(path).text
    }

    fn export(&self, out: &Path) -> Result<(), ExportError> {
        self.export_with(out, &Choices::default())
    }

    fn export_with(&self, out: &Path, choices: &Choices) -> Result<(), ExportError> {
        Plan::new(self.subject(), out, choices)?.write()
    }
}

fn in_crate(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every graph of the example workspace, by its file's name.
fn examples() -> Vec<(String, Source)> {
    let files = fs::read_dir(in_crate("../../graphs")).unwrap().map(|entry| entry.unwrap().path());
    let named = files.filter_map(|path| {
        Some((
            path.file_name()?.to_str()?.strip_suffix(GRAPH_SUFFIX)?.to_owned(),
            Source::open(&path),
        ))
    });
    let mut examples: Vec<_> = named.collect();
    examples.sort_by(|(a, _), (b, _)| a.cmp(b));
    examples
}
