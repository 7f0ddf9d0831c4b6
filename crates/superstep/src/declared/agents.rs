//! The settings of composed agents that are given as text.

#[cfg(feature = "files")]
use std::path::{Component, Path};

use superstep_agent::{SESSION, ToolContext};
use superstep_connect::{Expr, Scope, Template};
use superstep_core::{Data, Message, Result};
use superstep_graph::Ctx;

use super::prompt::node_scope;

/// Writes a node's request to its agents from a [`Template`], for [`map_input`](superstep_graph::NodeDef::map_input).
pub fn request<I: Data>(
    template: &str,
) -> Result<impl Fn(I, &Ctx) -> Result<String> + Send + Sync + use<I>> {
    let template = Template::new(template)?;
    Ok(move |input: I, ctx: &Ctx| template.render(&node_scope(&input, ctx)))
}

/// A loop's test, from an [`Expr`] that sees the round's last `message` and the `session`.
pub fn until(
    expression: &str,
) -> Result<impl Fn(&Message, &Ctx) -> Result<bool> + Send + Sync + use<>> {
    let test = Expr::new(expression)?;
    Ok(move |message: &Message, ctx: &Ctx| {
        let scope = Scope::of(ctx).with("message", message.clone());
        test.test(&scope.with(SESSION, ctx.session_values()?))
    })
}

/// A folder of the workspace for an agent to work in. It cannot be the workspace itself or a hidden
/// folder, where a model could rewrite the connections or the stored runs.
#[cfg(feature = "files")]
pub fn folder(
    path: &str,
    connections: &superstep_connect::Connections,
) -> Result<superstep_agent::Folder> {
    let refuse = |why| Err(superstep_core::Error::refused(why));
    let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    if parts.clone().next().is_none() || !parts.clone().all(is_plain) {
        return refuse("name a folder inside the workspace that is not hidden, such as `reports`");
    }
    if connections.file().is_none() {
        return refuse("there is no superstep.json to say where the workspace is");
    }
    Ok(superstep_agent::Folder::inside(
        connections.folder().join("."),
        std::path::PathBuf::from_iter(parts),
    ))
}
