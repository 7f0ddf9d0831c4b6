//! Models, tools and agents, built on the graph.
//!
//! [`Chat`] makes a node or an agent from a model and its [`tool`]s. An [`AgentDef`] is an agent of
//! any sort, which compiles to a graph: run it with a [`Runner`], compose it, or make it a node or
//! a tool. [`Tools`] runs a message's tool calls, for loops that you draw yourself.

mod agent;
mod agent_tool;
mod agentic;
mod answer;
mod approval;
mod call;
mod caller;
mod chat;
mod components;
mod context;
mod custom;
mod deep;
mod desk;
mod enveloped;
mod event;
#[cfg(feature = "files")]
mod files;
mod handler;
mod history;
mod middleware;
mod plan;
mod retry;
mod runner;
mod steering_tools;
mod team;
mod tool;
mod tools;
mod workflow;

pub use agent::{AgentDef, SESSION, TOOL_RESULTS};
pub use agent_tool::AgentTool;
pub use agentic::Agentic;
pub use call::{Middleware, Next};
pub use chat::{Chat, ChatModelAgent};
pub use components::{
    embedder, indexer, indexer_with, loader, model, retriever, template, transformer,
};
pub use context::ToolContext;
pub use custom::{Agent, AgentContext, AgentInput};
pub use deep::Deep;
pub use desk::SessionValues;
pub use event::{Action, AgentEvent, AgentOutput};
#[cfg(feature = "files")]
pub use files::Folder;
pub use handler::{AgentHandler, Conversation, NextModel, Setup};
pub use history::{History, Said};
pub use middleware::{OffloadResults, PatchToolCalls, Summarize};
pub use plan::PlanExecute;
pub use retry::{Attempt, Failover, ModelRetry};
pub use runner::{Cancel, Cancelled, Canceller, Events, RunInput, RunOptions, RunOutput, Runner};
pub use steering_tools::{break_loop_tool, exit_tool};
pub use team::{TRANSFER_TOOL, Team};
pub use tool::{Tool, ToolDef, ToolOutput, streaming_tool, tool};
pub use tools::Tools;
pub use workflow::{LoopAgent, ParallelAgent, SequentialAgent};
