use std::sync::Arc;

use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{
    ChatModel, ChatOptions, ChatRequest, Component, Data, Error, ErrorKind, Json, Message,
    OutputFormat, Result, Stream, Value,
};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef, Work};

use crate::components::with_call_options;
use crate::enveloped::Enveloped;
use crate::{ToolDef, Tools, react};

type Write<I> = Arc<dyn Fn(&I, &Ctx) -> Result<String> + Send + Sync>;

/// Makes a node that calls a model. With tools it is an agent, which loops until the model stops
/// calling them. End with [`message`](Self::message), [`text`](Self::text) or
/// [`structured`](Self::structured).
///
/// Without a [`prompt`](Self::prompt), the input must be a string, a message or a list of messages.
/// A [`ChatOptions`] given as a call option overrides the node's own.
#[must_use]
pub struct Chat<I> {
    caller: Caller,
    instruction: Option<Write<I>>,
    prompt: Option<Write<I>>,
    tools: Option<Tools>,
    max_iterations: u32,
}

/// Calls a model inside a traced span.
#[derive(Clone)]
pub(crate) struct Caller {
    model: Arc<dyn ChatModel>,
    /// Everything but the messages.
    pub(crate) request: ChatRequest,
    output: Option<Enveloped>,
}

impl<I: Data> Chat<I> {
    /// Begins a node for this model.
    pub fn new(model: impl ChatModel) -> Self {
        let caller =
            Caller { model: Arc::new(model), request: ChatRequest::default(), output: None };
        Self { caller, instruction: None, prompt: None, tools: None, max_iterations: 20 }
    }

    /// Sets the system message. It is sent as it is, braces and all.
    pub fn instruction(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.instruction_with(move |_, _| Ok(text.clone()))
    }

    /// Writes the system message from the node's input.
    pub fn instruction_with(
        self,
        write: impl Fn(&I, &Ctx) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { instruction: Some(Arc::new(write)), ..self }
    }

    /// Writes the user's message from the node's input.
    pub fn prompt(
        self,
        write: impl Fn(&I, &Ctx) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { prompt: Some(Arc::new(write)), ..self }
    }

    /// Sets the sampling options.
    pub fn options(mut self, options: ChatOptions) -> Self {
        self.caller.request.options = options;
        self
    }

    /// Adds a tool. Its errors go back to the model.
    ///
    /// The node notes each tool's latest good result under [`TOOL_RESULTS`](crate::TOOL_RESULTS),
    /// so that later rules can rest on what a tool said rather than on the model's account of it.
    pub fn tool(mut self, tool: impl Into<ToolDef>) -> Self {
        let tools = self.tools.take().unwrap_or_default();
        self.tools(tools.tool(tool))
    }

    /// Sets all the tools, with their middleware and other settings.
    pub fn tools(self, tools: Tools) -> Self {
        Self { tools: Some(tools.errors_to_model()), ..self }
    }

    /// Limits how often an agent calls its model. The default is 20.
    pub fn max_iterations(self, max_iterations: u32) -> Self {
        Self { max_iterations, ..self }
    }

    /// A node that outputs the model's last message. Without tools, it streams.
    pub fn message(self) -> NodeDef<I, Message> {
        self.build(|_, reply| Ok(reply), Some(Some))
    }

    /// A node that outputs the text of the model's last message. Without tools, it streams.
    pub fn text(self) -> NodeDef<I, String> {
        self.build(
            |_, reply| Ok(reply.content),
            Some(|chunk| Some(chunk.content).filter(|text| !text.is_empty())),
        )
    }

    /// A node that asks the model for an `O` and checks the reply against its schema.
    pub fn structured<O: Data + JsonSchema>(self) -> NodeDef<I, O> {
        self.structured_with(Schema::of::<O>())
    }

    /// As [`structured`](Self::structured), with the schema given apart from `O`.
    pub fn structured_with<O: Data>(mut self, schema: Schema) -> NodeDef<I, O> {
        let name: String =
            schema.to_string().chars().filter(char::is_ascii_alphanumeric).take(64).collect();
        let output = Enveloped::new(schema, "value");
        let name = if name.is_empty() { "output".to_owned() } else { name };
        self.caller.request.output = Some(OutputFormat { name, schema: output.json() });
        self.caller.output = Some(output);
        self.build(|caller, reply| Value::new(caller.structured(&reply)?).take(), None)
    }

