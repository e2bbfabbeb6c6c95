//! `#[derive(Params)]`.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Index, parse_quote};

use crate::options::Options;
use crate::spans::{at, ends, param_item};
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

    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let lent = lifetimes::renamed(quote!(#arguments), &input.generics, "__one_call");
    let phantom = quote!(::core::marker::PhantomData);

    let (mut accesses, mut wrappers, mut fetch_types) = (Vec::new(), Vec::new(), Vec::new());
    let (mut fetches, mut fields) = (Vec::new(), Vec::new());
    for (nth, (member, field)) in source.iter().enumerate() {
        // The compiler says the same thing at the same place only once. So each use of the field's
        // type is placed at that type, and starts by naming its `Fetch`.
        let ty = lifetimes::renamed(&field.ty, &input.generics, "static");
        let [access, fetch_type, fetch, item] =
            ["ACCESS", "Fetch", "fetch", "item"].map(|item| param_item(&mass, &ty, item));
        let (first, last) = ends(&ty);
        let named = quote!(let _: #phantom<#fetch_type>;);
        let brackets = |inside: TokenStream| {
            let mut group = Group::new(Delimiter::Parenthesis, inside);
            group.set_span(last);
            group
        };
        let wrapper = format_ident!("__Fetch{nth}", span = first);

        // The wrapper keeps the field's type, which may be private, out of the impl's interface.
        wrappers.push(quote! {
            pub struct #wrapper #parameters (#fetch_type, #phantom<fn() -> #name #arguments>) #bounds;

            #[automatically_derived]
            impl #parameters ::core::clone::Clone for #wrapper #arguments #bounds {
                fn clone(&self) -> Self {
                    #named
                    *self
                }
            }

            #[automatically_derived]
            impl #parameters ::core::marker::Copy for #wrapper #arguments #bounds {}
        });
        fetch_types.push(quote!(#wrapper #arguments));
        accesses.push(quote!({ #named #access }));
        let (held, inner) = (format_ident!("__held", span = first), Index { index: 0, span: last });
        let cursor = brackets(quote!(__cursor));
        let wrapped = brackets(quote!(#held.#inner, #phantom));
        fetches
            .push(quote!({ #named let #held = (unsafe { #fetch #cursor },); #wrapper #wrapped }));
        let rows = brackets(quote!(#held.#inner, __row, __len));
        // An alias that hides a `'static` is reported at the field.
        let (nth, value) = (Index::from(nth), format_ident!("__lent", span = at(first)));
        fields.push(quote!(#member: {
            #named
            let #held = __fetch.#nth;
            let #value = unsafe { #item::<'__one_call> #rows };
            #value
        }));
    }
    let item = match errors.count() == before {
        true => quote!(#name { #(#fields),* }),
        false => quote!(::core::unreachable!()),
    };
    let types =
        source.iter().map(|(_, field)| lifetimes::renamed(&field.ty, &input.generics, "static"));
    let locals = quote!(#mass::__saving!(params #(#types,)*););
    // The struct fetches and borrows exactly as the tuple of its fields does.
    quote! {
        #(#wrappers)*

        #[automatically_derived]
        unsafe impl #parameters #private::Param for #name #arguments #bounds {
            const ACCESS: #private::Access = #private::Access::All(&[#(#accesses),*]);
            type Item<'__one_call> = #name #lent;
            type Fetch = (#(#fetch_types,)*);
            #locals

            #[inline(always)]
            unsafe fn fetch(__cursor: &mut #private::Cursor) -> Self::Fetch {
                (#(#fetches,)*)
            }

            #[inline(always)]
            unsafe fn item<'__one_call>(__fetch: Self::Fetch, __row: ::core::primitive::usize, __len: ::core::primitive::usize) -> Self::Item<'__one_call> {
                #item
            }
        }
    }
}
