//! Which level an entity gets: distances, frustums, counts, filters and kinds.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Frustum, High, Level, LevelOfDetail, Lod, LodKind, LodPreset, LodTrait, Low, MaxCounts, Medium,
    Off, ReplicationLod, Viewer, Viewers, VisualLod,
};

use crate::cast::{Armed, catalog, faults};

fn simulation(config: &str) -> Simulation {
    let content = catalog().config_toml("it", config).build().unwrap();
    Simulation::builder().threads(1).plugin(content).build().unwrap()
}

fn at(x: f32) -> Vec3 {
    Vec3::new(x, 0.0, 0.0)
}

/// At the origin, looking along x.
fn camera() -> Viewer {
    Viewer::at(Vec3::ZERO).seeing(Frustum::new(Vec3::X, 90.0, 60.0).unwrap())
}

fn look(sim: &mut Simulation, id: u32, viewer: Viewer) {
    sim.world_mut().subsystem_mut::<Viewers>().unwrap().set(id, viewer).unwrap();
}

fn spawn(sim: &mut Simulation, xs: impl IntoIterator<Item = f32>) -> Vec<Entity> {
    let places: Vec<_> = xs.into_iter().map(|x| Transform::at(at(x))).collect();
    Spawn::of("it").at(sim.world_mut(), &places).unwrap()
}

/// The level by the tags, of which there must be one, and which must agree with the fragment.
fn level<K: LodKind>(sim: &Simulation, entity: Entity) -> Level {
    let it = sim.world().entity(entity).unwrap();
    let level = it.get::<Lod<K>>().unwrap().level();
    let tags = [it.has::<High<K>>(), it.has::<Medium<K>>(), it.has::<Low<K>>(), it.has::<Off<K>>()];
    assert_eq!(tags, Level::ALL.map(|it| it == level));
    level
}

/// A letter for each entity's visual level.
fn levels(sim: &Simulation, entities: &[Entity]) -> String {
    entities.iter().map(|&it| ['H', 'M', 'L', 'O'][level::<VisualLod>(sim, it) as usize]).collect()
}

/// The letter of the level at each place, with a second to notice.
fn walk(sim: &mut Simulation, places: impl IntoIterator<Item = Vec3>) -> String {
    let entity = Spawn::of("it").one(sim.world_mut()).unwrap();
    let step = |place| {
        sim.world_mut().get_mut::<Transform>(entity).unwrap().position = place;
        sim.tick(1.0).unwrap();
        levels(sim, &[entity])
    };
    places.into_iter().map(step).collect()
}

#[test]
fn the_distance_preset_begins_its_levels_at_10_25_and_100_metres_seen_or_not() {
    let mut sim = simulation("visual_lod = true");
    look(&mut sim, 0, camera());
    let xs = [0.0, 9.9, 10.0, 24.9, 25.0, 99.9, 100.0];
    let (ahead, behind) = (spawn(&mut sim, xs), spawn(&mut sim, xs.map(|x| -x)));
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &ahead), "HHMMLLO");
    assert_eq!(levels(&sim, &behind), "HHMMLLO");
}

#[test]
fn the_crowd_preset_reaches_further_for_what_is_seen() {
    let mut sim = simulation("visual_lod.preset = 'crowd'");
    look(&mut sim, 0, camera());
    let xs = [4.9, 5.0, 9.9, 10.0, 49.9, 50.0, 99.9, 100.0];
    let (ahead, behind) = (spawn(&mut sim, xs), spawn(&mut sim, xs.map(|x| -x)));
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &ahead), "HHHMMLLO");
    assert_eq!(levels(&sim, &behind), "HMMLLOOO");
}

#[test]
fn a_level_is_kept_until_its_border_is_passed_by_the_hysteresis() {
    let mut sim = simulation("visual_lod = true");
    look(&mut sim, 0, camera());
    let xs = [10.1, 9.9, 10.1, 10.9, 11.1, 10.1, 99.0, 109.0, 111.0, 101.0];
    assert_eq!(walk(&mut sim, xs.map(at)), "MHHHMMLLOO");

    let mut sim = simulation("visual_lod.preset = 'crowd'");
    look(&mut sim, 0, camera());
    assert_eq!(walk(&mut sim, [9.0, 11.9, 12.1].map(at)), "HHM");
}

