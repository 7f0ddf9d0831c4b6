//! Changes that reach across the graphs of a workspace and their tests.

mod cases;
mod extract;
mod field;
mod files;
mod marks;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::Connections;
use superstep_core::Json;

use crate::code::{Language, has_word};
use crate::edit::{self, Edited, Object};
use crate::place::Place;
use crate::{Bundle, Document, EditError, GRAPH_SUFFIX, Problem};
pub use files::graph_file;

/// A new name for something in a graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Rename {
    /// A node.
    Node { name: String, to: String },
    /// The graph and its file. `to` is a path in the workspace, without the ending.
    Graph { to: String },
    /// A type.
    Type { name: String, to: String },
    /// A field of the type `owner`, or with none, of the state. `path` is the names of the fields
    /// that lead to it through what is written inline, and then its own.
    Field { owner: Option<String>, path: Vec<String>, to: String },
}

/// Something that a change could not update safely, and left as it was.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
pub struct Leftover {
    /// The file that it is in.
    pub file: String,
    /// The line in it, from 1.
    pub line: Option<u32>,
    /// The node concerned.
    pub node: Option<String>,
    /// What to look at.
    pub message: String,
}

impl Leftover {
    /// One that concerns a whole file.
    pub fn in_file(file: &str, message: impl Into<String>) -> Self {
        Self { file: file.into(), line: None, node: None, message: message.into() }
    }
}

/// The graphs of a workspace and their tests, in memory. After an error it is half changed, and
/// must be thrown away.
#[derive(Clone, Default)]
pub struct Project {
    /// The graphs, by their paths.
    pub graphs: BTreeMap<String, Document>,
    /// The contents of test files, by the paths of their graphs.
    pub tests: BTreeMap<String, Json>,
    /// What was left alone. Lines are only known once a file has been rewritten.
    left: Vec<(String, Option<Place>, String)>,
}

/// The test file that goes with a graph file.
pub fn tests_file(graph: &str) -> String {
    format!("{}.test.json", graph.strip_suffix(GRAPH_SUFFIX).unwrap_or(graph))
}

impl Project {
    /// Renames something of the graph in `file`, and lists what it could not update.
    pub fn rename(&mut self, file: &str, what: &Rename) -> Edited<Vec<Leftover>> {
        let users = self.with_users([file.to_owned()]);
        match what {
            Rename::Node { name, to } => self.watching(&users, |it| it.rename_node(file, name, to)),
            Rename::Type { name, to } => self.watching(&users, |it| {
                it.rewrite(file, |graph| edit::types::rename(graph, name, to))
            }),
            Rename::Field { owner, path, to } => {
                field::rename(self, file, owner.as_deref(), path, to)
            }
            Rename::Graph { to } => self.move_graph(file, to).map(|()| Vec::new()),
        }
    }

    fn rename_node(&mut self, file: &str, old: &str, new: &str) -> Edited {
        cases::rename_node(self, file, old, new);
        self.rewrite(file, |graph| edit::rename::node(graph, old, new))?;
        let bundle = self.bundle(file);
        let Some(graph) = bundle.root_graph().filter(|_| old != new) else { return Ok(()) };
        let feeds_join = (graph.links().iter())
            .any(|link| link.from == new && graph.nodes.get(link.to).is_some_and(|it| it.joins()));
        let computes_names =
            graph.sources.iter().filter(|it| it.reads.paths().any(|path| path == ["nodes"]));
        for source in computes_names {
            self.leave(
                file,
                &source.place,
                format!("this picks from `nodes` by a computed name, which may be `{old}`"),
            );
        }
        for source in graph.sources.iter().filter(|it| feeds_join && has_word(&it.text, old)) {
            if source.language == Language::JavaScript {
                self.leave(
                    file,
                    &source.place,
                    format!("this script mentions `{old}`, which was a key of a join's output"),
                );
            }
        }
        Ok(())
    }

    /// Makes a change, and lists with its leftovers each problem that it caused in `files`.
    fn watching(
        &mut self,
        files: &BTreeSet<String>,
        change: impl FnOnce(&mut Self) -> Edited,
    ) -> Edited<Vec<Leftover>> {
        let before = self.problems(files);
        change(self)?;
        let caused = new_among(self.problems(files), before).into_iter();
        let caused = caused.map(|it| Leftover {
            file: it.file,
            line: it.line,
            node: it.node,
            message: it.message,
        });
        let left =
            std::mem::take(&mut self.left).into_iter().map(|(file, place, message)| Leftover {
                line: place
                    .as_ref()
                    .zip(self.graphs.get(&file))
                    .map(|(place, it)| it.locate(place).0),
                node: place.as_ref().and_then(Place::owner).map(str::to_owned),
                file,
                message,
            });
        Ok(BTreeSet::from_iter(caused.chain(left)).into_iter().collect())
    }

    fn problems(&self, files: &BTreeSet<String>) -> Vec<Problem> {
        let none = Connections::default();
        let of = |file: &String| {
            self.bundle(file)
                .check(&none)
                .into_iter()
                .filter(|it| it.file == *file)
                .collect::<Vec<_>>()
        };
        files.iter().flat_map(of).collect()
    }

    fn leave(&mut self, file: &str, place: &Place, message: String) {
        self.left.push((file.to_owned(), Some(place.clone()), message));
    }

    /// One of its graphs, with those that it uses.
    pub fn bundle(&self, file: &str) -> Bundle {
        Bundle::of_documents(file, |file| {
            self.graphs.get(file).cloned().map(Ok).ok_or(io::ErrorKind::NotFound.into())
        })
    }

    fn document(&self, file: &str) -> Edited<&Document> {
        let unreadable = || EditError::new(format!("{file} cannot be read; see its problems"));
        self.graphs.get(file).ok_or_else(unreadable)
    }

    /// A file that the change leaves alone keeps its spelling.
    fn rewrite(&mut self, file: &str, change: impl FnOnce(&mut Object) -> Edited) -> Edited {
        let before = self.document(file)?;
        let after = before.rewritten(change)?;
        if after != *before {
            self.graphs.insert(file.to_owned(), after);
        }
        Ok(())
    }

    /// These files and all that use them, at any remove.
    fn with_users(&self, files: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from_iter(files);
        let uses =
            Vec::from_iter(self.graphs.iter().map(|(file, it)| (file, it.graphs_used(file))));
        while let Some(file) = pending.pop() {
            if found.insert(file.clone()) {
                pending.extend(
                    uses.iter().filter(|(_, used)| used.contains(&file)).map(|it| it.0.clone()),
                );
            }
        }
        found
    }
}

/// Names and lines may have changed, so a problem is known by where it is, roughly, and how often.
fn new_among(mut after: Vec<Problem>, mut before: Vec<Problem>) -> Vec<Problem> {
    let tests: [fn(&Problem, &Problem) -> bool; 3] = [
        |a, b| a.message == b.message,
        |a, b| (&a.node, &a.edge, &a.field) == (&b.node, &b.edge, &b.field),
        |a, b| (a.line, &a.field) == (b.line, &b.field),
    ];
    for is_same in tests {
        after.retain(|new| {
            let old =
                before.iter().position(|old| old.severity == new.severity && is_same(old, new));
            old.map(|index| before.swap_remove(index)).is_none()
        });
    }
    after
}
