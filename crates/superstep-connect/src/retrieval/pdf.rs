//! The text of a PDF, page by page.

use std::panic::catch_unwind;

use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, Object, ObjectId, PlainTextOutput, output_doc_page};
use superstep_core::Result;

use super::failure;

const MAX_NESTING: usize = 32;

pub(super) fn pages(bytes: &[u8]) -> Result<Vec<String>> {
    // The library panics on much that it does not expect.
    let pages = catch_unwind(|| extract(bytes))
        .unwrap_or_else(|_| Err(failure("it is damaged, or has a font that is not supported")))
        .map_err(|error| error.context("this PDF cannot be read"))?;
    if pages.iter().all(String::is_empty) {
        return Err(failure("this PDF has no text; a scan needs text recognition first"));
    }
    Ok(pages)
}

fn extract(bytes: &[u8]) -> Result<Vec<String>> {
    let mut pdf = Document::load_mem(bytes)?;
    if pdf.is_encrypted() {
        pdf.decrypt("").map_err(|_| failure("it needs a password"))?;
    }
    blank_images(&mut pdf);
    let page = |(number, id)| {
        check_page(&pdf, id)?;
        let mut text = String::new();
        output_doc_page(&pdf, &mut PlainTextOutput::new(&mut text), number)?;
        Ok(text.trim().to_owned())
    };
    pdf.get_pages().into_iter().map(page).collect()
}

/// The library would read their pixels as drawing commands.
fn blank_images(pdf: &mut Document) {
    for stream in pdf.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|it| it == b"Image") {
            stream.set_plain_content(Vec::new());
        }
    }
}

/// The library follows parents and forms without a limit, and a stack overflow cannot be caught.
fn check_page(pdf: &Document, id: ObjectId) -> Result<()> {
    let page = pdf.get_dictionary(id)?;
    let lineage = std::iter::successors(Some(page), |node| dictionary(pdf, node, b"Parent"));
    if lineage.clone().nth(MAX_NESTING).is_some() {
        return Err(failure("a page is its own parent"));
    }
    match lineage.into_iter().find_map(|node| dictionary(pdf, node, b"Resources")) {
        Some(resources) => check_forms(pdf, &pdf.get_page_content(id)?, resources, 0),
        None => Ok(()),
    }
}

fn check_forms(pdf: &Document, content: &[u8], resources: &Dictionary, depth: usize) -> Result<()> {
    let Some(forms) = dictionary(pdf, resources, b"XObject") else { return Ok(()) };
    if depth > MAX_NESTING {
        return Err(failure("a drawing contains itself"));
    }
    let operations = Content::decode(content)?.operations;
    for name in operations.iter().filter(|it| it.operator == "Do").flat_map(|it| &it.operands) {
        let form = forms.get_deref(name.as_name()?, pdf)?.as_stream()?;
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        let own = dictionary(pdf, &form.dict, b"Resources");
        check_forms(pdf, &content, own.unwrap_or(resources), depth + 1)?;
    }
    Ok(())
}

fn dictionary<'a>(pdf: &'a Document, within: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    within.get_deref(key, pdf).and_then(Object::as_dict).ok()
}