#[test]
fn the_margin_widens_the_frustum_and_its_hysteresis_holds_what_was_seen() {
    let config = "visual_lod = { preset = 'crowd', frustum_margin = 2, frustum_hysteresis = 3 }";
    let mut sim = simulation(config);
    look(&mut sim, 0, camera());
    // At 30 m, what is seen is Medium and what is not is Low.
    let outside = |metres: f32| Vec3::new(30.0 - metres, 30.0 + metres, 0.0) / 2f32.sqrt();
    assert_eq!(walk(&mut sim, [2.1, 1.9, 2.1, 4.9, 5.1, 2.1].map(outside)), "LMMMLL");
}

#[test]
fn a_frustum_has_a_top_and_a_bottom_and_may_look_straight_down() {
    assert!(camera().sees(Vec3::new(10.0, 0.0, 5.7), 0.0));
    assert!(!camera().sees(Vec3::new(10.0, 0.0, 5.9), 0.0));
    assert!(!camera().sees(Vec3::new(10.0, 0.0, -5.9), 0.0));
    let above = Viewer::at(Vec3::Z * 10.0).seeing(Frustum::new(-Vec3::Z, 90.0, 60.0).unwrap());
    assert!(above.sees(Vec3::new(-9.9, 5.7, 0.0), 0.0));
    assert!(!above.sees(Vec3::new(0.0, 5.9, 0.0), 0.0));
}

#[test]
fn each_entity_gets_the_best_level_that_any_one_viewer_gives_it() {
    let mut sim = simulation("visual_lod.preset = 'crowd'");
    look(&mut sim, 0, camera());
    look(&mut sim, 7, Viewer::at(at(-100.0)));
    // The second is 20 m behind the camera, and seen only from 80 m away.
    let all = spawn(&mut sim, [5.0, -20.0, -95.0, 300.0]);
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "HLHO");
    let lod = sim.world().get::<Lod<VisualLod>>(all[1]).unwrap();
    assert_eq!((lod.distance(), lod.is_seen()), (20.0, true));

    sim.world_mut().subsystem_mut::<Viewers>().unwrap().remove(0);
    sim.tick(0.01).unwrap();
    // The first is 105 m from the other viewer, which is within the hysteresis.
    assert_eq!(levels(&sim, &all), "LLHO");
    sim.world_mut().subsystem_mut::<Viewers>().unwrap().remove(7);
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "OOOO");
}

#[test]
fn full_levels_take_the_nearest_and_pass_the_rest_down() {
    let mut sim = simulation("visual_lod.max_counts = { high = 2, medium = 1, low = 2 }");
    look(&mut sim, 0, camera());
    let all = spawn(&mut sim, [6.0, 1.0, 5.0, 2.0, 4.0, 3.0, 12.0]);
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "OHLHLMO");
}

#[test]
fn no_count_is_exceeded_in_a_moving_crowd_not_by_hysteresis_nor_by_ties() {
    let mut sim = simulation("visual_lod.preset = 'crowd'\nwalker.speed = { between = [0, 9] }");
    let place = |n: i16| Vec3::new(f32::from(n % 40), f32::from(n / 40 % 40), 0.0) - at(20.0);
    let places: Vec<_> = (0..3200).map(|n| Transform::at(place(n))).collect();
    Spawn::of("it").at(sim.world_mut(), &places).unwrap();
    for frame in 0..30u8 {
        look(&mut sim, 0, Viewer::at(Vec3::new(0.0, f32::from(frame), 0.0)));
        sim.tick(0.05).unwrap();
        let all = || sim.world().query::<Entity>();
        assert_eq!(all().filtered::<With<High<VisualLod>>>().count(), 10);
        assert_eq!(all().filtered::<With<Medium<VisualLod>>>().count(), 20);
        assert_eq!(all().filtered::<With<Low<VisualLod>>>().count(), 500);
    }
}

#[test]
fn configs_share_their_counts_only_if_their_settings_are_equal() {
    let content = Catalog::new()
        .config_toml("a", "visual_lod.max_counts.high = 1")
        .config_toml("b", "parent = 'a'")
        .config_toml("c", "parent = 'a'\nvisual_lod.hysteresis = 0.5");
    let mut sim = Simulation::builder().plugin(content.build().unwrap()).build().unwrap();
    look(&mut sim, 0, camera());
    let all = ["a", "b", "c"].map(|name| Spawn::of(name).one(sim.world_mut()).unwrap());
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "HMH");
}

