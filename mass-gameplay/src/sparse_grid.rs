//! The spatial index for things that seldom move: walls, lanes, smart objects and parking spaces.
//!
//! It stores only the cells that hold something, so neither its memory nor the cost of a query
//! follows the size of the world. Crowds, which are sorted anew in each frame, use `spatial` instead.

use std::collections::VecDeque;

use glam::{IVec2, Vec2};

/// Items in square cells on the ground.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SparseGrid<T> {
    origin: Vec2,
    /// The side of a cell, in metres.
    side: f32,
    /// The lowest and the highest cell. A point beyond them counts as in the nearest cell.
    first: IVec2,
    last: IVec2,
    /// By row, then by column. No row and no cell is empty.
    rows: Line<Line<Vec<T>>>,
}

impl<T> SparseGrid<T> {
    /// An empty grid without borders, whose cells are `side` metres wide.
    pub fn new(side: f32) -> Self {
        let (first, last) = (IVec2::MIN, IVec2::MAX);
        Self { origin: Vec2::ZERO, side, first, last, rows: Line::default() }
    }

    /// A grid that just covers the boxes, with each item in every cell that its box touches. A box
    /// is given by its lowest and its highest corner.
    pub fn of_boxes(boxes: &[(T, Vec2, Vec2)], least_side: f32) -> Self
    where
        T: Copy,
    {
        let origin = boxes.iter().map(|it| it.1).reduce(Vec2::min).unwrap_or_default();
        let span = boxes.iter().map(|it| it.2).reduce(Vec2::max).unwrap_or_default() - origin;
        // A few boxes that are far apart get large cells, so that a search for the nearest ends soon.
        let side = (span.x * span.y / (16 * boxes.len() + 1) as f32).sqrt().max(least_side);
        let (first, last) = (IVec2::ZERO, (span / side).as_ivec2());
        let mut grid = Self { origin, side, first, last, rows: Line::default() };
        for &(item, low, high) in boxes {
            let (low, high) = (grid.cell(low), grid.cell(high));
            for y in low.y..=high.y {
                (low.x..=high.x).for_each(|x| grid.insert(IVec2::new(x, y), item));
            }
        }
        grid
    }

    /// The cell under a point.
    #[inline]
    pub fn cell(&self, point: Vec2) -> IVec2 {
        ((point - self.origin) / self.side).floor().as_ivec2().clamp(self.first, self.last)
    }

    pub fn insert(&mut self, cell: IVec2, item: T) {
        self.rows.entry(cell.y).entry(cell.x).push(item);
    }

    /// Inserts the item unless the cell has it already, and says whether it was new.
    pub fn insert_once(&mut self, cell: IVec2, item: T) -> bool
    where
        T: PartialEq,
    {
        let items = self.rows.entry(cell.y).entry(cell.x);
        let is_new = !items.contains(&item);
        items.extend(is_new.then_some(item));
        is_new
    }

    /// Removes the items of one cell for which `keep` is false.
    pub fn retain(&mut self, cell: IVec2, keep: impl FnMut(&T) -> bool) {
        let Some(row) = self.rows.get_mut(cell.y) else { return };
        let Some(items) = row.get_mut(cell.x) else { return };
        items.retain(keep);
        if items.is_empty() {
            row.remove(cell.x);
        }
        if row.0.is_empty() {
            self.rows.remove(cell.y);
        }
    }

    /// The items of the cells from `low` to `high`: by row, then by column, then in the order of
    /// insertion. Sliding along walls depends on that order.
    #[inline]
    pub fn in_cells(&self, low: IVec2, high: IVec2) -> impl Iterator<Item = &T> {
        self.rows.range(low.y, high.y).flat_map(move |row| row.range(low.x, high.x)).flatten()
    }

    /// The items of the cells that a box touches. One that is in several of them comes several times.
    #[inline]
    pub fn near(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = &T> {
        self.in_cells(self.cell(low), self.cell(high))
    }

    /// Whether the box touches every cell.
    pub fn is_within(&self, low: Vec2, high: Vec2) -> bool {
        self.cell(low) == self.first && self.cell(high) == self.last
    }
}

/// Values by their coordinate along one axis, in order. It is searched quicker than a `BTreeMap`,
/// and a wall that grows at either end moves nothing.
#[derive(Clone, Debug, Default, PartialEq)]
struct Line<V>(VecDeque<(i32, V)>);

impl<V: Default> Line<V> {
    /// The position of the first value at or after the coordinate.
    #[inline]
    fn position(&self, at: i32) -> usize {
        self.0.partition_point(|it| it.0 < at)
    }

