//! Checking an image, and making every value of it, before the world is touched.
//!
//! An image may come from any file, and the storage aborts on one that does not pass here.

use std::collections::BTreeSet;

use super::capture::kind_of;
use super::image::{Image, RelationImage, SignalImage, Stored, TypeImage};
use super::stored::Loaded;
use super::{corrupt, refusal};
use crate::meta::{AnyVec, DeclaredType, KeyMap, KeyWriter, Kind, TypeInfo};
use crate::storage::{CHUNK_BYTES, ElementId, LoadPlan, Slots, Tick};
use crate::{Entity, Error, Time, World};

/// Far more than any run reaches, and far from overflowing.
const MAX_COUNTER: u64 = 1 << 52;

pub(super) struct TypeValues<'a> {
    pub info: &'static TypeInfo,
    pub values: Loaded<'a>,
    /// Of a shared fragment's values.
    pub keys: Vec<Vec<u8>>,
}

/// What an image's names and bytes have become, each list in the image's order.
pub(super) struct Prepared<'a> {
    pub time: Time,
    pub plan: LoadPlan<'a>,
    pub types: Vec<TypeValues<'a>>,
    /// By type, the chunk fragments of the chunks that splitting adds.
    pub spares: Vec<Loaded<'a>>,
    pub subsystems: Vec<TypeValues<'a>>,
    pub signals: Vec<TypeValues<'a>>,
    /// Positions among the world's tables of links.
    pub relations: Vec<usize>,
}

fn check(holds: bool, what: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(corrupt(what)) }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

/// Those of the types that have the image's kind, and its name as their own or as an alias.
pub(super) fn answering_to(
    image: &TypeImage,
    types: impl Iterator<Item = &'static TypeInfo>,
) -> Vec<&'static TypeInfo> {
    let mut found: Vec<_> = types
        .filter(|info| {
            kind_of(info) == image.kind && info.saved_names().any(|own| own == image.name)
        })
        .collect();
    found.sort_by_key(|info| info.path());
    found.dedup();
    found
}

/// The type that a name means: among those that the world knows, or else among the program's.
fn resolve(world: &World, image: &TypeImage) -> Result<&'static TypeInfo, Error> {
    let name = &image.name;
    let mut found = Vec::from_iter(image.info);
    if found.is_empty() {
        found = answering_to(image, world.registered_types());
    }
    if found.is_empty() {
        found = answering_to(image, inventory::iter::<DeclaredType>().map(|known| known.0));
    }
    match found[..] {
        [info] => world.check_context(info).map(|()| info),
        [] => Err(refusal(format!(
            "the snapshot has a {} named {name:?}, which this program does not know; if it was renamed, add `#[mass(alias = {name:?})]`, and if it is generic, call `register` for it first",
            image.kind.escape_debug()
        ))),
        [first, second, ..] => Err(refusal(format!(
            "{name:?} in the snapshot could be `{}` or `{}`; call `register` for just one, or tell them apart with `#[mass(name = \"..\")]`",
            first.path(),
            second.path()
        ))),
    }
}

pub(super) fn deserialise<'a>(
    info: &'static TypeInfo,
    image: &'a TypeImage,
    count: usize,
) -> Result<TypeValues<'a>, Error> {
    let transient = info.declaration.saving.transient
        && matches!(info.kind, Kind::Fragment | Kind::ChunkFragment);
    let values = match &image.values {
        Stored::Nothing
            if count > 0
                && info.erased.has_default()
                && matches!(info.kind, Kind::Fragment | Kind::ChunkFragment) =>
        {
            Loaded::Owned(AnyVec::defaults(info, count))
        }
        Stored::Encoded(..) if transient && info.erased.has_default() => {
            Loaded::Owned(AnyVec::defaults(info, count))
        }
        stored => stored.load(&info.erased.serialisers(), count)?,
    };
    let key = |(nth, shared): (usize, &super::image::SharedImage)| {
        shared.key.clone().unwrap_or_else(|| {
            let values = values.as_slice().expect("each description has a value");
            let mut key = KeyWriter::default();
            info.erased.write_key(values.get(info, nth), &mut key);
            key.bytes
        })
    };
    let keys: Vec<Vec<u8>> = if info.kind.is_shared() {
        image.shared.iter().enumerate().map(key).collect()
    } else {
        Vec::new()
    };
    if !distinct(keys.iter()) {
        return Err(refusal(format!(
            "two saved values of `{}` have one key, and would merge; mark the field that tells them apart `#[mass(key)]`",
            info.name()
        )));
    }
    Ok(TypeValues { info, values, keys })
}

