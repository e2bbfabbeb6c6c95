//! Rewrites the lifetimes in a type, so that it can be named where they are not declared.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Generics;

/// `tokens`, with every lifetime that `generics` declares renamed to `name`.
pub fn renamed(tokens: impl ToTokens, generics: &Generics, name: &str) -> TokenStream {
    let mut after_tick = false;
    let rename = |tree: TokenTree| {
        let is_lifetime = std::mem::replace(
            &mut after_tick,
            matches!(&tree, TokenTree::Punct(it) if it.as_char() == '\''),
        );
        match tree {
            TokenTree::Ident(word)
                if is_lifetime && generics.lifetimes().any(|it| it.lifetime.ident == word) =>
            {
                Ident::new(name, word.span()).into()
            }
            TokenTree::Group(group) => {
                let mut renamed =
                    Group::new(group.delimiter(), renamed(group.stream(), generics, name));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        }
    };
    tokens.into_token_stream().into_iter().map(rename).collect()
}
