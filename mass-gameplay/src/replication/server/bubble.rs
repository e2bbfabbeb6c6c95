//! Decides each client's bubble, by the rules of LOD with that client's viewer alone.

use mass::{Entity, Threads, TypeInfo, World};

use super::peer::Peer;
use super::search::{Candidate, ChunkView, SPHERES, search};
use super::slots::{Member, ServerSlots};
use crate::lod::LodSettings;
use crate::replication::config::Replicated;
use crate::replication::schema::Schema;
use crate::{Level, ReplicationLod, Transform, Viewer, limits};

type Settings = LodSettings<ReplicationLod>;

/// The entities that share one value of the LOD settings, and so compete for its maximum counts.
struct LodGroup<'w> {
    settings: &'w Settings,
    chunks: Vec<ChunkView<'w>>,
}

fn groups<'w>(world: &'w World, schema: &Schema) -> Vec<LodGroup<'w>> {
    let mut groups: Vec<LodGroup<'w>> = Vec::new();
    let chunks = world.query::<(&[Entity], &[Transform], &Settings, &Replicated)>();
    for (entities, transforms, settings, replicated) in chunks.iter() {
        let Some(kind) = schema.position(&replicated.template) else { continue };
        let tag = settings.filter.as_ref().map(|name| world.type_named(name).ok());
        let admits = |entity: &Entity| {
            tag.is_none_or(|tag| {
                tag.zip(world.entity(*entity).ok()).is_some_and(|(tag, it)| it.has_type(tag))
            })
        };
        let (toggles, mut start) = (tag.flatten().is_some_and(TypeInfo::is_toggle), 0);
        while start < entities.len() {
            // Only a toggle differs within a chunk.
            let (admitted, rest) = (admits(&entities[start]), &entities[start..]);
            let len = toggles.then(|| rest.iter().position(|it| admits(it) != admitted)).flatten();
            let rows = start..start + len.unwrap_or(rest.len());
            start = rows.end;
            if !admitted {
                continue;
            }
            let chunk = ChunkView {
                entities: &entities[rows.clone()],
                transforms: &transforms[rows],
                kind,
            };
            match groups.iter_mut().find(|group| std::ptr::eq(group.settings, settings)) {
                Some(group) => group.chunks.push(chunk),
                None => groups.push(LodGroup { settings, chunks: vec![chunk] }),
            }
        }
    }
    groups
}

/// The farthest that an entity can be at a level, from 0 for High.
fn border(settings: &Settings, level: usize) -> f32 {
    settings.seen[level + 1].max(settings.unseen[level + 1]) * (1.0 + settings.hysteresis)
}

/// Chooses the entities of each bubble. It holds only buffers, which it reuses.
#[derive(Debug, Default)]
pub(super) struct BubbleChooser {
    /// For each share of the chunks, what each sphere has found there.
    found: Vec<Vec<Vec<Candidate>>>,
    choices: Vec<Choice>,
}

/// One client's bubble while it is chosen.
#[derive(Debug, Default)]
struct Choice {
    levels: [Vec<Member>; 3],
    chosen: Vec<Member>,
    /// The viewer, while a group has yet to be searched for it.
    searching: Option<Viewer>,
}

