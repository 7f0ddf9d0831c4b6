use std::sync::Arc;

use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{
    ChatModel, ChatOptions, ChatRequest, Data, Error, ErrorKind, Json, Message, OutputFormat, Part,
    Result, Role, Value,
};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef};

use crate::caller::Caller;
use crate::enveloped::Enveloped;
use crate::{ToolDef, Tools, react};

/// Takes the output from a reply, or from a chunk of one.
pub(crate) type Read<O> = fn(&Caller, Message) -> Result<O>;

type Write<I, T = String> = Arc<dyn Fn(&I, &Ctx) -> Result<T> + Send + Sync>;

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
    attach: Option<Write<I, Vec<Part>>>,
    tools: Option<Tools>,
    max_iterations: u32,
}

impl<I: Data> Chat<I> {
    /// Begins a node for this model.
    pub fn new(model: impl ChatModel) -> Self {
        let caller = Caller {
            model: Arc::new(model),
            settings: ChatRequest::default(),
            output: None,
            offered: None,
            repairs: 2,
        };
        Self {
            caller,
            instruction: None,
            prompt: None,
            attach: None,
            tools: None,
            max_iterations: 20,
        }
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

    /// Adds images or other parts to the last message from the user.
    pub fn attach(
        self,
        parts: impl Fn(&I, &Ctx) -> Result<Vec<Part>> + Send + Sync + 'static,
    ) -> Self {
        Self { attach: Some(Arc::new(parts)), ..self }
    }

    /// Sets the sampling options.
    pub fn options(mut self, options: ChatOptions) -> Self {
        self.caller.settings.options = options;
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

    /// Tells the model of these tools without running its calls, for a loop that you draw yourself.
    pub fn offer(mut self, tools: Tools) -> Self {
        self.caller.offered = Some(tools.into_toolbox());
        self
    }

    /// Sets how often a reply that does not fit the output type goes back to the model with the
    /// reason. The default is 2.
    pub fn repairs(mut self, repairs: u32) -> Self {
        self.caller.repairs = repairs;
        self
    }

    /// Limits how often an agent calls its model. The default is 20.
    pub fn max_iterations(self, max_iterations: u32) -> Self {
        Self { max_iterations, ..self }
    }

    /// A node that outputs the model's last message. Without tools, it streams.
    pub fn message(self) -> NodeDef<I, Message> {
        self.build(|_, reply| Ok(reply), Some(|_, chunk| Ok(Some(chunk))))
    }

    /// A node that outputs the text of the model's last message. Without tools, it streams.
    pub fn text(self) -> NodeDef<I, String> {
        self.build(
            Caller::text,
            Some(|caller, chunk| Ok(Some(caller.text(chunk)?).filter(|text| !text.is_empty()))),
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
        self.caller.settings.output = Some(OutputFormat { name, schema: output.json() });
        self.caller.output = Some(output);
        self.build(|caller, reply| Value::new(caller.structured(&reply)?).take(), None)
    }

    fn build<O: Data>(self, read: Read<O>, chunk: Option<Read<Option<O>>>) -> NodeDef<I, O> {
        let Self { caller, instruction, prompt, attach, tools, max_iterations } = self;
        // A request for approval needs the loop, to put it to a person and send the answer back.
        let needs_loop = caller.model.asks_approval() && caller.offered.is_none();
        let node = match tools.or_else(|| needs_loop.then(|| Tools::default().errors_to_model())) {
            Some(tools) => react::agent(caller, tools, max_iterations, read),
            None => single_call(caller, read, chunk),
        };
        node.map_input(move |input: I, ctx| {
            let system = instruction.as_ref().map(|write| write(&input, ctx)).transpose()?;
            let parts = attach.as_ref().map_or(Ok(Vec::new()), |parts| parts(&input, ctx))?;
            let mut conversation = match &prompt {
                Some(write) => vec![Message::user(write(&input, ctx)?)],
                None => conversation(Value::new(input))?,
            };
            match conversation.iter_mut().rfind(|message| message.role == Role::User) {
                Some(last) => last.parts.extend(parts),
                None if parts.is_empty() => {}
                None => conversation.push(Message { parts, ..Message::user("") }),
            }
            Ok(system.map(Message::system).into_iter().chain(conversation).collect())
        })
    }
}

fn single_call<O: Data>(
    caller: Caller,
    read: Read<O>,
    chunk: Option<Read<Option<O>>>,
) -> NodeDef<Vec<Message>, O> {
    let caller = Arc::new(caller);
    let whole = Arc::clone(&caller);
    let mut modes = Modes::new().invoke(move |messages: Vec<Message>, ctx| {
        let caller = Arc::clone(&whole);
        async move {
            let reply =
                caller.reply(caller.request(Vec::clone(&messages), &ctx).await?, &ctx).await?;
            read(&caller, caller.repaired(reply, || messages.clone(), &ctx).await?)
        }
    });
    if let Some(chunk) = chunk {
        modes = modes.stream(move |messages, ctx| {
            let caller = Arc::clone(&caller);
            async move {
                let request = caller.request(messages, &ctx).await?;
                Ok(caller.stream(request, &ctx).await?.filter_map(move |part| chunk(&caller, part)))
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
