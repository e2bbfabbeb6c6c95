//! Expands `SharedKey`: the variant's position, then each key field.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Data, Generics, Ident, parse_quote};

use super::parse::{Derive, Element, Field, is_packed};
use crate::spans::at;
use crate::tokens::mentions;

fn is_key(element: &Element<'_>, field: &Field<'_>) -> bool {
    let all = element.derive == Derive::SharedKey || element.options.has("key");
    !field.options.has("skip") && (all || field.options.has("key") || field.options.has("with"))
}

/// The type's generics, with a bound on each key field that depends on them.
fn generics(element: &Element<'_>) -> Generics {
    let (mass, input) = (&element.mass, element.input);
    let mut generics = input.generics.clone();
    let is_parameter =
        |word: &Ident| input.generics.type_params().any(|parameter| parameter.ident == *word);
    for field in
        element.fields.iter().filter(|field| is_key(element, field) && !field.options.has("with"))
    {
        let ty = field.source.ty.to_token_stream();
        // A bound on a field that holds the type itself would never resolve.
        if mentions(ty.clone(), &is_parameter)
            && !mentions(ty.clone(), &|word| *word == input.ident || word == "Self")
        {
            generics.make_where_clause().predicates.push(parse_quote!(#ty: #mass::SharedKey));
        }
    }
    generics
}

pub fn expand(element: &Element<'_>) -> TokenStream {
    let (mass, input, packed) = (&element.mass, element.input, is_packed(element.input));
    let arm = |variant: Option<(u32, &Ident)>| {
        let own = |field: &&Field<'_>| {
            field.variant == variant.map(|(_, name)| name) && is_key(element, field)
        };
        let (mut bindings, mut writes) = (Vec::new(), Vec::new());
        for (nth, field) in element.fields.iter().filter(own).enumerate() {
            let (member, ty) = (&field.member, &field.source.ty);
            let value = format_ident!("__field{nth}", span = at(ty.span()));
            let write = field
                .options
                .tokens("with")
                .unwrap_or_else(|| quote!(<#ty as #mass::SharedKey>::write_key));
            bindings.push(if packed {
                quote!(#member: #value)
            } else {
                quote!(#member: ref #value)
            });
            writes.push(if packed {
                quote!(#write(&#value, __key);)
            } else {
                quote!(#write(#value, __key);)
            });
        }
        match variant {
            Some((nth, name)) => {
                quote!(Self::#name { #(#bindings,)* .. } => { #mass::SharedKey::write_key(&#nth, __key); #(#writes)* })
            }
            None => quote!(Self { #(#bindings,)* .. } => { #(#writes)* }),
        }
    };
    let arms: Vec<TokenStream> = match &input.data {
        Data::Enum(data) => (0..)
            .zip(&data.variants)
            .map(|(nth, variant)| arm(Some((nth, &variant.ident))))
            .collect(),
        Data::Struct(_) => vec![arm(None)],
        Data::Union(_) => vec![quote!(_ => {})],
    };
    let (name, generics) = (&input.ident, generics(element));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #mass::SharedKey for #name #arguments #bounds {
            #[inline]
            fn write_key(&self, __key: &mut #mass::KeyWriter) {
                match *self { #(#arms)* }
            }
        }
    }
}
