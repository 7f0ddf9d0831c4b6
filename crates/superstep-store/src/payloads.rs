//! Keeps each large value once, found by its hash.
//!
//! A long one is cut where its content says, so values that have long stretches in common share
//! those pieces. That keeps a conversation, which every model call repeats, from being stored again.

use std::collections::HashMap;
use std::sync::Arc;

use fastcdc::v2020::FastCDC;
use rusqlite::{Connection, OptionalExtension};
use superstep_core::{Error, Payload, Result};
use superstep_graph::journal::Event;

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
    let mut find = connection.prepare_cached("SELECT id FROM payloads WHERE hash = ?")?;
    if let Some(id) = find.query_row([hash], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    drop(find);
    let pieces = (text.len() > WHOLE_BYTES).then(|| put_pieces(connection, text)).transpose()?;
    let mut insert =
        connection.prepare_cached("INSERT INTO payloads (hash, text, pieced) VALUES (?, ?, ?)")?;
    Ok(insert.insert((hash, pieces.as_deref().unwrap_or(text), pieces.is_some()))?)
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
            **payloads.get_mut(position).ok_or_else(|| Error::msg("an entry is damaged"))? =
                self.get(id)?;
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
        let mut find =
            self.connection.prepare_cached("SELECT text, pieced FROM payloads WHERE id = ?")?;
        Ok(find.query_row([id], |row| row.try_into())?)
    }
}
