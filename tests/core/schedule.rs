//! The order of processors, and the graph that explains it.

use mass::prelude::*;

use crate::cast::*;
use crate::failure::assert_names;

#[processor]
fn p<const N: u8>(log: &mut Log) {
    log.note(N);
}

fn three() -> SimulationBuilder {
    Simulation::builder().subsystem(Log::default()).add::<p<1>>().add::<p<2>>().add::<p<3>>()
}

fn ticked(sim: &mut Simulation) -> String {
    sim.tick(1.0).unwrap();
    Log::take(sim.world_mut()).concat()
}

#[derive(ProcessorGroup)]
struct Outer;
#[derive(ProcessorGroup)]
#[mass(group = Outer)]
struct Inner;

#[test]
fn a_stated_order_against_the_order_of_adding_makes_no_false_cycle() {
    assert_eq!(ticked(&mut three().order::<p<3>, p<1>>().build().unwrap()), "231");
}

#[test]
fn an_order_reaches_nested_groups_and_ignores_what_was_not_added() {
    #[processor(group = Inner, after = (p<9>, p<2>))]
    fn member(log: &mut Log) {
        log.note("m");
    }
    let builder = three().add::<member>().order::<Outer, p<1>>();
    assert_eq!(ticked(&mut builder.build().unwrap()), "23m1");
}

#[test]
fn a_cycle_is_an_error_that_prints_the_whole_chain() {
    let chain = || three().order::<p<1>, p<2>>().order::<p<2>, p<3>>();
    let direct = chain().order::<p<3>, p<1>>().build();
    assert_names(direct.unwrap_err(), &["`p<1>` -> `p<2>` -> `p<3>` -> `p<1>`"]);
    let grouped = chain().group::<p<3>, Inner>().order::<Outer, p<1>>().build();
    assert_names(grouped.unwrap_err(), &["cycle", "p<1>", "p<2>", "p<3>", "Inner", "Outer"]);
}

#[test]
fn an_order_that_contradicts_the_phases_is_an_error() {
    let built = three().phase::<p<1>>(Phase::FrameEnd).order::<p<1>, p<2>>().build();
    assert_names(built.unwrap_err(), &["`p<1>` -> `p<2>`", "FrameEnd", "PrePhysics"]);
}

#[test]
fn a_processor_added_twice_is_an_error() {
    assert_names(three().add::<p<2>>().build().unwrap_err(), &["p<2>", "twice"]);
}

#[test]
fn a_bad_time_step_or_zero_threads_is_an_error_and_nothing_runs() {
    assert_names(three().threads(0).build().unwrap_err(), &["threads(0)"]);
    let mut sim = three().build().unwrap();
    for dt in [-1.0, f32::NAN, f32::INFINITY] {
        assert_names(sim.tick(dt).unwrap_err(), &["`dt`"]);
    }
    assert_eq!((ticked(&mut sim).as_str(), sim.world().time().elapsed()), ("123", 1.0));
}

#[test]
fn a_missing_subsystem_is_an_error_that_names_the_processor() {
    assert_names(World::new().run::<p<1>>(1.0).unwrap_err(), &["`p<1>`", "`Log`"]);
}

#[test]
fn a_host_runs_the_phases_one_at_a_time_and_each_once() {
    let builder = three().phase::<p<1>>(Phase::FrameEnd).phase::<p<2>>(Phase::EndPhysics);
    let mut sim = builder.build().unwrap();
    let mut frame = sim.begin_frame(1.0).unwrap();
    frame.run(Phase::StartPhysics).unwrap();
    assert_eq!(Log::take(frame.world_mut()), ["3"]);
    assert_names(frame.run(Phase::PrePhysics).unwrap_err(), &["PrePhysics"]);
    frame.finish().unwrap();
    assert_eq!(Log::take(sim.world_mut()), ["2", "1"]);
}

#[test]
fn a_processor_runs_only_in_the_modes_of_its_flags() {
    #[processor(flags = Server | Standalone)]
    fn judge(log: &mut Log) {
        log.note("j");
    }
    let run = |mode| ticked(&mut three().add::<judge>().mode(mode).build().unwrap());
    let modes = [NetMode::Client, NetMode::Server, NetMode::Standalone];
    assert_eq!(modes.map(run), ["123", "123j", "123j"]);
}

#[test]
fn processors_are_added_and_switched_between_frames() {
    let mut sim = three().order::<p<4>, p<3>>().build().unwrap();
    sim.set_enabled::<p<2>>(false).unwrap();
    sim.add::<p<4>>().unwrap();
    assert_names(sim.add::<p<4>>().unwrap_err(), &["twice"]);
    assert_eq!(ticked(&mut sim), "143");
    sim.set_enabled::<p<2>>(true).unwrap();
    assert_eq!(ticked(&mut sim), "1243");
}

