//! Cutting documents into passages.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use superstep_core::{Document, Result, Transformer, async_trait};
use superstep_graph::NodeDef;
use text_splitter::{Characters, ChunkConfig, MarkdownSplitter, TextSplitter};

use super::{FORMAT, HEADING, SOURCE, id_of, metadata};
use crate::FieldProblem;
use crate::problem::Problems;

/// Room for four passages of the widest characters.
const WINDOW_BYTES_PER_CHARACTER: usize = 16;

/// Cuts documents into passages, at the largest boundary that fits: paragraph, sentence or word.
///
/// A passage of Markdown stays within one section, and its `heading` metadata says which.
/// Ids are the document's, followed by `#1`, `#2` and so on.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Split {
    size: usize,
    overlap: usize,
}

impl Default for Split {
    fn default() -> Self {
        Self { size: 1000, overlap: 0 }
    }
}

impl Split {
    /// Passages of at most 1,000 characters that do not overlap.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most characters in a passage.
    pub fn size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// The most characters that a passage repeats from the one before it.
    pub fn overlap(self, overlap: usize) -> Self {
        Self { overlap, ..self }
    }

    /// Every mistake in these settings.
    pub fn problems(&self) -> Vec<FieldProblem> {
        self.config().err().unwrap_or_default().0
    }

    /// The node.
    pub fn node(&self) -> Result<NodeDef<Vec<Document>, Vec<Document>>> {
        self.config()?;
        Ok(superstep_agent::transformer(*self))
    }

    fn config(&self) -> Result<ChunkConfig<Characters>, Problems> {
        let mut problems = Problems::default();
        let config = ChunkConfig::new(self.size).with_overlap(self.overlap).ok();
        if self.size == 0 {
            problems.add("size", "it must be at least 1");
        } else if config.is_none() {
            problems.add("overlap", format!("it must be less than the size, {}", self.size));
        }
        problems.or(config)
    }

    fn split(&self, documents: &[Document]) -> Result<Vec<Document>> {
        let plain = TextSplitter::new(self.config()?);
        let markdown = MarkdownSplitter::new(self.config()?);
        let mut passages = Vec::new();
        for document in documents {
            let mut pieces: Vec<(String, &str)> = Vec::new();
            if matches!(metadata(document, FORMAT), Some("text" | "pdf")) {
                let texts = self.in_windows(&document.content, |it| plain.chunk_indices(it));
                pieces.extend(texts.into_iter().map(|text| (String::new(), text)));
            } else {
                for (heading, section) in sections(&document.content) {
                    let texts = self.in_windows(section, |it| markdown.chunk_indices(it));
                    pieces.extend(texts.into_iter().map(|text| (heading.clone(), text)));
                }
            }
            if pieces.is_empty() {
                // So that the index learns of a source that has been emptied.
                pieces.push((String::new(), ""));
            }
            let id = id_of(document);
            passages.extend(pieces.into_iter().zip(1..).map(|((heading, text), number)| {
                let mut metadata = document.metadata.clone();
                metadata.entry(SOURCE).or_insert_with(|| id.as_str().into());
                if !heading.is_empty() {
                    metadata.insert(HEADING.into(), heading.into());
                }
                Document { metadata, ..Document::new(format!("{id}#{number}"), text) }
            }));
        }
        Ok(passages)
    }

    /// The library's time grows with the square of its input, so it gets a few passages at a time.
    fn in_windows<'a, Chunks: Iterator<Item = (usize, &'a str)>>(
        &self,
        mut rest: &'a str,
        split: impl Fn(&'a str) -> Chunks,
    ) -> Vec<&'a str> {
        let mut passages = Vec::new();
        while !rest.is_empty() {
            let end =
                rest.floor_char_boundary(self.size.saturating_mul(WINDOW_BYTES_PER_CHARACTER));
            let mut chunks = Vec::from_iter(split(&rest[..end]));
            // The last may have been cut short by the window, so the next window starts with it.
            let cut = chunks.pop_if(|(start, _)| *start > 0 && end < rest.len());
            passages.extend(chunks.into_iter().map(|(_, text)| text));
            rest = &rest[cut.map_or(end, |(start, _)| start)..];
        }
        passages
    }
}

#[async_trait]
impl Transformer for Split {
    async fn transform(&self, documents: Vec<Document>) -> Result<Vec<Document>> {
        let split = *self;
        tokio::task::spawn_blocking(move || split.split(&documents)).await?
    }
}

/// Each section with the headings above it. A heading with only subsections joins the first.
fn sections(text: &str) -> Vec<(String, &str)> {
    let path = |open: &[(HeadingLevel, String)]| {
        Vec::from_iter(open.iter().map(|(_, title)| title.as_str())).join(" > ")
    };
    let (mut sections, mut open) = (Vec::new(), Vec::new());
    let (mut start, mut body, mut in_heading) = (0, 0, false);
    let options = pulldown_cmark::Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, open.last_mut()) {
            (Event::Start(Tag::Heading { level, .. }), above) => {
                let is_inside = above.is_some_and(|(above, _): &mut (_, _)| *above < level);
                let is_bare = text.get(body..range.start).is_none_or(|it| it.trim().is_empty());
                if !(is_inside && is_bare) {
                    sections.push((path(&open), &text[start..range.start]));
                    start = range.start;
                }
                open.retain(|(above, _)| *above < level);
                open.push((level, String::new()));
                (body, in_heading) = (range.end, true);
            }
            (Event::End(TagEnd::Heading(_)), _) => in_heading = false,
            (Event::Text(words) | Event::Code(words), Some((_, title))) if in_heading => {
                title.push_str(&words);
            }
            (Event::SoftBreak, Some((_, title))) if in_heading => title.push(' '),
            _ => {}
        }
    }
    sections.push((path(&open), &text[start..]));
    sections
}
