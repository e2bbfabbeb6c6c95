//! Spawners at run time.

use std::collections::HashSet;

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Grid, SpawnerState};

use crate::cast::*;
use crate::spawning::{Seen, see};

const GRID: &str = "generators = [{ grid = { size = [9, 9], spacing = 1 } }]";

fn teams() -> Catalog {
    (1..=3).fold(catalog(), |catalog, team| {
        let config = format!("walker.speed.between = [1, 2]\nsoldier.team = {team}");
        catalog.config_toml(&format!("t{team}"), &config)
    })
}

/// The spawner `s`, on a grid of 100 points.
fn on_grid(settings: &str) -> Catalog {
    teams().spawner_toml("s", &format!("{settings}\n{GRID}"))
}

fn spawner(sim: &mut Simulation) -> &mut SpawnerState {
    sim.world_mut().subsystem_mut::<Spawners>().unwrap().get_mut("s").unwrap()
}

/// Runs a frame in which nobody moves, and counts each team.
fn step(sim: &mut Simulation) -> [usize; 3] {
    sim.tick(0.0).unwrap();
    [1, 2, 3].map(|team| sim.world().query::<&Team>().iter().filter(|it| it.0 == team).count())
}

/// Everyone's place and speed as bits, sorted.
fn people(sim: &Simulation) -> Vec<[u32; 3]> {
    let query = sim.world().query::<(&Transform, &Speed)>();
    let bits = |(at, speed): (&Transform, &Speed)| {
        [at.position.x, at.position.y, speed.0].map(f32::to_bits)
    };
    let mut people: Vec<_> = query.iter().map(bits).collect();
    people.sort();
    people
}

fn spots(sim: &Simulation) -> usize {
    people(sim).iter().map(|&[x, y, _]| (x, y)).collect::<HashSet<_>>().len()
}

#[test]
fn a_wave_comes_beside_those_that_live_or_were_asked_for() {
    let mut sim = simulation(on_grid("count = 10\nconfigs.t1 = 1"));
    spawner(&mut sim).spawn_more(5).unwrap();
    assert_eq!(step(&mut sim)[0], 15);

    let all = sim.world().query::<&Team>().entities();
    sim.world_mut().despawn_batch(&all[..12]);
    (0..2).for_each(|_| spawner(&mut sim).spawn_more(2).unwrap());
    assert!(spawner(&mut sim).spawn_more(usize::MAX).is_err());
    assert_eq!((step(&mut sim)[0], spawner(&mut sim).count()), (7, 7));

    spawner(&mut sim).despawn();
    spawner(&mut sim).spawn_more(4).unwrap();
    assert_eq!(step(&mut sim)[0], 4);
}

#[test]
fn counts_are_split_by_largest_remainder() {
    for (count, [a, b, c], expected) in [
        (10, [1.0, 1.0, 1.0], [4, 3, 3]),
        (7, [0.5, 0.3, 0.2], [4, 2, 1]),
        (100, [0.1, 0.2, 0.7], [10, 20, 70]),
        (5, [0.0, 1.0, 3.0], [0, 1, 4]),
        (0, [1.0, 1.0, 1.0], [0, 0, 0]),
    ] {
        let settings = format!("count = {count}\nconfigs = {{ t1 = {a}, t2 = {b}, t3 = {c} }}");
        assert_eq!(step(&mut simulation(on_grid(&settings))), expected);
    }
}

#[test]
fn generators_keep_their_proportions_while_the_count_creeps_up() {
    let grid = |y| PointQuery::new(Grid::new(Vec2::splat(9.0), 1.0)).offset(Vec3::Y * y);
    let both = Spawner::new("s", 0).config("t1", 1.0).generator(grid(50.0), 3.0);
    let mut sim = simulation(teams().spawner(both.generator(grid(-50.0), 1.0)));
    for count in 1..=40 {
        spawner(&mut sim).set_count(count).unwrap();
        assert_eq!(step(&mut sim)[0], count);
    }
    let north = sim.world().query::<&Transform>().iter().filter(|it| it.position.y > 0.0).count();
    assert_eq!(north, 30);
}

