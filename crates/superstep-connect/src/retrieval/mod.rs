//! Retrieval: loading files, splitting them, and a searchable index in SQLite.

mod collection;
mod drawing;
mod files;
mod html;
mod nodes;
mod pdf;
mod search;
mod split;
mod table;
mod typeset;
mod vectors;
mod words;

use superstep_core::{Document, Error, ErrorKind, Json};

pub use collection::Collection;
pub use files::Files;
pub use nodes::{Index, Load, Retrieve};
pub use split::Split;

const SOURCE: &str = "source";
const FORMAT: &str = "format";
const PAGE: &str = "page";
const HEADING: &str = "heading";

fn metadata<'a>(document: &'a Document, key: &str) -> Option<&'a str> {
    document.metadata.get(key).and_then(Json::as_str)
}

/// Its id or, if it has none, one made from its text.
fn id_of(document: &Document) -> String {
    if document.id.is_empty() {
        blake3::hash(document.content.as_bytes()).to_hex()[..32].to_owned()
    } else {
        document.id.clone()
    }
}

fn failure(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Retrieval, message)
}
