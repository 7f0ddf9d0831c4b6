//! Tools' names as servers accept them: at most 64 of `A-Za-z0-9_-`.

use indexmap::IndexMap;
use rig_core::message::ToolName;
use superstep_core::{Result, ToolInfo};

const MAX_NAME_LEN: usize = 64;

/// Each name on the wire, with the real one.
pub(super) struct ToolNames(IndexMap<String, String>);

impl ToolNames {
    pub(super) fn of(tools: &[ToolInfo]) -> Self {
        let mut real: Vec<_> = tools.iter().map(|tool| &tool.name).collect();
        // Names that are already acceptable keep their spelling.
        real.sort_by_key(|name| acceptable(name) != **name);
        let mut names = IndexMap::new();
        for name in real {
            let mut wire = acceptable(name);
            while names.contains_key(&wire) {
                wire = acceptable(&format!("_{}_{wire}", names.len()));
            }
            names.insert(wire, name.clone());
        }
        Self(names)
    }

    pub(super) fn real<'a>(&'a self, wire: &'a str) -> &'a str {
        self.0.get(wire).map_or(wire, String::as_str)
    }

    pub(super) fn wire(&self, real: &str) -> Result<ToolName> {
        let known = self.0.iter().find(|(_, name)| *name == real);
        Ok(ToolName::new(known.map_or_else(|| acceptable(real), |(wire, _)| wire.clone()))?)
    }
}

fn acceptable(name: &str) -> String {
    let name = if name.is_empty() { "tool" } else { name };
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    safe.take(MAX_NAME_LEN).collect()
}
