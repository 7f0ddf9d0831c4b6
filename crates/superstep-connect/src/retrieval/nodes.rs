//! The `load`, `index` and `retrieve` nodes, on a workspace's connections.

use std::sync::Arc;

use superstep_core::{Component, Data, Document, Loader, Result, RetrieveOptions, Retriever};
use superstep_graph::{Ctx, Effect, IntoNode, Modes, NodeDef};

use super::collection::valid_name;
use super::search::DEFAULT_TOP_K;
use super::{Collection, Files};
use crate::problem::Problems;
use crate::{Connections, FieldProblem, Scope, Template};

/// The settings of a node that reads [`Files`] in the folder of `superstep.json`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Load {
    path: String,
}

impl Load {
    /// Reads the file or folder at `path`, which is a [`Template`].
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into() }
    }

    /// Every mistake in these settings. No file is read.
    pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
        self.compile(connections).err().unwrap_or_default().0
    }

    /// The node.
    pub fn node<I: Data>(&self, connections: &Connections) -> Result<NodeDef<I, Vec<Document>>> {
        let (path, files) = self.compile(connections)?;
        let load = move |path, ctx: Ctx| {
            let files = files.clone();
            async move { ctx.outside(path, |path| files.load(path)).await }
        };
        Ok(on_text(path, load).component(Component::Loader, "load"))
    }

    fn compile(&self, connections: &Connections) -> Result<(Template, Files), Problems> {
        let mut problems = Problems::default();
        let path = problems.check("path", Template::new(&self.path));
        let root = connections.file().and_then(|file| file.parent());
        let unmarked = "paths start at the folder of superstep.json: create one, if only `{}`";
        let files = problems.check("path", root.map(Files::new).ok_or(unmarked));
        problems.or(path.zip(files))
    }
}

/// A collection, by the names in `superstep.json`.
#[derive(Clone, Debug)]
struct Place {
    connection: String,
    collection: String,
    embedder: Option<String>,
}

impl Place {
    fn new(connection: String) -> Self {
        Self { connection, collection: "documents".into(), embedder: None }
    }

    fn find(&self, connections: &Connections, problems: &mut Problems) -> Option<Collection> {
        let database = problems.check("connection", connections.database(&self.connection));
        let name = problems.check("collection", valid_name(&self.collection));
        let embedder = (self.embedder.as_ref())
            .and_then(|name| problems.check("embedder", connections.embedder(name)));
        let collection = Collection::new(database?, name?).ok()?;
        Some(embedder.into_iter().fold(collection, Collection::embedder))
    }
}

macro_rules! place_settings {
    () => {
        /// Uses this collection of the database, in place of `documents`.
        pub fn collection(mut self, name: impl Into<String>) -> Self {
            self.place.collection = name.into();
            self
        }

        /// Adds vectors from the model connection of this name.
        pub fn embedder(mut self, name: impl Into<String>) -> Self {
            self.place.embedder = Some(name.into());
            self
        }

        /// Every mistake in these settings. Nothing is opened or sent.
        pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
            self.compile(connections).err().unwrap_or_default().0
        }
    };
}

/// The settings of a node that stores documents in a [`Collection`] and outputs their ids.
#[derive(Clone, Debug)]
#[must_use]
pub struct Index {
    place: Place,
    prune: bool,
    effect: Effect,
}

impl Index {
    /// Stores them in the database named `connection`.
    pub fn new(connection: impl Into<String>) -> Self {
        Self { place: Place::new(connection.into()), prune: false, effect: Effect::Idempotent }
    }

    place_settings!();

    /// Removes every passage that the node is not given.
    pub fn prune(self) -> Self {
        Self { prune: true, ..self }
    }

    /// What repeating it would do, in place of [`Effect::Idempotent`].
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// The node.
    pub fn node(&self, connections: &Connections) -> Result<NodeDef<Vec<Document>, Vec<String>>> {
        Ok(superstep_agent::indexer_with(self.compile(connections)?, self.effect))
    }

    fn compile(&self, connections: &Connections) -> Result<Collection, Problems> {
        let mut problems = Problems::default();
        let collection = self.place.find(connections, &mut problems);
        problems.or(collection.map(|it| if self.prune { it.prune() } else { it }))
    }
}

/// The settings of a node that searches a [`Collection`]. It reads [`RetrieveOptions`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Retrieve {
    place: Place,
    query: String,
    top_k: usize,
}

impl Retrieve {
    /// Searches the database named `connection` for the node's input.
    pub fn new(connection: impl Into<String>) -> Self {
        let place = Place::new(connection.into());
        Self { place, query: "{{ input }}".into(), top_k: DEFAULT_TOP_K }
    }

    place_settings!();

    /// Searches for the text of a [`Template`].
    pub fn query(self, template: impl Into<String>) -> Self {
        Self { query: template.into(), ..self }
    }

    /// The most passages to output, in place of 4.
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// The node.
    pub fn node<I: Data>(&self, connections: &Connections) -> Result<NodeDef<I, Vec<Document>>> {
        let (query, collection) = self.compile(connections)?;
        let top_k = self.top_k;
        let retrieve = move |query, ctx: Ctx| {
            let given = || ctx.options::<RetrieveOptions>();
            let options = RetrieveOptions {
                top_k: given().filter_map(|it| it.top_k).last().or(Some(top_k)),
                min_score: given().filter_map(|it| it.min_score).last(),
            };
            let collection = collection.clone();
            let request = (query, options.top_k, options.min_score);
            async move { ctx.outside(request, |(query, ..)| collection.retrieve(query, options)).await }
        };
        let node = on_text(query, retrieve).component(Component::Retriever, "retrieve");
        Ok(node.accepts::<RetrieveOptions>())
    }

    fn compile(&self, connections: &Connections) -> Result<(Template, Collection), Problems> {
        let mut problems = Problems::default();
        let collection = self.place.find(connections, &mut problems);
        let query = problems.check("query", Template::new(&self.query));
        if self.top_k == 0 {
            problems.add("top_k", "it must be at least 1");
        }
        problems.or(query.zip(collection))
    }
}

/// A node that finds documents for the text of a template.
fn on_text<I: Data, Fut>(
    template: Template,
    find: impl Fn(String, Ctx) -> Fut + Send + Sync + 'static,
) -> NodeDef<I, Vec<Document>>
where
    Fut: Future<Output = Result<Vec<Document>>> + Send + 'static,
{
    let run = move |input: Arc<I>, ctx: Ctx| {
        let text = template.render(&Scope::of(&ctx).with_shared("input", input));
        let found = text.map(|text| find(text, ctx));
        async { found?.await }
    };
    Modes::new().invoke_shared(run).into_node()
}
