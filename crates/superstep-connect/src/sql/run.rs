//! Running a script as one transaction.

use std::sync::{Arc, Weak};
use std::time::Duration;

use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{Connection, ErrorCode, Statement, TransactionBehavior};
use serde::{Deserialize, Serialize};
use serde_json::Map;
use superstep_core::{Error, ErrorKind, Json, Result};

use super::script::Script;
use super::{Database, SqlResult, failure};

const MAX_RESULT_BYTES: usize = 256 << 20;
/// Roughly what a cell costs in memory beyond its name and text.
const CELL_BYTES: usize = 100;
const STEPS_BETWEEN_CHECKS: i32 = 10_000;

/// A script and its values, as the ledger stores them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) query: Arc<str>,
    pub(super) params: Map<String, Json>,
}

impl Request {
    pub(super) async fn run(
        self,
        database: Database,
        shape: SqlResult,
        limit: Duration,
    ) -> Result<Json> {
        // Dropped with this future, which stops the query and so rolls it back.
        let waiting = Arc::new(());
        let waiter = Arc::downgrade(&waiting);
        let work = tokio::task::spawn_blocking(move || self.transact(&database, shape, waiter));
        let timed_out =
            |_| Error::new(ErrorKind::Timeout, format!("the query did not end within {limit:?}"));
        tokio::time::timeout(limit, work).await.map_err(timed_out)??
    }

    fn transact(&self, database: &Database, shape: SqlResult, waiter: Weak<()>) -> Result<Json> {
        let mut connection = database.connect().map_err(Error::definite)?;
        // Until the commit, any failure rolls everything back.
        let (transaction, output) =
            self.stage(&mut connection, shape, waiter).map_err(Error::definite)?;
        transaction.commit().map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::ConstraintViolation) => {
                failure(error).definite()
            }
            _ => failure(error),
        })?;
        Ok(output)
    }

    fn stage<'c>(
        &self,
        connection: &'c mut Connection,
        shape: SqlResult,
        waiter: Weak<()>,
    ) -> Result<(rusqlite::Transaction<'c>, Json)> {
        let script = Script::read(&self.query).map_err(refuse)?;
        let abandoned = move || waiter.strong_count() == 0;
        connection
            .progress_handler(STEPS_BETWEEN_CHECKS, Some(abandoned.clone()))
            .map_err(failure)?;
        connection.pragma_update(None, "query_only", !script.writes).map_err(failure)?;
        // A writer locks first, so what it reads stays true until it commits.
        let behavior = if script.writes {
            TransactionBehavior::Immediate
        } else {
            TransactionBehavior::Deferred
        };
        let transaction = connection.transaction_with_behavior(behavior).map_err(failure)?;
        let mut rows = Vec::new();
        for statement in script.statements {
            let mut statement = transaction.prepare(statement).map_err(failure)?;
            self.bind(&mut statement)?;
            rows = fetch(&mut statement)?;
        }
        let output = match (shape, rows.len()) {
            (SqlResult::Rows, _) => Json::Array(rows),
            (SqlResult::Changes, _) => transaction.total_changes().into(),
            (SqlResult::One, 1) | (SqlResult::Optional, 0 | 1) => rows.pop().unwrap_or_default(),
            (SqlResult::One, 0) => {
                return Err(refuse(
                    "the query found no row; `\"result\": \"optional\"` allows that",
                ));
            }
            (_, count) => return Err(refuse(format!("the query found {count} rows, not one"))),
        };
        if abandoned() {
            return Err(refuse("nobody is waiting for the result"));
        }
        Ok((transaction, output))
    }

    fn bind(&self, statement: &mut Statement) -> Result<()> {
        for index in 1..=statement.parameter_count() {
            let name = statement.parameter_name(index).unwrap_or("?");
            let value = name.get(1..).and_then(|name| self.params.get(name));
            let value =
                value.ok_or_else(|| refuse(format!("the parameter `{name}` has no value")))?;
            let value = to_sql(value)
                .ok_or_else(|| refuse(format!("`{name}` is {value}, too large for SQLite")))?;
            statement.raw_bind_parameter(index, value).map_err(failure)?;
        }
        Ok(())
    }
}

fn to_sql(value: &Json) -> Option<SqlValue> {
    Some(match value {
        Json::Null => SqlValue::Null,
        Json::Bool(flag) => SqlValue::from(*flag),
        Json::Number(number) if number.is_f64() => SqlValue::Real(number.as_f64()?),
        Json::Number(number) => SqlValue::Integer(number.as_i64()?),
        Json::String(text) => SqlValue::Text(text.clone()),
        Json::Array(_) | Json::Object(_) => SqlValue::Text(value.to_string()),
    })
}

struct Column {
    name: String,
    is_boolean: bool,
}

fn fetch(statement: &mut Statement) -> Result<Vec<Json>> {
    let mut columns: Vec<Column> = Vec::new();
    for column in statement.columns() {
        let name = column.name().to_owned();
        if columns.iter().any(|earlier| earlier.name == name) {
            return Err(refuse(format!("two columns are named `{name}`: rename one with AS")));
        }
        let is_boolean =
            column.decl_type().is_some_and(|it| it.to_ascii_uppercase().starts_with("BOOL"));
        columns.push(Column { name, is_boolean });
    }
    let (mut cursor, mut rows, mut size) = (statement.raw_query(), Vec::new(), 0);
    while let Some(row) = cursor.next().map_err(failure)? {
        let mut fields = Map::with_capacity(columns.len());
        for (index, column) in columns.iter().enumerate() {
            let cell = column.read(row.get_ref(index).map_err(failure)?)?;
            size += CELL_BYTES + column.name.len() + cell.as_str().map_or(0, str::len);
            fields.insert(column.name.clone(), cell);
        }
        if size > MAX_RESULT_BYTES {
            return Err(refuse(format!(
                "the result is larger than {} MiB: add a LIMIT",
                MAX_RESULT_BYTES >> 20
            )));
        }
        rows.push(Json::Object(fields));
    }
    Ok(rows)
}

impl Column {
    fn read(&self, cell: ValueRef) -> Result<Json> {
        let not_json = |what| refuse(format!("the column `{}` holds {what}", self.name));
        Ok(match cell {
            ValueRef::Null => Json::Null,
            ValueRef::Integer(number) if self.is_boolean => Json::Bool(number != 0),
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) if number.is_finite() => number.into(),
            ValueRef::Real(_) => return Err(not_json("an infinite number")),
            ValueRef::Text(_) => {
                cell.as_str().map_err(|_| not_json("text that is not UTF-8"))?.into()
            }
            ValueRef::Blob(_) => return Err(not_json("a BLOB: select it with hex()")),
        })
    }
}

fn refuse(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Sql, message)
}
