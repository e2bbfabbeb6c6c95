//! The collector: picks the chunks to look at, and measures their entities against the viewers.

use std::marker::PhantomData;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::clock::Cadence;
use super::{Level, Lod, LodCollection, LodKind, LodSettings, Off, Viewers};
use crate::Transform;

/// Whether the collector looks at a whole chunk in this frame. It always does unless the chunk is Off.
/// A cosmetic kind has all levels in one chunk, which counts as Off.
#[derive(ChunkFragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(name = "LodSweep", cosmetic_when = K::COSMETIC)]
#[serde(bound = "")]
pub(crate) struct Sweep<K: LodKind> {
    cadence: Cadence,
    /// The viewers' count of camera cuts when the chunk was last looked at.
    cuts: u32,
    /// Whether the chunk lacks the filter tag.
    refused: bool,
    pub(super) due: bool,
    #[serde(skip)]
    kind: PhantomData<K>,
}

pub(crate) struct Swept<K>(PhantomData<K>);

impl<K: LodKind> ChunkFilter for Swept<K> {
    type Of = Sweep<K>;

    fn accepts(sweep: &Sweep<K>) -> bool {
        sweep.due
    }
}

pub(super) struct Unswept<K>(PhantomData<K>);

impl<K: LodKind> ChunkFilter for Unswept<K> {
    type Of = Sweep<K>;

    fn accepts(sweep: &Sweep<K>) -> bool {
        !sweep.due
    }
}

/// An entity that is spawned in front of a viewer must not wait for its chunk's turn.
#[observer(add = Lod<K>)]
pub(super) fn sweep_newcomers<K: LodKind>(_: &[Entity], sweep: &mut Sweep<K>) {
    sweep.cadence = Cadence::default();
    sweep.due |= K::COSMETIC;
}

/// Notes which chunks lack the filter tag. It takes the whole world, since a config knows its
/// filter tag only by name.
#[processor(group = LodCollection, before = schedule_sweeps<K>)]
pub(super) fn admit_chunks<K: LodKind>(world: &mut World) -> Result<(), mass::Error> {
    let (mut flipped, mut known) = (Vec::new(), None);
    for (entities, settings, sweep) in &world.query::<(&[Entity], &LodSettings<K>, &Sweep<K>)>() {
        let Some(&first) = entities.first() else { continue };
        let mut refused = false;
        if let Some(name) = &settings.filter {
            let tag = match known {
                Some((last, tag)) if last == name => tag,
                _ => known.insert((name, world.type_named(name)?)).1,
            };
            refused = !tag.is_toggle() && !world.entity(first)?.has_type(tag);
        }
        flipped.extend((refused != sweep.refused).then_some((first, refused)));
    }
    for (first, refused) in flipped {
        if let Some(sweep) = world.get_mut::<Sweep<K>>(first) {
            *sweep = Sweep { refused, ..Sweep::default() };
        }
    }
    Ok(())
}

/// As [`admit_chunks`], for a filter tag that toggles, and so differs within a chunk.
#[processor(group = LodCollection, after = (collect_lod<K>, collect_near<K>))]
pub(super) fn refuse_untagged<K: LodKind>(world: &mut World) -> Result<(), mass::Error> {
    let mut refused = Vec::new();
    for (entities, lods, settings, sweep, off) in
        &world.query::<(&[Entity], &[Lod<K>], &LodSettings<K>, &Sweep<K>, Has<Off<K>>)>()
    {
        if let Some(name) = settings.filter.as_ref().filter(|_| sweep.due || !off.get()) {
            let tag = world.type_named(name)?;
            let wanting = entities.iter().zip(lods).filter(|(_, lod)| lod.wanted != Level::Off);
            refused.extend(
                wanting
                    .map(|it| *it.0)
                    .filter(|&it| world.entity(it).is_ok_and(|it| !it.has_type(tag))),
            );
        }
    }
    for entity in refused {
        if let Some(lod) = world.get_mut::<Lod<K>>(entity) {
            (lod.distance, lod.wanted, lod.seen) = (f32::MAX, Level::Off, false);
        }
    }
    Ok(())
}

type Schedule<'a, K> = (&'a [Lod<K>], &'a mut Sweep<K>, &'a LodSettings<K>);

#[processor(group = LodCollection)]
pub(super) fn schedule_sweeps<K: LodKind>(
    mut chunks: Query<Schedule<'_, K>>,
    viewers: &Viewers,
    time: &Time,
) {
    // A camera may fly through a paused world, in which no turn ever comes.
    let (paused, mut ordinal) = (time.dt() == 0.0, 0);
    let cuts = viewers.cuts_of::<K>();
    chunks.for_each(|(lods, sweep, settings)| {
        let off = K::COSMETIC || lods[0].level == Level::Off;
        let interval = if off { settings.off_interval } else { 0.0 };
        let turn = sweep.cadence.take_turn(time, interval, ordinal) || paused;
        sweep.due = (turn || sweep.cuts != cuts) && !(sweep.refused && off);
        sweep.cuts = cuts;
        ordinal += 1;
    });
}

#[processor(parallel, group = LodCollection, after = schedule_sweeps<K>)]
pub(super) fn collect_lod<K: LodKind>(
    lods: &mut [Lod<K>],
    transforms: &[Transform],
    settings: &LodSettings<K>,
    sweep: &Sweep<K>,
    viewers: &Viewers,
    _: Where<Swept<K>>,
) {
    measure(lods, transforms, settings, sweep, viewers);
}

/// For a cosmetic kind: the entities that are not Off, in the chunks whose turn it is not.
#[processor(parallel, group = LodCollection, after = collect_lod<K>)]
pub(super) fn collect_near<K: LodKind>(
    lods: &mut [Lod<K>],
    transforms: &[Transform],
    settings: &LodSettings<K>,
    sweep: &Sweep<K>,
    viewers: &Viewers,
    _: (Where<Unswept<K>>, Without<Off<K>>),
) {
    measure(lods, transforms, settings, sweep, viewers);
}

#[inline(always)]
fn measure<K: LodKind>(
    lods: &mut [Lod<K>],
    transforms: &[Transform],
    settings: &LodSettings<K>,
    sweep: &Sweep<K>,
    viewers: &Viewers,
) {
    // Blocks on the stack let the viewers be the outer loop.
    const BLOCK: usize = 64;
    // Indexed by whether the entity was seen.
    let margins = [settings.frustum_margin, settings.frustum_margin + settings.frustum_hysteresis];
    for (lods, transforms) in lods.chunks_mut(BLOCK).zip(transforms.chunks(BLOCK)) {
        let mut were_seen = [false; BLOCK];
        for (lod, was_seen) in lods.iter_mut().zip(&mut were_seen) {
            *was_seen = std::mem::take(&mut lod.seen);
            (lod.distance, lod.wanted) = (f32::MAX, Level::Off);
        }
        for viewer in viewers.of::<K>().filter(|_| !sweep.refused) {
            for ((lod, transform), was_seen) in lods.iter_mut().zip(transforms).zip(were_seen) {
                let distance = transform.position.distance(viewer.position);
                let seen = viewer.sees(transform.position, margins[usize::from(was_seen)]);
                lod.wanted = lod.wanted.min(settings.level_at(distance, seen, lod.level));
                lod.distance = lod.distance.min(distance);
                lod.seen |= seen;
            }
        }
    }
}
