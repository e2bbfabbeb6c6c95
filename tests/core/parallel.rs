//! Loops that are spread over threads.

use mass::prelude::*;

use crate::cast::*;
use crate::failure::assert_names;
use crate::rendezvous::Rendezvous;

fn on_threads<P: Processor>(threads: usize, world: World) -> Simulation {
    let builder = Simulation::builder().world(world).subsystem(Rendezvous::default());
    builder.threads(threads).add::<P>().build().unwrap()
}

#[test]
fn the_rows_of_a_single_chunk_are_spread_over_threads() {
    #[processor(parallel)]
    fn step(a: &mut A, rendezvous: &Rendezvous) {
        rendezvous.meet();
        a.0 += 1;
    }

    let mut sim = on_threads::<step>(2, World::new());
    sim.world_mut().spawn_batch((0..1000).map(A));
    sim.tick(1.0).unwrap();
    assert!(all_a(sim.world()).into_iter().eq(1..=1000));
}

#[test]
fn every_row_is_visited_once_wherever_the_cuts_fall() {
    #[processor(parallel)]
    fn step(a: &mut A) {
        a.0 += 1;
    }

    for threads in [2, 3, 8] {
        for count in [0, 1, 2, 31, 63, 64, 65, 129, 2047, 2049, 4100] {
            let mut sim = on_threads::<step>(threads, World::new());
            sim.world_mut().spawn_batch((0..count).map(|i| (A(0), Speed(i % 5 / 2))));
            sim.tick(1.0).unwrap();
            assert_eq!(all_a(sim.world()), vec![1; count as usize]);
        }
    }
}

#[test]
fn slices_are_spread_as_whole_chunks() {
    #[processor(parallel)]
    fn measure(all: &mut [A], rendezvous: &Rendezvous) {
        rendezvous.meet();
        all.fill(A(all.len() as u32));
    }

    let mut sim = on_threads::<measure>(4, World::new());
    sim.world_mut().spawn_batch((0..1500).map(|i| (A(0), Speed(i % 3))));
    sim.tick(1.0).unwrap();
    assert_eq!(all_a(sim.world()), [500; 1500]);
}

#[test]
fn a_chunk_whose_chunk_fragment_is_written_stays_on_one_thread() {
    #[processor(parallel)]
    fn number(a: &mut A, tally: &mut Tally, rendezvous: &Rendezvous) {
        rendezvous.meet();
        a.0 = tally.0;
        tally.0 += 1;
    }

    let mut sim = on_threads::<number>(4, World::new());
    sim.world_mut().spawn_batch((0..3000).map(|i| (A(0), Tally(0), Speed(i % 3))));
    sim.tick(1.0).unwrap();
    assert!(sim.world().query::<&[A]>().iter().all(|all| all.iter().map(|a| a.0).eq(0..1000)));
}

#[test]
fn a_parallel_processor_that_reads_a_chunk_fragment_runs_once_for_each_chunk() {
    #[processor(parallel)]
    fn report(_: &Tally, commands: &mut Commands) {
        commands.spawn(B(0));
    }

    let mut sim = on_threads::<report>(2, World::new());
    sim.world_mut().spawn_batch((0..1000).map(|i| (A(i), Tally(0))));
    sim.tick(1.0).unwrap();
    assert_eq!(sim.world().query::<&B>().count(), 1);
}

#[test]
fn a_parallel_processor_that_reads_a_shared_fragment_runs_once_for_each_value() {
    #[processor(parallel)]
    fn report(speed: &Speed, commands: &mut Commands) {
        commands.spawn(A(speed.0));
    }

    let mut sim = on_threads::<report>(2, small_chunks());
    sim.world_mut().spawn_batch((0..1000).map(|i| (B(i), Speed(i % 4))));
    sim.tick(1.0).unwrap();
    assert_eq!(all_a(sim.world()), [0, 1, 2, 3]);
}

#[test]
fn a_parallel_processor_reports_the_error_of_its_first_row_that_fails() {
    #[processor(parallel)]
    fn check(a: &A, rendezvous: &Rendezvous) -> Result<(), String> {
        rendezvous.meet();
        if a.0 % 100 == 17 { Err(format!("row {}.", a.0)) } else { Ok(()) }
    }

    let mut sim = on_threads::<check>(8, World::new());
    sim.world_mut().spawn_batch((0..3000).map(A));
    assert_names(sim.tick(1.0).unwrap_err(), &["`check`", "row 17."]);
}

#[test]
fn a_loop_inside_a_processor_borrows_its_set_up_and_has_commands_and_scratch_space() {
    #[processor]
    fn sift(
        mut all: Query<&A>,
        mut sums: Local<Scratch<u32>>,
        rendezvous: &Rendezvous,
        commands: &mut Commands,
    ) {
        let wanted: Vec<bool> = (0..1000).map(|i| i % 250 == 0).collect();
        commands.spawn(B(1));
        all.par_for_each_with((&mut *commands, &mut *sums), |a, (commands, sum)| {
            rendezvous.meet();
            *sum += a.0;
            if wanted[a.0 as usize] {
                commands.spawn(B(a.0));
            }
        });
        commands.spawn(B(sums.iter_mut().map(std::mem::take).sum()));
    }

    let mut sim = on_threads::<sift>(4, World::new());
    sim.world_mut().spawn_batch((0..1000).map(A));
    sim.tick(1.0).unwrap();
    let spawned: Vec<u32> = sim.world().query::<&B>().iter().map(|b| b.0).collect();
    assert_eq!(spawned, [1, 0, 250, 500, 750, 499_500]);
}

#[test]
fn a_parallel_loop_may_run_inside_a_parallel_processor() {
    #[processor(parallel)]
    fn pair(a: &A, mut others: Query<&B>, commands: &mut Commands) {
        others.par_for_each_with(commands, |b, commands| {
            commands.spawn(Name(format!("{} {}", a.0, b.0)));
        });
    }

    let mut sim = on_threads::<pair>(4, World::new());
    sim.world_mut().spawn_batch((0..40).map(|i| (A(i), B(i))));
    sim.tick(1.0).unwrap();
    let expected = (0..40).flat_map(|a| (0..40).map(move |b| Name(format!("{a} {b}"))));
    assert!(sim.world().query::<&Name>().iter().cloned().eq(expected));
}
