//! Changes that may reach several files, each made and undone as one step.
//!
//! One that stays in its own graph is an ordinary unsaved edit. One that does not saves every file
//! that it changes, so that the folder is never left with half of it.

use std::collections::BTreeSet;
use std::fs;

use superstep_file::{
    Bundle, Document, EditError, GRAPH_SUFFIX, Leftover, Project, Rename, UseKind, graph_file,
    tests_file,
};

use super::pins::follow_rename;
use super::{EditOutcome, Editor, GraphView};
use crate::Failure;
use crate::disk::{move_file, parse_json, write_atomically};
use crate::window::Reply;
use crate::window::draft::{Direction, Draft, FileChange, Keep, Pin, Pins, Spread};

impl Editor {
    pub(in crate::window) fn rename(&mut self, file: &str, what: &Rename) -> Reply<GraphView> {
        let bundle = self.bundle(file);
        let mut pins = self.draft(file)?.pins.clone();
        let is_fresh = |(node, pin): &(&String, &Pin)| {
            bundle.staleness(file, node, &pin.output, &pin.fingerprint).is_none()
        };
        let mut fresh: Pins =
            pins.iter().filter(is_fresh).map(|(node, pin)| (node.clone(), pin.clone())).collect();
        let (old, new_file) = match what {
            Rename::Node { name, to } => {
                [&mut pins, &mut fresh].into_iter().for_each(|pins| follow_rename(pins, name, to));
                (name.as_str(), file.to_owned())
            }
            Rename::Graph { to } => (file.rsplit('/').next().unwrap_or(file), graph_file(to)?.0),
            Rename::Type { name, .. } => (name.as_str(), file.to_owned()),
            Rename::Field { path, .. } => {
                // A pinned value keeps the old name, so such a pin is rightly stale.
                fresh.clear();
                (path.last().map_or("", String::as_str), file.to_owned())
            }
        };
        let view = self.refactor(file, &new_file, old, |project| {
            let leftovers = project.rename(file, what)?;
            // A new name changes nothing about what a node would give.
            let renamed: Bundle = project.bundle(&new_file);
            for (node, pin) in pins.iter_mut().filter(|(node, _)| fresh.contains_key(*node)) {
                pin.fingerprint = renamed.fingerprint(&new_file, node).unwrap_or_default();
            }
            Ok((leftovers, pins))
        })?;
        if let Rename::Node { name, to } = what {
            self.draft(file)?.renamed.push((name.clone(), to.clone()));
        }
        Ok(view)
    }

    pub(in crate::window) fn extract(
        &mut self,
        file: &str,
        nodes: &[String],
        name: &str,
    ) -> Reply<GraphView> {
        let mut pins = self.draft(file)?.pins.clone();
        pins.retain(|node, _| !nodes.contains(node));
        self.refactor(file, file, "", |project| Ok((project.extract(file, nodes, name)?, pins)))
    }

    /// Makes every graph of this workspace name a connection by its new name. `settings` renames it
    /// in `superstep.json`, once nothing else stands in the way.
    pub(in crate::window) fn rename_connection(
        &mut self,
        (kind, old, new): (UseKind, &str, &str),
        settings: impl FnOnce() -> Reply<()>,
    ) -> Reply<Vec<Leftover>> {
        let (before, leftovers) = self.project(old);
        let mut after = before.clone();
        for file in
            before.graphs.keys().filter(|file| self.workspace.inner_workspace(file).is_none())
        {
            after.rename_connection(file, kind, old, new)?;
        }
        let changes = self.differences(&before, &after, [""; 2]);
        self.put_all(&changes)?;
        settings().inspect_err(|_| self.take_back(&changes))?;
        Ok(leftovers)
    }

    /// Undoes or redoes one step. Another file that has changed since is left alone, and listed.
    pub(in crate::window) fn step(&mut self, file: &str, direction: Direction) -> Reply<GraphView> {
        let Some(spread) = self.draft(file)?.spread(direction) else {
            return self.change(file, |draft| {
                draft.step(direction);
                Ok(())
            });
        };
        let mut spread = if direction == Direction::Undo { spread.reversed() } else { spread };
        let changed =
            spread.others.extract_if(.., |it| !self.holds(&it.file, it.before.as_deref()));
        let message = "this has changed since, so it was left as it is";
        let leftovers = changed.map(|it| Leftover::in_file(&it.file, message)).collect();
        self.carry_out(file, &spread, |draft| draft.step(direction))?;
        let file = spread.moved.as_ref().map_or(file, |(_, to)| to);
        self.conclude(
            file,
            EditOutcome { files: files_of(&spread), leftovers, ..EditOutcome::default() },
        )
    }

    /// `word` is the name that is changing: a file that cannot be read is listed if it has it.
    fn refactor(
        &mut self,
        file: &str,
        new_file: &str,
        word: &str,
        change: impl FnOnce(&mut Project) -> Result<(Vec<Leftover>, Pins), EditError>,
    ) -> Reply<GraphView> {
        let document = self.draft(file)?.document()?.clone();
        let (before, unreadable) = self.project(word);
        let mut after = before.clone();
        let (mut leftovers, pins) = change(&mut after)?;
        leftovers.extend(unreadable);
        let edited = after.graphs.get(new_file).cloned().unwrap_or_else(|| document.clone());
        let spread = Spread {
            moved: (new_file != file).then(|| (file.to_owned(), new_file.to_owned())),
            others: self.differences(&before, &after, [file, new_file]),
        };
        let outcome = EditOutcome {
            files: files_of(&spread),
            leftovers,
            ..EditOutcome::between(&document, &edited)
        };
        if spread.moved.is_none() && spread.others.is_empty() {
            self.draft(file)?.edit(edited, pins, None);
        } else {
            for created in spread.others.iter().filter(|it| it.before.is_none()) {
                self.require_absent(&created.file)?;
            }
            self.carry_out(file, &spread, |draft| draft.edit(edited, pins, Some(spread.clone())))?;
        }
        self.conclude(new_file, outcome)
    }

