//! Agents follow the ground, and every system tells floors apart.

use mass::prelude::*;
use mass_gameplay::glam::{vec2, vec3};
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

fn plain(catalog: Catalog) -> Simulation {
    Simulation::builder().plugin(catalog.build().unwrap()).threads(1).build().unwrap()
}

#[test]
fn a_goal_names_its_floor_and_the_agent_keeps_to_the_ground_on_the_way() {
    for method in METHODS {
        let mut sim = on(house(), Catalog::new().config_toml("it", &walker(method, "")));
        let agent = send(&mut sim, vec3(30.0, 15.0, 0.0), NavGoal::at(vec3(30.0, 15.0, 4.0)));
        let way = walk(&mut sim, agent);
        assert!((39.0..48.0).contains(&length(&way)), "{method}: {}", length(&way));
        for [before, at] in way.array_windows() {
            let on_ramp = (at.z - ((at.x - 8.0) / 3.0).clamp(0.0, 4.0)).abs() < 0.3
                && (12.5..17.5).contains(&at.y);
            assert!(
                (on_ramp || at.z.abs() < 0.3) && before.distance(*at) < 0.5,
                "{method}: {before} to {at}"
            );
        }

        // Without a height, the goal is on the nearest floor that can be reached.
        for (start, floor) in [(vec3(22.0, 15.0, 4.0), 4.0), (vec3(30.0, 5.0, 0.0), 0.0)] {
            let agent = send(&mut sim, start, NavGoal::to(vec2(31.0, 15.0)));
            assert!((walk(&mut sim, agent).last().unwrap().z - floor).abs() < 0.1);
        }
        let agent = send(&mut sim, vec3(30.0, 15.0, 4.0), NavGoal::at(vec3(30.0, 15.0, 9.0)));
        run(&mut sim, 2);
        assert_eq!(status(&sim, agent), NavStatus::Unreachable);
    }
}

#[test]
fn a_crush_pushes_nobody_off_a_deck_and_the_game_can_put_an_agent_on_another_floor() {
    let mut sim =
        on(house(), Catalog::new().config_toml("it", &walker("path", "avoidance = true")));
    let crowd: Vec<_> = (0..60).map(|_| put(&mut sim, "it", vec3(35.5, 19.5, 4.4))).collect();
    run(&mut sim, 40);
    assert!(
        crowd
            .iter()
            .map(|&it| place(&sim, it))
            .all(|it| (it.z - 4.0).abs() < 0.1 && is_in([20.0, 10.2, 35.8, 19.8], &it))
    );
    assert!(crowd.iter().any(|&it| place(&sim, it).x < 34.0));
    for (put_at, found_at) in [
        (vec3(33.0, 17.0, 0.3), vec3(33.0, 17.0, 0.0)),
        (vec3(3.0, 3.0, 50.0), vec3(3.0, 3.0, 0.0)),
        (vec3(-4.0, 5.0, 0.0), vec3(0.4, 5.0, 0.0)),
    ] {
        sim.world_mut()
            .insert(crowd[0], (Transform::at(put_at), Velocity::default(), MoveTarget::default()))
            .unwrap();
        run(&mut sim, 1);
        assert!(place(&sim, crowd[0]).distance(found_at) < 0.2, "{}", place(&sim, crowd[0]));
    }
}

#[test]
fn an_agent_follows_the_heights_of_a_grid_and_a_wall_does_not_lift_it() {
    let mut field = Field::new(Kind::Grid, &walker("path", ""));
    field.block([0.0, 6.0, 48.0, 7.0]);
    let grid = field.0.world_mut().subsystem_mut::<NavGrid>().unwrap();
    assert_eq!(grid.height_at(Vec2::ONE), None);
    grid.cells().for_each(|cell| {
        grid.set_height(cell, if cell.y == 6 { 50.0 } else { 0.25 * grid.centre(cell).x }).unwrap()
    });
    assert!(grid.set_height(glam::IVec2::ZERO, f32::NAN).is_err());
    let agent = field.send([3.0, 5.7], [30.0, 5.7]);
    assert!(walk(&mut field.0, agent)[1..].iter().all(|it| (it.z - 0.25 * it.x).abs() < 0.01));
}

