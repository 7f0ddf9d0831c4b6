use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep_connect::FieldProblem;
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Error, Json, Result};
use superstep_graph::NodeDef;

use super::chat::Chat;
use super::{
    Arrival, Behaviour, Checking, Family, Fields, Materials, RustNames, Streaming, Surroundings,
    problem,
};
use crate::model::{Graph, Node};
use crate::place::{Findings, Place};
use crate::{Use, form};

/// Calls a chat model and outputs its `Message`, or its text if `output` is `string`. Any other
/// `output` type asks for structured output.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Model {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    chat: Chat,
    /// A `tools` node of this graph. The model is told of its tools, and any calls that it makes
    /// are in the `Message`, for a branch to send there.
    #[schemars(extend("x-editor" = "tools_node", "x-advanced" = true))]
    offers: Option<String>,
}

impl Fields for Model {
    const KIND: &str = "model";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        Chat::starter()
    }

    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read_both(json, place, findings).map(|(chat, own)| Self { chat, ..own })
    }
}

fn tools_node<'a>(graph: &'a Graph, name: &str) -> Result<&'a Node> {
    let candidates = || graph.nodes.values().filter(|node| node.kind == "tools");
    candidates().find(|node| node.name == name).ok_or_else(|| {
        let hint = did_you_mean(name, candidates().map(|node| &node.name));
        Error::refused(format!("there is no node `{name}` of kind `tools`{hint}"))
    })
}

impl Behaviour for Model {
    fn summary(&self) -> String {
        self.chat.summary()
    }

    fn uses(&self) -> Vec<Use> {
        self.chat.uses()
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        Chat::gives(arrival, around)
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let mut problems = self.chat.check(node, with);
        let Some(name) = &self.offers else { return problems };
        let graph = with.around.graph;
        if !graph.nodes.get(&node.name).is_some_and(|drawn| std::ptr::eq(drawn, node)) {
            problems.push(problem("offers", "a tool cannot offer tools; use a `graph` tool"));
        } else if let Err(error) = tools_node(graph, name) {
            problems.push(problem("offers", error));
        }
        if node.output.declared.as_ref().is_some_and(|it| it != "Message" && it != "any") {
            problems.push(problem(
                "output",
                "with `offers`, this must be `Message`, which holds the calls",
            ));
        }
        problems
    }

    fn streaming(&self) -> Streaming {
        Streaming::Reply
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let mut prompt = self.chat.prompt()?.output(node.output.schema.clone());
        if let Some(name) = &self.offers {
            prompt = prompt.offer(tools_node(with.around.graph, name)?.build_tools(with)?);
        }
        prompt.node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let prompt = self.chat.export(names);
        let output = node.output.declared.as_ref().map(|_| names.schema(&node.output)).into_iter();
        let tools = self.offers.iter().map(|name| names.tools(name));
        quote!(#prompt #(.output(#output))* #(.offer(#tools))* .node(connections)?)
    }
}
