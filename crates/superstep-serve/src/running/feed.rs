//! The chunks that a run has streamed, which no journal keeps.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;

use superstep_core::{Address, Value};
use superstep_graph::Live;

/// A reader that is further behind than this misses chunks, though never an entry.
const KEPT_CHUNKS: usize = 65_536;

/// An event's id: an entry is `SEQ`, and the chunks after it are `SEQ.1`, `SEQ.2` and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub seq: u64,
    pub chunk: u64,
}

#[derive(Clone)]
pub(crate) struct Chunk {
    pub position: Position,
    pub address: Address,
    pub value: Value,
}

#[derive(Default)]
pub(crate) struct Feed {
    /// The last thing that the run did. The store has its entry moments later.
    pub last: Position,
    pub is_running: bool,
    chunks: VecDeque<Chunk>,
}

impl Feed {
    pub(super) fn hear(&mut self, live: Live<'_>) {
        match live {
            Live::Entry(entry) => self.last = Position::of_entry(entry.seq),
            Live::Chunk { address, chunk } => {
                self.last.chunk += 1;
                if self.chunks.len() == KEPT_CHUNKS {
                    self.chunks.pop_front();
                }
                let (position, address, value) = (self.last, address.clone(), chunk.clone());
                self.chunks.push_back(Chunk { position, address, value });
            }
        }
    }

    /// Forgets the chunks after entries that a failed write lost.
    pub(super) fn reopen(&mut self, stored: u64) {
        self.chunks.retain(|chunk| chunk.position.seq <= stored);
        (self.last, self.is_running) = (Position::of_entry(stored), true);
    }

    /// The chunks after a position that came before entry `seq + 1`.
    pub(crate) fn chunks(&self, after: Position, seq: u64) -> Vec<Chunk> {
        let first = self.chunks.partition_point(|chunk| chunk.position <= after);
        self.chunks.range(first..).take_while(|chunk| chunk.position.seq <= seq).cloned().collect()
    }
}

impl Position {
    pub(crate) fn of_entry(seq: u64) -> Self {
        Self { seq, chunk: 0 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.chunk {
            0 => write!(f, "{}", self.seq),
            chunk => write!(f, "{}.{chunk}", self.seq),
        }
    }
}

impl FromStr for Position {
    type Err = std::num::ParseIntError;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        let (seq, chunk) = id.split_once('.').unwrap_or((id, "0"));
        Ok(Self { seq: seq.parse()?, chunk: chunk.parse()? })
    }
}
