//! Sub-agents, and handing control to them and back.

use std::sync::Arc;

use serde_json::json;
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Error, ErrorKind, Json, Message, Result, ToolCall};
use superstep_graph::{Ctx, Node, NodeDef, State, field, node};

use crate::agent::{AgentGraph, Around, Compiled, Stop, add_member, invalid};
use crate::answer::is_for_the_model;
use crate::desk::{Brief, Desk, Passed, Steering, Turn};
use crate::runner::Voice;
use crate::{Action, AgentDef, AgentEvent, ToolDef};

/// The tool with which a model hands control to another agent.
pub const TRANSFER_TOOL: &str = "transfer_to_agent";

const DEFAULT_MAX_TRANSFERS: u32 = 40;

/// The sub-agents that an agent can hand control to. They read all that was said before them.
#[derive(Clone, Default)]
#[must_use]
pub struct Team {
    pub(crate) agents: Vec<AgentDef>,
    pub(crate) supervises: bool,
    max_transfers: Option<u32>,
}

impl Team {
    /// Sub-agents that keep control, unless they hand it on or back.
    pub fn new(agents: impl IntoIterator<Item = impl Into<AgentDef>>) -> Self {
        Self { agents: agents.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Workers, from which control always returns, unless they exit. The supervisor is told of a
    /// worker's failure on the same terms as a model is told of a tool's.
    pub fn supervised(workers: impl IntoIterator<Item = impl Into<AgentDef>>) -> Self {
        Self { supervises: true, ..Self::new(workers) }
    }

    /// Limits how often control changes hands, in this team and those inside it. The default is 40.
    pub fn max_transfers(self, limit: u32) -> Self {
        Self { max_transfers: Some(limit), ..self }
    }

    pub(crate) fn add_to(
        &self,
        graph: &mut AgentGraph,
        leader: &AgentDef,
        around: &Around<'_>,
    ) -> Result<Members> {
        let inside = Around {
            parent: (!self.supervises).then_some(leader),
            is_followed: true,
            max_transfers: self.max_transfers.or(around.max_transfers),
        };
        let add = |member: &AgentDef| {
            let compiled = member.compile(&inside)?;
            let body = if self.supervises { supervised(compiled) } else { node(compiled) };
            let hand_over = |brief: &mut Brief, desk: &Desk| {
                (brief.transfers, brief.seat.leads) = (desk.transfers, desk.seat.leads);
            };
            Ok((member.name.clone(), add_member(graph, member, body, hand_over, take_back)))
        };
        self.agents.iter().map(add).collect::<Result<_>>().map(Members)
    }
}

/// A member's own answer has checked that a transfer which leaves it is one to its parent.
fn take_back(turn: &Turn, desk: &mut State<'_, Desk>) -> Result<()> {
    let returns = turn.steering.transfer.is_some();
    let mut path = turn.path.clone();
    path.extend(returns.then(|| desk.seat.agent.clone()));
    let break_loop = desk.steering.break_loop || turn.steering.break_loop;
    desk.set(
        field!(Desk.steering),
        Steering { exit: turn.steering.exit, break_loop, transfer: None },
    );
    desk.set(field!(Desk.answer), turn.answer.clone().filter(|_| !returns));
    desk.set(field!(Desk.transfers), turn.transfers.max(desk.transfers));
    desk.set(field!(Desk.path), path);
    Ok(())
}

/// The nodes of an agent's sub-agents.
pub(crate) struct Members(Vec<(String, Stop)>);

impl Members {
    /// Control comes back to the agent's own work at `entry`, and leaves it there too, unless that
    /// work is a loop with an `exit`, which goes round until there is an answer.
    pub(crate) fn connect(
        self,
        graph: &mut AgentGraph,
        entry: Stop,
        exit: Option<Stop>,
        answer: Node<Passed, Turn>,
    ) {
        let mut branch = graph.branch(exit.unwrap_or(entry));
        if exit.is_some() {
            branch = branch.when(|_, desk| desk.answer.is_none(), entry);
        }
        for (name, member) in self.0.iter().cloned() {
            branch =
                branch.when(move |_, desk| desk.steering.transfer.as_ref() == Some(&name), member);
        }
        branch.otherwise(answer);
        for (_, member) in self.0 {
            let returns = |passed: &Passed, _: &State<'_, Desk>| matches!(passed, Passed::Turn(turn) if turn.steering.transfer.is_some());
            graph.branch(member).when(returns, entry).otherwise(answer);
        }
    }
}

/// Where one agent may send control.
#[derive(Clone)]
pub(crate) struct Transfers {
    /// Names and descriptions.
    targets: Vec<(String, String)>,
    limit: u32,
}

impl Transfers {
    pub(crate) fn of(def: &AgentDef, around: &Around<'_>) -> Result<Self> {
        let parent = around.parent.filter(|_| def.returns_to_parent);
        let elders = [Some(def), around.parent].map(|elder| elder.map(|elder| &elder.name));
        if let Some(twin) = def.team.agents.iter().find(|it| elders.contains(&Some(&it.name))) {
            return Err(invalid(format!("two agents are called `{}`", twin.name)));
        }
        let targets = def.team.agents.iter().chain(parent);
        let limit = def.team.max_transfers.or(around.max_transfers);
        Ok(Self {
            targets: targets.map(|agent| (agent.name.clone(), agent.description.clone())).collect(),
            limit: limit.unwrap_or(DEFAULT_MAX_TRANSFERS),
        })
    }

    /// The model's means of transferring, if it has anywhere to go.
    pub(crate) fn tool(&self) -> Result<Option<ToolDef>> {
        if self.targets.is_empty() {
            return Ok(None);
        }
        let description = format!(
            "Hands the conversation to an agent that is better suited to it. The agents:{}",
            listing(self.targets.iter().map(|(name, about)| (&**name, &**about)))
        );
        let names = Vec::from_iter(self.targets.iter().map(|(name, _)| name));
        let name = Schema::new(json!({ "type": "string", "enum": names }))?;
        let arguments = Schema::record([("agent_name", &name, true)]);
        let tool = ToolDef::with_schema(TRANSFER_TOOL, description, arguments, |sent: Json, _| {
            std::future::ready(Ok(json!({ "transferred_to": sent["agent_name"] })))
        });
        let action =
            |result: &Json| Some(Action::Transfer(result["transferred_to"].as_str()?.into()));
        Ok(Some(tool.action(action)))
    }

    pub(crate) fn check(&self, steering: &Steering, desk: &Desk) -> Result<()> {
        let Some(target) = &steering.transfer else { return Ok(()) };
        let names = self.targets.iter().map(|(name, _)| name);
        if !names.clone().any(|name| name == target) {
            let hint = did_you_mean(target, names);
            let message = format!("it cannot hand control to `{target}`{hint}");
            return Err(Error::new(ErrorKind::Branch, message).permanent());
        }
        if desk.transfers >= self.limit {
            let message = format!(
                "control has already changed hands {} times; raise `max_transfers` if the agents need more",
                desk.transfers
            );
            return Err(Error::new(ErrorKind::MaxTransfers, message));
        }
        Ok(())
    }

    /// Puts what the agent asked for on its desk, where the graph's branches read it.
    pub(crate) fn record(&self, mut steering: Steering, desk: &Desk, ctx: &Ctx) -> Result<()> {
        steering.break_loop |= desk.steering.break_loop;
        if steering.transfer.is_some() {
            ctx.update(field!(Desk.transfers).set(desk.transfers + 1))?;
        }
        if steering == desk.steering {
            Ok(())
        } else {
            ctx.update(field!(Desk.steering).set(steering))
        }
    }
}

/// One line for each agent, for a tool's description.
pub(crate) fn listing<'a>(agents: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    agents.flat_map(|(name, about)| ["\n- ", name, ": ", about]).collect()
}

/// A worker, after which control goes back to its supervisor.
fn supervised(worker: Compiled) -> NodeDef<Passed, Turn> {
    let shared = Arc::new(worker.clone());
    let work = move |passed: Passed, ctx: Ctx| {
        let worker = Arc::clone(&shared);
        async move {
            let boss = ctx.state::<Desk>()?;
            let brief = boss.brief_apart(worker.name());
            let desk = Desk { seat: brief.seat, path: brief.path, ..Desk::default() };
            let voice = Voice::of(&ctx, &desk);
            let mut turn = match worker.within(&ctx, passed).await {
                Err(error) if is_for_the_model(&error, &ctx) => {
                    let account = Message::assistant(format!("I failed: {}", error.message()));
                    voice.say(|| AgentEvent::error(error));
                    Turn { said: vec![desk.says(account)], ..desk.turn() }
                }
                other => other?,
            };
            if !turn.steering.exit {
                hand_back(&mut turn, &boss, &desk, &voice);
            }
            Ok(turn)
        }
    };
    node(work).runs(&worker)
}

/// The call and the result that the worker would have made to transfer by itself.
fn hand_back(turn: &mut Turn, boss: &Desk, worker: &Desk, voice: &Voice<'_>) {
    let to = &boss.seat.agent;
    turn.transfers = turn.transfers.max(boss.transfers) + 1;
    let id = format!("transfer_{}", boss.history.len() + boss.said.len() + turn.said.len());
    let call = ToolCall::new(id, TRANSFER_TOOL, json!({ "agent_name": to }).to_string());
    let result = Message::tool_result(&call, json!({ "transferred_to": to }).to_string());
    let action = Action::Transfer(to.clone());
    turn.steering.latch(&action);
    for (message, action) in [(Message::calling([call]), None), (result, Some(action))] {
        voice.say(|| AgentEvent::message(message.clone()).with_action(action));
        turn.said.push(worker.says(message));
    }
}
