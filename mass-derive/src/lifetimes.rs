//! The lifetimes in a parameter's type, which last for one call.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericArgument, Generics, Lifetime, PathArguments, Type};

use crate::Errors;

/// `tokens`, with every lifetime that `generics` declares renamed to `name`, so that a type can be
/// named where they are not declared.
pub fn renamed(tokens: impl ToTokens, generics: &Generics, name: &str) -> TokenStream {
    let mut after_tick = false;
    let rename = |tree: TokenTree| {
        let is_lifetime = std::mem::replace(
            &mut after_tick,
            matches!(&tree, TokenTree::Punct(it) if it.as_char() == '\''),
        );
        match tree {
            TokenTree::Ident(word)
                if is_lifetime && generics.lifetimes().any(|it| it.lifetime.ident == word) =>
            {
                Ident::new(name, word.span()).into()
            }
            TokenTree::Group(group) => {
                let mut renamed =
                    Group::new(group.delimiter(), renamed(group.stream(), generics, name));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        }
    };
    tokens.into_token_stream().into_iter().map(rename).collect()
}

pub fn refuse_if_static(lifetime: &Lifetime, errors: &mut Errors) {
    if lifetime.ident == "static" {
        errors.at(lifetime, "this reference would outlive the call, and the data may move after it; remove `'static`, and copy what must last");
    }
}

/// This only gives a better message: the borrow checker refuses the same through any alias.
pub fn refuse_static(ty: &Type, errors: &mut Errors) {
    match ty {
        Type::Reference(it) => it.lifetime.iter().for_each(|it| refuse_if_static(it, errors)),
        Type::Group(inner) => refuse_static(&inner.elem, errors),
        Type::Paren(inner) => refuse_static(&inner.elem, errors),
        Type::Tuple(tuple) => tuple.elems.iter().for_each(|ty| refuse_static(ty, errors)),
        Type::Path(path) => {
            let Some(last) = path.path.segments.last() else { return };
            let PathArguments::AngleBracketed(arguments) = &last.arguments else { return };
            match arguments.args.first() {
                Some(GenericArgument::Lifetime(first)) => refuse_if_static(first, errors),
                Some(GenericArgument::Type(inner)) if last.ident == "Option" => {
                    refuse_static(inner, errors);
                }
                _ => {}
            }
        }
        _ => {}
    }
}
