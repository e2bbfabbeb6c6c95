//! The collector: picks the chunks to look at, and measures their entities against the viewers.

use std::marker::PhantomData;

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::clock::Cadence;
use super::{Level, Lod, LodCollection, LodKind, LodSettings, Off, Viewers};
use crate::Transform;

/// Whether the collector looks at a chunk in this frame. It always does unless the chunk is Off.
#[derive(ChunkFragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(name = "LodSweep")]
#[serde(bound = "")]
pub(super) struct Sweep<K: LodKind> {
    cadence: Cadence,
    /// The viewers' count of camera cuts when the chunk was last looked at.
    cuts: u32,
    /// Whether the chunk lacks the filter tag.
    refused: bool,
    due: bool,
    #[serde(skip)]
    kind: PhantomData<K>,
}

pub(super) struct Swept<K>(PhantomData<K>);

impl<K: LodKind> ChunkFilter for Swept<K> {
    type Of = Sweep<K>;

    fn accepts(sweep: &Sweep<K>) -> bool {
        sweep.due
    }
}

/// An entity that is spawned in front of a viewer must not wait for its chunk's turn.
#[observer(add = Lod<K>)]
pub(super) fn sweep_newcomers<K: LodKind>(_: &[Entity], sweep: &mut Sweep<K>) {
    sweep.cadence = Cadence::default();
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
            refused = !world.entity(first)?.composition().contains(tag);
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

type Schedule<'a, K> = (&'a [Entity], &'a mut Sweep<K>, &'a LodSettings<K>, Has<Off<K>>);

#[processor(group = LodCollection)]
pub(super) fn schedule_sweeps<K: LodKind>(
    mut chunks: Query<Schedule<'_, K>>,
    viewers: &Viewers,
    time: &Time,
) {
    // A camera may fly through a paused world, in which no turn ever comes.
    let (paused, mut ordinal) = (time.dt() == 0.0, 0);
    chunks.for_each(|(_, sweep, settings, off)| {
        let interval = if off.get() { settings.off_interval } else { 0.0 };
        let turn = sweep.cadence.take_turn(time, interval, ordinal) || paused;
        sweep.due = (turn || sweep.cuts != viewers.cuts) && !(sweep.refused && off.get());
        sweep.cuts = viewers.cuts;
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
        for (_, viewer) in viewers.iter().filter(|_| !sweep.refused) {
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
