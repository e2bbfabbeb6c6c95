//! Acting on requests. A request is planned in full before anything changes, so one that fails
//! leaves the world as it was.
//!
//! The state stays in the world meanwhile, since the observers of a spawn may use it.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use mass::{Entity, ProcessorGroup, Random, Subsystem, World, processor};

use super::split::split;
use super::spots::Spots;
use super::state::Brood;
use super::{Spawner, SpawnerState, Spawners};
use crate::draw::Streams;
use crate::points::shuffle;
use crate::{Error, Site, Templates, Transform, config};

/// The group in which spawners act, in `PrePhysics`. What is ordered after it sees their entities.
#[derive(ProcessorGroup)]
pub struct Spawning;

/// The spawners, by name.
#[derive(Subsystem, Clone)]
#[mass(thread_safe_read)]
pub(crate) struct Definitions(pub Arc<[Spawner]>);

/// The failures of one frame.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
pub(crate) struct Failures(Vec<Error>);

#[processor(manual, group = Spawning)]
pub(crate) fn run_spawners(world: &mut World) -> Result<(), mass::BoxedError> {
    let spawners = world.subsystem::<Definitions>().ok_or(Error::NoContent)?.0.clone();
    let mut failures = Vec::new();
    for spawner in spawners.iter() {
        if let Err(cause) = act(spawner, world) {
            failures.push(Error::Spawner { spawner: spawner.name.clone(), cause: cause.into() });
        }
    }
    match failures.len() {
        0 => Ok(()),
        1 => Err(failures.remove(0).into()),
        _ => Err(Failures(failures).into()),
    }
}

/// A spawner that a loaded snapshot does not know starts afresh.
fn state<'w>(spawner: &Spawner, world: &'w mut World) -> Result<&'w mut SpawnerState, Error> {
    let states = &mut world.subsystem_mut::<Spawners>().ok_or(Error::NoContent)?.0;
    if !states.contains_key(&spawner.name) {
        states.insert(spawner.name.clone(), SpawnerState::new(spawner));
    }
    states.get_mut(&spawner.name).ok_or(Error::NoContent)
}

fn act(spawner: &Spawner, world: &mut World) -> Result<(), Error> {
    if !state(spawner, world)?.is_busy() {
        return Ok(());
    }
    if take(&mut state(spawner, world)?.clearing) {
        let broods = state(spawner, world)?.broods.values_mut();
        let leaving: Vec<_> = broods.flat_map(|brood| brood.keep(0)).collect();
        world.despawn_batch(&leaving);
    }
    let mut planned = Ok(());
    if take(&mut state(spawner, world)?.asked) {
        planned = plan(spawner, world).and_then(|(broods, leaving)| {
            let state = state(spawner, world)?;
            state.broods = broods;
            state.rounds += 1;
            world.despawn_batch(&leaving);
            Ok(())
        });
    }
    planned.and(spawn_waiting(spawner, world))
}

impl Brood {
    /// Gives up what waits, and all members but the oldest `count`.
    fn keep(&mut self, count: usize) -> Vec<Entity> {
        self.waiting = Vec::new();
        let leaving = self.members.split_off(count.min(self.members.len()));
        leaving.into_iter().map(|(entity, _)| entity).collect()
    }
}

type Plan = (BTreeMap<String, Brood>, Vec<Entity>);

/// The broods as they are to be, and the entities that are to go.
fn plan(spawner: &Spawner, world: &World) -> Result<Plan, Error> {
    let spawners = world.subsystem::<Spawners>().ok_or(Error::NoContent)?;
    let state = spawners.get(&spawner.name)?;
    let shares = split(state.count, spawner.configs.values().map(|&it| it.into()));
    let shares: BTreeMap<_, _> = spawner.configs.keys().zip(shares).collect();
    // A loaded snapshot may have a brood of a config that the spawner no longer lists.
    let share_of = |name: &String| shares.get(name).copied().unwrap_or(0);
    let mut broods = state.broods.clone();
    shares.keys().for_each(|&name| _ = broods.entry(name.clone()).or_default());

    let (mut leaving, mut lacking) = (Vec::new(), Vec::new());
    for (name, brood) in &mut broods {
        brood.members.retain(|&(entity, _)| world.contains(entity));
        leaving.extend(brood.keep(share_of(name)));
        lacking.push(share_of(name) - brood.members.len());
    }
    let wanted = lacking.iter().sum();
    if wanted > 0 {
        // New entities go to the generators that are below their share of the whole count.
        let mut room = split(state.count, spawner.generators.iter().map(|it| it.1.into()));
        for &(_, generator) in broods.values().flat_map(|brood| &brood.members) {
            room.get_mut(generator as usize).into_iter().for_each(|it| *it = it.saturating_sub(1));
        }
        let shares = split(wanted, room.into_iter().map(|it| it as f64));
        let others = spawners.iter().filter(|(name, _)| *name != spawner.name);
        let standing = others.flat_map(|(_, other)| other.broods.values()).chain(broods.values());
        let taken = Spots::new(standing.flat_map(|brood| brood.places(world)));
        let mut random = Streams::new(spawner.seed).named(&spawner.name).nth(state.rounds);
        let mut site = Site::in_world(world, state.origin, Random::new(random.u64()));
        let mut points = choose(spawner, &shares, taken, &mut site)?;
        for (brood, lacking) in broods.values_mut().zip(lacking) {
            brood.waiting = points.split_off(points.len() - lacking);
        }
    }
    Ok((broods, leaving))
}

impl Brood {
    /// Where its members stand now, and where those that wait will.
    fn places<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a Transform> {
        let standing = self.members.iter().filter_map(|&(entity, _)| world.get(entity));
        standing.chain(self.waiting.iter().map(|(point, _)| point))
    }
}

/// Each generator's share of its best free points, mixed so that every config gets some of each.
fn choose(
    spawner: &Spawner,
    shares: &[usize],
    mut taken: Spots,
    site: &mut Site<'_>,
) -> Result<Vec<(Transform, u32)>, Error> {
    let mut chosen = Vec::new();
    for (number, ((query, _), &wanted)) in spawner.generators.iter().zip(shares).enumerate() {
        if wanted == 0 {
            continue;
        }
        let points = query.points(site)?;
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

/// Makes this frame's part of what waits: one batch for each config.
fn spawn_waiting(spawner: &Spawner, world: &mut World) -> Result<(), Error> {
    let broods = state(spawner, world)?.broods.iter();
    let (names, waiting): (Vec<_>, Vec<_>) =
        broods.map(|(name, brood)| (name.clone(), brood.waiting.len())).unzip();
    let budget = waiting.iter().sum::<usize>().min(spawner.per_frame.unwrap_or(usize::MAX));
    let shares = split(budget, waiting.into_iter().map(|it| it as f64));
    for (name, share) in names.into_iter().zip(shares).filter(|(_, share)| *share > 0) {
        let Some(brood) = state(spawner, world)?.broods.get_mut(&name) else { continue };
        let batch = brood.waiting.split_off(brood.waiting.len().saturating_sub(share));
        let (places, generators): (Vec<_>, Vec<_>) = batch.into_iter().rev().unzip();
        let streams = (Streams::new(spawner.seed).named(&spawner.name).named(&name), brood.made);
        brood.made += places.len() as u64;
        let template = Templates::find(world, &name)?;
        let place = |rows: &mut mass::NewRows<'_>| config::place(rows, &places);
        let entities = template.spawn(world, places.len(), &[], Some(streams), place)?;
        let brood = state(spawner, world)?.broods.entry(name).or_default();
        brood.members.extend(entities.into_iter().zip(generators));
    }
    Ok(())
}
