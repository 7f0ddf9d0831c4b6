//! Undoing what typesetting does to words, so that they can be found.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Unicode's compatibility forms would do this too, but they also turn ² into 2.
const LIGATURES: [(char, &str); 7] =
    [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl"), ('ﬅ', "st"), ('ﬆ', "st")];

/// Letters only: `10-` and `20` on the next line are a range.
static BROKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\p{L}+\p{Ll})[-\u{ad}\u{2010}] *\n *(\p{Ll}{2,})").expect("a valid pattern")
});

pub(super) fn restore_words(mut pages: Vec<String>) -> Vec<String> {
    for page in &mut pages {
        for (ligature, letters) in LIGATURES {
            *page = page.replace(ligature, letters);
        }
    }
    let words =
        pages.iter().flat_map(|page| page.split(|it: char| !it.is_alphabetic() && it != '-'));
    let compounds: HashSet<_> =
        words.filter(|it| it.contains('-')).map(str::to_lowercase).collect();
    let join = |parts: &Captures| {
        let compound = format!("{}-{}", &parts[1], &parts[2]);
        if compounds.contains(&compound.to_lowercase()) {
            compound
        } else {
            compound.replace('-', "")
        }
    };
    pages.iter().map(|page| BROKEN.replace_all(page, &join).into_owned()).collect()
}
