//! The graphs of sequences, loops and lanes: one node for each agent, then `answer`.

use std::sync::Arc;

use superstep_core::{Error, ErrorKind, Message, Result};
use superstep_graph::{Ctx, State, field, node, try_map};

use crate::agent::{AgentGraph, Around, Core, add_answer, add_member, invalid};
use crate::desk::{Brief, Desk, Passed, Steering, Turn};
use crate::runner::Voice;
use crate::{Action, AgentDef, AgentEvent};

type Until = Arc<dyn Fn(&Message, &Ctx) -> Result<bool> + Send + Sync>;

/// Agents that run once, and then agents that are repeated.
#[derive(Default)]
pub(crate) struct Stages {
    pub(crate) implementation: &'static str,
    pub(crate) once: Vec<Stage>,
    pub(crate) repeated: Vec<Stage>,
    /// 0 for no limit.
    pub(crate) max_rounds: u32,
    pub(crate) fails_at_limit: bool,
    pub(crate) until: Option<Until>,
    pub(crate) answer_from: Option<String>,
}

/// One agent of [`Stages`], with what is done to its brief and taken from its turn.
pub(crate) struct Stage {
    pub(crate) agent: AgentDef,
    pub(crate) brief: fn(&mut Brief, &Desk),
    pub(crate) absorb: fn(&Turn, &mut State<'_, Desk>),
    /// The session values that it cannot change for the agents after it.
    pub(crate) protected: &'static [&'static str],
}

impl Stage {
    pub(crate) fn of(agent: impl Into<AgentDef>) -> Self {
        Self { agent: agent.into(), brief: |_, _| {}, absorb: |_, _| {}, protected: &[] }
    }
}

pub(super) struct Lanes(pub(super) Vec<AgentDef>);

const FOLLOWED: Around<'static> = Around { parent: None, is_followed: true, max_transfers: None };

fn begin(def: &AgentDef, members: usize) -> Result<AgentGraph> {
    let name = &def.name;
    if members == 0 {
        return Err(invalid(format!("`{name}` has no agents to run")));
    }
    if !def.team.agents.is_empty() || def.reading.rewrite.is_some() || def.reading.drops_transfers {
        let advice = "give that to the agents inside it";
        return Err(invalid(format!("`{name}` takes no team or way of reading history; {advice}")));
    }
    Ok(def.empty_graph(true))
}

fn latch(turn: &Turn, breaks: bool, desk: &mut State<'_, Desk>) {
    let exit = desk.steering.exit || turn.steering.exit;
    let break_loop = desk.steering.break_loop || turn.steering.break_loop || breaks;
    if exit || break_loop {
        desk.set(field!(Desk.steering), Steering { exit, break_loop, transfer: None });
    }
}

impl Core for Stages {
    fn implementation(&self) -> &'static str {
        self.implementation
    }

    fn graph(self: Arc<Self>, def: &AgentDef, _: &Around<'_>) -> Result<AgentGraph> {
        let members = Vec::from_iter(self.once.iter().chain(&self.repeated));
        let mut graph = begin(def, members.len())?;
        if let Some(name) = &self.answer_from
            && !members.iter().any(|stage| stage.agent.name == *name)
        {
            return Err(invalid(format!("`{}` has no agent `{name}` to answer for it", def.name)));
        }
        let mut stops = Vec::new();
        for (index, stage) in members.iter().enumerate() {
            let (member, adjust, take) = (&stage.agent, stage.brief, stage.absorb);
            let repeats = index >= self.once.len();
            let ends_round = repeats && index + 1 == members.len();
            let count = move |brief: &mut Brief, desk: &Desk| {
                brief.seat.round = repeats.then_some(desk.rounds).or(brief.seat.round);
                adjust(brief, desk);
            };
            let (stages, name) = (Arc::clone(&self), member.name.clone());
            let absorb = move |turn: &Turn, desk: &mut State<'_, Desk>| {
                take(turn, desk);
                stages.absorb(&name, ends_round, turn, desk)
            };
            let protected = stage.protected;
            let body = node(member.compile(&FOLLOWED)?).map_output(move |mut turn: Turn, _| {
                turn.changed.retain(|key, _| !protected.contains(&key.as_str()));
                Ok(turn)
            });
            stops.push(add_member(&mut graph, member, body, count, absorb));
        }
        let stages = Arc::clone(&self);
        let answer = add_answer(&mut graph, try_map(move |_, ctx| stages.finish(ctx)));
        graph.edge(graph.start(), stops[0]);
        for (index, stop) in stops.iter().enumerate() {
            let Some(next) = stops.get(index + 1).or(stops.get(self.once.len())) else {
                graph.edge(*stop, answer);
                continue;
            };
            let stages = Arc::clone(&self);
            let goes_on = move |_: &Passed, desk: &State<'_, Desk>| {
                !stages.was_stopped(desk)
                    && (stages.max_rounds == 0 || desk.rounds < stages.max_rounds)
            };
            graph.branch(*stop).when(goes_on, *next).otherwise(answer);
        }
        Ok(graph)
    }
}

