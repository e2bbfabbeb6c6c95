//! A run that was saved goes on exactly as one that never was.

use mass::prelude::*;

use crate::churn::{Seen, simulation, step, stir};
use crate::route::{Keeper, ROUTES};
use crate::sample::Elder;

fn steps(sim: &mut Simulation, count: usize) -> Vec<Seen> {
    (0..count).map(|_| step(sim)).collect()
}

fn random(seed: u64) -> Random {
    World::builder().seed(seed).build().unwrap().random_source().for_frame()
}

#[test]
fn a_simulation_continues_as_if_never_saved_when_fresh_and_when_rolled_back() {
    for seed in 0..12 {
        let mut random = random(seed);
        let before = random.below(25);
        let expected = steps(&mut simulation(seed, 1), before + 12).split_off(before);

        let mut saved = simulation(seed, 1);
        steps(&mut saved, before);
        for kept in ROUTES.map(|route| saved.keep(route)) {
            let mut fresh = simulation(999, 2);
            fresh.bring_back(&kept);
            assert_eq!(steps(&mut fresh, 12), expected, "fresh, seed {seed}");

            stir(saved.world_mut(), &mut random);
            assert_ne!(steps(&mut saved, 3), expected[..3]);
            saved.bring_back(&kept);
            assert_eq!(steps(&mut saved, 12), expected, "rolled back, seed {seed}");
        }
    }
}

#[test]
fn a_world_alone_continues_as_if_never_saved() {
    let start = |seed| {
        let mut sim = simulation(seed, 1);
        steps(&mut sim, 10);
        sim.into_world()
    };
    let go_on = |world: &mut World| {
        let mut random = random(5);
        for _ in 0..10 {
            stir(world, &mut random);
            world.flush().unwrap();
        }
        (world.query::<Entity>().entities(), world.checksums().unwrap())
    };
    for seed in 0..4 {
        let expected = go_on(&mut start(seed));
        for route in ROUTES {
            let mut other = start(seed + 100);
            other.bring_back(&start(seed).keep(route));
            assert_eq!(go_on(&mut other), expected, "{route:?}, seed {seed}");
        }
    }
}

#[test]
fn hundreds_of_rollbacks_leave_no_mark() {
    let (mut straight, mut rolling, mut random) = (simulation(1, 1), simulation(1, 1), random(2));
    for frame in 0..60 {
        let kept = rolling.keep(ROUTES[frame % 3]);
        for _ in 0..5 {
            stir(rolling.world_mut(), &mut random);
            rolling.tick(0.1).unwrap();
            rolling.bring_back(&kept);
        }
        assert_eq!(step(&mut rolling), step(&mut straight), "frame {frame}");
    }
}

#[test]
fn an_observer_gets_the_same_slices_though_a_load_sizes_chunks_anew() {
    #[derive(Subsystem, Default)]
    struct Slices(Vec<usize>);
    #[observer(add = Elder)]
    fn measure(entities: &[Entity], slices: &mut Slices) {
        slices.0.push(entities.len());
    }
    let go_on = |world: &mut World| {
        world.insert_subsystem(Slices::default());
        world.observe::<measure>();
        // The filter hides the count, so the chunk grows step by step.
        world.spawn_batch((0..400).filter(|at| at % 2 == 0).map(|_| Elder));
        world.remove_subsystem::<Slices>().unwrap().0
    };

    for route in ROUTES {
        let (mut saved, mut loaded) = (World::new(), World::new());
        let all = saved.spawn_batch((0..300).map(|_| Elder));
        saved.despawn_batch(&all[1..]);
        loaded.bring_back(&saved.keep(route));
        assert_eq!(go_on(&mut loaded), go_on(&mut saved));
    }
}

#[test]
fn a_fault_of_the_abandoned_run_does_not_outlast_a_restore() {
    #[derive(Tag)]
    struct Armed;
    #[observer(add = Armed, manual)]
    fn refuse(_: Entity) -> Result<(), &'static str> {
        Err("no arms")
    }
    let mut sim = Simulation::builder().add::<refuse>().build().unwrap();
    let start = sim.checkpoint().unwrap();
    sim.world_mut().spawn(Armed);
    sim.restore(&start).unwrap();
    assert!(sim.tick(0.1).is_ok());
}

#[test]
fn start_up_does_not_run_again_on_a_world_that_was_loaded_in_mid_run() {
    #[processor(manual)]
    fn populate(commands: &mut Commands) {
        commands.spawn(());
    }
    let build = || Simulation::builder().startup::<populate>().build().unwrap();
    let (mut saved, mut fresh) = (build(), build());
    saved.tick(0.1).unwrap();
    fresh.world_mut().load_bytes(&saved.to_bytes(mass::SnapshotFormat::Binary).unwrap()).unwrap();
    fresh.tick(0.1).unwrap();
    assert_eq!(fresh.world().len(), 1);
}
