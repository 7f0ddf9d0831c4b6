//! The Superstep window.
