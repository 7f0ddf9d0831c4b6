//! What the code in one field of a graph can see.

use superstep_connect::Reads;
use superstep_core::schema::Schema;

use super::guess::FARTHEST;
use super::{Graph, Node, START};

const ALWAYS_VISIBLE: [&str; 6] =
    ["input", "state", "start", "nodes", "started_at", "idempotency_key"];

/// A field that holds an expression, a template, SQL or a script.
pub(crate) struct Site<'a> {
    pub(crate) graph: &'a Graph,
    /// The node on the canvas that has it, or that its branch leaves.
    pub(crate) owner: &'a str,
    /// That node, or the one inside it that has the field.
    pub(crate) node: Option<&'a Node>,
    pub(crate) is_update: bool,
    /// Whether it is evaluated once its owner has finished.
    pub(crate) sees_output: bool,
    /// Whether it is the `until` of a `loop`, which sees a message in place of an input.
    ends_loop: bool,
}

impl Graph {
    /// The type of each variable that the field at `path` sees. `nodes` has those that `reads` names.
    pub fn variables<'a>(
        &'a self,
        path: &[String],
        reads: &'a Reads,
    ) -> impl Fn(&str) -> Option<Schema> + use<'a> {
        let site = self.site(path);
        move |name| site.declared(name, reads)
    }

    pub(crate) fn site(&self, path: &[String]) -> Site<'_> {
        let keys = Vec::from_iter(path.iter().map(String::as_str));
        let owner = match keys[..] {
            ["nodes", name, ..] => self.nodes.get(name).map(|node| &*node.name),
            ["branches", index, ..] => {
                index.parse().ok().and_then(|n: usize| self.branches.get(n)).map(|it| &*it.from)
            }
            _ => None,
        };
        let owner = owner.unwrap_or_default();
        let drawn = self.nodes.get(owner);
        let within = drawn.into_iter().flat_map(Node::with_inline);
        let innermost = within.filter(|node| path.starts_with(node.place.keys())).last();
        let is_update = matches!(keys[..], ["nodes", _, "set" | "append", _]);
        let sees_output = is_update || keys.first() == Some(&"branches");
        let ends_loop =
            innermost.is_some_and(|it| it.kind == "loop" && it.place.at("until").keys() == path);
        Site { graph: self, owner, node: innermost.or(drawn), is_update, sees_output, ends_loop }
    }
}

impl Site<'_> {
    /// The names of its variables.
    pub(crate) fn names(&self) -> Vec<&'static str> {
        let mut names = ALWAYS_VISIBLE.to_vec();
        names.extend(self.sees_output.then_some("output"));
        if let Some(node) = self.node {
            let kind = node.behaviour.iter().filter(|_| self.is_update);
            names.extend(kind.flat_map(|kind| kind.update_variables()));
            names.extend((node.is_inner_agent() || self.ends_loop).then_some("session"));
        }
        if self.ends_loop {
            names.retain(|name| *name != "input");
            names.push("message");
        }
        names
    }

    /// The type that a variable is sure to have.
    pub(crate) fn declared(&self, variable: &str, reads: &Reads) -> Option<Schema> {
        let graph = self.graph;
        Some(match variable {
            "message" if self.ends_loop => graph.types.get("Message").ok()?,
            "input" if self.ends_loop => return None,
            "input" if self.owner == START => graph.sent_by(START),
            "input" => self.node.map(|node| node.input.schema.clone()).unwrap_or_default(),
            "output" if self.sees_output => graph.sent_by(self.owner),
            "start" => graph.sent_by(START),
            "state" => graph.state.schema.clone(),
            "started_at" | "idempotency_key" => graph.types.get("string").ok()?,
            "nodes" => self.outputs(reads, Node::sends),
            _ => return self.names().contains(&variable).then(Schema::any),
        })
    }

    /// The same, with a guess in place of `any`: that a state has only the fields that the file
    /// mentions, and that a `transform` gives the type of its expression.
    pub(crate) fn likely(&self, variable: &str, reads: &Reads) -> Option<Schema> {
        self.guessed(variable, reads, FARTHEST)
    }

    pub(super) fn guessed(&self, variable: &str, reads: &Reads, reach: usize) -> Option<Schema> {
        let (graph, declared) = (self.graph, self.declared(variable, reads)?);
        let guess = match variable {
            "nodes" => Some(self.outputs(reads, |node| {
                graph.guessed_output(&node.name, reach).unwrap_or_else(|| node.sends())
            })),
            _ if !declared.is_any() => None,
            "state" if graph.state.declared.is_none() => Some(graph.guessed_state()),
            "input" => self.node.and_then(|node| graph.guessed_input(node, reach)),
            "output" => graph.guessed_output(self.owner, reach),
            _ => None,
        };
        guess.or(Some(declared))
    }

    /// A record of the outputs of the nodes that `reads` names.
    fn outputs(&self, reads: &Reads, output: impl Fn(&Node) -> Schema) -> Schema {
        let read = reads.paths().filter(|path| path[0] == "nodes");
        let read = read.filter_map(|path| self.graph.nodes.get(path.get(1)?));
        let outputs = Vec::from_iter(read.map(|node| (&*node.name, output(node))));
        Schema::record(outputs.iter().map(|(name, schema)| (*name, schema, false)))
    }
}
