//! What the agents that only run other agents have in common.

use proc_macro2::TokenStream;
use quote::quote;
use superstep::AgentDef;
use superstep::declared::{Answer, request};
use superstep_connect::FieldProblem;
use superstep_core::schema::did_you_mean;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::AgentKind;
use super::member::{self, Member};
use crate::kinds::chat::missing_prompt;
use crate::kinds::{Checking, RustNames, problem};
use crate::model::Node;

/// `answer` names the member that answers for it.
pub(super) fn problems(
    kind: &dyn AgentKind,
    members: &[Member],
    answer: Option<&str>,
    node: &Node,
    with: &Checking<'_>,
) -> Vec<FieldProblem> {
    let mut problems = member::problems(members, node, false);
    if members.is_empty() {
        problems.push(problem("agents", "add an agent to run"));
    }
    match kind.prompt() {
        Some(_) if node.is_inner() => {
            problems
                .push(problem("prompt", "inside another agent, give this to one of its `agents`"));
        }
        Some(_) => {}
        None => problems.extend(missing_prompt(node, with)),
    }
    let names = members.iter().map(Member::name);
    if let Some(name) = answer.filter(|name| !names.clone().any(|it| it == *name)) {
        problems.push(problem(
            "answer",
            format!("it has no agent `{name}`{}", did_you_mean(name, names)),
        ));
    }
    problems
}

/// The problem with asking for structured output of an agent whose answer is always prose.
pub(super) fn unstructured(node: &Node) -> Option<FieldProblem> {
    let is_structured = Answer::of(&node.output.schema) == Answer::Structured;
    is_structured.then(|| problem("output", "this agent gives `string` or `Message`"))
}

pub(super) fn node(
    agent: AgentDef,
    prompt: Option<&str>,
    node: &Node,
) -> Result<NodeDef<Json, Json>> {
    let output = &node.output.schema;
    let body: NodeDef<Json, Json> = match Answer::of(output) {
        Answer::Message => agent.message::<Json>().cast(),
        Answer::Text => agent.text::<Json>().cast(),
        Answer::Structured => agent.structured_with(output.clone()),
    };
    Ok(match prompt {
        Some(template) => body.cast::<String, Json>().map_input(request(template)?),
        None => body,
    })
}

pub(super) fn export_node(
    agent: &TokenStream,
    prompt: Option<&str>,
    node: &Node,
    names: &mut dyn RustNames,
) -> TokenStream {
    let input = names.rust_type(&node.input);
    let sent = if prompt.is_some() { quote!(String) } else { input.clone() };
    let (body, output) = match Answer::of(&node.output.schema) {
        Answer::Message => (quote!(message::<#sent>()), quote!(Message)),
        Answer::Text => (quote!(text::<#sent>()), quote!(String)),
        Answer::Structured => {
            let (schema, output) = (names.schema(&node.output), names.rust_type(&node.output));
            (quote!(structured_with::<#sent, #output>(#schema)), output)
        }
    };
    let request = prompt.map(|template| {
        let (request, template) =
            (names.item("superstep::declared::request"), names.text("prompt", template));
        quote!(.map_input(#request::<#input>(#template)?))
    });
    names.cast(quote!(#agent.#body #request), &input, &output)
}

/// An `AgentDef` from the library's `builder`, given `arguments` after its name and description.
pub(super) fn export(
    builder: &str,
    node: &Node,
    about: &str,
    arguments: &TokenStream,
    settings: &TokenStream,
    names: &mut dyn RustNames,
) -> TokenStream {
    let (def, builder) =
        (names.item("superstep::AgentDef"), names.item(&format!("superstep::{builder}")));
    let (name, about) = (&node.name, names.text("description", about));
    quote!(#def::from(#builder::new(#name, #about, #arguments) #settings))
}
