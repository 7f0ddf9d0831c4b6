//! The agents that have a model and tools. They differ in what their sub-agents are to them.

use std::num::NonZeroU32;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use superstep::declared::{Answer, folder};
use superstep::{AgentDef, Deep, Team};
use superstep_connect::FieldProblem;
use superstep_core::{Data, Json, Result};
use superstep_graph::NodeDef;

use super::reasoning::Reasoning;
use super::{AgentKind, member};
use crate::kinds::chat::Chat;
use crate::kinds::{
    Checking, Family, Fields, Materials, RustNames, Tool, number, problem, toolset,
};
use crate::model::Node;
use crate::place::{Findings, Place};
use crate::{Use, form};

const DEEP_TOOLS: [&str; 7] =
    ["write_todos", "task", "list_files", "read_file", "search_files", "write_file", "edit_file"];

#[derive(Default, JsonSchema)]
struct Shared {
    #[schemars(flatten)]
    chat: Chat,
    #[schemars(flatten)]
    reasoning: Reasoning,
}

/// Calls a model, runs the tools that it asks for, and repeats until it stops asking. The output
/// is as for `model`. It can hand the conversation over to a sub-agent. Its `set` and `append` also
/// see each tool's last result, as `tool_results.NAME`, and the `session` values.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Agent {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    shared: Shared,
    /// How often control may change hands among it and its sub-agents; 40 if left out.
    #[schemars(extend("x-advanced" = true))]
    max_transfers: Option<NonZeroU32>,
}

/// An `agent` whose sub-agents are workers: control comes back to it after each, until it answers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Supervisor {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    shared: Shared,
    /// How often control may change hands among it and its workers; 40 if left out.
    #[schemars(extend("x-advanced" = true))]
    max_transfers: Option<NonZeroU32>,
}

/// An `agent` for long work. It keeps a to-do list in `session.todos`, and gives tasks to its
/// sub-agents or to a copy of itself, each with a fresh conversation.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DeepAgent {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    shared: Shared,
    /// A folder inside the workspace whose files it may list, search, read, write and edit.
    folder: Option<String>,
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Peer { supervises: bool, max_transfers: Option<NonZeroU32> },
    Deep { folder: Option<&'a str> },
}

trait Chatting: Send + Sync {
    fn parts(&self) -> (&Shared, Role<'_>);
}

impl Shared {
    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        form::read_both(json, place, findings).map(|(chat, reasoning)| Self { chat, reasoning })
    }
}

macro_rules! kind {
    ($kind:ident, $name:literal, $own:ident => $role:expr) => {
        impl Fields for $kind {
            const KIND: &str = $name;
            const FAMILY: Family = Family::Model;

            fn starter() -> Json {
                json!({ "model": "default", "output": "string" })
            }

            fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
                let parts = Shared::read(json, place, findings).zip(form::read(json, place, findings));
                parts.map(|(shared, own)| Self { shared, ..own })
            }
        }

        impl Chatting for $kind {
            fn parts(&self) -> (&Shared, Role<'_>) {
                let $own = self;
                (&self.shared, $role)
            }
        }
    };
}

kind!(Agent, "agent", it => Role::Peer { supervises: false, max_transfers: it.max_transfers });
kind!(Supervisor, "supervisor", it => Role::Peer { supervises: true, max_transfers: it.max_transfers });
kind!(DeepAgent, "deep_agent", it => Role::Deep { folder: it.folder.as_deref() });

