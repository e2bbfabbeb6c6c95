//! The grid as one class of agents sees it.
//!
//! An agent that is `n` cells wide can stand where a square of `n` by `n` cells is free. A cell of its
//! layer stands for the square that starts at that cell of the map, and lies at that square's middle.
//! So every agent is at most one cell wide on its own layer.

use std::sync::OnceLock;

use glam::{IVec2, Vec2, Vec3};

use super::bits::Bits;
use super::{Cell, GridLayout, NavGrid, cells_between};
use crate::navigation::area::{Filter, Weights};
use crate::navigation::class::{Class, class_key, size_for};
use crate::navigation::link::{Crossings, with_far_ends};
use crate::navigation::pages::Node;
use crate::navigation::regions::{NO_PART, Regions, TileParts, Tiled};
use crate::navigation::revision::Change;

/// The side of a tile of the regions, in cells: as many as a `u32` has bits.
const TILE: i32 = 32;

#[derive(Clone, Debug)]
pub(super) struct GridLayer {
    pub class: Class,
    pub weights: Weights,
    pub frame: GridLayout,
    /// A row of pages has two to the power of this.
    page_shift: u32,
    pub open: Bits,
    /// The open cells that have an open neighbour of another weight; `None` while there never were any.
    pub borders: Option<Bits>,
    links: OnceLock<GridLinks>,
    regions: Regions,
}

#[derive(Clone, Debug)]
pub(super) struct GridLinks {
    pub crossings: Crossings,
    /// Where they start, as a row and a column in order, and then as a column and a row.
    pub starts: [Vec<[i32; 2]>; 2],
}

impl GridLayer {
    fn new(grid: &NavGrid, class: Class) -> Self {
        let size = grid.frame.size;
        let corner = grid.frame.corner + 0.5 * f32::from(class.size) * grid.frame.cell_size;
        let mut layer = Self {
            weights: grid.areas.weights(&class.filter),
            class,
            frame: GridLayout { corner, ..grid.frame },
            page_shift: (size.x as u32 + 2).div_ceil(8).next_power_of_two().ilog2(),
            open: Bits::new(size),
            borders: None,
            links: OnceLock::new(),
            regions: Regions::new(((size + TILE - 1) / TILE).element_product() as usize),
        };
        layer.refresh(&grid.cells, IVec2::ZERO, size - 1);
        layer
    }

    pub fn forget_links(&mut self) {
        self.links.take();
        self.regions.forget([]);
    }

    fn tiles_across(&self) -> i32 {
        (self.frame.size.x + TILE - 1) / TILE
    }

    /// That of the map's cell at the middle of an open cell.
    #[inline(always)]
    fn weight(&self, cells: &[Cell], cell: IVec2) -> f32 {
        let middle = cell + i32::from(self.class.size / 2);
        self.weights.of(cells[(middle.y * self.frame.size.x + middle.x) as usize].area())
    }

    /// Follows a change of the map's cells from `low` to `high`.
    pub fn refresh(&mut self, cells: &[Cell], low: IVec2, high: IVec2) {
        let (extra, last) = (i32::from(self.class.size), self.frame.size - 1);
        let (low, end) = ((low - extra).max(IVec2::ZERO), (high + extra).min(last));
        let medium = if self.class.swims { Cell::WATER } else { Cell::LAND };
        // Going backwards, `across` counts the free cells that follow in the row, and `down` the rows
        // that follow in which enough do.
        let mut down = vec![0; (end.x - low.x + 1) as usize];
        for y in (low.y..=end.y).rev() {
            let (row, mut across) =
                (&cells[(y * self.frame.size.x + low.x) as usize..][..down.len()], 0);
            for (nth, (cell, down)) in row.iter().zip(&mut down).enumerate().rev() {
                let is_free = cell.medium() == medium && self.weights.of(cell.area()).is_finite();
                across = if is_free { across + 1 } else { 0 };
                *down = if across > extra { *down + 1 } else { 0 };
                let at = IVec2::new(low.x + nth as i32, y);
                if at.cmple(high).all() {
                    self.open.set(at, *down > extra);
                }
            }
        }

        let (low, high) = ((low - 1).max(IVec2::ZERO), (high + 1).min(last));
        if self.weights.differ() {
            let mut borders = self.borders.take().unwrap_or_else(|| Bits::new(self.frame.size));
            for cell in cells_between(low, high) {
                let own = self.open.get(cell).then(|| self.weight(cells, cell));
                let differs = |own, it| self.open.get(it) && self.weight(cells, it) != own;
                borders.set(
                    cell,
                    own.is_some_and(|own| {
                        cells_between(cell - 1, cell + 1).any(|it| differs(own, it))
                    }),
                );
            }
            self.borders = Some(borders);
        }
        let across = self.tiles_across();
        self.regions.forget(
            cells_between(low / TILE, high / TILE).map(|it| (it.y * across + it.x) as usize),
        );
        self.links.take();
    }
}

