//! Consecutive `parallel` processors run chunk by chunk, and nothing but the speed tells.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use mass::Activity;
use mass::prelude::*;

use crate::cast::*;
use crate::failure::{assert_names, panic_text};

#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
struct Visits(Mutex<String>);

#[processor(parallel)]
fn visit<const NAME: char>(_: &mut [A], visits: &Visits) {
    visits.0.lock().unwrap().push(NAME);
}

#[processor(parallel)]
fn raise(a: &mut A) {
    a.0 += 1;
}

#[processor(parallel)]
fn copy(a: &A, b: &mut B) {
    b.0 = a.0;
}

fn crowd(builder: SimulationBuilder) -> Simulation {
    let mut sim = builder.world(small_chunks()).subsystem(Visits::default()).build().unwrap();
    sim.world_mut().spawn_batch((0..2000).map(|it| (A(it), B(0))));
    sim
}

fn visits(builder: SimulationBuilder) -> String {
    let mut sim = crowd(builder.threads(1));
    sim.tick(0.1).unwrap();
    sim.world().subsystem::<Visits>().unwrap().0.lock().unwrap().clone()
}

fn verdicts(builder: SimulationBuilder) -> Vec<String> {
    builder.build().unwrap().graph().fusions().iter().map(ToString::to_string).collect()
}

#[test]
fn each_chunk_goes_through_all_of_them_unless_fusing_is_turned_off() {
    let builder = || Simulation::builder().add::<visit<'a'>>().add::<visit<'b'>>();
    let (fused, apart) = (visits(builder()), visits(builder().fuse(false)));
    assert!(fused.len() > 20);
    assert_eq!(fused, "ab".repeat(fused.len() / 2));
    assert_eq!(apart, "a".repeat(fused.len() / 2) + &"b".repeat(fused.len() / 2));
}

#[test]
fn the_graph_says_what_is_fused_and_why_something_is_not() {
    #[derive(Fragment, Clone, PartialEq)]
    #[mass(tracked)]
    struct Health(u32);
    #[derive(Signal)]
    struct Poke;
    #[processor]
    fn serial(_: &A) {}
    #[processor(parallel)]
    fn look_round(_: &B, _: Query<&A>) {}
    #[processor(parallel, on = Poke)]
    fn poked(_: &A) {}
    #[processor(parallel)]
    fn per_team(_: &Team) {}
    #[processor(parallel)]
    fn named(_: &mut Name) {}
    #[processor(parallel)]
    fn heal<const N: u8>(_: &mut Health) {}

    let first = || Simulation::builder().add::<raise>();
    let cases = [
        (first().add::<copy>(), "fused with raise"),
        (first().add::<copy>().fuse(false), "not fused with raise (fusing is turned off)"),
        (first().add::<serial>(), "not fused with raise (serial is not parallel)"),
        (first().add::<look_round>(), "raise and look_round share A beyond their own entity"),
        (first().add::<poked>(), "poked runs on a signal"),
        (first().add::<per_team>(), "per_team does not run for each entity or chunk"),
        (first().add::<named>(), "they name no type in common"),
        (first().add::<copy>().flush_between::<raise, copy>(), "a flush lies between"),
        (first().add::<copy>().run_if::<copy>(|_| true), "copy reads the whole world"),
        (
            Simulation::builder().add::<heal<0>>().add::<heal<1>>(),
            "the changes of Health must be found",
        ),
    ];
    for (builder, expected) in cases {
        let [verdict] = &verdicts(builder)[..] else { panic!("one pair has one verdict") };
        assert_names(verdict, &[expected]);
    }
    let sim = first().add::<copy>().build().unwrap();
    assert!(
        sim.graph()
            .to_string()
            .ends_with("  copy\n    after raise (A: write, then read)\n    fused with raise\n")
    );
    assert_names(sim.graph().to_dot(), &["p0 -> p1 [label=fused"]);
}

#[test]
fn a_processor_that_reads_a_neighbour_is_not_fused_with_any_earlier_writer_of_the_loop() {
    #[processor(parallel)]
    fn read_last(b: &mut B, all: Query<&A>) {
        b.0 = if b.0 == 1 { all.iter().last().unwrap().0 } else { 0 };
    }
    let mut sim =
        crowd(Simulation::builder().threads(1).add::<raise>().add::<copy>().add::<read_last>());
    sim.tick(0.1).unwrap();
    assert_eq!(sim.world().query::<&B>().iter().next(), Some(&B(2000)));
}

