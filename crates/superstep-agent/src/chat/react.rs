//! An agent's loop, as a graph: `model`, then `tools` and back, until there is an `answer`.

use std::collections::BTreeMap;
use std::sync::Arc;

use superstep_core::{ChatOptions, Message, Result};
use superstep_graph::{Ctx, field, node};

use super::opening::Opening;
use crate::agent::{AgentGraph, Around, Core, add_answer, invalid};
use crate::answer::Answered;
use crate::caller::Caller;
use crate::desk::{Desk, Passed, Steering, Turn};
use crate::history::Reading;
use crate::runner::{Link, Voice};
use crate::team::Transfers;
use crate::tools::Toolbox;
use crate::{AgentDef, AgentEvent, AgentInput, Deep, Setup, ToolContext, Tools};

/// A chat agent, apart from its place among others.
#[derive(Clone)]
pub(crate) struct Reasoner {
    pub(crate) caller: Caller,
    pub(crate) tools: Option<Tools>,
    pub(super) opening: Arc<Opening<AgentInput>>,
    pub(crate) max_iterations: u32,
    pub(crate) output_key: Option<String>,
    pub(crate) deep: Option<Deep>,
    /// Whether its answer can say that the model ran out of tokens.
    pub(super) takes_cut_replies: bool,
}

/// A chat agent in its place.
pub(super) struct React {
    pub(super) own: Arc<Reasoner>,
    pub(super) reading: Reading,
    /// Whether another agent will read what it says.
    pub(super) is_followed: bool,
    transfers: Transfers,
    /// What it works with unless a handler says otherwise.
    usual: Arc<Prepared>,
}

/// What the handlers chose when the agent took control, or was resumed.
pub(crate) struct Prepared {
    /// `None` to use the desk's.
    pub(super) instruction: Option<Option<String>>,
    pub(super) toolbox: Arc<Toolbox>,
}

impl Reasoner {
    pub(super) fn new(caller: Caller) -> Self {
        Self {
            caller,
            tools: None,
            opening: Arc::default(),
            max_iterations: 20,
            output_key: None,
            deep: None,
            takes_cut_replies: false,
        }
    }

    /// The same model and handlers with these tools, answering in text to whatever it is sent.
    pub(crate) fn stand_in(&self, tools: Tools) -> Self {
        let mut caller = self.caller.clone();
        (caller.output, caller.settings.output) = (None, None);
        Self { tools: Some(tools), max_iterations: self.max_iterations, ..Self::new(caller) }
    }

    pub(super) fn needs_loop(&self) -> bool {
        let Caller { model, offered, handlers, retry, failover, .. } = &self.caller;
        // A request for approval needs the loop, to put it to a person and send the answer back.
        (model.asks_approval() && offered.is_none())
            || !handlers.is_empty()
            || [retry.is_some(), failover.is_some(), self.output_key.is_some()].contains(&true)
            || [self.tools.is_some(), self.deep.is_some()].contains(&true)
    }

    fn all_tools(&self, transfers: &Transfers) -> Result<Tools> {
        let mut tools = self.tools.clone().unwrap_or_default().errors_to_model();
        if let Some(deep) = &self.deep {
            tools = deep.add_tools(tools, self);
        }
        for handler in &self.caller.handlers {
            let handler = Arc::clone(handler);
            tools = handler.tools().into_iter().fold(tools, Tools::tool).middleware(
                move |call, ctx, next| {
                    let handler = Arc::clone(&handler);
                    async move { handler.wrap_tool(call, ctx, next).await }
                },
            );
        }
        Ok(transfers.tool()?.into_iter().fold(tools, Tools::tool))
    }
}

impl Core for Reasoner {
    fn implementation(&self) -> &'static str {
        if self.deep.is_some() { "deep_agent" } else { "agent" }
    }

    fn graph(self: Arc<Self>, def: &AgentDef, around: &Around<'_>) -> Result<AgentGraph> {
        if self.caller.offered.is_some() {
            return Err(invalid("an agent runs its own tools, so it cannot `offer` them"));
        }
        let (transfers, has_team) = (Transfers::of(def, around)?, !def.team.agents.is_empty());
        let tools = self.all_tools(&transfers)?;
        let react = Arc::new(React {
            own: self,
            reading: def.reading.clone(),
            is_followed: around.is_followed || has_team,
            transfers,
            usual: Arc::new(Prepared { instruction: None, toolbox: tools.clone().into_toolbox() }),
        });
        let (thinker, actor) = (Arc::clone(&react), Arc::clone(&react));
        let think = node(move |passed, ctx: Ctx| Arc::clone(&thinker).think(passed, ctx));
        let act = node(move |passed, ctx: Ctx| Arc::clone(&actor).act(passed, ctx));
        let finish = node(move |passed, ctx: Ctx| Arc::clone(&react).finish(passed, ctx));

        let mut graph = def.empty_graph(has_team);
        let model = graph.add("model", think.implementation("model").accepts::<ChatOptions>());
        let tools = graph.add("tools", tools.node(|_| act).implementation("agent_tools"));
        let members = def.team.add_to(&mut graph, def, around)?;
        let answer = add_answer(&mut graph, finish);
        graph.edge(graph.start(), model);
        graph.branch(model).when(|_, desk| desk.answer.is_some(), answer).otherwise(tools);
        members.connect(&mut graph, model, Some(tools), answer);
        Ok(graph)
    }
}

