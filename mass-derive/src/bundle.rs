//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, parse_quote};

use crate::Errors;
use crate::element::is_packed;
use crate::options::Options;
use crate::spans::at;

pub fn derive(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let mass = Options::of(&input.attrs, "an option of a bundle", &["crate"], errors).mass();
    let name = &input.ident;
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) if !is_packed(input) => {
            data.fields.members().zip(&data.fields).collect()
        }
        _ => {
            errors.at(name, "a bundle is a struct that is not `repr(packed)`; for one value of this type on each entity, use `#[derive(Fragment)]`");
            Vec::new()
        }
    };
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
        fields
            .iter()
            .map(|(_, field)| &field.ty)
            .for_each(|ty| bounds.push(parse_quote!(#ty: #mass::Bundle)));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let parts = fields.iter().map(|(member, field)| {
        let ty = &field.ty;
        // The closure proves the field's type, and its borrow that it is aligned, however `packed`
        // was spelled. The `crate` path is the user's, so only the trait is trusted through it.
        quote! {
            let _: fn(&Self) -> *const #ty = |__it| { let _ = &__it.#member; &raw const __it.#member };
            <#ty as #mass::Bundle>::__parts(__base + ::core::mem::offset_of!(Self, #member), __visit);
        }
    });
    let types = fields.iter().map(|(_, field)| &field.ty);
    // A bundle is taken apart, so its own `drop` would never run. These impls overlap if it has one.
    let no_drop = quote_spanned!(at(name.span())=> impl #parameters BundleMustNotImplementDrop for #name #arguments #bounds {});
    // The parts are those of the fields, which are aligned and do not overlap.
    quote! {
        #[allow(dead_code)]
        trait BundleMustNotImplementDrop {}
        #[allow(drop_bounds)]
        impl<T: ::core::ops::Drop> BundleMustNotImplementDrop for T {}
        #no_drop

        #[automatically_derived]
        unsafe impl #parameters #mass::Bundle for #name #arguments #bounds {
            const __COSMETIC: ::core::option::Option<#mass::__private::Part> =
                #mass::__private::Part::most_cosmetic(&[#(<#types as #mass::Bundle>::__COSMETIC),*]);

            #[inline]
            fn __parts(__base: ::core::primitive::usize, __visit: &mut impl ::core::ops::FnMut(#mass::__private::Part)) {
                #(#parts)*
            }
        }
    }
}
