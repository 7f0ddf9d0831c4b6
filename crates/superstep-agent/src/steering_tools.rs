//! Tools with which a model ends the work around it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Action, ToolDef, tool};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Last {
    /// The final answer.
    final_result: String,
}

/// The tool `exit`, which ends the run with its `final_result`.
pub fn exit_tool() -> ToolDef {
    ending("exit", "Ends the whole conversation with a final answer.", Action::Exit)
}

/// The tool `break_loop`, which ends the innermost loop with its `final_result`.
pub fn break_loop_tool() -> ToolDef {
    ending(
        "break_loop",
        "Says that the work is done, so that no further round is needed.",
        Action::break_loop(),
    )
}

fn ending(name: &str, description: &str, action: Action) -> ToolDef {
    tool(name, description, |last: Last, _| std::future::ready(Ok(last.final_result)))
        .action(move |_| Some(action.clone()))
        .return_directly()
}
