//! Model providers, HTTP, SQL and expressions.
