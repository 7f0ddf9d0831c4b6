//! Compares JSON values down to their leaves.

use serde::Serialize;
use specta::Type;
use superstep_core::{Json, Payload};
use superstep_file::JsonText;

/// A list or a record with more differences than this counts as one.
const MOST_LISTED: usize = 200;

/// One place where two values differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Difference {
    /// The keys and indices that lead there; empty for the whole value.
    pub path: Vec<String>,
    /// What the first value has there; `None` if nothing.
    pub before: Option<JsonText>,
    /// What the second has.
    pub after: Option<JsonText>,
}

/// Where two values differ. The order of keys does not count.
pub(super) fn differences(before: Option<&Json>, after: Option<&Json>) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(before, after, &mut Vec::new(), &mut found);
    found
}

/// As [`differences`], for values that are only parsed if their text differs.
pub(super) fn differ(before: Option<&Payload>, after: Option<&Payload>) -> Vec<Difference> {
    if before == after {
        return Vec::new();
    }
    let [before, after] = [before, after].map(|value| value?.parse::<Json>().ok());
    differences(before.as_ref(), after.as_ref())
}

fn compare(
    before: Option<&Json>,
    after: Option<&Json>,
    path: &mut Vec<String>,
    found: &mut Vec<Difference>,
) {
    if before == after {
        return;
    }
    let keys: Vec<String> = match (before, after) {
        (Some(Json::Object(old)), Some(Json::Object(new))) => {
            new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))).cloned().collect()
        }
        (Some(Json::Array(old)), Some(Json::Array(new))) => {
            let differing = (0..old.len().max(new.len())).filter(|at| old.get(*at) != new.get(*at));
            differing.map(|at| at.to_string()).collect()
        }
        // A form gives `1` back for `1.0`.
        (Some(old), Some(new)) if old.is_f64() != new.is_f64() && old.as_f64() == new.as_f64() => {
            return;
        }
        _ => return found.push(whole(before, after, path)),
    };
    let first = found.len();
    for key in keys {
        let [old, new] = [before, after].map(|value| dig(value?, &[&key]));
        path.push(key);
        compare(old, new, path, found);
        path.pop();
        if found.len() - first > MOST_LISTED {
            found.truncate(first);
            return found.push(whole(before, after, path));
        }
    }
}

fn whole(before: Option<&Json>, after: Option<&Json>, path: &[String]) -> Difference {
    Difference { path: path.to_vec(), before: before.map(Into::into), after: after.map(Into::into) }
}

/// The part of a value that some keys and indices lead to.
pub(super) fn dig<'a>(value: &'a Json, path: &[impl AsRef<str>]) -> Option<&'a Json> {
    path.iter().try_fold(value, |value, key| match value {
        Json::Array(items) => items.get(key.as_ref().parse::<usize>().ok()?),
        value => value.get(key.as_ref()),
    })
}
