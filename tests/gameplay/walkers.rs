//! A simulation with walking agents, for the tests of movement, walls and avoidance.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Velocity};

pub const DT: f32 = 1.0 / 30.0;

/// A `walker` ignores others, a `person` avoids them, a `puck` has no steering, a `pillar` is an
/// obstacle.
pub fn builder() -> SimulationBuilder {
    let content = Catalog::new()
        .config_toml("puck", "movement.speed = 1.25")
        .config_toml("walker", "parent = 'puck'\nsteering = true")
        .config_toml("person", "parent = 'walker'\navoidance = true\nspatial = true")
        .config_toml("pillar", "obstacle.radius = 0.3");
    Simulation::builder().plugin(content.build().unwrap()).threads(1)
}

pub fn street() -> Simulation {
    builder().build().unwrap()
}

pub fn put(sim: &mut Simulation, config: &str, at: Vec2) -> Entity {
    Spawn::of(config).with(Transform::at(at.extend(0.0))).one(sim.world_mut()).unwrap()
}

pub fn send(sim: &mut Simulation, config: &str, from: Vec2, to: Vec2) -> Entity {
    let agent = put(sim, config, from);
    set(sim, agent, MoveTarget::to(to));
    agent
}

pub fn set<T: Fragment>(sim: &mut Simulation, agent: Entity, value: T) {
    *sim.world_mut().get_mut(agent).unwrap() = value;
}

pub fn get<T: Fragment + Copy>(sim: &Simulation, agent: Entity) -> T {
    *sim.world().get(agent).unwrap()
}

pub fn at(sim: &Simulation, agent: Entity) -> Vec2 {
    get::<Transform>(sim, agent).position.truncate()
}

pub fn speed(sim: &Simulation, agent: Entity) -> f32 {
    get::<Velocity>(sim, agent).0.length()
}

/// What `measure` gives after each frame of that many seconds.
pub fn watch<T>(sim: &mut Simulation, seconds: f32, measure: impl Fn(&Simulation) -> T) -> Vec<T> {
    let frame = |_| {
        sim.tick(DT).unwrap();
        measure(sim)
    };
    (0..(seconds / DT).round() as usize).map(frame).collect()
}

pub fn run(sim: &mut Simulation, seconds: f32) {
    watch(sim, seconds, |_| ());
}
