//! Clips: chosen by speed or by request, and the same on actors and instances.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Animation, AnimationTrait, Instances, Velocity};

use crate::cast::faults;
use crate::stage::*;

const CLIPS: &str = "animation.clips = [
    { name = 'idle', length = 4, from_speed = 0 },
    { name = 'run', length = 0.5, from_speed = 3 },
    { name = 'walk', length = 1, from_speed = 0.5, made_for_speed = 2 },
    { name = 'wave', length = 0.25 },
]";

/// The clip and its time after a frame of 0.1 s at that speed.
fn step(sim: &mut Simulation, entity: Entity, speed: f32) -> (String, f32) {
    sim.world_mut().insert(entity, Velocity(Vec2::Y * speed)).unwrap();
    sim.tick(0.1).unwrap();
    let animation = sim.world().get::<Animation>(entity).unwrap();
    let clips = &sim.world().get::<AnimationTrait>(entity).unwrap().clips;
    (clips[animation.clip().index()].name.clone(), animation.time())
}

fn close(a: f32, b: f32) -> bool {
    (a - b).abs() < 1e-4
}

#[test]
fn the_speed_picks_the_loop_without_flicker() {
    let (mut sim, _) = staged(CLIPS);
    let it = spawn(&mut sim, 1.0);
    let clips = [0.0, 0.49, 0.5, 0.46, 3.0, 2.8, 2.6, 0.4].map(|speed| step(&mut sim, it, speed).0);
    assert_eq!(clips, ["idle", "idle", "walk", "walk", "run", "run", "walk", "idle"]);
}

#[test]
fn a_loop_keeps_pace_with_the_agent_and_hands_its_stride_to_the_next() {
    let (mut sim, _) = staged(CLIPS);
    let it = spawn(&mut sim, 1.0);
    let start = step(&mut sim, it, 1.0).1;
    let walked = step(&mut sim, it, 1.0).1;
    assert!(close(walked, (start + 0.05) % 1.0));
    assert!(close(step(&mut sim, it, 4.0).1, (walked / 2.0 + 0.1) % 0.5));
}

#[test]
fn a_request_plays_once_from_its_start_whatever_the_speed() {
    let (mut sim, _) = staged(CLIPS);
    let it = spawn(&mut sim, 1.0);
    let clips = sim.world().get::<AnimationTrait>(it).unwrap();
    assert!(clips.find("wvae").unwrap_err().to_string().ends_with("did you mean `wave`?"));
    let wave = clips.find("wave").unwrap();
    sim.world_mut().get_mut::<Animation>(it).unwrap().play(wave);
    for (clip, time) in [("wave", 0.0), ("wave", 0.1), ("wave", 0.2), ("run", 0.05)] {
        let now = step(&mut sim, it, 4.0);
        assert!(now.0 == clip && close(now.1, time), "{now:?}");
    }
}

#[test]
fn time_runs_on_evenly_through_actors_instances_and_slow_ticks() {
    let (mut sim, stage) = staged(&format!("simulation_lod = true\n{CLIPS}"));
    let it = spawn(&mut sim, 1.0);
    let mut expected = step(&mut sim, it, 4.0).1;
    for x in [1.0, 70.0, 70.0, 20.0, 500.0, 500.0, 500.0, 70.0, 1.0] {
        go(&mut sim, it, x);
        expected = (expected + 0.1) % 0.5;
        let instances = sim.world().subsystem::<Instances>().unwrap().of("body");
        let mut drawn: Vec<_> = instances.iter().map(|it| (it.clip(), it.time())).collect();
        let posed = actor(&sim, it).and_then(|actor| stage.puppet(actor).pose?.animation);
        drawn.extend(posed.map(|it| (it.clip().index(), it.time())));
        assert_eq!(drawn.len(), usize::from(x < 100.0));
        assert!(drawn.iter().all(|&(clip, time)| clip == 1 && close(time, expected)), "{drawn:?}");
    }
}

#[test]
fn a_crowd_does_not_start_in_step() {
    let (mut sim, _) = staged(CLIPS);
    Spawn::of("it").many(sim.world_mut(), 100).unwrap();
    let early = sim.world().query::<&Animation>().iter().filter(|it| it.time() < 2.0).count();
    assert!((30..70).contains(&early));
}

#[test]
fn faulty_clips_and_meshes_are_reported_at_their_lines() {
    let config = "animation.clips = [
            { name = 'walk', length = 0, from_speed = 1 },
            { name = 'walk', length = 1, from_speed = 1 },
        ]
        representation.meshes = [{ name = 'body', scale = -1 }]";
    let found = faults(Catalog::new().config_toml("it", config)).join("\n");
    for expected in [
        ":1: `animation.clips`: needs a clip with `from_speed = 0`",
        ":2: `animation.clips.0.length`: must be more than zero, not 0",
        ":3: `animation.clips.1.name`: another clip is named `walk`",
        ":3: `animation.clips.1.from_speed`: another clip loops from it",
        ":5: `representation.meshes.0.scale`: must be more than zero, not -1",
        "add the trait `visual_lod`",
    ] {
        assert!(found.contains(expected), "{expected} is not in {found}");
    }
}
