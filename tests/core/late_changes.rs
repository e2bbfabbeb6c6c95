//! Changes that come after a simulation was built: new processors, a new world, a nested flush.

use mass::prelude::*;

use crate::cast::{A, B, Log, logged_world};
use crate::failure::panic_text;

#[derive(ProcessorGroup)]
struct Extras;

#[processor(manual, group = Extras)]
fn extra(log: &mut Log) {
    log.note("ran");
}

#[test]
fn a_late_member_of_a_group_has_the_groups_condition() {
    let builder = Simulation::builder().world(logged_world());
    let mut sim = builder.run_if::<Extras>(|world| world.time().frame() == 1).build().unwrap();
    sim.add::<extra>().unwrap();
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    assert_eq!(Log::take(sim.world_mut()).len(), 1);
}

#[test]
fn a_late_member_of_a_group_that_is_off_is_off() {
    let mut sim = Simulation::builder().world(logged_world()).build().unwrap();
    sim.set_enabled::<Extras>(false).unwrap();
    sim.add::<extra>().unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!(Log::take(sim.world_mut()).len(), 0);
}

#[test]
fn observers_reach_a_new_world_though_there_is_no_processor() {
    #[observer(manual, add = A)]
    fn notice(log: &mut Log) {
        log.note("added");
    }
    let mut sim = Simulation::builder().add::<notice>().build().unwrap();
    *sim.world_mut() = logged_world();
    sim.tick(1.0).unwrap();
    sim.world_mut().spawn(A(0));
    assert_eq!(Log::take(sim.world_mut()).len(), 1);
}

#[processor(manual)]
fn fail() -> Result<(), &'static str> {
    Err("no way")
}

#[test]
fn an_error_outlasts_a_command_that_replaces_the_world() {
    #[processor(manual)]
    fn replace(commands: &mut Commands) {
        commands.run(|world| *world = World::new());
    }
    let mut sim = Simulation::builder().add::<fail>().add::<replace>().build().unwrap();
    assert_eq!(sim.tick(1.0).unwrap_err().to_string(), "`fail` failed: no way");
}

#[test]
fn a_flush_inside_a_processor_does_not_take_an_earlier_ones_error() {
    #[processor(manual)]
    fn flush(world: &mut World) -> Result<(), mass::Error> {
        world.flush()
    }
    let mut sim = Simulation::builder().add::<fail>().add::<flush>().build().unwrap();
    assert_eq!(sim.tick(1.0).unwrap_err().to_string(), "`fail` failed: no way");
}

/// It panics before the commands of the observers of the same flush's spawns are applied.
pub struct Explode;

impl mass::BatchedCommand for Explode {
    const KIND: mass::CommandKind = mass::CommandKind::Create;

    fn apply(
        _: impl ExactSizeIterator<Item = Self>,
        _: &mut World,
    ) -> Result<(), mass::BoxedError> {
        panic!("boom");
    }
}

#[test]
fn a_flush_that_panics_drops_the_commands_of_observers_too() {
    #[observer(manual, add = A)]
    fn answer(commands: &mut Commands) {
        commands.spawn(B(0));
    }
    #[processor(manual)]
    fn explode(time: &Time, commands: &mut Commands) {
        if time.frame() == 0 {
            commands.spawn(A(0));
            commands.push(Explode);
        }
    }
    let mut sim = Simulation::builder().add::<answer>().add::<explode>().build().unwrap();
    assert_eq!(panic_text(|| sim.tick(1.0)), "boom");
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().len(), 1);
}

#[test]
fn unwrapping_an_error_prints_its_text() {
    let error = World::new().run::<fail>(1.0).unwrap_err();
    assert_eq!(format!("{error:?}"), "`fail` failed: no way");
}

#[test]
fn a_processor_whose_local_panics_as_it_is_made_is_not_added() {
    struct Unmakeable;
    impl Default for Unmakeable {
        fn default() -> Self {
            panic!("no default today");
        }
    }
    #[processor(manual)]
    fn doomed(_: Local<Unmakeable>) {}

    let mut sim = Simulation::builder().world(logged_world()).build().unwrap();
    assert_eq!(panic_text(|| sim.add::<doomed>()), "no default today");
    sim.add::<extra>().unwrap();
    sim.tick(1.0).unwrap();
    assert_eq!((sim.processors().count(), Log::take(sim.world_mut()).len()), (1, 1));
}

#[test]
fn a_frame_that_is_forgotten_after_its_world_was_replaced_leaves_a_usable_simulation() {
    #[processor(manual, phase = FrameEnd)]
    fn grow(a: &mut A) {
        a.0 += 1;
    }
    let mut sim = Simulation::builder().add::<grow>().build().unwrap();
    sim.world_mut().spawn_batch((0..100).map(A));
    sim.tick(1.0).unwrap();

    let mut frame = sim.begin_frame(1.0).unwrap();
    frame.run(Phase::PrePhysics).unwrap();
    *frame.world_mut() = World::new();
    let entity = frame.world_mut().spawn((B(7), A(0)));
    frame.run(Phase::FrameEnd).unwrap();
    std::mem::forget(frame);
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().get(entity), Some(&A(2)));
}

#[test]
fn a_processor_that_runs_itself_does_not_lend_its_local_twice() {
    #[processor(manual)]
    fn nest(world: &mut World, mut runs: Local<u32>) {
        *runs += 1;
        if world.is_empty() {
            world.spawn(());
            world.run::<nest>(1.0).unwrap();
        }
        assert_eq!(*runs, 1);
    }
    World::new().run::<nest>(1.0).unwrap();
}
