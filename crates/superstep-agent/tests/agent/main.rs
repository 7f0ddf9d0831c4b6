//! Model, tool and agent nodes, through their public interface.

mod agentic;
mod chat;
mod components;
mod support;
mod tools;
