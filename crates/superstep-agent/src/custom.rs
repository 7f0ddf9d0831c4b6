//! Agents written by hand.

use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use superstep_core::{Message, Result, Stream};
use superstep_graph::{Ctx, field, node, try_map};

use crate::agent::{AgentGraph, Around, Core, add_answer, invalid};
use crate::agent_tool::run_apart;
use crate::desk::{Desk, Passed, SessionValues, Steering};
use crate::history::Reading;
use crate::runner::{Link, Voice};
use crate::team::Transfers;
use crate::{Action, AgentDef, AgentEvent, AgentOutput};

/// Anything that answers a conversation with events.
///
/// Its messages enter the run's history. An `Err` in the stream, or an event's `error`, ends it.
/// To wait for a person, pass on the error of [`Ctx::ask`] or [`Ctx::interrupt`]. On a resume `run`
/// is called again with the same input, and messages that it repeats are not sent twice.
pub trait Agent: Send + Sync + 'static {
    /// What other agents and events call it.
    fn name(&self) -> &str;

    /// What it is for.
    fn description(&self) -> &str;

    /// Runs it once.
    fn run(&self, input: AgentInput, options: AgentContext) -> Stream<AgentEvent>;
}

/// What an agent is to answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AgentInput {
    /// The run's first messages, then what agents have said since.
    pub messages: Vec<Message>,
    /// Whether the caller would like messages as streams.
    pub streaming: bool,
    /// The session values that the agent sees.
    pub values: SessionValues,
}

/// A running [`Agent`]'s options, and its way into the run.
#[derive(Clone)]
pub struct AgentContext {
    ctx: Ctx,
    desk: Arc<Desk>,
}

impl AgentContext {
    /// The last run option of type `T` that reaches this agent.
    pub fn option<T: Any>(&self) -> Option<&T> {
        self.ctx.options().chain(Link::options(&self.ctx, &self.desk)).last()
    }

    /// For questions, effects and [session values](crate::ToolContext).
    pub fn ctx(&self) -> &Ctx {
        &self.ctx
    }

    /// Runs another agent on a conversation of its own, and gives its last message. Its events
    /// reach the caller, but they neither enter the history nor steer this agent.
    pub async fn delegate(&self, agent: &AgentDef, messages: Vec<Message>) -> Result<Message> {
        let compiled = agent.compile(&Around::default())?;
        run_apart(&compiled, &self.ctx, |brief| brief.messages = messages).await
    }
}

impl<T: Agent> From<T> for AgentDef {
    fn from(agent: T) -> Self {
        Self::new(agent.name().to_owned(), agent.description().to_owned(), Custom(agent))
    }
}

struct Custom<T>(T);

struct Running<T> {
    agent: Arc<Custom<T>>,
    reading: Reading,
    transfers: Transfers,
}

/// What an agent had done when it was interrupted.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    messages: Vec<Message>,
    steering: Steering,
}

impl<T: Agent> Core for Custom<T> {
    fn implementation(&self) -> &'static str {
        "custom"
    }

    fn graph(self: Arc<Self>, def: &AgentDef, around: &Around<'_>) -> Result<AgentGraph> {
        let transfers = Transfers::of(def, around)?;
        let running = Arc::new(Running { agent: self, reading: def.reading.clone(), transfers });
        let mut graph = def.empty_graph(!def.team.agents.is_empty());
        let run =
            graph.add("run", node(move |passed, ctx: Ctx| Arc::clone(&running).run(passed, ctx)));
        let members = def.team.add_to(&mut graph, def, around)?;
        let answer = add_answer(&mut graph, try_map(|_, ctx| Ok(ctx.state::<Desk>()?.turn())));
        graph.edge(graph.start(), run);
        members.connect(&mut graph, run, None, answer);
        Ok(graph)
    }
}

impl<T: Agent> Running<T> {
    async fn run(self: Arc<Self>, passed: Passed, ctx: Ctx) -> Result<Passed> {
        let desk = ctx.state::<Desk>()?;
        let brief = match passed {
            Passed::Brief(brief) => *brief,
            _ => desk.brief_for(&desk.seat.agent),
        };
        let input = AgentInput {
            messages: self.reading.of(brief.messages, &brief.history, &desk.seat.agent)?,
            streaming: ctx.is_streaming(),
            values: desk.visible_values(),
        };
        let earlier =
            ctx.resumed().map(|resumed| resumed.saved::<Option<Progress>>()).transpose()?;
        let mut progress = earlier.flatten().unwrap_or_default();
        let voice = Voice::of(&ctx, &desk);
        // A task gives the agent an address of its own, for what it saves at an interrupt.
        let task = ctx.task("agent", |ctx| async {
            let events = self.agent.0.run(input, AgentContext { ctx, desk: Arc::clone(&desk) });
            relay(events, &mut progress, &voice).await?;
            self.transfers.check(&progress.steering, &desk)?;
            Ok(progress.clone())
        });
        let Progress { messages, steering } = match task.await {
            Ok(done) => done,
            Err(error) => return Err(ctx.interrupt_around(error, (), progress)),
        };
        self.transfers.record(steering, &desk, &ctx)?;
        let said = messages.iter().map(|message| desk.says(message.clone())).collect();
        ctx.update(field!(Desk.said).merge(said))?;
        ctx.update(field!(Desk.answer).set(messages.last().cloned()))?;
        Ok(Passed::Results(messages))
    }
}

async fn relay(
    mut events: Stream<AgentEvent>,
    progress: &mut Progress,
    voice: &Voice<'_>,
) -> Result<()> {
    let mut repeatable = 0..progress.messages.len();
    while let Some(mut event) = events.next().await.transpose()? {
        if !event.path.is_empty() {
            voice.forward(event);
            continue;
        }
        if let Some(error) = event.error {
            return Err(error);
        }
        if let Some(Action::Interrupted(_)) = event.action {
            return Err(invalid("to interrupt, pass on the error that the context gives"));
        }
        event.action.iter().for_each(|action| progress.steering.latch(action));
        let message = match event.output.take() {
            Some(AgentOutput::Stream(chunks)) if repeatable.is_empty() => {
                let (message, speech) = voice.stream(chunks, event.action).await;
                speech.end(message.as_ref().err().cloned());
                progress.messages.push(message?);
                continue;
            }
            output => {
                event.output = output;
                event.take_message().await?
            }
        };
        let Some(message) = message else {
            voice.say(|| event);
            continue;
        };
        if repeatable.next().is_none_or(|at| progress.messages[at] != message) {
            repeatable = 0..0;
            voice.say(|| AgentEvent::message(message.clone()).with_action(event.action));
            progress.messages.push(message);
        }
    }
    Ok(())
}
