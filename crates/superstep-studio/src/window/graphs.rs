//! The window's commands that change graphs. A `file` is a path in the workspace.

use superstep_connect::{CONNECTIONS_FILE, Connections};
use superstep_file::{Edit, JsonText, Leftover, Rename, Selected, UseKind};

use super::draft::{Direction, Draft};
use super::editor::Editor;
use super::{GraphView, Keep, Reply, Section, Studio};
use crate::disk::parse_json;
use crate::{Failure, GraphSource};

impl Studio {
    /// Opens a graph in the editor, or returns it as it is there.
    pub fn open_graph(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.change(file, |_| Ok(())))
    }

    /// Writes a blank graph and opens it.
    pub fn create_graph(&self, name: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.create(name))
    }

    /// Writes a copy of an example, with the graphs, connections and data that it needs, and opens it.
    pub fn create_from_example(&self, name: &str, example: &str) -> Reply<GraphView> {
        let view = self.edit(|editor| editor.create_from(name, example));
        self.session()?.refresh();
        view
    }

    /// Writes a copy of a graph and its tests beside it, and opens that.
    pub fn duplicate_graph(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.duplicate(file))
    }

    /// Moves a graph and its tests to the workspace's trash. Returns the graphs that used it.
    pub fn delete_graph(&self, file: &str) -> Reply<Vec<Leftover>> {
        self.edit(|editor| editor.delete(file))
    }

    /// Brings a deleted graph back, and opens it.
    pub fn restore_graph(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.restore(file))
    }

    /// The deleted graphs that can be brought back.
    pub fn deleted_graphs(&self) -> Reply<Vec<String>> {
        Ok(self.session()?.editor.lock().deleted())
    }

    /// Keeps the edit that a field would make if it were left now; `None` once it has been left.
    /// It counts as an unsaved edit if the app ends or the file changes meanwhile.
    pub fn note_typing(&self, file: &str, typing: Option<Edit>) -> Reply<()> {
        self.session()?.editor.lock().note_typing(file, typing)
    }

    /// Applies all the edits or none, as one undo step.
    pub fn edit_graph(&self, file: &str, edits: &[Edit]) -> Reply<GraphView> {
        self.edit(|editor| editor.edit(file, edits))
    }

    /// Renames something in every graph and test that mentions it, as one undo step.
    pub fn rename(&self, file: &str, what: &Rename) -> Reply<GraphView> {
        self.edit(|editor| editor.rename(file, what))
    }

    /// Moves nodes to a new graph beside this one, and runs that in their place.
    pub fn extract_subgraph(&self, file: &str, nodes: &[String], name: &str) -> Reply<GraphView> {
        let view = self.edit(|editor| editor.extract(file, nodes, name));
        self.session()?.refresh();
        view
    }

    /// Renames a connection in `superstep.json` and in the graphs that name it, which are saved.
    pub fn rename_connection(
        &self,
        section: Section,
        name: &str,
        to: &str,
    ) -> Reply<Vec<Leftover>> {
        let (session, kind) = (self.session()?, section.into());
        let connections = session.workspace.connections()?;
        let missing = || Failure::new(format!("there is no connection `{name}`"));
        let settings = connections.settings(kind, name).ok_or_else(missing)?;
        if connections.settings(kind, to).is_some() {
            return Err(Failure::new(format!("`{to}` already exists; choose another name")));
        }
        let used_as = match section {
            Section::Models => UseKind::Model,
            Section::Http => UseKind::Http,
            Section::Databases => UseKind::Database,
            Section::Mcp => UseKind::Mcp,
        };
        let file = session.workspace.folder().join(CONNECTIONS_FILE);
        let in_settings = || {
            Connections::save(&file, kind, to, settings)?;
            let removed = Connections::remove(&file, kind, name);
            removed.inspect_err(|_| drop(Connections::remove(&file, kind, to)))?;
            Ok(())
        };
        let leftovers =
            self.edit(|editor| editor.rename_connection((used_as, name, to), in_settings));
        session.refresh();
        leftovers
    }

    /// Makes the window's runs give this output in place of running a node; `None` unpins it.
    pub fn pin_node(&self, file: &str, node: &str, output: Option<&JsonText>) -> Reply<GraphView> {
        let output = output.map(|text| parse_json(&text.0, "the output")).transpose()?;
        self.edit(|editor| editor.pin(file, node, output))
    }

    /// The selection as text for the clipboard, which [`Edit::Paste`] takes.
    pub fn copy_selection(&self, file: &str, selection: &Selected) -> Reply<String> {
        self.session()?.editor.lock().copy(file, selection)
    }

    /// Takes back the last edit or reload. The view has another file if that renamed the graph.
    pub fn undo(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.step(file, Direction::Undo))
    }

    /// Makes an undone edit again.
    pub fn redo(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.step(file, Direction::Redo))
    }

    /// Saves a graph, unless that would overwrite a change on disk.
    pub fn save_graph(&self, file: &str) -> Reply<GraphView> {
        self.edit(|editor| editor.change(file, Draft::save))
    }

    /// Settles a conflict between unsaved edits and a change on disk.
    pub fn resolve_conflict(&self, file: &str, keep: Keep) -> Reply<GraphView> {
        self.edit(|editor| editor.resolve(file, keep))
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Editor) -> Reply<T>) -> Reply<T> {
        self.session()?.edit(change)
    }

    /// A graph as the editor has it, saved or not, and without its pins.
    pub(crate) fn source(&self, file: &str) -> Reply<GraphSource> {
        self.session()?.editor.lock().source(file)
    }

    /// The same with its pins, for a run in the window.
    pub(crate) fn source_to_run(&self, file: &str) -> Reply<GraphSource> {
        self.session()?.editor.lock().pinned_source(file)
    }
}
