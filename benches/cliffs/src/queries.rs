//! Cached matches, when chunks come and go.

use anyhow::{Result, ensure};
use mass::prelude::*;
use workloads::{for_each_bit, for_each_counter, repeat};

use crate::{Figures, milliseconds};

#[derive(Fragment)]
pub(crate) struct Health(pub u32);
#[derive(Tag)]
struct Bit<const N: u32>;
#[derive(SharedFragment, Clone, Copy)]
#[mass(const, key)]
pub(crate) struct Squad(pub u32);
#[derive(Signal)]
struct Hit;
#[derive(Subsystem, Default)]
struct Found(u32);

#[processor(on = Hit)]
fn receive<const A: u32, const B: u32>(_: Entity, _: With<Health>) {}

#[observer(add = Health)]
fn look_up(entity: Entity, all: Query<&Health>, found: &mut Found) {
    found.0 += all.get(entity).map_or(0, |health| health.0);
}

pub(crate) fn measure(figures: &mut Figures) -> Result<()> {
    let name = ("200 idle receivers: frame after a new chunk / quiet frame, archetypes", "x");
    figures.add(name, (10_000, Some(1.5)), idle_receivers)?;
    figures.add_linear(
        "spawns with distinct shared values under an observer's query",
        100_000,
        observed_spawns,
    )?;
    figures.add_linear("`sharing` for each value", 10_000, sharing)?;
    figures.add_linear(
        "despawns of all, whose squads share one more value",
        100_000,
        despawn_squads,
    )?;
    figures.add(
        ("a flush beside values that only handles hold", "ms"),
        (100_000, None),
        held_values,
    )?;
    Ok(())
}

fn idle_receivers(figures: &Figures, archetypes: u32) -> Result<f64> {
    let mut builder = Simulation::builder().threads(1);
    for_each_counter!(A => for_each_bit!(B => builder = builder.add::<receive<A, B>>()));
    let mut sim = builder.build()?;
    for id in 0..archetypes {
        let entity = sim.world_mut().spawn(Health(0));
        repeat!(N in [0 1 2 3 4 5 6 7 8 9 10 11 12 13] => if id >> N & 1 == 1 {
            sim.world_mut().insert(entity, Bit::<N>)?;
        });
        sim.world_mut().signal(entity, Hit)?;
    }
    (0..3).try_for_each(|_| sim.tick(0.1))?;
    let mut squad = 0;
    figures.median(|| {
        sim.tick(0.1)?;
        let quiet = milliseconds(|| Ok(sim.tick(0.1)?))?;
        squad += 1;
        sim.world_mut().spawn(Squad(squad));
        Ok(milliseconds(|| Ok(sim.tick(0.1)?))? / quiet)
    })
}

fn observed_spawns(count: u32) -> Result<f64> {
    let mut world = World::new();
    world.insert_subsystem(Found(0));
    world.observe::<look_up>();
    milliseconds(|| {
        (0..count).for_each(|id| _ = world.spawn((Health(1), Squad(id))));
        ensure!(world.subsystem::<Found>().is_some_and(|it| it.0 == count), "some were not found");
        Ok(())
    })
}

fn sharing(values: u32) -> Result<f64> {
    let mut world = World::new();
    world.extend((0..values * 10).map(|id| (Health(1), Squad(id / 10))))?;
    let squads = world.shared_values::<Squad>();
    milliseconds(|| {
        let sum =
            |squad| world.query::<&Health>().sharing(squad).iter().map(|it| it.0).sum::<u32>();
        ensure!(squads.iter().all(|squad| sum(squad) == 10), "a squad does not have its ten");
        Ok(())
    })
}

fn despawn_squads(count: u32) -> Result<f64> {
    #[derive(SharedFragment)]
    #[mass(const, key)]
    struct Army(u8);

    let mut world = World::new();
    let all = workloads::shuffled(world.spawn_batch((0..count).map(|id| (Squad(id), Army(0)))));
    world.flush()?;
    milliseconds(|| {
        world.despawn_batch(&all);
        Ok(world.flush()?)
    })
}

fn held_values(figures: &Figures, count: u32) -> Result<f64> {
    let mut world = World::new();
    let _handles = Vec::from_iter((0..count).map(|id| world.share(Squad(id))));
    world.flush()?;
    figures.median(|| milliseconds(|| Ok(world.flush()?)))
}
