//! The mistakes in a derived type that its syntax shows.

use quote::ToTokens;
use syn::Data;

use super::parse::{Derive, Element, Field, is_packed};
use crate::Errors;

pub fn validate(element: &Element<'_>, errors: &mut Errors) {
    let Element { derive, input, options, .. } = element;
    if let (Derive::Tag, Data::Enum(data)) = (derive, &input.data) {
        errors.at(data.enum_token, "a tag stores nothing, so it cannot be an enum; make a tag of each variant, or use `#[derive(Fragment)]`");
    }
    if let Some(word) = options
        .word("game_thread")
        .filter(|_| options.has("thread_safe_read") || options.has("thread_safe_write"))
    {
        errors.at(word, "a `game_thread` subsystem stays on one thread, so it cannot also be thread safe; keep one of the two");
    } else if let Some(word) = options
        .word("thread_safe_write")
        .filter(|_| !options.has("thread_safe_read") && !element.faulty)
    {
        errors.at(word, "threads that write a subsystem together also read it; write `#[mass(thread_safe_read, thread_safe_write)]`");
    }
    if let Some(word) = options.word("cosmetic_when").filter(|_| options.has("cosmetic")) {
        errors.at(word, "`cosmetic` holds always, and `cosmetic_when` only under its condition; keep one of the two");
    }
    for field in &element.fields {
        match derive {
            Derive::Fragment => index(element, field, errors),
            Derive::SharedFragment | Derive::SharedKey => key(element, field, errors),
            _ => {}
        }
    }
}

fn index(element: &Element<'_>, field: &Field<'_>, errors: &mut Errors) {
    let Some(word) = field.index_option() else { return };
    if field.variant.is_some() || is_packed(element.input) {
        errors.at(word, "a field of an enum or of a packed struct cannot be indexed; compute the key with `World::add_index`");
    } else if field.options.has("index") && field.options.has("primary_index") {
        errors.at(word, "a field has one index; keep `primary_index` if no two entities may share a key, and `index` if they may");
    }
}

fn key(element: &Element<'_>, field: &Field<'_>, errors: &mut Errors) {
    let marked = field.options.has("key") || field.options.has("with");
    let all = element.derive == Derive::SharedKey || element.options.has("key");
    match field.options.word("skip") {
        Some(word) if marked => {
            errors.at(word, "a field is either part of the key or skipped; keep one of the two")
        }
        None if !(marked || all || field.faulty || element.faulty) => {
            let place = field
                .source
                .ident
                .as_ref()
                .map_or(field.source.ty.to_token_stream(), ToTokens::to_token_stream);
            let name = field.name();
            errors.at(place, format!("the field `{name}` of a shared fragment is not marked; add `#[mass(key)]` if values that differ in it are different, or `#[mass(skip)]` if it is state that they may share"));
        }
        _ => {}
    }
}
