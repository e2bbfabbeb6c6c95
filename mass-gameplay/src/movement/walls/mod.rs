//! The walls of a world, and the rule that nothing walks through one.

mod drawing;
mod edge;
mod grid;
mod near;
mod section;

use std::ops::RangeInclusive;

use glam::{IVec2, Vec2, Vec3};
use mass::{Random, Subsystem};
use serde::{Deserialize, Serialize};

pub(crate) use drawing::paint_walls;
pub use edge::WallEdge;
pub(crate) use grid::WallCell;
use grid::WallGrid;
pub use near::WallEdges;

use crate::sparse_grid::SparseGrid;

/// The side of a cell of the index of loose edges, in metres.
const INDEX_CELL: f32 = 4.0;

/// The lowest and the highest z at which a loose edge stops an agent.
type Heights = [f32; 2];

const EVERY_FLOOR: Heights = [f32::MIN, f32::MAX];

/// The last change of cells. An agent that is far from it keeps its list of edges, and one that it has
/// covered is put beside it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct CellChange {
    /// The stamps of the walls before and after it.
    stamps: [u64; 2],
    low: Vec2,
    high: Vec2,
}

/// What agents cannot walk through: a grid of blocked cells, loose edges, or both.
#[derive(Subsystem, Clone, Debug, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Walls {
    cells: WallGrid,
    edges: Vec<WallEdge>,
    /// One for each loose edge.
    heights: Vec<Heights>,
    /// The loose edges, each in every cell that it touches.
    buckets: SparseGrid<(WallEdge, Heights)>,
    last_change: Option<CellChange>,
    /// A hash of the contents. Unlike a counter, it also tells two `Walls` apart.
    stamp: u64,
}

impl PartialEq for Walls {
    fn eq(&self, other: &Self) -> bool {
        (&self.cells, &self.edges, &self.heights) == (&other.cells, &other.edges, &other.heights)
    }
}

