//! Simulation LOD under the real steering.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Level, Lod, MoveTarget, SimulationLod, Viewer, Viewers};

/// The seconds that each of some agents, which start in different frames, takes to arrive.
fn travel_times(level: Level, metres: f32) -> Vec<f64> {
    let config = "movement.speed = 1.33\nsteering = true
        simulation_lod.distances = [0, 1000, 2000, 3000]";
    let content = Catalog::new().config_toml("it", config).build().unwrap();
    let mut sim = Simulation::builder().threads(1).plugin(content).build().unwrap();
    let viewer = Viewer::at(Vec3::Z * (1000.0 * f32::from(level as u8) + 500.0));
    sim.world_mut().subsystem_mut::<Viewers>().unwrap().set(0, viewer).unwrap();
    let (mut walking, mut times) = (Vec::new(), Vec::new());
    for frame in 0..2000 {
        if frame < 15 {
            let walker = Spawn::of("it").with(MoveTarget::to(Vec2::X * metres));
            walking.push((walker.one(sim.world_mut()).unwrap(), sim.world().time().elapsed()));
        }
        sim.tick(1.0 / 30.0).unwrap();
        let world = sim.world();
        walking.retain(|&(it, start)| {
            assert_eq!(world.get::<Lod<SimulationLod>>(it).unwrap().level(), level);
            let left = world.get::<Transform>(it).unwrap().position.distance(Vec3::X * metres);
            times.extend((left <= 0.2).then(|| world.time().elapsed() - start));
            left > 0.2
        });
        if walking.is_empty() {
            return times;
        }
    }
    panic!("{} never arrived at {level:?}", walking.len());
}

#[test]
fn travel_time_at_every_level_is_within_five_percent_of_that_at_high() {
    for metres in [20.0, 40.0] {
        let high = travel_times(Level::High, metres)[0];
        for level in [Level::Medium, Level::Low, Level::Off] {
            for time in travel_times(level, metres) {
                assert!(
                    (time / high - 1.0).abs() < 0.05,
                    "{time} s at {level:?}, {high} s at High"
                );
            }
        }
    }
}
