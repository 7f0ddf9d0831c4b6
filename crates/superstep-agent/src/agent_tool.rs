//! An agent as another's tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::schema::Schema;
use superstep_core::{Json, Message, Result, Role};
use superstep_graph::{Ctx, field};

use crate::agent::{Around, Compiled, invalid, said_nothing};
use crate::desk::{Brief, Desk, Passed};
use crate::{AgentDef, ToolDef};

/// An agent as a tool, whose result is its last message.
///
/// It has a conversation of its own and shares the run's session values. Its exits, transfers and
/// breaks stop at the call; its questions and approvals interrupt the whole run.
#[derive(Clone)]
#[must_use]
pub struct AgentTool {
    agent: AgentDef,
    arguments: Option<Schema>,
    with_history: bool,
    forwards_events: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Request {
    /// What the agent is to do, with all that it needs to know.
    request: String,
}

impl AgentTool {
    /// A tool named and described as the agent is. It takes a `request`.
    pub fn new(agent: impl Into<AgentDef>) -> Self {
        Self { agent: agent.into(), arguments: None, with_history: false, forwards_events: false }
    }

    /// Takes these arguments instead, and sends them to the agent as JSON.
    pub fn arguments(self, schema: Schema) -> Self {
        Self { arguments: Some(schema), ..self }
    }

    /// Shows the agent its caller's conversation before the request.
    pub fn with_history(self) -> Self {
        Self { with_history: true, ..self }
    }

    /// Lets the agent's events reach whoever hears its caller's.
    pub fn forward_events(self) -> Self {
        Self { forwards_events: true, ..self }
    }
}

impl From<AgentTool> for ToolDef {
    fn from(AgentTool { agent, arguments, with_history, forwards_events }: AgentTool) -> Self {
        let compiled = match compile_described(&agent) {
            Ok(compiled) => compiled,
            Err(error) => return Self::broken(&agent.name, error),
        };
        let (is_request, graph) = (arguments.is_none(), compiled.erased());
        let call = move |sent: Json, ctx: Ctx| {
            let compiled = compiled.clone();
            async move {
                let request = sent["request"].as_str().filter(|_| is_request);
                let caller = ctx.state::<Desk>().ok().filter(|_| with_history);
                let mut messages = caller.map(|desk| retold(&desk)).unwrap_or_default();
                messages
                    .push(Message::user(request.map_or_else(|| sent.to_string(), str::to_owned)));
                let write = |brief: &mut Brief| {
                    brief.messages = messages;
                    brief.seat.heard &= forwards_events;
                };
                Ok(run_apart(&compiled, &ctx, write).await?.content)
            }
        };
        let arguments = arguments.unwrap_or_else(Schema::of::<Request>);
        Self::with_schema(agent.name, agent.description, arguments, call).running([graph])
    }
}

/// Compiles an agent that a model is to choose by its description.
pub(crate) fn compile_described(agent: &AgentDef) -> Result<Compiled> {
    if agent.description.trim().is_empty() {
        return Err(invalid(format!(
            "`{}` needs a description, for a model to choose it by",
            agent.name
        )));
    }
    agent.compile(&Around::default())
}

/// The caller's conversation, up to the reply that makes this call.
fn retold(desk: &Desk) -> Vec<Message> {
    let before = desk.messages.split_last().map_or(&[][..], |(_, before)| before);
    let retell = |message: &Message| match message.role {
        Role::User | Role::System => message.clone(),
        Role::Assistant | Role::Tool => desk.says(message.clone()).as_read_by(""),
    };
    before.iter().map(retell).collect()
}

/// Runs an agent behind a boundary that only session values and interrupts cross.
pub(crate) async fn run_apart(
    agent: &Compiled,
    ctx: &Ctx,
    write: impl FnOnce(&mut Brief),
) -> Result<Message> {
    let caller = ctx.state::<Desk>().ok();
    let has_caller = caller.is_some();
    let mut brief = caller.unwrap_or_default().brief_apart(agent.name());
    brief.seat.tools.push(agent.name().to_owned());
    brief.seat.round = None;
    write(&mut brief);
    let turn = agent.within(ctx, Passed::Brief(Box::new(brief))).await?;
    if has_caller && !turn.changed.is_empty() {
        ctx.update(field!(Desk.changed).merge(turn.changed))?;
    }
    turn.answer.ok_or_else(said_nothing)
}
