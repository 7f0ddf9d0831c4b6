//! What can be told from SQL text alone: its statements, its parameters, and whether it may write.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use rusqlite::Connection;

/// Comments, quoted text, parameters, words and semicolons. Operators do not matter here.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs) --[^\n]* | /\*.*?(?:\*/|\z)
        | '[^']*'? | "[^"]*"? | `[^`]*`? | \[[^\]]*\]?
        | [:@$]?\w[\w$]* | \{\{ | [?;]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// These would end the node's transaction or reach beyond its database.
const REFUSED: [&str; 10] = [
    "BEGIN",
    "COMMIT",
    "END",
    "ROLLBACK",
    "SAVEPOINT",
    "RELEASE",
    "ATTACH",
    "DETACH",
    "VACUUM",
    "PRAGMA",
];
const NOT_A_TEMPLATE: &str =
    "SQL is not a template: write `:name` and give its value under `params`";

#[derive(Default)]
pub(super) struct Script<'a> {
    pub(super) statements: Vec<&'a str>,
    /// The parameters' names, without their `:`.
    pub(super) parameters: IndexSet<&'a str>,
    /// Errs towards true. A script judged to only read is also run with writing switched off.
    pub(super) writes: bool,
}

impl<'a> Script<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self, String> {
        let mut script = Self::default();
        let (mut start, mut words) = (0, Vec::new());
        for token in TOKEN.find_iter(text) {
            let spelling = token.as_str();
            match spelling.as_bytes() {
                [b'-' | b'/', ..] => {}
                [b'?'] => {
                    return Err("name each parameter, as in `:order_id`, in place of `?`".into());
                }
                [b'{', ..] => return Err(NOT_A_TEMPLATE.into()),
                [b'\'', ..] if looks_like_template(spelling) => return Err(NOT_A_TEMPLATE.into()),
                [b':' | b'@' | b'$', ..] => drop(script.parameters.insert(&spelling[1..])),
                [b';'] if !inside_trigger(&words) => {
                    script.add(&text[start..token.start()], &words)?;
                    (start, words) = (token.end(), Vec::new());
                }
                _ => words.push(spelling.to_ascii_uppercase()),
            }
        }
        script.add(&text[start..], &words)?;
        if script.statements.is_empty() {
            return Err("there is no statement".into());
        }
        Ok(script)
    }

    fn add(&mut self, statement: &'a str, words: &[String]) -> Result<(), String> {
        let Some(first) = words.first().map(String::as_str) else { return Ok(()) };
        if REFUSED.contains(&first) {
            return Err(format!(
                "`{first}` cannot be used: the node runs as one transaction on one database"
            ));
        }
        let changes_rows = words.iter().any(|word| matches!(&**word, "INTO" | "UPDATE" | "DELETE"));
        self.writes |= changes_rows || !matches!(first, "SELECT" | "VALUES" | "WITH");
        self.statements.push(statement);
        Ok(())
    }

    /// SQLite's verdict on the grammar. It is asked on an empty database, so names are not checked.
    pub(super) fn check_syntax(&self) -> Result<(), String> {
        let empty = Connection::open_in_memory().map_err(|error| error.to_string())?;
        let errors = self.statements.iter().filter_map(|statement| empty.prepare(statement).err());
        let grammar = ["syntax error", "incomplete input", "unrecognized token"];
        let mut messages = errors.map(|error| super::message(&error));
        messages.find(|message| grammar.iter().any(|it| message.contains(it))).map_or(Ok(()), Err)
    }
}

/// A trigger's body has semicolons of its own, and ends at `; END`.
fn inside_trigger(words: &[String]) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_trigger = matches!(
        words[..],
        ["CREATE", "TRIGGER", ..] | ["CREATE", "TEMP" | "TEMPORARY", "TRIGGER", ..]
    );
    is_trigger && !words.ends_with(&[";", "END"])
}

fn looks_like_template(literal: &str) -> bool {
    let mut openings = literal.split("{{").skip(1).map(str::trim_start);
    openings.any(|rest| crate::expr::VARIABLES.iter().any(|name| rest.starts_with(name)))
}
