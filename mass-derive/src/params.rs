//! `#[derive(Params)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, parse_quote};

use crate::options::Options;
use crate::{Errors, lifetimes};

pub fn derive(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let mass =
        Options::of(&input.attrs, "an option of a parameter struct", &["crate"], errors).mass();
    let (name, private) = (&input.ident, quote!(#mass::__private));
    let Data::Struct(data) = &input.data else {
        errors.at(name, "only a struct can hold a processor's parameters");
        return TokenStream::new();
    };
    if let Some(second) = input.generics.lifetimes().nth(1) {
        errors.at(
            second,
            "a parameter struct has at most one lifetime; use the first for every field",
        );
        return TokenStream::new();
    }

    // Nested pairs, as in a processor's signature, have no limit on their length.
    let (mut chain, mut pattern, mut fields) = (quote!(()), quote!(()), Vec::new());
    for (nth, (member, field)) in data.fields.members().zip(&data.fields).enumerate() {
        let (ty, value) = (
            lifetimes::renamed(&field.ty, &input.generics, "static"),
            format_ident!("__field{nth}"),
        );
        chain = quote!((#chain, <#ty as #private::Parameter>::This));
        pattern = quote!((#pattern, #value));
        fields.push(quote!(#member: #value));
    }
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let lent = lifetimes::renamed(quote!(#arguments), &input.generics, "__item");
    let types =
        data.fields.iter().map(|field| lifetimes::renamed(&field.ty, &input.generics, "static"));
    let locals = quote!(#mass::__saving!(params #chain; #(#types,)*););
    let chain = quote!(<#chain as #private::Param>);
    // The struct fetches and borrows exactly as the tuple of its fields does. Its own `Fetch` keeps
    // the fields' types, which may be private, out of the impl's interface.
    quote! {
        pub struct __Fetch #parameters (#chain::Fetch, ::core::marker::PhantomData<fn() -> #name #arguments>) #bounds;

        #[automatically_derived]
        impl #parameters ::core::clone::Clone for __Fetch #arguments #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }

        #[automatically_derived]
        impl #parameters ::core::marker::Copy for __Fetch #arguments #bounds {}

        #[automatically_derived]
        unsafe impl #parameters #private::Param for #name #arguments #bounds {
            const ACCESS: #private::Access = #chain::ACCESS;
            type Item<'__item> = #name #lent;
            type Fetch = __Fetch #arguments;
            #locals

            #[inline(always)]
            unsafe fn fetch(__cursor: &mut #private::Cursor) -> Self::Fetch {
                __Fetch(unsafe { #chain::fetch(__cursor) }, ::core::marker::PhantomData)
            }

            #[inline(always)]
            unsafe fn item<'__item>(__fetch: Self::Fetch, __row: ::core::primitive::usize, __len: ::core::primitive::usize) -> Self::Item<'__item> {
                let #pattern: #chain::Item<'__item> = unsafe { #chain::item(__fetch.0, __row, __len) };
                #name { #(#fields),* }
            }
        }
    }
}
