use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use superstep_core::schema::Schema;
use superstep_graph::Effect;

use super::{Common, Port};
use crate::kinds::{AGENT_KINDS, Behaviour, GraphUse, RustNames};
use crate::place::Place;

/// One node of a [`Graph`](super::Graph).
pub struct Node {
    /// Its name.
    pub name: String,
    /// Its kind, as written.
    pub kind: String,
    /// The fields that any node may have.
    pub common: Common,
    /// What its body takes, after `input_key`.
    pub input: Port,
    /// What its body gives, before `output_key`.
    pub output: Port,
    /// `None` if the kind is unknown or lacks a field that it needs.
    pub(crate) behaviour: Option<Box<dyn Behaviour>>,
    /// The nodes written inside its tools, by the tool's index. Each is named after its tool.
    pub(crate) inline: BTreeMap<usize, Node>,
    /// Its sub-agents, by their index in `agents`. Each has its entry's name.
    pub(crate) agents: BTreeMap<usize, Node>,
    /// Where it is written.
    pub(crate) place: Place,
    /// Whether its `set`, `append` or branches read `input`.
    pub(super) input_read_later: bool,
}

/// Something that goes round a node's body: one method of the engine's `NodeDef`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper<'a> {
    /// Puts the whole node through the effect ledger.
    Effect(Effect),
    /// Passes the output through its port.
    CheckOutput,
    /// Keeps the input for `set`, `append` and `when`.
    NoteInput,
    /// Passes the input through its port.
    CheckInput,
    /// Tells the engine the ports' schemas, which the two checks above have hidden from it.
    Schemas,
    /// The file's `input_key`.
    InputKey(&'a str),
    /// The file's `output_key`.
    OutputKey(&'a str),
    /// The most attempts.
    Retry(u32),
    /// The limit on an attempt, in milliseconds.
    Timeout(u32),
}

impl Node {
    /// What edges must deliver to it.
    pub fn receives(&self) -> Schema {
        under_key(self.common.input_key.as_deref(), &self.input.schema)
    }

    /// What its edges carry away.
    pub fn sends(&self) -> Schema {
        under_key(self.common.output_key.as_deref(), &self.output.schema)
    }

    /// What repeating it would do.
    pub fn effect(&self) -> Effect {
        let by_default = || self.behaviour.as_ref()?.request_effect();
        self.common.effect.or_else(by_default).unwrap_or(Effect::None)
    }

    /// Whether it has a `set` or an `append`.
    pub fn updates_state(&self) -> bool {
        !(self.common.set.is_empty() && self.common.append.is_empty())
    }

    /// What goes round its body, innermost first. The loader and the export both follow this list.
    pub fn wrappers(&self) -> Vec<Wrapper<'_>> {
        let common = &self.common;
        let kind = self.behaviour.as_ref();
        let sends_requests = kind.is_some_and(|kind| kind.request_effect().is_some());
        let keeps_time = kind.is_some_and(|kind| kind.keeps_time());
        let wrappers = [
            common
                .effect
                .filter(|effect| *effect != Effect::None && !sends_requests)
                .map(Wrapper::Effect),
            self.output.is_checked().then_some(Wrapper::CheckOutput),
            self.input_read_later.then_some(Wrapper::NoteInput),
            self.input.is_checked().then_some(Wrapper::CheckInput),
            Some(Wrapper::Schemas),
            common.input_key.as_deref().map(Wrapper::InputKey),
            common.output_key.as_deref().map(Wrapper::OutputKey),
            common.retry.map(|retry| Wrapper::Retry(retry.attempts.get())),
            common.timeout_ms.filter(|_| !keeps_time).map(|limit| Wrapper::Timeout(limit.get())),
        ];
        wrappers.into_iter().flatten().collect()
    }

    /// What it does, in one line.
    pub fn summary(&self) -> String {
        const LONGEST: usize = 120;
        let summary =
            self.behaviour.as_ref().map(|behaviour| behaviour.summary()).unwrap_or_default();
        let line = summary.split_whitespace().collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }

    /// The Rust expression that makes its body. Empty for a node that did not pass `check`.
    pub fn export(&self, names: &mut dyn RustNames) -> TokenStream {
        self.behaviour.as_ref().map(|behaviour| behaviour.export(self, names)).unwrap_or_default()
    }

    /// Whether it waits for all of its sources.
    pub fn joins(&self) -> bool {
        self.behaviour.as_ref().is_some_and(|behaviour| behaviour.joins())
    }

    /// The graph files that it and the nodes inside it name.
    pub(crate) fn graph_uses(&self) -> Vec<GraphUse<'_>> {
        let path = self.behaviour.as_ref().and_then(|behaviour| behaviour.subgraph());
        let body = path.map(|path| GraphUse { field: "graph".into(), path, tool: None });
        let tools = self.with_inline().flat_map(|node| {
            let within = &node.place.keys()[self.place.keys().len()..];
            node.tool_graphs().map(move |used| GraphUse {
                field: within.iter().map(|key| format!("{key}.")).chain([used.field]).collect(),
                ..used
            })
        });
        body.into_iter().chain(tools).collect()
    }

    /// This node, then those inside its tools and its sub-agents, at any depth.
    pub fn with_inline(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.inner().rev())))
    }

    /// The nodes written directly inside it.
    pub(super) fn inner(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.inline.values().chain(self.agents.values())
    }

    /// Whether it is written inside another node.
    pub(crate) fn is_inner(&self) -> bool {
        self.place.keys().len() > 2
    }

    /// Whether it is a sub-agent, or an agent that is a tool.
    pub(crate) fn is_inner_agent(&self) -> bool {
        self.is_inner() && AGENT_KINDS.contains(&&*self.kind)
    }

    /// Whether it, or one of its tools, may read the state other than through an expression.
    pub(crate) fn may_read_all_state(&self) -> bool {
        self.with_inline().flat_map(|node| &node.behaviour).any(|kind| kind.may_read_all_state())
    }
}

fn under_key(key: Option<&str>, schema: &Schema) -> Schema {
    key.map_or_else(|| schema.clone(), |key| Schema::record([(key, schema, true)]))
}
