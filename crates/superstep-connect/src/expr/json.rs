//! JSON as the template engine sees it, and the way back.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectExt, ObjectRepr, ValueKind};
use minijinja::{Error, State, Value};
use superstep_core::Json;
use yoke::Yoke;

use super::environment::invalid;

/// A loop that wraps its own result would otherwise make one that no journal can read back.
const MAX_DEPTH: usize = 100;
/// Bytes of text that cost one unit of fuel, as in minijinja.
const BYTES_PER_FUEL: usize = 64;

/// A list or map inside a shared document. Reading from it copies only the scalars that are read.
#[derive(Clone)]
struct View(Yoke<&'static Json, Arc<Json>>);

/// Shows `json` to the engine without copying it.
pub(super) fn view(json: Arc<Json>) -> Value {
    View(Yoke::attach_to_cart(json, |json| json)).into_value()
}

impl View {
    fn json(&self) -> &Json {
        self.0.get()
    }

    fn into_value(self) -> Value {
        match self.json() {
            Json::Null => Value::from(()),
            Json::Bool(flag) => Value::from(*flag),
            Json::String(text) => Value::from(text.as_str()),
            Json::Number(number) => (number.as_i64().map(Value::from))
                .or_else(|| number.as_u64().map(Value::from))
                .unwrap_or_else(|| {
                    // A struct's `5.0` must act like the `5` that a typed port makes of it.
                    let mut float = Json::Number(number.clone());
                    superstep_core::schema::shorten_whole_numbers(&mut float);
                    float.as_i64().map_or(Value::from(number.as_f64()), Value::from)
                }),
            Json::Array(_) | Json::Object(_) => Value::from_object(self),
        }
    }

    fn child(&self, index: impl serde_json::value::Index) -> Option<Value> {
        let child = self.0.try_map_project_cloned(|json, _| json.get(index).ok_or(()));
        Some(View(child.ok()?).into_value())
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.json())
    }
}

impl Object for View {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.json().is_array() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str() {
            Some(name) => self.child(name),
            None => self.child(key.as_usize()?),
        }
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.child(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match self.json() {
            Json::Array(items) => Enumerator::Seq(items.len()),
            _ => self.mapped_rev_enumerator(|this| {
                let keys = this.json().as_object().into_iter().flat_map(|map| map.keys());
                Box::new(keys.map(|key| Value::from(key.as_str())))
            }),
        }
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        match self.json() {
            Json::Array(items) => Some(items.len()),
            other => other.as_object().map(|map| map.len()),
        }
    }
}

/// The JSON for a result. It costs fuel, because lists can be lazy and repeat a large value.
pub(super) fn to_json(state: &State, value: &Value) -> Result<Json, Error> {
    convert(state, value, 0)
}

/// A value as it reads in text: a string is itself, anything else is JSON.
pub(super) fn to_text(state: &State, value: &Value) -> Result<String, Error> {
    Ok(match to_json(state, value)? {
        Json::String(text) => text,
        other => other.to_string(),
    })
}

/// Refuses an undefined value, naming the expression it came from when the engine knows it.
pub(super) fn require_defined(state: &State, value: &Value) -> Result<(), Error> {
    if !value.is_undefined() {
        return Ok(());
    }
    // The engine's own truth test is the public way to get an error that carries the origin.
    minijinja::filters::bool(state, value)?;
    Err(invalid("an `if` without `else` gave no value"))
}

fn convert(state: &State, value: &Value, depth: usize) -> Result<Json, Error> {
    if let Some(view) = value.downcast_object_ref::<View>() {
        return copy(state, view.json(), depth);
    }
    require_defined(state, value)?;
    charge(state, value.as_str(), depth)?;
    Ok(match value.kind() {
        ValueKind::None => Json::Null,
        ValueKind::Bool => Json::Bool(value.is_true()),
        ValueKind::String => Json::from(value.as_str()),
        ValueKind::Number => number(value)?,
        ValueKind::Seq | ValueKind::Iterable => Json::Array(
            (value.try_iter()?.checked())
                .map(|item| convert(state, &item?, depth + 1))
                .collect::<Result<_, _>>()?,
        ),
        ValueKind::Map => Json::Object(
            (value.try_iter()?.checked())
                .map(|key| {
                    let key = key?;
                    let field = convert(state, &value.get_item(&key)?, depth + 1)?;
                    Ok((to_text(state, &key)?, field))
                })
                .collect::<Result<_, Error>>()?,
        ),
        _ => return Err(invalid(format!("{value} is not a JSON value"))),
    })
}

fn copy(state: &State, json: &Json, depth: usize) -> Result<Json, Error> {
    charge(state, json.as_str(), depth)?;
    Ok(match json {
        Json::Array(items) => Json::Array(
            (items.iter().map(|item| copy(state, item, depth + 1))).collect::<Result<_, _>>()?,
        ),
        Json::Object(fields) => Json::Object(
            (fields.iter())
                .map(|(key, field)| Ok((key.clone(), copy(state, field, depth + 1)?)))
                .collect::<Result<_, Error>>()?,
        ),
        Json::Number(number) if number.is_f64() => number.as_f64().map_or(Ok(Json::Null), float)?,
        scalar => scalar.clone(),
    })
}

fn charge(state: &State, text: Option<&str>, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(invalid(format!("the value nests more than {MAX_DEPTH} deep")));
    }
    state.consume_fuel(1 + (text.map_or(0, str::len) / BYTES_PER_FUEL) as u64)
}

fn number(value: &Value) -> Result<Json, Error> {
    if !value.is_integer() {
        return float(f64::try_from(value.clone())?);
    }
    (i64::try_from(value.clone()).map(Json::from))
        .or_else(|_| u64::try_from(value.clone()).map(Json::from))
        .map_err(|_| invalid(format!("integer overflow: {value} does not fit in 64 bits")))
}

/// A whole float becomes an integer, so it prints without `.0` and fits an integer port.
fn float(number: f64) -> Result<Json, Error> {
    if !number.is_finite() {
        Err(invalid(format!("{number} is not a finite number")))
    } else if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        Ok(Json::from(number as i64))
    } else {
        Ok(Json::from(number))
    }
}