impl React {
    pub(super) async fn prepared(
        &self,
        instruction: &Option<String>,
        desk: &Desk,
        ctx: &Ctx,
    ) -> Result<Arc<Prepared>> {
        let handlers = &self.own.caller.handlers;
        if handlers.is_empty() {
            return Ok(Arc::clone(&self.usual));
        }
        if let Some(prepared) = desk.prepared.lock().clone() {
            return Ok(prepared);
        }
        let mut toolbox = Toolbox::clone(&self.usual.toolbox);
        let mut setup = Setup { instruction: instruction.clone(), tools: toolbox.tools };
        for handler in handlers {
            handler.before_agent(&mut setup, ctx).await?;
        }
        toolbox.tools = setup.tools;
        toolbox.check()?;
        let prepared = Prepared { instruction: Some(setup.instruction), toolbox: toolbox.into() };
        Ok(Arc::clone(desk.prepared.lock().insert(Arc::new(prepared))))
    }

    async fn act(self: Arc<Self>, passed: Passed, ctx: Ctx) -> Result<Passed> {
        let Passed::Reply(reply) = passed else { return Err(invalid("it was given no reply")) };
        let desk = ctx.state::<Desk>()?;
        Link::safe_point(&ctx, &desk, |cancel| cancel.after_model)?;
        let voice = Voice::of(&ctx, &desk);
        let tell = |it: &Answered| {
            voice.say(|| AgentEvent::message(it.message.clone()).with_action(it.action.clone()));
        };
        let toolbox = Arc::clone(&self.prepared(&desk.instruction, &desk, &ctx).await?.toolbox);
        let tell_unless_direct = |it: &Answered| {
            if !it.direct {
                tell(it);
            }
        };
        let answers = toolbox.run(*reply, ctx.clone(), |_| None, &tell_unless_direct).await?;

        let mut steering = Steering::default();
        answers.iter().flat_map(|it| &it.action).for_each(|action| steering.latch(action));
        self.transfers.check(&steering, &desk)?;
        self.transfers.record(steering, &desk, &ctx)?;
        answers.iter().filter(|it| it.direct).for_each(tell);
        if let Some(last) = answers.iter().rfind(|it| it.direct) {
            ctx.update(field!(Desk.answer).set(Some(last.message.clone())))?;
        }
        let (mut messages, mut results) = (Vec::new(), BTreeMap::new());
        for Answered { message, value, .. } in answers {
            results.extend(message.name.clone().zip(value.map(|[value]| value)));
            messages.push(message);
        }
        ctx.update(field!(Desk.tool_results).merge(results))?;
        self.record(&messages, &desk, &ctx)?;
        Ok(Passed::Results(messages))
    }

    /// Adds messages to the run's history.
    pub(super) fn record(&self, messages: &[Message], desk: &Desk, ctx: &Ctx) -> Result<()> {
        if !self.is_followed {
            return Ok(());
        }
        let said = messages.iter().map(|message| desk.says(message.clone()));
        ctx.update(field!(Desk.said).merge(said.collect()))
    }

    async fn finish(self: Arc<Self>, passed: Passed, ctx: Ctx) -> Result<Turn> {
        let desk = ctx.state::<Desk>()?;
        let mut answer = desk.answer.clone();
        // After a sub-agent's turn, or a transfer, the last word is not this agent's answer.
        let is_own = !matches!(passed, Passed::Turn(_)) && desk.steering.transfer.is_none();
        if let Some(answer) = answer.as_mut().filter(|_| is_own) {
            for handler in &self.own.caller.handlers {
                handler.after_agent(answer, &ctx).await?;
            }
            if let Some(key) = &self.own.output_key {
                ctx.set_session_value(key, answer.content.clone())?;
            }
        }
        Ok(Turn { answer, ..ctx.state::<Desk>()?.turn() })
    }
}