impl Default for Walls {
    fn default() -> Self {
        let buckets = SparseGrid::new(INDEX_CELL);
        let (cells, edges, heights) = Default::default();
        Self { cells, edges, heights, buckets, last_change: None, stamp: 0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    cells: WallGrid,
    edges: Vec<WallEdge>,
    #[serde(default)]
    heights: Vec<Heights>,
    #[serde(default)]
    last_change: Option<CellChange>,
}

impl From<Walls> for Saved {
    fn from(Walls { cells, edges, heights, last_change, .. }: Walls) -> Self {
        Self { cells, edges, heights, last_change }
    }
}

impl TryFrom<Saved> for Walls {
    type Error = &'static str;

    fn try_from(Saved { cells, edges, heights, last_change }: Saved) -> Result<Self, Self::Error> {
        if !cells.is_valid() {
            return Err(
                "a grid of walls needs a positive side, and as many cells as its size says",
            );
        }
        let mut walls = Self { last_change, ..Self::of_cells(cells) };
        let heights = heights.into_iter().chain(std::iter::repeat(EVERY_FLOOR));
        edges.into_iter().zip(heights).for_each(|(edge, heights)| _ = walls.add(edge, heights));
        Ok(walls)
    }
}

fn hash(words: impl IntoIterator<Item = u32>) -> u64 {
    words.into_iter().fold(1, |sum, word| Random::new(sum ^ u64::from(word)).u64())
}

fn edge_hash(edge: WallEdge, heights: Heights) -> u64 {
    let heights = heights.into_iter().filter(|_| heights != EVERY_FLOOR);
    hash(
        [edge.start.x, edge.start.y, edge.end.x, edge.end.y]
            .into_iter()
            .chain(heights)
            .map(f32::to_bits),
    )
}

fn cell_hash(index: usize, state: WallCell) -> u64 {
    match state {
        WallCell::Free => 0,
        WallCell::Blocked => hash([index as u32]),
        WallCell::Water => hash([index as u32, 0]),
    }
}

/// The edge in pieces that are shorter than a cell of the index, each as its two ends.
fn pieces(edge: WallEdge) -> impl Iterator<Item = [Vec2; 2]> {
    let count = (edge.start.distance(edge.end) / INDEX_CELL) as u32 + 1;
    let point = move |i| edge.start + (edge.end - edge.start) * (i as f32 / count as f32);
    (0..count).map(move |i| [point(i), point(i + 1)])
}

/// Every cell of the index that a piece can touch, some of them twice.
fn cells_of<T>(piece: [Vec2; 2], index: &SparseGrid<T>) -> [IVec2; 4] {
    let [a, b] = piece.map(|end| index.cell(end));
    [a, a.with_x(b.x), b.with_x(a.x), b]
}

impl Walls {
    /// How far from the origin a loose edge may end, in metres.
    pub const EXTENT: f32 = 100_000.0;

    /// A grid of `width` by `height` square cells of `side` metres, whose cell (0, 0) has its lowest
    /// corner at `origin`. The grid's border is a wall too.
    ///
    /// # Panics
    /// If `side` is not a positive number, or `origin` is not finite.
    pub fn grid(
        origin: Vec2,
        side: f32,
        width: u32,
        height: u32,
        mut blocked: impl FnMut(u32, u32) -> bool,
    ) -> Self {
        assert!(
            side > 0.0 && side.is_finite() && origin.is_finite(),
            "a grid of walls needs a positive side and a finite origin, not {side} and {origin}"
        );
        let cells = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let blocked = cells.map(|(x, y)| blocked(x, y)).collect();
        let size = IVec2::new(width as i32, height as i32);
        Self::of_cells(WallGrid { origin, side, size, blocked, water: Vec::new() })
    }

    fn of_cells(cells: WallGrid) -> Self {
        let WallGrid { origin, side, size, blocked, water } = &cells;
        let shape = [origin.x, origin.y, *side, size.x as f32, size.y as f32].map(f32::to_bits);
        let shape = if blocked.is_empty() { 0 } else { hash(shape) };
        let blocked = (0..).zip(blocked).filter(|(_, blocked)| **blocked);
        let state = |index| {
            if water.get(index) == Some(&true) { WallCell::Water } else { WallCell::Blocked }
        };
        let stamp = blocked.fold(shape, |stamp, (index, _)| stamp ^ cell_hash(index, state(index)));
        Self { cells, stamp, ..Self::default() }
    }

    /// Whether the cell is blocked; `None` outside the grid.
    pub fn is_blocked(&self, x: u32, y: u32) -> Option<bool> {
        Some(self.cells.state(IVec2::new(x as i32, y as i32))? != WallCell::Free)
    }

    /// Blocks or frees a cell, and says whether that changed it. A cell outside the grid never
    /// changes. An agent in a cell that is blocked is put into the nearest free one.
    pub fn set_blocked(&mut self, x: u32, y: u32, blocked: bool) -> bool {
        let changes = self.is_blocked(x, y) == Some(!blocked);
        let state = if blocked { WallCell::Blocked } else { WallCell::Free };
        self.set_cells(changes.then_some((IVec2::new(x as i32, y as i32), state)));
        changes
    }

    /// Sets some cells, as one change.
    pub(crate) fn set_cells(&mut self, cells: impl IntoIterator<Item = (IVec2, WallCell)>) {
        let (before, mut low, mut high) = (self.stamp, IVec2::MAX, IVec2::MIN);
        for (cell, state) in cells {
            let old = self.cells.state(cell).filter(|&old| old != state);
            if let Some((index, old)) = self.cells.index(cell).zip(old) {
                self.cells.set(index, state);
                self.stamp ^= cell_hash(index, old) ^ cell_hash(index, state);
                (low, high) = (low.min(cell), high.max(cell + 1));
            }
        }
        if low.x < high.x {
            let (low, high) = (self.cells.corner(low), self.cells.corner(high));
            self.last_change = Some(CellChange { stamps: [before, self.stamp], low, high });
        }
    }

    /// Takes the cells of other walls, which have no loose edges, and keeps its own edges.
    pub(crate) fn replace_cells(&mut self, other: Self) {
        let edges = self.edges.iter().zip(&self.heights);
        self.stamp =
            edges.fold(other.stamp, |stamp, (&edge, &heights)| stamp ^ edge_hash(edge, heights));
        self.cells = other.cells;
    }

    /// Adds a loose edge, which stands on every floor. Says `false`, and adds nothing, if it is there already or an end is not
    /// within [`EXTENT`](Self::EXTENT).
    pub fn add_edge(&mut self, edge: WallEdge) -> bool {
        self.add(edge, EVERY_FLOOR)
    }

    /// As [`add_edge`](Self::add_edge), for an edge that stops only the agents whose z is in that
    /// range, such as the railing of a bridge. An empty range is refused too.
    pub fn add_edge_between(&mut self, edge: WallEdge, heights: RangeInclusive<f32>) -> bool {
        !heights.is_empty()
            && self.add(edge, [heights.start().max(f32::MIN), heights.end().min(f32::MAX)])
    }

    fn add(&mut self, edge: WallEdge, heights: Heights) -> bool {
        let within = |end: Vec2| end.abs().cmple(Vec2::splat(Self::EXTENT)).all();
        if !within(edge.start) || !within(edge.end) {
            return false;
        }
        let mut added = false;
        for piece in pieces(edge) {
            for cell in cells_of(piece, &self.buckets) {
                added |= self.buckets.insert_once(cell, (edge, heights));
            }
        }
        if added {
            self.edges.push(edge);
            self.heights.push(heights);
            self.stamp ^= edge_hash(edge, heights);
        }
        added
    }

    /// Removes a loose edge from every floor, and says whether it was there.
    pub fn remove_edge(&mut self, edge: WallEdge) -> bool {
        let count = self.edges.len();
        while let Some(index) = self.edges.iter().position(|it| *it == edge) {
            self.stamp ^= edge_hash(self.edges.remove(index), self.heights.remove(index));
        }
        if self.edges.len() == count {
            return false;
        }
        for piece in pieces(edge) {
            for cell in cells_of(piece, &self.buckets) {
                self.buckets.retain(cell, |it| it.0 != edge);
            }
        }
        true
    }

    /// The loose edges, in the order of adding.
    pub fn edges(&self) -> &[WallEdge] {
        &self.edges
    }

    /// Whether there is neither a grid nor an edge.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.cells.blocked.is_empty() && self.edges.is_empty()
    }

    /// Where a disc ends up that tries to go straight from one point to another. It slides along
    /// the walls that it meets, on any floor, and its centre never crosses one.
    pub fn slide(&self, from: Vec2, to: Vec2, radius: f32) -> Vec2 {
        self.at_height(f32::NAN).slide(from, to, radius)
    }

    /// As [`slide`](Self::slide), along only the walls that stand at the height of `from`.
    pub fn slide_from(&self, from: Vec3, to: Vec2, radius: f32) -> Vec2 {
        self.at_height(from.z).slide(from.truncate(), to, radius)
    }
}
