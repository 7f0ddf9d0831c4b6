//! Writes an export into a folder without destroying anything that Superstep did not write.

mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use specta::Type;

use record::{Record, digest};

use crate::documents::Documents;
use crate::runtime::LOCK;
use crate::source::format_all;
use crate::{ExportError, ExportedFile, Runtime, Subject, Untranslated, draft};

/// Files that users are expected to adapt. An edit to one stands until the export would change it too.
const SETTINGS: [&str; 6] =
    ["Cargo.toml", "superstep.json", "README.md", "rustfmt.toml", ".gitignore", ".gitattributes"];
/// After this, a difference is still right but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// What the user has decided about an export.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct Choices {
    /// Where the library comes from, as [`Runtime`] reads it. If left out, as last time.
    pub runtime: Option<String>,
    /// Edited files to leave as they are.
    pub keep: Vec<String>,
    /// Edited files to replace. Each is first copied to `NAME.orig`.
    pub overwrite: Vec<String>,
}

/// One file that is not as the export would have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Change {
    /// Its path in the crate.
    pub path: String,
    /// What would happen to it.
    pub kind: ChangeKind,
    /// From the file in the folder to the export's, in unified form. Empty for a new file.
    pub difference: String,
}

/// What a [`Change`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Adds the file.
    Create,
    /// Replaces what an earlier export wrote.
    Update,
    /// Removes what an earlier export wrote.
    Remove,
    /// Nothing: the file was edited, which stops the export.
    Edited,
}

/// What exporting to a folder would do. Making one writes nothing.
pub struct Plan {
    /// The files that differ; none if the crate is up to date.
    pub changes: Vec<Change>,
    /// The expressions that stay Jinja.
    pub untranslated: Vec<Untranslated>,
    out: PathBuf,
    contents: BTreeMap<String, Vec<u8>>,
    to_back_up: Vec<String>,
    before: Record,
    after: Record,
}

impl Plan {
    /// Compares the export with `out`, which must be new, empty, or an export of the same graph.
    pub fn new(subject: Subject<'_>, out: &Path, choices: &Choices) -> Result<Self, ExportError> {
        let graph = &subject.bundle.checked(subject.connections)?.name;
        let before = Record::read(out, graph)?;
        let runtime: Runtime =
            choices.runtime.as_deref().map_or(Ok(before.runtime.clone()), str::parse)?;
        let mut generated = draft(subject, &runtime)?;
        let drafts = lay_out(&mut generated.files, &before, out);
        let stubs = generated.files.iter().filter(|file| file.is_stub);
        let stubs: BTreeSet<_> = stubs.map(|file| file.path.clone()).collect();
        let documents = Documents::of(subject.bundle, subject.connections).read()?;
        let files = generated.files.into_iter().map(|file| (file.path, file.text.into()));
        let contents: BTreeMap<_, _> = files.chain(runtime.files()).chain(documents).collect();
        let recorded = contents.iter().filter(|(path, _)| !stubs.contains(*path));
        let files = recorded.map(|(path, bytes)| (path.clone(), digest(bytes))).collect();
        let after = Record { graph: graph.clone(), runtime, kept: BTreeSet::new(), files, drafts };

        let paths: BTreeSet<String> = contents.keys().chain(before.files.keys()).cloned().collect();
        if let Some(path) =
            choices.keep.iter().chain(&choices.overwrite).find(|it| !paths.contains(*it))
        {
            return Err(ExportError::Unusable(format!(
                "the export has no file `{path}`; give its path in the crate"
            )));
        }
        let (changes, to_back_up, untranslated) = (Vec::new(), Vec::new(), generated.untranslated);
        let mut plan = Self {
            changes,
            untranslated,
            out: out.to_owned(),
            contents,
            to_back_up,
            before,
            after,
        };
        for path in paths {
            let file = out.join(&path);
            let found = if_present(fs::read(&file)).map_err(failed(&file))?;
            if !(stubs.contains(&path) && found.is_some()) {
                plan.compare(path, found, choices);
            }
        }
        Ok(plan)
    }

