//! Whole cities: a real network, which is kept outside the repository, and a small one.

use mass::{SnapshotFormat, prelude::*};
use mass_gameplay::prelude::*;
use mass_gameplay::{LaneTags, Vehicle, ZoneGraph};

use crate::audit::assert_apart;
use crate::streets::*;

fn bologna() -> Option<ZoneGraph> {
    shared_network("sumo/acosta_peds.net.xml")
}

#[test]
fn bologna_is_read_whole_and_its_traffic_flows_without_overlaps() {
    let Some(graph) = bologna() else { return };
    assert_eq!((graph.named_lanes(), graph.light_programs().len()), (1265, 7));
    // Its road 212 begins on top of a junction that it is no part of.
    assert!(!graph.notes().iter().any(|it| it.contains("pass over")));
    let count = |tags: LaneTags| graph.lanes().filter(|it| it.1.tags() == tags).count();
    let crossing = LaneTags::PEDESTRIAN | LaneTags::CROSSING;
    assert_eq!([LaneTags::VEHICLES, LaneTags::BUS].map(count), [245, 21]);
    assert_eq!([LaneTags::PEDESTRIAN, crossing].map(count), [2 * 184, 2 * 160]);
    let lit = graph.lanes().filter(|it| it.1.tags() == crossing && it.1.light().is_some());
    assert_eq!(lit.count(), 2 * 49);

    let mut sim = populated(graph, [288, 12, 1000], Vec2::new(1490.0, 830.0), 1);
    for _ in 0..600 {
        sim.tick(0.25).unwrap();
        assert_apart(&sim);
    }
    let speeds: Vec<_> = sim.world().query::<&Vehicle>().iter().map(Vehicle::speed).collect();
    assert!(speeds.iter().sum::<f32>() / 300.0 > 3.0);
}

#[test]
fn a_large_crowd_is_the_same_on_any_number_of_threads() {
    let checksum = |threads| {
        let mut sim = populated(crossroads(true), [20, 4, 0], Vec2::ZERO, threads);
        let sidewalk = &graph(&sim)[lane(&sim, "west_0")];
        let places: Vec<_> = (0..4000).map(|nth| sidewalk.at(0.03 * nth as f32)).collect();
        Spawn::of("far_stroller").at(sim.world_mut(), &places).unwrap();
        run(&mut sim, 1, |_| {});
        sim.world().checksum().unwrap()
    };
    assert_eq!(checksum(1), checksum(4));
}

#[test]
fn a_busy_junction_never_locks_up() {
    for lights in [false, true] {
        let mut sim = populated(crossroads(lights), [20, 4, 40], Vec2::ZERO, 1);
        run(&mut sim, 60, assert_apart);
        let trips = |sim: &Simulation| {
            let all = sim.world().query::<(Entity, &Vehicle)>();
            all.iter().map(|(entity, it)| (entity, it.trip())).collect::<Vec<_>>()
        };
        let before = trips(&sim);
        run(&mut sim, 240, assert_apart);
        assert!(trips(&sim).iter().all(|trip| !before.contains(trip)), "lights: {lights}");
    }
}

#[test]
fn a_loaded_city_goes_on_the_same_on_any_number_of_threads() {
    let build = |threads| populated(crossroads(true), [20, 4, 40], Vec2::ZERO, threads);
    let mut sim = build(1);
    run(&mut sim, 32, |_| {});
    let saved = [SnapshotFormat::Binary, SnapshotFormat::Json].map(|it| sim.to_bytes(it).unwrap());
    run(&mut sim, 20, |_| {});
    for bytes in &saved {
        let mut loaded = build(3);
        loaded.load_bytes(bytes).unwrap();
        run(&mut loaded, 20, |_| {});
        assert_eq!(loaded.world().checksum().unwrap(), sim.world().checksum().unwrap());
    }

    let mut elsewhere = populated(fork(), [0, 0, 0], Vec2::ZERO, 1);
    elsewhere.load_bytes(&saved[0]).unwrap();
    let error = (0..10).try_for_each(|_| elsewhere.tick(0.1)).unwrap_err().to_string();
    assert!(error.contains("another `ZoneGraph`"), "{error}");
}

#[test]
fn a_fleet_of_many_batches_is_the_same_on_any_number_of_threads() {
    let Some(graph) = shared_network("sumo/acosta_peds.net.xml") else { return };
    let checksum = |threads| {
        let mut sim = populated(graph.clone(), [500, 20, 0], Vec2::splat(800.0), threads);
        run(&mut sim, 6, |_| {});
        // These ticks are cut into several steps.
        (0..8).for_each(|_| sim.tick(1.5).unwrap());
        assert_apart(&sim);
        sim.world().checksum().unwrap()
    };
    assert_eq!(checksum(1), checksum(4));
}
