use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Deserialize;

use crate::{AgenticMessage, Data, Error, ErrorKind, Json, Message, Result, Value};

type Concat<T> = Arc<dyn Fn(Vec<T>) -> Result<T> + Send + Sync>;

static REGISTERED: RwLock<BTreeMap<TypeId, Box<dyn Any + Send + Sync>>> =
    RwLock::new(BTreeMap::new());

/// Sets how chunks of `T` are joined, in place of the rules of [`concat()`], for the whole process.
pub fn register_concat<T: Data>(join: impl Fn(Vec<T>) -> Result<T> + Send + Sync + 'static) {
    let join: Concat<T> = Arc::new(join);
    REGISTERED.write().insert(TypeId::of::<T>(), Box::new(join));
}

/// Joins a stream's chunks into one value.
///
/// One chunk is returned unchanged. Strings join, and none gives `""`. Numbers and booleans keep
/// the last. Maps and records join field by field, messages by [`Message::concat`], and lists of
/// messages by position. Any other list may come in one chunk only.
pub fn concat<T: Data>(mut chunks: Vec<T>) -> Result<T> {
    if chunks.len() == 1 {
        return Ok(chunks.swap_remove(0));
    }
    let registered = REGISTERED
        .read()
        .get(&TypeId::of::<T>())
        .and_then(|join| join.downcast_ref::<Concat<T>>().cloned());
    if let Some(join) = registered {
        return join(chunks);
    }
    let any: &mut dyn Any = &mut chunks;
    if let Some(texts) = any.downcast_mut::<Vec<String>>() {
        return Value::new(texts.concat()).take();
    }
    if let Some(messages) = any.downcast_mut::<Vec<Message>>() {
        return Value::new(Message::concat(std::mem::take(messages))?).take();
    }
    if let Some(messages) = any.downcast_mut::<Vec<Option<Message>>>() {
        let whole = std::mem::take(messages).into_iter().collect::<Option<_>>();
        let null = || Error::new(ErrorKind::Merge, "a chunk of a message is null");
        return Value::new(Some(Message::concat(whole.ok_or_else(null)?)?)).take();
    }
    if chunks.is_empty() {
        return Err(empty_stream());
    }
    let chunks = chunks.into_iter().map(|chunk| Value::new(chunk).take());
    Value::new(join_json(chunks.collect::<Result<_>>()?)?).take()
}

pub(crate) fn empty_stream() -> Error {
    Error::new(ErrorKind::Merge, "the stream ended without a chunk")
}

pub(crate) fn join_json(mut chunks: Vec<Json>) -> Result<Json> {
    chunks.retain(|chunk| !chunk.is_null());
    if chunks.len() < 2 {
        return Ok(chunks.pop().unwrap_or_default());
    }
    let kind = std::mem::discriminant(&chunks[0]);
    if chunks.iter().any(|chunk| std::mem::discriminant(chunk) != kind) {
        return Err(Error::new(ErrorKind::Merge, "chunks of different types cannot be joined"));
    }
    match &chunks[0] {
        Json::String(_) => Ok(chunks.iter().filter_map(Json::as_str).collect::<String>().into()),
        Json::Array(_) => join_lists(chunks),
        Json::Object(_) if chunks.iter().all(is_message) => {
            let messages = chunks.iter().map(Message::deserialize);
            Value::new(Message::concat(messages.collect::<Result<_, _>>()?)?).take()
        }
        Json::Object(_) if chunks.iter().all(is_agentic) => {
            let messages = chunks.iter().map(AgenticMessage::deserialize);
            Value::new(AgenticMessage::concat(messages.collect::<Result<_, _>>()?)?).take()
        }
        Json::Object(_) => {
            let maps = chunks.into_iter().filter_map(|chunk| match chunk {
                Json::Object(map) => Some(map),
                _ => None,
            });
            join_maps(maps).map(Json::Object)
        }
        _ => Ok(chunks.pop().unwrap_or_default()),
    }
}

pub(crate) fn join_maps(
    maps: impl IntoIterator<Item = serde_json::Map<String, Json>>,
) -> Result<serde_json::Map<String, Json>> {
    let mut fields = indexmap::IndexMap::<String, Vec<Json>>::new();
    for (key, value) in maps.into_iter().flatten() {
        fields.entry(key).or_default().push(value);
    }
    let joined = fields.into_iter().map(|(key, values)| match join_json(values) {
        Ok(value) => Ok((key, value)),
        Err(error) => Err(error.context(format!("field `{key}`"))),
    });
    joined.collect()
}

fn join_lists(chunks: Vec<Json>) -> Result<Json> {
    let mut lists: Vec<Vec<Json>> = chunks
        .into_iter()
        .filter_map(|chunk| match chunk {
            Json::Array(list) if !list.is_empty() => Some(list),
            _ => None,
        })
        .collect();
    if lists.len() < 2 {
        return Ok(lists.pop().unwrap_or_default().into());
    }
    if !lists.iter().flatten().all(|slot| slot.is_null() || is_message(slot) || is_agentic(slot)) {
        let advice = "a list came in several chunks; register a function that joins them";
        return Err(Error::new(ErrorKind::Merge, advice));
    }
    let length = lists[0].len();
    if lists.iter().any(|list| list.len() != length) {
        return Err(Error::new(ErrorKind::Merge, "message lists of different lengths"));
    }
    (0..length).map(|i| join_json(lists.iter_mut().map(|list| list[i].take()).collect())).collect()
}

/// A message keeps its own rules inside a map or record, where its Rust type is no longer known.
fn is_message(chunk: &Json) -> bool {
    chunk["role"].is_string()
        && chunk["content"].is_string()
        && chunk["tool_calls"].is_array()
        && Message::deserialize(chunk).is_ok()
}

fn is_agentic(chunk: &Json) -> bool {
    chunk["role"].is_string()
        && chunk["blocks"].is_array()
        && AgenticMessage::deserialize(chunk).is_ok()
}