#[test]
fn one_that_is_ordered_after_a_concurrent_writer_sees_all_its_writes() {
    #[derive(Subsystem, Default)]
    #[mass(thread_safe_read, thread_safe_write)]
    struct Count(AtomicU32);
    #[processor(parallel)]
    fn count(_: &A, count: Concurrent<Count>) {
        count.0.fetch_add(1, Relaxed);
    }
    #[processor(parallel, after = count)]
    fn read(_: &A, b: &mut B, count: Concurrent<Count>) {
        b.0 = count.0.load(Relaxed);
    }
    let mut sim =
        crowd(Simulation::builder().subsystem(Count::default()).add::<count>().add::<read>());
    sim.tick(0.1).unwrap();
    assert!(sim.world().query::<&B>().iter().all(|b| b.0 == 2000));
}

#[test]
fn a_stated_order_holds_for_what_goes_through_a_subsystems_lock() {
    #[derive(Subsystem, Clone)]
    #[mass(thread_safe_read)]
    struct Gravity(u32);
    #[processor(parallel)]
    fn pull<const N: u8>(a: &mut A, gravity: &Gravity) {
        a.0 += gravity.0;
    }
    let builder = Simulation::builder().add::<visit<'a'>>().add::<visit<'b'>>();
    assert!(visits(builder.order::<visit<'a'>, visit<'b'>>()).chars().is_sorted());
    let plain = Simulation::builder().add::<pull<0>>().add::<pull<1>>().order::<pull<0>, pull<1>>();
    assert_eq!(verdicts(plain), ["fused with pull<0>"]);
}

#[test]
fn changed_sees_the_writes_of_earlier_members_now_and_those_of_later_ones_in_the_next_frame() {
    #[processor(parallel)]
    fn before(b: &mut B, _: Changed<A>) {
        b.0 += 1;
    }
    #[processor(parallel)]
    fn write(_: &mut A, _: With<Red>) {}
    #[processor(parallel)]
    fn after(b: &mut B, _: Changed<A>) {
        b.0 += 100;
    }
    for threads in [1, 2] {
        let mut sim = crowd(
            Simulation::builder().threads(threads).add::<before>().add::<write>().add::<after>(),
        );
        let red = sim.world_mut().spawn((A(0), B(0), Red));
        let mut seen = Vec::new();
        for writes in [false, true, false, false] {
            sim.set_enabled::<write>(writes).unwrap();
            sim.tick(0.1).unwrap();
            seen.push(sim.world().get::<B>(red).unwrap().0);
        }
        assert_eq!(seen, [101, 201, 202, 202]);
        assert_eq!(sim.world().query::<&B>().iter().filter(|b| b.0 == 101).count(), 2000);
        assert!(sim.graph().fusions().iter().all(|it| it.is_fused()));
    }
}

#[test]
fn faults_and_commands_come_in_the_order_of_the_processors_and_then_of_the_rows() {
    #[derive(Subsystem)]
    #[mass(thread_safe_read)]
    struct Absent;
    #[processor(parallel)]
    fn fail<const FROM: u32>(a: &mut A, commands: &mut Commands) -> Result<(), String> {
        commands.spawn(Name(format!("{FROM} {}", a.0)));
        if a.0 >= FROM { Err(format!("at {}", a.0)) } else { Ok(()) }
    }
    #[processor(parallel)]
    fn needy(_: &mut A, _: &Absent) {}

    let run = |threads, fuse| {
        let builder = Simulation::builder().threads(threads).fuse(fuse);
        let mut sim = crowd(builder.add::<fail<1500>>().add::<needy>().add::<fail<7>>());
        let error = sim.tick(0.1).unwrap_err().to_string();
        (error, Vec::from_iter(sim.world().query::<&Name>().iter().cloned()))
    };
    let expected = run(1, false);
    assert_names(&expected.0, &["at 1500\n- `needy` needs", "at 7"]);
    assert!([run(1, true), run(3, true)].iter().all(|it| *it == expected));
}

#[test]
fn a_panic_drops_the_commands_of_all_and_the_next_frame_runs() {
    #[processor(parallel)]
    fn breed(_: &A, commands: &mut Commands) {
        commands.spawn(());
    }
    #[processor(parallel)]
    fn burst(a: &A, time: &Time) {
        assert!(time.frame() > 0 || a.0 != 1000, "burst");
    }
    let mut sim = crowd(Simulation::builder().threads(2).add::<breed>().add::<burst>());
    assert_names(panic_text(|| sim.tick(0.1)), &["burst"]);
    sim.tick(0.1).unwrap();
    assert_eq!(sim.world().len(), 4000);
}

