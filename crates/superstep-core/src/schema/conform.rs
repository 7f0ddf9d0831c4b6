//! Checks a value against a structure and reshapes it in place.

use serde_json::{Map, Value as Json};

use super::{Mismatch, Record, Schema, Type, did_you_mean};

/// A default of a recursive type may call for the same default again, without end.
const DEEPEST_DEFAULT: usize = 16;

/// What to do with a field that the record does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Undeclared {
    Drop,
    Refuse,
}

/// `defaults` counts the defaults that `value` lies inside.
pub(super) fn conform(
    value: &mut Json,
    ty: &Type,
    schema: &Schema,
    undeclared: Undeclared,
    defaults: usize,
) -> Result<(), Mismatch> {
    match (schema.resolve(ty), &mut *value) {
        (Type::Any, _)
        | (Type::Null | Type::Optional(_), Json::Null)
        | (Type::Boolean, Json::Bool(_))
        | (Type::String, Json::String(_)) => Ok(()),
        (Type::Optional(inner), _) => conform(value, inner, schema, undeclared, defaults),
        (shape @ (Type::Integer | Type::Number), Json::Number(_)) => {
            // The struct that a port stands for holds an `i64` or an `f64`.
            const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
            if let Some(large) = value.as_f64().filter(|it| it.abs() >= EXACT)
                && *shape == Type::Number
            {
                *value = large.into();
            }
            shorten_whole_numbers(value);
            if *shape == Type::Integer && !value.is_i64() {
                Err(unexpected(ty, value))
            } else {
                Ok(())
            }
        }
        (Type::Enum(names), Json::String(name)) if names.contains(name) => Ok(()),
        (Type::Enum(names), Json::String(name)) => {
            let hint = did_you_mean(name, names);
            Err(Mismatch::new(format!("{} is not allowed{hint}", describe(value))))
        }
        (Type::List(item), Json::Array(items)) => {
            items.iter_mut().enumerate().try_for_each(|(index, value)| {
                conform(value, item, schema, undeclared, defaults).map_err(|m| m.within(index))
            })
        }
        (Type::Map(item), Json::Object(entries)) => {
            entries.iter_mut().try_for_each(|(key, value)| {
                conform(value, item, schema, undeclared, defaults).map_err(|m| m.within(key))
            })
        }
        (Type::Record(record), Json::Object(entries)) => {
            conform_record(entries, record, schema, undeclared, defaults)
        }
        (Type::Union(union), Json::Object(entries)) => {
            let tag = entries.get(&union.tag);
            if let Some(variant) =
                union.variants.iter().find(|v| tag.is_some_and(|tag| *tag == *v.name))
            {
                return conform(value, &variant.ty, schema, undeclared, defaults);
            }
            let names = union.variants.iter().map(|variant| &variant.name);
            let hint = did_you_mean(tag.and_then(Json::as_str).unwrap_or_default(), names);
            let problem =
                tag.map_or("is missing".into(), |tag| format!("{} is not allowed", describe(tag)));
            Err(Mismatch::new(problem + &hint).within(&union.tag))
        }
        _ => Err(unexpected(ty, value)),
    }
}

fn conform_record(
    entries: &mut Map<String, Json>,
    record: &Record,
    schema: &Schema,
    undeclared: Undeclared,
    defaults: usize,
) -> Result<(), Mismatch> {
    if undeclared == Undeclared::Refuse
        && record.rest.is_none()
        && let Some(key) = entries.keys().find(|key| !record.fields.contains_key(*key))
    {
        return Err(Mismatch::unknown_field(key, record.fields.keys()));
    }
    let mut given = std::mem::replace(entries, Map::with_capacity(record.fields.len()));
    for (name, field) in &record.fields {
        let entry =
            given.get_mut(name).map(Json::take).filter(|value| field.required || !value.is_null());
        let defaults = defaults + usize::from(entry.is_none());
        match entry.or_else(|| field.default.clone()) {
            Some(_) if defaults > DEEPEST_DEFAULT => {
                return Err(Mismatch::new("its default contains itself"));
            }
            Some(mut value) => {
                conform(&mut value, &field.ty, schema, undeclared, defaults)
                    .map_err(|m| m.within(name))?;
                entries.insert(name.clone(), value);
            }
            None if field.required => {
                return Err(
                    Mismatch::new(format!("is missing; expected {}", field.ty)).within(name)
                );
            }
            None => {}
        }
    }
    if let Some(rest) = &record.rest {
        for (key, mut value) in
            given.into_iter().filter(|(key, _)| !record.fields.contains_key(key))
        {
            conform(&mut value, rest, schema, undeclared, defaults).map_err(|m| m.within(&key))?;
            entries.insert(key, value);
        }
    }
    Ok(())
}

pub(super) fn check_defaults(ty: &Type, schema: &Schema) -> Result<(), Mismatch> {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => {
            check_defaults(inner, schema)
        }
        Type::Union(union) => {
            union.variants.iter().try_for_each(|variant| check_defaults(&variant.ty, schema))
        }
        Type::Record(record) => record.fields.iter().try_for_each(|(name, field)| {
            if let Some(mut default) = field.default.clone() {
                let checked = conform(&mut default, &field.ty, schema, Undeclared::Refuse, 0);
                checked.map_err(|m| m.within("default").within(name))?;
            }
            check_defaults(&field.ty, schema).map_err(|m| m.within(name))
        }),
        _ => Ok(()),
    }
}

/// Writes `5.0` as `5` throughout. They are one JSON number, and one spelling makes results comparable.
pub fn shorten_whole_numbers(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(shorten_whole_numbers),
        Json::Object(entries) => entries.values_mut().for_each(shorten_whole_numbers),
        _ => {
            if let Some(whole) = value.as_f64().filter(|_| value.is_f64()).and_then(whole_number) {
                *value = whole.into();
            }
        }
    }
}

fn whole_number(float: f64) -> Option<i64> {
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    (float.fract() == 0.0 && float.abs() <= LARGEST_EXACT).then_some(float as i64)
}

fn unexpected(ty: &Type, value: &Json) -> Mismatch {
    Mismatch::new(format!("expected {ty}, got {}", describe(value)))
}

/// A value in a few words, however large it is.
pub(super) fn describe(value: &Json) -> String {
    const MOST_SHOWN: usize = 40;
    match value {
        Json::Array(_) => "a list".into(),
        Json::Object(_) => "an object".into(),
        Json::String(text) => match text.char_indices().nth(MOST_SHOWN) {
            Some((end, _)) => format!("{:?}…", &text[..end]),
            None => format!("{text:?}"),
        },
        scalar => scalar.to_string(),
    }
}
