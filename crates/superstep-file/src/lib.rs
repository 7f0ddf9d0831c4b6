//! The graph file: types, node kinds, check, load and edits.
