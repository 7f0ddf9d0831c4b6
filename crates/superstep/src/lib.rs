//! Typed LLM agent graphs with durable runs.
