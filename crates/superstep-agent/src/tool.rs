use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::schema::Schema;
use superstep_core::{
    Data, Error, ErrorKind, Json, Part, Result, Stream, ToolInfo, Value, async_trait,
};
use superstep_graph::{Ctx, Effect, Runnable};

use crate::Action;
use crate::enveloped::Enveloped;

type ActionOf = Arc<dyn Fn(&Json) -> Option<Action> + Send + Sync>;

/// Something that a model can call. For a plain function, use [`tool`].
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// What the model is told about it.
    fn info(&self) -> ToolInfo;

    /// Runs one call.
    async fn invoke(&self, arguments: Json, ctx: Ctx) -> Result<ToolOutput>;

    /// Whether streaming runs should call [`stream`](Self::stream).
    fn streams(&self) -> bool {
        false
    }

    /// Runs one call, giving its result in chunks.
    async fn stream(&self, arguments: Json, ctx: Ctx) -> Result<Stream<ToolOutput>> {
        self.invoke(arguments, ctx).await.map(Stream::once)
    }
}

/// A tool's result, or a chunk of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolOutput {
    /// The model reads a string as it is, and anything else as JSON.
    pub value: Json,
    /// Images and other media.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

impl ToolOutput {
    /// A result with no media.
    pub fn new(value: impl Into<Json>) -> Self {
        Self { value: value.into(), parts: Vec::new() }
    }

    pub(crate) fn text(&self) -> String {
        match &self.value {
            Json::String(text) => text.clone(),
            Json::Null if !self.parts.is_empty() => String::new(),
            other => other.to_string(),
        }
    }

    pub(crate) fn concat(chunks: Vec<Self>) -> Result<Self> {
        let (values, parts): (Vec<_>, Vec<_>) =
            chunks.into_iter().map(|chunk| (chunk.value, chunk.parts)).unzip();
        let value = if values.is_empty() { "".into() } else { superstep_core::concat(values)? };
        Ok(Self { value, parts: parts.concat() })
    }
}

/// A [`Tool`] with the rules for calling it.
#[derive(Clone)]
#[must_use]
pub struct ToolDef {
    pub(crate) tool: Arc<dyn Tool>,
    pub(crate) info: ToolInfo,
    pub(crate) needs_approval: bool,
    pub(crate) effect: Effect,
    pub(crate) aliases: Vec<String>,
    pub(crate) argument_aliases: Vec<(String, String)>,
    pub(crate) graphs: Vec<Runnable<Json, Json>>,
    pub(crate) returns_directly: bool,
    pub(crate) action: Option<ActionOf>,
    /// Why it could not be made. Compiling reports this.
    pub(crate) broken: Option<Error>,
    /// Known for typed tools, so that a person is never asked to approve malformed arguments.
    pub(crate) arguments: Option<Enveloped>,
}

/// A tool from an async function. The model is shown the schema of `A`, doc comments included.
///
/// ```
/// # use superstep_agent::tool;
/// #[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Sum { a: i64, b: i64 }
///
/// let add = tool("add", "Adds two integers.", |Sum { a, b }, _ctx| async move { Ok(a + b) });
/// assert_eq!(add.info().parameters["required"], serde_json::json!(["a", "b"]));
/// ```
pub fn tool<A: Data + JsonSchema, R: Data, Fut>(
    name: impl Into<String>,
    description: impl Into<String>,
    call: impl Fn(A, Ctx) -> Fut + Send + Sync + 'static,
) -> ToolDef
where
    Fut: Future<Output = Result<R>> + Send + 'static,
{
    ToolDef::with_schema(name, description, Schema::of::<A>(), call)
}

/// As [`tool`], for a function that gives its result in chunks.
pub fn streaming_tool<A: Data + JsonSchema, R: Data, Fut>(
    name: impl Into<String>,
    description: impl Into<String>,
    call: impl Fn(A, Ctx) -> Fut + Send + Sync + 'static,
) -> ToolDef
where
    Fut: Future<Output = Result<Stream<R>>> + Send + 'static,
{
    ToolDef::function(name.into(), description.into(), Schema::of::<A>(), true, call)
}

impl ToolDef {
    /// Wraps a tool that needs no approval and has no effect.
    pub fn new(tool: impl Tool) -> Self {
        Self {
            info: tool.info(),
            tool: Arc::new(tool),
            needs_approval: false,
            effect: Effect::None,
            aliases: Vec::new(),
            argument_aliases: Vec::new(),
            graphs: Vec::new(),
            returns_directly: false,
            action: None,
            broken: None,
            arguments: None,
        }
    }

    /// A graph as a tool. It runs inside the caller's run, so it can ask questions and have effects.
    pub fn graph<A: Data + JsonSchema, R: Data>(
        name: impl Into<String>,
        description: impl Into<String>,
        graph: Runnable<A, R>,
    ) -> Self {
        Self::graph_with(name, description, Schema::of::<A>(), graph)
    }