mod listed {
    use super::*;

    #[processor]
    fn zebra() {}
    #[processor]
    fn ant() {}
    #[processor(manual)]
    fn hermit() {}

    #[test]
    fn registration_adds_by_path_and_leaves_out_manual_processors() {
        let names = |builder: SimulationBuilder| -> Vec<String> {
            builder.build().unwrap().graph().processors().map(|it| it.1.to_owned()).collect()
        };
        assert_eq!(
            names(Simulation::builder().add_registered_in(module_path!())),
            ["ant", "zebra"]
        );
        let all = names(Simulation::builder().add_registered());
        let found = ["ant", "judge", "hermit"].map(|name| all.iter().any(|it| it == name));
        assert_eq!(found, [true, true, false]);
        assert_eq!(names(Simulation::builder().add::<hermit>()), ["hermit"]);
    }
}

#[test]
fn the_graph_gives_reasons_and_lists_conflicts_without_a_stated_order() {
    let sim = three().order::<p<1>, p<2>>().build().unwrap();
    assert_names(sim.graph(), &["PrePhysics", "after p<1> (stated order; Log: write, then write)"]);
    assert_names(sim.graph().to_dot(), &["digraph", "p0 -> p1 [label=\"stated order"]);
    let pairs: Vec<_> = sim.graph().ambiguities().map(|it| (it.first(), it.then())).collect();
    assert_eq!(pairs, [("p<1>", "p<3>"), ("p<2>", "p<3>")]);
}

#[test]
fn only_uses_that_cannot_overlap_get_an_edge() {
    #[derive(Subsystem)]
    #[mass(thread_safe_read, thread_safe_write)]
    struct Hits;
    #[processor]
    fn red(_: &mut A, _: &mut Team, _: &Log, _: Concurrent<Hits>, _: With<Red>) {}
    #[processor]
    fn rest(_: &mut A, _: &Team, _: &Log, _: Concurrent<Hits>, _: Without<Red>) {}

    let sim = Simulation::builder().add::<red>().add::<rest>().build().unwrap();
    let edge = sim.graph().edges()[0].to_string();
    assert_eq!(edge, "red -> rest (Team: write, then read; Log: read, then read)");
}

#[test]
fn a_world_that_a_closure_swaps_in_is_the_one_that_later_processors_see() {
    #[processor]
    fn swap(_: &A, commands: &mut Commands) {
        commands.run(|world| {
            let mut other = World::new();
            other.spawn((B(7), A(5)));
            std::mem::swap(world, &mut other);
        });
    }
    #[processor(phase = FrameEnd)]
    fn raise(a: &mut A) {
        a.0 += 1;
    }
    let mut sim = Simulation::builder().add::<swap>().add::<raise>().build().unwrap();
    sim.world_mut().spawn(A(0));
    (0..3).for_each(|_| sim.tick(1.0).unwrap());
    assert_eq!(all_a(sim.world()), [6]);
}

#[test]
fn a_processor_may_swap_worlds_in_every_frame() {
    #[processor]
    fn swap(world: &mut World, mut parked: Local<World>) {
        std::mem::swap(world, &mut parked);
        if world.is_empty() {
            world.spawn((B(0), A(100)));
        }
    }
    #[processor]
    fn raise(mut all: Query<&mut A>) {
        all.for_each(|a| a.0 += 1);
    }

    let mut sim = Simulation::builder().add::<swap>().add::<raise>().build().unwrap();
    sim.world_mut().spawn(A(0));
    for expected in [101, 1, 102, 2] {
        sim.tick(1.0).unwrap();
        assert_eq!(all_a(sim.world()), [expected]);
    }
}

#[test]
fn the_six_phases_run_in_order() {
    macro_rules! ticked_with {
        ($($name:ident in $phase:ident),*) => {{
            $(#[processor(phase = $phase)]
            fn $name(log: &mut Log) {
                log.note(stringify!($name));
            })*
            ticked(&mut Simulation::builder().world(logged_world())$(.add::<$name>())*.build().unwrap())
        }};
    }
    let order = ticked_with!(
        f in FrameEnd, e in PostPhysics, d in EndPhysics, c in DuringPhysics, b in StartPhysics, a in PrePhysics
    );
    assert_eq!(order, "abcdef");
}

#[test]
fn adding_a_processor_that_closes_a_cycle_leaves_the_simulation_as_it_was() {
    #[processor(manual, after = p<2>, before = p<1>)]
    fn knot() {}

    let mut sim = three().order::<p<1>, p<2>>().build().unwrap();
    assert_names(sim.add::<knot>().unwrap_err(), &["cycle", "`knot`"]);
    sim.add::<p<4>>().unwrap();
    assert_eq!(ticked(&mut sim), "1234");
}
