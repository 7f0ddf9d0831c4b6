use superstep_agent::{Chat, ToolDef};
use superstep_connect::{Connections, Scope, Template};
use superstep_core::schema::{Schema, Type};
use superstep_core::{Data, Result};
use superstep_graph::{Ctx, NodeDef};

/// A model call whose messages are [`Template`]s. With tools it is an agent.
#[derive(Default)]
#[must_use]
pub struct Prompt {
    model: String,
    instruction: Option<Template>,
    user: Option<Template>,
    output: Schema,
    tools: Vec<ToolDef>,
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

    /// Outputs the reply's text for `string`, and structured output for any type but `Message`.
    pub fn output(self, output: Schema) -> Self {
        Self { output, ..self }
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: ToolDef) -> Self {
        self.tools.push(tool);
        self
    }

    /// Limits how often an agent calls its model.
    pub fn max_iterations(self, limit: u32) -> Self {
        Self { max_iterations: Some(limit), ..self }
    }

    /// The node. `O` must be the Rust type of its [`output`](Self::output).
    pub fn node<I: Data, O: Data>(self, connections: &Connections) -> Result<NodeDef<I, O>> {
        let mut chat = Chat::<I>::new(connections.model(&self.model)?);
        chat = self
            .instruction
            .into_iter()
            .fold(chat, |chat, text| chat.instruction_with(renderer(text)));
        chat = self.user.into_iter().fold(chat, |chat, text| chat.prompt(renderer(text)));
        chat = self.tools.into_iter().fold(chat, Chat::tool);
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
    move |input, ctx| template.render(&Scope::of(ctx).with("input", input.clone()))
}
