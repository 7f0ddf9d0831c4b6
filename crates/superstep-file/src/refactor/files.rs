//! The files and connections that graphs name, and changing those names.

use superstep_core::Json;

use super::{Leftover, Project};
use crate::bundle::relative_to;
use crate::edit::{Edited, set_at};
use crate::{Document, EditError, GRAPH_SUFFIX, Use, UseKind, form, kinds};

impl Document {
    /// The graph files that it names, if it is itself in `file`.
    pub fn graphs_used(&self, file: &str) -> Vec<String> {
        self.graph_paths().iter().filter_map(|path| named_by(file, path)).collect()
    }

    /// This graph as it must be written in the file `to`, to name what it names from `from`.
    /// `moved` says where each graph that it uses is now.
    #[must_use]
    pub fn relocated(&self, from: &str, to: &str, moved: impl Fn(String) -> String) -> Self {
        let mut graph = self.json().as_object().cloned().unwrap_or_default();
        form::for_each_field(&mut graph, "graph", |path| {
            let Some(target) = named_by(from, path).map(&moved) else { return };
            if named_by(to, path).as_ref() != Some(&target) {
                *path = path_between(to, &target).into();
            }
        });
        Self::from_json(graph.into())
    }
}

fn named_by(file: &str, path: &Json) -> Option<String> {
    path.as_str().filter(|path| !path.is_empty()).map(|path| relative_to(file, path))
}

/// How the file `from` names the file `to`.
pub(super) fn path_between(from: &str, to: &str) -> String {
    let (from, to) = (Vec::from_iter(from.split('/')), Vec::from_iter(to.split('/')));
    let folders = from.len() - 1;
    let shared =
        from[..folders].iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    "../".repeat(folders - shared) + &to[shared..].join("/")
}

/// The file of a graph that a person calls `name`, and the name that the graph gets.
pub fn graph_file(name: &str) -> Edited<(String, &str)> {
    let stem = name.trim().trim_end_matches(GRAPH_SUFFIX);
    let is_hidden = |part: &str| part.is_empty() || (part.starts_with('.') && part != "..");
    if stem.split('/').any(is_hidden) {
        return Err(EditError::new("a graph needs a name that does not start with a dot"));
    }
    Ok((format!("{stem}{GRAPH_SUFFIX}"), stem.rsplit('/').next().unwrap_or(stem)))
}

impl Project {
    pub(super) fn require_free(&self, file: &str) -> Edited {
        match self.graphs.contains_key(file) {
            true => Err(EditError::new(format!("{file}: a graph with this name already exists"))),
            false => Ok(()),
        }
    }

    pub(super) fn move_graph(&mut self, old: &str, name: &str) -> Edited {
        let (new, name) = graph_file(name)?;
        self.rewrite(old, |graph| set_at(graph, &["name".into()], Some(name.into())))?;
        if new == old {
            return Ok(());
        }
        self.require_free(&new)?;
        let moved = |file: String| if file == old { new.clone() } else { file };
        let relocate = |(file, document): (String, Document)| {
            let to = moved(file.clone());
            let is_concerned =
                file == old || document.graphs_used(&file).iter().any(|it| it == old);
            let document =
                if is_concerned { document.relocated(&file, &to, moved) } else { document };
            (to, document)
        };
        self.graphs = std::mem::take(&mut self.graphs).into_iter().map(relocate).collect();
        self.tests = std::mem::take(&mut self.tests)
            .into_iter()
            .map(|(file, it)| (moved(file), it))
            .collect();
        Ok(())
    }

    /// The graphs that name `file`, which would break without it.
    pub fn users(&self, file: &str) -> Vec<Leftover> {
        let users = self
            .graphs
            .iter()
            .filter(|(user, it)| it.graphs_used(user).iter().any(|it| it == file));
        users.map(|(user, _)| Leftover::in_file(user, format!("this uses {file}"))).collect()
    }

    /// Makes the graph in `file` name a connection `new` wherever it names it `old`.
    pub fn rename_connection(&mut self, file: &str, kind: UseKind, old: &str, new: &str) -> Edited {
        let editor = match kind {
            UseKind::Model => "model",
            UseKind::Http => "http",
            UseKind::Database => "database",
            UseKind::Mcp => "mcp",
            UseKind::Host | UseKind::AnyHost | UseKind::Files => return Ok(()),
        };
        let bundle = self.bundle(file);
        let nodes = bundle.root_graph().into_iter().flat_map(|graph| graph.placed_nodes());
        let written = self.document(file)?.json();
        // A node that names no model uses the one called `default`.
        let implicit = nodes.filter_map(|(place, node)| {
            let uses = node.behaviour.as_ref()?.uses();
            let mut fields = form::fields(kinds::form_of(&node.kind)?);
            let place = place.at(fields.find(|(_, field)| field["x-editor"] == editor)?.0);
            (uses.contains(&Use::new(kind, old)) && place.find(written).is_null()).then_some(place)
        });
        let implicit = Vec::from_iter(implicit);
        self.rewrite(file, |graph| {
            form::for_each_field(graph, editor, |name| {
                if name == old {
                    *name = new.into();
                }
            });
            implicit.iter().try_for_each(|place| set_at(graph, place.keys(), Some(new.into())))
        })
    }
}
