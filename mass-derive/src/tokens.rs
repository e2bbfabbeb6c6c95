//! Searches tokens, through brackets and through the invisible ones of `macro_rules!`.

use proc_macro2::{Ident, TokenStream, TokenTree};

/// Whether any word passes the test.
pub fn mentions(tokens: TokenStream, test: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(word) => test(&word),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}
