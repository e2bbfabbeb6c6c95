//! `#[processor]` and `#[observer]`.

mod expand;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;

use crate::Errors;
pub use parse::Role;

pub fn attribute(role: Role, options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let expansion = match parse::Function::parse(role, options, item.clone(), &mut errors) {
        Some(function) => {
            let callable = validate::validate(&function, &mut errors);
            // A method is inside an `impl`, where no type can be declared.
            if function.signature.receiver().is_some() {
                item
            } else {
                expand::expand(&function, callable)
            }
        }
        None => item,
    };
    let errors = errors.into_tokens();
    quote!(#errors #expansion)
}
