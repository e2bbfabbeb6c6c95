//! Sizes, costs, goals that cannot be reached, and agents that get nowhere, on both grounds.

use mass_gameplay::glam::vec2;
use mass_gameplay::prelude::*;
use mass_gameplay::*;

use crate::cast::*;

/// A wall across the field with a gap of 2 m in the straight way, and one of 12 m further off.
fn gaps(kind: Kind, config: &str) -> Field {
    let mut field = Field::new(kind, config);
    [[23.0, 0.0, 25.0, 7.0], [23.0, 9.0, 25.0, 24.0], [23.0, 36.0, 25.0, 40.0]]
        .into_iter()
        .for_each(|it| field.block(it));
    field
}

#[test]
fn a_soldier_takes_the_narrow_gap_and_a_tank_the_wide_one() {
    for (kind, method) in every_way() {
        for (radius, gap) in [(0.3, [23.0, 7.0, 25.0, 9.0]), (1.8, [23.0, 25.7, 25.0, 34.3])] {
            let mut field = gaps(kind, &walker(method, &format!("movement.radius = {radius}")));
            let agent = field.send([10.0, 8.0], [38.0, 8.0]);
            let way = walk(&mut field.0, agent);
            assert!(way.iter().any(|it| is_in(gap, it)), "{kind:?}, {method}, {radius}");
            assert!(
                length(&way) < if radius < 1.0 { 29.0 } else { 56.0 },
                "{kind:?}, {method}: {}",
                length(&way)
            );
        }
    }
}

#[test]
fn a_tank_that_fits_through_no_gap_cannot_reach_its_goal_and_one_beside_a_wall_it_can() {
    for (kind, method) in every_way() {
        let mut field = gaps(kind, &walker(method, "movement.radius = 1.8"));
        field.block([23.0, 27.0, 25.0, 36.0]);
        let [beyond, beside] =
            [[38.0, 8.0], [22.5, 16.0]].map(|goal| field.send([10.0, 8.0], goal));
        walk(&mut field.0, beside);
        assert!(
            place(&field.0, beside).truncate().distance(vec2(21.0, 16.0)) < 1.3,
            "{kind:?}, {method}"
        );
        assert_eq!(status(&field.0, beyond), NavStatus::Unreachable, "{kind:?}, {method}");
    }
}

const MUD: [f32; 4] = [18.0, 10.0, 30.0, 30.0];
const ROAD: [f32; 4] = [2.0, 32.0, 46.0, 35.0];

#[test]
fn a_config_weighs_or_forbids_an_area_by_its_name_or_its_tag() {
    for (kind, method) in every_way() {
        for (settings, in_mud, on_road) in [
            ("", false, false),
            ("navigation.costs.mud = 0.2", true, false),
            ("navigation.costs = { mud = 0.2, paved = 0.05 }", false, true),
            ("navigation.costs.mud = 0.2\nnavigation.forbid = ['soft']", false, false),
        ] {
            let mut field = Field::new(kind, &walker(method, settings));
            field.paint(MUD, NavArea::new("mud").cost(5.0).tag("soft"));
            field.paint(ROAD, NavArea::new("road").tag("paved"));
            let agent = field.send([5.0, 22.0], [43.0, 22.0]);
            let way = walk(&mut field.0, agent);
            let frames_in = |area| way.iter().filter(|it| is_in(area, it)).count();
            assert_eq!(
                (frames_in(MUD) > 10, frames_in(ROAD) > 80),
                (in_mud, on_road),
                "{kind:?}, {method}, {settings}"
            );
        }
    }
}

#[test]
fn an_agent_leaves_a_forbidden_area_and_cannot_reach_a_goal_in_one() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, "navigation.forbid = ['mud']"));
        field.paint(MUD, NavArea::new("mud"));
        let (inside, outside) =
            (field.send([22.0, 20.0], [40.0, 20.0]), field.send([5.0, 5.0], [24.0, 20.0]));
        assert!(walk(&mut field.0, inside).iter().any(|it| it.x < 18.1), "{kind:?}, {method}");
        assert_eq!(status(&field.0, outside), NavStatus::Unreachable);
    }
}

