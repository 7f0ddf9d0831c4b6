//! Messages, streams, component traits and callbacks.
