//! Checking an image, and making every value of it, before the world is touched.

use super::check::{check, check_archetypes, check_hidden, check_links, check_signals, distinct};
use super::image::{Image, SignalImage, Stored, TypeImage};
use super::migration::Migration;
use super::resolve::resolve;
use super::stored::Loaded;
use super::{corrupt, refusal};
use crate::meta::{AnyVec, KeyWriter, Kind, TypeInfo};
use crate::storage::{LoadPlan, LoadedType, Tick};
use crate::{Error, Time, World};

/// Far more than any run reaches, and far from overflowing.
const MAX_COUNTER: u64 = 1 << 52;

pub(super) struct TypeValues<'a> {
    pub info: &'static TypeInfo,
    pub values: Loaded<'a>,
    /// Of a shared fragment's values, unless they are a checkpoint's.
    pub keys: Vec<Vec<u8>>,
}

/// What an image's names and bytes have become, each list in the image's order. What is left out is `None`.
pub(super) struct Prepared<'a> {
    pub time: Time,
    pub plan: LoadPlan<'a>,
    pub types: Vec<Option<TypeValues<'a>>>,
    /// By type, the chunk fragments of the chunks that splitting adds.
    pub spares: Vec<Loaded<'a>>,
    pub subsystems: Vec<TypeValues<'a>>,
    pub signals: Vec<Option<TypeValues<'a>>>,
    /// Positions among the world's tables of links.
    pub relations: Vec<Option<usize>>,
}

