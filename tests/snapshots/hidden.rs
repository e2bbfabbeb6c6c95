//! What is kept beside the chunks comes back: toggles, changes yet to be seen, repeated keys, and the
//! signals that a new receiver gets.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use crate::route::{Keeper, ROUTES};

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(tracked)]
struct Stamina(u32);
#[derive(Tag)]
#[mass(toggle)]
struct Dazed;
#[derive(Fragment, Clone, Serialize, Deserialize)]
struct Seat(#[mass(primary_index)] u32);
#[derive(Signal, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Knock(u32);
#[derive(Subsystem, Default)]
struct Seen(Vec<(&'static str, Entity)>);

#[processor(manual)]
fn look(
    changed: Query<Entity, Changed<Stamina>>,
    added: Query<Entity, Added<Stamina>>,
    seen: &mut Seen,
) {
    seen.0.extend(
        changed.iter().map(|it| ("changed", it)).chain(added.iter().map(|it| ("added", it))),
    );
}

#[observer(manual, add = Dazed)]
fn daze(entity: Entity, seen: &mut Seen) {
    seen.0.push(("dazed", entity));
}

#[processor(manual)]
fn answer(_: Signals<Knock>) {}

fn empty() -> Simulation {
    Simulation::builder()
        .add::<look>()
        .add::<daze>()
        .add::<answer>()
        .subsystem(Seen::default())
        .build()
        .unwrap()
}

fn tick(sim: &mut Simulation) -> Vec<(&'static str, Entity)> {
    sim.tick(0.1).unwrap();
    std::mem::take(&mut sim.world_mut().subsystem_mut::<Seen>().unwrap().0)
}

/// A game that has something of each kind waiting.
fn filled() -> Simulation {
    let mut sim = empty();
    let world = sim.world_mut();
    let all = world.spawn_batch((0..4).map(|it| (Stamina(it), Seat(it))));
    world.add_archetype("sleepers", &Composition::of::<Dazed>(), None).unwrap();
    world.insert(all[0], Dazed).unwrap();
    world.announce(Knock(1));
    world.get_mut::<Seat>(all[0]).unwrap().0 = 3;
    assert!(sim.tick(0.1).is_err());
    let world = sim.world_mut();
    world.get_mut::<Stamina>(all[1]).unwrap().0 = 9;
    world.spawn(Stamina(4));
    world.query_mut::<Toggle<Dazed>>().get_mut(all[2]).unwrap().set(true);
    sim
}

fn assert_is_filled(sim: &mut Simulation) {
    let mut all = sim.world().query::<Entity>().entities();
    all.sort();
    assert_eq!(
        sim.world().query::<Entity>().filtered::<With<Dazed>>().entities(),
        [all[0], all[2]]
    );
    assert_eq!(Seat::by_0(sim.world(), &3), Some(all[3]));
    let mut late = sim.world_mut().signal_reader::<Knock>();
    assert_eq!(late.read(sim.world_mut()).unwrap().values(), [Knock(1)]);
    sim.world_mut().subsystem_mut::<Seen>().unwrap().0.clear();
    sim.world_mut().get_mut::<Stamina>(all[3]).unwrap().0 = 3;
    assert_eq!(
        tick(sim),
        [("changed", all[1]), ("changed", all[4]), ("added", all[4]), ("dazed", all[2])]
    );
    assert_eq!(tick(sim), []);
    let sleepers = sim.world().archetype_named("sleepers").unwrap();
    let new = sim.world_mut().spawn_in(sleepers, [()]).unwrap();
    assert!(sim.world().has::<Dazed>(new[0]));
}

#[test]
fn all_of_it_comes_back_by_every_route() {
    assert_is_filled(&mut filled());
    for route in ROUTES {
        let (mut original, mut loaded) = (filled(), empty());
        let kept = original.keep(route);
        loaded.bring_back(&kept);
        assert_eq!(loaded.world().checksums().unwrap(), original.world().checksums().unwrap());
        assert_is_filled(&mut loaded);
        tick(&mut original);
        original.bring_back(&kept);
        assert_is_filled(&mut original);
    }
}

#[test]
fn files_of_version_2_still_load() {
    for bytes in
        [&include_bytes!("fixtures/version-2.mass")[..], include_bytes!("fixtures/version-2.json")]
    {
        let mut sim = empty();
        sim.load_bytes(bytes).unwrap();
        assert_is_filled(&mut sim);
    }
}

#[test]
fn a_file_whose_toggles_or_ticks_do_not_fit_its_entities_is_refused() {
    let sound: serde_json::Value =
        serde_json::from_slice(include_bytes!("fixtures/version-2.json")).unwrap();
    let damage = [
        ("/types/0/holders", serde_json::json!(["77v1"])),
        ("/types/0/flipped", serde_json::json!(["0v9"])),
        ("/types/2/ticks", serde_json::json!([1, 1])),
        ("/types/2/ticks/1", serde_json::json!(u64::MAX)),
        ("/families/1/toggles", serde_json::json!([1])),
        ("/signals/0/read", serde_json::json!(2)),
    ];
    for (place, value) in damage {
        let mut file = sound.clone();
        *file.pointer_mut(place).unwrap() = value;
        crate::route::assert_says(empty().load_bytes(file.to_string().as_bytes()), "damaged");
    }
}

#[test]
fn a_signal_that_was_received_needs_no_saving_and_is_not_read_again() {
    #[derive(Signal)]
    struct Unsavable;
    #[processor]
    fn hear(_: Signals<Unsavable>, _: Signals<Knock>) {}
    for route in ROUTES {
        let mut world = World::new();
        let mut reader = world.signal_reader::<Knock>();
        world.announce(Unsavable);
        world.announce(Knock(1));
        world.run::<hear>(0.1).unwrap();
        assert_eq!(reader.read(&mut world).unwrap().len(), 1);
        world.bring_back(&world.keep(route));
        assert!(reader.read(&mut world).unwrap().is_empty());
    }
}

#[test]
fn an_observers_switch_is_saved() {
    let mut sim = empty();
    sim.world_mut().set_observer_enabled::<daze>(false).unwrap();
    let mut loaded = empty();
    loaded.bring_back(&sim.keep(ROUTES[0]));
    loaded.world_mut().spawn(Dazed);
    assert_eq!(tick(&mut loaded), []);
}

#[test]
fn a_checksum_can_cover_the_signals_that_wait_whatever_a_host_has_read() {
    let sums = |send: fn(&mut World), ticks: usize| {
        let mut sim = empty();
        send(sim.world_mut());
        (0..ticks).for_each(|_| _ = tick(&mut sim));
        (sim.world().checksum().unwrap(), sim.world().checksum_with_signals().unwrap())
    };
    let quiet = sums(|_| {}, 0);
    let waiting = [
        sums(|it| it.announce(Knock(1)), 0),
        sums(|it| it.announce(Knock(2)), 0),
        sums(|it| it.announce_after(5.0, Knock(1)).unwrap(), 0),
    ];
    assert!(waiting.iter().all(|it| it.0 == quiet.0 && it.1 != quiet.1));
    assert!(waiting[0] != waiting[1] && waiting[0] != waiting[2]);
    let lagging = |world: &mut World| {
        std::mem::forget(world.signal_reader::<Knock>());
        world.announce(Knock(1));
    };
    assert_eq!(sums(lagging, 1), sums(|_| {}, 1));
}

#[test]
fn threads_share_a_checkpoint() {
    let checkpoint = filled().checkpoint().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let mut sim = empty();
                sim.restore(&checkpoint).unwrap();
                assert_is_filled(&mut sim);
            });
        }
    });
}

