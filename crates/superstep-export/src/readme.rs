//! The README of an exported crate.

use std::collections::BTreeSet;

use crate::documents::Documents;
use crate::package::Package;
use crate::{Runtime, Untranslated};

pub(crate) fn of(
    package: &Package<'_, '_>,
    runtime: &Runtime,
    documents: &Documents<'_>,
) -> String {
    let sample = package.root.samples.values().next().map(ToString::to_string);
    let sample = sample.and_then(|json| Some(shlex::try_quote(&json).ok()?.into_owned()));
    let source = match runtime {
        Runtime::Carried => "Superstep's library is in `runtime/`, so it needs nothing else",
        _ => "`Cargo.toml` says where Superstep's library comes from",
    };
    let mut text = include_str!("../templates/README.md.txt")
        .replace("__package__", &package.name())
        .replace("__library__", &package.library)
        .replace("__runtime__", source)
        .replace("__sample__", sample.as_deref().unwrap_or("JSON"));

    text += &section(
        "Yours to write",
        "Each of these is a `rust` node, which fails until it is written. Exporting never changes them.",
        package.stubs.iter().cloned(),
    );
    let variables = package.settings.variables.iter().cloned();
    text += &section("Secrets", "It reads these environment variables:", variables);
    if package.settings.features == BTreeSet::from(["scripted"]) {
        text += "\n## Its model is a script\n\nTo use a real one, change its `provider` in `superstep.json`, and add the feature `models` to\n`superstep` in `Cargo.toml`.\n";
    }
    let left = package
        .project
        .untranslated
        .iter()
        .map(|Untranslated { node, field, reason, .. }| format!("{node}, {field}: {reason}"));
    text += &section(
        "Still Jinja",
        "These expressions have no faithful translation, so they are interpreted:",
        left,
    );
    text + &documents.notes()
}

/// Lines as a block of code, where no name can be taken for Markdown.
pub(crate) fn block(lines: impl IntoIterator<Item = String>) -> String {
    let visible = |line: String| {
        String::from_iter(line.chars().map(|c| if c.is_control() { ' ' } else { c }))
    };
    lines.into_iter().map(|line| format!("    {}\n", visible(line))).collect()
}

fn section(heading: &str, about: &str, lines: impl Iterator<Item = String>) -> String {
    match block(lines) {
        lines if lines.is_empty() => lines,
        lines => format!("\n## {heading}\n\n{about}\n\n{lines}"),
    }
}
