//! A person's say over one tool call.

use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Message, Reason, Result, ToolCall, read_json};
use superstep_graph::Ctx;

use crate::ToolDef;
use crate::agentic::APPROVED;
use crate::call::Rejected;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Verdict {
    Approve,
    Edit { arguments: Json },
    Reject { reason: Option<String> },
}

pub(crate) fn ask(ctx: &Ctx, tool: &ToolDef, arguments: &Json) -> Result<Verdict> {
    let mut parameters = Json::clone(&tool.info.parameters);
    let definitions = parameters.as_object_mut().and_then(|root| root.remove("$defs"));
    let mut edit = verdict("edit", &["action", "arguments"]);
    edit["properties"]["arguments"] = parameters;
    let verdicts =
        json!({ "oneOf": [verdict("approve", &["action"]), edit, verdict("reject", &["action"])] });
    let definitions = definitions.as_ref().and_then(Json::as_object).cloned().unwrap_or_default();
    let schema = Schema::with_definitions(verdicts, &definitions)?;
    let info = json!({ "tool": tool.info.name, "arguments": arguments });
    Ok(Verdict::deserialize(ctx.request(Reason::Approval, info, &schema)?)?)
}

/// A call that the provider would make itself can be approved or rejected, but not edited.
pub(crate) fn for_provider(ctx: &Ctx, call: &ToolCall) -> Result<Message> {
    let arguments = read_json(&call.arguments).unwrap_or_else(|_| json!(call.arguments));
    let info = json!({ "tool": call.name, "arguments": arguments, "server": call.server });
    let schema = Schema::new(
        json!({ "oneOf": [verdict("approve", &["action"]), verdict("reject", &["action"])] }),
    )?;
    let (approved, text) =
        match Verdict::deserialize(ctx.request(Reason::Approval, info, &schema)?)? {
            Verdict::Reject { reason } => (false, Rejected(reason).to_string()),
            _ => (true, "A person approved this call.".to_owned()),
        };
    let mut message = Message::tool_result(call, text);
    message.extra.insert(APPROVED.into(), approved.into());
    Ok(message)
}

fn verdict(action: &str, required: &[&str]) -> Json {
    let reason =
        json!({ "type": "string", "description": "Shown to the model if the call is rejected." });
    json!({
        "type": "object",
        "properties": { "action": { "const": action }, "reason": reason },
        "required": required,
    })
}
