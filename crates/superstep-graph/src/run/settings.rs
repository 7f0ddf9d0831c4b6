use std::any::{Any, TypeId};
use std::sync::Arc;

use superstep_core::{Error, Handler, Json, Result};

use super::{Breakpoints, Control, Replay, Step};
use crate::build::{Plan, PlanNode};
use crate::journal::{Claim, Store, Turn, Watcher};

/// All that a [`Call`](crate::Call) was told.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) store: Option<(Arc<dyn Store>, String)>,
    pub(super) claim: Option<Arc<dyn Claim>>,
    pub(super) definition: Option<Json>,
    pub(super) note: Option<Json>,
    pub(super) streaming: bool,
    pub(super) sync_steps: bool,
    pub(super) max_steps: Option<u32>,
    pub(super) breakpoints: Option<Arc<Breakpoints>>,
    pub(super) confirm_effects: bool,
    pub(super) replay: Option<Arc<Replay>>,
    pub(super) initial_state: Option<Json>,
    pub(super) source: Option<String>,
    pub(super) turn: Option<Turn>,
    pub(super) started_at: Option<u64>,
    pub(super) step: Option<Step>,
    pub(super) control: Option<Control>,
    pub(super) watcher: Option<Watcher>,
    pub(super) handlers: Vec<(Option<String>, Arc<dyn Handler>)>,
    pub(super) options: Vec<CallOption>,
}

#[derive(Clone)]
pub(super) struct CallOption {
    pub(super) path: Option<String>,
    pub(super) value: Arc<dyn Any + Send + Sync>,
    pub(super) type_name: &'static str,
}

impl Settings {
    pub(super) fn stored(&self) -> Result<&(Arc<dyn Store>, String)> {
        let advice = "only a recorded run can be resumed or forked; name it with `record`";
        self.store.as_ref().ok_or_else(|| Error::refused(advice))
    }

    pub(super) fn check_new_id(&self) -> Result<()> {
        match &self.store {
            Some((_, id)) if id.trim().is_empty() => {
                Err(Error::refused("a run id cannot be blank"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check(&self, plan: &Plan) -> Result<()> {
        let find = |path: &String| {
            plan.find(path).ok_or_else(|| {
                let keys = plan.nodes.iter().skip(2).map(|node| &node.key);
                let hint = superstep_core::schema::did_you_mean(path, keys);
                Error::refused(format!("graph `{}` has no node `{path}`{hint}", plan.name))
            })
        };
        let designated = self.handlers.iter().flat_map(|(path, _)| path);
        for path in self.breakpoints.iter().flat_map(|set| set.paths()).chain(designated) {
            find(path)?;
        }
        for CallOption { path, value, type_name } in &self.options {
            if let Some(path) = path
                && !reads_option(find(path)?, (**value).type_id())
            {
                return Err(Error::refused(format!(
                    "node `{path}` takes no option of type {type_name}"
                )));
            }
        }
        match self.max_steps {
            Some(_) if plan.is_dag() => Err(Error::refused("a DAG has no step limit to set")),
            Some(0) => Err(Error::refused("the step limit must be at least 1")),
            _ => Ok(()),
        }
    }
}

fn reads_option(node: &PlanNode, option: TypeId) -> bool {
    let mut inner = node.spec.nested.iter().flat_map(|plan| &plan.nodes);
    node.spec.options.contains(&option) || inner.any(|node| reads_option(node, option))
}