    fn entry(&mut self, at: i32) -> &mut V {
        let position = self.position(at);
        if self.0.get(position).is_none_or(|it| it.0 != at) {
            self.0.insert(position, (at, V::default()));
        }
        &mut self.0[position].1
    }

    fn get_mut(&mut self, at: i32) -> Option<&mut V> {
        self.0.get_mut(self.position(at)).filter(|it| it.0 == at).map(|it| &mut it.1)
    }

    /// There must be a value at the coordinate.
    fn remove(&mut self, at: i32) {
        self.0.remove(self.position(at));
    }

    #[inline]
    fn range(&self, low: i32, high: i32) -> impl Iterator<Item = &V> {
        self.0.range(self.position(low)..).take_while(move |it| it.0 <= high).map(|it| &it.1)
    }
}

#[cfg(test)]
mod tests {
    use mass::Random;

    use super::*;

    fn point(random: &mut Random, extent: f32) -> Vec2 {
        Vec2::new(random.range(-extent..extent), random.range(-extent..extent))
    }

    /// Half of the queries are backwards on each axis, and some are far larger than the contents.
    #[test]
    fn a_query_gives_what_a_sorted_list_does_after_any_inserts_and_removals() {
        let mut found = 0;
        for seed in 0..20 {
            let (random, extent) = (&mut Random::new(seed), [10.0, 100.0, 1e12][seed as usize % 3]);
            let (mut grid, mut list) = (SparseGrid::new(4.0), Vec::<(IVec2, u32)>::new());
            let cell = |point: Vec2| (point / 4.0).floor().as_ivec2();
            for number in 0..300 {
                if random.chance(0.3) && !list.is_empty() {
                    let (cell, gone) = list.remove(random.below(list.len()));
                    grid.retain(cell, |&it| it != gone);
                } else {
                    let at = point(random, extent);
                    assert!(grid.insert_once(grid.cell(at), number));
                    assert!(!grid.insert_once(grid.cell(at), number));
                    list.push((cell(at), number));
                }
                list.sort_by_key(|&(cell, number)| (cell.y, cell.x, number));
                let reach = if random.chance(0.2) { 1e30 } else { extent };
                let (low, high) = (point(random, reach), point(random, reach));
                let inside = |at: IVec2| at.cmpge(cell(low)).all() && at.cmple(cell(high)).all();
                let expected = list.iter().filter(|it| inside(it.0)).map(|it| &it.1);
                assert!(grid.near(low, high).eq(expected), "seed {seed}, step {number}");
                found += grid.near(low, high).count();
            }
            list.iter().for_each(|&(cell, _)| grid.retain(cell, |_| false));
            assert_eq!(grid, SparseGrid::new(4.0), "empty cells are left behind");
        }
        assert!(found > 10_000, "only {found} items were ever found");
    }

    #[test]
    fn a_query_finds_every_box_that_it_touches_and_none_that_is_over_a_cell_away() {
        for seed in 0..30 {
            let (random, extent) = (&mut Random::new(seed), [20.0, 500.0, 1e5][seed as usize % 3]);
            let mut corners = |extent: f32, size: f32| {
                let low = point(random, extent);
                (low, low + point(random, size).abs())
            };
            let boxes = (0..10 * seed).map(|number| (number, corners(extent, 40.0)));
            let boxes: Vec<_> = boxes.map(|(number, (low, high))| (number, low, high)).collect();
            let grid = SparseGrid::of_boxes(&boxes, 16.0);
            assert!(grid.is_within(Vec2::NEG_INFINITY, Vec2::INFINITY));
            let far_corner = grid.origin + (grid.last + 1).as_vec2() * grid.side;
            for _ in 0..50 {
                let (low, high) = corners(1.5 * extent, extent);
                let found: Vec<_> = grid.near(low, high).copied().collect();
                let [near_low, near_high] = [low, high].map(|it| it.clamp(grid.origin, far_corner));
                for &(number, a, b) in &boxes {
                    let touches = a.cmple(high).all() && b.cmpge(low).all();
                    let gap = (a - near_high).max(near_low - b).max_element();
                    if touches || grid.is_within(low, high) {
                        assert!(found.contains(&number), "seed {seed}: {number} is missing");
                    } else if gap > 1.01 * grid.side {
                        assert!(!found.contains(&number), "seed {seed}: {number} is far off");
                    }
                }
            }
        }
    }
}
