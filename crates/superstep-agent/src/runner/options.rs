use std::any::Any;
use std::collections::BTreeMap;

use superstep_core::Json;
use superstep_graph::{Call, Resume};

use super::{RunInput, RunOutput};
use crate::desk::SessionValues;

type AgentCall = Call<RunInput, RunOutput>;

/// An option, and the agent that it is for if not all.
pub(super) type RunOption = (Option<String>, Box<dyn Any + Send + Sync>);

/// The settings of one run of an agent. Only session values are stored with it.
#[derive(Default)]
#[must_use]
pub struct RunOptions {
    pub(super) id: Option<String>,
    pub(super) options: Vec<RunOption>,
    pub(super) adjustments: Vec<Box<dyn FnOnce(AgentCall) -> AgentCall + Send>>,
    values: SessionValues,
    designated: BTreeMap<String, SessionValues>,
}

impl RunOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a new run. It gets a random id otherwise.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets a session value for every agent.
    pub fn value(mut self, key: impl Into<String>, value: impl Into<Json>) -> Self {
        self.values.insert(key.into(), value.into());
        self
    }

    /// Sets a session value that only the named agent sees.
    pub fn value_for(
        mut self,
        agent: &str,
        key: impl Into<String>,
        value: impl Into<Json>,
    ) -> Self {
        self.designated.entry(agent.to_owned()).or_default().insert(key.into(), value.into());
        self
    }

    /// Gives an option to every agent that reads its type, those inside agent tools aside.
    /// A chat agent reads [`ChatOptions`](superstep_core::ChatOptions).
    pub fn option<T: Any + Send + Sync>(mut self, option: T) -> Self {
        self.options.push((None, Box::new(option)));
        self
    }

    /// Gives an option to the named agent. If that is a tool, all agents inside it get it too.
    pub fn option_for<T: Any + Send + Sync>(mut self, agent: &str, option: T) -> Self {
        self.options.push((Some(agent.to_owned()), Box::new(option)));
        self
    }

    /// Sets up the underlying graph run, say with callback handlers or breakpoints.
    pub fn call(mut self, adjust: impl FnOnce(AgentCall) -> AgentCall + Send + 'static) -> Self {
        self.adjustments.push(Box::new(adjust));
        self
    }

    pub(super) fn take_values(&mut self) -> (SessionValues, BTreeMap<String, SessionValues>) {
        (std::mem::take(&mut self.values), std::mem::take(&mut self.designated))
    }

    /// Makes `resume` put these options' session values on the desk of every agent at work.
    pub(super) fn override_values(&mut self, resume: Resume) -> Resume {
        let (values, designated) = self.take_values();
        if values.is_empty() && designated.is_empty() {
            return resume;
        }
        resume.modify_state(move |_, state| {
            if state["seat"]["agent"].is_string() {
                for (key, value) in &values {
                    state["changed"][key] = value.clone();
                }
                for (agent, values) in &designated {
                    for (key, value) in values {
                        state["designated"][agent][key] = value.clone();
                    }
                }
            }
            Ok(())
        })
    }
}
