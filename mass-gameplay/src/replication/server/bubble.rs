//! Decides each client's bubble, by the rules of LOD with that client's viewer alone.

use mass::{Entity, World};

use super::peer::Peer;
use super::search::{Found, Run, SPHERES, search};
use super::slots::{Member, Slots};
use crate::lod::LodSettings;
use crate::replication::config::Replicated;
use crate::replication::schema::Schema;
use crate::{Level, ReplicationLod, Transform, Viewer, limits};

type Settings = LodSettings<ReplicationLod>;

/// The entities with one value of the settings, which compete for its places.
struct Group<'w> {
    settings: &'w Settings,
    runs: Vec<Run<'w>>,
}

fn groups<'w>(world: &'w World, schema: &Schema) -> Vec<Group<'w>> {
    let mut groups: Vec<Group<'w>> = Vec::new();
    let chunks = world.query::<(&[Entity], &[Transform], &Settings, &Replicated)>();
    for (entities, transforms, settings, replicated) in chunks.iter() {
        let admitted = settings.filter.as_ref().is_none_or(|tag| {
            let first = entities.first().and_then(|&it| world.entity(it).ok());
            first.zip(world.type_named(tag).ok()).is_some_and(|(it, tag)| it.has_type(tag))
        });
        let Some(kind) = schema.position(&replicated.template).filter(|_| admitted) else {
            continue;
        };
        let run = Run { entities, transforms, kind };
        match groups.iter_mut().find(|group| std::ptr::eq(group.settings, settings)) {
            Some(group) => group.runs.push(run),
            None => groups.push(Group { settings, runs: vec![run] }),
        }
    }
    groups
}

/// The farthest that an entity can be at a level, from 0 for High.
fn border(settings: &Settings, level: usize) -> f32 {
    settings.seen[level + 1].max(settings.unseen[level + 1]) * (1.0 + settings.hysteresis)
}

/// Holds only buffers.
#[derive(Debug, Default)]
pub(super) struct Reviewer {
    found: Vec<Vec<Found>>,
    levels: [Vec<Member>; 3],
    chosen: Vec<Vec<Member>>,
}

impl Reviewer {
    /// Renews the bubbles whose turn it is.
    pub fn review<'p>(
        &mut self,
        world: &World,
        schema: &Schema,
        now: f64,
        peers: impl Iterator<Item = &'p mut Peer>,
    ) {
        let has_work = |peer: &Peer| peer.viewer().is_some() || !peer.slots.is_empty();
        let due =
            peers.filter(|peer| peer.is_listening() && peer.review_at <= now && has_work(peer));
        let mut due: Vec<&mut Peer> = due.collect();
        if due.is_empty() {
            return;
        }
        let groups = groups(world, schema);
        let interval = groups.iter().map(|it| it.settings.off_interval).reduce(f32::min);
        self.found.resize_with(SPHERES, Vec::new);
        self.chosen.resize_with(SPHERES, Vec::new);
        for batch in due.chunks_mut(SPHERES) {
            self.chosen.iter_mut().for_each(Vec::clear);
            batch.iter_mut().for_each(|peer| peer.reaches.resize(groups.len(), f32::INFINITY));
            groups.iter().enumerate().for_each(|(nth, group)| self.choose(nth, group, batch));
            for (peer, chosen) in batch.iter_mut().zip(&mut self.chosen) {
                peer.slots.renew(chosen, schema, peer.outbox.next_number(), now);
                peer.review_at = peer.review_beat.next(now, interval.unwrap_or(0.0));
            }
        }
    }

    /// In a dense crowd the levels fill long before their borders, so it first looks only a little
    /// farther than was needed last time. If that proves too near, it looks all the way.
    fn choose(&mut self, nth: usize, group: &Group<'_>, peers: &mut [&mut Peer]) {
        let farthest = border(group.settings, 2);
        let viewers = peers.iter().enumerate().filter_map(|(at, peer)| Some((at, peer.viewer()?)));
        let mut open: Vec<(usize, Viewer)> = viewers.collect();
        while !open.is_empty() {
            let sphere = |(at, viewer): &(usize, Viewer)| {
                (viewer.position, peers[*at].reaches[nth].min(farthest))
            };
            let spheres: Vec<_> = open.iter().map(sphere).collect();
            search(&group.runs, &spheres, &mut self.found);
            let mut searches = self.found.iter().zip(spheres);
            open.retain(|(at, viewer)| {
                let (peer, Some((found, (_, radius)))) = (&mut *peers[*at], searches.next()) else {
                    return false;
                };
                let needed = fill(&mut self.levels, found, group.settings, viewer, &peer.slots);
                let again = needed > radius && radius < farthest;
                peer.reaches[nth] = if again { f32::INFINITY } else { needed * 1.1 + 1.0 };
                if !again {
                    self.chosen[*at].extend(self.levels.iter().flatten());
                }
                again
            });
        }
    }
}

/// Fills the levels nearest first. Returns the distance past which no entity could have got in.
fn fill(
    levels: &mut [Vec<Member>; 3],
    found: &[Found],
    settings: &Settings,
    viewer: &Viewer,
    slots: &Slots,
) -> f32 {
    levels.iter_mut().for_each(Vec::clear);
    for &Found { entity, position, distance, kind } in found {
        // Only near a border does the past matter, and looking it up is a cache miss.
        let sees = |slack| viewer.sees(position, settings.frustum_margin + slack);
        let seen = sees(0.0) || (sees(settings.frustum_hysteresis) && slots.standing(entity).1);
        let level_from = |was| settings.level_at(distance, seen, was);
        let mut level = level_from(Level::Off);
        if level != level_from(Level::High) {
            level = level_from(slots.standing(entity).0);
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
