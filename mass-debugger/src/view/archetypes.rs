//! The archetypes, and the variants that shared values split them into.

use std::collections::HashMap;

use mass::{Archetype, ArchetypeReport, ChunkRef, TypeInfo, World};
use serde_json::{Value, json};

use super::{Paging, printed};
use crate::refusal::{Answer, Refusal};

/// Numbers for archetypes, which stay the same as others come and go.
#[derive(Default)]
pub(crate) struct ArchetypeIds {
    ids: HashMap<Archetype, usize>,
    archetypes: Vec<Archetype>,
}

impl ArchetypeIds {
    pub fn id(&mut self, archetype: Archetype) -> usize {
        *self.ids.entry(archetype).or_insert_with(|| {
            self.archetypes.push(archetype);
            self.archetypes.len() - 1
        })
    }

    pub fn get(&self, id: usize) -> Answer<Archetype> {
        let archetype = self.archetypes.get(id).copied();
        archetype.ok_or_else(|| Refusal::missing(format!("there is no archetype {id}")))
    }
}

pub(super) fn type_json(info: &TypeInfo) -> Value {
    let marks = [
        ("toggle", info.is_toggle()),
        ("tracked", info.is_tracked()),
        ("cosmetic", info.is_cosmetic()),
    ];
    let marks: Vec<_> = marks.iter().filter(|it| it.1).map(|it| it.0).collect();
    json!({ "name": info.name(), "path": info.path(), "kind": info.kind().to_string(), "marks": marks })
}

/// Enough to tell it from the others. Its toggles differ from entity to entity, and are left out.
pub(super) fn brief(ids: &mut ArchetypeIds, report: &ArchetypeReport) -> Value {
    let tags = report
        .composition
        .types()
        .iter()
        .filter(|info| info.kind() == mass::Kind::Tag && !info.is_toggle());
    json!({
        "id": ids.id(report.archetype),
        "name": report.name,
        "tags": tags.map(|info| info.name()).collect::<Vec<_>>(),
        "entities": report.entities,
    })
}

fn describe(ids: &mut ArchetypeIds, report: &ArchetypeReport) -> Value {
    let types = report.composition.types().iter().filter(|info| !info.is_toggle());
    let mut item = json!({
        "types": types.map(|info| type_json(info)).collect::<Vec<_>>(),
        "chunks": report.chunks,
        "chunk_bytes": report.chunk_bytes,
        "entities_per_chunk": report.entities_per_chunk,
        "bytes_per_entity": report.bytes_per_entity,
        "fill": report.fill,
        "wasted_bytes": report.wasted_bytes,
        "variants": report.variants,
        "warning": report.warning,
    });
    if let (Some(item), Value::Object(brief)) = (item.as_object_mut(), brief(ids, report)) {
        item.extend(brief);
    }
    item
}

pub(crate) fn list(ids: &mut ArchetypeIds, world: &World, paging: Paging) -> Value {
    paging.page(world.occupancy(), |report| describe(ids, &report))
}

/// One archetype, also if it is empty, with how many of its entities have each toggle.
pub(crate) fn details(ids: &mut ArchetypeIds, world: &World, id: usize) -> Answer<Value> {
    let archetype = ids.get(id)?;
    let mut item = describe(ids, &world.archetype_report(archetype)?);
    let chunks: Vec<ChunkRef<'_>> = world.chunks_of(archetype)?.collect();
    let toggles = world.types().filter(|info| info.is_toggle()).filter_map(|info| {
        let entities: usize = chunks.iter().map(|chunk| chunk.toggled(info).count()).sum();
        let mut toggle = type_json(info);
        toggle["entities"] = entities.into();
        (entities > 0).then_some(toggle)
    });
    item["toggles"] = toggles.collect();
    Ok(item)
}

pub(crate) fn variants(world: &World, archetype: Archetype, paging: Paging) -> Answer<Value> {
    let types = world.archetype_report(archetype)?.composition;
    let chunks: Vec<ChunkRef<'_>> = world.chunks_of(archetype)?.collect();
    Ok(paging.page(chunks.chunk_by(|a, b| a.is_same_variant(*b)), |chunks| {
        let shared = types.types().iter().filter(|info| info.kind().is_shared());
        let values = shared.filter_map(|info| Some(printed(&chunks[0].values(info)?.next()?)));
        json!({
            "entities": chunks.iter().map(|chunk| chunk.entities().len()).sum::<usize>(),
            "chunks": chunks.len(),
            "values": values.collect::<Vec<_>>(),
        })
    }))
}

pub(crate) fn text(world: &World, paging: Paging) -> String {
    let reports = world.occupancy();
    let page = reports.iter().skip(paging.offset).take(paging.limit);
    let mut text: String = page.map(ToString::to_string).collect();
    let shown = paging.offset.saturating_add(paging.limit);
    if shown < reports.len() {
        text += &format!("and {} more, from offset={shown}\n", reports.len() - shown);
    }
    text
}
