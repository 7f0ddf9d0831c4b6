//! SQLite would not notice a changed digit in an amount, so a row ends in a checksum of its values.

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, Row, ToSql, params_from_iter};
use superstep_core::{Error, Result};

use crate::trouble::damaged;

/// Part of the stored format.
pub(crate) fn of<'a>(values: impl IntoIterator<Item = ValueRef<'a>>) -> i32 {
    let mut hasher = blake3::Hasher::new();
    for value in values {
        let (kind, number, bytes) = match value {
            ValueRef::Null => (0, 0, &[][..]),
            ValueRef::Integer(number) => (1, number, &[][..]),
            ValueRef::Real(number) => (2, number.to_bits().cast_signed(), &[][..]),
            ValueRef::Text(bytes) => (3, bytes.len() as i64, bytes),
            ValueRef::Blob(bytes) => (4, bytes.len() as i64, bytes),
        };
        hasher.update(&[kind]).update(&number.to_le_bytes()).update(bytes);
    }
    let [a, b, c, d, ..] = *hasher.finalize().as_bytes();
    i32::from_le_bytes([a, b, c, d])
}

/// The checksum that a row's last column should have.
pub(crate) fn expected(row: &Row<'_>) -> i32 {
    of((0..row.as_ref().column_count() - 1).map(|column| row.get_ref_unwrap(column)))
}

/// A query selects the key that it asked for rather than the one found, so that a damaged index
/// cannot pass one row off as another.
pub(crate) fn verify(row: &Row<'_>, what: &str) -> Result<()> {
    let stored = row.get_ref(row.as_ref().column_count() - 1)?;
    match stored == ValueRef::Integer(expected(row).into()) {
        true => Ok(()),
        false => Err(damaged(format!("{what} is not as it was written"))),
    }
}

/// Runs a statement whose parameters are `values` and their checksum. Gives the rows changed.
pub(crate) fn insert(connection: &Connection, sql: &str, values: &[&dyn ToSql]) -> Result<usize> {
    let values = values.iter().map(|value| value.to_sql()).collect::<Result<Vec<_>, _>>()?;
    let plain = values.iter().map(|value| match value {
        ToSqlOutput::Borrowed(value) => Ok(*value),
        ToSqlOutput::Owned(value) => Ok(value.into()),
        _ => Err(Error::msg("only plain values have a checksum")),
    });
    let sum = of(plain.collect::<Result<Vec<_>>>()?).into();
    Ok(connection.prepare_cached(sql)?.execute(params_from_iter(values.iter().chain([&sum])))?)
}