/// A grid with one of its layers. The cells of its methods are the layer's.
#[derive(Clone, Copy)]
pub(in crate::navigation) struct GridView<'a> {
    pub(super) grid: &'a NavGrid,
    pub(super) layer: &'a GridLayer,
}

/// Where a trip ends.
#[derive(Clone, Copy)]
pub(in crate::navigation) struct GridTarget<'a> {
    pub view: GridView<'a>,
    pub cell: IVec2,
    pub point: Vec2,
}

impl NavGrid {
    /// The size of the class that an agent of this radius is in: its width in cells, less one.
    #[inline]
    pub(in crate::navigation) fn size_of(&self, radius: f32) -> u8 {
        if 2.0 * radius <= self.cell_size() {
            0
        } else {
            size_for(2.0 * radius / self.cell_size() - 1.001)
        }
    }

    #[inline]
    pub(in crate::navigation) fn view(
        &self,
        filter: &Filter,
        size: u8,
        swims: bool,
    ) -> GridView<'_> {
        let new = || GridLayer::new(self, Class { filter: filter.clone(), size, swims });
        GridView { grid: self, layer: self.layers.get(class_key(filter, size, swims), new) }
    }

    /// Where an agent of that size ends a trip to the goal; `None` if it cannot stand there, nor just
    /// beside it.
    pub(in crate::navigation) fn target(
        &self,
        filter: &Filter,
        size: u8,
        goal: Vec2,
    ) -> Option<GridTarget<'_>> {
        let view = self.view(filter, size, self.is_water(self.cell_at(goal)));
        let (cell, point) = view.locate(goal)?;
        Some(GridTarget { view, cell, point })
    }

    /// The view of an agent that stands there, which swims if that is in the water.
    pub(in crate::navigation) fn view_from(
        &self,
        filter: &Filter,
        radius: f32,
        at: Vec2,
    ) -> GridView<'_> {
        self.view(filter, self.size_of(radius), self.is_water(self.cell_at(at)))
    }
}

