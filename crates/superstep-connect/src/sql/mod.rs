//! The `sql` node, on SQLite.

mod database;
mod run;
mod script;

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Data, Error, ErrorKind, Json, Result};
use superstep_graph::{Effect, NodeDef};

use crate::effect::{Connector, DEFAULT_TIMEOUT, effect_node};
use crate::problem::Problems;
use crate::{Connections, Expr, FieldProblem, Scope};
pub use database::Database;
use run::Request;
use script::Script;

/// What an `sql` node outputs. Rows come from its last statement, as objects keyed by column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SqlResult {
    /// A list of rows.
    #[default]
    Rows,
    /// Exactly one row; any other number is an error and rolls back.
    One,
    /// One row, or null for none.
    Optional,
    /// The number of rows that all the statements wrote.
    Changes,
}

/// The settings of a node that runs one or more statements as one transaction.
///
/// Values reach the SQL only as parameters. `:name` is the input's field of that name, unless
/// [`param`](Self::param) says otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sql {
    connection: String,
    query: Arc<str>,
    params: IndexMap<String, String>,
    result: SqlResult,
    effect: Option<Effect>,
    supplied: Schema,
    timeout: Duration,
}

impl Sql {
    /// Runs `query` on the database named `connection`.
    pub fn new(connection: impl Into<String>, query: impl AsRef<str>) -> Self {
        Self {
            connection: connection.into(),
            query: query.as_ref().into(),
            params: IndexMap::new(),
            result: SqlResult::Rows,
            effect: None,
            supplied: Schema::any(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Gives `:name` the value of an [`Expr`].
    pub fn param(mut self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.params.insert(name.into(), expression.into());
        self
    }

    /// Chooses what the node outputs.
    pub fn result(self, result: SqlResult) -> Self {
        Self { result, ..self }
    }

    /// Says what repeating the query would do, in place of [`default_effect`](Self::default_effect).
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// Limits the transaction, in place of 60 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// What a result must fit when a person supplies it after an unknown outcome.
    pub fn output_schema(self, schema: Schema) -> Self {
        Self { supplied: schema, ..self }
    }

    /// No effect if the query only reads, else [`Effect::Once`].
    pub fn default_effect(&self) -> Effect {
        match Script::read(&self.query) {
            Ok(script) if !script.writes => Effect::None,
            _ => Effect::Once,
        }
    }

    /// The parameters that the query names, without their `:`.
    pub fn parameters(&self) -> Vec<&str> {
        Script::read(&self.query).map(|it| it.parameters.into_iter().collect()).unwrap_or_default()
    }

    /// Every mistake in these settings. The database is not opened, so its names are not checked.
    pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
        self.compile(connections.database(&self.connection)).err().unwrap_or_default().0
    }

    /// The node.
    pub fn node<I: Data, O: Data>(&self, connections: &Connections) -> Result<NodeDef<I, O>> {
        self.build(connections.database(&self.connection))
    }

    /// The node, on a database that is in no `superstep.json`.
    pub fn node_on<I: Data, O: Data>(&self, database: &Database) -> Result<NodeDef<I, O>> {
        self.build(Ok(database.clone()))
    }

    fn build<I: Data, O: Data>(&self, database: Result<Database>) -> Result<NodeDef<I, O>> {
        let effect = self.effect.unwrap_or_else(|| self.default_effect());
        Ok(effect_node(self.compile(database)?, effect, self.supplied.clone()))
    }

    fn compile(&self, database: Result<Database>) -> Result<Call, Problems> {
        let mut problems = Problems::default();
        let database = problems.check("connection", database);
        let Some(script) = problems.check("query", Script::read(&self.query)) else {
            return Err(problems);
        };
        problems.check("query", script.check_syntax());
        for name in self.params.keys().filter(|name| !script.parameters.contains(name.as_str())) {
            let hint = did_you_mean(name, &script.parameters);
            problems.add(format!("params.{name}"), format!("the query has no `:{name}`{hint}"));
        }
        let mut params = Vec::new();
        for &name in &script.parameters {
            let source = self.params.get(name).cloned().unwrap_or_else(|| input_field(name));
            let expr = problems.check(&format!("params.{name}"), Expr::new(&source));
            params.extend(expr.map(|expr| (name.to_owned(), expr)));
        }
        let (query, shape, timeout) = (Arc::clone(&self.query), self.result, self.timeout);
        problems.or(database.map(|database| Call { database, query, params, shape, timeout }))
    }
}

struct Call {
    database: Database,
    query: Arc<str>,
    params: Vec<(String, Expr)>,
    shape: SqlResult,
    timeout: Duration,
}

impl Connector for Call {
    const KIND: &str = "sql";
    type Request = Request;

    async fn send(&self, request: Request, _: &str) -> Result<Json> {
        request.run(self.database.clone(), self.shape, self.timeout).await
    }

    fn render(&self, scope: &Scope) -> Result<Request> {
        let params = self.params.iter().map(|(name, expr)| {
            let value = expr.eval(scope).map_err(|error| error.context(format!("`:{name}`")))?;
            Ok((name.clone(), value))
        });
        Ok(Request { query: Arc::clone(&self.query), params: params.collect::<Result<_>>()? })
    }
}

fn input_field(name: &str) -> String {
    let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(char::is_numeric);
    if is_identifier { format!("input.{name}") } else { format!("input['{name}']") }
}

/// SQLite's own words, without the whole script that rusqlite appends to some.
fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

fn failure(error: rusqlite::Error) -> Error {
    Error::new(ErrorKind::Sql, message(&error))
}
