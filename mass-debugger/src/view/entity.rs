//! One entity: reading all that it has, and setting a field.

use mass::{DebugFigure, Entity, Kind, TypeInfo, ValueRef, World};
use serde::Deserialize;
use serde_json::{Value, json};

use super::archetypes::{brief, type_json};
use super::leaf::Leaf;
use super::print::unqualified;
use super::{Paging, parts, printed};
use crate::refusal::{Answer, Refusal};
use crate::session::Session;

const MAX_SIGNALS: usize = 50;
/// A longer string is only shown, and cut off.
pub(super) const MAX_INPUT_BYTES: usize = 2000;

fn is_writable(info: &TypeInfo) -> bool {
    !matches!(info.kind(), Kind::Tag | Kind::ConstSharedFragment)
}

fn fields(value: ValueRef<'_>) -> Value {
    let field = |(at, field): (usize, &mass::FieldInfo)| {
        let (input, debug) = if field.is_opaque() && field.variant() == value.variant() {
            (None, None)
        } else {
            let (any, debug) = value.field_at(at)?;
            let leaf = Leaf::of(any).filter(|_| is_writable(value.info()));
            (leaf.map(|it| (it.input)(any)), debug)
        };
        Some(json!({
            "name": field.name(),
            "type": unqualified(field.type_name()),
            "text": debug.map(printed),
            "input": input.filter(|input| input.len() <= MAX_INPUT_BYTES),
        }))
    };
    value.info().fields().iter().enumerate().filter_map(field).collect()
}

/// The page applies to the sources of each relation.
pub(crate) fn describe(
    session: &mut Session,
    world: &World,
    entity: Entity,
    paging: Paging,
) -> Answer<Value> {
    let view = world.entity(entity)?;
    let archetype = world.archetype_of(entity).map(|it| world.archetype_report(it)).transpose()?;
    let types = view.composition();
    let types = types.types().iter().map(|&info| {
        let mut item = type_json(info);
        if let Some(value) = view.value(info) {
            item["text"] = printed(&value).into();
            item["variant"] = value.variant().into();
            item["fields"] = fields(value);
        }
        item
    });
    let linked = world.relations().filter(|(_, links)| {
        links.target(entity).is_some() || links.sources(entity).next().is_some()
    });
    let relations = linked.map(|(name, links)| {
        json!({
            "name": name,
            "target": links.target(entity).map(|target| target.to_string()),
            "sources": paging.page(links.sources(entity), |source| source.to_string().into()),
        })
    });
    let notes = session.watch.shapes_of(world, &[entity]).into_iter().filter_map(|shape| {
        let DebugFigure::Note { text } = shape.figure else { return None };
        Some(json!({ "category": shape.category, "text": text }))
    });
    let position = session.positions.of(view);
    let signals = session.signals.sent_to(entity, 0).take(MAX_SIGNALS);
    let signals = signals.map(|(frame, text)| json!({ "frame": frame, "text": text }));
    Ok(json!({
        "entity": entity.to_string(),
        "frame": world.time().frame(),
        "archetype": archetype.map(|report| brief(&mut session.archetypes, &report)),
        "position": position.map(|[x, y, _]| [x, y]),
        "height": position.map(|it| it[2]),
        "types": types.collect::<Value>(),
        "relations": relations.collect::<Value>(),
        "notes": notes.collect::<Value>(),
        "signals": signals.collect::<Value>(),
    }))
}

/// As the `Display` of a view, but with long values cut off.
pub(crate) fn text(world: &World, entity: Entity) -> Answer<String> {
    let (view, mut text) = (world.entity(entity)?, format!("entity {entity}\n"));
    for &info in view.composition().types() {
        let line = view.value(info).map_or_else(|| info.name(), |value| printed(&value));
        text += &format!("  {line}\n");
    }
    Ok(text)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    r#type: String,
    field: String,
    value: Value,
}

/// A refused edit does not even count as a write.
pub(crate) fn edit(world: &mut World, entity: Entity, edit: &Edit) -> Answer<()> {
    let (view, info) = (world.entity(entity)?, world.type_named(&edit.r#type)?);
    let (name, field) = (info.name(), &edit.field);
    if !is_writable(info) {
        return Err(Refusal::invalid(format!("{name} is a {}, and cannot change", info.kind())));
    }
    let lacks = || Refusal::missing(format!("entity {entity} has no {name}"));
    let value = view.value(info).ok_or_else(lacks)?;
    if field.is_empty() || field.starts_with('/') {
        let new = parts::edited(value, field, &edit.value)?;
        let mut view = world.entity_mut(entity)?;
        return view.value_mut(info).and_then(|old| old.set(new).ok()).ok_or_else(lacks);
    }
    let mut named = info.fields().iter().enumerate().filter(|(_, it)| it.name() == field);
    if named.clone().any(|(_, it)| it.is_opaque() && it.variant() == value.variant()) {
        return Err(Refusal::invalid(format!("{name}.{field} is opaque, and cannot be edited")));
    }
    let Some((at, old)) = named.find_map(|(at, _)| Some((at, value.field_at(at)?.0))) else {
        return Err(Refusal::missing(format!("{name} has no field {field:?}")));
    };
    let Some(leaf) = Leaf::of(old) else {
        let of = unqualified(info.fields()[at].type_name());
        return Err(Refusal::invalid(format!("{name}.{field} is a {of}, which cannot be edited")));
    };
    let text = edit.value.as_str().map_or_else(|| edit.value.to_string(), str::to_owned);
    let set = (leaf.parse)(&text)
        .map_err(|it| Refusal::invalid(format!("{name}.{field} must be {it}, not {text:?}")))?;
    let mut view = world.entity_mut(entity)?;
    view.value_mut(info).and_then(|value| value.field_at_mut(at)).map(set).ok_or_else(lacks)
}
