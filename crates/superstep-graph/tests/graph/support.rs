//! Tiny string graphs, and ways to see what they did.

use std::sync::Arc;

use parking_lot::Mutex;
use superstep_core::*;
use superstep_graph::*;
use tokio::sync::Semaphore;

/// Lines written by nodes and handlers, in the order they happened.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub(crate) fn add(&self, line: impl Into<String>) {
        self.0.lock().push(line.into());
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.0.lock().clone()
    }

    pub(crate) fn sorted(&self) -> Vec<String> {
        let mut lines = self.lines();
        lines.sort();
        lines
    }
}

pub(crate) fn memory() -> Arc<MemoryStore> {
    Arc::new(MemoryStore::new())
}

pub(crate) type Text = Graph<String, String>;

impl Log {
    /// A node that logs its name and appends it to its input.
    pub(crate) fn tag(&self, name: &'static str) -> NodeDef<String, String> {
        let log = self.clone();
        map(move |text: String| {
            log.add(name);
            text + name
        })
    }
}

pub(crate) fn tag(name: &'static str) -> NodeDef<String, String> {
    Log::default().tag(name)
}

/// A node that streams its input letter by letter.
pub(crate) fn letters() -> NodeDef<String, String> {
    streaming(|text: String, _| async move {
        Ok(Stream::iter(text.chars().map(String::from).collect::<Vec<_>>()))
    })
}

pub(crate) fn question() -> NodeDef<String, String> {
    ask(|text: &String, _| Ok(format!("{text}?").into()))
}

pub(crate) fn texts<const N: usize>(chunks: [&'static str; N]) -> Stream<String> {
    Stream::iter(chunks.map(String::from))
}

/// `start`, then these nodes, then `end`.
pub(crate) fn row<const N: usize>(nodes: [(&str, NodeDef<String, String>); N]) -> Text {
    let mut graph = Text::new("row");
    let mut last = graph.start().erased();
    for (key, node) in nodes {
        let node = graph.add(key, node).erased();
        graph.edge(last, node);
        last = node;
    }
    graph.edge(last, graph.end().erased());
    graph
}

pub(crate) fn only(body: NodeDef<String, String>) -> Runnable<String, String> {
    row([("n", body)]).compile().unwrap()
}

/// A graph of JSON from edges such as `"start>a a>end"`. Each node outputs `{key: input}`.
pub(crate) fn drawn(mode: Mode, edges: &str, log: &Log) -> Graph<Json, Json> {
    drawn_with(mode, edges, log, [])
}

/// As [`drawn`], with some nodes given.
pub(crate) fn drawn_with<const N: usize>(
    mode: Mode,
    edges: &str,
    log: &Log,
    given: [(&str, NodeDef<Json, Json>); N],
) -> Graph<Json, Json> {
    let mut graph = Graph::new("drawn");
    graph.mode(mode);
    for (key, node) in given {
        graph.add(key, node);
    }
    for edge in edges.split(' ') {
        let (from, to) = edge.split_once('>').unwrap();
        let [from, to] = [from, to].map(|key| {
            let (log, name) = (log.clone(), key.to_owned());
            let node = map(move |input: Json| {
                log.add(&name);
                serde_json::json!({ &name: input })
            });
            graph.get(key).unwrap_or_else(|| graph.add(key, node))
        });
        graph.edge(from, to);
    }
    graph
}

/// Lets one task wait until another says so.
#[derive(Clone)]
pub(crate) struct Latch(Arc<Semaphore>);

impl Latch {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(0)))
    }

    pub(crate) fn open(&self) {
        self.0.close();
    }

    pub(crate) async fn opened(self) {
        assert!(self.0.acquire().await.is_err());
    }

    /// A node that opens this latch, waits for `then`, and outputs its input.
    pub(crate) fn node<T: Data>(&self, then: &Self) -> NodeDef<T, T> {
        let (this, then) = (self.clone(), then.clone());
        node(move |input: T| {
            this.open();
            let then = then.clone();
            async move {
                then.opened().await;
                Ok(input)
            }
        })
    }
}

