//! Closes Jinja text that stops at the cursor, so that it can be parsed and typed.

use minijinja::machinery::{Token, tokenize};

use super::Language;

/// Stands for the word that is being typed.
pub(super) const CURSOR: &str = "cursor__";

/// Text that ends in [`CURSOR`], with all that is open in it closed.
pub(super) struct Finished {
    pub(super) text: String,
    pub(super) follows: Follows,
}

/// What comes before the word at the cursor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follows {
    Pipe,
    Is,
    Dot,
    /// The word is in a string.
    Quote,
    Other,
}

/// `before` ends where the word starts. `None` if that is in a template's plain text.
pub(super) fn finish(before: &str, language: Language) -> Option<Finished> {
    ["", "'", "\""].into_iter().find_map(|quote| {
        close(format!("{before}{CURSOR}{quote}"), language == Language::Expression)
    })
}

fn close(mut text: String, is_expression: bool) -> Option<Finished> {
    let tokens = tokenize(&text, is_expression, Default::default()).map_while(Result::ok);
    let tokens = Vec::from_iter(tokens.map(|(token, _)| token));
    let follows = match &tokens[..] {
        [.., Token::Str(word)] if word.ends_with(CURSOR) => Follows::Quote,
        [earlier @ .., Token::Ident(CURSOR)] => match earlier {
            [.., Token::Pipe] => Follows::Pipe,
            [.., Token::Ident("is")] | [.., Token::Ident("is"), Token::Ident("not")] => Follows::Is,
            [.., Token::Dot] => Follows::Dot,
            _ => Follows::Other,
        },
        _ => return None,
    };
    let mut open: Vec<String> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 1)) {
            (
                Token::BlockStart,
                Some(Token::Ident(tag @ ("if" | "for" | "with" | "macro" | "filter"))),
            ) => {
                open.extend([format!("{{% end{tag} %}}"), " %}".into()]);
            }
            (Token::BlockStart, Some(Token::Ident(tag))) if tag.starts_with("end") => {
                open.pop_if(|closer| closer.contains(tag));
                open.push(" %}".into());
            }
            (Token::BlockStart, _) => open.push(" %}".into()),
            (Token::VariableStart, _) => open.push(" }}".into()),
            (Token::ParenOpen, _) => open.push(")".into()),
            (Token::BracketOpen, _) => open.push("]".into()),
            (Token::BraceOpen, _) => open.push(" }".into()),
            (
                Token::BlockEnd
                | Token::VariableEnd
                | Token::ParenClose
                | Token::BracketClose
                | Token::BraceClose,
                _,
            ) => drop(open.pop()),
            _ => {}
        }
    }
    text.extend(open.into_iter().rev());
    Some(Finished { text, follows })
}
