//! The one minijinja environment, with the filters and tests that differ from stock Jinja.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use minijinja::value::{Kwargs, Rest, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value, filters};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use superstep_core::read_json_reply;

use super::json::{require_defined, to_json, to_text, view};
use crate::address::percent_encode;

/// Instructions, items and 64-byte runs of text that one evaluation may use.
pub(super) const FUEL: u64 = 10_000_000;
const MAX_RECURSION: usize = 100;
const MAX_INDENT: usize = 16;

// Filters that only `lower` inserts: no identifier can spell these names.
pub(super) const DEFINED: &str = "@defined";
pub(super) const NOT_NULL: &str = "@not_null";
pub(super) const ALL_HAVE: &str = "@all_have";
pub(super) const URL_VALUE: &str = "@url_value";
pub(super) const COMPARE: &str = "@compare";
pub(super) const FORMAT_ARGUMENT: &str = "@format";

/// Marks an empty or null value in a URL, until its place there is known.
pub(super) const NO_VALUE: char = '\0';

pub(super) static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut env = Environment::new();
    env.set_undefined_behavior(UndefinedBehavior::Strict);
    env.set_debug(true); // makes errors name the undefined field in release builds too
    env.set_fuel(Some(FUEL));
    env.set_recursion_limit(MAX_RECURSION);
    env.set_formatter(|out, state, value| Ok(out.write_str(&text(state, value)?)?));
    env.add_global("null", ());
    env.remove_global("debug");

    env.add_filter(DEFINED, |state: &State, value: Value| {
        require_defined(state, &value).map(|()| value)
    });
    env.add_filter(NOT_NULL, |value: Value| match value.is_none() {
        true => Err(invalid("null is not a number; test for it with `is none`")),
        false => Ok(value),
    });
    env.add_filter(ALL_HAVE, |state: &State, list: Value, attribute: &str| {
        pluck(state, &list, attribute).map(|_| list)
    });
    // A typed port reads null as absent, so the two must not test differently.
    env.add_test("none", |value: &Value| value.is_none() || value.is_undefined());
    env.add_filter(COMPARE, compare);
    env.add_filter(FORMAT_ARGUMENT, format_argument);
    env.add_filter("string", |state: &State, value: &Value| {
        text(state, value).map(Cow::into_owned)
    });
    env.add_filter("urlencode", |state: &State, value: &Value| {
        text(state, value).map(|text| percent_encode(&text))
    });
    env.add_filter(URL_VALUE, |state: &State, value: &Value| {
        let encoded = percent_encode(&text(state, value)?);
        let is_nothing = value.is_none() || value.as_str() == Some("");
        Ok::<_, Error>(if is_nothing { format!("{NO_VALUE}{encoded}") } else { encoded })
    });
    env.add_filter("tojson", tojson);
    env.add_filter("fromjson", fromjson);
    env.add_filter("int", int);
    env.add_filter("join", join);
    env.add_filter("sum", sum);

    type Ordering = fn(&State, Value, Kwargs) -> Result<Value, Error>;
    let orderings: [(_, Ordering); 3] =
        [("sort", filters::sort), ("min", filters::min), ("max", filters::max)];
    for (name, filter) in orderings {
        env.add_filter(name, move |state: &State, list: Value, options: Kwargs| {
            let attributes = options.peek::<Option<&str>>("attribute")?;
            for attribute in attributes.unwrap_or_default().split(',') {
                for pair in pluck(state, &list, attribute.trim())?.windows(2) {
                    require_ordered(state, &pair[0], &pair[1])?;
                }
            }
            filter(state, list, options)
        });
    }

    type Relation = fn(&Value, &Value) -> bool;
    let relations: [(&[&str], Relation); 4] = [
        (&["<", "lt", "lessthan"], Value::lt),
        (&["<=", "le"], Value::le),
        (&[">", "gt", "greaterthan"], Value::gt),
        (&[">=", "ge"], Value::ge),
    ];
    for (names, holds) in relations {
        for &name in names {
            env.add_test(name, move |state: &State, a: &Value, b: &Value| {
                require_ordered(state, a, b).map(|()| holds(a, b))
            });
        }
    }
    env
});

pub(super) fn invalid(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

fn text<'v>(state: &State, value: &'v Value) -> Result<Cow<'v, str>, Error> {
    if value.is_undefined() {
        // Fails for a missing field; `'x' if false` is empty text, as in Jinja.
        filters::bool(state, value)?;
        return Ok(Cow::Borrowed(""));
    }
    match value.as_str() {
        Some(text) => Ok(Cow::Borrowed(text)),
        None => to_text(state, value).map(Cow::Owned),
    }
}

fn require_ordered(state: &State, a: &Value, b: &Value) -> Result<(), Error> {
    use ValueKind::{Bool, Iterable, Number, Seq, String};
    require_defined(state, a)?;
    require_defined(state, b)?;
    state.consume_fuel(1)?;
    match (a.kind(), b.kind()) {
        (Number, Number) | (String, String) | (Bool, Bool) => Ok(()),
        (Seq | Iterable, Seq | Iterable) => {
            (a.try_iter()?.zip(b.try_iter()?)).try_for_each(|(a, b)| require_ordered(state, &a, &b))
        }
        (a, b) => Err(invalid(format!("cannot order {} against {}", noun(a), noun(b)))),
    }
}

