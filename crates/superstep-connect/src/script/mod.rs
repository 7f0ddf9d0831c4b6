//! The `script` node: JavaScript on QuickJS.

mod engine;
mod values;

use std::sync::Arc;
use std::time::Duration;

use superstep_core::{Data, Json, Result, Value};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef};

use crate::FieldProblem;
use crate::problem::Problems;

/// The settings of a node that runs JavaScript.
///
/// The code is the body of a function of `input` and `state`. Each run gets an engine of its own,
/// which has no files, network, timers or modules. Integers beyond 2^53 are `BigInt`s.
///
/// ```
/// # use superstep_connect::Script;
/// let total = Script::new("return input.reduce((sum, cents) => sum + cents, 0)")
///     .node::<Vec<i64>, i64>()?;
/// # Ok::<(), superstep_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Script {
    code: Arc<str>,
    timeout: Duration,
    memory_mb: u32,
}

impl Script {
    /// Runs `code`, which must `return` the node's output.
    pub fn new(code: impl AsRef<str>) -> Self {
        Self { code: code.as_ref().into(), timeout: Duration::from_secs(5), memory_mb: 64 }
    }

    /// Limits its time, in place of 5 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Limits its memory, input included, in place of 64 MiB.
    pub fn memory_mb(self, memory_mb: u32) -> Self {
        Self { memory_mb, ..self }
    }

    /// Every mistake in these settings. The code is compiled, and none of it runs.
    pub fn problems(&self) -> Vec<FieldProblem> {
        self.check().err().unwrap_or_default().0
    }

    /// The node.
    pub fn node<I: Data, O: Data>(&self) -> Result<NodeDef<I, O>> {
        self.check()?;
        let (script, reads_state) = (self.clone(), self.code.contains("state"));
        let run = move |input: Arc<I>, ctx: Ctx| {
            let script = script.clone();
            async move {
                let state = if reads_state { ctx.local_state()? } else { None };
                let state = state.unwrap_or_else(|| Value::new(Json::Null));
                Value::new(script.run(input.into(), state).await?).take()
            }
        };
        Ok(Modes::new().invoke_shared(run).into_node().implementation("script"))
    }

    fn check(&self) -> Result<(), Problems> {
        let mut problems = Problems::default();
        if self.memory_mb == 0 {
            problems.add("memory_mb", "it must be at least 1");
        }
        problems.check("code", Self::new(&self.code).check_syntax());
        problems.or(Some(()))
    }
}
