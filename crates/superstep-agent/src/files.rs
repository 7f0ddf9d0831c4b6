//! Tools that read and write the text files of one folder.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use globset::Glob;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::{Data, Error, ErrorKind, Result};
use superstep_graph::Effect;

use crate::{ToolDef, tool};

const LARGEST_FILE: u64 = 16 << 20;
const LONGEST_RESULT: usize = 40_000;
const MOST_FILES: usize = 10_000;

/// A folder that an agent works in. No path leads out of it, by `..` or by a symbolic link.
/// It is created when a tool first needs it.
#[derive(Clone)]
pub struct Folder {
    root: Arc<Path>,
    below: Arc<Path>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Listing {
    /// Only paths that match this glob, such as `notes/*.md`.
    pattern: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Reading {
    path: String,
    /// The line to start at, from 1.
    from_line: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Search {
    /// The exact text to look for.
    text: String,
    /// Only in files whose path matches this glob.
    pattern: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Writing {
    path: String,
    content: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Editing {
    path: String,
    /// Text that is in the file exactly once.
    old: String,
    /// What replaces it.
    new: String,
}

impl Folder {
    /// The folder at this path.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::inside(path, "")
    }

    /// The folder at a path in `root` that you did not choose yourself. The tools fail if that path
    /// leads out of `root` or through a symbolic link.
    pub fn inside(root: impl Into<PathBuf>, path: impl Into<PathBuf>) -> Self {
        Self { root: root.into().into(), below: path.into().into() }
    }

    fn open(&self) -> Result<Dir> {
        Dir::create_ambient_dir_all(&self.root, ambient_authority())?;
        let root = Dir::open_ambient_dir(&self.root, ambient_authority())?;
        self.below.iter().try_fold(root, |folder, name| {
            if folder.symlink_metadata(name).is_ok_and(|about| about.is_symlink()) {
                return Err(Error::msg(format!("{} is a symbolic link", name.display())));
            }
            folder.create_dir_all(name)?;
            Ok(folder.open_dir(name)?)
        })
    }

    /// `list_files`, `read_file` and `search_files`.
    pub fn reading_tools(&self) -> Vec<ToolDef> {
        vec![
            self.tool("list_files", "Lists the files in your folder.", list),
            self.tool("read_file", "Reads a text file in your folder.", read),
            self.tool("search_files", "Finds the lines of your files that hold some text.", search),
        ]
    }

    /// The reading tools, and `write_file` and `edit_file`, which go through the effect ledger.
    pub fn tools(&self) -> Vec<ToolDef> {
        let writing = [
            self.tool("write_file", "Creates or replaces a text file in your folder.", write)
                .effect(Effect::Idempotent),
            self.tool("edit_file", "Replaces one piece of text in a file.", edit)
                .effect(Effect::Once),
        ];
        [self.reading_tools(), writing.into()].concat()
    }

    fn tool<A: Data + JsonSchema>(
        &self,
        name: &str,
        description: &str,
        work: fn(&Dir, A) -> Result<String>,
    ) -> ToolDef {
        let folder = self.clone();
        tool(name, description, move |arguments, _| {
            let folder = folder.clone();
            let running = tokio::task::spawn_blocking(move || work(&folder.open()?, arguments));
            // A file is replaced whole or not at all, so an error means that nothing changed.
            async { running.await?.map_err(|error| error.with_kind(ErrorKind::Tool).definite()) }
        })
    }
}

fn list(folder: &Dir, Listing { pattern }: Listing) -> Result<String> {
    Ok(lines(paths(folder, pattern)?.into_iter(), |_| "narrow the pattern".to_owned()))
}

fn read(folder: &Dir, Reading { path, from_line }: Reading) -> Result<String> {
    let (text, skipped) = (text_of(folder, &path)?, from_line.unwrap_or(1).saturating_sub(1));
    let go_on = |shown: usize| format!("read on with from_line {}", skipped + shown + 1);
    Ok(lines(text.lines().skip(skipped).map(str::to_owned), go_on))
}

fn search(folder: &Dir, Search { text, pattern }: Search) -> Result<String> {
    let found = paths(folder, pattern)?.into_iter().flat_map(|path| {
        // Files that are not text, or are too large, hold no lines to find.
        let content = text_of(folder, &path).unwrap_or_default();
        let matching = (1..).zip(content.lines()).filter(|(_, line)| line.contains(&text));
        Vec::from_iter(matching.map(|(number, line)| format!("{path}:{number}: {line}")))
    });
    Ok(lines(found, |_| "narrow the search".to_owned()))
}

fn write(folder: &Dir, Writing { path, content }: Writing) -> Result<String> {
    let replace = || {
        let parent = Path::new(&path).parent().filter(|parent| *parent != Path::new(""));
        parent.map_or(Ok(()), |parent| folder.create_dir_all(parent))?;
        let draft = format!(".draft-{}", fastrand::u64(..));
        let written =
            folder.write(&draft, &content).and_then(|()| folder.rename(&draft, folder, &path));
        written.inspect_err(|_| drop(folder.remove_file(&draft)))
    };
    replace().map_err(|error| Error::from(error).context(&path))?;
    Ok(format!("Wrote {} bytes to {path}.", content.len()))
}

fn edit(folder: &Dir, Editing { path, old, new }: Editing) -> Result<String> {
    let text = text_of(folder, &path)?;
    // The model reads lines without their endings, so it cannot know which a file has.
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let [old, new] = [old, new].map(|piece| piece.replace("\r\n", "\n").replace('\n', ending));
    match text.matches(&old).count() {
        1 => write(folder, Writing { content: text.replacen(&old, &new, 1), path }),
        count => {
            Err(Error::msg(format!("`old` is in {path} {count} times, and must be there once")))
        }
    }
}

fn text_of(folder: &Dir, path: &str) -> Result<String> {
    let read = || {
        let about = folder.metadata(path)?;
        if !about.is_file() || about.len() > LARGEST_FILE {
            return Err(Error::msg(format!(
                "it is not a file of at most {} MiB",
                LARGEST_FILE >> 20
            )));
        }
        let mut text = String::new();
        folder.open(path)?.read_to_string(&mut text)?;
        Ok(text)
    };
    read().map_err(|error| error.context(path))
}

/// The sorted paths of the files at any depth. Symbolic links are not followed.
fn paths(folder: &Dir, pattern: Option<String>) -> Result<Vec<String>> {
    let wanted = Glob::new(pattern.as_deref().unwrap_or("*"))?.compile_matcher();
    let (mut found, mut unread) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = unread.pop() {
        for entry in folder.read_dir(format!("./{prefix}"))? {
            let entry = entry?;
            let path = format!("{prefix}{}", entry.file_name().display());
            if entry.file_type()?.is_dir() {
                unread.push(path + "/");
            } else if wanted.is_match(&path) {
                found.push(path);
            }
        }
        if found.len() > MOST_FILES {
            return Err(Error::msg(format!(
                "more than {MOST_FILES} files match; narrow the pattern"
            )));
        }
    }
    found.sort_unstable();
    Ok(found)
}

/// As many lines as fit a result. `advice` is given how many did, and says how to get the rest.
fn lines(all: impl Iterator<Item = String>, advice: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    for (shown, mut line) in all.enumerate() {
        if shown > 0 && text.len() + line.len() > LONGEST_RESULT {
            return format!("{text}[There is more: {}.]", advice(shown));
        }
        if line.len() > LONGEST_RESULT {
            line.replace_range(
                line.floor_char_boundary(LONGEST_RESULT)..,
                "[The line is cut here.]",
            );
        }
        text.extend([&line, "\n"]);
    }
    if text.is_empty() { "[Nothing.]".to_owned() } else { text }
}
