use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::channel::mpsc;
use futures::future::{BoxFuture, join_all, try_join_all};
use futures::{FutureExt, StreamExt, TryFutureExt, stream};
use superstep_core::{
    Component, Error, ErrorKind, Json, Message, Result, Role, Stream, ToolCall, ToolInfo, read_json,
};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef};

use crate::answer::{Answered, answer};
use crate::call::{Middleware, Next, OnChunk, unknown_tool};
use crate::{ToolDef, ToolOutput};

type Hook<T> = Arc<dyn Fn(&ToolCall) -> Result<T> + Send + Sync>;

type Source = Arc<dyn Fn(Ctx) -> BoxFuture<'static, Result<Vec<ToolDef>>> + Send + Sync>;

/// A node that takes a model's message and gives the result of each of its tool calls, in call order.
///
/// Calls run side by side and all are attempted. Each result is recorded as it comes, so after an
/// interrupt or a failure only the unfinished calls run again. A `Vec<ToolDef>` given as a call
/// option replaces the tools.
#[derive(Clone, Default)]
#[must_use]
pub struct Tools(Toolbox);

#[derive(Clone, Default)]
pub(crate) struct Toolbox {
    pub(crate) tools: Vec<ToolDef>,
    sources: Vec<Source>,
    pub(crate) middleware: Vec<Middleware>,
    unknown: Option<Hook<ToolOutput>>,
    rewrite: Option<Hook<String>>,
    sequential: bool,
    pub(crate) errors_to_model: bool,
}

impl Tools {
    /// A node with these tools.
    pub fn new(tools: impl IntoIterator<Item = impl Into<ToolDef>>) -> Self {
        tools.into_iter().fold(Self::default(), Self::tool)
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: impl Into<ToolDef>) -> Self {
        self.0.tools.push(tool.into());
        self
    }

