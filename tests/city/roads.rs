//! Vehicles between junctions.

use std::collections::BTreeSet;

use mass_gameplay::prelude::*;
use mass_gameplay::{
    Driver, DynamicTags, LaneTags, Parked, ParkingSpaces, Trailer, VehicleBody, ZonePolygon,
};

use crate::audit::assert_apart;
use crate::streets::*;

const TEXTBOOK: &str = "[vehicle]
    desired_speed = 33.333333\nspeed_factor = 1\ntime_gap = 1.5\nstandstill_gap = 2\nexponent = 4";

#[test]
fn a_follower_settles_at_the_gap_of_the_intelligent_driver_model() {
    for (speed, expected) in [(10.0, 17.07), (20.0, 34.30)] {
        for (dt, leader_first) in [(1.0 / 30.0, true), (0.5, true), (0.5, false)] {
            let mut sim = simulation(road("one", 3000.0), catalog().config_toml("idm", TEXTBOOK));
            let places = if leader_first { [80.0, 20.0] } else { [20.0, 80.0] };
            let mut cars = places.map(|along| put(&mut sim, "idm", "road_0", along));
            cars.rotate_left(usize::from(!leader_first));
            sim.world_mut().insert(cars[0], Driver::new(speed)).unwrap();
            (0..(120.0 / dt) as u32).for_each(|_| sim.tick(dt).unwrap());
            let gap = position(&sim, cars[0]).x - position(&sim, cars[1]).x - 4.5;
            assert!((gap / expected - 1.0).abs() < 0.001, "{gap} m at {speed} m/s");
        }
    }
}

#[test]
fn nobody_runs_into_a_vehicle_that_stands_whatever_the_step() {
    for dt in [0.05, 1.0, 7.0] {
        let mut sim = simulation(road("one", 900.0), catalog());
        let cars = [700.0, 60.0, 40.0, 20.0].map(|along| put(&mut sim, "car", "road_0", along));
        sim.world_mut().insert(cars[0], Driver::new(0.0)).unwrap();
        for _ in 0..(70.0 / dt) as u32 {
            sim.tick(dt).unwrap();
            assert_apart(&sim);
        }
        let gap = position(&sim, cars[0]).x - position(&sim, cars[1]).x - 4.5;
        assert!((1.99..2.6).contains(&gap), "{gap}");
    }
}

#[test]
fn a_fast_vehicle_overtakes_without_a_jump() {
    let mut sim = simulation(road("two", 900.0), catalog());
    let [slow, fast] = [90.0, 20.0].map(|along| put(&mut sim, "car", "road_0", along));
    sim.world_mut().insert(slow, Driver::new(5.0)).unwrap();
    let mut y = position(&sim, fast).y;
    run(&mut sim, 30, |sim| {
        assert_apart(sim);
        assert!((std::mem::replace(&mut y, position(sim, fast).y) - y).abs() < 0.3);
    });
    assert!(position(&sim, fast).x > position(&sim, slow).x + 50.0);
    assert_eq!(lane_of(&sim, fast), "road_1");
}

#[test]
fn vehicles_get_off_a_lane_that_ends() {
    let narrow = shapes().spline(spline("wide", "two", &[[0.0, 0.0], [150.0, 0.0]]));
    let corners = [[150.0, -5.0], [160.0, -5.0], [160.0, 5.0], [150.0, 5.0]].map(Vec2::from);
    let narrow = narrow.spline(spline("slim", "one", &[[160.0, -1.6], [900.0, -1.6]]));
    let built = narrow.polygon(ZonePolygon::new("neck", corners)).build().unwrap();
    let mut sim = simulation(built, catalog());
    let mut dynamic = DynamicTags::default();
    dynamic.set(graph(&sim), lane(&sim, "neck_1"), LaneTags::CLOSED);
    sim.world_mut().insert_subsystem(dynamic);
    let places = (0..16).map(|nth| (["wide_0", "wide_1"][nth % 2], 145.0 - 8.0 * (nth / 2) as f32));
    let cars: Vec<_> = places.map(|(name, along)| put(&mut sim, "car", name, along)).collect();
    let mut through = BTreeSet::new();
    run(&mut sim, 90, |sim| {
        assert_apart(sim);
        through.extend(cars.iter().filter(|&&car| lane_of(sim, car) == "slim_0"));
    });
    assert_eq!(through, cars.iter().copied().collect::<BTreeSet<_>>());
}

