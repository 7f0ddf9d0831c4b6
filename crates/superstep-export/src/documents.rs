//! The documents that `load` nodes read, as an export carries them.

use std::fs;
use std::path::{Component, Path};

use superstep_connect::{ConnectionKind, Connections};
use superstep_file::{Bundle, Use, UseKind};

use crate::ExportError;
use crate::folder::failed;
use crate::readme::block;

/// The names at the top of a crate that are its own. Some file systems ignore case.
const TAKEN: [&str; 14] = [
    "benches",
    "build.rs",
    "examples",
    "cargo.lock",
    "cargo.toml",
    "readme.md",
    "runtime",
    "rust-toolchain.toml",
    "rustfmt.toml",
    "seeds",
    "src",
    "superstep.json",
    "target",
    "tests",
];

/// What a bundle reads besides its settings.
pub(crate) struct Documents<'a> {
    workspace: &'a Path,
    /// The files to copy, by their path in the workspace, which they keep in the crate.
    carried: Vec<String>,
    /// Folders, paths that depend on a value, and files that cannot be copied.
    left: Vec<String>,
    servers: Vec<String>,
    /// The databases that no seed makes.
    databases: Vec<String>,
}

impl<'a> Documents<'a> {
    pub(crate) fn of(bundle: &Bundle, connections: &'a Connections) -> Self {
        let (uses, workspace) = (bundle.uses(), connections.folder());
        let named = |wanted| {
            let found = uses.iter().filter(move |Use { kind, .. }| *kind == wanted);
            found.map(|it| it.name.clone())
        };
        let (carried, left) = named(UseKind::Files).partition(|path| can_carry(workspace, path));
        let unseeded = named(UseKind::Database).filter(|name| {
            let settings = connections.settings(ConnectionKind::Database, name);
            settings.is_some_and(|it| it["seed"].is_null())
        });
        let (servers, databases) = (named(UseKind::Mcp).collect(), unseeded.collect());
        Self { workspace, carried, left, servers, databases }
    }

    pub(crate) fn read(&self) -> Result<Vec<(String, Vec<u8>)>, ExportError> {
        let read = |path: &String| {
            let file = self.workspace.join(path);
            Ok((path.clone(), fs::read(&file).map_err(failed(&file))?))
        };
        self.carried.iter().map(read).collect()
    }

    /// The section of the crate's README that says what came along and what did not.
    pub(crate) fn notes(&self) -> String {
        let lists = [
            ("These documents were copied from the workspace:", &self.carried),
            (
                "These paths are loaded but were **not copied**. Put their files beside `superstep.json`, or pass\nthe workspace's own as `--settings`:",
                &self.left,
            ),
            (
                "These MCP servers are **not included**. Each must be installed or reachable where this runs:",
                &self.servers,
            ),
            (
                "These databases were **not copied**. Each starts empty unless its `path` in `superstep.json`\nleads to your data:",
                &self.databases,
            ),
        ];
        let mut notes = String::new();
        for (about, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            notes += &format!("\n{about}\n\n{}", block(names.iter().cloned()));
        }
        if notes.is_empty() { notes } else { format!("\n## What it reads\n{notes}") }
    }
}

/// Only a file that the graph names outright, so that an export never sweeps up a folder's secrets.
fn can_carry(workspace: &Path, path: &str) -> bool {
    let parts: Vec<_> =
        Path::new(path).components().filter(|it| *it != Component::CurDir).collect();
    let is_plain = |part: &Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
    let is_taken =
        |top: &Component<'_>| TAKEN.iter().any(|name| top.as_os_str().eq_ignore_ascii_case(name));
    let real = workspace.join(path).canonicalize().ok().zip(workspace.canonicalize().ok());
    !path.contains('{')
        && parts.iter().all(is_plain)
        && !parts.first().is_some_and(is_taken)
        && real.is_some_and(|(file, workspace)| file.starts_with(workspace) && file.is_file())
}