#[test]
fn one_on_request_waits_and_despawns_only_its_own() {
    let other = format!("count = 3\nconfigs.t1 = 1\n{GRID}");
    let both = on_grid("count = 5\nconfigs.t1 = 1\non_request = true").spawner_toml("z", &other);
    let mut sim = simulation(both);
    let stranger = Spawn::of("t1").one(sim.world_mut()).unwrap();
    spawner(&mut sim).set_count(6).unwrap();
    assert_eq!(step(&mut sim)[0], 4);
    spawner(&mut sim).start();
    assert_eq!(step(&mut sim)[0], 10);
    spawner(&mut sim).despawn();
    assert_eq!(step(&mut sim)[0], 4);
    assert!(sim.world().contains(stranger));
}

#[test]
fn scaling_keeps_the_proportions_and_the_oldest_and_never_stacks() {
    let mut sim = simulation(on_grid("count = 40\nconfigs = { t1 = 3, t2 = 1 }"));
    assert_eq!(step(&mut sim), [30, 10, 0]);
    let first = people(&sim);
    spawner(&mut sim).set_scale(2.5).unwrap();
    assert_eq!((step(&mut sim), spots(&sim)), ([75, 25, 0], 100));
    spawner(&mut sim).set_scale(1.0).unwrap();
    step(&mut sim);
    assert_eq!(people(&sim), first);
    for scale in [-1.0, f32::NAN, f32::INFINITY, 1e9] {
        assert!(spawner(&mut sim).set_scale(scale).is_err());
    }
    assert_eq!(spawner(&mut sim).count(), 40);
}

#[test]
fn the_destroyed_are_replaced_only_on_request() {
    let mut sim = simulation(on_grid("count = 100\nconfigs.t1 = 1"));
    step(&mut sim);
    let victims = sim.world().query::<Entity>().entities();
    sim.world_mut().despawn_batch(&victims[..30]);
    assert_eq!(step(&mut sim)[0], 70);
    let state = sim.world().subsystem::<Spawners>().unwrap().get("s").unwrap();
    assert_eq!(state.entities(sim.world()).count(), 70);
    spawner(&mut sim).start();
    assert_eq!((step(&mut sim)[0], spots(&sim)), (100, 100));
}

#[test]
fn a_spread_spawn_keeps_its_budget_and_ends_as_one_at_once() {
    let settings = "count = 50\nconfigs = { t1 = 3, t2 = 2 }";
    let mut at_once = simulation(on_grid(settings));
    let mut spread = simulation(on_grid(&format!("{settings}\nper_frame = 20")));
    step(&mut at_once);
    for (teams, busy) in [([12, 8, 0], true), ([24, 16, 0], true), ([30, 20, 0], false)] {
        assert_eq!((step(&mut spread), spawner(&mut spread).is_busy()), (teams, busy));
    }
    assert_eq!(people(&spread), people(&at_once));
}

#[test]
fn despawning_cancels_what_still_waits() {
    let mut sim = simulation(on_grid("count = 50\nconfigs.t1 = 1\nper_frame = 20"));
    step(&mut sim);
    spawner(&mut sim).despawn();
    assert_eq!((step(&mut sim)[0], step(&mut sim)[0]), (0, 0));
}

#[test]
fn too_few_points_is_reported_once_and_changes_nothing() {
    let mut sim = simulation(on_grid("count = 60\nconfigs.t1 = 1"));
    step(&mut sim);
    let before = people(&sim);
    spawner(&mut sim).set_count(101).unwrap();
    let error = sim.tick(0.0).unwrap_err().to_string();
    assert!(
        error.contains("`s`") && error.contains("has 40 free points for 41 entities"),
        "{error}"
    );
    step(&mut sim);
    assert_eq!(people(&sim), before);
}

#[test]
fn a_generator_without_points_names_the_origin_and_does_not_advise_stacking() {
    let file = "count = 1\nconfigs.t1 = 1\norigin = [5, 1]\nstack = true
        generators = [{ current_location = true, rules = [{ distance = true, min = 1 }] }]";
    let error = simulation(teams().spawner_toml("s", file)).tick(0.0).unwrap_err().to_string();
    assert!(error.contains("the spawner's `origin`, which is [5, 1, 0]"), "{error}");
    assert!(!error.contains("stack"), "{error}");
}

