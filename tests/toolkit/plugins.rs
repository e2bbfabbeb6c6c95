use mass::Error;
use mass::prelude::*;

use crate::message::assert_names;

#[derive(Subsystem, Default)]
struct Trace(String);
#[derive(Tag)]
struct Cloud;

#[processor]
fn write<const LETTER: char>(trace: &mut Trace) {
    trace.0.push(LETTER);
}

#[processor]
fn form(commands: &mut Commands) {
    commands.spawn(Cloud);
}

#[processor]
fn count(clouds: Query<Entity, With<Cloud>>, trace: &mut Trace) {
    trace.0 += &clouds.count().to_string();
}

struct Base;

impl Plugin for Base {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.subsystem(Trace::default()).require::<write<'a'>>().add::<write<'b'>>()
    }
}

struct Weather;

impl Plugin for Weather {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.require_plugin(Base).require::<write<'a'>>().add::<form>().add::<count>()
    }
}

fn base() -> SimulationBuilder {
    Simulation::builder().plugin(Base)
}

fn two_frames(builder: SimulationBuilder) -> String {
    let mut sim = builder.build().unwrap();
    (0..2).for_each(|_| sim.tick(1.0).unwrap());
    sim.world().subsystem::<Trace>().unwrap().0.clone()
}

#[test]
fn what_two_plugins_need_is_added_once() {
    assert_eq!(two_frames(Simulation::builder().plugin(Weather)), "ab0ab1");
    assert_eq!(two_frames(base().plugin(Weather)), "ab0ab1");
}

#[test]
fn a_plugin_brings_its_observers() {
    #[observer(add = Cloud)]
    fn thunder(_: Entity, trace: &mut Trace) {
        trace.0.push('!');
    }
    struct Storm;
    impl Plugin for Storm {
        fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
            builder.require_plugin(Weather).require::<thunder>()
        }
    }
    assert_eq!(two_frames(Simulation::builder().add::<thunder>().plugin(Storm)), "ab0!ab1!");
}

#[test]
fn plugins_that_need_each_other_end() {
    struct Twin<const FIRST: bool>;
    impl<const FIRST: bool> Plugin for Twin<FIRST> {
        fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
            builder.require_plugin(Twin::<true>).require_plugin(Twin::<false>).require_plugin(Base)
        }
    }
    assert_eq!(two_frames(Simulation::builder().plugin(Twin::<true>)), "abab");
}

#[test]
fn a_plugin_that_is_added_twice_is_an_error() {
    assert_names(base().plugin(Base).build().unwrap_err(), &[&"Base", &"twice"]);
}

#[test]
fn the_caller_orders_the_processors_of_a_plugin() {
    assert_eq!(two_frames(base().order::<write<'b'>, write<'a'>>()), "baba");
}

#[test]
fn the_caller_conditions_a_processor_of_a_plugin() {
    assert_eq!(two_frames(base().run_if::<write<'a'>>(|world| world.time().frame() == 1)), "bab");
}

#[test]
fn the_caller_moves_a_processor_of_a_plugin_to_another_phase() {
    assert_eq!(two_frames(base().phase::<write<'a'>>(Phase::FrameEnd)), "baba");
    let contradiction =
        base().phase::<write<'a'>>(Phase::FrameEnd).order::<write<'a'>, write<'b'>>();
    assert!(matches!(contradiction.build(), Err(Error::PhaseOrder { .. })));
}

#[test]
fn a_replacement_takes_the_place_and_the_orders_of_the_old_processor() {
    assert_eq!(two_frames(base().replace::<write<'a'>, write<'x'>>()), "xbxb");
    let ordered = base().order::<write<'b'>, write<'a'>>();
    assert_eq!(two_frames(ordered.replace::<write<'a'>, write<'x'>>()), "bxbx");
}

#[test]
fn adjustments_may_come_before_the_plugin() {
    let builder = Simulation::builder().replace::<write<'a'>, write<'x'>>();
    assert_eq!(two_frames(builder.phase::<write<'x'>>(Phase::FrameEnd).plugin(Base)), "bxbx");
}

#[test]
fn the_caller_asks_for_a_flush_between_two_processors() {
    assert_eq!(two_frames(base().plugin(Weather).flush_between::<form, count>()), "ab1ab2");
}

#[test]
fn adjusting_a_processor_that_is_not_there_is_an_error() {
    let builders = [
        base().phase::<form>(Phase::FrameEnd),
        base().run_if::<form>(|_| true),
        base().replace::<form, count>(),
    ];
    builders.into_iter().for_each(|it| assert_names(it.build().unwrap_err(), &[&"`form`"]));
}
