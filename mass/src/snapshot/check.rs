//! What must hold within an image, whatever types the program has.
//!
//! An image may come from any file, and the storage aborts on one that does not pass here.

use std::collections::BTreeSet;

use super::corrupt;
use super::image::{Image, RelationImage, SignalImage, TypeImage};
use crate::meta::{KeyMap, Kind};
use crate::storage::{CHUNK_BYTES, Slots};
use crate::{Entity, Error};

impl TypeImage {
    /// `None` unless an entity can have it. A const shared fragment is saved as a mutable one.
    pub fn kind_on_entity(&self) -> Option<Kind> {
        let kinds = [Kind::Fragment, Kind::Tag, Kind::SharedFragment, Kind::ChunkFragment];
        kinds.into_iter().find(|kind| kind.noun() == self.kind)
    }
}

pub(super) fn check(holds: bool, what: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(corrupt(what)) }
}

pub(super) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

/// Checks the archetypes against each other, and returns how many values each type needs.
pub(super) fn check_archetypes(image: &Image, kinds: &[Kind]) -> Result<Vec<usize>, Error> {
    let (families, archetypes) = (&image.families, &image.archetypes);
    check(
        families.iter().enumerate().all(|(at, it)| it.name.is_none() == (at == 0))
            && distinct(families.iter().map(|it| &it.name)),
        "an archetype's name is missing or repeated",
    )?;
    check(
        families.iter().all(|it| CHUNK_BYTES.contains(&it.chunk_bytes)),
        "a chunk size is out of range",
    )?;
    check(
        families.iter().flat_map(|it| &it.toggles).all(|&at| kinds.get(at) == Some(&Kind::Tag)),
        "an archetype has a toggle that is not there",
    )?;
    check(
        archetypes.first().is_some_and(|it| it.family == 0 && it.types.is_empty()),
        "the empty archetype is missing",
    )?;
    check(
        distinct(archetypes.iter().map(|it| (it.family, &it.types))),
        "an archetype appears twice",
    )?;

    let mut counts: Vec<usize> = kinds
        .iter()
        .zip(&image.types)
        .map(|(kind, it)| if kind.is_shared() { it.shared.len() } else { 0 })
        .collect();
    let mut families_seen = 0;
    for archetype in archetypes {
        families_seen += usize::from(archetype.family == families_seen);
        check(archetype.family < families_seen.min(families.len()), "an archetype has no family")?;
        check(
            archetype.types.is_sorted_by(|a, b| a < b)
                && archetype.types.iter().all(|&at| at < kinds.len()),
            "an archetype names a type twice, or one that is not there",
        )?;
        let shared: Vec<usize> =
            archetype.types.iter().copied().filter(|&at| kinds[at].is_shared()).collect();
        check(
            image.is_checkpoint || distinct(archetype.partitions.iter().map(|it| &it.shared)),
            "a combination of shared values appears twice",
        )?;
        for partition in &archetype.partitions {
            let known =
                partition.shared.iter().zip(&shared).all(|(&value, &at)| value < counts[at]);
            check(
                known && partition.shared.len() == shared.len(),
                "entities share a value that is not there",
            )?;
            for chunk in &partition.chunks {
                check(!chunk.entities.is_empty(), "a chunk is empty")?;
                check(
                    chunk.versions.len() == archetype.types.len()
                        && chunk.versions.iter().all(|&it| it <= image.tick),
                    "a chunk's versions are wrong",
                )?;
                for &at in &archetype.types {
                    counts[at] += match kinds[at] {
                        Kind::Fragment => chunk.entities.len(),
                        Kind::ChunkFragment => 1,
                        _ => 0,
                    };
                }
            }
        }
    }
    check(families_seen == families.len(), "a name has no archetype")?;
    Ok(counts)
}

pub(super) fn check_signals(image: &SignalImage) -> Result<(), Error> {
    let sent = image.targets.len().checked_sub(image.due.len());
    check(
        sent.is_some_and(|sent| image.older <= image.old && image.old.max(image.read) <= sent)
            && image.due.iter().all(|due| due.is_finite()),
        "the times of signals are wrong",
    )
}

pub(super) fn check_links(image: &RelationImage, slots: &Slots) -> Result<(), Error> {
    let mut targets: KeyMap<Entity, Entity> = image.links.iter().copied().collect();
    let alive = |&(source, target): &(Entity, Entity)| {
        slots.locate(source).and(slots.locate(target)).is_some()
    };
    check(
        targets.len() == image.links.len() && image.links.iter().all(alive),
        "an entity has two links, or a link has a dead end",
    )?;
    // Each walk takes away the links that it follows, so it can only meet its own path in a cycle.
    let mut path = Vec::new();
    for &(mut at, _) in &image.links {
        path.clear();
        while let Some(target) = targets.remove(&at) {
            path.push(std::mem::replace(&mut at, target));
        }
        check(!path.contains(&at), "links form a cycle")?;
    }
    Ok(())
}

/// Checks what is kept beside the chunks. `count` is how many values the type needs.
pub(super) fn check_hidden(
    image: &Image,
    (saved, count): (&TypeImage, usize),
    slots: &Slots,
) -> Result<(), Error> {
    let mut toggled = saved.holders.iter().chain(&saved.flipped);
    let is_tag = saved.kind_on_entity() == Some(Kind::Tag);
    check(
        toggled.all(|&it| is_tag && slots.locate(it).is_some()),
        "a toggle is on an entity that is not there",
    )?;
    let is_complete = saved.ticks.is_empty() || saved.ticks.len() == count * 2;
    let is_in_order = |pair: &[u64]| pair.is_sorted() && pair.iter().all(|&it| it <= image.tick);
    check(is_complete && saved.ticks.chunks(2).all(is_in_order), "the ticks of changes are wrong")
}
