//! The world grid, and when an entity's cache of it is refreshed.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::glam::{ivec2, vec2};
use mass_gameplay::prelude::*;
use mass_gameplay::{CellContents, GridCache, GridCacheTrait, WorldGrid};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Scent(u32);

impl CellContents for Scent {
    const NAME: &str = "scent";
}

fn simulation(config: &str, threads: usize) -> Simulation {
    let catalog = Catalog::new().entity_trait::<GridCacheTrait<Scent>>().config_toml("dog", config);
    Simulation::builder().plugin(catalog.build().unwrap()).threads(threads).build().unwrap()
}

fn grid(sim: &mut Simulation) -> &mut WorldGrid<Scent> {
    sim.world_mut().subsystem_mut().unwrap()
}

/// Puts the dog there for a frame, and gives what it smells and how often its cache was refreshed.
fn sniff(sim: &mut Simulation, dog: Entity, x: f32) -> (u32, u64) {
    sim.world_mut().get_mut::<Transform>(dog).unwrap().position.x = x;
    sim.tick(0.1).unwrap();
    let cache = sim.world().get::<GridCache<Scent>>(dog).unwrap();
    (cache.here().0, cache.refreshes())
}

fn dog_on_a_trail(config: &str) -> (Simulation, Entity) {
    let mut sim = simulation(config, 1);
    (-3..4).for_each(|x| grid(&mut sim).set(ivec2(x, 0), Scent((10 + x) as u32)));
    let dog = Spawn::of("dog").one(sim.world_mut()).unwrap();
    (sim, dog)
}

#[test]
fn cells_are_two_metres_by_default_and_empty_ones_are_not_stored() {
    let mut grid = WorldGrid::<Scent>::default();
    assert_eq!(grid.cell_at(vec2(-0.1, 3.9)), ivec2(-1, 1));
    grid.update(ivec2(5, -7), |scent| scent.0 += 2);
    grid.set(ivec2(1, 1), Scent(1));
    grid.set(ivec2(1, 1), Scent(0));
    assert_eq!(grid.iter().collect::<Vec<_>>(), [(ivec2(5, -7), &Scent(2))]);
    assert!([0.0, -1.0, f32::NAN].iter().all(|&side| WorldGrid::<Scent>::new(side).is_err()));
}

#[test]
fn a_cache_is_refreshed_only_when_the_entity_leaves_its_nine_cells() {
    let (mut sim, dog) = dog_on_a_trail("scent = true");
    let walk = [0.5, 3.9, -2.0, 4.0, 2.0].map(|x| sniff(&mut sim, dog, x));
    assert_eq!(walk, [(10, 1), (11, 1), (9, 1), (12, 2), (11, 2)]);
}

#[test]
fn a_centred_cache_is_refreshed_when_the_entity_leaves_the_middle_cell() {
    let (mut sim, dog) = dog_on_a_trail("scent.centred = true");
    assert_eq!([0.5, 1.9, 2.0].map(|x| sniff(&mut sim, dog, x)), [(10, 1), (10, 1), (11, 2)]);
}

#[test]
fn a_cache_is_refreshed_only_when_one_of_its_own_cells_changes() {
    let (mut sim, dog) = dog_on_a_trail("scent = true");
    sniff(&mut sim, dog, 0.5);
    grid(&mut sim).set(ivec2(2, 0), Scent(99));
    grid(&mut sim).set(ivec2(0, 0), Scent(10));
    assert_eq!(sniff(&mut sim, dog, 0.5), (10, 1));
    grid(&mut sim).set(ivec2(-1, 1), Scent(5));
    assert_eq!(sniff(&mut sim, dog, 0.5), (10, 2));
    let cache = sim.world().get::<GridCache<Scent>>(dog).unwrap();
    assert_eq!([cache.get(ivec2(-1, 1)), cache.get(ivec2(2, 0))], [Some(&Scent(5)), None]);
    grid(&mut sim).clear();
    assert_eq!(sniff(&mut sim, dog, 0.5), (0, 3));
}

#[test]
fn the_hosts_own_grid_is_kept_and_can_be_replaced() {
    let grid = |scent| {
        let mut grid = WorldGrid::new(10.0).unwrap();
        grid.set(ivec2(0, 0), Scent(scent));
        grid
    };
    let config = EntityConfig::new("dog").with(GridCacheTrait::<Scent>::centred());
    let content = Catalog::new().config(config).build().unwrap();
    let mut sim = Simulation::builder().subsystem(grid(1)).plugin(content).build().unwrap();
    let dog = Spawn::of("dog").one(sim.world_mut()).unwrap();
    assert_eq!(sniff(&mut sim, dog, 9.0), (1, 1));
    sim.world_mut().insert_subsystem(grid(2));
    assert_eq!(sniff(&mut sim, dog, 9.0), (2, 2));
}

#[test]
fn caches_match_the_grid_on_any_thread_count_and_after_loading() {
    let run = |threads, format: Option<SnapshotFormat>| {
        let (mut sim, mut random) = (simulation("scent = true", threads), Random::new(3));
        let dogs = Spawn::of("dog").many(sim.world_mut(), 300).unwrap();
        for frame in 0..20 {
            for &dog in &dogs {
                let step = Vec3::new(random.range(-2.0..2.0), random.range(-2.0..2.0), 0.0);
                sim.world_mut().get_mut::<Transform>(dog).unwrap().position += step;
            }
            let cell = ivec2(random.below(5) as i32, random.below(5) as i32) - 2;
            grid(&mut sim).set(cell, Scent(random.u32()));
            if let Some(format) = format.filter(|_| frame == 10) {
                let bytes = sim.to_bytes(format).unwrap();
                sim = simulation("scent = true", threads);
                sim.load_bytes(&bytes).unwrap();
            }
            sim.tick(0.1).unwrap();
            let grid = sim.world().subsystem::<WorldGrid<Scent>>().unwrap();
            for (at, cache) in sim.world().query::<(&Transform, &GridCache<Scent>)>().iter() {
                assert_eq!(cache.here(), grid.get(grid.cell_at(at.position.truncate())));
                assert!(cache.iter().all(|(cell, copy)| copy == grid.get(cell)));
            }
        }
        sim.world().checksums().unwrap()
    };
    assert_eq!(run(2, Some(SnapshotFormat::Json)), run(1, None));
    assert_eq!(run(8, Some(SnapshotFormat::Binary)), run(1, None));
}

#[test]
fn caches_follow_a_grid_that_is_put_back_from_a_copy_or_swapped_in() {
    let (mut sim, dog) = dog_on_a_trail("scent = true");
    assert_eq!(sniff(&mut sim, dog, 1.0).0, 10);
    let copy = grid(&mut sim).clone();
    grid(&mut sim).set(ivec2(0, 0), Scent(1));
    assert_eq!(sniff(&mut sim, dog, 1.0).0, 1);
    let mut other = std::mem::replace(grid(&mut sim), copy);
    for scent in [10, 1, 10] {
        assert_eq!(sniff(&mut sim, dog, 1.0).0, scent);
        std::mem::swap(grid(&mut sim), &mut other);
    }
}