impl BubbleChooser {
    /// Chooses anew the bubbles of the clients that are due.
    pub fn choose_due<'p>(
        &mut self,
        world: &World,
        schema: &Schema,
        now: f64,
        peers: impl Iterator<Item = &'p mut Peer>,
    ) {
        let has_work = |peer: &Peer| {
            peer.viewer().is_some() || !peer.slots.is_empty() || peer.ownership.owned.is_some()
        };
        let due =
            peers.filter(|peer| peer.is_listening() && peer.bubble_due <= now && has_work(peer));
        let mut due: Vec<&mut Peer> = due.collect();
        if due.is_empty() {
            return;
        }
        let (groups, threads) = (groups(world, schema), world.threads());
        let interval = groups.iter().map(|it| it.settings.off_interval).reduce(f32::min);
        self.found.resize_with(threads.count(), || vec![Vec::new(); SPHERES]);
        self.choices.resize_with(SPHERES, Choice::default);
        for batch in due.chunks_mut(SPHERES) {
            self.choices.iter_mut().for_each(|it| it.chosen.clear());
            batch.iter_mut().for_each(|peer| peer.search_radii.resize(groups.len(), f32::INFINITY));
            groups
                .iter()
                .enumerate()
                .for_each(|(nth, group)| self.choose(nth, group, batch, threads));
            threads.for_each(
                batch.iter_mut().zip(&mut self.choices),
                |(peer, Choice { chosen, .. })| {
                    if let Some((entity, kind)) = peer.ownership.owned {
                        chosen.retain(|it| it.entity != entity);
                        chosen.push(Member {
                            entity,
                            kind,
                            level: Level::High,
                            seen: true,
                            distance: 0.0,
                        });
                    }
                    peer.slots.renew(chosen, schema, peer.outbox.next_number(), now);
                    peer.bubble_due = peer.bubble_stagger.next(now, interval.unwrap_or(0.0));
                },
            );
        }
    }

    /// Chooses one group's entities for each client. In a dense crowd the levels fill long before
    /// their borders, so it first searches only a little farther than was needed last time. If that
    /// proves too near, it searches the whole range.
    fn choose(
        &mut self,
        nth: usize,
        group: &LodGroup<'_>,
        peers: &mut [&mut Peer],
        threads: Threads<'_>,
    ) {
        let farthest = border(group.settings, 2);
        peers
            .iter()
            .zip(&mut self.choices)
            .for_each(|(peer, choice)| choice.searching = peer.viewer());
        loop {
            let all = peers.iter_mut().zip(&mut self.choices);
            let unfinished: Vec<_> =
                all.filter_map(|(peer, it)| Some((it.searching?, peer, it))).collect();
            let spheres =
                unfinished.iter().map(|it| (it.0.position, it.1.search_radii[nth].min(farthest)));
            let spheres: Vec<_> = spheres.collect();
            if spheres.is_empty() {
                return;
            }
            let shares = group.chunks.chunks(group.chunks.len().div_ceil(self.found.len()));
            let found = &mut self.found[..shares.len()];
            threads.for_each(shares.zip(&mut *found), |(chunks, found)| {
                search(chunks, &spheres, found)
            });
            threads.for_each(unfinished.into_iter().enumerate(), |(at, (viewer, peer, choice))| {
                let (found, radius) = (found.iter().flat_map(|it| &it[at]), spheres[at].1);
                let needed = fill(&mut choice.levels, found, group.settings, &viewer, &peer.slots);
                let again = needed > radius && radius < farthest;
                peer.search_radii[nth] = if again { f32::INFINITY } else { needed * 1.1 + 1.0 };
                if !again {
                    choice.chosen.extend(choice.levels.iter().flatten());
                    choice.searching = None;
                }
            });
        }
    }
}

/// Fills the levels nearest first. Returns the distance past which no entity could have got in.
fn fill<'a>(
    levels: &mut [Vec<Member>; 3],
    found: impl Iterator<Item = &'a Candidate>,
    settings: &Settings,
    viewer: &Viewer,
    slots: &ServerSlots,
) -> f32 {
    levels.iter_mut().for_each(Vec::clear);
    for &Candidate { entity, position, distance, kind } in found {
        // The previous level matters only near a border, and looking it up is a cache miss.
        let sees = |slack| viewer.sees(position, settings.frustum_margin + slack);
        let seen =
            sees(0.0) || (sees(settings.frustum_hysteresis) && slots.previous_level(entity).1);
        let level_from = |was| settings.level_at(distance, seen, was);
        let mut level = level_from(Level::Off);
        if level != level_from(Level::High) {
            level = level_from(slots.previous_level(entity).0);
        }
        if let Some(members) = levels.get_mut(level as usize) {
            members.push(Member { entity, kind, level, seen, distance });
        }
    }
    let mut needed = 0.0_f32;
    for at in 0..3 {
        let (here, below) = levels[at..].split_at_mut(1);
        let most = settings.max_counts[at].map_or(limits::BUBBLE, |most| most as usize);
        if here[0].len() > most {
            here[0].select_nth_unstable_by_key(most, Member::rank);
            let refused = here[0].drain(most..);
            if let Some(next) = below.first_mut() {
                next.extend(refused.map(|it| Member { level: Level::ALL[at + 1], ..it }));
            }
        }
        let last = here[0].iter().map(|it| it.distance).fold(0.0, f32::max);
        needed = needed.max(if here[0].len() == most { last } else { border(settings, at) });
    }
    needed
}
