//! Paths on grids with costs, links and water, beside a plain search.

use std::collections::BTreeSet;

use mass::Random;
use mass_gameplay::glam::{IVec2, ivec2};
use mass_gameplay::*;

struct Maze {
    grid: NavGrid,
    mud: AreaId,
    links: Vec<[IVec2; 2]>,
}

impl Maze {
    /// Wider or higher than the 64 cells that the search reads at a time.
    fn new(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let (size, walls) = (
            [ivec2(150, 12), ivec2(9, 140), ivec2(40, 40)][seed as usize % 3],
            [0.003, 0.1, 0.3][seed as usize / 3 % 3],
        );
        let cells = (0..size.x * size.y)
            .map(|_| if random.chance(walls) { Terrain::Wall } else { Terrain::Ground });
        let mut grid =
            NavGrid::new(&GridMap::new(size.x as usize, cells.collect()).unwrap(), 1.0).unwrap();
        // What has been worked out by now must follow the changes.
        grid.regions().count();
        let (mud, mut links) = (grid.add_area(NavArea::new("mud").cost(3.0)).unwrap(), Vec::new());
        let mut cell =
            || ivec2(random.below(size.x as usize) as i32, random.below(size.y as usize) as i32);
        for _ in 0..6 * (seed % 2) {
            let (low, from, to) = (cell(), cell(), cell());
            (0..35).for_each(|nth| _ = grid.set_area(low + ivec2(nth % 7, nth / 7), mud));
            grid.set_walkable(cell(), false).unwrap();
            if from.chebyshev_distance(to) > 1 {
                grid.add_link(NavLink::one_way(
                    grid.centre(from).extend(0.0),
                    grid.centre(to).extend(0.0),
                ))
                .unwrap();
                links.push([from, to]);
            }
        }
        Self { grid, mud, links }
    }

    /// Of a step or a link, if there is one.
    fn cost(&self, from: IVec2, to: IVec2) -> Option<f64> {
        let (length, step) =
            (from.as_dvec2().distance(to.as_dvec2()), (to - from).abs().as_dvec2());
        let weight = |cell| if self.grid.area(cell) == Some(self.mud) { 3.0 } else { 1.0 };
        if self.links.contains(&[from, to]) {
            return self
                .grid
                .is_walkable(to)
                .then_some(step.max_element() + (2_f64.sqrt() - 1.0) * step.min_element());
        }
        let is_free =
            [to, from.with_x(to.x), from.with_y(to.y)].iter().all(|&it| self.grid.is_walkable(it));
        (is_free && from.chebyshev_distance(to) == 1)
            .then(|| length * (weight(from) + weight(to)) / 2.0)
    }

    fn costs_from(&self, start: IVec2) -> Vec<f64> {
        let (width, mut open) = (self.grid.size().x, BTreeSet::from([(0_u64, start.to_array())]));
        let mut costs = vec![f64::INFINITY; self.grid.cells().count()];
        while let Some((bits, cell)) = open.pop_first() {
            let (cost, cell) = (f64::from_bits(bits), IVec2::from(cell));
            if costs[(cell.y * width + cell.x) as usize].is_infinite() {
                costs[(cell.y * width + cell.x) as usize] = cost;
                let onward = (0..9)
                    .map(|it| cell + ivec2(it % 3, it / 3) - 1)
                    .chain(self.links.iter().map(|it| it[1]));
                open.extend(onward.filter_map(|to| {
                    Some(((cost + self.cost(cell, to)?).to_bits(), to.to_array()))
                }));
            }
        }
        costs
    }
}

#[test]
fn a_path_is_as_cheap_as_the_cheapest_and_exists_exactly_where_one_does() {
    let mut found = 0;
    for seed in 0..36 {
        let (maze, random) = (Maze::new(seed), &mut Random::new(seed));
        let free: Vec<_> = maze.grid.cells().filter(|&it| maze.grid.is_walkable(it)).collect();
        let start = free[random.below(free.len())];
        let costs = maze.costs_from(start);
        for goal in (0..25).map(|_| free[random.below(free.len())]) {
            let least = costs[(goal.y * maze.grid.size().x + goal.x) as usize];
            assert_eq!(
                maze.grid.connects(start, goal),
                least.is_finite(),
                "seed {seed}: {start} to {goal}"
            );
            let Ok(path) = maze.grid.path(start, goal) else {
                assert!(least.is_infinite(), "seed {seed}: {start} to {goal}");
                continue;
            };
            let cost: f64 =
                path.cells().windows(2).map(|it| maze.cost(it[0], it[1]).unwrap()).sum();
            assert!(
                (cost - least).abs() < 0.01,
                "seed {seed}: {cost} for {least}, from {start} to {goal}"
            );
            assert_eq!((path.cells()[0], path.cells().last()), (start, Some(&goal)));
            found += 1;
        }
    }
    assert!(found > 500, "{found}");
}

#[test]
fn water_is_crossed_from_water_alone() {
    let map =
        GridMap::read("type octile\nheight 2\nwidth 5\nmap\n..WWW\n..WWW".as_bytes()).unwrap();
    let grid = NavGrid::new(&map, 1.0).unwrap();
    let (land, [near, far]) = (ivec2(1, 0), [ivec2(2, 0), ivec2(4, 0)]);
    assert_eq!(grid.path(near, far).unwrap().length(), 2.0);
    assert_eq!(grid.flow_field(far).unwrap().at(&grid, near).unwrap().distance, 2.0);
    assert!(!grid.connects(land, near) && !grid.connects(near, land) && !grid.is_walkable(near));
    assert!(
        grid.line_of_sight(grid.centre(near), grid.centre(far))
            && !grid.line_of_sight(grid.centre(land), grid.centre(far))
    );
    assert_eq!(grid.area(near), grid.area_named("water"));
}

#[test]
fn an_area_that_makes_no_sense_is_refused() {
    let mut grid = Maze::new(0).grid;
    assert!(
        grid.add_area(NavArea::new("tar").cost(0.0))
            .unwrap_err()
            .to_string()
            .contains("from 0.01 to 1000")
    );
    let last = (0..99)
        .map(|nth| grid.add_area(NavArea::new(&nth.to_string())))
        .find_map(Result::err)
        .unwrap();
    assert_eq!(last.to_string(), "there would be more than the limit of 64 areas");
    let foreign = grid.area_named("9").unwrap();
    assert_eq!(Maze::new(0).grid.set_area(IVec2::ZERO, foreign), Err(NavError::UnknownArea));
}