#[test]
fn a_vehicle_enters_again_on_a_new_trip() {
    let mut sim = simulation(road("one", 200.0), catalog());
    let car = put(&mut sim, "car", "road_0", 190.0);
    assert_eq!(vehicle(&sim, car).trip(), 1);
    run(&mut sim, 4, |_| {});
    assert_eq!(vehicle(&sim, car).trip(), 2);
    assert!(position(&sim, car).x < 60.0);
}

#[test]
fn a_vehicle_with_no_room_waits_for_a_free_entry() {
    let mut sim = simulation(road("one", 400.0), catalog());
    let cars = [(); 3].map(|()| put(&mut sim, "car", "road_0", 8.0));
    assert_eq!(cars.map(|car| vehicle(&sim, car).place().is_some()), [true, false, false]);
    run(&mut sim, 15, assert_apart);
    assert_eq!(cars.map(|car| vehicle(&sim, car).place().is_some()), [true; 3]);
}

#[test]
fn a_trailer_follows_its_tractor_round_a_corner_and_goes_with_it() {
    let mut sim = simulation(crossroads(false), catalog());
    let truck = put(&mut sim, "truck", "west_2", 80.0);
    let trailer = put(&mut sim, "trailer", "west_2", 70.0);
    let goal = lane(&sim, "south_1");
    sim.world_mut().get_mut::<mass_gameplay::Vehicle>(truck).unwrap().drive_to(goal);
    run(&mut sim, 14, |sim| {
        assert_apart(sim);
        assert!((6.5..7.11).contains(&position(sim, truck).distance(position(sim, trailer))));
    });
    let towed = *sim.world().get::<Trailer>(trailer).unwrap();
    assert_eq!((towed.tractor(), towed.place().unwrap().lane), (Some(truck), goal));
    sim.world_mut().despawn(truck).unwrap();
    sim.tick(0.1).unwrap();
    assert!(sim.world().is_empty());
}

#[test]
fn a_vehicle_that_is_too_large_for_the_graph_is_an_error() {
    let mut sim =
        simulation(road("one", 99.0), catalog().config_toml("coach", "vehicle.length = 12"));
    let spawned = Spawn::of("coach").one(sim.world_mut()).map(drop).map_err(|it| it.to_string());
    let error = spawned.and_then(|()| sim.tick(0.1).map_err(|it| it.to_string())).unwrap_err();
    assert!(error.contains("12 by 1.8 m") && error.contains("larger"), "{error}");
}

#[test]
fn parked_vehicles_take_the_spaces_of_their_type_clear_of_everyone() {
    let graph = crossroads(false);
    let types = [
        ("car", VehicleBody { length: 4.5, width: 1.8 }),
        ("van", VehicleBody { length: 6.0, width: 2.0 }),
    ];
    let spaces = ParkingSpaces::beside(&graph, &types);
    let vans: Vec<_> = spaces.of("van").map(|space| space.place).collect();
    assert!(vans.len() > 50);
    let spawner =
        format!("count = {}\nconfigs.van = 1\ngenerators = [{{ at_parking = 'van' }}]", vans.len());
    let catalog = catalog().config_toml("van", "parked = { length = 6, width = 2 }");
    let mut sim = simulation(graph, catalog.spawner_toml("vans", &spawner));
    sim.world_mut().insert_subsystem(spaces);
    put(&mut sim, "stroller", "west_0", 30.0);
    put(&mut sim, "car", "west_2", 30.0);
    run(&mut sim, 20, assert_apart);
    let parked = sim.world().query::<&Transform>().filtered::<mass::With<Parked>>();
    assert_eq!(parked.iter().filter(|place| vans.contains(place)).count(), vans.len());
}

#[test]
fn lights_that_nothing_switches_and_vehicles_without_a_lane_get_a_warning() {
    let content = Catalog::new().config_toml("tram", "vehicle.lanes.all = ['dangerous']");
    let builder = mass::Simulation::builder().plugin(content.build().unwrap().quiet());
    let mut sim = builder.subsystem(crossroads(true)).build().unwrap();
    Spawn::of("tram").one(sim.world_mut()).unwrap();
    run(&mut sim, 3, |_| ());
    let given = sim.world().subsystem::<mass_gameplay::Warnings>().unwrap().list().join("\n");
    assert!(given.contains("`vehicle.lanes`") && given.contains("`at_lights`"), "{given}");
}
