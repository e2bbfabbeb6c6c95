//! Shortest paths, flow fields and lines of sight on a grid alone.

use mass::Random;
use mass_gameplay::glam::{IVec2, Vec2, ivec2, vec2};
use mass_gameplay::{GridMap, NavError, NavGrid, Terrain};

use crate::maps::{benchmark, grid_of, map_of, scenarios};

fn rubble(random: &mut Random) -> NavGrid {
    let cell = |_| if random.chance(0.25) { Terrain::Wall } else { Terrain::Ground };
    NavGrid::new(&GridMap::new(14, (0..14 * 9).map(cell).collect()).unwrap(), 1.0).unwrap()
}

/// The metres walked along the field's headings, in free cells only.
fn follow(grid: &NavGrid, field: &mass_gameplay::FlowField, start: IVec2, goal: IVec2) -> f64 {
    let mut at = grid.centre(start);
    let steps = (0..10_000).position(|_| {
        at += field.at(grid, grid.cell_at(at)).expect("the field led into a wall").heading * 0.1;
        grid.cell_at(at) == goal
    });
    steps.expect("the field never led to its goal") as f64 * 0.1
}

#[test]
fn paths_have_the_optimal_length_in_every_row_of_the_scenarios() {
    for (grid, scenario) in scenarios() {
        for row in scenario.rows {
            let path = grid.path(row.start, row.goal).unwrap();
            assert!((path.length() - row.optimal_length).abs() < 0.001, "{row:?}: {path:?}");
            assert_eq!(
                path.cells().first().zip(path.cells().last()),
                Some((&row.start, &row.goal))
            );
            for &[a, b] in path.cells().array_windows() {
                assert_eq!(a.chebyshev_distance(b), 1);
                let passed = [b, ivec2(a.x, b.y), ivec2(b.x, a.y)];
                assert!(passed.iter().all(|&cell| grid.is_walkable(cell)), "{row:?}");
            }
        }
    }
}

#[test]
fn flow_fields_lead_to_the_goal_by_a_short_way_in_every_row_of_the_scenarios() {
    for (grid, scenario) in scenarios() {
        for row in scenario.rows {
            let field = grid.flow_field(row.goal).unwrap();
            let walked = follow(&grid, &field, row.start, row.goal);
            assert!(walked <= 1.25 * row.optimal_length + 1.0, "{row:?}: {walked}");
            let told = f64::from(field.at(&grid, row.start).unwrap().distance);
            assert!(
                (told - row.optimal_length).abs() <= 0.25 * row.optimal_length,
                "{row:?}: {told}"
            );
        }
    }
}

#[test]
fn a_field_leads_from_exactly_the_cells_that_have_a_path() {
    let mut random = Random::new(4);
    for _ in 0..30 {
        let grid = rubble(&mut random);
        let goal = grid.cells().filter(|&it| grid.is_walkable(it)).nth(random.below(60)).unwrap();
        let field = grid.flow_field(goal).unwrap();
        for start in grid.cells() {
            assert_eq!(field.at(&grid, start).is_some(), grid.path(start, goal).is_ok());
            if grid.connects(start, goal) {
                follow(&grid, &field, start, goal);
            }
        }
    }
}

#[test]
fn a_goal_that_cannot_be_reached_is_an_error_that_says_why() {
    let grid = grid_of(&["..@", "@@.", ".@."]);
    let start = ivec2(0, 0);
    let error = |goal| grid.path(start, goal).unwrap_err();
    let (parted, wall) = (ivec2(2, 1), ivec2(2, 0));
    assert!(
        matches!(error(parted), NavError::Unreachable { start: from, goal, .. } if (from, goal) == (start, parted))
    );
    assert!(matches!(error(wall), NavError::Blocked { cell, .. } if cell == wall));
    assert!(matches!(error(IVec2::MIN), NavError::OffMap { cell: IVec2::MIN, .. }));
    assert_eq!(grid.path(start, start).unwrap().cells(), [start]);
    assert_eq!(grid.regions().map(|cells| cells.len()).collect::<Vec<_>>(), [2, 2, 1]);
}

#[test]
fn berlin_has_its_ten_regions() {
    let Some(map) = benchmark("Berlin_1_256.map") else { return };
    let grid = NavGrid::new(&map, 2.0).unwrap();
    let mut sizes: Vec<_> = grid.regions().map(|cells| cells.len()).collect();
    sizes.sort_unstable();
    assert_eq!(sizes[8..], [603, 46_880]);
}

#[test]
fn paths_and_fields_follow_blocked_and_freed_cells() {
    let mut grid = grid_of(&["...", ".@.", "..."]);
    let (start, goal) = (ivec2(0, 0), ivec2(2, 0));
    let field = grid.flow_field(goal).unwrap();
    grid.set_walkable(ivec2(1, 0), false).unwrap();
    assert_eq!(grid.path(start, goal).unwrap().length(), 6.0);
    assert_eq!(field.at(&grid, start), None);
    grid.set_walkable(ivec2(1, 2), false).unwrap();
    assert!(!grid.connects(start, goal));
    grid.set_walkable(ivec2(1, 1), true).unwrap();
    assert_eq!(grid.path(start, goal).unwrap().length(), 4.0);
    let refused = grid.set_walkable(ivec2(3, 0), true);
    assert!(matches!(refused, Err(NavError::OffMap { cell: IVec2 { x: 3, y: 0 }, .. })));
}

#[test]
fn a_grid_lies_where_it_is_put_and_refuses_sizes_that_make_no_sense() {
    let map = map_of(&["..", ".@"]);
    let grid = NavGrid::with_corner(&map, 2.0, vec2(-10.0, 5.0)).unwrap();
    assert_eq!(grid.centre(ivec2(1, 0)), vec2(-7.0, 6.0));
    assert_eq!(grid.cell_at(vec2(-9.9, 7.0)), ivec2(0, 1));
    for outside in [vec2(-10.1, 6.0), vec2(-9.0, 1e30), Vec2::NAN] {
        assert!(!grid.is_walkable(grid.cell_at(outside)));
    }
    for cell_size in [0.0, -1.0, f32::NAN, f32::INFINITY, 20_000.0] {
        assert!(NavGrid::new(&map, cell_size).is_err(), "{cell_size}");
    }
    assert!(NavGrid::with_corner(&map, 1.0, Vec2::NAN).is_err());
}

#[test]
fn a_line_of_sight_is_free_exactly_if_it_meets_no_blocked_square() {
    let mut random = Random::new(9);
    let grid = rubble(&mut random);
    let mut seen = 0;
    for _ in 0..3000 {
        let [a, b] = [(); 2].map(|()| vec2(random.range(0.0..14.0), random.range(0.0..9.0)));
        let meets = |cell: IVec2| {
            let [low, high] = [cell, cell + 1].map(|corner| (corner.as_vec2() - a) / (b - a));
            low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(1.0)
        };
        let free = !grid.cells().any(|cell| !grid.is_walkable(cell) && meets(cell));
        assert_eq!(grid.line_of_sight(a, b), free, "{a} to {b}");
        seen += usize::from(free);
    }
    assert!(seen > 100);
    assert!(!grid_of(&[".@", "@."]).line_of_sight(vec2(0.5, 0.5), vec2(1.5, 1.5)));
}
