//! `#[derive(ProcessorGroup)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

use crate::Errors;
use crate::options::Options;

pub fn derive(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let known = ["group", "before", "after", "after_flush", "crate"];
    let options = Options::of(&input.attrs, "an option of a processor group", &known, errors);
    let (mass, order, name) = (options.mass(), options.order(), &input.ident);
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #mass::Orderable for #name #arguments #bounds {
            const __GROUP: ::core::option::Option<&'static #mass::__private::Options> =
                ::core::option::Option::Some(&#mass::__private::Options { #order ..#mass::__private::Options::DEFAULT });
        }

        #[automatically_derived]
        impl #parameters #mass::ProcessorGroup for #name #arguments #bounds {}
    }
}
