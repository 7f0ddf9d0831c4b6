//! An agent of any sort, and the graph that it compiles to.

use std::sync::Arc;

use superstep_core::schema::Schema;
use superstep_core::{Component, Data, Error, ErrorKind, Json, Message, Result, Role, Value};
use superstep_graph::{Ctx, Field, Graph, IntoNode, Node, NodeDef, Runnable, State, field, node};

use crate::desk::{Brief, Desk, Passed, Seat, Turn, is_default};
use crate::enveloped::Enveloped;
use crate::history::{Reading, continued, conversation};
use crate::runner::Link;
use crate::{Events, RunOptions, Runner, Said, Team};

/// The key under which an agent's node [notes](Ctx::noted) its tools' latest good results, by name.
pub const TOOL_RESULTS: &str = "tool_results";

/// The key under which an agent's node [notes](Ctx::noted) the session values that were set in it.
pub const SESSION: &str = "session";

pub(crate) type AgentGraph = Graph<Passed, Turn, Desk>;
pub(crate) type Compiled = Runnable<Passed, Turn>;
pub(crate) type Stop = Node<Passed, Passed>;

/// An agent with its place in a team, ready to be run, composed, or made a node or a tool.
///
/// Make one with [`Chat::agent`](crate::Chat::agent), or from an [`Agent`](crate::Agent) or any of
/// the composed agents with `into`.
#[derive(Clone)]
#[must_use]
pub struct AgentDef {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) team: Team,
    pub(crate) returns_to_parent: bool,
    pub(crate) reading: Reading,
    core: Arc<dyn Core>,
}

/// What one sort of agent does.
pub(crate) trait Core: Send + Sync + 'static {
    /// Names the sort in traces.
    fn implementation(&self) -> &'static str;

    fn graph(self: Arc<Self>, def: &AgentDef, around: &Around<'_>) -> Result<AgentGraph>;
}

/// What is around an agent when it is compiled.
#[derive(Default)]
pub(crate) struct Around<'a> {
    /// The agent that it may hand control back to.
    pub(crate) parent: Option<&'a AgentDef>,
    /// Whether another agent will read what it says.
    pub(crate) is_followed: bool,
    pub(crate) max_transfers: Option<u32>,
}

impl AgentDef {
    pub(crate) fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        core: impl Core,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            team: Team::default(),
            returns_to_parent: true,
            reading: Reading::default(),
            core: Arc::new(core),
        }
    }

    /// What other agents and events call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is for. Models choose an agent by this.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Gives it sub-agents to hand control to.
    pub fn team(self, team: Team) -> Self {
        Self { team, ..self }
    }

    /// Forbids it to hand control back to its parent.
    pub fn no_transfer_to_parent(self) -> Self {
        Self { returns_to_parent: false, ..self }
    }

    /// Writes its input from the run's first messages and its history, in place of
    /// [`Said::as_read_by`].
    pub fn rewrite_history(
        mut self,
        rewrite: impl Fn(&[Message], &[Said]) -> Result<Vec<Message>> + Send + Sync + 'static,
    ) -> Self {
        self.reading.rewrite = Some(Arc::new(rewrite));
        self
    }

    /// Leaves the calls that transferred control, and their results, out of its input.
    pub fn drop_transfers(mut self) -> Self {
        self.reading.drops_transfers = true;
        self
    }

    /// Runs it once, keeping no record. A [`Runner`] can stream, store and resume.
    pub fn run(&self, messages: Vec<Message>, options: RunOptions) -> Result<Events> {
        Ok(Runner::new(self.clone())?.run(messages, options))
    }

    /// A node that takes a string, a message or a list of messages, and outputs the last message.
    pub fn message<I: Data>(self) -> NodeDef<I, Message> {
        self.answering(Ok)
    }

    /// As [`message`](Self::message), outputting its text.
    pub fn text<I: Data>(self) -> NodeDef<I, String> {
        self.answering(|answer| Ok(answer.content))
    }

    /// As [`message`](Self::message), outputting the JSON in its text, which must fit `schema`.
    pub fn structured_with<I: Data, O: Data>(self, schema: Schema) -> NodeDef<I, O> {
        let output = Enveloped::new(schema, "value");
        self.answering(move |answer| {
            let unfit =
                |why: Error| why.context(format!("the answer is no valid {}", output.schema));
            Value::new(output.read(&answer.content).map_err(unfit)?).take()
        })
    }

    fn answering<I: Data, O: Data>(
        self,
        read: impl Fn(Message) -> Result<O> + Send + Sync + 'static,
    ) -> NodeDef<I, O> {
        let open = |input: I, ctx: &Ctx| {
            let (is_one, messages) = conversation(Value::new(input))?;
            Ok((None, continued(messages, is_one, ctx)))
        };
        self.node(open, read)
    }

    /// `open` gives the instruction, if the agent is not to write its own, and the conversation.
    pub(crate) fn node<I: Data, O: Data>(
        self,
        open: impl Fn(I, &Ctx) -> Result<(Option<String>, Vec<Message>)> + Send + Sync + 'static,
        read: impl Fn(Message) -> Result<O> + Send + Sync + 'static,
    ) -> NodeDef<I, O> {
        let compiled = match self.compile(&Around::default()) {
            Ok(compiled) => compiled,
            Err(error) => return NodeDef::broken(error),
        };
        let seat = Seat { agent: self.name.clone(), ..Seat::default() };
        let briefed = self.briefed(node(compiled), move |input, ctx| {
            let (instruction, messages) = open(input, ctx)?;
            Ok(Brief { messages, instruction, seat: seat.clone(), ..Brief::default() })
        });
        briefed.map_output(move |turn: Turn, ctx| {
            ctx.note(TOOL_RESULTS, Json::from_iter(turn.tool_results));
            ctx.note(SESSION, Json::Object(turn.changed));
            let answer = turn.answer.ok_or_else(said_nothing)?;
            // A tool's result with no call before it would be refused by the next model to see it.
            read(match answer.role {
                Role::Tool => Message { parts: answer.parts, ..Message::assistant(answer.content) },
                _ => answer,
            })
        })
    }

    /// `body`, which runs this agent, as a node that first writes its brief.
    pub(crate) fn briefed<I: Data>(
        &self,
        body: NodeDef<Passed, Turn>,
        write: impl Fn(I, &Ctx) -> Result<Brief> + Send + Sync + 'static,
    ) -> NodeDef<I, Turn> {
        body.component(Component::Agent, self.implementation()).map_input(move |input, ctx| {
            let brief = write(input, ctx)?;
            Link::of(ctx).inspect(|link| link.locate(ctx, &brief));
            Ok(Passed::Brief(Box::new(brief)))
        })
    }

    pub(crate) fn implementation(&self) -> &'static str {
        if self.team.supervises { "supervisor" } else { self.core.implementation() }
    }

    pub(crate) fn compile(&self, around: &Around<'_>) -> Result<Compiled> {
        if self.name.trim().is_empty() {
            return Err(invalid("an agent needs a name"));
        }
        Arc::clone(&self.core).graph(self, around)?.compile()
    }

    /// A graph with no nodes yet, whose desk is laid from the brief.
    pub(crate) fn empty_graph(&self, briefs_others: bool) -> AgentGraph {
        let mut graph = AgentGraph::with_state(&self.name, Desk::default);
        graph.internal().max_steps(u32::MAX);
        graph.update(graph.start(), move |passed, desk| {
            let Passed::Brief(brief) = passed else { return Err(invalid("it was given no brief")) };
            desk.set(field!(Desk.seat), brief.seat.clone());
            set_unless_default(desk, field!(Desk.path), &brief.path);
            set_unless_default(desk, field!(Desk.transfers), &brief.transfers);
            set_unless_default(desk, field!(Desk.values), &brief.values);
            set_unless_default(desk, field!(Desk.designated), &brief.designated);
            set_unless_default(desk, field!(Desk.instruction), &brief.instruction);
            if briefs_others {
                set_unless_default(desk, field!(Desk.opening), &brief.messages);
                set_unless_default(desk, field!(Desk.history), &brief.history);
            }
            Ok(())
        });
        graph
    }
}