impl<'a> GridView<'a> {
    pub fn grid(self) -> &'a NavGrid {
        self.grid
    }

    #[inline]
    pub fn class(self) -> &'a Class {
        &self.layer.class
    }

    #[inline]
    pub fn weights(self) -> &'a Weights {
        &self.layer.weights
    }

    #[inline]
    pub fn cell_size(self) -> f32 {
        self.layer.frame.cell_size
    }

    /// At most one cell off the map.
    #[inline]
    pub fn cell_at(self, point: Vec2) -> IVec2 {
        self.layer.frame.cell_at(point)
    }

    #[inline]
    pub fn centre(self, cell: IVec2) -> Vec2 {
        self.layer.frame.centre(cell)
    }

    #[inline]
    pub fn is_open(self, cell: IVec2) -> bool {
        self.layer.frame.index(cell).is_some() && self.layer.open.get(cell)
    }

    /// Whether a cell of the map and all eight round it are open.
    #[inline(always)]
    pub(super) fn is_in_the_open(self, cell: IVec2) -> bool {
        let row = |y| self.layer.open.0[0].window(cell.y + y, cell.x - 1);
        row(-1) & row(0) & row(1) & 7 == 7
    }

    /// Of an open cell.
    #[inline(always)]
    pub(super) fn weight(self, cell: IVec2) -> f32 {
        let weights = &self.layer.weights;
        if weights.differ() { self.layer.weight(&self.grid.cells, cell) } else { weights.least }
    }

    /// A page is a square of 8 by 8 cells. The cell may be one off the map.
    #[inline(always)]
    pub fn node(self, cell: IVec2) -> Node {
        let [x, y] = (cell + 1).as_uvec2().to_array();
        ((y >> 3) << self.layer.page_shift | x >> 3) << 6 | (y & 7) << 3 | x & 7
    }

    /// The nodes before and after that of a cell of the map, along x and then along y.
    #[inline(always)]
    pub(super) fn beside(self, node: Node) -> [Node; 4] {
        // Counting only in the bits of one coordinate steps along its axis.
        let x_bits: u32 = ((1 << self.layer.page_shift) - 1) << 6 | 7;
        let back = |bits: u32| (node & bits).wrapping_sub(1) & bits | node & !bits;
        let on = |bits: u32| (node | !bits).wrapping_add(1) & bits | node & !bits;
        [back(x_bits), on(x_bits), back(!x_bits), on(!x_bits)]
    }

    #[inline(always)]
    pub fn cell_of(self, node: Node) -> IVec2 {
        let (page, shift) = (node >> 6, self.layer.page_shift);
        let (x, y) =
            ((page & ((1 << shift) - 1)) << 3 | node & 7, (page >> shift) << 3 | node >> 3 & 7);
        IVec2::new(x as i32, y as i32) - 1
    }

    /// Whether the point is in a cell of the map that this class could be in, were it not for its size
    /// and its filter.
    pub fn is_in_medium(self, point: Vec2) -> bool {
        let cell = self.grid.cell_at(point);
        if self.class().swims { self.grid.is_water(cell) } else { self.grid.is_walkable(cell) }
    }

    /// Whether the point is in an area that this class may not walk on.
    pub fn is_forbidden(self, point: Vec2) -> bool {
        self.weights().of(self.grid.get(self.grid.cell_at(point)).area()).is_infinite()
    }

    /// The open cell for a goal or the end of a link, and the point to head for. A large agent cannot
    /// get its centre close to a wall, so it takes the middle of the nearest cell that it fits in.
    fn locate(self, point: Vec2) -> Option<(IVec2, Vec2)> {
        let (cell, size) = (self.cell_at(point), self.class().size);
        if self.is_open(cell) && (size == 0 || self.is_in_the_open(cell)) {
            return Some((cell, point));
        }
        let cell = self.nearest_open(point, i32::from(size))?;
        Some((cell, self.centre(cell)))
    }

    /// The open cell that is nearest to a point and in sight of it, within so many rings of cells.
    pub fn nearest_open(self, point: Vec2, rings: i32) -> Option<IVec2> {
        let middle = self.cell_at(point);
        let is_usable =
            |&cell: &IVec2| self.is_open(cell) && self.grid.line_of_sight(point, self.centre(cell));
        let rings = if self.is_in_medium(point) { 0..rings + 1 } else { 0..0 };
        rings.into_iter().find_map(|ring| {
            let sides = |i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)];
            let cells = (-ring..ring.max(1)).flat_map(sides).map(|it| middle + IVec2::from(it));
            cells
                .filter(is_usable)
                .min_by_key(|&cell| self.centre(cell).distance_squared(point).to_bits())
        })
    }

    #[inline]
    pub(super) fn links(self) -> &'a GridLinks {
        self.layer.links.get_or_init(|| {
            let locate = |end: Vec3| {
                self.locate(end.truncate())
                    .map(|(cell, point)| (self.node(cell), point.extend(end.z)))
            };
            let crossings = Crossings::of(&self.grid.links, self.weights(), locate);
            let mut rows: Vec<[i32; 2]> = crossings
                .all()
                .iter()
                .map(|it| self.cell_of(it.start))
                .map(|it| [it.y, it.x])
                .collect();
            let mut columns: Vec<[i32; 2]> = rows.iter().map(|&[y, x]| [x, y]).collect();
            rows.sort_unstable();
            columns.sort_unstable();
            GridLinks { crossings, starts: [rows, columns] }
        })
    }

    /// How far from a change a route can be, and yet be touched by it.
    pub fn reach(self) -> f32 {
        (0.5 * f32::from(self.class().size) + 1.0) * self.cell_size()
    }

    /// Lists the nodes whose costs or flows the changes bear on directly.
    pub fn touched(self, changes: &[Change], found: &mut Vec<Node>) {
        let link_reach = f32::from(self.class().size) * self.cell_size();
        let has_links = self.grid.links.hash() != 0;
        for change in with_far_ends(&self.grid.links, changes, 2.0 * (self.reach() + link_reach)) {
            // A change with no extent is the end of a link, which may meet the ground some way off.
            let is_link = has_links || change.low == change.high;
            let change = change.grown(self.reach() + if is_link { link_reach } else { 0.0 });
            let (low, high) = (self.cell_at(change.low), self.cell_at(change.high));
            found.extend(cells_between(low, high).map(|cell| self.node(cell)));
        }
    }

    fn first_cell_of(self, tile: usize) -> IVec2 {
        let across = self.layer.tiles_across();
        IVec2::new(tile as i32 % across, tile as i32 / across) * TILE
    }
}