    /// As [`graph`](Self::graph), with the schema of the arguments given apart from `A`.
    pub fn graph_with<A: Data, R: Data>(
        name: impl Into<String>,
        description: impl Into<String>,
        arguments: Schema,
        graph: Runnable<A, R>,
    ) -> Self {
        let erased = graph.erased();
        let call = move |arguments, ctx: Ctx| graph.within(&ctx, arguments);
        Self::with_schema(name, description, arguments, call).running([erased])
    }

    /// As [`tool`], with the schema of the arguments given apart from `A`.
    pub fn with_schema<A: Data, R: Data, Fut>(
        name: impl Into<String>,
        description: impl Into<String>,
        arguments: Schema,
        call: impl Fn(A, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<R>> + Send + 'static,
    {
        let call =
            move |arguments, ctx| call(arguments, ctx).map(|result| result.map(Stream::once));
        Self::function(name.into(), description.into(), arguments, false, call)
    }

    pub(crate) fn broken(name: &str, why: Error) -> Self {
        let refusal = why.clone();
        let call = move |_: Json, _| std::future::ready(Err::<(), _>(refusal.clone()));
        Self { broken: Some(why), ..Self::with_schema(name, "", Schema::any(), call) }
    }

    /// Declares the graphs that its calls run, so that breakpoints can be set in them.
    pub(crate) fn running(self, graphs: impl IntoIterator<Item = Runnable<Json, Json>>) -> Self {
        Self { graphs: graphs.into_iter().collect(), ..self }
    }

    /// What the model is told about it.
    pub fn info(&self) -> &ToolInfo {
        &self.info
    }

    /// Makes each call wait for a person, who approves it, edits its arguments or rejects it.
    pub fn approval(self) -> Self {
        Self { needs_approval: true, ..self }
    }

    /// Puts each call through the effect ledger. It reads its key from [`Ctx::idempotency_key`].
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Makes a good result its agent's answer, once the reply's other calls are done too.
    pub fn return_directly(self) -> Self {
        Self { returns_directly: true, ..self }
    }

    /// Attaches an action to a good result. An exit or a transfer also returns directly.
    pub fn action(self, choose: impl Fn(&Json) -> Option<Action> + Send + Sync + 'static) -> Self {
        Self { action: Some(Arc::new(choose)), ..self }
    }

    /// Also answers to a name that models tend to use for it.
    pub fn alias(mut self, name: impl Into<String>) -> Self {
        self.aliases.push(name.into());
        self
    }

    /// Reads the argument `alias` as `name`, unless `name` is there too.
    pub fn argument_alias(mut self, alias: impl Into<String>, name: impl Into<String>) -> Self {
        self.argument_aliases.push((alias.into(), name.into()));
        self
    }

    fn function<A: Data, R: Data, Fut>(
        name: String,
        description: String,
        arguments: Schema,
        streams: bool,
        call: impl Fn(A, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<Stream<R>>> + Send + 'static,
    {
        let arguments = Enveloped::new(arguments, "input");
        let info = ToolInfo { name, description, parameters: arguments.json().into() };
        let envelope = arguments.clone();
        let call = Box::new(move |sent: Json, ctx| {
            let typed =
                envelope.open(sent).map_err(Error::from).and_then(|json| Value::new(json).take());
            let running = typed.map(|arguments| call(arguments, ctx)).map_err(bad_arguments);
            let output = |chunk: R| Ok(Some(ToolOutput::new(Value::new(chunk).take::<Json>()?)));
            async move { Ok(running?.await?.filter_map(output)) }.boxed()
        });
        Self { arguments: Some(arguments), ..Self::new(Function { info, streams, call }) }
    }
}

pub(crate) fn bad_arguments(why: impl Into<Error>) -> Error {
    why.into().with_kind(ErrorKind::Tool).context("the arguments do not fit").definite()
}

impl<T: Tool> From<T> for ToolDef {
    fn from(tool: T) -> Self {
        Self::new(tool)
    }
}

type Call = Box<dyn Fn(Json, Ctx) -> BoxFuture<'static, Result<Stream<ToolOutput>>> + Send + Sync>;

struct Function {
    info: ToolInfo,
    streams: bool,
    call: Call,
}

#[async_trait]
impl Tool for Function {
    fn info(&self) -> ToolInfo {
        self.info.clone()
    }

    async fn invoke(&self, arguments: Json, ctx: Ctx) -> Result<ToolOutput> {
        ToolOutput::concat(self.stream(arguments, ctx).await?.chunks().await?)
    }

    fn streams(&self) -> bool {
        self.streams
    }

    async fn stream(&self, arguments: Json, ctx: Ctx) -> Result<Stream<ToolOutput>> {
        (self.call)(arguments, ctx).await
    }
}
