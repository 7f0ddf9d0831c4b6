//! Model, tool and agent nodes, through their public interface.
