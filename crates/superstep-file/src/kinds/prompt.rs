use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::Messages;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result, Role};
use superstep_graph::NodeDef;

use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Surroundings, problem,
    variant,
};
use crate::model::{Node, Text};

/// Writes a conversation from templates and earlier messages, and outputs it as `Message[]` for a
/// `model` or an `agent`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Prompt {
    /// The messages in order, each with either `content` or `history`.
    messages: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["content", "history"]))]
struct Entry {
    /// Who it is from; `user` if left out.
    #[schemars(extend("x-for" = ["content"]))]
    role: Option<Speaker>,
    /// Its text.
    #[schemars(extend("x-editor" = "template"))]
    content: Option<Text>,
    /// Its images: a web URL, a `data:` URL, or a list of them.
    #[schemars(extend("x-editor" = "expression", "x-for" = ["content"]))]
    images: Option<Text>,
    /// Messages to put here as they are, such as `state.messages`.
    #[schemars(extend("x-editor" = "expression"))]
    history: Option<Text>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    System,
    User,
    Assistant,
}

impl Fields for Prompt {
    const KIND: &str = "prompt";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        json!({ "messages": [{ "role": "user", "content": "{{ input }}" }] })
    }
}

impl Entry {
    fn role(&self) -> Role {
        match self.role {
            Some(Speaker::System) => Role::System,
            Some(Speaker::User) | None => Role::User,
            Some(Speaker::Assistant) => Role::Assistant,
        }
    }

    fn content(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    fn mistake(&self) -> Option<&'static str> {
        let is_written = self.content.is_some() || self.images.is_some();
        match &self.history {
            Some(_) if is_written || self.role.is_some() => {
                Some("`history` stands alone; write other messages before or after it")
            }
            None if !is_written => Some("give it `content` or `history`"),
            None if self.images.is_some() && self.role() != Role::User => {
                Some("only a `user` message can have `images`")
            }
            _ => None,
        }
    }
}

impl Behaviour for Prompt {
    fn summary(&self) -> String {
        let name = |entry: &Entry| match &entry.history {
            Some(history) => history.to_string(),
            None => format!("{:?}", entry.role()).to_lowercase(),
        };
        Vec::from_iter(self.messages.iter().map(name)).join(", ")
    }

    fn gives(&self, _: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        around.built_in("Message[]")
    }

    fn check(&self, _: &Node, _: &Checking<'_>) -> Vec<FieldProblem> {
        let mistakes = self.messages.iter().enumerate().filter_map(|(index, entry)| {
            Some(problem(format!("messages.{index}"), entry.mistake()?))
        });
        mistakes
            .chain(self.messages.is_empty().then(|| problem("messages", "add a message")))
            .collect()
    }

    fn build(&self, _: &Node, _: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let add = |messages: Messages, entry: &Entry| match &entry.history {
            Some(history) => messages.history(history),
            None => messages.message(entry.role(), entry.content(), entry.images.as_deref()),
        };
        Ok(self.messages.iter().try_fold(Messages::new(), add)?.node::<Json>().erased())
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let calls = self.messages.iter().map(|entry| {
            if let Some(history) = &entry.history {
                let history = names.expression("history", history);
                return quote!(.history(#history)?);
            }
            let role = variant(entry.role());
            let content = names.text(&role.to_string(), entry.content());
            let images = entry.images.as_ref().map(|images| names.expression("images", images));
            let images = images.map_or(quote!(None), |images| quote!(Some(#images)));
            quote!(.message(Role::#role, #content, #images)?)
        });
        let (calls, input) = (TokenStream::from_iter(calls), names.rust_type(&node.input));
        names.cast(quote!(Messages::new() #calls .node::<#input>()), &input, &quote!(Vec<Message>))
    }
}
