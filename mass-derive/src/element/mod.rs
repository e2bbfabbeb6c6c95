//! The derives of the types that a world stores, and of their keys.

mod expand;
mod index;
mod key;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::Errors;
pub use parse::{Derive, is_packed};

pub fn derive(derive: Derive, input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let element = parse::Element::parse(derive, input, errors);
    validate::validate(&element, errors);
    let mut items = TokenStream::new();
    if matches!(derive, Derive::SharedFragment | Derive::SharedKey) {
        items.extend(key::expand(&element));
    }
    if derive != Derive::SharedKey {
        items.extend([expand::expand(&element), index::expand(&element)]);
    }
    items
}
