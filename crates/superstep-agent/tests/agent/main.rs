//! Model, tool and agent nodes, through their public interface.

mod agentic;
mod cast;
mod chat;
mod components;
mod prebuilt;
mod protocol;
mod reasoning;
mod recovery;
mod support;
mod teams;
mod tools;
mod workflows;
