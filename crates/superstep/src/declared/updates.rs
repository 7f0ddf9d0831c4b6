//! State updates and branch conditions written as expressions.

use superstep_connect::{Expr, Scope};
use superstep_core::schema::Schema;
use superstep_core::{Data, Error, ErrorKind, Json, Result};
use superstep_graph::{Operation, State, Update};

/// A node's `set` and `append`: the expressions that change the state once it has succeeded.
///
/// All of them see the state as it was before any of them, so their order does not matter.
#[derive(Default)]
#[must_use]
pub struct Updates {
    state: Schema,
    writes: Vec<Write>,
}

struct Write {
    operation: Operation,
    field: String,
    value: Expr,
    schema: Schema,
    /// Whether null here means "absent" rather than a value.
    optional: bool,
}

impl Updates {
    /// Updates to a state of any shape.
    pub fn new() -> Self {
        Self::default()
    }

    /// Updates whose values must fit their fields in `state`.
    pub fn on(state: Schema) -> Self {
        Self { state, writes: Vec::new() }
    }

    /// Replaces a field with the value of an expression.
    pub fn set(self, field: &str, expression: &str) -> Result<Self> {
        let schema = self.state.at(field)?;
        self.add(Operation::Set, field, expression, schema)
    }

    /// Adds the value of an expression to a list.
    pub fn append(self, field: &str, expression: &str) -> Result<Self> {
        let schema = self.state.at(field)?.at("0")?;
        self.add(Operation::Append, field, expression, schema)
    }

    /// The handler to give to `Graph::update`.
    pub fn handler<T: Data, S: Data>(
        self,
    ) -> impl Fn(&T, &mut State<'_, S>) -> Result<()> + Send + Sync + 'static {
        move |_, state| {
            let scope = scope_after(state);
            let updates = self.writes.iter().map(|write| write.evaluate(&scope, &self.state));
            updates.collect::<Result<Vec<_>>>()?.into_iter().for_each(|update| state.apply(update));
            Ok(())
        }
    }

    fn add(
        mut self,
        operation: Operation,
        field: &str,
        expression: &str,
        schema: Schema,
    ) -> Result<Self> {
        let optional = operation == Operation::Set
            && self.state.field(field).is_some_and(|field| !field.required);
        self.writes.push(Write {
            operation,
            field: field.to_owned(),
            value: Expr::new(expression)?,
            schema,
            optional,
        });
        Ok(self)
    }
}

impl Write {
    fn evaluate(&self, scope: &Scope<'_>, state: &Schema) -> Result<Update> {
        let in_field = |error: Error| error.context(format!("state field `{}`", self.field));
        let mut value = self.value.eval(scope).map_err(in_field)?;
        if self.optional && value.is_null() {
            match state.field(&self.field).and_then(|field| field.default.clone()) {
                Some(default) => value = default,
                None => return Ok(Update::json(Operation::Remove, &self.field, Json::Null)),
            }
        }
        let value = self
            .schema
            .conform(value)
            .map_err(|mismatch| in_field(Error::new(ErrorKind::Type, mismatch)))?;
        Ok(Update::json(self.operation, &self.field, value))
    }
}

/// A branch's condition, for `Branch::try_when`.
pub fn when<T: Data, S: Data>(
    expression: &str,
) -> Result<impl Fn(&T, &State<'_, S>) -> Result<bool> + Send + Sync + 'static + use<T, S>> {
    let condition = Expr::new(expression)?;
    Ok(move |_: &T, state: &State<'_, S>| condition.test(&scope_after(state)))
}

/// What expressions see once a node has finished. `start` takes no input but the graph's.
fn scope_after<'a, S: Data>(state: &State<'a, S>) -> Scope<'a> {
    let input = state.ctx().noted("input").unwrap_or_else(|| state.value().clone());
    Scope::of(state.ctx()).with_shared("output", state.value().clone()).with_shared("input", input)
}
