use superstep_agent::{Chat, Tools};
use superstep_connect::{Connections, Expr, Scope, Template};
use superstep_core::schema::{Schema, Type};
use superstep_core::{ChatOptions, Data, Result};
use superstep_graph::{Ctx, NodeDef};

use super::images::images;

/// A model call whose messages are [`Template`]s. With tools it is an agent.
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
    tools: Option<Tools>,
    offered: Option<Tools>,
    max_iterations: Option<u32>,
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

    /// Outputs the reply's text for `string`, and structured output for any type but `Message`.
    pub fn output(self, output: Schema) -> Self {
        Self { output, ..self }
    }

    /// Makes it an agent with these tools.
    pub fn tools(self, tools: Tools) -> Self {
        Self { tools: Some(tools), ..self }
    }

    /// Tells the model of these tools, and leaves running its calls to another node.
    pub fn offer(self, tools: Tools) -> Self {
        Self { offered: Some(tools), ..self }
    }

    /// Limits how often an agent calls its model.
    pub fn max_iterations(self, limit: u32) -> Self {
        Self { max_iterations: Some(limit), ..self }
    }

    /// The node. `O` must be the Rust type of its [`output`](Self::output).
    pub fn node<I: Data, O: Data>(self, connections: &Connections) -> Result<NodeDef<I, O>> {
        let mut chat = Chat::<I>::new(connections.model(&self.model)?).options(self.options);
        chat = self
            .instruction
            .into_iter()
            .fold(chat, |chat, text| chat.instruction_with(renderer(text)));
        chat = self.user.into_iter().fold(chat, |chat, text| chat.prompt(renderer(text)));
        if let Some(attached) = self.images {
            chat = chat.attach(move |input, ctx| images(&attached, &scope(input, ctx)));
        }
        chat = self.repairs.into_iter().fold(chat, Chat::repairs);
        chat = self.tools.into_iter().fold(chat, Chat::tools);
        chat = self.offered.into_iter().fold(chat, Chat::offer);
        chat = self.max_iterations.into_iter().fold(chat, Chat::max_iterations);
        Ok(match self.output.ty() {
            Type::String => chat.text().cast(),
            Type::Named(name) if name == "Message" => chat.message().cast(),
            Type::Any => chat.message().cast(),
            _ => chat.structured_with(self.output),
        })
    }
}

fn renderer<I: Data>(
    template: Template,
) -> impl Fn(&I, &Ctx) -> Result<String> + Send + Sync + 'static {
    move |input, ctx| template.render(&scope(input, ctx))
}

fn scope<'a, I: Data>(input: &I, ctx: &'a Ctx) -> Scope<'a> {
    Scope::of(ctx).with("input", input.clone())
}
