//! A server's question for a person, which MCP calls elicitation.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rmcp::model::{ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::schema::Schema;
use superstep_core::{Error, ErrorKind, Json, Reason, Result};
use superstep_graph::Ctx;
use tokio::sync::{mpsc, oneshot};

use crate::scrub::Scrubber;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Question {
    message: String,
    form: Json,
}

impl Question {
    pub(super) fn read(request: ElicitRequestParams, scrubber: &Scrubber) -> Result<Self> {
        let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = request
        else {
            return Err(unsupported());
        };
        let mut form = serde_json::to_value(requested_schema)?;
        form.as_object_mut().map(|form| form.shift_remove("$schema"));
        Ok(Self { message: scrubber.text(message), form: scrubber.json(form) })
    }

    /// Interrupts the run, showing `call` too. The answer has the form that MCP gives it.
    pub(super) fn ask(&self, ctx: &Ctx, mut call: Json) -> Result<Json> {
        let variant = |action: &str| json!({ "type": "object", "properties": { "action": { "const": action } }, "required": ["action"] });
        let mut accept = variant("accept");
        accept["properties"]["content"] = self.form.clone();
        accept["required"] = json!(["action", "content"]);
        let schema = json!({ "oneOf": [accept, variant("decline"), variant("cancel")] });
        call["question"] = self.message.as_str().into();
        call["schema"] = schema.clone();
        call["default"] = Json::Null;
        ctx.request(Reason::Question, call, &Schema::new(schema)?)
    }
}

pub(super) fn unsupported() -> Error {
    Error::new(ErrorKind::Tool, "it asks for something other than a form, which is not supported")
}

/// An older server's question, sent while its call is open, and the way back for the answer.
pub(super) type Asked = (ElicitRequestParams, oneshot::Sender<ElicitResult>);

/// Receives what a server sends of its own accord.
pub(super) struct Listener {
    takes_questions: bool,
    /// The call whose turn it is.
    caller: Mutex<Option<mpsc::UnboundedSender<Asked>>>,
    pub(super) tools_changed: AtomicBool,
}

impl Listener {
    pub(super) fn new(takes_questions: bool) -> Self {
        Self { takes_questions, caller: None.into(), tools_changed: false.into() }
    }

    pub(super) fn questions(&self) -> mpsc::UnboundedReceiver<Asked> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *self.caller.lock() = self.takes_questions.then_some(sender);
        receiver
    }
}

impl ClientHandler for Listener {
    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let (sender, answer) = oneshot::channel();
        let _ = self.caller.lock().as_ref().map(|caller| caller.send((request, sender)).is_ok());
        let answer = context.ct.run_until_cancelled(answer).await.and_then(Result::ok);
        Ok(answer.unwrap_or_else(|| ElicitResult::new(ElicitationAction::Cancel)))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.store(true, Ordering::Relaxed);
    }

    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.client_info.name = "superstep".into();
        config.client_info.version = env!("CARGO_PKG_VERSION").into();
        let forms = serde_json::from_value(json!({ "form": {} })).ok();
        config.capabilities.elicitation = forms.filter(|_| self.takes_questions);
        config
    }
}
