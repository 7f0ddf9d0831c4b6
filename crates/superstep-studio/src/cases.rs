//! A graph's test cases: saving a run as one, and running them.

mod junit;
mod view;

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::json;
use superstep::testing::{Case, TestFile};
use superstep_connect::LARGEST_TEXT_FILE;
use superstep_core::Json;
use superstep_file::{GRAPH_SUFFIX, print_json};
use superstep_graph::{CallKind, Runnable};

pub use self::junit::junit_report;
pub use self::view::{CaseFailure, CaseResult, CaseView, SavedCase, TestFileView};
use crate::disk::{parse_json, read_text, resolve, write_atomically};
use crate::{Failure, Gate, GraphSource, Runs, Workspace};

const TEST_SUFFIX: &str = ".test.json";

/// A `NAME.test.json` file.
pub struct Tests {
    path: PathBuf,
    /// What results call it.
    shown: String,
    file: TestFile,
}

/// A graph that is built, and allowed to run its cases.
pub struct TestedGraph(Runnable<Json, Json>);

impl TestedGraph {
    /// Builds a graph. Nothing is opened or sent.
    pub fn new(source: &GraphSource, gate: Option<&Gate>) -> Result<Self, Failure> {
        let connections = source.connections()?;
        let runnable = source.bundle.load(&connections)?;
        gate.map_or(Ok(()), |gate| gate.admit(&connections, Some(&source.bundle)))?;
        Ok(Self(runnable))
    }
}

impl Tests {
    /// The test files that a path stands for: itself, a graph's, or all in a folder.
    pub fn find(path: &Path) -> Result<Vec<PathBuf>, Failure> {
        let text = path.to_string_lossy();
        if path.is_dir() {
            let files = Self::in_workspace(&Workspace::at(resolve(path)?));
            let here = path == Path::new(".");
            return Ok(files
                .into_iter()
                .map(|file| if here { file.into() } else { path.join(file) })
                .collect());
        }
        resolve(path)?;
        match text.strip_suffix(GRAPH_SUFFIX).or(text.strip_suffix(TEST_SUFFIX)) {
            Some(stem) => Ok(vec![format!("{stem}{TEST_SUFFIX}").into()]),
            None => Err(Failure::at(path, format!("a test file's name ends in {TEST_SUFFIX}"))),
        }
    }