#[test]
fn each_member_keeps_a_time_and_a_span_of_its_own() {
    #[processor(parallel)]
    fn slow(_: &mut [A]) {
        std::thread::sleep(Duration::from_millis(1));
    }
    let builder = Simulation::builder().threads(1).timings(true);
    let mut sim = crowd(builder.add::<raise>().add::<slow>().add::<copy>());
    sim.set_enabled::<copy>(false).unwrap();
    sim.record_timeline(true);
    sim.tick(0.1).unwrap();

    let chunks = sim.world().query::<&[A]>().iter().count() as u32;
    let times = Vec::from_iter(sim.timings().map(|(_, time)| time));
    assert!(times[0] > Duration::ZERO && times[1] >= Duration::from_millis(1) * (chunks - 1));
    assert_eq!(times[2], Duration::ZERO);
    let spans = sim.take_timeline();
    assert_eq!(Vec::from_iter(spans.iter().map(|it| it.activity)), [0, 1].map(Activity::Running));
    assert_eq!(spans[0].end, spans[1].start);
}

#[test]
fn a_condition_parts_them_only_if_an_earlier_one_can_change_its_answer() {
    #[derive(Subsystem)]
    struct Switch(bool);
    fn is_on(switch: &Switch) -> bool {
        switch.0
    }
    #[processor]
    fn flip(switch: &mut Switch) {
        switch.0 = !switch.0;
    }
    #[processor(parallel, run_if = is_on)]
    fn switched(a: &mut A) {
        a.0 += 100;
    }
    #[processor(parallel, run_if = |time: &Time| time.frame() == 1)]
    fn timed(a: &mut A) {
        a.0 += 10;
    }
    let free = Simulation::builder().add::<raise>().add::<switched>().add::<timed>();
    assert_eq!(verdicts(free), ["fused with raise", "fused with switched"]);

    let builder = Simulation::builder().subsystem(Switch(false)).add::<flip>();
    let mut sim = crowd(builder.add::<raise>().add::<switched>().add::<timed>());
    assert_names(sim.graph(), &["the run condition of switched waits for a writer of Switch"]);
    let mut first_after_tick = || {
        sim.tick(0.1).unwrap();
        sim.world().query::<&A>().iter().next().unwrap().0
    };
    assert_eq!([(); 3].map(|()| first_after_tick()), [101, 112, 213]);

    let mut lacking = crowd(Simulation::builder().add::<switched>());
    assert_names(
        lacking.tick(0.1).unwrap_err(),
        &["the run condition of `switched` needs the subsystem `Switch`"],
    );
    assert_eq!(all_a(lacking.world())[0], 0);
}

#[test]
fn what_one_writes_through_another_entitys_atomic_is_all_there_for_the_next() {
    #[derive(Fragment)]
    struct Target(Entity);
    #[derive(Fragment, Default)]
    struct Damage(AtomicU32);
    #[processor(parallel)]
    fn hit(target: &Target, _: &B, all: Query<&Damage>) {
        all.get(target.0).unwrap().0.fetch_add(1, Relaxed);
    }
    #[processor(parallel)]
    fn strike(target: &Target, _: &B, all: Entities) {
        all.entity(target.0).unwrap().get::<Damage>().unwrap().0.fetch_add(1, Relaxed);
    }
    #[processor(parallel)]
    fn hurt(damage: &Damage, b: &mut B) {
        b.0 = damage.0.load(Relaxed);
    }
    for first in [Simulation::builder().add::<hit>(), Simulation::builder().add::<strike>()] {
        let mut sim = crowd(first.add::<hurt>().threads(1));
        let all: Vec<Entity> = sim.world().query::<Entity>().iter().collect();
        for (&entity, &target) in all.iter().zip(all.iter().rev()) {
            sim.world_mut().insert(entity, (Target(target), Damage::default())).unwrap();
        }
        sim.tick(0.1).unwrap();
        assert!(sim.world().query::<&B>().iter().all(|b| b.0 == 1));
    }
}

#[test]
fn a_condition_sees_what_a_processor_that_is_stated_to_come_first_wrote_through_a_lock() {
    fn was_visited(visits: &Visits) -> bool {
        !visits.0.lock().unwrap().is_empty()
    }
    macro_rules! conditional {
        ($condition:expr) => {
            #[processor(run_if = $condition, after = visit<'a'>)]
            fn answer(b: &mut B) {
                b.0 = 7;
            }
        };
    }
    conditional!(was_visited);
    let mut sim = crowd(Simulation::builder().add::<visit<'a'>>().add::<answer>());
    sim.tick(0.1).unwrap();
    assert!(sim.world().query::<&B>().iter().all(|b| b.0 == 7));
}
