//! Players with different cameras have the same simulation.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Actors, Frustum, High, Instances, Level, Lod, SimulationLod, Viewer, Viewers, VisualLod,
};

use crate::stage::Stage;

const SOLDIER: &str = "
    movement = true
    steering = true
    avoidance = true
    look_at = true
    visual_lod.preset = 'crowd'
    representation = { high_detail = 'fine', meshes = [{ name = 'body' }] }
    animation.clips = [{ name = 'idle', length = 3, from_speed = 0 }]";

/// What it does depends on the order of the rows.
#[processor(manual)]
fn fight(mut all: Query<(Entity, &mut Transform)>, time: &Time, commands: &mut Commands) {
    let mut last = Vec3::ZERO;
    for (nth, (entity, at)) in (time.frame()..).zip(all.iter_mut()) {
        at.position += (std::mem::replace(&mut last, at.position) - at.position) * 0.01;
        if nth % 500 == 0 {
            commands.despawn(entity);
        }
    }
}

fn viewers(sim: &mut Simulation) -> &mut Viewers {
    sim.world_mut().subsystem_mut().unwrap()
}

fn camera(frame: u32, place: Vec3) -> Viewer {
    let sight = Frustum::new(Vec3::X, 90.0, 60.0).unwrap();
    Viewer::at(place + Vec3::X * (frame % 20) as f32).seeing(sight)
}

#[test]
fn a_battle_has_the_same_bits_with_any_camera_or_none() {
    let play = |place: Option<Vec3>, actors: bool| {
        let content = Catalog::new().config_toml("soldier", SOLDIER).build().unwrap();
        let builder = Simulation::builder().lockstep(true).plugin(content).add::<fight>();
        let builder =
            if actors { builder.subsystem(Actors::new(Stage::default())) } else { builder };
        let mut sim = builder.build().unwrap();
        let places = (0..1500)
            .map(|it| Transform::at(Vec3::new((it % 50) as f32, (it / 50) as f32, 0.0) * 6.0));
        Spawn::of("soldier").at(sim.world_mut(), &Vec::from_iter(places)).unwrap();
        let mut sums = Vec::new();
        for frame in 0..40 {
            place.inspect(|&it| viewers(&mut sim).set(0, camera(frame, it)).unwrap());
            sim.tick(0.1).unwrap();
            sums.push(sim.world().checksums_with_signals().unwrap());
        }
        let drawn = sim.world().subsystem::<Instances>().unwrap().of("body").entities().to_vec();
        ((sums, sim.world().query::<Entity>().entities()), drawn)
    };
    let (blind, nothing) = play(None, false);
    let (west, some) = play(Some(Vec3::new(0.0, 50.0, 0.0)), true);
    let (east, others) = play(Some(Vec3::new(150.0, 100.0, 0.0)), false);
    assert!(nothing.is_empty() && !some.is_empty() && !others.is_empty() && some != others);
    assert!(blind == west && blind == east);
}

#[test]
fn a_camera_for_show_leaves_a_game_with_every_system_alone() {
    let play = |place: Option<Vec3>| {
        let mut sim = crate::game::builder().lockstep(true).build().unwrap();
        viewers(&mut sim).set(0, Viewer::at(Vec3::new(190.0, 200.0, 0.0))).unwrap();
        let mut sums = Vec::new();
        for frame in 0..100 {
            place.inspect(|&it| {
                viewers(&mut sim).set_for::<VisualLod>(1, camera(frame, it)).unwrap()
            });
            sim.tick(0.1).unwrap();
            sums.push(sim.world().checksums_with_signals().unwrap());
        }
        let levels = sim.world().query::<&Lod<VisualLod>>();
        (sums, Vec::from_iter(levels.iter().map(Lod::level)))
    };
    let ((one, levels), (other, near)) = (play(None), play(Some(Vec3::new(188.0, 210.0, 0.0))));
    assert_ne!(levels, near);
    assert_eq!(one, other);
}

#[test]
fn a_viewer_can_be_limited_to_some_kinds() {
    let content = Catalog::new().config_toml("it", "visual_lod = true\nsimulation_lod = true");
    let mut sim = Simulation::builder().plugin(content.build().unwrap()).build().unwrap();
    let entity = Spawn::of("it").one(sim.world_mut()).unwrap();
    let mut after = |change: fn(&mut Viewers, Viewer)| {
        change(viewers(&mut sim), Viewer::at(Vec3::ZERO));
        sim.tick(0.01).unwrap();
        let it = sim.world().entity(entity).unwrap();
        (
            it.get::<Lod<VisualLod>>().unwrap().level(),
            it.get::<Lod<SimulationLod>>().unwrap().level(),
        )
    };
    assert_eq!(
        after(|all, it| all.set_for::<VisualLod>(0, it).unwrap()),
        (Level::High, Level::Off)
    );
    assert_eq!(after(|all, it| all.set(0, it).unwrap()), (Level::High, Level::Off));
    assert_eq!(
        after(|all, it| all.set_for::<SimulationLod>(0, it).unwrap()),
        (Level::High, Level::High)
    );
    assert_eq!(after(|all, _| _ = all.remove(0)), (Level::Off, Level::Off));
    assert_eq!(after(|all, it| all.set(0, it).unwrap()), (Level::High, Level::High));
}

#[test]
fn a_processor_that_simulates_only_what_is_seen_fails_a_lockstep_build() {
    #[processor(manual)]
    fn drift(at: &mut Transform, _: With<High<VisualLod>>) {
        at.position.x += 1.0;
    }
    Simulation::builder().add::<drift>().build().unwrap();
    let error =
        Simulation::builder().add::<drift>().lockstep(true).build().unwrap_err().to_string();
    assert!(["`drift`", "`High", "`Transform`"].iter().all(|it| error.contains(it)), "{error}");
}