#[test]
fn spawners_do_not_stack_on_each_other_unless_told_to() {
    let second = |more| format!("count = 50\nconfigs.t2 = 1\n{more}\n{GRID}");
    let first = || on_grid("count = 60\nconfigs.t1 = 1");
    assert!(simulation(first().spawner_toml("z", &second(""))).tick(0.0).is_err());
    let mut sim = simulation(first().spawner_toml("z", &second("stack = true")));
    assert_eq!((step(&mut sim), spots(&sim)), ([60, 50, 0], 100));
}

#[test]
fn a_point_that_is_generated_twice_is_used_once() {
    let places = format!("[{}[0.0001, -0.0], [1, 0], [0, 1], [0, 0, 1]]", "[0, 0], ".repeat(50));
    let file =
        |count| format!("count = {count}\nconfigs.t1 = 1\ngenerators = [{{ places = {places} }}]");
    assert_eq!(step(&mut simulation(teams().spawner_toml("s", &file(4))))[0], 4);
    let error = simulation(teams().spawner_toml("s", &file(5))).tick(0.0).unwrap_err();
    assert!(error.to_string().contains("has 4 free points for 5"), "{error}");
}

#[test]
fn a_point_is_free_again_once_its_entity_walks_off() {
    let door =
        "count = 1\nconfigs.t1 = 1\norigin = [5, 0]\ngenerators = [{ current_location = true }]";
    let mut sim = simulation(teams().spawner_toml("s", door));
    sim.tick(1.0).unwrap();
    spawner(&mut sim).set_count(2).unwrap();
    assert_eq!(step(&mut sim)[0], 2);
    assert!(sim.world().query::<&Transform>().iter().any(|it| it.position == Vec3::X * 5.0));
}

#[test]
fn observers_see_the_places_and_the_draws() {
    let content = on_grid("count = 30\nconfigs.t1 = 1").build().unwrap();
    let builder = Simulation::builder().plugin(content).subsystem(Seen::default());
    let mut sim = builder.add::<see>().build().unwrap();
    step(&mut sim);
    let (world, seen) = (sim.world(), &sim.world().subsystem::<Seen>().unwrap().0);
    assert_eq!(seen.len(), 30);
    for (entity, transform, speed) in seen {
        assert_eq!((world.get(*entity), world.get(*entity)), (Some(transform), Some(speed)));
    }
}

#[test]
fn the_seed_and_not_the_thread_count_decides_the_bits() {
    let checksum = |seed: u64, threads| {
        let field = Spawner::new("s", 30_000).config("t1", 1.0).config("t2", 2.0).seed(seed);
        let field = field.generator(Grid::new(Vec2::splat(200.0), 1.0), 1.0);
        let content = teams().spawner(field.per_frame(12_000)).build().unwrap();
        let mut sim = Simulation::builder().plugin(content).threads(threads).build().unwrap();
        (0..4).for_each(|_| sim.tick(0.1).unwrap());
        (sim.world().checksum().unwrap(), people(&sim))
    };
    let one = checksum(1, 1);
    assert!(one == checksum(1, 2) && one == checksum(1, 8));
    assert!(one.1 != checksum(2, 1).1);
}

