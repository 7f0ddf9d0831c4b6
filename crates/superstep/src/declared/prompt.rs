use superstep_agent::{AgentInput, Chat, ChatModelAgent, SESSION, Tools};
use superstep_connect::{Connections, Expr, Scope, Template};
use superstep_core::schema::{Schema, Type};
use superstep_core::{ChatOptions, Data, Result};
use superstep_graph::{Ctx, NodeDef};

use super::images::images;

/// A model call whose messages are [`Template`]s.
#[derive(Default)]
#[must_use]
pub struct Prompt {
    model: String,
    instruction: Option<Template>,
    user: Option<Template>,
    images: Option<Expr>,
    output: Schema,
    options: ChatOptions,
    repairs: Option<u32>,
    offered: Option<Tools>,
    skips_history: bool,
}

/// What a model or an agent gives for an output type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Its last message.
    Message,
    /// That message's text.
    Text,
    /// JSON of the type.
    Structured,
}

impl Answer {
    /// Text for `string`, and structured output for any type but `Message` and `any`.
    pub fn of(output: &Schema) -> Self {
        match output.ty() {
            Type::String => Self::Text,
            Type::Named(name) if name == "Message" => Self::Message,
            Type::Any => Self::Message,
            _ => Self::Structured,
        }
    }

    /// `chat` as a node with this output. `O` must be its Rust type.
    pub fn node<I: Data, O: Data>(chat: Chat<I>, output: Schema) -> NodeDef<I, O> {
        match Self::of(&output) {
            Self::Text => chat.text().cast(),
            Self::Message => chat.message().cast(),
            Self::Structured => chat.structured_with(output),
        }
    }
}

impl Prompt {
    /// Begins a node for the model connection with this name.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// Sets the system message.
    pub fn instruction(self, template: &str) -> Result<Self> {
        Ok(Self { instruction: Some(Template::new(template)?), ..self })
    }

    /// Sets the user's message. Without one, the node's input is sent.
    pub fn user(self, template: &str) -> Result<Self> {
        Ok(Self { user: Some(Template::new(template)?), ..self })
    }

    /// Attaches the images that an [`Expr`] gives to the user's message: URLs, `data:` URLs or `Media`.
    pub fn images(self, expression: &str) -> Result<Self> {
        Ok(Self { images: Some(Expr::new(expression)?), ..self })
    }

    /// Sets how random the reply is.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.options.temperature = Some(temperature);
        self
    }

    /// Limits the length of a reply.
    pub fn max_tokens(mut self, limit: u32) -> Self {
        self.options.max_tokens = Some(limit.into());
        self
    }

    /// Limits how often the model is asked to correct structured output that does not fit.
    pub fn repairs(self, limit: u32) -> Self {
        Self { repairs: Some(limit), ..self }
    }

    /// Whether the earlier turns of a thread are sent too. They are by default.
    pub fn history(self, sends: bool) -> Self {
        Self { skips_history: !sends, ..self }
    }

    /// Sets the type that [`node`](Self::node) gives; see [`Answer::of`].
    pub fn output(self, output: Schema) -> Self {
        Self { output, ..self }
    }

    /// Tells the model of these tools, and leaves running its calls to another node.
    pub fn offer(self, tools: Tools) -> Self {
        Self { offered: Some(tools), ..self }
    }

    /// The node. `O` must be the Rust type of its [`output`](Self::output).
    pub fn node<I: Data, O: Data>(self, connections: &Connections) -> Result<NodeDef<I, O>> {
        let output = self.output.clone();
        Ok(Answer::node(self.chat(connections)?, output))
    }

    /// A [`Chat`] to give tools or a team, whose templates see the node's `input`.
    pub fn chat<I: Data>(self, connections: &Connections) -> Result<Chat<I>> {
        self.seeing(node_scope, connections)
    }

    /// The same for an agent inside another. Its `input` is the conversation, and it sees `session`.
    pub fn inner_chat(self, connections: &Connections) -> Result<ChatModelAgent> {
        self.seeing(agent_scope, connections)
    }

    fn seeing<I: Data>(self, scope: ScopeOf<I>, connections: &Connections) -> Result<Chat<I>> {
        let model = connections.model(&self.model)?;
        let mut chat = Chat::new(model).options(self.options).history(!self.skips_history);
        if let Some(text) = self.instruction {
            chat = chat.instruction_with(move |input, ctx| text.render(&scope(input, ctx)));
        }
        if let Some(text) = self.user {
            chat = chat.prompt(move |input, ctx| text.render(&scope(input, ctx)));
        }
        if let Some(attached) = self.images {
            chat = chat.attach(move |input, ctx| images(&attached, &scope(input, ctx)));
        }
        chat = self.repairs.into_iter().fold(chat, Chat::repairs);
        Ok(self.offered.into_iter().fold(chat, Chat::offer))
    }
}

type ScopeOf<I> = for<'a> fn(&I, &'a Ctx) -> Scope<'a>;

pub(super) fn node_scope<'a, I: Data>(input: &I, ctx: &'a Ctx) -> Scope<'a> {
    Scope::of(ctx).with("input", input.clone())
}

fn agent_scope<'a>(input: &AgentInput, ctx: &'a Ctx) -> Scope<'a> {
    node_scope(&input.messages, ctx).with(SESSION, input.values.clone())
}
