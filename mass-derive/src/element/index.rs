//! Expands the indexes of a fragment: their set-up, and the `by_..` functions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::expand::generics;
use super::parse::Element;
use crate::spans::at;

/// The fields of the declaration that concern indexes, and whatever else a world sets up for the type.
pub fn declaration(element: &Element<'_>) -> TokenStream {
    let private = {
        let mass = &element.mass;
        quote!(#mass::__private)
    };
    let mut has_primary = false;
    let mut steps: Vec<TokenStream> = Vec::new();
    for (position, field) in element.indexed() {
        let (member, ty, name, primary) =
            (&field.member, &field.source.ty, field.name(), field.options.has("primary_index"));
        has_primary |= primary;
        let show = match primary {
            true => {
                quote!(::core::option::Option::Some(|__key| #private::Probe::<#ty>::NEW.__as_debug(__key)))
            }
            false => quote!(::core::option::Option::None),
        };
        steps.push(quote!(#private::declare_index::<Self, #ty>(__world, (#position, #name), |__it| &__it.#member, #show);));
    }
    if element.options.has("unique") {
        steps.push(quote!(#private::declare_unique::<Self>(__world);));
    }
    if let Some(word) = element.options.word("tracked") {
        // A type that cannot be compared is reported at the option.
        let this = quote_spanned!(at(word.span())=> Self);
        steps.push(quote!(#private::declare_tracked::<#this>(__world);));
    }
    if steps.is_empty() {
        return TokenStream::new();
    }
    quote!(has_primary: #has_primary, set_up: ::core::option::Option::Some(|__world| { #(#steps)* }),)
}

pub fn expand(element: &Element<'_>) -> TokenStream {
    let (mass, name, visibility) = (&element.mass, &element.input.ident, &element.input.vis);
    let generics = generics(element);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let mut items = TokenStream::new();
    for (position, field) in element.indexed() {
        let (ty, field_name) = (&field.source.ty, field.name());
        let (output, find, doc) = match field.options.has("primary_index") {
            true => (
                quote!(::core::option::Option),
                quote!(find_one),
                format!("The entity whose `{field_name}` is `key`."),
            ),
            false => (
                quote!(::std::vec::Vec),
                quote!(find_all),
                format!("The entities whose `{field_name}` is `key`, sorted by handle."),
            ),
        };
        let function = format_ident!("by_{field_name}");
        items.extend(quote! {
            impl #parameters #name #arguments #bounds {
                #[doc = #doc]
                #[allow(dead_code, private_bounds)]
                #[inline]
                #[must_use]
                #visibility fn #function<__Key>(source: &impl #mass::IndexSource<Self>, key: &__Key) -> #output<#mass::Entity>
                where
                    // The binder keeps a type that is no key from being reported here again.
                    for<'__any> #ty: #mass::IndexKey + ::core::borrow::Borrow<__Key>,
                    __Key: ::core::hash::Hash + ::core::cmp::Eq + ?::core::marker::Sized,
                {
                    #mass::__private::#find::<Self, #ty, __Key>(source, #position, key)
                }
            }
        });
    }
    if element.options.has("unique") {
        items.extend(quote! {
            #[automatically_derived]
            impl #parameters #mass::Unique for #name #arguments #bounds {}
        });
    }
    items
}