#[test]
fn a_loaded_or_restored_spawner_goes_on_as_if_never_saved() {
    let fresh = || simulation(on_grid("count = 50\nconfigs = { t1 = 1, t2 = 1 }\nper_frame = 20"));
    let finish = |sim: &mut Simulation| {
        (0..3).for_each(|_| sim.tick(0.1).unwrap());
        spawner(sim).set_count(60).unwrap();
        assert_eq!(step(sim), [30, 30, 0]);
        Spawn::of("t3").one(sim.world_mut()).unwrap();
        sim.world().checksum().unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let (file, mut sim, mut loaded) = (folder.path().join("half"), fresh(), fresh());
    sim.tick(0.1).unwrap();
    sim.save(&file).unwrap();
    let checkpoint = sim.checkpoint().unwrap();
    let unbroken = finish(&mut sim);

    loaded.load(&file).unwrap();
    assert_eq!(finish(&mut loaded), unbroken);
    sim.restore(&checkpoint).unwrap();
    assert_eq!(finish(&mut sim), unbroken);
}

/// Its declaration does not bound `T`, so no world can tell that it has a default.
#[derive(Fragment, Default)]
struct Slot<T: Send + Sync + 'static>(T);

#[derive(serde::Deserialize)]
struct Slotted {}

impl EntityTrait for Slotted {
    const NAME: &str = "slotted";

    fn build(&self, template: &mut TemplateBuilder) {
        template.ensure::<Transform>().ensure::<Slot<u8>>();
    }
}

#[test]
fn a_config_that_the_world_refuses_stops_the_whole_request() {
    let catalog = on_grid("count = 10\nconfigs = { t1 = 1, t1b = 1, t2 = 1 }");
    let mut sim =
        simulation(catalog.entity_trait::<Slotted>().config_toml("t1b", "slotted = true"));
    let error = sim.tick(0.0).unwrap_err().to_string();
    assert!(error.contains("`s`") && error.contains("Slot<u8>"), "{error}");
    assert_eq!(step(&mut sim), [0, 0, 0]);
}

#[test]
fn an_origin_that_makes_no_sense_is_named_as_the_cause() {
    let lost = Transform::at(Vec3::NAN);
    for origin in [lost, Transform { forward: Vec2::ZERO, ..Transform::default() }] {
        let mut sim = simulation(on_grid("count = 10\nconfigs.t1 = 1\nstack = true"));
        spawner(&mut sim).set_origin(origin);
        let error = sim.tick(0.0).unwrap_err().to_string();
        assert!(error.contains("the origin"), "{error}");
        assert!(sim.world().is_empty());
    }
}

#[test]
fn a_count_past_the_limit_in_an_edited_snapshot_is_refused() {
    let mut sim = simulation(on_grid("count = 17\nconfigs.t1 = 1"));
    let json = String::from_utf8(sim.to_bytes(mass::SnapshotFormat::Json).unwrap()).unwrap();
    sim.load_bytes(json.replace("\"count\":17", "\"count\":10000001").as_bytes()).unwrap();
    let error = sim.tick(0.0).unwrap_err().to_string();
    assert!(error.contains("from 0 to 10000000"), "{error}");
}

#[test]
fn a_spawner_that_is_gone_since_the_save_can_still_despawn() {
    let mut before = simulation(on_grid("count = 10\nconfigs.t1 = 1\nper_frame = 4"));
    step(&mut before);
    let other = format!("count = 3\nconfigs.t2 = 1\n{GRID}");
    let mut sim = simulation(teams().spawner_toml("z", &other));
    sim.load_bytes(&before.to_bytes(mass::SnapshotFormat::Binary).unwrap()).unwrap();
    assert_eq!((step(&mut sim), spawner(&mut sim).is_busy()), ([4, 3, 0], false));
    spawner(&mut sim).start();
    assert!(sim.tick(0.0).unwrap_err().to_string().contains("unknown spawner `s`"));
    spawner(&mut sim).despawn();
    assert_eq!(step(&mut sim), [0, 3, 0]);
}

#[test]
fn a_config_that_is_gone_since_the_save_is_traced_to_the_snapshot() {
    let old = on_grid("count = 10\nconfigs.old = 1\nper_frame = 4");
    let mut before = simulation(old.config_toml("old", "parent = 't1'"));
    step(&mut before);
    let mut sim = simulation(on_grid("count = 10\nconfigs.t2 = 1"));
    sim.load_bytes(&before.to_bytes(mass::SnapshotFormat::Binary).unwrap()).unwrap();
    let error = sim.tick(0.0).unwrap_err().to_string();
    assert!(error.contains("the loaded snapshot") && error.contains("`old`"), "{error}");
    assert!(spawner(&mut sim).is_busy());
    spawner(&mut sim).start();
    assert_eq!(step(&mut sim), [0, 10, 0]);
}
