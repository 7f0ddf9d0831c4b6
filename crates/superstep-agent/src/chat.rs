//! A model as a node or as an agent.

mod draft;
mod opening;
mod react;
mod single;
mod think;

use std::sync::Arc;

use schemars::JsonSchema;
use superstep_core::schema::Schema;
use superstep_core::{ChatModel, ChatOptions, Data, Message, Part, Result, Value};
use superstep_graph::{Ctx, NodeDef};

use opening::{Opening, fill};
pub(crate) use react::{Prepared, Reasoner};

use crate::caller::Caller;
use crate::history::others_calls_retold;
use crate::{AgentDef, AgentHandler, AgentInput, Deep, Failover, ModelRetry, Team, ToolDef, Tools};

/// Takes the output from a reply, or from a chunk of one.
type Read<O> = fn(&Caller, Message) -> Result<O>;

/// A [`Chat`] that is to become an [`agent`](Chat::agent).
pub type ChatModelAgent = Chat<AgentInput>;

/// Calls a model. With tools it loops until the model stops calling them.
///
/// For a node, end with [`message`](Self::message), [`text`](Self::text) or
/// [`structured`](Self::structured); without a [`prompt`](Self::prompt), its input must be a string,
/// a message or a list of messages. For an agent, end with [`agent`](Self::agent).
/// A [`ChatOptions`] given as an option of the run overrides its own.
#[must_use]
pub struct Chat<I> {
    pub(crate) reasoner: Reasoner,
    opening: Opening<I>,
    name: String,
    description: String,
    team: Team,
}

impl<I: Data> Chat<I> {
    /// Begins a node or an agent for this model.
    pub fn new(model: impl ChatModel) -> Self {
        Self {
            reasoner: Reasoner::new(Caller::new(Arc::new(model))),
            opening: Opening::default(),
            name: "agent".to_owned(),
            description: String::new(),
            team: Team::default(),
        }
    }

    /// Sets the system message. It is sent as it is, braces and all.
    pub fn instruction(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.instruction_with(move |_, _| Ok(text.clone()))
    }

    /// Writes the system message from the input.
    pub fn instruction_with(
        mut self,
        write: impl Fn(&I, &Ctx) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.opening.instruction = Some(Arc::new(write));
        self
    }

    /// Writes the user's message from the input, and sends it in the input's place.
    pub fn prompt(
        self,
        write: impl Fn(&I, &Ctx) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.conversation(move |input, ctx| Ok(vec![Message::user(write(input, ctx)?)]))
    }

    /// As [`prompt`](Self::prompt), writing all the messages.
    pub fn conversation(
        mut self,
        write: impl Fn(&I, &Ctx) -> Result<Vec<Message>> + Send + Sync + 'static,
    ) -> Self {
        self.opening.conversation = Some(Arc::new(write));
        self
    }

    /// Adds images or other parts to the last message from the user.
    pub fn attach(
        mut self,
        parts: impl Fn(&I, &Ctx) -> Result<Vec<Part>> + Send + Sync + 'static,
    ) -> Self {
        self.opening.attach = Some(Arc::new(parts));
        self
    }

    /// Whether a node that sends one message puts the run's [`History`](crate::History) before it.
    /// It does by default.
    pub fn history(mut self, sends: bool) -> Self {
        self.opening.continues_thread = sends;
        self
    }

    /// Sets the sampling options.
    pub fn options(mut self, options: ChatOptions) -> Self {
        self.reasoner.caller.settings.options = options;
        self
    }

    /// Adds a tool. Its errors go back to the model.
    ///
    /// A node notes each tool's latest good result under [`TOOL_RESULTS`](crate::TOOL_RESULTS),
    /// so that later rules can rest on what a tool said rather than on the model's account of it.
    pub fn tool(mut self, tool: impl Into<ToolDef>) -> Self {
        let tools = self.reasoner.tools.take().unwrap_or_default();
        self.tools(tools.tool(tool))
    }

    /// Sets all the tools, with their middleware and other settings.
    pub fn tools(mut self, tools: Tools) -> Self {
        self.reasoner.tools = Some(tools);
        self
    }

    /// Tells the model of these tools without running its calls, for a loop that you draw yourself.
    pub fn offer(mut self, tools: Tools) -> Self {
        self.reasoner.caller.offered = Some(tools.into_toolbox());
        self
    }

