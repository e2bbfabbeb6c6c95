//! Places generated code at the user's tokens, so that the compiler underlines those.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};

/// A span that is shown at the user's token, and that lints know to be generated.
pub fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// The spans of the first token and the last. Stable Rust cannot join them, but the compiler does
/// so for code that starts with one and ends with the other.
pub fn ends(tokens: impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.into_token_stream().into_iter().map(|tree| tree.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// `<ty as Param>::item`, covering just what `ty` covers.
pub fn param_item(mass: &TokenStream, ty: &TokenStream, item: &str) -> TokenStream {
    let (first, last) = ends(ty);
    let item = proc_macro2::Ident::new(item, last);
    quote_spanned!(first=> <#ty as #mass::__private::Param>::#item)
}
