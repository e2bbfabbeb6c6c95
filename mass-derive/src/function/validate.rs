//! The mistakes in an annotated function that its syntax shows.

use quote::ToTokens;
use syn::PatType;

use super::parse::{Function, Role};
use crate::tokens::mentions;
use crate::{Errors, lifetimes};

/// Returns whether the function can be called as its role needs.
pub fn validate(function: &Function, errors: &mut Errors) -> bool {
    let Function { options, signature, .. } = function;
    let noun = function.role.noun();
    if let Some(word) = options.word("game_thread").filter(|_| options.has("parallel")) {
        errors.at(word, "`game_thread` keeps a processor on one thread, and `parallel` spreads it over all; keep one of the two");
    }
    let has_event =
        ["add", "remove", "overwrite", "spawn", "despawn"].iter().any(|event| options.has(event));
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
    for PatType { ty, .. } in function.parameters() {
        lifetimes::refuse_static(ty, errors);
        if mentions(ty.to_token_stream(), &|word| word == "impl") {
            errors.at(ty, format!("{noun} cannot take `impl Trait`; declare a generic parameter, and name it in `add::<..>()`"));
        }
    }
    for parameter in signature.generics.lifetimes() {
        parameter.bounds.iter().for_each(|bound| lifetimes::refuse_if_static(bound, errors));
    }
    errors.count() == before
}
