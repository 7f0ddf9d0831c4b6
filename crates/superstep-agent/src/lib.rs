//! Model, tool and agent nodes, built on the graph.
