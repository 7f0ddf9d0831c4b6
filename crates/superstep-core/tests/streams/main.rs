//! Streams, and how their chunks are joined.

mod chunks;
mod messages;
mod readers;
