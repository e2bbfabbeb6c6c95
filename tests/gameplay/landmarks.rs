//! Queries that look for tags, run by agents in ordinary processors.

use mass::SnapshotFormat;
use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{AtTag, Error};
use serde::{Deserialize, Serialize};

use crate::cast::*;

#[derive(Fragment, Default, Serialize, Deserialize)]
struct Goal(Option<Vec3>);

/// Whether its agents choose before `Spawning`.
#[derive(Tag)]
struct Early;

type Surroundings<'a> = (&'a PointQueries, &'a Landmarks);

fn best(at: &Transform, (queries, landmarks): Surroundings) -> Option<Vec3> {
    let mut site = Site::among(landmarks, *at, Random::new(1));
    queries.get("q").unwrap().best(&mut site).unwrap().map(|point| point.position)
}

#[processor(manual, parallel, after = Spawning)]
fn choose(goal: &mut Goal, at: &mut Transform, around: Surroundings, _: Without<Early>) {
    goal.0 = best(at, around);
}

#[processor(manual, parallel, before = Spawning)]
fn choose_early(goal: &mut Goal, at: &Transform, around: Surroundings, _: With<Early>) {
    goal.0 = best(at, around);
}

const NEAREST_WELL: &str = "at_tag = 'Well'\nrules = [{ distance = true, weight = -1 }]";

/// A spawner places wells at x = -10 and x = 10.
fn village(query: &str) -> Simulation {
    let wells = "count = 2\nconfigs.well = 1\ngenerators = [{ places = [[-10, 0], [10, 0]] }]";
    let content = catalog()
        .config_toml("well", "transform = true\nassorted.Well = true")
        .spawner_toml("wells", wells)
        .query_toml("q", query);
    let builder = Simulation::builder().add::<choose>().add::<choose_early>();
    builder.plugin(content.build().unwrap()).threads(2).build().unwrap()
}

fn agent(x: f32) -> (Transform, Goal) {
    (Transform::at(Vec3::X * x), Goal(None))
}

fn goal_after_tick(sim: &mut Simulation, agent: Entity) -> Option<f32> {
    sim.tick(0.1).unwrap();
    sim.world().get::<Goal>(agent).unwrap().0.map(|goal| goal.x)
}

#[test]
fn an_agent_finds_what_was_spawned_in_the_same_frame_and_not_what_is_gone() {
    let mut sim = village(NEAREST_WELL);
    let west = sim.world_mut().spawn(agent(-1.0));
    assert_eq!(goal_after_tick(&mut sim, west), Some(-10.0));
    sim.world_mut().subsystem_mut::<Spawners>().unwrap().get_mut("wells").unwrap().despawn();
    assert_eq!(goal_after_tick(&mut sim, west), None);
}

#[test]
fn distances_follow_a_landmark_that_moves() {
    let mut sim = village(
        "places = [[-8, 0], [0, 0], [30, 0]]\nrules = [{ distance_to_tag = 'Well', weight = -1 }]",
    );
    let walker = sim.world_mut().spawn(agent(0.0));
    assert_eq!(goal_after_tick(&mut sim, walker), Some(-8.0));
    let wells = sim.world_mut().query_mut::<&mut Transform>();
    wells.filtered::<With<Well>>().for_each(|well| well.position.x += 20.0);
    assert_eq!(goal_after_tick(&mut sim, walker), Some(30.0));
}

#[test]
fn an_agent_that_chooses_before_spawning_sees_the_last_frame_after_a_load_too() {
    let (mut sim, mut loaded) = (village(NEAREST_WELL), village(NEAREST_WELL));
    let east = sim.world_mut().spawn((agent(1.0), Early));
    assert_eq!(goal_after_tick(&mut sim, east), None);
    loaded.load_bytes(&sim.to_bytes(SnapshotFormat::Json).unwrap()).unwrap();
    assert_eq!(goal_after_tick(&mut sim, east), Some(10.0));
    assert_eq!(goal_after_tick(&mut loaded, east), Some(10.0));
}

#[test]
fn a_tag_that_no_query_of_the_catalog_names_is_an_error() {
    let sim = village(NEAREST_WELL);
    let landmarks = sim.world().subsystem().unwrap();
    let mut site = Site::among(landmarks, Transform::default(), Random::new(1));
    let error = PointQuery::new(AtTag::of::<Armed>()).best(&mut site).unwrap_err();
    assert!(matches!(error, Error::NoLandmark { tag, .. } if tag == "Armed"));
}
