//! A PDF page redrawn with only what the text extractor reads correctly.
//!
//! It ignores the operators `'` and `"`, stops silently at a command it cannot parse, reads pixels
//! as commands, follows forms without a limit, loses their position, and takes a form's font for
//! the page's font of the same name.

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};
use superstep_core::Result;

use super::failure;

const MAX_NESTING: usize = 32;
const MAX_BYTES: usize = 64 << 20;
const PLACE_OR_SHOW_TEXT: [&str; 16] =
    ["q", "Q", "cm", "BT", "ET", "Tc", "Tw", "Tz", "TL", "Ts", "Tm", "Td", "TD", "T*", "Tj", "TJ"];

/// The content and resources to replace those of the page.
pub(super) fn text_only(pdf: &Document, page: ObjectId) -> Result<(Stream, Dictionary)> {
    let first = pdf.get_dictionary(page)?;
    let lineage = std::iter::successors(Some(first), |node| dictionary(pdf, node, b"Parent"));
    // The extractor would overflow the stack, which cannot be caught.
    if lineage.clone().nth(MAX_NESTING).is_some() {
        return Err(failure("a page is its own parent"));
    }
    let resources = lineage.into_iter().find_map(|node| dictionary(pdf, node, b"Resources"));
    let mut drawing = Drawing { pdf, commands: Vec::new(), fonts: Dictionary::new() };
    drawing.draw(&pdf.get_page_content(page)?, resources.unwrap_or(&Dictionary::new()), 0)?;
    let resources = Dictionary::from_iter([("Font", Object::from(drawing.fonts))]);
    Ok((Stream::new(Dictionary::new(), drawing.commands), resources))
}

struct Drawing<'a> {
    pdf: &'a Document,
    commands: Vec<u8>,
    fonts: Dictionary,
}

impl Drawing<'_> {
    fn draw(&mut self, content: &[u8], resources: &Dictionary, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(failure("a drawing contains itself"));
        }
        let pdf = self.pdf;
        let resource = |kind: &[u8], name: &[u8]| {
            let found =
                dictionary(pdf, resources, kind).and_then(|it| it.get_deref(name, pdf).ok());
            found.ok_or_else(|| failure("a font or drawing is missing"))
        };
        // NUL is white space in a PDF, and some writers pad with it.
        let end = content.iter().rposition(|it| *it != 0 && !it.is_ascii_whitespace());
        let content =
            Content::decode_strict(&[&content[..end.map_or(0, |it| it + 1)], b"\n"].concat())
                .map_err(|_| failure("a page has a drawing command that is not understood"))?;
        for Operation { operator, operands } in &content.operations {
            match (operator.as_str(), operands.as_slice()) {
                ("'", [text]) => self.show_on_next_line(text)?,
                ("\"", [word_spacing, character_spacing, text]) => {
                    self.write("Tw", [word_spacing])?;
                    self.write("Tc", [character_spacing])?;
                    self.show_on_next_line(text)?;
                }
                ("Tf", [Object::Name(name), size]) => {
                    let font = resource(b"Font", name)?;
                    // Its address tells it from other fonts, as a name or an absent id cannot.
                    let name = format!("{font:p}");
                    if !self.fonts.has(name.as_bytes()) {
                        self.fonts.set(name.as_str(), font.clone());
                    }
                    self.write("Tf", [&Object::Name(name.into()), size])?;
                }
                ("Do", [Object::Name(name)]) => {
                    self.draw_form(resource(b"XObject", name)?.as_stream()?, resources, depth)?;
                }
                ("'" | "\"" | "Tf" | "Do", _) => return Err(failure("a page is damaged")),
                (kept, _) if PLACE_OR_SHOW_TEXT.contains(&kept) => self.write(kept, operands)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn draw_form(&mut self, form: &Stream, inherited: &Dictionary, depth: usize) -> Result<()> {
        let entry = |key: &[u8]| form.dict.get_deref(key, self.pdf);
        if entry(b"Subtype").and_then(Object::as_name).is_ok_and(|it| it != b"Form") {
            return Ok(());
        }
        let matrix = entry(b"Matrix").and_then(Object::as_array);
        self.write("q", [])?;
        if let Ok(matrix) = matrix {
            self.write("cm", matrix)?;
        }
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        let own = dictionary(self.pdf, &form.dict, b"Resources");
        self.draw(&content, own.unwrap_or(inherited), depth + 1)?;
        self.write("Q", [])
    }

    fn show_on_next_line(&mut self, text: &Object) -> Result<()> {
        self.write("T*", [])?;
        self.write("Tj", [text])
    }

    fn write<'o>(
        &mut self,
        operator: &str,
        operands: impl IntoIterator<Item = &'o Object>,
    ) -> Result<()> {
        let operation = Operation::new(operator, operands.into_iter().cloned().collect());
        self.commands.extend(Content { operations: [operation] }.encode()?);
        self.commands.push(b'\n');
        if self.commands.len() > MAX_BYTES {
            return Err(failure(format!("a page draws more than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(())
    }
}

fn dictionary<'a>(pdf: &'a Document, within: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    within.get_deref(key, pdf).and_then(Object::as_dict).ok()
}