    /// Changes the other files, moves this one, lets `own` change its graph, and saves that.
    fn carry_out(
        &mut self,
        file: &str,
        spread: &Spread,
        own: impl FnOnce(&mut Draft),
    ) -> Reply<()> {
        let workspace = self.workspace.clone();
        self.draft(file)?.require_settled()?;
        let target = spread.moved.as_ref().map(|(_, to)| to.as_str());
        target.map_or(Ok(()), |target| self.require_absent(target))?;
        self.put_all(&spread.others)?;
        if let Some(target) = target {
            let moved = move_file(&workspace.graph_path(file)?, &workspace.graph_path(target)?);
            moved.inspect_err(|_| self.take_back(&spread.others))?;
            self.draft(file)?.moved(&workspace, target)?;
            self.shown.remove(file);
            let draft = self.drafts.remove(file);
            self.drafts.extend(draft.map(|draft| (target.to_owned(), draft)));
        }
        let draft = self.draft(target.unwrap_or(file))?;
        own(draft);
        draft.save_as_spelt()
    }

    /// Every graph and test file, and those among them that cannot be read and have `word`.
    pub(super) fn project(&self, word: &str) -> (Project, Vec<Leftover>) {
        let (mut project, mut unreadable) = (Project::default(), Vec::new());
        let mut skip = |file: &str, text: &str| {
            let message =
                format!("this cannot be read, so it was left as it is, and it has `{word}`");
            unreadable.extend(
                (!word.is_empty() && text.contains(word)).then(|| Leftover::in_file(file, message)),
            );
        };
        for entry in self.entries(self.workspace.contents().graphs) {
            let (file, tests) = (entry.file.as_str(), tests_file(&entry.file));
            let text = self.text(file).unwrap_or_default();
            match Document::parse(file, &text) {
                Ok(document) => drop(project.graphs.insert(file.to_owned(), document)),
                Err(_) => skip(file, &text),
            }
            let Ok(text) = self.text(&tests) else { continue };
            match parse_json(&text, &tests) {
                Ok(cases) => drop(project.tests.insert(entry.file, cases)),
                Err(_) => skip(&tests, &text),
            }
        }
        (project, unreadable)
    }

    /// How the files must change, but for the graph that is being edited, under both its names.
    fn differences(
        &self,
        before: &Project,
        after: &Project,
        [old, new]: [&str; 2],
    ) -> Vec<FileChange> {
        let change =
            |file: String, after| FileChange { before: self.text(&file).ok(), file, after };
        let graphs = after
            .graphs
            .iter()
            .filter(|(file, it)| *file != new && before.graphs.get(*file) != Some(it));
        let mut changes =
            Vec::from_iter(graphs.map(|(file, it)| change(file.clone(), Some(it.canonical()))));
        if let Some(text) = self.text(&tests_file(old)).ok().filter(|_| old != new) {
            changes.push(FileChange { file: tests_file(new), before: None, after: Some(text) });
            changes.push(change(tests_file(old), None));
        }
        let tests = after
            .tests
            .iter()
            .filter(|(file, it)| before.tests.get(*file).is_some_and(|old| old != *it));
        changes.extend(
            tests.map(|(file, it)| change(tests_file(file), Some(superstep_file::print_json(it)))),
        );
        changes
    }

    /// Whether a file still has this text, or the same graph.
    fn holds(&self, file: &str, expected: Option<&str>) -> bool {
        let graph = |text: Option<&str>| {
            Document::parse(file, text?).ok().filter(|_| file.ends_with(GRAPH_SUFFIX))
        };
        let text = self.text(file).ok();
        text.as_deref() == expected
            || graph(text.as_deref()).is_some_and(|it| Some(it) == graph(expected))
    }

    fn put_all(&mut self, changes: &[FileChange]) -> Reply<()> {
        for change in changes {
            self.drafts.get_mut(&change.file).map_or(Ok(()), |draft| draft.require_settled())?;
        }
        for (done, change) in changes.iter().enumerate() {
            self.put(&change.file, change.after.as_deref())
                .inspect_err(|_| self.take_back(&changes[..done]))?;
        }
        Ok(())
    }

    fn take_back(&mut self, changes: &[FileChange]) {
        for change in changes.iter().rev() {
            if let Err(error) = self.put(&change.file, change.before.as_deref()) {
                tracing::warn!(%error, "could not take back a change");
            }
        }
    }

    /// Writes or removes a file. If it is open, its own history keeps what it had.
    fn put(&mut self, file: &str, text: Option<&str>) -> Reply<()> {
        let path = self.workspace.folder().join(file);
        match text {
            Some(text) => write_atomically(&path, text.as_bytes())?,
            None => fs::remove_file(&path).map_err(|error| Failure::at(file, error))?,
        }
        self.drafts.get_mut(file).map_or(Ok(()), |draft| draft.resolve(Keep::Disk))
    }
}

fn files_of(spread: &Spread) -> Vec<String> {
    BTreeSet::from_iter(spread.others.iter().map(|change| change.file.clone()))
        .into_iter()
        .collect()
}
