//! A workspace's graphs, for a server or a worker to run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use superstep_connect::read_text_file;
use superstep_core::{Error, Json, Payload, async_trait};
use superstep_file::Bundle;
use superstep_graph::journal::Claim;
use superstep_graph::{Call, Store};
use superstep_serve::{Catalog, NewRun, Signature};

use super::Runs;
use super::drive::Loaded;
use super::pinned::Pinned;
use crate::threads::TurnId;
use crate::{Failure, GraphSource, Unfinished, Workspace};

/// Where served runs are kept.
pub enum Keeping {
    /// In the workspace's own database.
    Workspace,
    /// In another SQLite file.
    File(PathBuf),
    /// In any store.
    Store(Arc<dyn Store>),
}

/// Graphs as they were when they were read. A run that began on an earlier version ends on it.
pub struct Served {
    workspace: Workspace,
    runs: Runs,
    store: Arc<dyn Store>,
    signatures: Vec<Signature>,
    current: HashMap<String, Arc<Loaded>>,
    /// Each version that a run has pinned, built once, by its stored text.
    versions: Mutex<HashMap<String, Arc<Loaded>>>,
}

/// What a resume needs of a [`Pinned`], with the graphs left unparsed.
#[derive(Deserialize)]
struct Head {
    file: String,
    graphs: Payload,
    turn: Option<TurnId>,
}

impl Served {
    /// Every graph in a folder, or the `only` files in it. One that could not run is refused.
    pub fn open(folder: &Path, only: &[PathBuf], keeping: Keeping) -> Result<Self, Failure> {
        let workspace = Workspace::of(folder)?;
        if !folder.is_dir() {
            return Err(Failure::at(folder, "name a folder, and a graph in it with --graph"));
        }
        let (mut signatures, mut current) = (Vec::new(), HashMap::<String, Arc<Loaded>>::new());
        let mut versions = HashMap::new();
        for file in files(&workspace, folder, only)? {
            // Read by its path in the workspace, so that no message gives the server's folders away.
            let read = |file: &str| read_text_file(workspace.folder().join(file));
            let source =
                GraphSource::new(workspace.clone(), file.clone(), Bundle::read(&file, read));
            let advice = |failure: Failure| {
                Failure::new(format!(
                    "{failure}\nTo serve only some graphs, name them with --graph."
                ))
            };
            let loaded = Arc::new(Loaded::new(source, None).map_err(advice)?);
            let signature = loaded.source.signature()?;
            if let Some(other) = current.insert(signature.name.clone(), Arc::clone(&loaded)) {
                let (name, other) = (&signature.name, &other.source.file);
                return Err(advice(Failure::at(&file, format!("{other} is also named `{name}`"))));
            }
            versions.insert(Payload::of(&loaded.source.bundle)?.as_str().to_owned(), loaded);
            signatures.push(signature);
        }
        let store: Arc<dyn Store> = match keeping {
            Keeping::Workspace => Runs::of(&workspace).created()?,
            Keeping::File(file) => Runs::at(&file).created()?,
            Keeping::Store(store) => store,
        };
        let runs = Runs::over(Arc::clone(&store), &workspace);
        Ok(Self { workspace, runs, store, signatures, current, versions: versions.into() })
    }

    fn version(&self, file: String, graphs: &Payload) -> Result<Arc<Loaded>, Failure> {
        if let Some(known) = self.versions.lock().get(graphs.as_str()) {
            return Ok(Arc::clone(known));
        }
        let source = GraphSource::new(self.workspace.clone(), file, graphs.parse()?);
        let loaded = Arc::new(Loaded::new(source, None)?);
        self.versions.lock().insert(graphs.as_str().to_owned(), Arc::clone(&loaded));
        Ok(loaded)
    }
}

#[async_trait]
impl Catalog for Served {
    fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    fn graphs(&self) -> &[Signature] {
        &self.signatures
    }

    async fn enqueue(&self, run: NewRun) -> Result<Arc<dyn Claim>, Error> {
        let unknown = || Error::refused(format!("there is no graph `{}`", run.graph));
        let loaded = self.current.get(&run.graph).ok_or_else(unknown)?;
        let (mut pinned, mut input, mut turn) =
            (Pinned::new(&loaded.source, &self.runs.file), run.input, None);
        if let Some(next) = run.turn {
            let unfinished =
                if next.follows_cancelled { Unfinished::Abandon } else { Unfinished::Refuse };
            let prepared = self.runs.next_turn(&loaded.source, &next.thread, input, unfinished);
            let (whole, prepared) = prepared.await.map_err(Error::refused)?;
            if prepared.number() != next.number {
                return Err(Error::refused(format!("thread `{}` has moved on", next.thread)));
            }
            (pinned.turn, input, turn) = (Some(prepared.id(&run.id)), whole, Some(prepared));
        }
        let call = loaded.call().definition(json!(pinned)).record(Arc::clone(&self.store), run.id);
        turn.iter().fold(call, |call, turn| turn.begin(call)).enqueue(input).await
    }

    async fn call(&self, id: &str) -> Result<Call<Json, Json>, Error> {
        let definition = self.store.record(id).await?.definition;
        let head = definition.and_then(|it| serde_json::from_str::<Head>(it.as_str()).ok());
        let foreign = || Error::refused(format!("run `{id}` was started by another program"));
        let Head { file, graphs, turn } = head.ok_or_else(foreign)?;
        let call = self.version(file, &graphs).map_err(Error::refused)?.call();
        let call = match turn {
            Some(turn) => call.option(turn.history(&*self.store).await?),
            None => call,
        };
        Ok(call.record(Arc::clone(&self.store), id))
    }
}

impl GraphSource {
    fn signature(&self) -> Result<Signature, Failure> {
        let graph = self.bundle.checked(&self.connections()?)?;
        Ok(Signature {
            name: graph.name.clone(),
            description: graph.description.clone(),
            input: graph.input.schema.clone(),
            is_strict: graph.input.declared.is_some(),
            output: graph.output.schema.clone(),
        })
    }
}

/// The graph files to serve, by their paths in the workspace.
fn files(workspace: &Workspace, folder: &Path, only: &[PathBuf]) -> Result<Vec<String>, Failure> {
    let found = Workspace::at(folder.to_owned()).contents().graphs;
    let chosen =
        if only.is_empty() { found.iter().map(Into::into).collect() } else { only.to_vec() };
    if chosen.is_empty() {
        return Err(Failure::at(folder, "there is no graph file here"));
    }
    let names = chosen.iter().map(|file| workspace.name_of(&folder.join(file)));
    let mut names = names.collect::<Result<Vec<_>, _>>()?;
    names.sort();
    names.dedup();
    Ok(names)
}
