//! Prints tokens as a Rust source file.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::quote;

use crate::{ExportError, ExportedFile};

const COMMENT_WIDTH: usize = 88;

/// A file's items, which are printed with a blank line between them.
pub(crate) struct SourceFile {
    pub(crate) about: String,
    /// Groups of `use` lines.
    pub(crate) imports: Vec<TokenStream>,
    pub(crate) items: Vec<TokenStream>,
}

impl SourceFile {
    pub(crate) fn print(self) -> Result<String, ExportError> {
        let about = comment_lines(&self.about);
        let mut blocks = Vec::new();
        for tokens in
            [quote!(#(#![doc = #about])*)].into_iter().chain(self.imports).chain(self.items)
        {
            let file =
                syn::parse2(tokens).map_err(|error| ExportError::Generator(error.to_string()))?;
            blocks.push(prettyplease::unparse(&file));
        }
        blocks.retain(|block| !block.is_empty());
        let text =
            blocks.join("\n").replace("r\"\t", "").replace("\t\"", "").replace('\u{1}', "\"");
        let text: String = text
            .lines()
            .flat_map(|line| [if line.trim() == "paragraph!();" { "" } else { line }, "\n"])
            .collect();
        Ok(text)
    }
}

/// Source to print as it is, where prettyplease would respace it. It travels as a raw string marked
/// with control characters, which a user's text only ever has in escaped form.
pub(crate) fn verbatim(source: &str) -> TokenStream {
    format!("r\"\t{}\t\"", source.replace('"', "\u{1}")).parse().unwrap_or_default()
}

/// A statement that prints as a blank line.
pub(crate) fn paragraph() -> TokenStream {
    quote!(paragraph!();)
}

/// prettyplease is close to rustfmt but not the same, so the real one has the last word if installed.
pub(crate) fn format_all(files: &mut [ExportedFile]) {
    const AT_ONCE: usize = 8;
    let mut code: Vec<_> = files.iter_mut().filter(|file| file.is_rust()).collect();
    for batch in code.chunks_mut(AT_ONCE) {
        std::thread::scope(|threads| {
            for file in batch {
                threads.spawn(|| rustfmt(&file.text).map(|text| file.text = text));
            }
        });
    }
}

fn rustfmt(text: &str) -> Option<String> {
    let mut child = Command::new("rustfmt")
        .args([
            "--edition",
            "2024",
            "--config-path",
            NO_CONFIG,
            "--config",
            "use_small_heuristics=Max",
        ])
        // rustup would obey a `rust-toolchain.toml` in the workspace, which can name any program.
        .current_dir(std::env::current_exe().ok()?.parent()?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    // rustfmt reads all of its input before it writes, so this cannot block on a full pipe.
    let written = child.stdin.take()?.write_all(text.as_bytes());
    let output = child.wait_with_output().ok()?;
    (written.is_ok() && output.status.success())
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The crate's `rustfmt.toml`, which also shields it from one in a folder above.
pub(crate) const STYLE: &str = "use_small_heuristics = \"Max\"\n";

/// An empty configuration, so that a `rustfmt.toml` near the working folder has no say.
const NO_CONFIG: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// A user's description as a doc comment.
pub(crate) fn doc(text: Option<&str>) -> TokenStream {
    let lines = comment_lines(text.unwrap_or_default());
    quote!(#(#[doc = #lines])*)
}

/// One wrapped paragraph, without characters that would hide or reorder the code around it.
fn comment_lines(text: &str) -> Vec<String> {
    let visible = |c: &char| c.is_ascii_graphic() || c.escape_debug().len() == 1;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let word: String = word.chars().filter(visible).collect();
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => *line += &format!(" {word}"),
            // Clippy reads a line that starts so as a list or a quotation, and wants the next indented.
            _ if word.starts_with('>') || is_bullet(&word) => lines.push(format!(" \\{word}")),
            _ => lines.push(format!(" {word}")),
        }
    }
    lines
}

fn is_bullet(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    ["-", "*", "+"].contains(&word) || number.is_some_and(|it| it.parse::<u32>().is_ok())
}

/// The identifiers that start a path somewhere in `items`: those that may need importing.
pub(crate) fn mentioned(items: &[TokenStream]) -> BTreeSet<String> {
    fn scan(tokens: TokenStream, found: &mut BTreeSet<String>) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let punct = |index: Option<usize>| match tokens.get(index?) {
            Some(TokenTree::Punct(punct)) => Some((punct.as_char(), punct.spacing())),
            _ => None,
        };
        for (index, token) in tokens.iter().enumerate() {
            let is_method = matches!(punct(index.checked_sub(1)), Some(('.', _)));
            let is_in_path = punct(index.checked_sub(2)) == Some((':', Spacing::Joint))
                && matches!(punct(index.checked_sub(1)), Some((':', _)));
            let is_field = punct(Some(index + 1)) == Some((':', Spacing::Alone));
            match token {
                TokenTree::Group(group) => scan(group.stream(), found),
                TokenTree::Ident(name) if !(is_method || is_in_path || is_field) => {
                    found.insert(name.to_string());
                }
                _ => {}
            }
        }
    }
    let mut found = BTreeSet::new();
    items.iter().for_each(|item| scan(item.clone(), &mut found));
    found
}

/// A `use` line for those of `offered` that are `mentioned`.
pub(crate) fn import<'a>(
    from: TokenStream,
    offered: impl IntoIterator<Item = &'a str>,
    mentioned: &BTreeSet<String>,
) -> TokenStream {
    let names: BTreeSet<&str> =
        offered.into_iter().filter(|name| mentioned.contains(*name)).collect();
    let names: Vec<_> = names.into_iter().map(|name| quote::format_ident!("{name}")).collect();
    if names.is_empty() { TokenStream::new() } else { quote!(use #from::{#(#names),*};) }
}
