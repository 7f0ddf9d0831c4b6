//! Points out a connection that has not been chosen yet.

use superstep_connect::{ConnectionKind, Connections};

use crate::place::{Findings, Place};
use crate::{Fix, Use, UseKind};

/// More than this are easier to choose from the field's list.
const MOST_OFFERED: usize = 3;

/// Reports the empty name at `place`, if that is a node's field for one of the things it `uses`.
pub(super) fn ask_to_choose(
    place: &Place,
    uses: &[Use],
    connections: &Connections,
    findings: &mut Findings,
) -> Option<()> {
    let field = place.keys().last()?.as_str();
    let (kind, noun) = uses.iter().filter(|it| it.name.is_empty()).find_map(|it| {
        Some(match (field, it.kind) {
            ("model", UseKind::Model) => (ConnectionKind::Model, "a model"),
            ("connection", UseKind::Database) => (ConnectionKind::Database, "a database"),
            ("connection", UseKind::Http) => (ConnectionKind::Http, "an HTTP service"),
            ("connection", UseKind::Mcp) => (ConnectionKind::Mcp, "an MCP server"),
            _ => return None,
        })
    })?;
    let known = Vec::from_iter(connections.describe().into_iter().filter(|it| it.kind == kind));
    let message = match known.is_empty() {
        true => format!("add {noun} to the workspace's connections, and name it here"),
        false => format!("choose {noun}"),
    };
    findings.error(place.clone(), message);
    let offered = known.into_iter().take(MOST_OFFERED);
    findings.offer(offered.map(|it| Fix::set(format!("Use `{}`", it.name), place, it.name)));
    Some(())
}
