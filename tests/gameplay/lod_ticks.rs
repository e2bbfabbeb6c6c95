//! Simulation LOD: which chunks tick, and by how much time.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{Movement, Pace, TickGate, TickTime, Viewer, Viewers};

/// What the ticks of one entity add up to.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
struct Lived {
    ticks: u32,
    seconds: f64,
    last_tick_at: f64,
}

#[processor(manual, group = Movement)]
fn live(lived: &mut Lived, gate: &TickGate, tick: &TickTime, time: &Time) {
    if gate.is_due() {
        lived.ticks += 1;
        lived.seconds += f64::from(tick.dt());
        lived.last_tick_at = time.elapsed();
    }
}

fn simulation(more: &str) -> Simulation {
    let config = format!("simulation_lod = true\nassorted.Lived = true\n{more}");
    let content = Catalog::new().fragment::<Lived>().config_toml("it", &config).build().unwrap();
    let world = World::builder().chunk_bytes(4096).build().unwrap();
    let builder = Simulation::builder().threads(1).world(world).plugin(content);
    let mut sim = builder.add::<live>().build().unwrap();
    look_from(&mut sim, 0.0);
    sim
}

fn look_from(sim: &mut Simulation, x: f32) {
    let viewers = sim.world_mut().subsystem_mut::<Viewers>().unwrap();
    viewers.set(0, Viewer::at(Vec3::X * x)).unwrap();
}

fn spawn(sim: &mut Simulation, x: f32) -> Entity {
    Spawn::of("it").with(Transform::at(Vec3::X * x)).one(sim.world_mut()).unwrap()
}

#[test]
fn each_level_ticks_at_its_rate_and_has_its_avoidance() {
    let mut sim = simulation(
        "tick_rates = { intervals = [0, 0.1, 0.25, 1], avoidance = [true, false, true, false] }",
    );
    let all = [1.0, 20.0, 50.0, 200.0].map(|x| spawn(&mut sim, x));
    (0..400).for_each(|_| sim.tick(0.025).unwrap());
    for (entity, (ticks, avoids)) in
        all.iter().zip([(400, true), (100, false), (40, true), (10, false)])
    {
        assert!(sim.world().get::<Lived>(*entity).unwrap().ticks.abs_diff(ticks) <= 1);
        assert_eq!(sim.world().get::<TickGate>(*entity).unwrap().avoids(), avoids);
    }
}

#[test]
fn high_gets_the_very_time_step_of_the_frame() {
    let mut sim = simulation("");
    let near = spawn(&mut sim, 1.0);
    for dt in [1.0 / 60.0, 0.0, 0.3, 1.0 / 144.0, 5000.0, 0.01] {
        sim.tick(dt).unwrap();
        assert_eq!(sim.world().get::<TickTime>(near).unwrap().dt(), dt);
    }
}

#[test]
fn no_time_is_lost_or_counted_twice_when_entities_change_level_or_come_late() {
    let mut sim = simulation("");
    // The clock of the time stamps wraps at 4294.97 s.
    sim.tick(4292.0).unwrap();
    let (mut random, mut born) = (Random::new(1), Vec::new());
    for frame in 0..300u16 {
        let entity = spawn(&mut sim, random.range(0.0..600.0));
        born.push((entity, sim.world().time().elapsed()));
        look_from(&mut sim, f32::from(frame) * 2.0);
        sim.tick(random.range(0.0..0.05)).unwrap();
    }
    (0..20).for_each(|_| sim.tick(0.03).unwrap());
    for (entity, birth) in born {
        let lived = sim.world().get::<Lived>(entity).unwrap();
        assert!((lived.seconds - (lived.last_tick_at - birth)).abs() < 1e-3, "{lived:?} {birth}");
        assert!(sim.world().time().elapsed() - lived.last_tick_at < 1.0);
    }
}

#[test]
fn chunks_of_one_level_tick_in_different_frames_even_after_a_long_one() {
    let mut sim = simulation("");
    let far = Spawn::of("it").with(Transform::at(Vec3::X * 500.0));
    far.many(sim.world_mut(), 6000).unwrap();
    sim.tick(0.05).unwrap();
    sim.tick(7.0).unwrap();
    for _ in 0..20 {
        sim.tick(0.05).unwrap();
        let due =
            sim.world().query::<(Entity, &TickGate)>().iter().filter(|it| it.1.is_due()).count();
        assert!((400..800).contains(&due), "{due} are due, and a tenth is 600");
    }
}

#[test]
fn pace_gives_the_whole_time_to_entities_with_and_without_simulation_lod() {
    #[derive(Fragment, Default)]
    struct Age {
        steps: u32,
        seconds: f32,
    }

    #[processor(manual, group = Movement)]
    fn age(ages: &mut [Age], gate: Option<&TickGate>, ticks: Option<&[TickTime]>, time: &Time) {
        let Some(pace) = Pace::of(gate, ticks, time) else { return };
        for (row, age) in ages.iter_mut().enumerate() {
            age.steps += 1;
            age.seconds += pace.dt(row);
        }
    }

    let mut sim = simulation("");
    sim.add::<age>().unwrap();
    let (plain, far) = (sim.world_mut().spawn(Age::default()), spawn(&mut sim, 200.0));
    sim.world_mut().insert(far, Age::default()).unwrap();
    (0..80).for_each(|_| sim.tick(0.125).unwrap());
    let [plain, far] = [plain, far].map(|it| sim.world().get::<Age>(it).unwrap());
    assert_eq!((plain.steps, plain.seconds), (80, 10.0));
    assert!(far.steps.abs_diff(20) <= 1, "{}", far.steps);
    assert!((9.5..=10.01).contains(&far.seconds), "{}", far.seconds);
}
