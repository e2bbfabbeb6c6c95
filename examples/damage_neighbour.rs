//! Fighters in a ring strike their neighbours through entity views:
//! `cargo run --example damage_neighbour`.
//!
//! A view finds the entity once, and then reads and writes any of its fragments.

use mass::prelude::*;

#[derive(Fragment)]
struct Name(&'static str);

#[derive(Fragment)]
struct Health(u32);

/// Taken off every blow.
#[derive(Fragment)]
struct Armour(u32);

#[derive(Fragment, Clone, Copy)]
struct Attack {
    neighbour: Entity,
    damage: u32,
}

#[processor]
fn strike(world: &mut World) {
    // Copied first, because a view that writes borrows the whole world.
    let attacks: Vec<Attack> = world.query::<&Attack>().iter().copied().collect();
    for attack in attacks {
        // The handle of a neighbour who has fallen reaches nobody.
        let Ok(mut neighbour) = world.entity_mut(attack.neighbour) else { continue };
        let armour = neighbour.get::<Armour>().map_or(0, |armour| armour.0);
        if let Some(health) = neighbour.get_mut::<Health>() {
            health.0 = health.0.saturating_sub(attack.damage.saturating_sub(armour));
        }
    }
}

#[processor(after = strike)]
fn fall(fighter: Entity, health: &Health, commands: &mut Commands) {
    if health.0 == 0 {
        commands.despawn(fighter);
    }
}

fn ring() -> Result<(Simulation, [Entity; 3]), mass::Error> {
    let mut sim = Simulation::builder().add::<strike>().add::<fall>().build()?;
    let world = sim.world_mut();
    let knight = world.spawn((Name("knight"), Health(30), Armour(5)));
    let archer = world.spawn((Name("archer"), Health(20)));
    let troll = world.spawn((Name("troll"), Health(40), Armour(1)));
    world.insert(knight, Attack { neighbour: archer, damage: 8 })?;
    world.insert(archer, Attack { neighbour: troll, damage: 7 })?;
    world.insert(troll, Attack { neighbour: knight, damage: 12 })?;
    Ok((sim, [knight, archer, troll]))
}

fn main() -> Result<(), mass::Error> {
    let (mut sim, fighters) = ring()?;
    for round in 1..=5 {
        sim.tick(1.0)?;
        print!("round {round}");
        let standing = sim.world().query::<(&Name, &Health)>();
        for fighter in fighters {
            match standing.get(fighter) {
                Some((name, health)) => print!("{:>9} {:2}", name.0, health.0),
                None => print!("{:>12}", "(fallen)"),
            }
        }
        println!();
    }
    Ok(())
}

#[test]
fn armour_softens_a_blow_and_the_fallen_take_no_part() -> Result<(), mass::Error> {
    let (mut sim, fighters) = ring()?;
    for expected in [
        [Some(23), Some(12), Some(34)],
        [Some(16), Some(4), Some(28)],
        [Some(9), None, Some(22)],
        [Some(2), None, Some(22)],
        [None, None, Some(22)],
    ] {
        sim.tick(1.0)?;
        let health = |fighter| sim.world().get::<Health>(fighter).map(|health| health.0);
        assert_eq!(fighters.map(health), expected);
    }
    Ok(())
}
