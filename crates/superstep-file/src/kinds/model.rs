use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::Prompt;
use superstep_connect::{Connections, FieldProblem};
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::{Arrival, Behaviour, Family, Fields, Materials, RustNames, Surroundings, problem};
use crate::model::{Node, Text};

/// Calls a chat model and outputs its `Message`, or its text if `output` is `string`. Any other
/// `output` type asks for structured output.
#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Model {
    /// The model, from the workspace's connections; `default` if left out.
    #[schemars(extend("x-editor" = "model"))]
    model: Option<String>,
    /// The system message.
    #[schemars(extend("x-editor" = "template"))]
    instruction: Option<Text>,
    /// The user message. If left out, the input is sent, and must be a string or `Message[]`.
    #[schemars(extend("x-editor" = "template"))]
    prompt: Option<Text>,
}

impl Fields for Model {
    const KIND: &str = "model";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        json!({ "model": "default", "prompt": "{{ input }}", "output": "string" })
    }
}

impl Model {
    pub(super) fn connection(&self) -> &str {
        self.model.as_deref().unwrap_or("default")
    }

    pub(super) fn prompt(&self, node: &Node) -> Result<Prompt> {
        let mut prompt = Prompt::new(self.connection());
        prompt =
            self.instruction.iter().try_fold(prompt, |prompt, text| prompt.instruction(text))?;
        prompt = self.prompt.iter().try_fold(prompt, |prompt, text| prompt.user(text))?;
        Ok(node
            .output
            .declared
            .iter()
            .fold(prompt, |prompt, _| prompt.output(node.output.schema.clone())))
    }

    pub(super) fn export_prompt(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let connection = self.connection();
        let instruction =
            self.instruction.as_ref().map(|text| names.text("instruction", text)).into_iter();
        let user = self.prompt.as_ref().map(|text| names.text("prompt", text)).into_iter();
        let output = node.output.declared.iter().map(|_| names.schema(&node.output));
        quote!(Prompt::new(#connection) #(.instruction(#instruction)?)* #(.user(#user)?)* #(.output(#output))*)
    }
}

impl Behaviour for Model {
    fn summary(&self) -> String {
        let text = self.prompt.as_deref().or(self.instruction.as_deref());
        text.map_or(self.connection().to_owned(), |text| format!("{}: {text}", self.connection()))
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        arrival.declared.cloned().unwrap_or_else(|| around.built_in("Message"))
    }

    fn check(
        &self,
        node: &Node,
        around: &Surroundings<'_>,
        connections: &Connections,
    ) -> Vec<FieldProblem> {
        let mut problems = Vec::from_iter(
            connections.model(self.connection()).err().map(|error| problem("model", error)),
        );
        let input = &node.input.schema;
        if self.prompt.is_none()
            && ["string", "Message[]", "Message"]
                .iter()
                .all(|name| input.fits(&around.built_in(name)).is_err())
        {
            problems.push(problem(
                "prompt",
                format!("is needed, because the input is {input}, not a string or Message[]"),
            ));
        }
        problems
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.prompt(node)?.node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let prompt = self.export_prompt(node, names);
        quote!(#prompt.node(connections)?)
    }
}