impl Stages {
    fn absorb(
        &self,
        member: &str,
        ends_round: bool,
        turn: &Turn,
        desk: &mut State<'_, Desk>,
    ) -> Result<()> {
        let is_done = match self.until.as_ref().zip(turn.answer.as_ref()) {
            Some((until, answer)) if ends_round => until(answer, desk.ctx())?,
            _ => false,
        };
        latch(turn, is_done, desk);
        desk.append(field!(Desk.path), member.to_owned());
        let answers = self.answer_from.as_ref().is_none_or(|name| name == member);
        if turn.answer.is_some() && (answers || turn.steering.exit) {
            desk.set(field!(Desk.answer), turn.answer.clone());
        }
        if ends_round {
            desk.set(field!(Desk.rounds), desk.rounds + 1);
        }
        Ok(())
    }

    fn was_stopped(&self, desk: &Desk) -> bool {
        desk.steering.exit || (desk.steering.break_loop && !self.repeated.is_empty())
    }

    fn finish(&self, ctx: &Ctx) -> Result<Turn> {
        let desk = ctx.state::<Desk>()?;
        let mut turn = desk.turn();
        if self.repeated.is_empty() {
            return Ok(turn);
        }
        if !self.was_stopped(&desk) {
            let rounds = desk.rounds;
            if self.fails_at_limit {
                let message = format!(
                    "it was not done after {rounds} rounds; raise `max_rounds` if it needs more"
                );
                return Err(Error::new(ErrorKind::MaxIterations, message));
            }
            // The path has grown by each agent that ran, but the event is the loop's own.
            let ran = self.once.len() + self.repeated.len() * rounds as usize;
            let path = desk.path[..desk.path.len().saturating_sub(ran)].to_vec();
            let own = Desk { path, seat: desk.seat.clone(), ..Desk::default() };
            Voice::of(ctx, &own).say(|| AgentEvent::action(Action::LimitReached { rounds }));
        }
        turn.steering.break_loop = false;
        Ok(turn)
    }
}

impl Core for Lanes {
    fn implementation(&self) -> &'static str {
        "parallel"
    }

    fn graph(self: Arc<Self>, def: &AgentDef, _: &Around<'_>) -> Result<AgentGraph> {
        let mut graph = begin(def, self.0.len())?;
        let mut lanes = Vec::new();
        for member in &self.0 {
            let name = member.name.clone();
            let absorb = move |turn: &Turn, desk: &mut State<'_, Desk>| {
                latch(turn, false, desk);
                let Some(own) = &turn.answer else { return Ok(()) };
                let earlier = desk.answer.iter().map(|answer| answer.content.clone());
                let all = Vec::from_iter(earlier.chain([format!("{name}: {}", own.content)]));
                desk.set(field!(Desk.answer), Some(Message::assistant(all.join("\n\n"))));
                Ok(())
            };
            lanes.push(add_member(
                &mut graph,
                member,
                node(member.compile(&FOLLOWED)?),
                |_, _| {},
                absorb,
            ));
        }
        // The lanes' turns are on the desk by then, so there is nothing to merge.
        let finish = try_map(|_, ctx| Ok(ctx.state::<Desk>()?.turn()));
        let answer = add_answer(&mut graph, finish.merge_with(|_| Ok(Passed::Results(Vec::new()))));
        for lane in lanes {
            graph.edge(graph.start(), lane).edge(lane, answer);
        }
        Ok(graph)
    }
}
