use super::{crowd_on, map_of};
use crate::crowd::{Crowd, Settings, Trips, checksum};
use crate::ground::Ground;

/// Two rooms with a door between them, a closet and a single cell that are cut off.
const ROOMS: [&str; 6] = [
    ".....@.....@.",
    ".@@..@.....@@",
    "..@........@.",
    ".@@..@.@@@.@.",
    ".....@...@.@.",
    ".....@...@.@.",
];

#[test]
fn every_agent_arrives_and_sets_out_again() {
    let map = map_of(&ROOMS);
    for (cell_size, agents) in [(0.1, 1), (1.0, 30), (2.0, 60)] {
        let mut crowd = crowd_on(&map, agents, cell_size);
        let mut waiting: Vec<_> = crowd.sightings().into_iter().enumerate().collect();
        for _second in 0..90 {
            (0..30).for_each(|_| crowd.step().unwrap());
            let now = crowd.sightings();
            waiting.retain(|(agent, start)| now[*agent].destination == start.destination);
            if waiting.is_empty() {
                break;
            }
        }
        assert_eq!(waiting, [], "cell size {cell_size}");
        assert!(crowd.arrivals() >= agents as u64);
    }
}

#[test]
fn in_a_region_of_one_cell_everyone_has_arrived() {
    let mut crowd = crowd_on(&map_of(&["."]), 3, 2.0);
    (0..10).for_each(|_| crowd.step().unwrap());
    assert_eq!(crowd.arrivals(), 3);
}

#[test]
fn crossing_streams_keep_apart() {
    let mut crowd = crowd_on(&map_of(&[&*".".repeat(48); 8]), 150, 0.75);
    for _second in 0..12 {
        let agents = crowd.sightings();
        for (index, a) in agents.iter().enumerate() {
            for b in &agents[..index] {
                let distance = (a.position - b.position).length();
                assert!(distance > 0.3, "{distance} m between {a:?} and {b:?}");
            }
        }
        (0..30).for_each(|_| crowd.step().unwrap());
    }
}

#[test]
fn the_checksum_depends_on_the_seed_and_not_on_the_threads() {
    let map = map_of(&[&*".".repeat(30); 20]);
    let run = |threads, seed| {
        let mut crowd = Crowd::new(
            &Ground::Map(map.clone()),
            &Trips::Wandering,
            Settings { agents: 1000, cell_size: 2.0, threads, seed },
        )
        .unwrap();
        // Long enough for new plans, arrivals and departures.
        (0..90).for_each(|_| crowd.step().unwrap());
        (checksum(&crowd.sightings(), false), crowd.arrivals())
    };
    let serial = run(1, 1);
    assert!(serial.1 > 0);
    assert_eq!(run(2, 1), serial);
    assert_eq!(run(8, 1), serial);
    assert_ne!(run(1, 2).0, serial.0);
}

#[test]
fn the_town_is_one_region() {
    assert_eq!(crate::ground::town().grid(2.0).unwrap().regions().count(), 1);
}
