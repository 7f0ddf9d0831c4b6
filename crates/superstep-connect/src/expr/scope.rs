//! The variables that an expression sees.

use superstep_core::{Data, Result, Value};
use superstep_graph::{Ctx, START};

use super::json::view;
use super::{Fields, Reads};

/// The variables for one or more evaluations. A value becomes JSON only if an expression reads it.
#[derive(Clone, Default)]
#[must_use]
pub struct Scope<'a> {
    ctx: Option<&'a Ctx>,
    bound: Vec<(&'static str, Value)>,
}

impl<'a> Scope<'a> {
    /// No variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// What a node sees of its run: `state`, `start`, `nodes`, `started_at` and `idempotency_key`,
    /// and whatever the node has noted, such as `tool_results`.
    pub fn of(ctx: &'a Ctx) -> Self {
        Self { ctx: Some(ctx), bound: Vec::new() }
    }

    /// Adds a variable, or hides an earlier one of that name.
    pub fn with(self, name: &'static str, value: impl Data) -> Self {
        self.with_shared(name, Value::new(value))
    }

    /// As [`with`](Self::with), for a value that others hold too.
    pub fn with_shared(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.bound.push((name, value.into()));
        self
    }

    /// The variables that `reads` names, as the engine's root context.
    pub(super) fn variables(&self, reads: &Reads) -> Result<minijinja::Value> {
        let mut variables = Vec::new();
        for name in reads.unknown(&[]) {
            variables.extend(self.variable(name, reads)?.map(|value| (name, value)));
        }
        Ok(minijinja::Value::from_pairs(variables))
    }

    fn variable(&self, name: &str, reads: &Reads) -> Result<Option<minijinja::Value>> {
        let bound = self.bound.iter().rev().find(|(bound, _)| *bound == name);
        let value = match (bound, self.ctx, name) {
            (Some((_, value)), ..) => Some(value.clone()),
            (None, None, _) => None,
            (None, Some(ctx), "nodes") => return outputs(ctx, reads).map(Some),
            (None, Some(ctx), "state") => ctx.local_state()?,
            (None, Some(ctx), "start") => ctx.output_of(START),
            (None, Some(ctx), "idempotency_key") => Some(Value::new(ctx.idempotency_key())),
            (None, Some(ctx), "started_at") => {
                Some(Value::new(jiff::Timestamp::try_from(ctx.started_at())?.to_string()))
            }
            (None, Some(ctx), _) => ctx.noted(name),
        };
        value.map(|value| show(&value, reads, &[name])).transpose()
    }
}

fn outputs(ctx: &Ctx, reads: &Reads) -> Result<minijinja::Value> {
    let wanted = reads.fields("nodes");
    let outputs = match &wanted {
        Fields::All => ctx.outputs().into_iter().filter(|(name, _)| *name != START).collect(),
        Fields::Named(names) => {
            Vec::from_iter(names.iter().filter_map(|name| Some((&**name, ctx.output_of(name)?))))
        }
    };
    let shown =
        outputs.iter().map(|(name, output)| Ok((*name, show(output, reads, &["nodes", name])?)));
    Ok(minijinja::Value::from_pairs(shown.collect::<Result<Vec<_>>>()?))
}

/// JSON is shown in place. Of a struct, only the fields that are read at `path` are converted.
fn show(value: &Value, reads: &Reads, path: &[&str]) -> Result<minijinja::Value> {
    value.json_fields(&|field| reads.touches(path.iter().copied().chain([field]))).map(view)
}
