//! Collects every mistake of an item, to report them at once.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Reports a word that is not among the `known` ones, and suggests and returns the nearest.
    pub fn unknown<'a>(
        &mut self,
        word: &syn::Ident,
        what: &str,
        known: &[&'a str],
    ) -> Option<&'a str> {
        let plain = |text: &str| text.to_lowercase().replace('_', "");
        let likeness = |known: &str| strsim::jaro_winkler(&plain(&word.to_string()), &plain(known));
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let nearest = nearest.copied().filter(|nearest| likeness(nearest) > 0.7);
        let list = known.iter().map(|known| format!("`{known}`")).collect::<Vec<_>>().join(", ");
        self.at(
            word,
            match nearest {
                Some(nearest) => format!("`{word}` is not {what}; did you mean `{nearest}`?"),
                None if known.is_empty() => format!("`{word}` is not {what}; remove it"),
                None => format!("`{word}` is not {what}; use one of {list}"),
            },
        );
        nearest
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).collect()
    }
}
