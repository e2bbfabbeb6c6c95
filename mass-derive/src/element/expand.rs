//! Expands `Element`: the kind, the declaration, and the functions that reflection calls.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, parse_quote};

use super::index;
use super::parse::{Derive, Element, is_packed};
use crate::spans::at;

/// The name of the kind, and what it asks of the type.
fn kind(element: &Element<'_>) -> (&'static str, TokenStream) {
    let (mass, has) = (&element.mass, |name: &str| element.options.has(name));
    let safe = quote!(::core::marker::Send + ::core::marker::Sync);
    match element.derive {
        Derive::Fragment => ("Fragment", safe),
        Derive::Tag => ("Tag", safe),
        Derive::Signal => ("Signal", safe),
        Derive::ChunkFragment => ("Chunk", quote!(#safe + ::core::default::Default)),
        Derive::SharedFragment | Derive::SharedKey => {
            (if has("const") { "ConstShared" } else { "Shared" }, quote!(#safe + #mass::SharedKey))
        }
        Derive::Subsystem if has("game_thread") => {
            ("GameThreadSubsystem", quote!(::core::marker::Sized))
        }
        Derive::Subsystem if has("thread_safe_write") => ("WriteSubsystem", safe),
        Derive::Subsystem if has("thread_safe_read") => ("ReadSubsystem", safe),
        Derive::Subsystem => ("Subsystem", quote!(::core::marker::Send)),
    }
}

/// A generic type is an element for those arguments that make it fit its kind.
pub fn generics(element: &Element<'_>) -> Generics {
    let mut generics = element.input.generics.clone();
    if element.is_generic() {
        let (mass, (_, needs)) = (&element.mass, kind(element));
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: #needs + 'static));
        if element.options.has("tracked") {
            bounds.push(parse_quote!(Self: ::core::clone::Clone + ::core::cmp::PartialEq));
        }
        element
            .indexed()
            .map(|(_, field)| &field.source.ty)
            .for_each(|ty| bounds.push(parse_quote!(#ty: #mass::IndexKey)));
    }
    generics
}

fn saving(element: &Element<'_>) -> TokenStream {
    let (mass, options) = (&element.mass, &element.options);
    let (aliases, transient, saved) =
        (options.words("alias"), options.has("transient"), options.has("saved"));
    let name = options.words("name").first().map_or(quote!(None), |name| quote!(Some(#name)));
    quote!(#mass::__private::Saving { name: ::core::option::Option::#name, aliases: &[#(#aliases),*], transient: #transient, opted_in: #saved })
}

fn cosmetic(element: &Element<'_>, name: &str) -> TokenStream {
    let (mass, strict) = (&element.mass, element.options.has("cosmetic"));
    let holds = element.options.tokens("cosmetic_when").unwrap_or(quote!(#strict));
    quote!(#mass::__private::Cosmetic::when(#holds, #name, #strict))
}

fn declaration(element: &Element<'_>) -> TokenStream {
    let (mass, generic, name) =
        (&element.mass, element.is_generic(), element.input.ident.unraw().to_string());
    let (mut checks, mut fields) = (Vec::new(), Vec::new());
    for field in &element.fields {
        let (ty, member, name) = (&field.source.ty, &field.member, field.name());
        let opaque = element.is_opaque(field);
        let (some, none) =
            (quote!(::core::option::Option::Some), quote!(::core::option::Option::None));
        match field.variant.map(|variant| variant.unraw().to_string()) {
            None if element.derive == Derive::Tag => checks.push(quote!(#mass::__private::tag_field::<#ty>();)),
            None => fields.push(quote!(#mass::FieldInfo::__new::<#ty>(#name, #none, #some(::core::mem::offset_of!(Self, #member)), #opaque))),
            Some(variant) => fields.push(quote!(#mass::FieldInfo::__new::<#ty>(#name, #some(#variant), #none, #opaque))),
        }
    }
    let (contexts, indexes) = (element.options.words("context"), index::declaration(element));
    let (saving, cosmetic) = (saving(element), cosmetic(element, &name));
    let (toggle, tracked) = (element.options.has("toggle"), element.options.has("tracked"));
    let site = quote!(
        ::core::concat!(::core::module_path!(), "::", #name, ":", ::core::line!(), ":", ::core::column!())
    );
    quote!({
        #(#checks)*
        #mass::__private::Declaration {
            generic: #generic,
            fields: const { &[#(#fields),*] },
            contexts: &[#(#contexts),*],
            saving: #saving,
            toggle: #toggle,
            tracked: #tracked,
            cosmetic: #cosmetic,
            #indexes
            ..#mass::__private::Declaration::new(#name, #site)
        }
    })
}

fn field_functions(element: &Element<'_>) -> TokenStream {
    let mut lent =
        element.fields.iter().enumerate().filter(|(_, it)| !element.is_opaque(it)).peekable();
    if lent.peek().is_none() || element.derive == Derive::Tag || is_packed(element.input) {
        return TokenStream::new();
    }
    let patterns = lent.map(|(position, field)| {
        let (owner, member) = (field.owner(), &field.member);
        quote!((#owner { #member: __field, .. }, #position))
    });
    let (patterns, mass) = (patterns.collect::<Vec<_>>(), &element.mass);
    let (option, any) = (quote!(::core::option::Option), quote!(dyn ::core::any::Any));
    quote! {
        #[inline]
        fn __field(&self, __index: ::core::primitive::usize) -> #option<(&#any, #option<&dyn ::core::fmt::Debug>)> {
            match (self, __index) {
                #(#patterns => #option::Some((__field, #mass::__private::Probe::of(__field).__as_debug(__field))),)*
                _ => #option::None,
            }
        }

        #[inline]
        fn __field_mut(&mut self, __index: ::core::primitive::usize) -> #option<&mut #any> {
            match (self, __index) {
                #(#patterns => #option::Some(__field),)*
                _ => #option::None,
            }
        }
    }
}

fn variant_function(element: &Element<'_>) -> Option<TokenStream> {
    let syn::Data::Enum(data) = &element.input.data else { return None };
    let arms = data.variants.iter().map(|syn::Variant { ident, .. }| {
        let name = ident.unraw().to_string();
        quote!(Self::#ident { .. } => ::core::option::Option::Some(#name),)
    });
    Some(quote! {
        fn __variant(&self) -> ::core::option::Option<&'static ::core::primitive::str> {
            match *self { #(#arms)* }
        }
    })
}

pub fn expand(element: &Element<'_>) -> TokenStream {
    let (mass, name, generics) = (&element.mass, &element.input.ident, generics(element));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (declaration, field_functions) = (declaration(element), field_functions(element));
    // A type that does not fit its kind is reported at its name.
    let at_name = at(name.span());
    let kind = Ident::new(kind(element).0, at_name);
    let (option, probe) =
        (quote!(::core::option::Option), quote!(#mass::__private::Probe::<Self>::NEW));
    let variant = variant_function(element);
    let known = (!element.is_generic()).then(|| quote!(#mass::__saving!(known #name);));
    let alias = quote_spanned!(at_name=> __kind::#kind);
    let replicated = element.options.word("replicated").map(|word| {
        let maker = if element.derive == Derive::Tag { "tag" } else { "fragment" };
        let maker = Ident::new(maker, at(word.span()));
        let this = quote_spanned!(at(word.span())=> Self);
        quote!(#mass::__saving!(replicated #maker #this);)
    });
    quote! {
        #[allow(unused_imports)]
        use #mass::__private::{Fallback as _, kind as __kind};

        #known

        #[automatically_derived]
        impl #parameters #mass::Element for #name #arguments #bounds {
            type Kind = #alias;
            const DECLARATION: #mass::__private::Declaration = #declaration;

            #field_functions
            #variant
            #mass::__saving!(element);
            #replicated

            #[inline]
            fn __debug(&self) -> #option<&dyn ::core::fmt::Debug> {
                #probe.__as_debug(self)
            }

            #[inline]
            fn __default() -> #option<fn() -> Self> {
                #probe.__default_fn()
            }

            #[inline]
            fn __clone() -> #option<fn(&Self) -> Self> {
                #probe.__clone_fn()
            }
        }
    }
}
