//! The fields that `model` and the agents with a model share.

use std::num::NonZeroU32;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::Prompt;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};

use super::{Arrival, Checking, RustNames, Surroundings, number, problem};
use crate::model::{Node, Text};
use crate::{Use, UseKind};

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Chat {
    /// The model, from the workspace's connections; `default` if left out.
    #[schemars(extend("x-editor" = "model"))]
    model: Option<String>,
    /// The system message.
    #[schemars(extend("x-editor" = "template"))]
    instruction: Option<Text>,
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
    /// Images for the user message: a web URL, a `data:` URL, or a list of them.
    #[schemars(extend("x-editor" = "expression", "x-advanced" = true))]
    images: Option<Text>,
    /// How random the reply is, from 0. The provider's default if left out.
    #[schemars(extend("x-advanced" = true))]
    temperature: Option<f64>,
    /// The most tokens in one reply.
    #[schemars(extend("x-advanced" = true))]
    max_tokens: Option<NonZeroU32>,
    /// How often the model may correct structured output that does not fit; 2 if left out.
    #[schemars(extend("x-advanced" = true))]
    repairs: Option<u32>,
    /// In a thread: whether the earlier turns are sent before its one message. They are if left out.
    #[schemars(extend("x-advanced" = true))]
    history: Option<bool>,
}

impl Chat {
    pub(super) fn starter() -> Json {
        json!({ "model": "default", "prompt": "{{ input }}", "output": "string" })
    }

    pub(super) fn connection(&self) -> &str {
        self.model.as_deref().unwrap_or("default")
    }

    pub(super) fn summary(&self) -> String {
        let text = self.prompt.as_deref().or(self.instruction.as_deref());
        text.map_or(self.connection().to_owned(), |text| format!("{}: {text}", self.connection()))
    }

    pub(super) fn gives(arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        arrival.declared.cloned().unwrap_or_else(|| around.built_in("Message"))
    }

    pub(super) fn uses(&self) -> Vec<Use> {
        vec![Use::new(UseKind::Model, self.connection())]
    }

    pub(super) fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let unknown = with.connections.model(self.connection()).err();
        let mut problems = Vec::from_iter(unknown.map(|error| problem("model", error)));
        problems.extend(missing_prompt(node, with).filter(|_| self.prompt.is_none()));
        if self.temperature.is_some_and(|temperature| temperature < 0.0) {
            problems.push(problem("temperature", "cannot be below 0"));
        }
        problems
    }

    pub(super) fn prompt(&self) -> Result<Prompt> {
        let mut prompt = Prompt::new(self.connection());
        prompt = self.instruction.as_deref().into_iter().try_fold(prompt, Prompt::instruction)?;
        prompt = self.prompt.as_deref().into_iter().try_fold(prompt, Prompt::user)?;
        prompt = self.images.as_deref().into_iter().try_fold(prompt, Prompt::images)?;
        prompt = self.temperature.into_iter().fold(prompt, Prompt::temperature);
        prompt = self.max_tokens.into_iter().map(u32::from).fold(prompt, Prompt::max_tokens);
        prompt = self.repairs.into_iter().fold(prompt, Prompt::repairs);
        Ok(self.history.into_iter().fold(prompt, Prompt::history))
    }

    pub(super) fn export(&self, names: &mut dyn RustNames) -> TokenStream {
        let connection = self.connection();
        let [instruction, user] = [("instruction", &self.instruction), ("prompt", &self.prompt)]
            .map(|(field, text)| text.as_ref().map(|text| names.text(field, text)).into_iter());
        let images = self.images.as_ref().map(|text| names.expression("images", text)).into_iter();
        let temperature = self.temperature.into_iter().map(Literal::f64_unsuffixed);
        let (max_tokens, repairs) = (number(self.max_tokens), number(self.repairs));
        let history = self.history.into_iter();
        quote! {
            Prompt::new(#connection) #(.instruction(#instruction)?)* #(.user(#user)?)* #(.images(#images)?)*
                #(.temperature(#temperature))* #(.max_tokens(#max_tokens))* #(.repairs(#repairs))* #(.history(#history))*
        }
    }
}

/// The problem with a node that has no `prompt`, if its input is nothing that a model can be sent.
pub(super) fn missing_prompt(node: &Node, with: &Checking<'_>) -> Option<FieldProblem> {
    let input = &node.input.schema;
    let can_be = |name: &str| input.fits(&with.around.built_in(name)).is_ok();
    let message = format!("is needed, because the input is {input}, not a string or Message[]");
    (!["string", "Message[]", "Message"].into_iter().any(can_be))
        .then(|| problem("prompt", message))
}
