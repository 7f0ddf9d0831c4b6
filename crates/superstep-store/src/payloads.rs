//! Keeps each large value once, found by its hash.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension};
use superstep_core::{Error, Payload, Result};
use superstep_graph::journal::Event;

/// A shorter value takes less room in its event than a reference and an index entry would.
const INLINE_BYTES: usize = 160;

pub(crate) fn put(connection: &Connection, payload: &Payload) -> Result<i64> {
    let hash = blake3::hash(payload.as_str().as_bytes());
    let hash = &hash.as_bytes()[..20];
    let mut find = connection.prepare_cached("SELECT id FROM payloads WHERE hash = ?")?;
    if let Some(id) = find.query_row([hash], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    let mut insert =
        connection.prepare_cached("INSERT INTO payloads (hash, json) VALUES (?, ?)")?;
    Ok(insert.insert((hash, payload.as_str()))?)
}

pub(crate) fn get(connection: &Connection, id: i64) -> Result<Payload> {
    let mut find = connection.prepare_cached("SELECT json FROM payloads WHERE id = ?")?;
    Payload::from_text(find.query_row([id], |row| row.get(0))?)
}

/// The event's text without its large values, and where those went.
pub(crate) fn split(connection: &Connection, mut event: Event) -> Result<(String, Option<String>)> {
    let mut moved = Vec::new();
    for (position, payload) in event.payloads_mut().into_iter().enumerate() {
        if payload.as_str().len() > INLINE_BYTES {
            moved.push((position, put(connection, payload)?));
            *payload = Payload::null();
        }
    }
    let moved = (!moved.is_empty()).then(|| serde_json::to_string(&moved)).transpose()?;
    Ok((serde_json::to_string(&event)?, moved))
}

/// Undoes [`split`]. Events read together share one copy of each value.
pub(crate) fn rejoin(
    connection: &Connection,
    text: &str,
    moved: Option<&str>,
    loaded: &mut HashMap<i64, Payload>,
) -> Result<Event> {
    let mut event: Event = serde_json::from_str(text)?;
    let Some(moved) = moved else { return Ok(event) };
    let mut payloads = event.payloads_mut();
    for (position, id) in serde_json::from_str::<Vec<(usize, i64)>>(moved)? {
        let slot = payloads.get_mut(position).ok_or_else(|| Error::msg("an entry is damaged"))?;
        **slot = match loaded.get(&id) {
            Some(payload) => payload.clone(),
            None => get(connection, id)?,
        };
        loaded.insert(id, slot.clone());
    }
    Ok(event)
}
