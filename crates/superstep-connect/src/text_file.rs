//! Reading a graph, settings, test or input file.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The most that [`read_text_file`] reads.
pub const LARGEST_TEXT_FILE: usize = 64 << 20;

/// The text of a UTF-8 file. One that is too large is refused without being read to its end.
pub fn read_text_file(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_TEXT_FILE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > LARGEST_TEXT_FILE {
        let why = format!("it is larger than {} MiB", LARGEST_TEXT_FILE >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, why));
    }
    let foreign =
        |_| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8 text: save it as UTF-8");
    String::from_utf8(bytes).map_err(foreign)
}