fn noun(kind: ValueKind) -> &'static str {
    match kind {
        ValueKind::None => "null",
        ValueKind::Bool => "a boolean",
        ValueKind::Number => "a number",
        ValueKind::String => "a string",
        ValueKind::Seq | ValueKind::Iterable => "a list",
        _ => "a map",
    }
}

/// A chain of comparisons, given as `first, operator, operand, operator, operand, …`.
fn compare(state: &mut State, first: Value, rest: Rest<Value>) -> Result<bool, Error> {
    let mut left = first;
    for [operator, right] in rest.as_chunks::<2>().0 {
        require_defined(state, &left)?;
        require_defined(state, right)?;
        let operator = operator.as_str().unwrap_or_default();
        let test = operator.trim_start_matches("not ");
        if state.perform_test(test, &[left, right.clone()])? != (test == operator) {
            return Ok(false);
        }
        left = right.clone();
    }
    Ok(true)
}

/// Numbers stay numbers for `%d` and `%.2f`; the rest is spelled as in any other text.
fn format_argument(state: &State, value: &Value) -> Result<Value, Error> {
    if value.is_number() {
        Ok(view(Arc::new(to_json(state, value)?)))
    } else {
        Ok(Value::from(text(state, value)?))
    }
}

fn tojson(
    state: &State,
    value: &Value,
    indent: Option<usize>,
    options: Kwargs,
) -> Result<String, Error> {
    let indent = indent.or(options.get("indent")?);
    options.assert_all_used()?;
    let json = to_json(state, value)?;
    let Some(width) = indent else {
        return Ok(json.to_string());
    };
    let spaces = vec![b' '; width.min(MAX_INDENT)];
    let mut out = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(&spaces));
    json.serialize(&mut out).map_err(|error| invalid(error.to_string()))?;
    Ok(String::from_utf8_lossy(&out.into_inner()).into_owned())
}

fn fromjson(state: &State, value: &Value) -> Result<Value, Error> {
    require_defined(state, value)?;
    let text = (value.as_str())
        .ok_or_else(|| invalid(format!("fromjson needs text, not {}", noun(value.kind()))))?;
    match read_json_reply(text) {
        Ok(json) => Ok(view(Arc::new(json))),
        Err(error) => Err(invalid(format!("fromjson: {error}"))),
    }
}

/// The stock filter clamps what does not fit and reads NaN as zero.
fn int(
    state: &State,
    value: &Value,
    default: Option<Value>,
    base: Option<u32>,
    options: Kwargs,
) -> Result<Value, Error> {
    let result = filters::int(state, value, default, base, options)?;
    let as_float = match value.as_str() {
        Some(text) => text.parse().ok(),
        None => f64::try_from(value.clone()).ok(),
    };
    if as_float.is_some_and(|number: f64| number.is_nan() || number.abs() >= u64::MAX as f64) {
        return Err(invalid(format!("integer overflow: {value} does not fit in 64 bits")));
    }
    Ok(result)
}

fn join(
    state: &State,
    list: &Value,
    separator: Option<&str>,
    options: Kwargs,
) -> Result<String, Error> {
    let attribute = options.get::<Option<&str>>("attribute")?;
    let separator = separator.or(options.get("d")?).unwrap_or_default();
    options.assert_all_used()?;
    let mut joined = String::new();
    let items = pluck(state, list, attribute.unwrap_or_default())?;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            joined += &to_text(state, &Value::from(separator))?;
        }
        joined += &to_text(state, item)?;
    }
    Ok(joined)
}

/// The stock filter skips missing attributes, so a misspelt one sums to zero.
fn sum(
    state: &State,
    list: &Value,
    attribute: Option<&str>,
    start: Option<Value>,
    options: Kwargs,
) -> Result<Value, Error> {
    let attribute = attribute.or(options.get("attribute")?);
    let start = start.or(options.get("start")?);
    options.assert_all_used()?;
    let terms = pluck(state, list, attribute.unwrap_or_default())?;
    filters::sum(
        state,
        Value::from(terms),
        None,
        start,
        Kwargs::from_iter::<[(&str, Value); 0]>([]),
    )
}

/// Each item's value at a dotted `attribute`, or the item if that is empty. All must be defined.
fn pluck(state: &State, list: &Value, attribute: &str) -> Result<Vec<Value>, Error> {
    require_defined(state, list)?;
    let mut values = Vec::new();
    for (index, item) in list.try_iter()?.checked().enumerate() {
        state.consume_fuel(1)?;
        let mut value = item?;
        for key in attribute.split_terminator('.') {
            value = match key.parse() {
                Ok(position) => value.get_item_by_index(position)?,
                Err(_) => value.get_attr(key)?,
            };
            if value.is_undefined() {
                return Err(invalid(format!("item {index} has no `{attribute}`")));
            }
        }
        require_defined(state, &value)?;
        values.push(value);
    }
    Ok(values)
}
