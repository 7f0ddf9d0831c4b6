//! Reading documents from the files under one folder.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use superstep_core::{Document, Error, Loader, Result, async_trait};
use walkdir::WalkDir;

use super::{FORMAT, PAGE, SOURCE, failure, html, pdf};

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_TOTAL_TEXT_BYTES: usize = 256 << 20;
const EXTENSIONS: &str = ".txt, .md, .markdown, .html, .htm or .pdf";

/// Loads a text, Markdown, HTML or PDF file, or all those in a folder and below it.
///
/// Paths may come from a model, so nothing outside the root is read, by a link either, and nothing
/// hidden. A file is one document; a PDF is one for each page. HTML becomes Markdown.
#[derive(Clone, Debug)]
pub struct Files {
    root: PathBuf,
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Markdown,
    Html,
    Pdf,
}

impl Files {
    /// Reads under `root`, where relative paths start.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    fn read(&self, source: &str) -> Result<Vec<Document>> {
        let root = self.root.canonicalize().map_err(|error| cannot_load(source, error))?;
        let start = confine(&root, source).map_err(|why| cannot_load(source, why))?;
        let walk = WalkDir::new(start).sort_by_file_name().into_iter();
        let (mut documents, mut total) = (Vec::new(), 0);
        for entry in walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it.file_name())) {
            let entry = entry.map_err(|error| cannot_load(source, error))?;
            let format = Format::of(entry.path()).filter(|_| entry.file_type().is_file());
            let Some(format) = format else { continue };
            let steps = entry.path().strip_prefix(&root)?.iter().map(OsStr::to_string_lossy);
            let name = Vec::from_iter(steps).join("/");
            let texts = format.read(entry.path()).map_err(|why| cannot_load(&name, why))?;
            total += texts.iter().map(String::len).sum::<usize>();
            if total > MAX_TOTAL_TEXT_BYTES {
                let limit = MAX_TOTAL_TEXT_BYTES >> 20;
                let why = format!("it has more than {limit} MiB of text: load it in parts");
                return Err(cannot_load(source, why));
            }
            documents.extend((1..).zip(texts).map(|(page, it)| format.document(&name, page, it)));
        }
        if documents.is_empty() {
            return Err(cannot_load(source, format!("there is no {EXTENSIONS} file there")));
        }
        Ok(documents)
    }
}

#[async_trait]
impl Loader for Files {
    async fn load(&self, source: String) -> Result<Vec<Document>> {
        let files = self.clone();
        tokio::task::spawn_blocking(move || files.read(&source)).await?
    }
}

/// The real place of `source`. A refusal does not tell whether something outside exists.
fn confine(root: &Path, source: &str) -> Result<PathBuf, &'static str> {
    if source.trim().is_empty() {
        return Err("the path is empty; `.` is the whole workspace");
    }
    // Windows would contact the host of a network path just to resolve it.
    let joined = root.join(source);
    let real = joined.starts_with(root).then(|| joined.canonicalize().ok()).flatten();
    let real = real.filter(|real| real.starts_with(root));
    let real = real.ok_or("there is no such file or folder inside the workspace")?;
    let mut steps = real.components().skip(root.components().count());
    if steps.any(|step| matches!(step, Component::Normal(name) if is_hidden(name))) {
        return Err("hidden files and folders are not read");
    }
    Ok(real)
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "txt" => Self::Text,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" => Self::Html,
            "pdf" => Self::Pdf,
            _ => return None,
        })
    }

    /// The text of each page. Only a PDF has more than one.
    fn read(self, path: &Path) -> Result<Vec<String>> {
        if path.metadata()?.len() > MAX_FILE_BYTES {
            return Err(failure(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let bytes = std::fs::read(path)?;
        Ok(match self {
            Self::Pdf => pdf::pages(&bytes)?,
            Self::Html => vec![html::to_markdown(&decode(&bytes)?)?],
            Self::Text | Self::Markdown => vec![decode(&bytes)?],
        })
    }

    fn document(self, source: &str, page: u32, text: String) -> Document {
        let format = match self {
            Self::Text => "text",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Pdf => "pdf",
        };
        let mut document = Document::new(source, text);
        document.metadata.insert(SOURCE.into(), source.into());
        document.metadata.insert(FORMAT.into(), format.into());
        if matches!(self, Self::Pdf) {
            document.id = format!("{source}#page={page}");
            document.metadata.insert(PAGE.into(), page.into());
        }
        document
    }
}

fn decode(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        (_, _, true) => Err(failure(
            "it is not UTF-8 text, and no other charset (such as windows-1252) is read, even if \
             declared: save it as UTF-8",
        )),
    }
}

fn cannot_load(source: &str, why: impl std::fmt::Display) -> Error {
    failure(format!("cannot load `{source}`: {why}"))
}