#[test]
fn only_entities_with_the_filter_tag_take_part() {
    let mut sim = simulation("visual_lod = { filter = 'Armed', max_counts.high = 1 }");
    look(&mut sim, 0, camera());
    let all = spawn(&mut sim, [1.0, 2.0]);
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "OO");
    sim.world_mut().insert(all[1], Armed).unwrap();
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "OH");
    sim.world_mut().remove::<Armed>(all[1]).unwrap();
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &all), "OO");
}

#[test]
fn an_off_entity_waits_for_its_interval_unless_it_is_new_or_the_viewer_jumps() {
    let mut sim = simulation("visual_lod.off_interval = 10");
    look(&mut sim, 0, camera());
    let far = spawn(&mut sim, [101.0, 500.0, 1000.0]);
    sim.tick(0.01).unwrap();
    look(&mut sim, 0, Viewer::at(at(2.0)).seeing(camera().frustum.unwrap()));
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &far), "OOO");
    sim.tick(10.0).unwrap();
    assert_eq!(levels(&sim, &far), "LOO");

    let new = spawn(&mut sim, [3.0]);
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &new), "H");
    look(&mut sim, 0, Viewer::at(at(499.0)).seeing(camera().frustum.unwrap()));
    sim.tick(0.01).unwrap();
    assert_eq!(levels(&sim, &far), "OHO");
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Sound;

impl LodKind for Sound {
    const NAME: &str = "sound_lod";
}

#[derive(Subsystem, Default)]
struct Heard(u32);

#[processor(manual, after_flush = LevelOfDetail)]
fn hear(_: Entity, heard: &mut Heard, _: With<High<Sound>>) {
    heard.0 += 1;
}

#[test]
fn kinds_are_independent_and_a_user_can_add_one() {
    let max_counts = MaxCounts::default().high(0);
    let config = EntityConfig::new("it")
        .with(LodTrait::<Sound>::default().distances([0.0, 40.0, 50.0, 60.0]))
        .with(LodTrait::<VisualLod>::default().preset(LodPreset::Crowd))
        .with(LodTrait::<ReplicationLod>::default().max_counts(max_counts));
    let builder = Simulation::builder().plugin(Catalog::new().config(config).build().unwrap());
    let mut sim = builder.add::<hear>().subsystem(Heard::default()).build().unwrap();
    look(&mut sim, 0, camera());
    let it = spawn(&mut sim, [30.0])[0];
    sim.tick(0.01).unwrap();
    assert_eq!(level::<Sound>(&sim, it), Level::High);
    assert_eq!(level::<VisualLod>(&sim, it), Level::Medium);
    assert_eq!(level::<ReplicationLod>(&sim, it), Level::Low);
    assert_eq!(sim.world().subsystem::<Heard>().unwrap().0, 1);
}

#[test]
fn a_position_that_is_not_a_number_is_off() {
    let mut sim = simulation("visual_lod.preset = 'crowd'");
    look(&mut sim, 0, camera());
    assert_eq!(walk(&mut sim, [1.0, f32::NAN, f32::INFINITY, 1.0].map(at)), "HOOH");
}

#[test]
fn a_viewer_or_a_frustum_that_makes_no_sense_is_refused() {
    let mut viewers = Viewers::default();
    let error = viewers.set(3, Viewer::at(at(f32::NAN))).unwrap_err();
    assert_eq!(error.to_string(), "viewer 3 must have a finite position, not [NaN, 0, 0]");
    assert_eq!(viewers, Viewers::default());
    let error = Frustum::new(Vec3::X, 200.0, 60.0).unwrap_err();
    assert!(error.to_string().ends_with("at most 180 degrees, not 200"));
    assert!(Frustum::new(Vec3::ZERO, 90.0, 60.0).is_err());
    assert!(Frustum::with_up(Vec3::X, Vec3::X, 90.0, 60.0).is_err());
}

