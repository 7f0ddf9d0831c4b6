//! A client of MCP servers: their tools as a node, and as an agent's tools.

mod call;
mod failure;
mod launch;
mod node;
mod process;
mod question;
mod reply;
mod server;
mod session;
mod tools;

pub use node::Mcp;
pub use server::{McpServer, McpToolInfo};
pub use tools::McpTools;