/// Checks the archetypes against each other, and returns how many values each type needs.
fn check_archetypes(image: &Image, infos: &[&'static TypeInfo]) -> Result<Vec<usize>, Error> {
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
        archetypes.first().is_some_and(|it| it.family == 0 && it.types.is_empty()),
        "the empty archetype is missing",
    )?;
    check(
        distinct(archetypes.iter().map(|it| (it.family, &it.types))),
        "an archetype appears twice",
    )?;

    let mut counts: Vec<usize> = infos
        .iter()
        .zip(&image.types)
        .map(|(info, it)| if info.kind.is_shared() { it.shared.len() } else { 0 })
        .collect();
    let mut families_seen = 0;
    for archetype in archetypes {
        families_seen += usize::from(archetype.family == families_seen);
        check(archetype.family < families_seen.min(families.len()), "an archetype has no family")?;
        check(
            archetype.types.is_sorted_by(|a, b| a < b)
                && archetype.types.iter().all(|&at| at < infos.len()),
            "an archetype names a type twice, or one that is not there",
        )?;
        let shared: Vec<usize> =
            archetype.types.iter().copied().filter(|&at| infos[at].kind.is_shared()).collect();
        check(
            distinct(archetype.partitions.iter().map(|it| &it.shared)),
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
                    counts[at] += match infos[at].kind {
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

fn check_signals(image: &SignalImage) -> Result<(), Error> {
    let sent = image.targets.len().checked_sub(image.due.len());
    check(
        sent.is_some_and(|sent| image.old <= sent) && image.due.iter().all(|due| due.is_finite()),
        "the times of signals are wrong",
    )
}

fn check_links(image: &RelationImage, slots: &Slots) -> Result<(), Error> {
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

impl World {
    pub(super) fn registered_types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.storage.elements().iter().copied().chain(self.subsystems.types())
    }

    /// Changes nothing but which types the world has registered.
    pub(super) fn prepare<'a>(&mut self, image: &'a Image) -> Result<Prepared<'a>, Error> {
        if (image.context.as_deref(), image.slots.context)
            != (self.context_name(), self.context_id())
        {
            let describe = |name: Option<&str>, id: u8| {
                name.map_or(format!("no context (id {id})"), |name| {
                    format!("the context {name:?} (id {id})")
                })
            };
            let (saved, own) = (
                describe(image.context.as_deref(), image.slots.context),
                describe(self.context_name(), self.context_id()),
            );
            return Err(refusal(format!(
                "the snapshot is of a world with {saved}, and this one has {own}; load it into a world that is built the same way"
            )));
        }
        let (dt, elapsed, frame) = image.time;
        let versions = image.types.iter().flat_map(|it| &it.shared).map(|it| it.version);
        let latest: Option<Tick> =
            versions.chain(image.processors.iter().map(|it| it.last_run)).max();
        check(
            [frame, image.tick, image.skipped_commands].iter().all(|&it| it < MAX_COUNTER)
                && latest <= Some(image.tick)
                // Each load adds its ticks to the world's.
                && self.storage.now() + image.tick < Tick::MAX / 2,
            "a counter is out of range",
        )?;
        let time = Time::at(dt, elapsed, frame)
            .ok_or_else(|| corrupt("the clock is negative or not finite"))?;

        let resolve_all = |images: &mut dyn Iterator<Item = &TypeImage>, fits: fn(Kind) -> bool| {
            let infos: Vec<_> =
                images.map(|image| resolve(self, image)).collect::<Result<_, _>>()?;
            check(
                infos.iter().all(|info| fits(info.kind))
                    && distinct(infos.iter().map(|info| info.id)),
                "a type appears twice, or in the wrong place",
            )
            .map(|()| infos)
        };
        let infos = resolve_all(&mut image.types.iter(), Kind::is_on_entity)?;
        let subsystems =
            resolve_all(&mut image.subsystems.iter(), |kind| matches!(kind, Kind::Subsystem(_)))?;
        let signals = resolve_all(&mut image.signals.iter().map(|it| &it.signals), |kind| {
            kind == Kind::Signal
        })?;
        let counts = check_archetypes(image, &infos)?;
        image.signals.iter().try_for_each(check_signals)?;
        self.subsystems.check_thread()?;

        infos.iter().chain(&signals).try_for_each(|info| self.register_type(info))?;
        let elements: Vec<ElementId> =
            infos.iter().map(|info| self.storage.register(info)).collect();
        let families = image.families.iter().map(|it| (it.name.clone(), it.chunk_bytes)).collect();
        let plan = self.storage.plan_load(&image.slots, families, &image.archetypes, elements);
        let plan = plan.map_err(corrupt)?;
        let mut relations = Vec::new();
        if !image.relations.is_empty() {
            self.register_relation::<crate::ChildOf>();
        }
        for relation in &image.relations {
            let name = &relation.name;
            let mut named =
                self.link_tables().iter().enumerate().filter(|(_, table)| table.name == *name);
            let (Some((at, _)), None) = (named.next(), named.next()) else {
                return Err(refusal(format!(
                    "the snapshot has links of the relation {name:?}; call `register_relation` for exactly one relation of that name first"
                )));
            };
            check(!relations.contains(&at), "a relation appears twice")?;
            check_links(relation, plan.slots())?;
            relations.push(at);
        }

        let types = infos
            .iter()
            .zip(&image.types)
            .zip(counts)
            .map(|((info, it), count)| deserialise(info, it, count));
        let subsystems = subsystems
            .iter()
            .zip(&image.subsystems)
            .filter(|(info, _)| info.declaration.saving.opted_in)
            .map(|(info, it)| deserialise(info, it, 1));
        let signals = signals
            .iter()
            .zip(&image.signals)
            .map(|(info, it)| deserialise(info, &it.signals, it.targets.len()));
        let spare = |(info, &count): (&&'static TypeInfo, &usize)| match info.kind {
            Kind::ChunkFragment => Loaded::Owned(AnyVec::defaults(info, count)),
            _ => Loaded::Nothing,
        };
        Ok(Prepared {
            spares: infos.iter().zip(plan.splits()).map(spare).collect(),
            types: types.collect::<Result<_, _>>()?,
            subsystems: subsystems.collect::<Result<_, _>>()?,
            signals: signals.collect::<Result<_, _>>()?,
            time,
            plan,
            relations,
        })
    }
}