#[test]
fn agents_and_obstacles_push_only_on_their_own_floor() {
    let catalog = || {
        Catalog::new()
            .config_toml("it", "movement = true\nsteering = true\navoidance = true")
            .config_toml("rock", "obstacle.radius = 2")
    };
    for other in ["it", "rock"] {
        for (height, is_pushed) in [(0.0, true), (1.0, true), (3.0, false), (-6.0, false)] {
            let mut sim = plain(catalog());
            let agent = put(&mut sim, "it", vec3(0.0, 0.0, 10.0));
            put(&mut sim, other, vec3(0.1, 0.0, 10.0 + height));
            run(&mut sim, 10);
            assert_eq!(place(&sim, agent).x < -0.01, is_pushed, "{other} at {height}");
        }
    }
}

#[test]
fn a_wall_with_heights_stops_only_the_agents_of_its_floor() {
    let mut sim = plain(
        Catalog::new().config_toml("it", "movement = true\nsteering = true\navoidance = true"),
    );
    let (railing, walls) = (
        WallEdge::new(vec2(2.0, -9.0), vec2(2.0, 9.0)),
        sim.world_mut().subsystem_mut::<Walls>().unwrap(),
    );
    assert!(
        walls.add_edge_between(railing, 5.0..=7.0)
            && !walls.add_edge_between(railing, f32::NAN..=1.0)
    );
    let agents = [0.0, 6.0].map(|z| put(&mut sim, "it", Vec3::Z * z));
    agents
        .iter()
        .for_each(|&it| sim.world_mut().insert(it, MoveTarget::to(vec2(5.0, 0.0))).unwrap());
    run(&mut sim, 5);
    sim.load_bytes(&sim.to_bytes(mass::SnapshotFormat::Json).unwrap()).unwrap();
    run(&mut sim, 60);
    assert_eq!(agents.map(|it| place(&sim, it).x > 2.0), [true, false]);
    assert!(sim.world_mut().subsystem_mut::<Walls>().unwrap().remove_edge(railing));
    run(&mut sim, 40);
    assert!(place(&sim, agents[1]).x > 4.0);
}

#[test]
fn the_spatial_hash_finds_the_entities_of_one_floor() {
    let mut sim = plain(Catalog::new().config_toml("it", "spatial = true"));
    let [above, beside] =
        [vec3(0.0, 0.0, 6.0), vec3(3.0, 0.0, 0.0)].map(|it| put(&mut sim, "it", it));
    run(&mut sim, 1);
    let hash = sim.world().subsystem::<SpatialHash>().unwrap();
    assert_eq!(
        hash.nearest(Vec2::ZERO, 9.0, |_| true).map(|it| (it.entity, it.height)),
        Some((above, 6.0))
    );
    let (floor, mut found) = (hash.between(-1.0..=1.0), Vec::new());
    floor.nearest_k(Vec2::ZERO, 9.0, 5, |_| true, &mut found);
    found.extend(floor.nearest(Vec2::ZERO, 9.0, |_| true));
    found.extend(
        floor.in_radius(Vec2::ZERO, 9.0).chain(floor.in_box(Vec2::NEG_ONE, Vec2::splat(9.0))),
    );
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.entity)), [beside; 4]);
}

fn sitters(traits: &str) -> Catalog {
    let tree = "[[states]]\nname = 'sit'\ntransitions = [{ on = 'failure', to = 'failed' }]
        tasks = [{ find_smart_object = { activity = 'sit', radius = 30 } }, { claim_smart_object = true }, { use_smart_object = true }]
        [[states]]\nname = 'failed'";
    let config = format!(
        "movement.speed = 2\nsteering = true\nsmart_object_user = true\nstate_tree = 'sit'\n{traits}"
    );
    let stool = "smart_object = { activities = ['sit'], use_time = 500 }";
    Catalog::new()
        .state_tree_toml("sit", tree)
        .config_toml("it", &config)
        .config_toml("stool", stool)
}

fn slot_status(sim: &Simulation, object: Entity) -> SlotStatus {
    sim.world().subsystem::<SmartObjects>().unwrap().status(SlotId { object, index: 0 }).unwrap()
}