#[test]
fn an_agent_that_approaches_ends_at_the_nearest_point_that_it_can_reach() {
    for (kind, method) in every_way() {
        for radius in [0.3, 1.4] {
            // A building, a goal beyond a wall, and one off the map.
            for (goal, nearest) in [
                ([12.0, 32.0], [12.0, 30.0 - radius]),
                ([44.0, 20.0], [40.0 - radius, 20.0]),
                ([-30.0, 6.0], [radius, 6.0]),
            ] {
                let mut field = Field::new(
                    kind,
                    &walker(
                        method,
                        &format!("navigation.unreachable = 'approach'\nmovement.radius = {radius}"),
                    ),
                );
                field.block([6.0, 30.0, 18.0, 38.0]);
                field.block([40.0, 0.0, 41.0, 40.0]);
                let (mut lost, agent) = (
                    field.0.world_mut().signal_reader::<GoalUnreachable>(),
                    field.send([25.0, 10.0], goal),
                );
                walk(&mut field.0, agent);
                let end = place(&field.0, agent).truncate();
                assert!(
                    end.distance(nearest.into()) < 1.1,
                    "{kind:?}, {method}, {radius}: {end} for {goal:?}"
                );
                assert_eq!(lost.read(field.0.world_mut()).unwrap().iter().count(), 0);
            }
        }
    }
}

#[test]
fn an_agent_that_approaches_goes_all_the_way_when_a_way_opens() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, "navigation.unreachable = 'approach'"));
        field.block([30.0, 0.0, 31.0, 40.0]);
        let agent = field.send([5.0, 20.0], [44.0, 20.0]);
        run(&mut field.0, 20);
        field.free([30.0, 0.0, 31.0, 40.0]);
        assert!(walk(&mut field.0, agent).last().unwrap().x > 43.0, "{kind:?}, {method}");
    }
}

#[test]
fn an_agent_that_gets_no_nearer_says_so_again_and_again_and_one_that_walks_never_does() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, "navigation.patience = 2"));
        // Routes do not know of loose edges.
        field
            .0
            .world_mut()
            .subsystem_mut::<Walls>()
            .unwrap()
            .add_edge(WallEdge::new(vec2(8.0, 0.0), vec2(8.0, 15.0)));
        let mut reader = field.0.world_mut().signal_reader::<NoProgress>();
        let (fenced, _free) =
            (field.send([7.5, 5.5], [20.5, 5.5]), field.send([2.0, 35.0], [45.0, 25.0]));
        let mut stalled = Vec::new();
        for _ in 0..70 {
            run(&mut field.0, 1);
            stalled.extend(reader.read(field.0.world_mut()).unwrap().entities());
        }
        assert_eq!(stalled, [fenced; 3], "{kind:?}, {method}");
    }
}

#[test]
fn a_goal_that_moves_a_little_in_every_frame_is_caught() {
    for (kind, method) in every_way() {
        let mut field = gaps(kind, &walker(method, ""));
        let agent = field.send([10.0, 20.0], [30.0, 10.0]);
        let is_caught = (0..400).any(|frame| {
            let goal = vec2(30.0 + 0.02 * frame as f32, 10.0);
            field.0.world_mut().insert(agent, NavGoal::to(goal)).unwrap();
            run(&mut field.0, 1);
            status(&field.0, agent) == NavStatus::Arrived
                && place(&field.0, agent).truncate().distance(goal) < 0.8
        });
        assert!(is_caught, "{kind:?}, {method}");
    }
}

#[test]
fn a_crowd_flow_on_a_mesh_bends_round_a_jam() {
    for (method, takes_the_near_gap) in [("flow_field", true), ("crowd_flow", false)] {
        let mut field = gaps(Kind::Mesh, &walker(method, ""));
        let jam = Spawn::of("it").with(Transform::at(Vec3::new(24.0, 8.0, 0.0)));
        jam.many(field.0.world_mut(), 400).unwrap();
        // Somebody has to want the field while it learns of the jam.
        let first = field.send([3.0, 3.0], [40.0, 14.0]);
        run(&mut field.0, 60);
        let agent = field.send([10.0, 14.0], [40.0, 14.0]);
        field.0.world_mut().despawn(first).unwrap();
        assert_eq!(
            walk(&mut field.0, agent).iter().all(|it| it.y < 20.0),
            takes_the_near_gap,
            "{method}"
        );
    }
}

