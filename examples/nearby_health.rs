//! Only monsters near the player have health, and the dead get a tag:
//! `cargo run --example nearby_health`.
//!
//! A distant monster has no `Health`, so it takes no memory for it and `burn` never visits it.

use mass::prelude::*;

/// How near the player a monster has health, in metres.
const RANGE: f32 = 3.0;

/// Metres along a road.
#[derive(Fragment)]
struct Position(f32);

#[derive(Fragment)]
struct Health(u32);

/// The health that a monster gets when the player comes near.
#[derive(Fragment)]
struct Vigour(u32);

#[derive(Tag)]
struct Player;

#[derive(Tag)]
struct Dead;

#[processor]
fn walk(position: &mut Position, time: &Time, _: With<Player>) {
    position.0 += 2.0 * time.dt();
}

#[processor(after = walk)]
fn grant_health(
    player: Query<&Position, With<Player>>,
    monsters: Query<(Entity, &Position, &Vigour, Has<Health>), Without<Dead>>,
    commands: &mut Commands,
) -> Result<(), mass::Error> {
    let player = player.single()?;
    for (monster, position, vigour, has_health) in monsters.iter() {
        let is_near = (position.0 - player.0).abs() <= RANGE;
        match (is_near, has_health.get()) {
            (true, false) => commands.insert(monster, Health(vigour.0)),
            (false, true) => commands.remove::<Health>(monster),
            _ => {}
        }
    }
    Ok(())
}

/// The player's torch hurts all who have health. The flush lets it reach this frame's newcomers.
#[processor(parallel, after_flush = grant_health)]
fn burn(monster: Entity, health: &mut Health, commands: &mut Commands) {
    health.0 = health.0.saturating_sub(10);
    if health.0 == 0 {
        commands.remove::<Health>(monster);
        commands.insert(monster, Dead);
    }
}

fn road() -> Result<(Simulation, Vec<Entity>), mass::Error> {
    let mut sim =
        Simulation::builder().add::<walk>().add::<grant_health>().add::<burn>().build()?;
    let world = sim.world_mut();
    world.spawn((Position(0.0), Player));
    let monsters = [(4.0, 20), (6.0, 90), (8.0, 30), (12.0, 50), (40.0, 10)];
    let monsters = world.spawn_batch(monsters.map(|(at, vigour)| (Position(at), Vigour(vigour))));
    Ok((sim, monsters))
}

fn state(world: &World, monster: Entity) -> String {
    match world.get::<Health>(monster) {
        Some(health) => health.0.to_string(),
        None if world.has::<Dead>(monster) => "dead".into(),
        None => "-".into(),
    }
}

fn main() -> Result<(), mass::Error> {
    let (mut sim, monsters) = road()?;
    println!("player   each monster's health (-: too far to have any)");
    for _ in 0..8 {
        sim.tick(1.0)?;
        let world = sim.world();
        print!("{:4} m", world.query::<&Position>().filtered::<With<Player>>().single()?.0);
        for &monster in &monsters {
            print!("{:>7}", state(world, monster));
        }
        println!();
    }
    Ok(())
}

#[test]
fn health_follows_the_player_and_the_dead_stay_dead() -> Result<(), mass::Error> {
    let (mut sim, monsters) = road()?;
    for expected in [
        ["10", "-", "-", "-", "-"],
        ["dead", "80", "-", "-", "-"],
        ["dead", "70", "20", "-", "-"],
        ["dead", "60", "10", "-", "-"],
        ["dead", "-", "dead", "40", "-"],
    ] {
        sim.tick(1.0)?;
        let states: Vec<_> = monsters.iter().map(|&monster| state(sim.world(), monster)).collect();
        assert_eq!(states, expected);
    }
    Ok(())
}
