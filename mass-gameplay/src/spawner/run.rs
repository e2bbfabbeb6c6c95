//! Acting on requests. A request is planned in full before anything changes, so one that fails
//! leaves the world as it was.
//!
//! The state stays in the world meanwhile, since the observers of a spawn may use it.

use std::mem::take;
use std::sync::Arc;

use mass::{NetMode, Subsystem, TypeInfo, World, processor};

use super::plan::plan;
use super::split::split;
use super::{Spawner, SpawnerState, Spawners};
use crate::draw::Streams;
use crate::points::survey_landmarks;
use crate::{Error, Spawn, Spawning, Templates, config};

/// What the catalog says about spawning.
#[derive(Subsystem, Clone)]
#[mass(thread_safe_read)]
pub(crate) struct Definitions {
    /// By name.
    pub spawners: Arc<[Spawner]>,
    /// A client spawns no config with this type, since it gets those entities from its server.
    pub server_marker: Option<&'static TypeInfo>,
}

/// The failures of one frame.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
pub(crate) struct Failures(Vec<Error>);

#[processor(manual, group = Spawning, before = survey_landmarks)]
pub(crate) fn run_spawners(world: &mut World) -> Result<(), mass::BoxedError> {
    let spawners = world.subsystem::<Definitions>().ok_or(Error::NoContent)?.spawners.clone();
    let mut failures = Vec::from_iter(retire_unknown(&spawners, world).err());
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
        let groups = state(spawner, world)?.groups.values_mut();
        let leaving: Vec<_> = groups.flat_map(|group| group.keep(0)).collect();
        world.despawn_batch(&leaving);
    }
    if let Some(more) = state(spawner, world)?.more.take() {
        let own = world.subsystem::<Spawners>().ok_or(Error::NoContent)?.get(&spawner.name)?;
        let waiting: usize = own.groups.values().map(|group| group.waiting.len()).sum();
        let present = own.entities(world).count() + waiting;
        state(spawner, world)?.count = present + more;
    }
    let mut planned = Ok(());
    if take(&mut state(spawner, world)?.asked) {
        let tried = try_configs(spawner, world);
        planned = tried.and_then(|()| plan(spawner, world)).and_then(|(groups, leaving)| {
            let state = state(spawner, world)?;
            state.groups = groups;
            state.rounds += 1;
            world.despawn_batch(&leaving);
            Ok(())
        });
    }
    planned.and(spawn_waiting(spawner, world))
}

/// Spawns none of each config, so that one which the world refuses shows before any is spawned.
fn try_configs(spawner: &Spawner, world: &mut World) -> Result<(), Error> {
    spawner.configs.keys().try_for_each(|name| Spawn::of(name).many(world, 0).map(drop))
}

/// A loaded snapshot may have spawners that the catalog no longer has. They can only despawn.
fn retire_unknown(spawners: &[Spawner], world: &mut World) -> Result<(), Error> {
    let (mut leaving, mut result) = (Vec::new(), Ok(()));
    for (name, state) in &mut world.subsystem_mut::<Spawners>().ok_or(Error::NoContent)?.0 {
        if state.is_busy() && spawners.iter().all(|spawner| spawner.name != *name) {
            let staying = if take(&mut state.clearing) { 0 } else { usize::MAX };
            leaving.extend(state.groups.values_mut().flat_map(|group| group.keep(staying)));
            if take(&mut state.asked) {
                result = Err(Error::unknown("spawner", name, spawners.iter().map(|it| &it.name)));
            }
        }
    }
    if !leaving.is_empty() {
        world.despawn_batch(&leaving);
    }
    result
}

/// Spawns this frame's part of the waiting entities, in one batch for each config.
fn spawn_waiting(spawner: &Spawner, world: &mut World) -> Result<(), Error> {
    let groups = state(spawner, world)?.groups.iter();
    let (names, waiting): (Vec<_>, Vec<_>) =
        groups.map(|(name, group)| (name.clone(), group.waiting.len())).unzip();
    for (name, _) in names.iter().zip(&waiting).filter(|(_, waiting)| **waiting > 0) {
        // Only a loaded snapshot has entities of a config that the spawner does not list.
        if !spawner.configs.contains_key(name) && Templates::find(world, name).is_err() {
            let message = format!(
                "the loaded snapshot has entities waiting to be made from `{name}`, and there is no such template now; restore that config, or call `SpawnerState::start` to replace all that came from it"
            );
            return Err(Error::Unknown { message });
        }
    }
    let budget = waiting.iter().sum::<usize>().min(spawner.per_frame.unwrap_or(usize::MAX));
    let shares = split(budget, waiting.into_iter().map(|it| it as f64));
    for (name, share) in names.into_iter().zip(shares).filter(|(_, share)| *share > 0) {
        let Some(group) = state(spawner, world)?.groups.get_mut(&name) else { continue };
        let batch = group.waiting.split_off(group.waiting.len().saturating_sub(share));
        let (places, generators): (Vec<_>, Vec<_>) = batch.into_iter().rev().unzip();
        let streams = (Streams::new(spawner.seed).named(&spawner.name).named(&name), group.made);
        group.made += places.len() as u64;
        let template = Templates::find(world, &name)?;
        let marker = world.subsystem::<Definitions>().and_then(|it| it.server_marker);
        if world.mode() == NetMode::Client
            && marker.is_some_and(|it| template.composition().contains(it))
        {
            continue;
        }
        let place = |rows: &mut mass::NewRows<'_>| config::place(rows, &places);
        let entities = template.spawn(world, places.len(), &[], Some(streams), place)?;
        let group = state(spawner, world)?.groups.entry(name).or_default();
        group.members.extend(entities.into_iter().zip(generators));
    }
    Ok(())
}
