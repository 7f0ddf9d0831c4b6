//! A chat agent for long work: it keeps a to-do list, and hands tasks to other agents.

use std::future::ready;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Message, Result};
use superstep_graph::Ctx;

use crate::agent::{Compiled, invalid};
use crate::agent_tool::{compile_described, run_apart};
use crate::chat::Reasoner;
use crate::desk::{Brief, Desk};
use crate::team::listing;
use crate::{AgentDef, ToolContext, ToolDef, Tools, tool};

const GENERAL: &str = "general-purpose";
const TASK: &str = "task";

/// What makes a [`Chat`](crate::Chat) a deep agent: the tool `write_todos`, which keeps the session
/// value `todos`, and the tool `task`, which calls a sub-agent as an [`AgentTool`](crate::AgentTool).
///
/// The sub-agent `general-purpose` is the agent itself, with a fresh conversation and no `task`.
#[derive(Clone)]
#[must_use]
pub struct Deep {
    agents: Vec<AgentDef>,
    tools: Vec<ToolDef>,
    has_general: bool,
    forwards_events: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Todos {
    /// The whole list, which replaces the last.
    todos: Vec<Todo>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Todo {
    content: String,
    status: Status,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Serialize, Deserialize)]
struct Task {
    subagent_type: String,
    description: String,
}

impl Default for Deep {
    fn default() -> Self {
        Self { agents: Vec::new(), tools: Vec::new(), has_general: true, forwards_events: false }
    }
}

impl Deep {
    /// With only the general-purpose sub-agent.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a sub-agent.
    pub fn agent(mut self, agent: impl Into<AgentDef>) -> Self {
        self.agents.push(agent.into());
        self
    }

    /// Gives it the [tools](crate::Folder::tools) for the files of a folder.
    #[cfg(feature = "files")]
    pub fn folder(mut self, folder: crate::Folder) -> Self {
        self.tools.extend(folder.tools());
        self
    }

    /// Leaves the general-purpose sub-agent out.
    pub fn without_general_purpose(self) -> Self {
        Self { has_general: false, ..self }
    }

    /// Lets the sub-agents' events reach whoever hears this agent's.
    pub fn forward_events(self) -> Self {
        Self { forwards_events: true, ..self }
    }

    pub(crate) fn add_tools(&self, tools: Tools, owner: &Reasoner) -> Tools {
        let tools = self.tools.iter().cloned().fold(tools.tool(todo_tool()), Tools::tool);
        let general = self.has_general.then(|| {
            let about =
                "Has the same instruction and tools as you, for any task that needs no specialist.";
            AgentDef::new(GENERAL, about, owner.stand_in(tools.clone()))
        });
        let agents = Vec::from_iter(general.into_iter().chain(self.agents.iter().cloned()));
        if agents.is_empty() {
            return tools;
        }
        tools.tool(self.task_tool(&agents).unwrap_or_else(|why| ToolDef::broken(TASK, why)))
    }

    fn task_tool(&self, agents: &[AgentDef]) -> Result<ToolDef> {
        let names = Vec::from_iter(agents.iter().map(AgentDef::name));
        if let Some((_, twin)) = names.iter().enumerate().find(|(at, it)| names[..*at].contains(it))
        {
            return Err(invalid(format!("two agents are called `{twin}`")));
        }
        let compiled: Arc<[Compiled]> =
            agents.iter().map(compile_described).collect::<Result<_>>()?;
        let graphs = Vec::from_iter(compiled.iter().map(Compiled::erased));
        let description = format!(
            "Gives a task to an agent and returns its report. It sees nothing but your description. The agents:{}",
            listing(agents.iter().map(|agent| (agent.name(), agent.description())))
        );
        let kind = Schema::new(json!({ "type": "string", "enum": names }))?;
        let text = Schema::of::<String>();
        let arguments =
            Schema::record([("subagent_type", &kind, true), ("description", &text, true)]);
        let forwards_events = self.forwards_events;
        let call = move |task: Task, ctx: Ctx| {
            let agent = compiled.iter().find(|agent| agent.name() == task.subagent_type).cloned();
            async move {
                let agent = agent.ok_or_else(|| invalid("there is no such agent"))?;
                let instruction = ctx.state::<Desk>()?.instruction.clone();
                let write = |brief: &mut Brief| {
                    brief.messages = vec![Message::user(task.description)];
                    brief.instruction = instruction.filter(|_| agent.name() == GENERAL);
                    brief.seat.heard &= forwards_events;
                };
                Ok(run_apart(&agent, &ctx, write).await?.content)
            }
        };
        Ok(ToolDef::with_schema(TASK, description, arguments, call).running(graphs))
    }
}

fn todo_tool() -> ToolDef {
    let description =
        "Keeps your to-do list. For work of several steps, write it first and update it as you go.";
    tool("write_todos", description, |Todos { todos }, ctx: Ctx| {
        let open = todos.iter().filter(|todo| !matches!(todo.status, Status::Completed)).count();
        ready(ctx.set_session_value("todos", todos).map(|()| format!("Saved; {open} still open.")))
    })
}