    /// Adds tools that are only known at run time, such as a server's. `list` is called before
    /// each model call and each round of tool calls, so it should keep its answer.
    pub fn source<Fut>(mut self, list: impl Fn(Ctx) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Vec<ToolDef>>> + Send + 'static,
    {
        self.0.sources.push(Arc::new(move |ctx| list(ctx).boxed()));
        self
    }

    /// Runs calls one at a time, stopping at the first that waits or fails.
    pub fn sequential(mut self) -> Self {
        self.0.sequential = true;
        self
    }

    /// Makes a tool's error its result, for the model to read, as an agent does. A broken connection,
    /// and an error after an effect that has or may have happened, still fail the node.
    pub fn errors_to_model(mut self) -> Self {
        self.0.errors_to_model = true;
        self
    }

    /// Answers calls to tools that do not exist.
    pub fn on_unknown(
        mut self,
        answer: impl Fn(&ToolCall) -> Result<ToolOutput> + Send + Sync + 'static,
    ) -> Self {
        self.0.unknown = Some(Arc::new(answer));
        self
    }

    /// Replaces each call's arguments, after aliases and before anything runs.
    pub fn rewrite_arguments(
        mut self,
        rewrite: impl Fn(&ToolCall) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.0.rewrite = Some(Arc::new(rewrite));
        self
    }

    /// Wraps every call. The first added is outermost.
    pub fn middleware<Fut>(
        mut self,
        wrap: impl Fn(ToolCall, Ctx, Next) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<ToolOutput>> + Send + 'static,
    {
        self.0.middleware.push(Arc::new(move |call, ctx, next| wrap(call, ctx, next).boxed()));
        self
    }

    /// What to tell a model about these tools, those from a [`source`](Self::source) aside.
    pub fn infos(&self) -> Vec<ToolInfo> {
        self.0.infos()
    }

    pub(crate) fn into_toolbox(self) -> Arc<Toolbox> {
        Arc::new(self.0)
    }

    /// Gives a node made by `make` what compile needs to know about these tools.
    pub(crate) fn node<I, O>(
        self,
        make: impl FnOnce(Arc<Toolbox>) -> NodeDef<I, O>,
    ) -> NodeDef<I, O> {
        if let Err(error) = self.0.check() {
            return NodeDef::broken(error);
        }
        let toolbox = Arc::new(self.0);
        let node = make(Arc::clone(&toolbox)).component(Component::Tools, "tools");
        toolbox
            .tools
            .iter()
            .flat_map(|tool| &tool.graphs)
            .fold(node, NodeDef::runs)
            .accepts::<Vec<ToolDef>>()
    }
}

impl IntoNode<Message, Vec<Message>, ()> for Tools {
    fn into_node(self) -> NodeDef<Message, Vec<Message>> {
        self.node(|toolbox| {
            // Chunks can go out early only if nothing will change the result that they add up to.
            let streams = toolbox.tools.iter().any(|tool| tool.tool.streams())
                && toolbox.middleware.is_empty()
                && !toolbox.errors_to_model;
            let whole = Arc::clone(&toolbox);
            let modes = Modes::new().invoke(move |request, ctx| {
                let results = Arc::clone(&whole).run(request, ctx, |_| None, &|_| {});
                results.map(|results| {
                    Ok(results?.into_iter().map(|answered| answered.message).collect())
                })
            });
            let in_chunks = move |request, ctx| {
                std::future::ready(Ok(Arc::clone(&toolbox).stream(request, ctx)))
            };
            if streams { modes.stream(in_chunks) } else { modes }.into_node()
        })
    }
}

impl Toolbox {
    pub(crate) fn infos(&self) -> Vec<ToolInfo> {
        self.tools.iter().map(|tool| tool.info.clone()).collect()
    }

    /// The tools as they are for this call: the call option's, else its own and its sources'.
    pub(crate) async fn resolved(mut self: Arc<Self>, ctx: &Ctx) -> Result<Arc<Self>> {
        let tools = match ctx.options::<Vec<ToolDef>>().last() {
            Some(replacement) => replacement.clone(),
            None if self.sources.is_empty() => return Ok(self),
            None => {
                let listed =
                    try_join_all(self.sources.iter().map(|list| list(ctx.clone()))).await?;
                [self.tools.clone(), listed.concat()].concat()
            }
        };
        Arc::make_mut(&mut self).tools = tools;
        self.check().map(|()| self)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&ToolDef> {
        let named = self.tools.iter().find(|tool| tool.info.name == name);
        named.or_else(|| {
            self.tools.iter().find(|tool| tool.aliases.iter().any(|alias| alias == name))
        })
    }

    pub(crate) fn answer_unknown(&self, call: &ToolCall) -> Result<ToolOutput> {
        let names = self.tools.iter().map(|tool| &tool.info.name);
        self.unknown
            .as_ref()
            .map_or_else(|| Err(unknown_tool(&call.name, names)), |answer| answer(call))
    }

    pub(crate) async fn run(
        mut self: Arc<Self>,
        request: Message,
        ctx: Ctx,
        on_chunk: impl Fn(usize) -> Option<OnChunk>,
        on_answer: &(dyn Fn(&Answered) + Sync),
    ) -> Result<Vec<Answered>> {
        self = self.resolved(&ctx).await?;
        if request.role != Role::Assistant || request.tool_calls.is_empty() {
            return Err(Error::new(
                ErrorKind::Tool,
                "its input must be a model's message with a tool call",
            )
            .permanent());
        }
        let calls = request
            .tool_calls
            .into_iter()
            .map(|call| self.prepare(call))
            .collect::<Result<Vec<_>>>()?;
        let mut tasks = Vec::new();
        for (position, call) in calls.into_iter().enumerate() {
            let next = Next { toolbox: Arc::clone(&self), layer: 0, on_chunk: on_chunk(position) };
            let label = if call.id.is_empty() { "call".to_owned() } else { call.id.clone() };
            tasks.push(ctx.task(&label, |ctx| answer(next, call, ctx).inspect_ok(on_answer)));
        }
        if self.sequential {
            let mut results = Vec::new();
            for task in tasks {
                results.push(task.await?);
            }
            return Ok(results);
        }
        let results = join_all(tasks).await;
        let errors = results.iter().filter_map(|result| result.as_ref().err().cloned());
        Error::combine(errors).map_or_else(|| results.into_iter().collect(), Err)
    }

    /// Lists as long as the calls, each with one place filled.
    fn stream(self: Arc<Self>, request: Message, ctx: Ctx) -> Stream<Vec<Message>> {
        let (sender, chunks) = mpsc::unbounded();
        let count = request.tool_calls.len();
        let send = move |position: usize, message: Message| {
            let mut list = vec![Message::new(Role::Tool, ""); count];
            list[position] = message;
            // The reader may have gone, which drops this work too.
            let _ = sender.unbounded_send(Ok(list));
        };
        let work = async move {
            let streamed: Arc<[AtomicBool]> = (0..count).map(|_| AtomicBool::new(false)).collect();
            let on_chunk = |position: usize| -> Option<OnChunk> {
                let (send, streamed) = (send.clone(), Arc::clone(&streamed));
                Some(Arc::new(move |chunk| {
                    // Only text adds up chunk by chunk; anything else goes out whole at the end.
                    if let Json::String(text) = &chunk.value {
                        streamed[position].store(true, Ordering::Relaxed);
                        send(position, Message::new(Role::Tool, text));
                    }
                }))
            };
            for (position, mut answered) in
                self.run(request, ctx, on_chunk, &|_| {}).await?.into_iter().enumerate()
            {
                if streamed[position].load(Ordering::Relaxed) {
                    answered.message.content.clear();
                }
                send(position, answered.message);
            }
            Ok(())
        };
        let failure = stream::once(work)
            .filter_map(|result: Result<()>| std::future::ready(result.err().map(Err)));
        Stream::new(stream::select(chunks, failure))
    }

    fn prepare(&self, mut call: ToolCall) -> Result<ToolCall> {
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".to_owned();
        }
        if call.server.is_some() {
            return Ok(call);
        }
        match self.find(&call.name) {
            Some(tool) => {
                call.name.clone_from(&tool.info.name);
                resolve_argument_aliases(tool, &mut call);
            }
            None if self.unknown.is_none() && !self.errors_to_model => {
                drop(self.answer_unknown(&call)?)
            }
            None => {}
        }
        if let Some(rewrite) = &self.rewrite {
            call.arguments = rewrite(&call)?;
        }
        Ok(call)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(why) = self.tools.iter().find_map(|tool| tool.broken.clone()) {
            return Err(why);
        }
        let mut seen = HashSet::new();
        let mut names = self
            .tools
            .iter()
            .flat_map(|tool| std::iter::once(&tool.info.name).chain(&tool.aliases));
        let repeated = names.find(|name| !seen.insert(*name));
        repeated.map_or(Ok(()), |name| {
            Err(Error::new(ErrorKind::Invalid, format!("two tools are called `{name}`")))
        })
    }
}

fn resolve_argument_aliases(tool: &ToolDef, call: &mut ToolCall) {
    if tool.argument_aliases.is_empty() {
        return;
    }
    let Ok(Json::Object(mut arguments)) = read_json(&call.arguments) else { return };
    for (alias, name) in &tool.argument_aliases {
        if let Some(value) = arguments.shift_remove(alias) {
            arguments.entry(name).or_insert(value);
        }
    }
    call.arguments = Json::Object(arguments).to_string();
}