impl<T: Chatting> AgentKind for T {
    fn summary(&self) -> String {
        let (Shared { chat, reasoning }, _) = self.parts();
        let mut helpers =
            vec![member::names(&reasoning.agents, ", "), toolset::summary(&reasoning.tools)];
        helpers.retain(|names| !names.is_empty());
        match helpers.is_empty() {
            true => chat.summary(),
            false => format!("{} with {}", chat.connection(), helpers.join(", ")),
        }
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let (Shared { chat, reasoning }, role) = self.parts();
        let (built_in, own) = match role {
            Role::Deep { folder: Some(path) } => (
                &DEEP_TOOLS[..],
                folder(path, with.connections).err().map(|why| problem("folder", why)),
            ),
            Role::Deep { folder: None } => (&DEEP_TOOLS[..2], None),
            Role::Peer { supervises: true, .. } if reasoning.agents.is_empty() => {
                (&[][..], Some(problem("agents", "add a worker to supervise")))
            }
            Role::Peer { .. } => (&[][..], None),
        };
        let members = member::problems(&reasoning.agents, node, true);
        [
            chat.check(node, with),
            reasoning.check(built_in, with),
            members,
            own.into_iter().collect(),
        ]
        .concat()
    }

    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef> {
        let (shared, role) = self.parts();
        let mut chat =
            shared.build(shared.chat.prompt()?.inner_chat(with.connections)?, role, node, with)?;
        if Answer::of(&node.output.schema) == Answer::Structured {
            chat = chat.answer_schema(node.output.schema.clone());
        }
        let agent = chat.agent(&node.name, about);
        Ok(if shared.stays() { agent.no_transfer_to_parent() } else { agent })
    }

    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream {
        let (shared, role) = self.parts();
        let (prompt, settings) = (shared.chat.export(names), shared.export(role, node, names));
        let is_structured = Answer::of(&node.output.schema) == Answer::Structured;
        let schema = is_structured.then(|| names.schema(&node.output)).into_iter();
        let (name, about) = (&node.name, names.text("description", about));
        let stays = shared.stays().then(|| quote!(.no_transfer_to_parent()));
        quote!(#prompt.inner_chat(connections)? #settings #(.answer_schema(#schema))* .agent(#name, #about) #stays)
    }

    fn node(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let (shared, role) = self.parts();
        let chat = shared.build(shared.chat.prompt()?.chat(with.connections)?, role, node, with)?;
        Ok(Answer::node(chat.known_as(&node.name, node.about()), node.output.schema.clone()))
    }

    fn export_node(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let (shared, role) = self.parts();
        let (prompt, settings) = (shared.chat.export(names), shared.export(role, node, names));
        let (name, input) = (&node.name, names.rust_type(&node.input));
        // Only its sub-agents are told what it is for.
        let about = if node.agents.is_empty() {
            quote!("")
        } else {
            names.text("description", node.about())
        };
        let chat = quote!(#prompt.chat::<#input>(connections)? #settings .known_as(#name, #about));
        match Answer::of(&node.output.schema) {
            Answer::Text => names.cast(quote!(#chat.text()), &input, &quote!(String)),
            Answer::Message => names.cast(quote!(#chat.message()), &input, &quote!(Message)),
            Answer::Structured => {
                let (schema, output) = (names.schema(&node.output), names.rust_type(&node.output));
                names.cast(quote!(#chat.structured_with::<#output>(#schema)), &input, &output)
            }
        }
    }

    fn tools(&self) -> &[Tool] {
        &self.parts().0.reasoning.tools
    }

    fn uses(&self) -> Vec<Use> {
        let (Shared { chat, reasoning }, _) = self.parts();
        chat.uses().into_iter().chain(reasoning.uses()).collect()
    }

    fn breaks_loop(&self, node: &Node) -> bool {
        let (shared, role) = self.parts();
        shared.reasoning.break_loop
            || (matches!(role, Role::Peer { .. }) && member::any_breaks_loop(node))
    }

    fn streams(&self) -> bool {
        matches!(self.parts(), (shared, Role::Peer { .. }) if shared.reasoning.is_plain())
    }
}

impl Shared {
    fn stays(&self) -> bool {
        self.reasoning.return_to_parent == Some(false)
    }

    fn build<I: Data>(
        &self,
        chat: superstep::Chat<I>,
        role: Role<'_>,
        node: &Node,
        with: &Materials<'_>,
    ) -> Result<superstep::Chat<I>> {
        let chat = self.reasoning.build(chat, self.chat.connection(), node, with)?;
        let agents = member::build(&self.reasoning.agents, node, with)?;
        Ok(match role {
            Role::Peer { supervises, max_transfers } => {
                let team = if supervises { Team::supervised(agents) } else { Team::new(agents) };
                chat.team(max_transfers.into_iter().map(u32::from).fold(team, Team::max_transfers))
            }
            Role::Deep { folder: path } => {
                let files = path.map(|path| folder(path, with.connections)).transpose()?;
                let deep = agents.into_iter().fold(Deep::new(), Deep::agent);
                chat.deep(files.into_iter().fold(deep, Deep::folder))
            }
        })
    }

    fn export(&self, role: Role<'_>, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let settings = self.reasoning.export(self.chat.connection(), node, names);
        let agents = member::export(&self.reasoning.agents, node, names);
        match role {
            Role::Peer { .. } if agents.is_empty() => settings,
            Role::Peer { supervises, max_transfers } => {
                let (team, limit) = (names.item("superstep::Team"), number(max_transfers));
                let new = if supervises { quote!(supervised) } else { quote!(new) };
                quote!(#settings.team(#team::#new([#(#agents),*]) #(.max_transfers(#limit))*))
            }
            Role::Deep { folder } => {
                let deep = names.item("superstep::Deep");
                let files = folder.map(|path| {
                    let folder = names.item("superstep::declared::folder");
                    quote!(.folder(#folder(#path, connections)?))
                });
                quote!(#settings.deep(#deep::new() #(.agent(#agents))* #files))
            }
        }
    }
}
