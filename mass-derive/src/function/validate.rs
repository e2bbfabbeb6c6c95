//! The mistakes in an annotated function that its syntax shows.

use syn::{GenericArgument, Lifetime, PathArguments, Type};

use super::parse::{Function, Role};
use crate::Errors;

/// Returns whether the function can be called as its role needs.
pub fn validate(function: &Function, errors: &mut Errors) -> bool {
    let Function { options, signature, .. } = function;
    let noun = function.role.noun();
    if let Some(word) = options.word("game_thread").filter(|_| options.has("parallel")) {
        errors.at(word, "`game_thread` keeps a processor on one thread, and `parallel` spreads it over all; keep one of the two");
    }
    let has_event = ["add", "remove", "spawn", "despawn"].iter().any(|event| options.has(event));
    if function.role == Role::Observer && !has_event && !function.faulty {
        errors.at(&signature.ident, "this observer observes nothing; write `#[observer(add = T)]` or `#[observer(remove = T)]`");
    }

    let before = errors.count();
    if let Some(word) = &signature.asyncness {
        errors.at(word, format!("{noun} cannot be `async`, since it must end within the frame; remove `async`, and keep work that lasts in a subsystem"));
    }
    if let Some(word) = &signature.unsafety {
        errors.at(word, format!("{noun} cannot be `unsafe`, since the scheduler knows nothing of what it requires; put an `unsafe` block inside"));
    }
    if let Some(receiver) = signature.receiver() {
        errors.at(receiver, format!("{noun} is a free function without `self`; move it out of the `impl`, and keep its state in a `Local<T>` or a subsystem"));
    }
    function.parameters().for_each(|parameter| parameter_type(&parameter.ty, noun, errors));
    errors.count() == before
}

/// This only gives a better message: the borrow checker refuses the same through any alias.
fn parameter_type(ty: &Type, noun: &str, errors: &mut Errors) {
    let mut lifetime = |lifetime: &Lifetime| {
        if lifetime.ident == "static" {
            errors.at(lifetime, "this reference would outlive the call, and the data may move after it; remove `'static`, and copy what must last");
        }
    };
    match ty {
        Type::Reference(reference) => reference.lifetime.iter().for_each(lifetime),
        Type::ImplTrait(_) => errors.at(ty, format!("{noun} cannot take `impl Trait`; declare a generic parameter, and name it in `add::<..>()`")),
        Type::Group(inner) => parameter_type(&inner.elem, noun, errors),
        Type::Paren(inner) => parameter_type(&inner.elem, noun, errors),
        Type::Tuple(tuple) => tuple.elems.iter().for_each(|ty| parameter_type(ty, noun, errors)),
        Type::Path(path) => {
            let Some(last) = path.path.segments.last() else { return };
            let PathArguments::AngleBracketed(arguments) = &last.arguments else { return };
            match arguments.args.first() {
                Some(GenericArgument::Lifetime(first)) => lifetime(first),
                Some(GenericArgument::Type(inner)) if last.ident == "Option" => parameter_type(inner, noun, errors),
                _ => {}
            }
        }
        _ => {}
    }
}
