//! Keeps each large value once, found by its hash.
//!
//! A long one is cut where its content says, so values that have long stretches in common share
//! those pieces. That keeps a conversation, which every model call repeats, from being stored again.

use std::collections::HashMap;
use std::sync::Arc;

use fastcdc::v2020::FastCDC;
use rusqlite::Connection;
use superstep_core::{Payload, Result};
use superstep_graph::journal::Event;

use crate::checksum;
use crate::read::all;
use crate::trouble::damaged;

/// A shorter value takes less room in its event than a reference and an index entry would.
const INLINE_BYTES: usize = 160;
/// A longer value is cut up. No piece is this long, so a piece is never taken for one.
const WHOLE_BYTES: usize = 4096;
/// The least, usual and greatest size of a piece.
const PIECE_BYTES: [usize; 3] = [512, 1024, 4000];

pub(crate) fn put(connection: &Connection, payload: &Payload) -> Result<i64> {
    put_text(connection, &payload.start(usize::MAX))
}

fn put_text(connection: &Connection, text: &str) -> Result<i64> {
    let hash = blake3::hash(text.as_bytes());
    let hash = &hash.as_bytes()[..20];
    // A new run must not build on a damaged value, so the one found is checked.
    let sql = "SELECT id, ?1, text, pieced, checksum FROM payloads WHERE hash = ?1";
    let mut found = all(connection, sql, [hash], |row| {
        checksum::verify(row, "a value")?;
        Ok(row.get(0)?)
    })?;
    if let Some(id) = found.pop() {
        return Ok(id);
    }
    let pieces = (text.len() > WHOLE_BYTES).then(|| put_pieces(connection, text)).transpose()?;
    let mut next = connection.prepare_cached("SELECT coalesce(max(id), 0) + 1 FROM payloads")?;
    let id: i64 = next.query_row([], |row| row.get(0))?;
    let (text, sql) =
        (pieces.as_deref().unwrap_or(text), "INSERT INTO payloads VALUES (?, ?, ?, ?, ?)");
    checksum::insert(connection, sql, &[&id, &hash, &text, &pieces.is_some()])?;
    Ok(id)
}

fn put_pieces(connection: &Connection, text: &str) -> Result<String> {
    let [least, usual, most] = PIECE_BYTES;
    let pieces = FastCDC::new(text.as_bytes(), least, usual, most).map(|piece| {
        let [from, to] =
            [piece.offset, piece.offset + piece.length].map(|at| text.floor_char_boundary(at));
        put_text(connection, &text[from..to])
    });
    Ok(serde_json::to_string(&pieces.collect::<Result<Vec<_>>>()?)?)
}

/// The event's text without its large values, and where those went.
pub(crate) fn split(connection: &Connection, mut event: Event) -> Result<(String, Option<String>)> {
    let mut moved = Vec::new();
    for (position, payload) in event.payloads_mut().into_iter().enumerate() {
        if payload.size() > INLINE_BYTES {
            moved.push((position, put(connection, payload)?));
            *payload = Payload::null();
        }
    }
    let moved = (!moved.is_empty()).then(|| serde_json::to_string(&moved)).transpose()?;
    Ok((serde_json::to_string(&event)?, moved))
}

/// Reads values. Those read through one loader share one copy of each value and piece.
pub(crate) struct Loader<'a> {
    connection: &'a Connection,
    values: HashMap<i64, Payload>,
    pieces: HashMap<i64, Arc<str>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(connection: &'a Connection) -> Self {
        Self { connection, values: HashMap::new(), pieces: HashMap::new() }
    }

    pub(crate) fn get(&mut self, id: i64) -> Result<Payload> {
        if let Some(payload) = self.values.get(&id) {
            return Ok(payload.clone());
        }
        let payload = match self.row(id)? {
            (text, false) => Payload::from_text(text)?,
            (list, true) => {
                let ids: Vec<i64> = serde_json::from_str(&list)?;
                Payload::from_pieces(
                    ids.into_iter().map(|id| self.piece(id)).collect::<Result<_>>()?,
                )
            }
        };
        self.values.insert(id, payload.clone());
        Ok(payload)
    }

    /// Undoes [`split`].
    pub(crate) fn rejoin(&mut self, text: &str, moved: Option<&str>) -> Result<Event> {
        let mut event: Event = serde_json::from_str(text)?;
        let Some(moved) = moved else { return Ok(event) };
        let mut payloads = event.payloads_mut();
        for (position, id) in serde_json::from_str::<Vec<(usize, i64)>>(moved)? {
            **payloads
                .get_mut(position)
                .ok_or_else(|| damaged("an entry has too many values"))? = self.get(id)?;
        }
        Ok(event)
    }

    fn piece(&mut self, id: i64) -> Result<Arc<str>> {
        if let Some(piece) = self.pieces.get(&id) {
            return Ok(Arc::clone(piece));
        }
        let piece: Arc<str> = self.row(id)?.0.into();
        self.pieces.insert(id, Arc::clone(&piece));
        Ok(piece)
    }

    fn row(&self, id: i64) -> Result<(String, bool)> {
        let sql = "SELECT ?1, hash, text, pieced, checksum FROM payloads WHERE id = ?1";
        let mut found = all(self.connection, sql, [id], |row| {
            checksum::verify(row, "a value")?;
            Ok((row.get(2)?, row.get(3)?))
        })?;
        found.pop().ok_or_else(|| damaged("a value is missing"))
    }
}