#[test]
fn changes_stay_exact_when_rows_move_before_and_after_the_first_look_at_a_loaded_world() {
    for route in ROUTES {
        let mut sim = empty();
        let all = sim.world_mut().spawn_batch((0..3000).map(Stamina));
        tick(&mut sim);
        let kept = sim.keep(route);
        sim.bring_back(&kept);
        for round in 0..4 {
            let mut commands = Commands::new();
            commands.spawn((Stamina(0), Seat(5000 + round as u32)));
            for (nth, &entity) in all.iter().enumerate().skip(round).step_by(7) {
                commands.insert(entity, Seat(nth as u32));
            }
            sim.world_mut().apply(&mut commands).unwrap();
            let mut written: Vec<Entity> = all.iter().copied().step_by(5 + round).collect();
            let write = |(entity, it): (Entity, &mut Stamina)| {
                it.0 += u32::from(written.binary_search(&entity).is_ok());
            };
            sim.world_mut().query_mut::<(Entity, &mut Stamina)>().for_each(write);
            let seen = tick(&mut sim);
            let of = |kind| seen.iter().filter(move |it| it.0 == kind).map(|it| it.1);
            let mut changed: Vec<Entity> = of("changed").collect();
            changed.sort();
            written.extend(of("added"));
            assert_eq!((changed, of("added").count()), (written, 1));
        }
    }
}
