//! A graph together with every graph that it can reach.

mod stored;

use std::collections::HashMap;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use indexmap::IndexMap;
use superstep_connect::{Connections, read_text_file};
use superstep_core::Json;
use superstep_core::schema::Mismatch;
use superstep_graph::Runnable;

use crate::model::{self, Graph, Graphs};
use crate::overrides::{Overrides, Pins, Trial, files_below};
use crate::place::{Findings, Place};
use crate::{Document, Invalid, Outline, Problem, Use, check, load, uses};

const DEEPEST_NESTING: usize = 32;
/// A run records each use of a subgraph, so a few small files can multiply into a vast graph.
const MOST_NODES: usize = 20_000;

/// A file that was read or not, and then parsed or not.
pub type Parsed = io::Result<Result<Document, Problem>>;

/// A graph and every graph that it can reach, read once.
///
/// A run stores its bundle, so it resumes the same whatever happens to the files. Cloning shares it.
#[derive(Clone)]
pub struct Bundle(Arc<Contents>, Arc<Overrides>);

#[derive(Default)]
struct Contents {
    root: String,
    documents: IndexMap<String, Document>,
    graphs: Graphs,
    /// The nodes of each graph, with those of its subgraphs counted at each use.
    sizes: HashMap<String, usize>,
    /// What can be found without knowing the connections.
    problems: Vec<Problem>,
}

impl Bundle {
    /// Reads `file`, a path with `/`, and the graphs it uses through `reader`.
    /// A file that cannot be read or parsed is one of the problems that [`check`](Self::check) lists.
    pub fn read(file: &str, mut reader: impl FnMut(&str) -> io::Result<String>) -> Self {
        Self::of_documents(file, |file| Ok(Document::parse(file, &reader(file)?)))
    }

    /// As [`read`](Self::read), from files that have been parsed already.
    pub fn of_documents(file: &str, mut reader: impl FnMut(&str) -> Parsed) -> Self {
        let mut contents = Contents { root: relative_to("", file), ..Contents::default() };
        let root = contents.root.clone();
        if let Err(message) = contents.add(&root, &mut Vec::new(), &mut reader) {
            contents.problems.push(Problem::in_file(&root, message));
        }
        Self(Arc::new(contents), Arc::default())
    }

    /// The same graphs, in which each pinned node gives its pin and does nothing else.
    #[must_use]
    pub fn with_pins(&self, mut pins: Pins) -> Self {
        pins.retain(|file, pins| {
            let graph = self.graphs().get(file);
            pins.retain(|node, _| graph.is_some_and(|graph| graph.nodes.contains_key(node)));
            !pins.is_empty()
        });
        Self(Arc::clone(&self.0), Arc::new(Overrides { pins, trial: self.1.trial.clone() }))
    }

    /// The same graphs, of which a run is only this one node. Errors elsewhere do not stop it.
    #[must_use]
    pub fn trying(&self, trial: Trial) -> Self {
        let overrides = Overrides { pins: self.1.pins.clone(), trial: Some(trial) };
        Self(Arc::clone(&self.0), Arc::new(overrides))
    }

    /// Whether a run of it has values that no node made: pins, or the input of a tried node.
    pub fn has_stand_ins(&self) -> bool {
        !self.1.is_empty()
    }

    /// The one node that runs, if it is a trial.
    pub fn tried_node(&self) -> Option<&str> {
        self.1.trial.as_ref().map(|trial| &*trial.node)
    }

