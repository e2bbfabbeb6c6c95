//! Works out which entities to despawn and where the new ones will stand, before anything changes.

use std::collections::BTreeMap;

use mass::{Entity, Random, World};

use super::split::split;
use super::state::SpawnGroup;
use super::taken::TakenPositions;
use super::{Spawner, Spawners};
use crate::draw::Streams;
use crate::points::shuffle;
use crate::{Error, Site, Transform, limits};

pub(super) type Plan = (BTreeMap<String, SpawnGroup>, Vec<Entity>);

/// The spawner's entities of each config as they are to be, and the entities to despawn.
pub(super) fn plan(spawner: &Spawner, world: &World) -> Result<Plan, Error> {
    let spawners = world.subsystem::<Spawners>().ok_or(Error::NoContent)?;
    let state = spawners.get(&spawner.name)?;
    // An edited snapshot may hold any count.
    if state.count > limits::ENTITIES {
        return Err(Error::Count { count: state.count as f64 });
    }
    let shares = split(state.count, spawner.configs.values().map(|&it| it.into()));
    let shares: BTreeMap<_, _> = spawner.configs.keys().zip(shares).collect();
    // A loaded snapshot may have entities of a config that the spawner no longer lists.
    let share_of = |name: &String| shares.get(name).copied().unwrap_or(0);
    let mut groups = state.groups.clone();
    shares.keys().for_each(|&name| _ = groups.entry(name.clone()).or_default());

    let (mut leaving, mut lacking) = (Vec::new(), Vec::new());
    for (name, group) in &mut groups {
        group.members.retain(|&(entity, _)| world.contains(entity));
        leaving.extend(group.keep(share_of(name)));
        lacking.push(share_of(name) - group.members.len());
    }
    let wanted = lacking.iter().sum();
    if wanted > 0 {
        if !(state.origin.is_finite() && state.origin.forward.is_normalized()) {
            return Err(Error::Origin { origin: state.origin });
        }
        // New entities go to the generators that are below their share of the whole count.
        let mut room = split(state.count, spawner.generators.iter().map(|it| it.1.into()));
        for &(_, generator) in groups.values().flat_map(|group| &group.members) {
            room.get_mut(generator as usize).into_iter().for_each(|it| *it = it.saturating_sub(1));
        }
        let shares = split(wanted, room.into_iter().map(|it| it as f64));
        let others = spawners.iter().filter(|(name, _)| *name != spawner.name);
        let standing = others.flat_map(|(_, other)| other.groups.values()).chain(groups.values());
        let taken = TakenPositions::new(standing.flat_map(|group| group.places(world)));
        let mut random = Streams::new(spawner.seed).named(&spawner.name).nth(state.rounds);
        let mut site = Site::in_world(world, state.origin, Random::new(random.u64()));
        let mut points = choose(spawner, &shares, taken, &mut site)?;
        for (group, lacking) in groups.values_mut().zip(lacking) {
            group.waiting = points.split_off(points.len() - lacking);
        }
    }
    Ok((groups, leaving))
}

/// Takes each generator's share from its best free points, and shuffles them so that every config
/// gets some of each.
fn choose(
    spawner: &Spawner,
    shares: &[usize],
    mut taken: TakenPositions,
    site: &mut Site<'_>,
) -> Result<Vec<(Transform, u32)>, Error> {
    let mut chosen = Vec::new();
    for (number, ((query, _), &wanted)) in spawner.generators.iter().zip(shares).enumerate() {
        if wanted == 0 {
            continue;
        }
        let points = query.points(site)?;
        if points.is_empty() {
            let origin = site.origin.position;
            return Err(Error::NoPoints { number, generator: query.name.clone(), origin });
        }
        let free = taken.take(&points, wanted);
        let again = points.iter().cycle().take(if spawner.stack { wanted } else { 0 });
        let before = chosen.len();
        chosen.extend(free.iter().chain(again).take(wanted).map(|&point| (point, number as u32)));
        let found = chosen.len() - before;
        if found < wanted {
            return Err(Error::TooFewPoints {
                number,
                generator: query.name.clone(),
                wanted,
                found,
            });
        }
    }
    shuffle(&mut chosen, &mut site.random);
    Ok(chosen)
}
