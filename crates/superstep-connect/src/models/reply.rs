//! From rig's reply or error to ours, with secrets taken out.

use rig_core::ProviderError;
use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::message::AssistantContent;
use superstep_core::{Error, ErrorKind, Json, Message, Result, ToolCall, Usage};

use super::request::{Replay, ToolNames};
use crate::client::{excerpt, root_cause};
use crate::scrub::Scrubber;

pub(super) struct Reader {
    /// Names the model and server in errors.
    pub(super) subject: String,
    pub(super) names: ToolNames,
    pub(super) structured: bool,
    pub(super) scrubber: Scrubber,
}

impl Reader {
    /// All of a reply but its text and reasoning.
    pub(super) fn ending(&self, response: &CompletionResponse) -> Result<Message> {
        if let Some(error) = &response.error {
            return Err(self.failure(error.clone()));
        }
        let mut ending = Message::calling(response.tool_calls().map(|call| {
            let function = &call.function;
            let arguments = function.invalid_arguments.clone();
            let arguments = arguments.unwrap_or_else(|| function.arguments_value().to_string());
            let name = self.names.real(&function.name).to_owned();
            let [id, name, arguments] =
                [call.id.to_string(), name, arguments].map(|it| self.scrubber.text(it));
            ToolCall::new(id, name, arguments)
        }));
        let calls = !ending.tool_calls.is_empty();
        ending.finish_reason = Some(match response.finish_reason() {
            Some(FinishReason::Length) if calls || self.structured => {
                return Err(self.failure("the reply was cut off at its token limit".into()));
            }
            Some(FinishReason::ContentFilter) => {
                return Err(self.failure("the reply was stopped by a content filter".into()));
            }
            Some(FinishReason::Length) => "length".into(),
            _ if calls => "tool_calls".into(),
            Some(FinishReason::Other(reason)) => self.scrubber.text(reason),
            _ => "stop".into(),
        });
        ending.usage = response.usage.is_reported().then(|| usage(&response.usage));
        if let Some(replay) = replay(response) {
            ending
                .extra
                .insert(Replay::KEY.into(), self.scrubber.json(serde_json::to_value(replay)?));
        }
        Ok(ending)
    }

    pub(super) fn error(&self, error: &ProviderError) -> Error {
        let failure = self.failure(match (error, error.provider_response_body()) {
            (_, Some(body)) => self.server_error(error.provider_response_status(), body),
            (ProviderError::Truncated, _) => "the reply was cut off before its end".into(),
            (ProviderError::Http(transport), _) => {
                let mut causes = std::iter::successors(Some(&**transport as &dyn std::error::Error), |it| it.source());
                let cause = root_cause(&**transport);
                if causes.any(|it| it.downcast_ref().is_some_and(reqwest::Error::is_connect)) {
                    format!("cannot connect: {cause}; check that the server is running and `base_url` is right")
                } else {
                    format!("the reply was cut off before its end: {cause}")
                }
            }
            _ => error.to_string(),
        });
        let out_of_credit =
            error.provider_response_body().is_some_and(|it| it.contains("insufficient_quota"));
        if out_of_credit { failure.permanent() } else { failure }
    }

    fn server_error(&self, status: Option<http::StatusCode>, body: &str) -> String {
        let json: Json = serde_json::from_str(body).unwrap_or_default();
        let said = ["/error/message", "/error", "/message", "/0/error/message"].iter();
        let said =
            said.filter_map(|pointer| json.pointer(pointer)?.as_str()).next().unwrap_or(body);
        let said = excerpt(&self.scrubber.text(said.into()));
        let advice = match status.map(|status| status.as_u16()) {
            Some(401 | 403) => " (check `api_key`)",
            Some(300..=399 | 404) => " (check `model` and `base_url`, which usually ends in /v1)",
            _ => "",
        };
        match status.filter(|status| !status.is_success()) {
            Some(status) => format!("{status}: {said}{advice}"),
            None => format!("the server reported an error: {said}"),
        }
    }

    pub(super) fn failure(&self, what: String) -> Error {
        Error::new(ErrorKind::Model, self.scrubber.text(format!("{}: {what}", self.subject)))
    }
}

fn usage(usage: &rig_core::completion::Usage) -> Usage {
    let prompt_tokens = usage.input_tokens.unwrap_or(0);
    let completion_tokens = usage.output_tokens.unwrap_or(0);
    Usage {
        prompt_tokens,
        completion_tokens,
        total_tokens: usage.total_tokens.unwrap_or(prompt_tokens.saturating_add(completion_tokens)),
        cached_tokens: usage.cached_input_tokens.unwrap_or(0),
        reasoning_tokens: usage.reasoning_tokens.unwrap_or(0),
    }
}

/// What has to go back with this turn, if there is anything that our own fields do not say.
fn replay(response: &CompletionResponse) -> Option<Replay> {
    let (api, model) = (response.origin.api.to_string(), response.origin.model.clone());
    let mut replay = Replay { api, model, reasoning: None, calls: Default::default() };
    let is_standard = |key: &String| matches!(&**key, "id" | "index" | "type" | "function");
    for block in &response.choice {
        match (block, block.native_item()) {
            (AssistantContent::Reasoning(_), Some(item)) => replay.reasoning = Some(item.clone()),
            (AssistantContent::ToolCall(call), Some(item @ Json::Object(fields)))
                if !fields.keys().all(is_standard) =>
            {
                replay.calls.insert(call.id.to_string(), item.clone());
            }
            _ => {}
        }
    }
    (replay.reasoning.is_some() || !replay.calls.is_empty()).then_some(replay)
}
