//! Start-up processors, run conditions and the fixed time step.

use mass::Error;
use mass::prelude::*;

#[derive(Fragment)]
struct Age(u32);

#[processor]
fn populate(commands: &mut Commands) {
    commands.spawn(Age(0));
}

#[processor]
fn grow(age: &mut Age) {
    age.0 += 1;
}

fn ages_after(frames: u32, builder: SimulationBuilder) -> Vec<u32> {
    let mut sim = builder.build().unwrap();
    (0..frames).for_each(|_| sim.tick(1.0).unwrap());
    sim.world().query::<&Age>().iter().map(|age| age.0).collect()
}

#[test]
fn start_up_processors_run_once_in_order_before_all_others() {
    #[processor]
    fn mature(age: &mut Age) {
        age.0 = age.0 * 2 + 10;
    }
    let builder = || Simulation::builder().add::<grow>().startup::<populate>().startup::<mature>();
    assert!(ages_after(0, builder()).is_empty());
    assert_eq!(ages_after(3, builder()), [13]);
}

#[test]
fn a_start_up_processor_that_fails_is_reported_once() {
    #[processor]
    fn load() -> Result<(), std::fmt::Error> {
        Err(std::fmt::Error)
    }
    let mut sim = Simulation::builder().startup::<load>().build().unwrap();
    assert!(matches!(sim.tick(1.0), Err(Error::Failed { .. })));
    sim.tick(1.0).unwrap();
}

#[test]
fn a_processor_runs_only_when_all_its_conditions_hold() {
    fn even(world: &World) -> bool {
        world.time().frame().is_multiple_of(2)
    }
    #[processor(run_if = even)]
    fn grow_slowly(age: &mut Age) {
        age.0 += 1;
    }
    let builder = || Simulation::builder().startup::<populate>().add::<grow_slowly>();
    assert_eq!(ages_after(12, builder()), [6]);
    assert_eq!(
        ages_after(12, builder().run_if::<grow_slowly>(|it| it.time().frame() % 3 == 0)),
        [2]
    );
}

#[test]
fn a_condition_sees_what_earlier_processors_of_the_frame_wrote() {
    let has_turned_one = |world: &World| world.query::<&Age>().iter().any(|age| age.0 == 1);
    let mut world = World::new();
    world.spawn(Age(0));
    let builder = Simulation::builder().world(world).add::<grow>().add::<populate>();
    assert_eq!(ages_after(1, builder.run_if::<populate>(has_turned_one)), [1, 0]);
}

#[test]
fn a_condition_on_a_group_holds_for_each_member() {
    #[derive(ProcessorGroup)]
    struct Life;
    let builder = Simulation::builder().add::<populate>().add::<grow>();
    let builder = builder.group::<populate, Life>().group::<grow, Life>();
    assert_eq!(ages_after(5, builder.run_if::<Life>(|world| world.time().frame() < 2)), [1, 0]);
}

#[test]
fn a_fixed_step_ticks_for_whole_steps_and_keeps_the_fraction() {
    let (mut sim, mut clock) =
        (Simulation::builder().build().unwrap(), FixedStep::new(0.5).unwrap());
    for (seconds, ticks, fraction) in [(0.25, 0, 0.5), (0.375, 1, 0.25), (1.375, 3, 0.0)] {
        assert_eq!(
            (clock.advance(&mut sim, seconds).unwrap(), clock.fraction()),
            (ticks, fraction)
        );
    }
    let time = sim.world().time();
    assert_eq!((time.dt(), time.frame(), time.elapsed()), (0.5, 4, 2.0));
}

#[test]
fn a_display_at_the_rate_of_the_step_ticks_once_a_frame() {
    let mut sim = Simulation::builder().build().unwrap();
    let mut clock = FixedStep::new(1.0 / 60.0).unwrap();
    assert!((0..1000).all(|_| clock.advance(&mut sim, 1.0 / 60.0).unwrap() == 1));
}

#[test]
fn time_beyond_the_most_steps_is_dropped() {
    let mut sim = Simulation::builder().build().unwrap();
    let mut clock = FixedStep::new(0.5).unwrap().max_steps(3);
    assert_eq!((clock.advance(&mut sim, 100.25).unwrap(), clock.fraction()), (3, 0.5));
    assert_eq!(clock.advance(&mut sim, 0.0).unwrap(), 0);
    assert_eq!(clock.advance(&mut sim, f32::MAX).unwrap(), 3);
    assert!((0.0..=1.0).contains(&clock.fraction()));
}

#[test]
fn a_fixed_step_refuses_times_that_make_no_sense() {
    let (mut sim, mut clock) =
        (Simulation::builder().build().unwrap(), FixedStep::new(1.0).unwrap());
    assert!(FixedStep::new(0.0).is_err());
    for seconds in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(FixedStep::new(seconds).is_err() && clock.advance(&mut sim, seconds).is_err());
    }
    assert_eq!(clock.advance(&mut sim, 1.0).unwrap(), 1);
}

#[test]
fn a_start_up_processor_runs_once_however_often_it_is_asked_for() {
    let builder = Simulation::builder().add::<populate>().startup::<populate>();
    assert_eq!(ages_after(3, builder.startup::<populate>()), [0]);
}

#[test]
fn the_caller_conditions_or_replaces_a_start_up_processor() {
    #[processor]
    fn populate_with_elders(commands: &mut Commands) {
        commands.spawn(Age(80));
    }
    let builder = || Simulation::builder().startup::<populate>();
    assert!(ages_after(3, builder().run_if::<populate>(|_| false)).is_empty());
    assert_eq!(ages_after(3, builder().replace::<populate, populate_with_elders>()), [80]);
}
