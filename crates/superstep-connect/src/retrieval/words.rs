//! Text as full-text search sees it, on the way in and in a question.

use indexmap::IndexSet;

/// Bounds the cost of a question that is a whole document.
const MAX_TERMS: usize = 256;
/// Words that make an English question and say nothing of its subject.
const FILLER: &str = "a an and are as at be by can could did do does for from had has have how i \
    if in is it its me my of on or our s should t that the their there this to was we were what \
    when where which who why will with would you your";

/// SQLite finds words by the gaps between them. Scripts without gaps are given as each character
/// and each pair of neighbours, which needs no dictionary.
pub(super) fn spaced(text: &str) -> String {
    let (mut spaced, mut previous) = (String::with_capacity(text.len()), None);
    for character in text.chars() {
        if !is_written_without_gaps(character) {
            spaced.push(character);
            previous = None;
            continue;
        }
        if let Some(previous) = previous.replace(character) {
            spaced.extend([previous, character]);
        }
        spaced.extend([' ', character, ' ']);
    }
    spaced
}

/// An FTS5 query for any word of `question`. Each is quoted, so none is read as syntax.
pub(super) fn any_word_of(question: &str) -> Option<String> {
    let question = spaced(&question.to_lowercase());
    let mut words: IndexSet<&str> = question.split(is_gap).filter(|it| !it.is_empty()).collect();
    let is_telling = |word: &&str| !FILLER.split(' ').any(|filler| filler == *word);
    if words.iter().any(is_telling) {
        words.retain(is_telling);
    }
    let quoted = Vec::from_iter(words.iter().take(MAX_TERMS).map(|word| format!("\"{word}\"")));
    (!quoted.is_empty()).then(|| quoted.join(" OR "))
}

/// Not everything but letters: accents and vowel signs belong to their word.
fn is_gap(character: char) -> bool {
    let may_be_punctuation = matches!(
        character,
        '\0'..='\u{bf}' | '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}' | '\u{ff00}'..='\u{ff65}'
    );
    may_be_punctuation && !character.is_alphanumeric()
}

/// Thai and Lao, kana, Han, and Hangul, whose particles attach to their words.
fn is_written_without_gaps(character: char) -> bool {
    matches!(
        character,
        '\u{e00}'..='\u{eff}'
            | '\u{3040}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{3ffff}'
    )
}