#[test]
fn wrong_settings_and_two_maps_are_named() {
    let config =
        "navigation = { unreachable = 'nearest', costs.mud = 0, patience = -1, goal_height = 2 }";
    let faults = Catalog::new().config_toml("it", config).build().unwrap_err().to_string();
    for part in [
        "`approach`",
        "`navigation.costs.mud`",
        "`forbid`",
        "`navigation.patience`",
        "`navigation.goal_height`",
    ] {
        assert!(faults.contains(part), "{part} in {faults}");
    }
    let mut field = Field::new(Kind::Grid, "navigation = true");
    field.0.world_mut().insert_subsystem(house());
    assert!(field.0.tick(DT).unwrap_err().to_string().contains("both a `NavGrid` and a `NavMesh`"));
}

#[test]
fn a_mesh_can_take_the_place_of_a_grid() {
    for method in METHODS {
        let mut field = gaps(Kind::Grid, &walker(method, ""));
        let agent = field.send([10.0, 3.0], [38.0, 3.0]);
        run(&mut field.0, 3);
        field.0.world_mut().remove_subsystem::<NavGrid>();
        field.0.world_mut().insert_subsystem(house());
        assert!(length(&walk(&mut field.0, agent)) < 28.0, "{method}");
    }
}

#[test]
fn goals_are_equal_whatever_the_progress_and_nonsense_is_unreachable() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, ""));
        let (agent, lost) =
            (field.send([5.0, 5.0], [40.0, 30.0]), field.send([5.0, 5.0], [f32::NAN, 1.0]));
        let (nowhere, far) =
            (field.send([f32::NAN, 5.0], [9.0, 9.0]), field.send([1e30, 5.0], [9.0, 9.0]));
        run(&mut field.0, 10);
        assert_eq!(field.0.world().get(agent), Some(&NavGoal::to(vec2(40.0, 30.0))));
        assert_eq!(
            [lost, nowhere, far].map(|it| status(&field.0, it)),
            [NavStatus::Unreachable; 3],
            "{kind:?}"
        );
    }
}

#[test]
fn an_agent_that_grows_on_its_way_turns_to_the_wide_gap() {
    for (kind, method) in every_way() {
        let mut field = gaps(kind, &walker(method, ""));
        let agent = field.send([10.0, 8.0], [38.0, 8.0]);
        run(&mut field.0, 10);
        field.0.world_mut().insert(agent, Radius(1.4)).unwrap();
        assert!(walk(&mut field.0, agent).iter().any(|it| it.y > 24.0), "{kind:?}, {method}");
    }
}

#[test]
fn a_tank_in_a_narrow_lane_is_told_that_there_is_no_way() {
    for method in METHODS {
        let mut field = Field::new(Kind::Grid, &walker(method, "movement.radius = 1.4"));
        [[20.0, 0.0, 21.0, 40.0], [17.0, 0.0, 18.0, 20.0], [17.0, 21.0, 18.0, 40.0]]
            .into_iter()
            .for_each(|it| field.block(it));
        let agent = field.send([19.0, 20.5], [5.0, 20.0]);
        run(&mut field.0, 5);
        assert_eq!(status(&field.0, agent), NavStatus::Unreachable, "{method}");
    }
}

#[test]
fn the_way_out_of_a_forbidden_area_does_not_lead_at_a_wall() {
    for (kind, method) in every_way() {
        let mut field = Field::new(kind, &walker(method, "navigation.forbid = ['fire']"));
        field.block([20.0, 0.0, 21.0, 36.0]);
        let agent = field.send([19.0, 15.0], [3.0, 15.0]);
        run(&mut field.0, 2);
        field.paint([10.0, 0.0, 20.0, 30.0], NavArea::new("fire"));
        assert!(length(&walk(&mut field.0, agent)) < 18.0, "{kind:?}, {method}");
    }
}

#[test]
fn a_goal_that_moves_a_little_keeps_its_distance_along_the_way() {
    for method in METHODS {
        let mut field = Field::new(Kind::Mesh, &walker(method, ""));
        field.block([19.0, 0.0, 20.0, 10.0]);
        let goal = |y| NavGoal::to(vec2(21.0, y)).within(4.0);
        let agent = send(&mut field.0, Vec3::new(17.0, 1.0, 0.0), goal(9.0));
        run(&mut field.0, 5);
        *field.0.world_mut().get_mut::<NavGoal>(agent).unwrap() = goal(1.0);
        let end = walk(&mut field.0, agent).pop().unwrap();
        assert!(end.x > 20.0 && end.y < 5.5, "{method}: {end}");
    }
}