/// An agent as a node that takes a conversation and gives its last message.
impl IntoNode<Vec<Message>, Message, ()> for AgentDef {
    fn into_node(self) -> NodeDef<Vec<Message>, Message> {
        self.message()
    }
}

fn set_unless_default<T: Data + Default + PartialEq>(
    desk: &mut State<'_, Desk>,
    field: Field<Desk, T>,
    value: &T,
) {
    if !is_default(value) {
        desk.set(field, value.clone());
    }
}

/// Adds the node `answer`, through which every way out of an agent's graph goes.
pub(crate) fn add_answer(
    graph: &mut AgentGraph,
    finish: NodeDef<Passed, Turn>,
) -> Node<Passed, Turn> {
    let answer = graph.add("answer", finish.component(Component::Passthrough, "answer"));
    graph.edge(answer, graph.end());
    answer
}

/// Adds a node that runs another agent. What it said and set joins this desk at the barrier, and
/// then `absorb` takes whatever else this sort of agent needs from its turn.
pub(crate) fn add_member(
    graph: &mut AgentGraph,
    member: &AgentDef,
    body: NodeDef<Passed, Turn>,
    adjust: impl Fn(&mut Brief, &Desk) + Send + Sync + 'static,
    absorb: impl Fn(&Turn, &mut State<'_, Desk>) -> Result<()> + Send + Sync + 'static,
) -> Stop {
    let name = member.name.clone();
    let briefed = member.briefed(body, move |_: Passed, ctx| {
        let desk = ctx.state::<Desk>()?;
        Link::safe_point(ctx, &desk, |_| true)?;
        let mut brief = desk.brief_for(&name);
        adjust(&mut brief, &desk);
        Ok(brief)
    });
    let stop = graph.add(&member.name, briefed.map_output(|turn, _| Ok(Passed::Turn(turn.into()))));
    graph.update(stop, move |passed, desk| {
        let Passed::Turn(turn) = passed else { return Err(invalid("it gave no turn")) };
        desk.merge(field!(Desk.said), turn.said.clone());
        desk.merge(field!(Desk.changed), turn.changed.clone());
        desk.merge(field!(Desk.tool_results), turn.tool_results.clone());
        absorb(turn, desk)
    });
    stop
}

pub(crate) fn said_nothing() -> Error {
    Error::new(ErrorKind::Model, "the agent finished without a message")
}

pub(crate) fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, why)
}
