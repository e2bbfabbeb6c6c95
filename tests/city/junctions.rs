//! Lights, right of way and crossings.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    Driver, DynamicTags, LaneFollower, LaneTags, Light, NavGoal, NavStatus, TrafficLights,
};

use crate::audit::assert_apart;
use crate::streets::*;

fn lit() -> Simulation {
    let mut sim = simulation(crossroads(true), catalog());
    Spawn::of("lights").one(sim.world_mut()).unwrap();
    sim
}

/// The cars, in the order in which they reach the middle of the junction.
fn order(sim: &mut Simulation, cars: &[Entity]) -> Vec<Entity> {
    let mut order = Vec::new();
    run(sim, 25, |sim| {
        assert_apart(sim);
        let there =
            cars.iter().filter(|&&car| !order.contains(&car) && position(sim, car).length() < 8.0);
        order.extend(there.collect::<Vec<_>>());
    });
    order
}

#[test]
fn a_vehicle_waits_at_red_with_its_nose_behind_the_line() {
    // The street from south to north is green for the first 25 of each 60 seconds.
    let mut sim = lit();
    let car = send(&mut sim, "west_2", 50.0, "east_1");
    run(&mut sim, 30, |sim| assert!(position(sim, car).x < -12.25));
    assert!(position(&sim, car).x > -13.0 && vehicle(&sim, car).speed() < 0.01);
    run(&mut sim, 7, |_| {});
    assert_eq!(lane_of(&sim, car), "east_1");
}

#[test]
fn nobody_enters_on_red_or_brakes_hard_whenever_it_arrives() {
    for delay in 0..24 {
        let mut sim = lit();
        sim.tick(10.0 + 0.4 * delay as f32).unwrap();
        let car = send(&mut sim, "south_2", 20.0, "north_1");
        let mut before = vehicle(&sim, car);
        run(&mut sim, 20, |sim| {
            let now = vehicle(sim, car);
            let lane = &graph(sim)[now.place().unwrap().lane];
            if now.place().unwrap().lane != before.place().unwrap().lane {
                assert_ne!(sim.world().subsystem::<TrafficLights>().unwrap().at(lane), Light::Red);
            }
            assert!(now.trip() != before.trip() || before.speed() - now.speed() < 0.45);
            before = now;
        });
    }
}

#[test]
fn a_goal_that_one_step_leads_across_is_reached() {
    let mut sim = simulation(crossroads(false), catalog());
    let mut reader = sim.world_mut().signal_reader::<mass_gameplay::GoalReached>();
    let across = graph(&sim)[graph(&sim)[lane(&sim, "west_2")].next()[0]].name().to_owned();
    send(&mut sim, "west_2", 50.0, &across);
    (0..3).for_each(|_| sim.tick(6.0).unwrap());
    assert_eq!(reader.read(sim.world_mut()).unwrap().len(), 1);
}

#[test]
fn lights_are_off_without_their_intersection() {
    let mut sim = lit();
    let across = graph(&sim)[lane(&sim, "west_2")].next()[0];
    let shown = |sim: &Simulation| {
        sim.world().subsystem::<TrafficLights>().unwrap().at(&graph(sim)[across])
    };
    assert_eq!(shown(&sim), Light::Red);
    let all = sim.world().query::<Entity>().entities();
    sim.world_mut().despawn_batch(&all);
    assert_eq!(shown(&sim), Light::Off);
}

#[test]
fn the_one_from_the_right_goes_first_even_if_it_is_a_little_later() {
    let mut sim = simulation(crossroads(false), catalog());
    let cars =
        [send(&mut sim, "west_2", 26.0, "east_1"), send(&mut sim, "south_2", 20.0, "north_1")];
    assert_eq!(order(&mut sim, &cars), [cars[1], cars[0]]);
}

#[test]
fn a_left_turn_waits_for_oncoming_traffic() {
    let mut sim = simulation(crossroads(false), catalog());
    let cars =
        [send(&mut sim, "west_2", 30.0, "north_1"), send(&mut sim, "east_2", 20.0, "west_1")];
    assert_eq!(order(&mut sim, &cars), [cars[1], cars[0]]);
}

