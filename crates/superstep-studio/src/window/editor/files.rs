//! Making, copying, deleting and restoring graph files. A graph's tests go wherever it does.

use std::fs;
use std::path::PathBuf;

use superstep_file::{
    Document, Edit, GRAPH_SUFFIX, JsonText, Leftover, Setting, graph_file, tests_file,
};

use super::{EditOutcome, Editor, GraphView};
use crate::disk::{move_file, write_atomically};
use crate::window::Reply;
use crate::window::draft::{Keep, OnDisk, Recovery};
use crate::{Failure, Workspace};

const TRASH: &str = "trash";

/// `stem`, `stem-2`, `stem-3` and so on.
pub(super) fn numbered(stem: &str) -> impl Iterator<Item = String> {
    [stem.to_owned()].into_iter().chain((2..).map(move |n| format!("{stem}-{n}")))
}

impl Editor {
    pub(in crate::window) fn create(&mut self, name: &str) -> Reply<GraphView> {
        let (file, name) = graph_file(name)?;
        self.write_new(&file, &Document::blank(name).canonical())?;
        self.conclude(&file, EditOutcome::default())
    }

    /// The copy has the graph's unsaved edits too.
    pub(in crate::window) fn duplicate(&mut self, file: &str) -> Reply<GraphView> {
        let mut copy = self.draft(file)?.document()?.clone();
        let stem = self.free_stem(&format!("{}-copy", file.trim_end_matches(GRAPH_SUFFIX)));
        let (new, name) = graph_file(&stem)?;
        let value = Some(JsonText::from(&name.into()));
        copy.apply(&Edit::SetSetting { field: Setting::Name, value })?;
        self.write_new(&new, &copy.canonical())?;
        if let Ok(tests) = self.text(&tests_file(file)) {
            self.write_new(&tests_file(&new), &tests)?;
        }
        self.conclude(&new, EditOutcome::default())
    }

    /// Moves a graph to the trash, and returns the graphs that used it.
    pub(in crate::window) fn delete(&mut self, file: &str) -> Reply<Vec<Leftover>> {
        self.draft(file)?.keep()?;
        self.workspace.make_private_folder()?;
        for (kept, trashed) in self.belongings(file) {
            // Nothing of an earlier graph of this name may come back with this one.
            fs::remove_file(&trashed).ok();
            if kept.symlink_metadata().is_ok() {
                move_file(&kept, &trashed)?;
            }
        }
        self.drafts.remove(file);
        self.shown.remove(file);
        Ok(self.project("").0.users(file))
    }

    /// The graphs in the trash whose names are free.
    pub(in crate::window) fn deleted(&self) -> Vec<String> {
        let mut graphs = Workspace::at(self.workspace.private(TRASH)).contents().graphs;
        graphs.retain(|file| !self.is_taken(file));
        graphs
    }

    /// Settles a conflict. A file that is saved over goes to the trash, since nothing else holds it.
    pub(in crate::window) fn resolve(&mut self, file: &str, keep: Keep) -> Reply<GraphView> {
        let (path, mut outcome) = (self.workspace.graph_path(file)?, EditOutcome::default());
        let draft = self.draft(file)?;
        draft.follow_disk();
        if matches!(keep, Keep::Mine) && draft.in_conflict() && draft.on_disk != OnDisk::Missing {
            let theirs = fs::read(&path).map_err(|error| Failure::at(file, error))?;
            let copy = self.workspace.private(TRASH).join(format!("{file}.replaced"));
            self.workspace.make_private_folder()?;
            write_atomically(&copy, &theirs)?;
            let name = self.workspace.relative(&copy).unwrap_or_default();
            outcome.remarks.push(format!("The other version is kept as {name}."));
        }
        self.draft(file)?.resolve(keep)?;
        self.conclude(file, outcome)
    }

    pub(in crate::window) fn restore(&mut self, file: &str) -> Reply<GraphView> {
        self.require_absent(file)?;
        let mut trashed = Vec::from(self.belongings(file));
        trashed.retain(|(_, trashed)| trashed.symlink_metadata().is_ok());
        if trashed.is_empty() {
            return Err(Failure::at(file, "there is no deleted graph of this name"));
        }
        for (kept, trashed) in trashed.iter().filter(|(kept, _)| !kept.exists()) {
            move_file(trashed, kept)?;
        }
        self.drafts.remove(file);
        self.conclude(file, EditOutcome::default())
    }

    /// Where a graph, its tests and its unsaved edits are kept, and where in the trash each goes.
    fn belongings(&self, file: &str) -> [(PathBuf, PathBuf); 3] {
        let (folder, trash) = (self.workspace.folder(), self.workspace.private(TRASH));
        [
            (folder.join(file), trash.join(file)),
            (folder.join(tests_file(file)), trash.join(tests_file(file))),
            (Recovery::of(&self.workspace, file).path, trash.join(format!("{file}.draft"))),
        ]
    }

    /// `stem`, or else that with the first number that no graph or test file has.
    fn free_stem(&self, stem: &str) -> String {
        let is_free = |stem: &String| {
            let file = format!("{stem}{GRAPH_SUFFIX}");
            !self.is_taken(&file) && !self.is_taken(&tests_file(&file))
        };
        numbered(stem).find(is_free).unwrap_or_default()
    }

    pub(super) fn is_taken(&self, file: &str) -> bool {
        self.exists(file) || self.drafts.get(file).is_some_and(|draft| draft.is_dirty())
    }

    /// Refuses a graph file outside the workspace too.
    pub(super) fn require_absent(&self, file: &str) -> Reply<()> {
        let is_graph = file.ends_with(GRAPH_SUFFIX);
        self.workspace.graph_path(&if is_graph {
            file.to_owned()
        } else {
            format!("{file}{GRAPH_SUFFIX}")
        })?;
        match (self.is_taken(file), is_graph) {
            (true, true) => Err(Failure::at(file, "a graph with this name already exists")),
            (true, false) => Err(Failure::at(file, "this file already exists")),
            (false, _) => Ok(()),
        }
    }

    pub(super) fn write_new(&mut self, file: &str, text: &str) -> Reply<()> {
        self.require_absent(file)?;
        // A deleted graph of this name has nothing to do with the new one.
        self.drafts.remove(file);
        Recovery::of(&self.workspace, file).discard();
        write_atomically(&self.workspace.folder().join(file), text.as_bytes())
    }
}
