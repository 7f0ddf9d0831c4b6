//! The text of a PDF, page by page.

use std::panic::catch_unwind;

use pdf_extract::{Document, PlainTextOutput, output_doc_page};
use superstep_core::Result;

use super::{drawing, failure, typeset};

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
    let mut pages = Vec::new();
    for (number, id) in pdf.get_pages() {
        let (content, resources) = drawing::text_only(&pdf, id)?;
        let content = pdf.add_object(content);
        let page = pdf.get_dictionary_mut(id)?;
        page.set("Contents", content);
        page.set("Resources", resources);
        let mut text = String::new();
        output_doc_page(&pdf, &mut PlainTextOutput::new(&mut text), number)?;
        pdf.objects.remove(&content);
        pages.push(text.trim().to_owned());
    }
    Ok(typeset::restore_words(pages))
}
