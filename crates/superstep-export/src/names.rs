//! Turns any name that a user can type into a Rust identifier.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// Keywords of the 2024 edition that `syn` takes for identifiers.
const NEWER_KEYWORDS: [&str; 1] = ["gen"];
const LONGEST: usize = 64;

/// One scope of identifiers. Names that would collide once converted get a number.
#[derive(Default)]
pub(crate) struct Namespace(HashSet<String>);

impl Namespace {
    /// A scope in which generated code already uses these identifiers.
    pub(crate) fn reserving<'a>(taken: impl IntoIterator<Item = &'a &'a str>) -> Self {
        Self(taken.into_iter().map(|name| (*name).to_owned()).collect())
    }

    /// Keeps a name from being given out. False if it already was.
    pub(crate) fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// Lets a name be given out again.
    pub(crate) fn release(&mut self, name: &Ident) {
        self.0.remove(&name.to_string());
    }

    /// A `snake_case` identifier. `noun` stands in front of a name that cannot start one.
    pub(crate) fn snake(&mut self, name: &str, noun: &str) -> Ident {
        self.claim(&words(name, noun).to_snake_case(), "_")
    }

    /// An `UpperCamelCase` identifier.
    pub(crate) fn camel(&mut self, name: &str, noun: &str) -> Ident {
        self.claim(&words(name, noun).to_upper_camel_case(), "")
    }

    /// The same for a type. One that is called `State`, as the library's is, becomes `StateData`.
    pub(crate) fn type_name(&mut self, name: &str) -> Ident {
        let base = words(name, "type").to_upper_camel_case();
        let is_librarys = crate::imports::taken_names().any(|taken| *taken == base);
        self.claim(&if is_librarys { base + "Data" } else { base }, "")
    }

    fn claim(&mut self, base: &str, separator: &str) -> Ident {
        let is_keyword = NEWER_KEYWORDS.contains(&base) || syn::parse_str::<Ident>(base).is_err();
        let mut name = if is_keyword { format!("{base}_") } else { base.to_owned() };
        let mut number = 1;
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{base}{separator}{number}");
        }
        Ident::new(&name, Span::call_site())
    }
}

/// ASCII only: rustc compares other identifiers after normalising them, and warns about many.
fn words(name: &str, noun: &str) -> String {
    let ascii = deunicode::deunicode(name);
    let ascii: String = ascii
        .trim_start_matches(|c: char| !c.is_ascii_alphanumeric())
        .chars()
        .take(LONGEST)
        .collect();
    if ascii.starts_with(|c: char| c.is_ascii_alphabetic()) {
        ascii
    } else {
        format!("{noun} {ascii}")
    }
}
