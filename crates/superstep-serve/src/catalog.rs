//! What a server or a worker may run.

use std::sync::Arc;

use superstep_core::schema::Schema;
use superstep_core::{Data, Error, Json, Result, async_trait};
use superstep_graph::journal::Claim;
use superstep_graph::{Call, Runnable, Store};

/// The graphs that are served, and where their runs are kept.
#[async_trait]
pub trait Catalog: Send + Sync + 'static {
    /// The store.
    fn store(&self) -> &Arc<dyn Store>;

    /// The graphs that runs may be started on. No two have the same name.
    fn graphs(&self) -> &[Signature];

    /// Stores a run without starting it, as [`Call::enqueue`] does.
    async fn enqueue(&self, run: NewRun) -> Result<Arc<dyn Claim>>;

    /// The call that continues a stored run, already [recorded](Call::record) under its id.
    async fn call(&self, id: &str) -> Result<Call<Json, Json>>;
}

/// A graph as its callers see it.
#[derive(Clone)]
pub struct Signature {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// What it takes.
    pub input: Schema,
    /// Whether a field that `input` does not declare is refused, rather than dropped.
    pub is_strict: bool,
    /// What it gives.
    pub output: Schema,
}

/// A run that a caller has asked for.
pub struct NewRun {
    /// Its id.
    pub id: String,
    /// The name of one of the catalog's graphs.
    pub graph: String,
    /// Its input, which fits that graph.
    pub input: Json,
    /// Its place in a thread.
    pub turn: Option<NextTurn>,
}

/// The turn of a thread that a new run is to be.
pub struct NextTurn {
    /// The thread's id.
    pub thread: String,
    /// Which turn, from 1. The run is refused if the thread has moved on.
    pub number: u32,
    /// Whether the turn before it was cancelled, and so may be left unfinished.
    pub follows_cancelled: bool,
}

/// A [`Catalog`] of compiled graphs. It keeps no threads, and a run goes on with the graph that
/// has its name now, which must have the same nodes and edges.
pub struct Runnables {
    store: Arc<dyn Store>,
    signatures: Vec<Signature>,
    runnables: Vec<Runnable<Json, Json>>,
}

impl Runnables {
    /// A catalog with no graph yet.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, signatures: Vec::new(), runnables: Vec::new() }
    }

    /// Adds a graph under its name, with the schemas of its input and its output.
    pub fn with<I: Data, O: Data>(
        self,
        graph: &Runnable<I, O>,
        input: Schema,
        output: Schema,
    ) -> Result<Self> {
        let name = graph.name().to_owned();
        self.described(graph, Signature { name, description: None, input, is_strict: true, output })
    }

    /// Adds a graph with all that its callers are to see. The signature must have the graph's name.
    pub fn described<I: Data, O: Data>(
        mut self,
        graph: &Runnable<I, O>,
        signature: Signature,
    ) -> Result<Self> {
        let name = graph.name();
        if signature.name != name {
            return Err(Error::refused(format!("the signature is not that of `{name}`")));
        }
        if self.named(name).is_ok() {
            return Err(Error::refused(format!("two graphs are named `{name}`")));
        }
        self.signatures.push(signature);
        self.runnables.push(graph.erased());
        Ok(self)
    }

    fn named(&self, name: &str) -> Result<&Runnable<Json, Json>> {
        let found = self.runnables.iter().find(|graph| graph.name() == name);
        found.ok_or_else(|| Error::refused(format!("this program has no graph `{name}`")))
    }
}

#[async_trait]
impl Catalog for Runnables {
    fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    fn graphs(&self) -> &[Signature] {
        &self.signatures
    }

    async fn enqueue(&self, run: NewRun) -> Result<Arc<dyn Claim>> {
        if run.turn.is_some() {
            return Err(Error::refused("this program keeps no threads; `superstep serve` does"));
        }
        let call = self.named(&run.graph)?.call().record(Arc::clone(&self.store), run.id);
        call.enqueue(run.input).await
    }

    async fn call(&self, id: &str) -> Result<Call<Json, Json>> {
        let graph = self.named(&self.store.summary(id).await?.graph)?;
        Ok(graph.call().record(Arc::clone(&self.store), id))
    }
}