    fn build<O: Data>(
        self,
        read: fn(&Caller, Message) -> Result<O>,
        chunk: Option<fn(Message) -> Option<O>>,
    ) -> NodeDef<I, O> {
        let Self { caller, instruction, prompt, tools, max_iterations } = self;
        let node = match tools {
            Some(tools) => react::agent(caller, tools, max_iterations, read),
            None => single_call(caller, read, chunk),
        };
        node.map_input(move |input: I, ctx| {
            let system = instruction.as_ref().map(|write| write(&input, ctx)).transpose()?;
            let conversation = match &prompt {
                Some(write) => vec![Message::user(write(&input, ctx)?)],
                None => conversation(Value::new(input))?,
            };
            Ok(system.map(Message::system).into_iter().chain(conversation).collect())
        })
    }
}

fn single_call<O: Data>(
    caller: Caller,
    read: fn(&Caller, Message) -> Result<O>,
    chunk: Option<fn(Message) -> Option<O>>,
) -> NodeDef<Vec<Message>, O> {
    let caller = Arc::new(caller);
    let whole = Arc::clone(&caller);
    let mut modes = Modes::new().invoke(move |messages, ctx| {
        let caller = Arc::clone(&whole);
        async move { read(&caller, caller.reply(messages, &ctx).await?) }
    });
    if let Some(chunk) = chunk {
        modes = modes.stream(move |messages, ctx| {
            let caller = Arc::clone(&caller);
            async move {
                Ok(caller.stream(messages, &ctx).await?.filter_map(move |part| Ok(chunk(part))))
            }
        });
    }
    modes.into_node().implementation("model").accepts::<ChatOptions>()
}

fn conversation(input: Value) -> Result<Vec<Message>> {
    if input.downcast_ref::<Vec<Message>>().is_some() {
        return input.take();
    }
    match input.take()? {
        Json::String(text) => Ok(vec![Message::user(text)]),
        list @ Json::Array(_) => Value::new(list).take(),
        single if single.get("role").is_some() => Ok(vec![Value::new(single).take()?]),
        _ => Err(Error::new(
            ErrorKind::Type,
            "with no prompt, its input must be a string or a list of messages",
        )),
    }
}

impl Caller {
    /// The whole reply. In a streaming run its chunks still reach watchers and handlers.
    pub(crate) async fn reply(&self, messages: Vec<Message>, ctx: &Ctx) -> Result<Message> {
        if ctx.is_streaming() {
            return Message::concat(self.stream(messages, ctx).await?.chunks().await?);
        }
        ctx.span(self.work(), self.request(messages, ctx), |request, _| {
            self.model.generate(request)
        })
        .await
    }

    async fn stream(&self, messages: Vec<Message>, ctx: &Ctx) -> Result<Stream<Message>> {
        ctx.span_stream(self.work(), self.request(messages, ctx), |request, _| {
            self.model.stream(request)
        })
        .await
    }

    fn structured(&self, reply: &Message) -> Result<Json> {
        let Some(output) = &self.output else { return Ok(reply.content.clone().into()) };
        let read = || Ok(output.open(serde_json::from_str(&reply.content)?)?);
        read().map_err(|error: Error| {
            let cut = if reply.finish_reason.as_deref() == Some("length") {
                " (it ran out of tokens)"
            } else {
                ""
            };
            error
                .with_kind(ErrorKind::Model)
                .context(format!("the model's reply{cut} is not a valid {}", output.schema))
        })
    }

    fn work(&self) -> Work {
        let info = self.model.info();
        Work::new(Component::Model, info.model).implementation(info.provider)
    }

    fn request(&self, messages: Vec<Message>, ctx: &Ctx) -> ChatRequest {
        let mut request = ChatRequest { messages, ..self.request.clone() };
        if let Some(tools) =
            ctx.options::<Vec<ToolDef>>().last().filter(|_| !request.tools.is_empty())
        {
            request.tools = tools.iter().map(|tool| tool.info().clone()).collect();
        }
        with_call_options(request, ctx)
    }
}
