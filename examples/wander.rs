//! Agents stroll from one random spot of a square to the next, round a fountain and each other.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{MoveTarget, Navigation};

/// Half the side of the square, in metres.
const HALF: f32 = 12.0;
const FOUNTAIN: f32 = 2.0;

#[derive(Fragment, Default)]
struct Trips(u32);

#[processor(manual, parallel, group = Navigation)]
fn choose_target(target: &mut MoveTarget, trips: &mut Trips, mut random: Random) {
    if !target.is_moving() {
        let spot = Vec2::new(random.range(-HALF..HALF), random.range(-HALF..HALF));
        if spot.length() > FOUNTAIN + 1.0 {
            *target = MoveTarget::to(spot);
            trips.0 += 1;
        }
    }
}

#[derive(serde::Deserialize)]
struct Wander {}

impl EntityTrait for Wander {
    const NAME: &str = "wander";

    fn build(&self, template: &mut TemplateBuilder) {
        template.require::<MoveTarget>().ensure::<Trips>().processor::<choose_target>();
    }
}

fn square() -> anyhow::Result<Simulation> {
    let content = Catalog::new()
        .entity_trait::<Wander>()
        .config_toml(
            "stroller",
            "movement = true\nsteering = true\navoidance = true\nwander = true",
        )
        .config_toml("fountain", &format!("obstacle.radius = {FOUNTAIN}"))
        .build()?;
    let mut sim = Simulation::builder().plugin(content).build()?;
    let around = |i| Transform::default().turned(9.0 * i as f32).moved(Vec3::X * HALF);
    Spawn::of("stroller").at(sim.world_mut(), &(0..40).map(around).collect::<Vec<_>>())?;
    Spawn::of("fountain").one(sim.world_mut())?;
    Ok(sim)
}

fn main() -> anyhow::Result<()> {
    let mut sim = square()?;
    for seconds in (10..=60).step_by(10) {
        (0..300).try_for_each(|_| sim.tick(1.0 / 30.0))?;
        let trips: u32 = sim.world().query::<&Trips>().iter().map(|trips| trips.0).sum();
        println!("after {seconds} s: {trips} trips begun");
    }
    Ok(())
}

#[test]
fn everyone_reaches_targets_and_stays_out_of_the_fountain() -> anyhow::Result<()> {
    let mut sim = square()?;
    for _ in 0..1500 {
        sim.tick(1.0 / 30.0)?;
        for (transform, _) in sim.world().query::<(&Transform, &Trips)>().iter() {
            assert!(transform.position.length() > FOUNTAIN + 0.1);
        }
    }
    assert!(sim.world().query::<&Trips>().iter().all(|trips| trips.0 >= 2));
    Ok(())
}
