//! Editing an enum or a nested value. Rust cannot look into those, so this goes through their JSON.

use mass::{Entity, ValueRef, World};
use serde_json::{Value, json};

use super::Paging;
use super::entity::MAX_INPUT_BYTES;
use super::print::unqualified;
use crate::refusal::{Answer, Refusal};

/// A list of up to this many plain values, such as a vector, is one part.
const SHORT_LIST: usize = 4;

/// The value's JSON, if that holds all of it.
fn whole_json(value: ValueRef<'_>) -> Answer<Value> {
    let info = value.info();
    if let Some(field) = info.fields().iter().find(|it| it.is_opaque()) {
        let message =
            format!("{}.{} is opaque, so the whole cannot be edited", info.name(), field.name());
        return Err(Refusal::invalid(message));
    }
    let text = value.to_json()?;
    let mut fields = info.fields().iter().enumerate();
    if let Some((_, field)) =
        fields.find(|it| value.field_at(it.0).is_some_and(|it| it.1.is_none()))
    {
        let message = format!(
            "derive `Debug` for {}, to show that an edit loses nothing",
            unqualified(field.type_name())
        );
        return Err(Refusal::invalid(message));
    }
    // The entries of a hash map come in any order.
    let sorted_debug = |value: ValueRef<'_>| {
        let mut bytes = format!("{value:?}").into_bytes();
        bytes.sort_unstable();
        bytes
    };
    if sorted_debug(mass::Value::from_json(info, &text)?.as_ref()) != sorted_debug(value) {
        let message =
            format!("an edit would lose the part of {} that `Serialize` leaves out", info.name());
        return Err(Refusal::invalid(message));
    }
    serde_json::from_str(&text).map_err(Refusal::invalid)
}

/// Adds the value with its JSON Pointer, and then what it holds.
fn flatten<'a>(value: &'a Value, path: String, parts: &mut Vec<(String, &'a Value)>) {
    parts.push((path.clone(), value));
    let mut inner = |key: &str, value| {
        flatten(value, format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), parts);
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, value)| inner(key, value)),
        Value::Array(list)
            if list.len() > SHORT_LIST || list.iter().any(|it| it.is_array() || it.is_object()) =>
        {
            list.iter().enumerate().for_each(|(at, value)| inner(&at.to_string(), value));
        }
        _ => {}
    }
}

pub(crate) fn list(world: &World, entity: Entity, name: &str, paging: Paging) -> Answer<Value> {
    let (view, info) = (world.entity(entity)?, world.type_named(name)?);
    let lacks = || Refusal::missing(format!("entity {entity} has no value of {}", info.name()));
    let (mut whole, mut parts) = (whole_json(view.value(info).ok_or_else(lacks)?)?, Vec::new());
    // Else the rows of a hash map would jump about after each edit.
    whole.sort_all_objects();
    flatten(&whole, String::new(), &mut parts);
    Ok(paging.page(parts, |(path, value)| {
        let input = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        json!({ "path": path, "input": (input.len() <= MAX_INPUT_BYTES).then_some(input) })
    }))
}

/// The value with another part at that path. Text is read as JSON, or else as a string.
pub(super) fn edited(old: ValueRef<'_>, path: &str, given: &Value) -> Answer<mass::Value> {
    let (info, whole) = (old.info(), whole_json(old)?);
    let missing = || Refusal::missing(format!("{} has no part {path:?}", info.name()));
    let was_text = whole.pointer(path).ok_or_else(missing)?.is_string();
    let with = |part: &Value| {
        let mut whole = whole.clone();
        *whole.pointer_mut(path).ok_or_else(missing)? = part.clone();
        let new = mass::Value::from_json(info, &whole.to_string()).map_err(|error| {
            // The position is in a text that the user has not seen.
            let message = error.to_string();
            Refusal::invalid(message.rsplit_once(" at line ").map_or(&*message, |it| it.0))
        })?;
        // A number that is too large for an `f32` has become an infinity.
        let too_large = |_| Refusal::invalid(format!("{}{path} cannot hold {part}", info.name()));
        new.as_ref().to_json().map_err(too_large).map(|_| new)
    };
    match given.as_str().and_then(|text| serde_json::from_str(text).ok()) {
        Some(parsed) if was_text && !Value::is_null(&parsed) => {
            with(given).or_else(|_| with(&parsed))
        }
        Some(parsed) => with(&parsed).or_else(|refusal| with(given).map_err(|_| refusal)),
        None => with(given),
    }
}