    fn compare(&mut self, path: String, found: Option<Vec<u8>>, choices: &Choices) {
        let wanted = self.contents.get(&path);
        let Some(found) = found else {
            let (kind, difference) = (ChangeKind::Create, String::new());
            return self.changes.extend(wanted.map(|_| Change { path, kind, difference }));
        };
        if wanted == Some(&found) {
            return;
        }
        let last = self.before.files.get(&path);
        let is_edited = last != Some(&digest(&found));
        let may_differ = SETTINGS.contains(&&*path) || self.before.kept.contains(&path);
        let stands = may_differ && last.is_some() && last == self.after.files.get(&path);
        let kind = match is_edited {
            true if choices.overwrite.contains(&path) => {
                self.to_back_up.push(path.clone());
                wanted.map_or(ChangeKind::Remove, |_| ChangeKind::Update)
            }
            true if stands || choices.keep.contains(&path) => {
                return self
                    .after
                    .kept
                    .extend(wanted.filter(|_| !SETTINGS.contains(&&*path)).map(|_| path));
            }
            true => ChangeKind::Edited,
            false => wanted.map_or(ChangeKind::Remove, |_| ChangeKind::Update),
        };
        let difference = difference(&path, &found, wanted.map_or(&[], Vec::as_slice));
        self.changes.push(Change { path, kind, difference });
    }

    /// The changes that stop the export.
    pub fn edited(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.kind == ChangeKind::Edited)
    }

    /// Makes every change, or none if a file was edited.
    pub fn write(&self) -> Result<(), ExportError> {
        let (out, edited) = (&self.out, Vec::from_iter(self.edited().map(|it| it.path.clone())));
        if !edited.is_empty() {
            return Err(ExportError::Edited { folder: out.clone(), files: edited });
        }
        // The record comes first too, so that an export cut short can be run again.
        if self.before.files.is_empty() {
            self.before.save(out)?;
        }
        for path in &self.to_back_up {
            let copies = (1..).map(|count| out.join(format!("{path}{}", ".orig".repeat(count))));
            let copy = copies.into_iter().find(|copy| !copy.exists()).unwrap_or_default();
            fs::copy(out.join(path), &copy).map_err(failed(&copy))?;
        }
        for Change { path, .. } in &self.changes {
            let file = out.join(path);
            match self.contents.get(path) {
                Some(bytes) => put(&file, bytes)?,
                None => remove(&file, out)?,
            }
        }
        // Only a starting point, as Cargo rewrites it.
        if !out.join("Cargo.lock").exists() {
            put(&out.join("Cargo.lock"), LOCK)?;
        }
        self.after.save(out)
    }
}

/// Formats the code, and gives the digest of each file's draft. Where rustfmt did nothing and the
/// draft is the same as last time, the folder's file stands: a machine that lacks it sees no change.
fn lay_out(files: &mut [ExportedFile], before: &Record, out: &Path) -> BTreeMap<String, String> {
    let code = files.iter().filter(|file| file.is_rust() && !file.is_stub);
    let drafts = BTreeMap::from_iter(code.map(|it| (it.path.clone(), digest(it.text.as_bytes()))));
    format_all(files);
    for ExportedFile { path, text, .. } in files {
        if before.drafts.get(path) == Some(&digest(text.as_bytes()))
            && let Ok(found) = fs::read_to_string(out.join(&path))
            && before.files.get(path) == Some(&digest(found.as_bytes()))
        {
            *text = found;
        }
    }
    drafts
}

fn difference(path: &str, found: &[u8], wanted: &[u8]) -> String {
    let (Ok(found), Ok(wanted)) = (str::from_utf8(found), str::from_utf8(wanted)) else {
        return format!("{path} is not text, and differs\n");
    };
    let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(found, wanted);
    lines
        .unified_diff()
        .header(&format!("{path} (in the folder)"), &format!("{path} (exported)"))
        .to_string()
}

fn put(path: &Path, content: impl AsRef<[u8]>) -> Result<(), ExportError> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .map_err(failed(path))
}

/// Removes a file, and the folders under `out` that it leaves empty.
fn remove(file: &Path, out: &Path) -> Result<(), ExportError> {
    fs::remove_file(file).map_err(failed(file))?;
    file.ancestors().skip(1).take_while(|folder| *folder != out).try_for_each(fs::remove_dir).ok();
    Ok(())
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn failed(path: &Path) -> impl FnOnce(io::Error) -> ExportError {
    move |cause| ExportError::Io { path: path.to_owned(), cause }
}