/// The run of set bits in `row` that holds the lowest bit of `seeds`.
fn run_at(row: u32, seeds: u32) -> u32 {
    let at = seeds.trailing_zeros();
    let (above, below) = ((row >> at).trailing_ones(), (row << (31 - at)).leading_ones());
    (u32::MAX >> (33 - above - below)) << (at + 1 - below)
}

impl Tiled for GridView<'_> {
    fn regions(&self) -> &Regions {
        &self.layer.regions
    }

    #[inline]
    fn crossings(&self) -> &Crossings {
        &self.links().crossings
    }

    /// Floods whole runs of a row at a time.
    fn label(&self, tile: usize) -> TileParts {
        let first = self.first_cell_of(tile);
        let row = |y: usize| match first.y + y as i32 {
            y if y < self.layer.frame.size.y => self.layer.open.0[0].window(y, first.x) as u32,
            _ => 0,
        };
        let mut left: [u32; TILE as usize] = std::array::from_fn(row);
        let mut parts =
            TileParts { labels: vec![NO_PART; (TILE * TILE) as usize], ..TileParts::default() };
        let mut seeds: Vec<(usize, u32)> = Vec::new();
        while let Some(y) = left.iter().position(|&row| row != 0) {
            seeds.push((y, 1 << left[y].trailing_zeros()));
            while let Some((y, bits)) = seeds.pop() {
                while bits & left[y] != 0 {
                    let run = run_at(left[y], bits & left[y]);
                    left[y] &= !run;
                    let start = y * TILE as usize + run.trailing_zeros() as usize;
                    parts.labels[start..][..run.count_ones() as usize].fill(parts.count);
                    let beside = [y.wrapping_sub(1), y + 1].into_iter().filter(|&y| y < left.len());
                    seeds.extend(beside.map(|y| (y, run)));
                }
            }
            parts.count += 1;
        }
        for (along, outwards) in [(IVec2::X, IVec2::Y), (IVec2::Y, IVec2::X)] {
            let mut was_exit = false;
            for inner in (0..TILE).map(|nth| along * nth + outwards * (TILE - 1)) {
                let (part, outer) =
                    (parts.labels[(inner.y * TILE + inner.x) as usize], first + inner + outwards);
                let is_exit = part != NO_PART && self.is_open(outer);
                if is_exit && !was_exit {
                    parts.exits.push((part, self.node(outer)));
                }
                was_exit = is_exit;
            }
        }
        parts
    }

    #[inline]
    fn tile_of(&self, node: Node) -> (usize, usize) {
        let cell = self.cell_of(node);
        if self.layer.frame.index(cell).is_none() {
            return (usize::MAX, 0);
        }
        let (tile, within) = (cell / TILE, cell % TILE);
        (
            (tile.y * self.layer.tiles_across() + tile.x) as usize,
            (within.y * TILE + within.x) as usize,
        )
    }

    fn tile_bounds(&self, tile: usize) -> [Vec2; 2] {
        let first = self.first_cell_of(tile);
        [self.centre(first - 1), self.centre(first + TILE)]
    }

    fn nearest_in(&self, tile: usize, position: usize, goal: Vec3) -> (Node, Vec3, f32) {
        let cell =
            self.first_cell_of(tile) + IVec2::new(position as i32 % TILE, position as i32 / TILE);
        let (centre, half) = (self.centre(cell), 0.5 * self.cell_size());
        let point = goal.truncate().max(centre - half).min(centre + half);
        // Of two cells that share the nearest corner, the one whose middle is nearer.
        let rank = point.distance_squared(goal.truncate())
            + 1e-3 * centre.distance_squared(goal.truncate());
        (self.node(cell), point.extend(0.0), rank)
    }
}

impl GridView<'_> {
    /// The spot nearest to `point` at which an agent of this radius is wholly within an open cell's square.
    pub fn spot(self, cell: IVec2, point: Vec2, radius: f32) -> Vec2 {
        let half = 0.5 * (f32::from(self.class().size) + 1.0) * self.cell_size();
        let (centre, play) =
            (self.centre(cell), (half - radius).min(0.45 * self.cell_size()).max(0.0));
        point.max(centre - play).min(centre + play)
    }
}
