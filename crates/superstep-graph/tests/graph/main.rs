//! The graph runtime, through its public interface.
