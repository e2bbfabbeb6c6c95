//! Waves of creeps cross a map, and towers shoot them and stand in their way. The game is saved
//! halfway, and a new simulation plays the file to the same end.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use mass::prelude::*;
use mass_gameplay::glam::{IVec2, ivec2};
use mass_gameplay::prelude::*;
use mass_gameplay::{GoalReached, GridMap, NavBudget, NavGrid, Spatial, SpatialHash};
use serde::{Deserialize, Serialize};

/// Cells of 2 m. The wall has a gap in the middle, and one in the last row.
const MAP: &str = "type octile\nheight 7\nwidth 16\nmap
.......@........
.......@........
.......@........
................
.......@........
.......@........
................";
const GAP: IVec2 = ivec2(7, 3);
const CREEP: &str = "
    movement.speed = { between = [2.5, 3] }
    steering = true
    avoidance = true
    spatial = true
    navigation = { method = 'flow_field', goal = [31, 7], within = 1 }
    assorted.Health = 3";
const TOWER: &str = "transform = true\nassorted.Gun = { range = 7, reload = 0.5, wait = 0 }";
const GATE: &str = "
    count = 0
    per_frame = 1
    origin = [3, 7]
    configs.creep = 1
    generators = [{ pathing_grid = { size = [4, 10], spacing = 1 } }]";
const WAVES: u32 = 3;
const WAVE_SIZE: u32 = 12;
/// What the player does: the frame, and the cell that gets a tower.
const ORDERS: [(u64, IVec2); 3] = [(0, ivec2(10, 2)), (60, GAP), (660, ivec2(12, 4))];
const FRAMES: u64 = 1200;

#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
struct Health(u32);

/// In metres and seconds.
#[derive(Fragment, Clone, PartialEq, Serialize, Deserialize)]
struct Gun {
    range: f32,
    reload: f32,
    wait: f32,
}

/// Those in flight are saved too.
#[derive(Signal, Serialize, Deserialize)]
struct Hit(u32);

#[derive(Subsystem, Default, Serialize, Deserialize)]
#[mass(saved)]
struct Score {
    waves: u32,
    killed: u32,
    through: u32,
}

#[processor(before = Spawning)]
fn send_wave(
    spawners: &mut Spawners,
    score: &mut Score,
    time: &Time,
) -> Result<(), mass_gameplay::Error> {
    if score.waves < WAVES && time.elapsed() >= 6.0 * f64::from(score.waves) {
        score.waves += 1;
        spawners.get_mut("gate")?.spawn_more(WAVE_SIZE as usize)?;
    }
    Ok(())
}

#[processor(parallel, after = Spatial)]
fn shoot(gun: &mut Gun, at: &Transform, hash: &SpatialHash, time: &Time, commands: &mut Commands) {
    gun.wait -= time.dt();
    // Only creeps have the trait `spatial`, so whatever the hash finds is a target.
    if gun.wait <= 0.0
        && let Some(creep) = hash.nearest(at.position.truncate(), gun.range, |_| true)
    {
        commands.signal_after(creep.entity, 0.2, Hit(1));
        gun.wait = gun.reload;
    }
}

#[processor(on = Hit)]
fn wound(
    creep: Entity,
    health: &mut Health,
    hits: Received<Hit>,
    score: &mut Score,
    commands: &mut Commands,
) {
    health.0 = health.0.saturating_sub(hits.iter().map(|hit| hit.0).sum());
    if health.0 == 0 {
        score.killed += 1;
        commands.despawn(creep);
    }
}

// A later phase, so that a creep which dies as it arrives is gone, and counts once.
#[processor(on = GoalReached, phase = PostPhysics)]
fn get_through(creep: Entity, score: &mut Score, commands: &mut Commands) {
    score.through += 1;
    commands.despawn(creep);
}

fn build_tower(world: &mut World, cell: IVec2) -> Result<()> {
    let grid = world.subsystem_mut::<NavGrid>().context("the world has no map")?;
    grid.set_walkable(cell, false)?;
    let place = Transform::at(grid.centre(cell).extend(0.0));
    Spawn::of("tower").with(place).one(world)?;
    Ok(())
}

fn new_game() -> Result<Simulation> {
    let content = Catalog::new()
        .fragment::<Health>()
        .fragment::<Gun>()
        .config_toml("creep", CREEP)
        .config_toml("tower", TOWER)
        .spawner_toml("gate", GATE)
        .build()?;
    Ok(Simulation::builder()
        .plugin(content)
        .subsystem(NavGrid::new(&GridMap::read(MAP.as_bytes())?, 2.0)?)
        .subsystem(NavBudget::per_frame(10_000))
        .subsystem(Score::default())
        .add::<send_wave>()
        .add::<shoot>()
        .add::<wound>()
        .add::<get_through>()
        .build()?)
}

fn play_until(sim: &mut Simulation, end: u64) -> Result<()> {
    for frame in sim.world().time().frame()..end {
        for (_, cell) in ORDERS.into_iter().filter(|order| order.0 == frame) {
            build_tower(sim.world_mut(), cell)?;
        }
        sim.tick(1.0 / 30.0)?;
    }
    Ok(())
}

/// The end of a whole game, and of one that was loaded from its middle.
fn play_twice(file: &Path) -> Result<[Simulation; 2]> {
    let (mut whole, mut loaded) = (new_game()?, new_game()?);
    play_until(&mut whole, FRAMES / 2)?;
    whole.save(file)?;
    play_until(&mut whole, FRAMES)?;
    loaded.load(file)?;
    play_until(&mut loaded, FRAMES)?;
    Ok([whole, loaded])
}

fn main() -> Result<()> {
    let [whole, loaded] = play_twice(&tempfile::tempdir()?.path().join("halfway.save"))?;
    let score = whole.world().subsystem::<Score>().context("the world has no score")?;
    println!("{} creeps were killed, and {} got through", score.killed, score.through);
    ensure!(loaded.world().checksum()? == whole.world().checksum()?, "the two games differ");
    println!("the loaded game ended the same");
    Ok(())
}

#[test]
fn every_creep_dies_or_gets_through_and_a_loaded_game_ends_the_same() -> Result<()> {
    let [whole, loaded] = play_twice(&tempfile::tempdir()?.path().join("halfway.save"))?;
    let score = loaded.world().subsystem::<Score>().unwrap();
    assert!(score.killed > 0 && score.through > 0);
    assert_eq!(score.killed + score.through, WAVES * WAVE_SIZE);
    assert_eq!(loaded.world().checksums()?, whole.world().checksums()?);
    Ok(())
}

#[test]
fn a_tower_in_the_gap_sends_walking_creeps_through_the_other() -> Result<()> {
    let mut sim = new_game()?;
    let mut rows = std::collections::BTreeSet::new();
    // The first wave is on its way when the tower is built.
    for frame in 1..=270 {
        play_until(&mut sim, frame)?;
        let grid = sim.world().subsystem::<NavGrid>().unwrap();
        let creeps = sim.world().query::<&Transform>().filtered::<With<Health>>();
        let cells = creeps.iter().map(|at| grid.cell_at(at.position.truncate()));
        rows.extend(cells.filter(|cell| cell.x == GAP.x).map(|cell| cell.y));
    }
    assert_eq!(Vec::from_iter(rows), [6]);
    Ok(())
}