    /// Reads a test file.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        Self::read(path.to_owned(), path.display().to_string())
    }

    /// The path of the graph that it tests.
    pub fn graph(&self) -> PathBuf {
        graph_of(&self.path.to_string_lossy()).into()
    }

    /// Its cases' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.cases.iter().map(|case| &*case.name)
    }

    /// Runs one case. With `live` its models are really called; without, one that needs that is skipped.
    pub async fn run(
        &self,
        graph: &TestedGraph,
        name: &str,
        live: bool,
    ) -> Result<CaseResult, Failure> {
        let case = self.file.case(name).map_err(|why| Failure::at(&self.shown, why))?;
        let (started, skipped) = (Instant::now(), case.live && !live);
        let verdict = match (case.live, live) {
            (true, false) => Ok(()),
            (false, true) => case.clone().into_live().run(&graph.0).await,
            _ => case.run(&graph.0).await,
        };
        Ok(CaseResult {
            file: self.shown.clone(),
            name: name.to_owned(),
            passed: verdict.is_ok() && !skipped,
            skipped,
            duration_ms: started.elapsed().as_micros() as f64 / 1e3,
            failure: verdict.err().map(|divergence| (*divergence).into()),
        })
    }

    /// The test files in a workspace. One whose graph is gone is among them, so that it is noticed.
    pub(crate) fn in_workspace(workspace: &Workspace) -> Vec<String> {
        let folders =
            workspace.contents().folders.into_iter().filter_map(|folder| folder.read_dir().ok());
        let files =
            folders.flatten().flatten().filter_map(|entry| workspace.relative(&entry.path()));
        let mut files: Vec<String> = files.filter(|file| file.ends_with(TEST_SUFFIX)).collect();
        files.sort();
        files
    }

    /// Reads a test file that the window names. It may not leave the workspace.
    pub(crate) fn named(workspace: &Workspace, file: &str) -> Result<Self, Failure> {
        Self::read(Self::path_in(workspace, file)?, file.to_owned())
    }

    pub(crate) fn view(workspace: &Workspace, file: String) -> TestFileView {
        let view = |case: &Case| {
            let models = case.calls.iter().filter(|call| call.kind == CallKind::Model).count();
            CaseView {
                name: case.name.clone(),
                live: case.live,
                models: models as u32,
                tools: (case.calls.len() - models) as u32,
                answers: case.answers.len() as u32,
                asserts: case.expect.assert.clone(),
            }
        };
        let (cases, error) = match Self::named(workspace, &file) {
            Ok(tests) => (tests.file.cases.iter().map(view).collect(), None),
            Err(failure) => (Vec::new(), Some(failure.message)),
        };
        TestFileView { graph: graph_of(&file), file, error, cases }
    }

    /// Replaces the case with this name, or with `None` removes it, and saves the file.
    pub(crate) fn change(
        mut self,
        name: &str,
        change: impl FnOnce(Case) -> Option<Case>,
    ) -> Result<(), Failure> {
        let changed =
            change(self.file.case(name).map_err(|why| Failure::at(&self.shown, why))?.clone());
        let at = self.names().position(|it| it == name).unwrap_or_default();
        self.file.cases.splice(at..=at, changed);
        self.save()
    }

    fn path_in(workspace: &Workspace, file: &str) -> Result<PathBuf, Failure> {
        workspace.graph_path(&graph_of(file))?;
        Ok(workspace.folder().join(file))
    }

    fn read(path: PathBuf, shown: String) -> Result<Self, Failure> {
        let text = read_text(&path)?;
        Ok(Self {
            file: TestFile::parse(&text).map_err(|why| Failure::at(&shown, why))?,
            path,
            shown,
        })
    }

    fn save(&self) -> Result<(), Failure> {
        self.file.check().map_err(|why| Failure::at(&self.shown, why))?;
        let text = print_json(&json!(self.file));
        // A file that could not be read again would take its other cases with it.
        if text.len() > LARGEST_TEXT_FILE {
            let limit = LARGEST_TEXT_FILE >> 20;
            return Err(Failure::at(&self.shown, format!("it would be larger than {limit} MiB")));
        }
        parse_json(&text, &self.shown)?;
        write_atomically(&self.path, text.as_bytes())
    }
}

impl Runs {
    /// Adds a run to the test file beside its graph, which must be in `workspace` if one is given.
    /// With no name, the case takes the run's id.
    pub async fn save_as_case(
        &self,
        id: &str,
        name: &str,
        asserts: Vec<String>,
        workspace: Option<&Workspace>,
    ) -> Result<SavedCase, Failure> {
        let source = self.source_of(id).await?;
        let workspace = workspace.unwrap_or(&source.workspace);
        if source.bundle.has_stand_ins() {
            return Err(Failure::new(
                "this run used pinned values, which a case cannot hold; run it without them",
            ));
        }
        if !workspace.graph_path(&source.file)?.is_file() {
            return Err(Failure::at(
                &source.file,
                format!("the run's graph is not in {}", workspace.folder().display()),
            ));
        }
        let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(id);
        let mut case = Case::record(&*self.holding(id)?, id, name).await?;
        (case.history, case.expect.assert) = (self.history_of(id).await?, asserts);

        let file =
            format!("{}{TEST_SUFFIX}", source.file.strip_suffix(GRAPH_SUFFIX).unwrap_or_default());
        let path = Tests::path_in(workspace, &file)?;
        let mut tests = match path.exists() {
            true => Tests::read(path, file.clone())?,
            false => Tests { path, shown: file.clone(), file: TestFile::default() },
        };
        tests.file.cases.push(case);
        tests.save().map(|()| SavedCase { file, name: name.to_owned() })
    }
}

/// Anything but a test file's name gives something that is no graph's.
pub(crate) fn graph_of(test_file: &str) -> String {
    test_file
        .strip_suffix(TEST_SUFFIX)
        .map(|stem| format!("{stem}{GRAPH_SUFFIX}"))
        .unwrap_or_default()
}