    /// Sets how often a reply that does not fit the output type goes back to the model with the
    /// reason. The default is 2.
    pub fn repairs(mut self, repairs: u32) -> Self {
        self.reasoner.caller.repairs = repairs;
        self
    }

    /// Limits how often it calls its model each time it has control. The default is 20.
    pub fn max_iterations(mut self, max_iterations: u32) -> Self {
        self.reasoner.max_iterations = max_iterations;
        self
    }

    /// Adds a handler. They run in the order that they were added, and the first wraps the others.
    pub fn handler(mut self, handler: impl AgentHandler) -> Self {
        self.reasoner.caller.handlers.push(Arc::new(handler));
        self
    }

    /// Makes a model call again if it fails.
    pub fn retry_model(mut self, retry: impl Into<ModelRetry>) -> Self {
        self.reasoner.caller.retry = Some(retry.into());
        self
    }

    /// Turns to other models when one has failed all its attempts.
    pub fn failover(mut self, failover: Failover) -> Self {
        self.reasoner.caller.failover = Some(failover);
        self
    }

    /// Keeps the text of its answer as the session value under this key.
    pub fn output_key(mut self, key: impl Into<String>) -> Self {
        self.reasoner.output_key = Some(key.into());
        self
    }

    /// Gives it sub-agents to hand control to.
    pub fn team(self, team: Team) -> Self {
        Self { team, ..self }
    }

    /// Makes it a deep agent, which plans with a to-do list and hands tasks to other agents.
    pub fn deep(mut self, deep: Deep) -> Self {
        self.reasoner.deep = Some(deep);
        self
    }

    /// Says what a node's sub-agents are to know it as.
    pub fn known_as(self, name: impl Into<String>, description: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into(), ..self }
    }

    /// Holds the model's last reply to this schema. An agent's answer is then JSON text.
    pub fn answer_schema(mut self, schema: Schema) -> Self {
        self.reasoner.caller.hold_to(schema);
        self
    }

    /// A node that outputs the model's last message. Without tools, it streams.
    pub fn message(mut self) -> NodeDef<I, Message> {
        self.reasoner.takes_cut_replies = true;
        self.node(|_, reply| Ok(reply), Some(|_, chunk| Ok(Some(chunk))))
    }

    /// A node that outputs the text of the model's last message. Without tools, it streams.
    pub fn text(self) -> NodeDef<I, String> {
        self.node(
            Caller::text,
            Some(|caller, chunk| Ok(Some(caller.text(chunk)?).filter(|text| !text.is_empty()))),
        )
    }

    /// A node that asks the model for an `O` and checks the reply against its schema.
    pub fn structured<O: Data + JsonSchema>(self) -> NodeDef<I, O> {
        self.structured_with(Schema::of::<O>())
    }

    /// As [`structured`](Self::structured), with the schema given apart from `O`.
    pub fn structured_with<O: Data>(self, schema: Schema) -> NodeDef<I, O> {
        let read: Read<O> = |caller, reply| Value::new(caller.structured(&reply)?).take();
        self.answer_schema(schema).node(read, None)
    }

    fn node<O: Data>(self, read: Read<O>, chunk: Option<Read<Option<O>>>) -> NodeDef<I, O> {
        let Self { reasoner, opening, name, description, team } = self;
        let caller = reasoner.caller.clone();
        let open = move |input, ctx: &Ctx| opening.for_node(input, ctx);
        if reasoner.needs_loop() || !team.agents.is_empty() {
            let agent = AgentDef::new(name, description, reasoner).team(team);
            return agent.node(open, move |answer| read(&caller, answer));
        }
        let makes_calls = caller.offered.is_some();
        single::call(caller, read, chunk).map_input(move |input, ctx| {
            let (instruction, messages) = open(input, ctx)?;
            let messages = if makes_calls { messages } else { others_calls_retold(messages, "") };
            Ok(instruction.map(Message::system).into_iter().chain(messages).collect())
        })
    }
}

impl ChatModelAgent {
    /// Sets the system message, with each `{key}` filled from the session values. A missing value
    /// is an error. `{{` and `}}` stand for braces.
    pub fn instruction_template(self, template: impl Into<String>) -> Self {
        let template = template.into();
        self.instruction_with(move |input, _| fill(&template, input))
    }

    /// The agent.
    pub fn agent(mut self, name: impl Into<String>, description: impl Into<String>) -> AgentDef {
        self.reasoner.opening = Arc::new(self.opening);
        AgentDef::new(name, description, self.reasoner).team(self.team)
    }
}
