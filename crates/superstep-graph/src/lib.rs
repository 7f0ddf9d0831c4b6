//! The typed graph builder and its scheduler.
