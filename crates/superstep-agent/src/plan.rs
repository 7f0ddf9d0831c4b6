//! Plan, execute a step, and plan again.

use std::fmt::Write;
use std::future::ready;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::{ChatRequest, Error, ErrorKind, Message, Result, Stream, async_trait};
use superstep_graph::{Ctx, State, field};

use crate::desk::{Brief, Desk, SessionValues, Turn};
use crate::workflow::{Stage, Stages};
use crate::{
    Action, AgentDef, AgentHandler, ChatModelAgent, Conversation, NextModel, Setup, ToolContext,
    ToolDef, tool,
};

const PLAN: &str = "plan";
const RESPOND: &str = "respond";
const EXECUTED: &str = "executed_steps";

const PLANNER: &str = "Work out the fewest steps that fulfil the request, and call `plan` with \
them. Someone else carries each out, so make every step clear by itself.";

const REPLANNER: &str = "A step of the plan has just been carried out. If the request is now \
fulfilled, or cannot be, call `respond` with the answer. Otherwise call `plan` with the steps that \
are still to do.";

const REMINDER: &str = "Plain text cannot be used here. Give that by calling one of your tools.";

/// A planner writes steps, an executor carries out the first, and a replanner either revises the
/// rest or responds. The session value `plan` holds `{steps}`, and `executed_steps` holds
/// `{step, result}` for each one done.
#[must_use]
pub struct PlanExecute {
    name: String,
    description: String,
    planner: ChatModelAgent,
    executor: AgentDef,
    replanner: ChatModelAgent,
    max_rounds: u32,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Plan {
    /// The steps still to do, in order.
    #[schemars(length(min = 1))]
    steps: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Response {
    /// The whole answer to the request.
    response: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Executed {
    step: String,
    result: String,
}

impl PlanExecute {
    /// The planner and the replanner are given their tools, and are told what to do after any
    /// instruction of their own. The executor can be any agent.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        planner: ChatModelAgent,
        executor: impl Into<AgentDef>,
        replanner: ChatModelAgent,
    ) -> Self {
        let (name, description, executor) = (name.into(), description.into(), executor.into());
        Self { name, description, planner, executor, replanner, max_rounds: 10 }
    }

    /// Limits how many steps are carried out before it fails with `MaxIterations`. The default is 10.
    pub fn max_rounds(self, max_rounds: u32) -> Self {
        Self { max_rounds, ..self }
    }
}

impl From<PlanExecute> for AgentDef {
    fn from(parts: PlanExecute) -> Self {
        let PlanExecute { name, description, planner, executor, replanner, max_rounds } = parts;
        let planner = planner.tool(plan_tool()).handler(Planning(PLANNER));
        let planner = planner.agent("planner", "Plans the steps.");
        let replanner =
            replanner.tool(plan_tool()).tool(respond_tool()).handler(Planning(REPLANNER));
        let replanner = replanner.agent("replanner", "Revises the plan, or responds.");
        let stages = Stages {
            implementation: "plan_execute",
            once: vec![Stage { absorb: forget_steps, ..Stage::of(planner) }],
            repeated: vec![
                Stage {
                    agent: executor,
                    brief: brief_executor,
                    absorb: record_step,
                    // The executor may have a plan of its own.
                    protected: &[PLAN, EXECUTED],
                },
                Stage { brief: brief_replanner, ..Stage::of(replanner) },
            ],
            max_rounds,
            fails_at_limit: true,
            ..Stages::default()
        };
        Self::new(name, description, stages)
    }
}

fn plan_tool() -> ToolDef {
    let store =
        |plan: Plan, ctx: Ctx| ready(ctx.set_session_value(PLAN, plan.clone()).map(|()| plan));
    tool(PLAN, "Sets the steps that are still to do.", store).return_directly()
}

fn respond_tool() -> ToolDef {
    tool(RESPOND, "Gives the final answer.", |response: Response, _| ready(Ok(response)))
        .action(|_| Some(Action::break_loop()))
        .return_directly()
}

/// Tells a planning agent its task, and holds it to ending with one of its tools.
struct Planning(&'static str);

#[async_trait]
impl AgentHandler for Planning {
    async fn before_agent(&self, setup: &mut Setup, _: &Ctx) -> Result<()> {
        let own = setup.instruction.take().map(|own| own + "\n\n");
        setup.instruction = Some(own.unwrap_or_default() + self.0);
        Ok(())
    }

    /// A model that has nothing left to plan tends to just say its answer, so it is asked once more.
    async fn wrap_model(
        &self,
        mut request: ChatRequest,
        ctx: &Ctx,
        next: NextModel<'_>,
    ) -> Result<Stream<Message>> {
        let reply = next.run(request.clone(), ctx).await?.concat().await?;
        if !reply.tool_calls.is_empty() {
            return Ok(Stream::once(reply));
        }
        request.messages.extend([reply, Message::user(REMINDER)]);
        next.run(request, ctx).await
    }

    async fn after_model(&self, conversation: &mut Conversation, _: &Ctx) -> Result<()> {
        match conversation.messages.last() {
            Some(reply) if reply.tool_calls.is_empty() => {
                let start: String = reply.content.chars().take(80).collect();
                let message = format!("the model called no tool, but said {start:?}");
                Err(Error::new(ErrorKind::Model, message))
            }
            _ => Ok(()),
        }
    }

    async fn after_agent(&self, answer: &mut Message, _: &Ctx) -> Result<()> {
        if answer.name.as_deref() == Some(RESPOND) {
            *answer =
                Message::assistant(serde_json::from_str::<Response>(&answer.content)?.response);
        }
        Ok(())
    }
}

/// Somebody may have edited these values in a paused run; what no longer fits reads as empty.
fn read<T: DeserializeOwned + Default>(desk: &Desk, key: &str) -> T {
    desk.value(key).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
}

fn record_step(turn: &Turn, desk: &mut State<'_, Desk>) {
    let mut executed: Vec<Executed> = read(desk, EXECUTED);
    executed.push(Executed {
        step: read::<Plan>(desk, PLAN).steps.into_iter().next().unwrap_or_default(),
        result: turn.answer.as_ref().map(|answer| answer.content.clone()).unwrap_or_default(),
    });
    set_steps(&executed, desk);
}

/// The session outlasts a plan, and what an earlier one did must not pass for this one's work.
fn forget_steps(_: &Turn, desk: &mut State<'_, Desk>) {
    set_steps(&[], desk);
}

fn set_steps(executed: &[Executed], desk: &mut State<'_, Desk>) {
    desk.merge(
        field!(Desk.changed),
        SessionValues::from_iter([(EXECUTED.into(), json!(executed))]),
    );
}

fn brief_executor(brief: &mut Brief, desk: &Desk) {
    tell(brief, desk, |first| format!("Carry out this step, and only this one: {first}"));
}

fn brief_replanner(brief: &mut Brief, desk: &Desk) {
    tell(brief, desk, |_| "Decide what happens next.".to_owned());
}

/// Replaces the run's history, which grows with every tool call, by an account of the steps.
fn tell(brief: &mut Brief, desk: &Desk, ask: impl FnOnce(&str) -> String) {
    let steps = read::<Plan>(desk, PLAN).steps;
    let mut text = String::new();
    for Executed { step, result } in read::<Vec<Executed>>(desk, EXECUTED) {
        let _ = writeln!(text, "Done: {step}\nResult: {result}\n");
    }
    for step in steps.iter().skip(1) {
        let _ = writeln!(text, "Planned for later: {step}");
    }
    text += &ask(steps.first().map_or("", String::as_str));
    let before = std::mem::take(&mut brief.history).into_iter().take(desk.history.len());
    brief.messages.extend(before.map(|said| said.as_read_by(&brief.seat.agent)));
    brief.messages.push(Message::user(text));
}
