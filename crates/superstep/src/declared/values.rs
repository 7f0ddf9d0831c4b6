//! What expressions do with values, for Rust code that must do the same.

use serde::Serialize;
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};

/// The error for using a value that is absent, or a field of one that is null.
pub fn missing(what: &str) -> Error {
    Error::new(ErrorKind::Expression, format!("`{what}` is undefined"))
}

/// A value as JSON, with whole numbers written as integers.
pub fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<Json> {
    fn tidy(json: &mut Json) -> Result<()> {
        match json {
            Json::Array(items) => items.iter_mut().try_for_each(tidy),
            Json::Object(fields) => fields.values_mut().try_for_each(tidy),
            Json::Number(number) if number.is_f64() => {
                number_json(number.as_f64().unwrap_or_default()).map(|tidied| *json = tidied)
            }
            _ => Ok(()),
        }
    }
    let mut json = serde_json::to_value(value)?;
    tidy(&mut json).map(|()| json)
}

/// A value of any type as a `T`. A whole float counts as an integer.
pub fn from_json<T: Data>(value: &Json) -> Result<T> {
    Value::new(to_json(value)?).take()
}

/// A value as it reads in text: a string is itself, and anything else is JSON.
pub fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    Ok(match to_json(value)? {
        Json::String(text) => text,
        other => other.to_string(),
    })
}

/// Whether a value counts as true: all do but `false`, null, zero and what is empty.
pub fn is_truthy(value: &Json) -> bool {
    match value {
        Json::Null => false,
        Json::Bool(flag) => *flag,
        Json::Number(number) => number.as_f64() != Some(0.0),
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(fields) => !fields.is_empty(),
    }
}

pub(super) fn number_json(float: f64) -> Result<Json> {
    match float.fract() {
        0.0 if float.abs() < i64::MAX as f64 => Ok((float as i64).into()),
        _ if float.is_finite() => Ok(float.into()),
        _ => Err(Error::new(ErrorKind::Expression, format!("{float} is not a finite number"))),
    }
}