pub(super) fn deserialise<'a>(
    info: &'static TypeInfo,
    image: &'a TypeImage,
    count: usize,
    migration: &mut Migration<'_>,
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
        stored => stored.load((&image.name, &info.erased.serialisers()), count, migration)?,
    };
    let key = |(nth, shared): (usize, &super::image::SharedImage)| {
        shared.key.clone().unwrap_or_else(|| {
            let values = values.as_slice().expect("each description has a value");
            let mut key = KeyWriter::default();
            info.erased.write_key(values.get(info, nth), &mut key);
            key.bytes
        })
    };
    let keys: Vec<Vec<u8>> =
        if info.kind.is_shared() && image.shared.iter().any(|it| it.interned.is_none()) {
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

impl World {
    pub(super) fn registered_types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.storage.elements().iter().copied().chain(self.subsystems.types())
    }

    /// Changes nothing but which types the world has registered.
    pub(super) fn prepare<'a>(
        &mut self,
        image: &'a Image,
        migration: &mut Migration<'_>,
    ) -> Result<Prepared<'a>, Error> {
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

        const MISPLACED: &str = "a type appears twice, or in the wrong place";
        let kinds: Option<Vec<Kind>> = image.types.iter().map(TypeImage::kind_on_entity).collect();
        let kinds = kinds.ok_or_else(|| corrupt(MISPLACED))?;
        let counts = check_archetypes(image, &kinds)?;
        image.signals.iter().try_for_each(check_signals)?;

        // A type that no entity has may be gone from the program, as may a signal that has been read.
        let is_held =
            |at: usize| !image.types[at].holders.is_empty() || image.rows_with(at).next().is_some();
        let is_unread = |it: &SignalImage| it.read < it.targets.len();
        let mut resolve_all = |images: &mut dyn Iterator<Item = (&TypeImage, bool)>,
                               fits: fn(Kind) -> bool| {
            let mut infos = Vec::new();
            for (image, needs) in images {
                infos.push(resolve(self, image, needs, migration)?);
            }
            let known = infos.iter().flatten();
            check(
                known.clone().all(|it| fits(it.kind)) && distinct(known.map(|it| it.id)),
                MISPLACED,
            )?;
            Ok::<_, Error>(infos)
        };
        let infos =
            resolve_all(&mut image.types.iter().zip((0..).map(is_held)), Kind::is_on_entity)?;
        let subsystems = resolve_all(&mut image.subsystems.iter().map(|it| (it, true)), |kind| {
            matches!(kind, Kind::Subsystem(_))
        })?;
        let signals = resolve_all(
            &mut image.signals.iter().map(|it| (&it.signals, is_unread(it))),
            |kind| kind == Kind::Signal,
        )?;
        self.subsystems.check_thread()?;

        infos.iter().chain(&signals).flatten().try_for_each(|info| self.register_type(info))?;
        let plan = self.plan_load(image, &infos, &kinds)?;
        for saved in image.types.iter().zip(counts.iter().copied()) {
            check_hidden(image, saved, plan.slots())?;
        }
        let relations = self.find_relations(image, &plan, migration)?;

        let mut prepared = Prepared {
            time,
            plan,
            relations,
            types: Vec::new(),
            spares: Vec::new(),
            subsystems: Vec::new(),
            signals: Vec::new(),
        };
        for (at, (info, saved)) in infos.iter().zip(&image.types).enumerate() {
            prepared.types.push(
                info.map(|info| deserialise(info, saved, counts[at], migration)).transpose()?,
            );
            prepared.spares.push(match info {
                Some(info) if info.kind == Kind::ChunkFragment => {
                    Loaded::Owned(AnyVec::defaults(info, prepared.plan.splits()[at]))
                }
                _ => Loaded::Nothing,
            });
        }
        for (info, saved) in subsystems.iter().zip(&image.subsystems) {
            match info {
                Some(info) if info.declaration.saving.opted_in => {
                    prepared.subsystems.push(deserialise(info, saved, 1, migration)?)
                }
                Some(info) => migration
                    .dropped
                    .push(format!("the subsystem `{}`, which is no longer `saved`", info.name())),
                None => {}
            }
        }
        for (info, saved) in signals.iter().zip(&image.signals) {
            let values =
                info.map(|info| deserialise(info, &saved.signals, saved.targets.len(), migration));
            prepared.signals.push(values.filter(|it| it.is_ok() || is_unread(saved)).transpose()?);
        }
        Ok(prepared)
    }

    /// The types are registered.
    fn plan_load<'a>(
        &mut self,
        image: &'a Image,
        infos: &[Option<&'static TypeInfo>],
        kinds: &[Kind],
    ) -> Result<LoadPlan<'a>, Error> {
        let storage = &mut self.storage;
        // A tag may have become a toggle since it was saved in the archetypes.
        let in_archetypes =
            |info: Option<&TypeInfo>| storage.element(info.filter(|it| !it.is_toggle())?.id);
        let types = infos.iter().zip(kinds);
        let types = types
            .map(|(&info, kind)| LoadedType {
                element: in_archetypes(info),
                is_shared: kind.is_shared(),
            })
            .collect();
        let mut families = Vec::new();
        for (at, family) in image.families.iter().enumerate() {
            let first = image.archetypes.iter().find(|it| it.family == at);
            let named = family.toggles.iter().chain(first.into_iter().flat_map(|it| &it.types));
            let toggles = named.filter_map(|&at| storage.toggle_for(infos[at]?)).collect();
            families.push((family.name.clone(), family.chunk_bytes, toggles));
        }
        storage.plan_load(&image.slots, families, &image.archetypes, types).map_err(corrupt)
    }

    /// For each of the image's relations, its position among the world's tables of links.
    fn find_relations(
        &mut self,
        image: &Image,
        plan: &LoadPlan<'_>,
        migration: &mut Migration<'_>,
    ) -> Result<Vec<Option<usize>>, Error> {
        let mut relations = Vec::new();
        if !image.relations.is_empty() {
            self.register_relation::<crate::ChildOf>();
        }
        for relation in &image.relations {
            let name = &relation.name;
            let mut named =
                self.link_tables().iter().enumerate().filter(|(_, table)| table.name == *name);
            relations.push(match (named.next(), named.next()) {
                (Some((at, _)), None) => {
                    check(!relations.contains(&Some(at)), "a relation appears twice")?;
                    check_links(relation, plan.slots())?;
                    Some(at)
                }
                (None, _) if migration.is_retired(name) => {
                    migration.dropped.push(format!("the links of the retired relation {name:?}"));
                    None
                }
                _ => return Err(refusal(format!(
                    "the snapshot has links of the relation {name:?}; call `register_relation` for exactly one relation of that name first, or `retire({name:?})` if it is gone"
                ))),
            });
        }
        Ok(relations)
    }
}
