//! What a graph reaches outside itself, for a person to see before it first runs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use specta::Type;
use url::Url;

use crate::model::{Graphs, Node};

/// Something outside a graph that one of its nodes or tools reaches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
pub struct Use {
    /// What sort of thing it is.
    pub kind: UseKind,
    /// Which one.
    pub name: String,
}

/// What a [`Use`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum UseKind {
    /// A model connection.
    Model,
    /// An HTTP connection.
    Http,
    /// A database connection.
    Database,
    /// An MCP connection.
    Mcp,
    /// The scheme, host and port of an `http` node that has no connection.
    Host,
    /// The `url` of such a node, as written, when a value can decide its host.
    AnyHost,
    /// The `path` of a `load` node, as written.
    Files,
}

impl Use {
    pub(crate) fn new(kind: UseKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    /// Where a URL template leads. Its host is known only if the text before any value settles it.
    pub(crate) fn host_of(url: &str) -> Self {
        let origin =
            |text: &str| Url::parse(text).ok().map(|url| url.origin().ascii_serialization());
        let known = match url.split_once('{') {
            None => origin(url),
            Some((fixed, _)) => origin(&format!("{fixed}@a"))
                .filter(|it| Some(it) == origin(&format!("{fixed}@b")).as_ref()),
        };
        known
            .map_or_else(|| Self::new(UseKind::AnyHost, url), |host| Self::new(UseKind::Host, host))
    }
}

pub(crate) fn of(graphs: &Graphs) -> Vec<Use> {
    let nodes = graphs.values().flat_map(|graph| graph.nodes.values()).flat_map(Node::with_inline);
    let uses = nodes.flat_map(|node| {
        let servers = node.tools().iter().flat_map(|tool| &tool.mcp);
        let own = node.behaviour.iter().flat_map(|kind| kind.uses());
        own.chain(servers.map(|name| Use::new(UseKind::Mcp, name)))
    });
    uses.collect::<BTreeSet<_>>().into_iter().collect()
}
