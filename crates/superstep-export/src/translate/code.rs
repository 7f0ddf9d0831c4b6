//! Pieces of Rust that know when they need brackets.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::source::mentioned;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    If,
    /// A `match`, or a cast, after which `<` would open a generic.
    Loose,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub(super) struct Code {
    pub(super) tokens: TokenStream,
    pub(super) rank: Rank,
}

impl Code {
    pub(super) fn new(tokens: TokenStream, rank: Rank) -> Self {
        Self { tokens, rank }
    }

    pub(super) fn atom(tokens: TokenStream) -> Self {
        Self::new(tokens, Rank::Atom)
    }

    /// Its tokens, for a place that needs at least this rank.
    pub(super) fn at(&self, rank: Rank) -> TokenStream {
        if self.rank < rank { quote!((#self)) } else { quote!(#self) }
    }

    /// It, followed by a field, a method call or `?`.
    pub(super) fn then(&self, suffix: TokenStream) -> Self {
        let receiver = self.at(Rank::Atom);
        Self::atom(quote!(#receiver #suffix))
    }

    pub(super) fn after(&self, prefix: TokenStream) -> Self {
        let operand = self.at(Rank::Prefix);
        Self::new(quote!(#prefix #operand), Rank::Prefix)
    }

    /// It if `holds`, else its opposite.
    pub(super) fn holding(self, holds: bool) -> Self {
        if holds { self } else { self.after(quote!(!)) }
    }

    /// `self operator right`, for an operator of this rank that groups to the left.
    pub(super) fn join(&self, operator: &str, rank: Rank, right: &Self) -> Self {
        let operator: TokenStream = operator.parse().unwrap_or_default();
        let bracketed = |code: &Self, needed| if needed { quote!((#code)) } else { quote!(#code) };
        let regroups = matches!(rank, Rank::Or | Rank::And);
        let left =
            bracketed(self, self.rank < rank || (self.rank == rank && rank == Rank::Comparison));
        let right = bracketed(right, right.rank < rank || (right.rank == rank && !regroups));
        Self::new(quote!(#left #operator #right), rank)
    }

    pub(super) fn can_fail(&self) -> bool {
        can_fail(&self.tokens)
    }

    pub(super) fn mentions(&self, name: impl ToString) -> bool {
        mentioned(std::slice::from_ref(&self.tokens)).contains(&name.to_string())
    }

    pub(super) fn is(&self, tokens: impl ToTokens) -> bool {
        self.tokens.to_string() == tokens.to_token_stream().to_string()
    }
}

impl ToTokens for Code {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

/// Whether code may leave its function with an error.
pub(crate) fn can_fail(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => can_fail(&group.stream()),
        TokenTree::Punct(punct) => punct.as_char() == '?',
        TokenTree::Ident(word) => word == "return",
        TokenTree::Literal(_) => false,
    })
}

/// An expression as the value of a function that returns a `Result`.
pub(crate) fn returning(expression: TokenStream) -> TokenStream {
    match syn::parse2(expression.clone()) {
        // `Schema::new` has an error type of its own, which `?` converts.
        Ok(syn::ExprTry { expr, .. }) if !expression.to_string().starts_with("Schema :: new") => {
            quote!(#expr)
        }
        _ => quote!(Ok(#expression)),
    }
}

/// One field of a struct literal.
pub(crate) fn field_value(name: &Ident, value: &TokenStream) -> TokenStream {
    if *name == value.to_string() { quote!(#name) } else { quote!(#name: #value) }
}
