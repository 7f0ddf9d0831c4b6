//! A person's say over one tool call.

use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Json, Reason, Result};
use superstep_graph::Ctx;

use crate::ToolDef;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Verdict {
    Approve,
    Edit { arguments: Json },
    Reject { reason: Option<String> },
}

pub(crate) fn ask(ctx: &Ctx, tool: &ToolDef, arguments: &Json) -> Result<Verdict> {
    let mut parameters = tool.info.parameters.clone();
    let definitions = parameters.as_object_mut().and_then(|root| root.remove("$defs"));
    let variant = |action: &str, required: &[&str]| {
        let reason = json!({ "type": "string", "description": "Shown to the model if the call is rejected." });
        json!({
            "type": "object",
            "properties": { "action": { "const": action }, "reason": reason },
            "required": required,
        })
    };
    let mut edit = variant("edit", &["action", "arguments"]);
    edit["properties"]["arguments"] = parameters;
    let verdicts =
        json!({ "oneOf": [variant("approve", &["action"]), edit, variant("reject", &["action"])] });
    let definitions = definitions.as_ref().and_then(Json::as_object).cloned().unwrap_or_default();
    let schema = Schema::with_definitions(verdicts, &definitions)?;
    let info = json!({ "tool": tool.info.name, "arguments": arguments });
    Ok(Verdict::deserialize(ctx.request(Reason::Approval, info, &schema)?)?)
}
