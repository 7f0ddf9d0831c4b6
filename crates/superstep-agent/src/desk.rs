//! What every agent's graph takes, keeps and gives.
//!
//! An agent is given a [`Brief`], works at its own [`Desk`], and gives back a [`Turn`] holding only
//! what it added. So agents share nothing, and lanes that run side by side cannot race.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use superstep_core::{Json, Message, ToolInfo};

use crate::chat::Prepared;
use crate::{Action, Said};

/// Values that the agents of one run leave for each other, by key.
pub type SessionValues = serde_json::Map<String, Json>;

/// What moves along the edges of an agent's graph.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Passed {
    Results(Vec<Message>),
    Reply(Box<Message>),
    Brief(Box<Brief>),
    Turn(Box<Turn>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Brief {
    /// What the run began with.
    pub(crate) messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) history: Vec<Said>,
    /// Set by whoever writes the instruction in the agent's place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) instruction: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) values: SessionValues,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) designated: BTreeMap<String, SessionValues>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) path: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) transfers: u32,
    pub(crate) seat: Seat,
}

/// Who an agent is, and what is around it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Seat {
    pub(crate) agent: String,
    /// The agents, outermost first, that were called as tools on the way here.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tools: Vec<String>,
    /// Whether its events reach the caller.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) heard: bool,
    /// Whether it is the root agent, or got control from that by transfers.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) leads: bool,
    /// The round of the innermost loop around it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) round: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) said: Vec<Said>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) answer: Option<Message>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) changed: SessionValues,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tool_results: BTreeMap<String, Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) steering: Steering,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) path: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) transfers: u32,
}

/// The actions so far. They are latched, so a later event cannot void one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Steering {
    pub(crate) exit: bool,
    pub(crate) break_loop: bool,
    pub(crate) transfer: Option<String>,
}

/// The state of an agent's graph.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Desk {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) instruction: Option<String>,
    /// The conversation as this agent's model sees it.
    pub(crate) messages: Vec<Message>,
    pub(crate) iterations: u32,
    pub(crate) tool_results: BTreeMap<String, Json>,
    /// The tools that the model is told of, once a handler has changed them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) offered: Option<Vec<ToolInfo>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) offloaded: BTreeMap<String, String>,
    /// The session values that it was given.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) values: SessionValues,
    /// The session values set since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) changed: SessionValues,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) designated: BTreeMap<String, SessionValues>,
    /// The brief's `messages`, kept only to brief other agents.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) opening: Vec<Message>,
    /// The brief's `history`, likewise.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) history: Vec<Said>,
    /// What it and the agents inside it have added to that.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) said: Vec<Said>,
    /// Set once nothing is left for its model to do.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) answer: Option<Message>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) steering: Steering,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) path: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) transfers: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) rounds: u32,
    pub(crate) seat: Seat,
    /// Tools cannot be stored, so handlers choose them afresh on a resume.
    #[serde(skip)]
    pub(crate) prepared: Arc<Mutex<Option<Arc<Prepared>>>>,
}

impl Desk {
    /// The session values that this agent sees.
    pub(crate) fn visible_values(&self) -> SessionValues {
        let mut values = self.values.clone();
        values.extend(self.designated.get(&self.seat.agent).cloned().unwrap_or_default());
        values.extend(self.changed.clone());
        values
    }

    pub(crate) fn value(&self, key: &str) -> Option<&Json> {
        let designated = self.designated.get(&self.seat.agent);
        [Some(&self.changed), designated, Some(&self.values)]
            .into_iter()
            .find_map(|values| values?.get(key))
    }

    /// A brief that shares this run's session values and nothing of its conversation.
    pub(crate) fn brief_apart(&self, agent: &str) -> Brief {
        let mut values = self.values.clone();
        values.extend(self.changed.clone());
        Brief {
            values,
            designated: self.designated.clone(),
            path: [&self.path[..], &[agent.to_owned()]].concat(),
            seat: Seat { agent: agent.to_owned(), leads: false, ..self.seat.clone() },
            ..Brief::default()
        }
    }

    /// A brief for an agent that carries on this one's conversation.
    pub(crate) fn brief_for(&self, agent: &str) -> Brief {
        Brief {
            messages: self.opening.clone(),
            history: [&self.history[..], &self.said].concat(),
            ..self.brief_apart(agent)
        }
    }

    pub(crate) fn turn(&self) -> Turn {
        Turn {
            said: self.said.clone(),
            answer: self.answer.clone(),
            changed: self.changed.clone(),
            tool_results: self.tool_results.clone(),
            steering: self.steering.clone(),
            path: self.path.clone(),
            transfers: self.transfers,
        }
    }

    pub(crate) fn says(&self, message: Message) -> Said {
        Said { agent: self.seat.agent.clone(), message }
    }
}

impl Steering {
    pub(crate) fn latch(&mut self, action: &Action) {
        match action {
            Action::Exit => self.exit = true,
            Action::BreakLoop { .. } => self.break_loop = true,
            Action::Transfer(agent) => self.transfer = Some(agent.clone()),
            Action::LimitReached { .. } | Action::Interrupted(_) | Action::Custom(_) => {}
        }
        self.transfer.take_if(|_| self.exit);
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