    /// Reads a graph and those it uses from disk.
    pub fn open(path: impl AsRef<Path>) -> Self {
        Self::read(&path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/"), |file| {
            read_text_file(file)
        })
    }

    /// The file of the graph that runs first.
    pub fn root(&self) -> &str {
        &self.0.root
    }

    /// The files that parsed, the root first.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.documents.keys().map(String::as_str)
    }

    /// The graphs in typed form, each after those that it uses.
    pub fn graphs(&self) -> &Graphs {
        &self.0.graphs
    }

    /// Every error and warning in every file. Nothing is opened, started or sent.
    pub fn check(&self, connections: &Connections) -> Vec<Problem> {
        let mut problems = self.0.problems.clone();
        for (file, graph) in self.graphs() {
            let mut findings = Findings::default();
            check::with_connections(
                graph,
                self.0.documents[file].json(),
                self.graphs(),
                connections,
                &mut findings,
            );
            problems.extend(findings.into_problems(file, &self.0.documents[file]));
        }
        problems.sort_by_key(|problem| {
            (self.0.documents.get_index_of(&problem.file), problem.line, problem.column)
        });
        // A kind's own check may repeat an error already found in the same field.
        problems.dedup_by(|later, first| {
            first.is_error()
                && first.field.is_some()
                && *first
                    == Problem {
                        message: first.message.clone(),
                        fixes: first.fixes.clone(),
                        ..later.clone()
                    }
        });
        problems
    }

    /// The connections, hosts and files that any of its nodes or tools reach, sorted.
    pub fn uses(&self) -> Vec<Use> {
        uses::of(self.graphs())
    }

    /// What the canvas draws for one of the files; `None` if that file did not parse.
    pub fn outline(&self, file: &str) -> Option<Outline> {
        let file = relative_to("", file);
        Some(Outline::of(self.graphs().get(&file)?, self.graphs(), self.document(&file)?.json()))
    }

    /// The root graph, if no file has an error.
    pub fn checked(&self, connections: &Connections) -> Result<&Graph, Invalid> {
        let mut problems = self.check(connections);
        problems.retain(Problem::is_error);
        if let Some(root) = self.root_graph()
            && let Some(node) = self.tried_node().and_then(|name| root.nodes.get(name))
        {
            let below = files_below(root, node, self.graphs());
            problems.retain(|it| match it.file == root.file {
                true => {
                    it.field.is_some()
                        && it.branch.is_none()
                        && it.node.as_ref() == Some(&node.name)
                }
                false => below.contains(&&*it.file),
            });
        }
        self.root_graph().filter(|_| problems.is_empty()).ok_or(Invalid { problems })
    }

    /// Checks the graphs and builds them for the engine.
    pub fn load(&self, connections: &Connections) -> Result<Runnable<Json, Json>, Invalid> {
        let root = self.checked(connections)?;
        load::runnable(root, self.graphs(), connections, &self.1)
            .map_err(|error| Invalid { problems: vec![Problem::in_file(self.root(), error)] })
    }

    /// Checks a run's input, and returns the value to run with.
    pub fn check_input(&self, input: Json) -> Result<Json, Mismatch> {
        match self.root_graph().filter(|_| self.tried_node().is_none()) {
            Some(graph) => graph.check_input(input),
            None => Ok(input),
        }
    }

    /// Checks the root graph's whole state, as a person edited it.
    pub fn check_state(&self, state: Json) -> Result<Json, Mismatch> {
        if !state.is_object() {
            return Err(Mismatch::new("the state must be an object"));
        }
        self.root_graph().map(|graph| graph.state.schema.clone()).unwrap_or_default().accept(state)
    }

    /// Whether a path such as `review/approve` names a node.
    pub fn has_node(&self, path: &str) -> bool {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.graph_at(parent).is_some_and(|file| self.graphs()[file].nodes.contains_key(name))
    }

    /// The file of the graph at a path: `""` is the root, `review` a subgraph node's graph, and
    /// `assess/risk` the graph behind an agent's tool.
    pub fn graph_at(&self, path: &str) -> Option<&str> {
        let mut graph = self.root_graph()?;
        let mut names = path.split('/').filter(|_| !path.is_empty());
        while let Some(name) = names.next() {
            let uses = graph.nodes.get(name)?.graph_uses();
            let tool = uses.first()?.tool.and_then(|_| names.next());
            let used = uses.iter().find(|used| used.tool == tool)?;
            graph = self.graphs().get(&relative_to(&graph.file, used.path))?;
        }
        Some(&graph.file)
    }

    pub(crate) fn document(&self, file: &str) -> Option<&Document> {
        self.0.documents.get(file)
    }

    pub(crate) fn root_graph(&self) -> Option<&Graph> {
        self.graphs().get(self.root())
    }
}

impl Contents {
    /// Adds a file after the graphs that it uses. An error belongs to whatever named the file.
    fn add(
        &mut self,
        file: &str,
        users: &mut Vec<String>,
        reader: &mut dyn FnMut(&str) -> Parsed,
    ) -> Result<(), String> {
        if let Some(first) = users.iter().position(|user| user == file) {
            return Err(format!(
                "a graph cannot contain itself: {} → {file}",
                users[first..].join(" → ")
            ));
        }
        if users.len() >= DEEPEST_NESTING {
            return Err(format!("graphs nest at most {DEEPEST_NESTING} deep"));
        }
        if self.documents.contains_key(file)
            || self.problems.iter().any(|problem| problem.file == file)
        {
            return Ok(());
        }
        let document = match reader(file).map_err(|error| format!("cannot read {file}: {error}"))? {
            Ok(document) => document,
            Err(problem) => {
                self.problems.push(problem);
                return Ok(());
            }
        };
        let mut size = document.nodes().count();
        if size > MOST_NODES {
            self.problems.push(Problem::in_file(file, too_many_nodes()));
            return Ok(());
        }
        self.documents.insert(file.to_owned(), document.clone());

        let mut findings = Findings::default();
        let mut graph = model::read(file, document.json(), &mut findings);
        users.push(file.to_owned());
        for node in graph.nodes.values() {
            for used in node.graph_uses() {
                let added = match used.path {
                    "" => Err("name a graph file".to_owned()),
                    path if Path::new(path).has_root() => {
                        Err("the path must be relative to this file".to_owned())
                    }
                    path => self.add(&relative_to(file, path), users, reader),
                };
                if let Err(message) = added {
                    findings.error(Place::node(&node.name).along(&used.field), message);
                }
                size += self.sizes.get(&relative_to(file, used.path)).unwrap_or(&0);
            }
        }
        users.pop();
        if size > MOST_NODES {
            findings.error(Place::top("nodes"), too_many_nodes());
        } else {
            self.sizes.insert(file.to_owned(), size);
        }

        model::infer(&mut graph, &self.graphs);
        check::on_its_own(&graph, document.json(), &mut findings);
        self.problems.extend(findings.into_problems(file, &document));
        self.graphs.insert(file.to_owned(), graph);
        Ok(())
    }
}

fn too_many_nodes() -> String {
    format!("a graph has at most {MOST_NODES} nodes, counting a subgraph's each time it is used")
}

/// The name of the file that `path` means when written in `file`. Each file gets one name.
pub(crate) fn relative_to(file: &str, path: &str) -> String {
    let joined = format!("{}{path}", file.rfind('/').map_or("", |slash| &file[..=slash]));
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split('/') {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(last)) if !["..", ""].contains(last) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.files()).finish()
    }
}