#[test]
fn faulty_settings_are_reported_at_their_lines() {
    let config = "[visual_lod]
        distances = [0, 30, 20, 100]
        hysteresis = -1
        filter = 'Amred'
        max_counts.hihg = 3
        [tick_rates]
        intervals = [0, 0, 0, 61]";
    let found = faults(catalog().config_toml("it", config)).join("\n");
    for expected in [
        ":2: `visual_lod.distances`: must start at 0 and never fall, not [0.0, 30.0, 20.0, 100.0]",
        ":3: `visual_lod.hysteresis`: must be zero or more, not -1",
        ":4: `visual_lod.filter`: unknown registered tag `Amred`; did you mean `Armed`?",
        ":5: `visual_lod.max_counts`: unknown field `hihg`; did you mean `high`?",
        ":7: `tick_rates.intervals`: must be from 0 to 60 seconds",
        "add the trait `simulation_lod`",
    ] {
        assert!(found.contains(expected), "{expected} is not in {found}");
    }
}

#[test]
fn a_run_is_the_same_on_any_thread_count_and_across_a_snapshot() {
    let build = |threads| {
        let config = "visual_lod.preset = 'crowd'\nsimulation_lod = true\nreplication_lod = true
            walker.speed = { between = [0, 20] }
            representation.meshes = [{ name = 'body' }]
            animation.clips = [{ name = 'idle', length = 2, from_speed = 0 }]";
        let content = catalog().config_toml("it", config).build().unwrap();
        Simulation::builder().threads(threads).plugin(content).build().unwrap()
    };
    let run = |sim: &mut Simulation, frames: std::ops::Range<u8>| {
        for frame in frames {
            look(sim, 0, Viewer::at(at(f32::from(frame))).seeing(camera().frustum.unwrap()));
            spawn(sim, [f32::from(frame) * 9.0]);
            sim.tick(0.07).unwrap();
        }
        sim.world().checksum().unwrap()
    };
    let [mut one, mut three] = [1, 3].map(build);
    for sim in [&mut one, &mut three] {
        spawn(sim, (-3000..3000i16).map(|n| f32::from(n) / 8.0));
    }
    assert_eq!(run(&mut one, 0..5), run(&mut three, 0..5));
    let saved = [SnapshotFormat::Binary, SnapshotFormat::Json].map(|it| one.to_bytes(it).unwrap());
    let end = run(&mut one, 5..15);
    assert_eq!(run(&mut three, 5..15), end);
    for bytes in saved {
        let mut loaded = build(2);
        loaded.load_bytes(&bytes).unwrap();
        assert_eq!(run(&mut loaded, 5..15), end);
    }
}

#[test]
fn no_order_among_the_built_in_processors_is_left_to_chance() {
    let sim = simulation(
        "visual_lod = true\nsimulation_lod = true\nreplication_lod = true\nrepresentation = true
        animation.clips = [{ name = 'idle', length = 2, from_speed = 0 }]
        sync_transform.direction = 'both'\nsync_animation.direction = 'to_actor'",
    );
    let unstated: Vec<_> = sim.graph().ambiguities().map(|it| (it.first(), it.then())).collect();
    assert_eq!(unstated, []);
}

#[test]
fn levels_follow_a_viewer_who_moves_while_time_stands_still() {
    let mut sim = simulation("visual_lod = true");
    let far = spawn(&mut sim, [200.0]);
    for step in 0..40u8 {
        look(&mut sim, 0, Viewer::at(at(5.0 * f32::from(step))));
        sim.tick(0.0).unwrap();
    }
    assert_eq!(levels(&sim, &far), "H");
}

#[test]
fn a_filter_tag_that_toggles_counts_for_each_entity_of_a_chunk() {
    #[derive(Tag)]
    #[mass(toggle)]
    struct Spotted;
    let config = "visual_lod.filter = 'Spotted'\nsimulation_lod.filter = 'Spotted'";
    let mut sim = crate::cast::simulation(catalog().tag::<Spotted>().config_toml("it", config));
    look(&mut sim, 0, camera());
    let all = spawn(&mut sim, [1.0, 2.0, 3.0]);
    for (tagged, expected) in [(1, "OHO"), (2, "OOH")] {
        sim.world_mut().remove_batch::<Spotted>(&all).unwrap();
        sim.world_mut().insert(all[tagged], Spotted).unwrap();
        sim.tick(2.0).unwrap();
        assert_eq!(levels(&sim, &all), expected);
        let simulated = all.iter().map(|&it| level::<mass_gameplay::SimulationLod>(&sim, it));
        assert!(simulated.eq(all.iter().map(|&it| level::<VisualLod>(&sim, it))));
    }
}
