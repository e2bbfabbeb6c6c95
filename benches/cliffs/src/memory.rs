//! The memory of tables by slot, and what is left after a peak.

use anyhow::{Result, ensure};
use harness::anonymous_bytes;
use mass::prelude::*;
use workloads::for_each_bit;

use crate::Figures;
use crate::queries::{Health, Squad};

struct Follows<const N: u32>;
impl<const N: u32> Relation for Follows<N> {}

#[derive(Fragment)]
#[mass(unique)]
struct Crown<const N: u32>;

#[derive(Subsystem)]
struct Burst(u32);

#[processor]
fn heal_often(entity: Entity, _: With<Health>, burst: &Burst, commands: &mut Commands) {
    (0..burst.0).for_each(|points| commands.set(entity, Health(points)));
}

pub(crate) fn measure(figures: &mut Figures) -> Result<()> {
    figures.add(
        ("ten relations and ten unique fragments, entities", "MB"),
        (1_000_000, Some(5.0)),
        |_, count| sparse(count),
    )?;
    figures.add(("left after a peak of commands", "MB"), (10_000_000, None), |_, count| {
        after_commands(count)
    })?;
    figures.add(("left after a peak of shared values", "MB"), (1_000_000, None), |_, count| {
        after_values(count)
    })?;
    Ok(())
}

fn megabytes_since(before: f64) -> Result<f64> {
    Ok((anonymous_bytes()? - before).max(0.0) / 1e6)
}

fn sparse(count: u32) -> Result<f64> {
    let mut world = World::new();
    let all = world.spawn_batch((0..count).map(Health));
    let (before, nth) = (anonymous_bytes()?, |nth: u32| all[(nth * (count / 20)) as usize]);
    for_each_bit!(N => {
        world.link::<Follows<N>>(nth(2 * N), nth(2 * N + 1))?;
        world.insert(nth(2 * N), Crown::<N>)?;
    });
    world.flush()?;
    ensure!(world.unique_entity::<Crown<9>>() == Some(nth(18)), "the crown is not found");
    megabytes_since(before)
}

fn after_commands(count: u32) -> Result<f64> {
    let before = anonymous_bytes()?;
    let mut sim =
        Simulation::builder().add::<heal_often>().subsystem(Burst(count / 1000)).build()?;
    sim.world_mut().extend((0..1000).map(Health))?;
    sim.tick(0.1)?;
    sim.world_mut().clear();
    sim.tick(0.1)?;
    sim.shrink_to_fit();
    megabytes_since(before)
}

fn after_values(count: u32) -> Result<f64> {
    let (before, mut world) = (anonymous_bytes()?, World::new());
    world.extend((0..count).map(|id| (Health(0), Squad(id))))?;
    world.clear();
    world.flush()?;
    world.shrink_to_fit();
    megabytes_since(before)
}