#[test]
fn four_who_each_must_give_way_all_get_across() {
    let mut sim = simulation(crossroads(false), catalog());
    let trips = [
        ("west_2", "east_1"),
        ("south_2", "north_1"),
        ("east_2", "west_1"),
        ("north_2", "south_1"),
    ];
    let cars = trips.map(|(from, to)| send(&mut sim, from, 60.0, to));
    let mut crossed = order(&mut sim, &cars);
    crossed.extend(order(&mut sim, &cars));
    assert!(cars.iter().all(|car| crossed.contains(car)));
}

#[test]
fn a_vehicle_stays_out_of_a_junction_that_it_cannot_leave() {
    let mut sim = simulation(crossroads(false), catalog());
    // The only other ways out are closed.
    let mut dynamic = DynamicTags::default();
    for name in ["north_1", "south_1"] {
        dynamic.set(graph(&sim), lane(&sim, name), LaneTags::CLOSED);
    }
    sim.world_mut().insert_subsystem(dynamic);
    let blocker = put(&mut sim, "car", "east_1", 117.0);
    sim.world_mut().insert(blocker, Driver::new(0.0)).unwrap();
    let queue: Vec<_> =
        (1..=14).map(|nth| put(&mut sim, "car", "east_1", 117.0 - 7.5 * nth as f32)).collect();
    let cars: Vec<_> =
        (0..5).map(|nth| send(&mut sim, "west_2", 110.0 - 9.0 * nth as f32, "east_1")).collect();
    run(&mut sim, 40, assert_apart);
    assert!(queue.iter().all(|&car| lane_of(&sim, car) == "east_1"));
    assert_eq!(lane_of(&sim, cars[0]), "east_1");
    assert_eq!(lane_of(&sim, cars[4]), "west_2");
    assert!(cars.iter().all(|&car| position(&sim, car).x.abs() > 12.0));

    sim.world_mut().despawn(blocker).unwrap();
    let mut crossed = false;
    run(&mut sim, 50, |sim| crossed |= lane_of(sim, cars[4]) == "east_1");
    assert!(crossed);
}

#[test]
fn a_vehicle_yields_to_someone_on_a_crossing() {
    let mut sim = simulation(crossroads(false), catalog());
    let car = send(&mut sim, "west_2", 50.0, "east_1");
    let walker = put(&mut sim, "walker", "west_0", 0.5);
    let goal = graph(&sim)[lane(&sim, "west_3")].at(5.0).position.truncate();
    sim.world_mut().insert(walker, NavGoal::to(goal)).unwrap();
    let mut slowest = f32::INFINITY;
    run(&mut sim, 22, |sim| {
        assert_apart(sim);
        assert!(!sim.world().get::<LaneFollower>(walker).unwrap().is_waiting());
        if (-30.0..0.0).contains(&position(sim, car).x) {
            slowest = slowest.min(vehicle(sim, car).speed());
        }
    });
    assert!(slowest < 9.0, "{slowest}");
    assert_eq!(sim.world().get::<NavGoal>(walker).unwrap().status(), NavStatus::Arrived);
}

#[test]
fn a_pedestrian_waits_until_the_crossing_opens() {
    let mut sim = lit();
    let walker = put(&mut sim, "walker", "south_0", 2.0);
    let goal = graph(&sim)[lane(&sim, "south_3")].at(5.0).position.truncate();
    sim.world_mut().insert(walker, NavGoal::to(goal)).unwrap();
    run(&mut sim, 29, |sim| assert!(position(sim, walker).x < -3.2));
    assert!(sim.world().get::<LaneFollower>(walker).unwrap().is_waiting());
    run(&mut sim, 18, |_| {});
    assert_eq!(sim.world().get::<NavGoal>(walker).unwrap().status(), NavStatus::Arrived);
}

#[test]
fn someone_who_is_destroyed_on_a_crossing_frees_it() {
    let mut sim = simulation(crossroads(false), catalog());
    let walker = put(&mut sim, "walker", "west_0", 0.5);
    sim.world_mut().insert(walker, NavGoal::to(Vec2::new(-15.0, -4.5))).unwrap();
    run(&mut sim, 4, |_| {});
    assert!(position(&sim, walker).y < 3.2);
    sim.world_mut().despawn(walker).unwrap();
    let car = send(&mut sim, "west_2", 100.0, "east_1");
    run(&mut sim, 9, |_| {});
    assert_eq!(lane_of(&sim, car), "east_1");
}
