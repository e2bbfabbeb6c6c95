//! `#[derive(Params)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Index, parse_quote};

use crate::options::Options;
use crate::spans::{at, param_item};
use crate::{Errors, lifetimes};

pub fn derive(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let mass =
        Options::of(&input.attrs, "an option of a parameter struct", &["crate"], errors).mass();
    let (name, private) = (&input.ident, quote!(#mass::__private));
    let before = errors.count();
    let source: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.members().zip(&data.fields).collect(),
        _ => {
            errors.at(name, "only a struct can hold a processor's parameters; for data that an entity may lack, give it a field such as `Option<&'a T>`");
            Vec::new()
        }
    };
    source.iter().for_each(|(_, field)| lifetimes::refuse_static(&field.ty, errors));

    // Each use of a field's type has that type's span, so a wrong one is reported at its field.
    let (mut accesses, mut fetch_types, mut fetches) = (Vec::new(), Vec::new(), Vec::new());
    let mut fields = Vec::new();
    for (nth, (member, field)) in source.iter().enumerate() {
        let (ty, nth) =
            (lifetimes::renamed(&field.ty, &input.generics, "static"), Index::from(nth));
        let item = |name| param_item(&mass, &ty, name);
        accesses.push(item("ACCESS"));
        fetch_types.push(item("Fetch"));
        fetches.push(item("fetch"));
        // An alias that hides a `'static` is reported at the field.
        let (item, value) = (item("item"), format_ident!("__lent", span = at(field.ty.span())));
        fields.push(quote!(#member: { let #value = unsafe { #item::<'__one_call>(__fetch.#nth, __row, __len) }; #value }));
    }
    let item = match errors.count() == before {
        true => quote!(#name { #(#fields),* }),
        false => quote!(::core::unreachable!()),
    };
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let lent = lifetimes::renamed(quote!(#arguments), &input.generics, "__one_call");
    let types =
        source.iter().map(|(_, field)| lifetimes::renamed(&field.ty, &input.generics, "static"));
    let locals = quote!(#mass::__saving!(params #(#types,)*););
    // The struct fetches and borrows exactly as the tuple of its fields does. Its own `Fetch` keeps
    // the fields' types, which may be private, out of the impl's interface.
    quote! {
        pub struct __Fetch #parameters (#(#fetch_types,)* ::core::marker::PhantomData<fn() -> #name #arguments>) #bounds;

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
            const ACCESS: #private::Access = #private::Access::All(&[#(#accesses),*]);
            type Item<'__one_call> = #name #lent;
            type Fetch = __Fetch #arguments;
            #locals

            #[inline(always)]
            unsafe fn fetch(__cursor: &mut #private::Cursor) -> Self::Fetch {
                __Fetch(#(unsafe { #fetches(__cursor) },)* ::core::marker::PhantomData)
            }

            #[inline(always)]
            unsafe fn item<'__one_call>(__fetch: Self::Fetch, __row: ::core::primitive::usize, __len: ::core::primitive::usize) -> Self::Item<'__one_call> {
                #item
            }
        }
    }
}
