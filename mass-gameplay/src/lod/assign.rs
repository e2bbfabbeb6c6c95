//! Fills the levels nearest first, and swaps the tags of the entities that change.

use mass::Transient;
use mass::prelude::*;

use super::collect::Sweep;
use super::{Level, Lod, LodAssignment, LodKind, LodSettings, Off, level};

/// Sorts nearest first, and by handle at equal distances. Distances are never negative, so their
/// bits sort as they do.
type Rank = (u32, Entity);

/// The entities that share one value of the settings, and so compete for its maximum counts.
#[derive(Default)]
struct LevelQuota {
    /// The address of the settings. It only tells these groups apart, within one run of the
    /// processor.
    settings: usize,
    max_counts: [Option<u32>; 3],
    /// The entities that want each level but Off.
    candidates: [Vec<Rank>; 3],
    first_refused: [Option<Rank>; 3],
}

impl LevelQuota {
    fn decide(&mut self) {
        for level in 0..3 {
            let (here, below) = self.candidates[level..].split_at_mut(1);
            let most = self.max_counts[level].map(|most| most as usize);
            self.first_refused[level] = most.filter(|&most| most < here[0].len()).map(|most| {
                let first = *here[0].select_nth_unstable(most).1;
                if let Some(next) = below.first_mut() {
                    next.extend_from_slice(&here[0][most..]);
                }
                first
            });
            here[0].clear();
        }
    }

    fn level(&self, wanted: Level, rank: Rank) -> Level {
        let fits = |&level: &usize| self.first_refused[level].is_none_or(|first| rank < first);
        Level::ALL[(wanted as usize..3).find(fits).unwrap_or(3)]
    }
}

type LodRun<'a, K> =
    (&'a [Entity], &'a mut [Lod<K>], &'a LodSettings<K>, (&'a mut Sweep<K>, Has<Off<K>>));

#[derive(Default)]
pub(super) struct Buffers {
    quotas: Vec<LevelQuota>,
    changes: Vec<(Entity, Level)>,
}

#[processor(group = LodAssignment)]
pub(super) fn assign_levels<K: LodKind>(
    mut runs: Query<LodRun<'_, K>>,
    mut buffers: Local<Transient<Buffers>>,
    commands: &mut Commands,
) {
    let address = |settings: &LodSettings<K>| std::ptr::from_ref(settings).addr();
    let (Buffers { quotas: buffers, changes }, mut used) = (&mut **buffers, 0);
    let measured =
        || runs.iter().filter(|(.., (sweep, off))| sweep.due || K::COSMETIC && !off.get());
    for (entities, lods, settings, _) in measured() {
        if settings.max_counts == [None; 3] {
            continue;
        }
        let known = buffers[..used].iter().position(|it| it.settings == address(settings));
        let at = known.unwrap_or(used);
        used = used.max(at + 1);
        if buffers.len() < used {
            buffers.push(LevelQuota::default());
        }
        let quota = &mut buffers[at];
        (quota.settings, quota.max_counts) = (address(settings), settings.max_counts);
        for (&entity, lod) in entities.iter().zip(lods) {
            if let Some(candidates) = quota.candidates.get_mut(lod.wanted as usize) {
                candidates.push((lod.distance.to_bits(), entity));
            }
        }
    }
    let quotas = &mut buffers[..used];
    quotas.iter_mut().for_each(LevelQuota::decide);

    for (entities, lods, settings, _) in measured() {
        let quota = quotas.iter().find(|it| it.settings == address(settings));
        for (&entity, lod) in entities.iter().zip(lods) {
            let rank = (lod.distance.to_bits(), entity);
            let level = quota.map_or(lod.wanted, |it| it.level(lod.wanted, rank));
            if level != lod.level {
                changes.push((entity, level));
            }
        }
    }
    for (entity, level) in changes.drain(..) {
        if let Some((_, [lod], _, (sweep, _))) = runs.get_mut(entity) {
            level::swap::<K>(commands, entity, std::mem::replace(&mut lod.level, level), level);
            // Whoever looks at the Off entities of swept chunks must find this one too.
            sweep.due |= level == Level::Off;
        }
    }
}