/// One recorded run, to start and resume.
pub(crate) struct Stored<I, O> {
    pub(crate) flow: Runnable<I, O>,
    pub(crate) store: Arc<MemoryStore>,
}

impl<I: Data, O: Data> Stored<I, O> {
    pub(crate) fn new(flow: Runnable<I, O>) -> Self {
        Self { flow, store: memory() }
    }

    pub(crate) fn of<S: Data>(graph: &Graph<I, O, S>) -> Self {
        Self::new(graph.compile().unwrap())
    }

    pub(crate) fn call(&self) -> Call<I, O> {
        self.flow.call().record(self.store.clone(), "run")
    }

    /// Starts the run, which must then be waiting.
    pub(crate) async fn wait(&self, input: impl Into<I>) -> Vec<Interrupt> {
        waiting(self.call().invoke(input.into()).await)
    }

    pub(crate) async fn resume(&self, resume: Resume) -> Result<Outcome<O>> {
        self.call().resume(resume).await
    }

    pub(crate) async fn finish(&self, resume: Resume) -> O {
        self.resume(resume).await.unwrap().completed().unwrap()
    }

    pub(crate) async fn events(&self) -> Vec<journal::Event> {
        self.store
            .entries("run", 0, u64::MAX)
            .await
            .unwrap()
            .into_iter()
            .map(|entry| entry.event)
            .collect()
    }
}

pub(crate) fn waiting<O>(outcome: Result<Outcome<O>>) -> Vec<Interrupt> {
    let interrupts = outcome.unwrap().interrupts().to_vec();
    assert!(!interrupts.is_empty(), "the run completed");
    interrupts
}

pub(crate) fn answer(interrupt: &Interrupt, answer: impl serde::Serialize) -> Resume {
    Resume::new().answer(&interrupt.id, answer)
}

pub(crate) fn failure<T>(result: Result<T>) -> Error {
    result.err().expect("it should have failed")
}

pub(crate) fn errors<I: Data, O: Data, S: Data>(graph: &Graph<I, O, S>) -> Vec<String> {
    let problems =
        graph.problems().into_iter().filter(|problem| problem.severity == Severity::Error);
    problems.map(|problem| problem.to_string()).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: impl std::fmt::Debug, part: &str) {
    assert!(format!("{text:?}").contains(part), "{text:?} lacks {part:?}");
}

/// A graph of JSON whose state is JSON too.
pub(crate) type Loose = Graph<Json, Json, Json>;

/// `start`, then these nodes, then `end`, with a state of `{"score": 0}`.
pub(crate) fn scored<const N: usize>(nodes: [(&str, NodeDef<Json, Json>); N]) -> Loose {
    let mut graph = Loose::with_state("scored", || serde_json::json!({ "score": 0 }));
    let mut last = graph.start().erased();
    for (key, node) in nodes {
        let node = graph.add(key, node);
        graph.edge(last, node);
        last = node;
    }
    graph.edge(last, graph.end().erased());
    graph
}

/// A node that sets the state's score and outputs its input.
pub(crate) fn score(value: u32) -> NodeDef<Json, Json> {
    try_map(move |input, ctx| {
        ctx.update(Update::json(Operation::Set, "score", value.into())).map(|()| input)
    })
}

pub(crate) fn read_score() -> NodeDef<Json, Json> {
    try_map(|_: Json, ctx| Ok(ctx.state::<Json>()?["score"].clone()))
}

pub(crate) fn only_pause<O>(outcome: Result<Outcome<O>>) -> (String, Pause) {
    let [interrupt] = &waiting(outcome)[..] else { panic!("more than one interrupt") };
    (interrupt.address.to_string(), interrupt.pause().unwrap())
}