#[test]
fn a_user_prefers_a_slot_on_its_floor_climbs_to_another_and_never_uses_one_from_below() {
    let mut sim = on(house(), sitters("navigation = true"));
    let [above, beside] =
        [vec3(30.0, 15.0, 4.0), vec3(30.0, 3.0, 0.0)].map(|it| put(&mut sim, "stool", it));
    let users = [(); 2].map(|()| put(&mut sim, "it", vec3(30.0, 15.0, 0.0)));
    run(&mut sim, 300);
    assert_eq!([beside, above].map(|it| slot_status(&sim, it)), users.map(SlotStatus::InUse));
    assert!(place(&sim, users[1]).z > 3.9);

    let mut sim = plain(sitters(""));
    let above = put(&mut sim, "stool", vec3(2.0, 0.0, 6.0));
    put(&mut sim, "it", Vec3::ZERO);
    run(&mut sim, 50);
    assert_eq!(slot_status(&sim, above), SlotStatus::Free);
}

#[test]
fn a_config_and_a_task_can_name_the_floor_of_a_goal() {
    let tree = "[[states]]\nname = 'go'\ntasks = [{ move_to.goal.place = [30, 15, 4] }]\ntransitions = [{ on = 'success', to = 'there' }]\n[[states]]\nname = 'there'";
    for more in ["navigation.goal = [30, 15]\nnavigation.goal_height = 4", "state_tree = 'go'"] {
        let mut sim = on(
            house(),
            Catalog::new().state_tree_toml("go", tree).config_toml("it", &walker("path", more)),
        );
        let agent = put(&mut sim, "it", vec3(25.0, 15.0, 0.0));
        run(&mut sim, 280);
        assert!(
            place(&sim, agent).distance(vec3(30.0, 15.0, 4.0)) < 1.0,
            "{more}: {}",
            place(&sim, agent)
        );
    }
}

#[test]
fn the_nearest_lane_is_on_the_floor_of_the_one_who_asks() {
    let shapes =
        "profiles.walk = { speed_limit = 2, lanes = [{ width = 3, tags = ['pedestrian'] }] }
        splines = [
            { name = 'street', profile = 'walk', points = [[-30, 4], [30, 4]] },
            { name = 'bridge', profile = 'walk', points = [[0, -30, 6], [0, 30, 6]] },
        ]";
    let graph = ZoneShapes::from_toml(shapes).unwrap().build().unwrap();
    let name = |place: Option<LanePoint>| graph[place.unwrap().lane].name().to_owned();
    assert!(name(graph.nearest(Vec2::ZERO, 9.0, TagFilter::default())).starts_with("bridge"));
    assert!(name(graph.nearest_from(Vec3::ZERO, 9.0, TagFilter::default())).starts_with("street"));
    assert!(
        name(graph.nearest_from(vec3(3.0, 4.0, 6.0), 9.0, TagFilter::default()))
            .starts_with("bridge")
    );

    let content = Catalog::new()
        .config_toml("it", "movement = true\nsteering = true\nlane_following = true")
        .build()
        .unwrap();
    let mut sim = Simulation::builder().plugin(content).subsystem(graph).build().unwrap();
    let agent = send(&mut sim, vec3(0.0, 2.0, 0.0), NavGoal::at(vec3(12.0, 4.0, 0.0)));
    assert!(walk(&mut sim, agent).iter().all(|it| it.z == 0.0));
}

#[test]
fn a_goal_by_a_wall_is_neither_upstairs_nor_on_the_other_side() {
    let mut mesh = house();
    mesh.add_volume(NavVolume::blocked(corners([24.0, 11.0, 26.0, 13.0]), 0.0..=2.0)).unwrap();
    mesh.add_volume(NavVolume::blocked([vec2(38.0, -1.0), vec2(38.0, 31.0)], 0.0..=2.0)).unwrap();
    let mut sim = on(mesh, Catalog::new().config_toml("it", &walker("path", "")));
    let near = send(&mut sim, vec3(22.0, 12.0, 0.0), NavGoal::to(vec2(23.8, 12.0)));
    let shut_out = send(&mut sim, vec3(30.0, 5.0, 0.0), NavGoal::to(vec2(38.4, 5.0)));
    assert!(length(&walk(&mut sim, near)) < 2.0);
    assert_eq!(status(&sim, shut_out), NavStatus::Unreachable);
}

#[test]
fn an_agent_approaches_a_place_in_the_air_from_right_below() {
    let config = walker("path", "navigation.unreachable = 'approach'");
    let mut sim = on(house(), Catalog::new().config_toml("it", &config));
    let agent = send(&mut sim, vec3(4.0, 4.0, 0.0), NavGoal::at(vec3(30.0, 2.0, 6.0)));
    let end = walk(&mut sim, agent).pop().unwrap();
    assert!(end.distance(vec3(30.0, 2.0, 0.0)) < 1.0, "{end}");
}
