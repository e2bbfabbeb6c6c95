//! The walls of a world, and the rule that nothing walks through one.

mod drawing;
mod edge;
mod grid;
mod near;

use glam::{IVec2, Vec2};
use mass::{Random, Subsystem};
use serde::{Deserialize, Serialize};

pub(crate) use drawing::paint_walls;
pub use edge::WallEdge;
use grid::WallGrid;
pub use near::WallEdges;

use crate::sparse_grid::SparseGrid;

/// The side of a cell of the index of loose edges, in metres.
const INDEX_CELL: f32 = 4.0;

/// What agents cannot walk through: a grid of blocked cells, loose edges, or both.
#[derive(Subsystem, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Walls {
    cells: WallGrid,
    edges: Vec<WallEdge>,
    /// The loose edges, each in every cell that it touches.
    buckets: SparseGrid<WallEdge>,
    /// A hash of the contents. Unlike a counter, it also tells two `Walls` apart.
    stamp: u64,
}

impl Default for Walls {
    fn default() -> Self {
        let buckets = SparseGrid::new(INDEX_CELL);
        Self { cells: WallGrid::default(), edges: Vec::new(), buckets, stamp: 0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    cells: WallGrid,
    edges: Vec<WallEdge>,
}

impl From<Walls> for Saved {
    fn from(Walls { cells, edges, .. }: Walls) -> Self {
        Self { cells, edges }
    }
}

impl TryFrom<Saved> for Walls {
    type Error = &'static str;

    fn try_from(Saved { cells, edges }: Saved) -> Result<Self, Self::Error> {
        if !cells.is_valid() {
            return Err(
                "a grid of walls needs a positive side, and as many cells as its size says",
            );
        }
        let mut walls = Self::of_cells(cells);
        edges.into_iter().for_each(|edge| _ = walls.add_edge(edge));
        Ok(walls)
    }
}

fn hash(words: impl IntoIterator<Item = u32>) -> u64 {
    words.into_iter().fold(1, |sum, word| Random::new(sum ^ u64::from(word)).u64())
}

fn edge_hash(edge: WallEdge) -> u64 {
    hash([edge.start.x, edge.start.y, edge.end.x, edge.end.y].map(f32::to_bits))
}

/// The edge in pieces that are shorter than a cell of the index, each as its two ends.
fn pieces(edge: WallEdge) -> impl Iterator<Item = [Vec2; 2]> {
    let count = (edge.start.distance(edge.end) / INDEX_CELL) as u32 + 1;
    let point = move |i| edge.start + (edge.end - edge.start) * (i as f32 / count as f32);
    (0..count).map(move |i| [point(i), point(i + 1)])
}

/// Every cell of the index that a piece can touch, some of them twice.
fn cells_of(piece: [Vec2; 2], index: &SparseGrid<WallEdge>) -> [IVec2; 4] {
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
        Self::of_cells(WallGrid { origin, side, size, blocked })
    }

    fn of_cells(cells: WallGrid) -> Self {
        let WallGrid { origin, side, size, blocked } = &cells;
        let shape = [origin.x, origin.y, *side, size.x as f32, size.y as f32].map(f32::to_bits);
        let shape = if blocked.is_empty() { 0 } else { hash(shape) };
        let blocked = (0..).zip(blocked).filter(|(_, blocked)| **blocked);
        let stamp = blocked.fold(shape, |stamp, (index, _)| stamp ^ hash([index]));
        Self { cells, stamp, ..Self::default() }
    }

    /// Whether the cell is blocked; `None` outside the grid.
    pub fn is_blocked(&self, x: u32, y: u32) -> Option<bool> {
        self.cells.state(IVec2::new(x as i32, y as i32))
    }

    /// Blocks or frees a cell, and says whether that changed it. A cell outside the grid never
    /// changes. An agent in a cell that is blocked is put into the nearest free one.
    pub fn set_blocked(&mut self, x: u32, y: u32, blocked: bool) -> bool {
        let changes = self.is_blocked(x, y) == Some(!blocked);
        if let Some(index) = self.cells.index(IVec2::new(x as i32, y as i32)).filter(|_| changes) {
            self.cells.blocked[index] = blocked;
            self.stamp ^= hash([index as u32]);
        }
        changes
    }

    /// Adds a loose edge. Says `false`, and adds nothing, if it is there already or an end is not
    /// within [`EXTENT`](Self::EXTENT).
    pub fn add_edge(&mut self, edge: WallEdge) -> bool {
        let within = |end: Vec2| end.abs().cmple(Vec2::splat(Self::EXTENT)).all();
        if !within(edge.start) || !within(edge.end) {
            return false;
        }
        let mut added = false;
        for piece in pieces(edge) {
            for cell in cells_of(piece, &self.buckets) {
                added |= self.buckets.insert_once(cell, edge);
            }
        }
        if added {
            self.edges.push(edge);
            self.stamp ^= edge_hash(edge);
        }
        added
    }

    /// Removes a loose edge, and says whether it was there.
    pub fn remove_edge(&mut self, edge: WallEdge) -> bool {
        let Some(index) = self.edges.iter().position(|it| *it == edge) else { return false };
        self.stamp ^= edge_hash(self.edges.remove(index));
        for piece in pieces(edge) {
            for cell in cells_of(piece, &self.buckets) {
                self.buckets.retain(cell, |it| *it != edge);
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

    /// Visits at least the edges that touch a box, some of them more than once.
    fn visit(&self, min: Vec2, max: Vec2, mut visit: impl FnMut(WallEdge)) {
        self.cells.edges(min, max, &mut visit);
        self.visit_loose(min, max, visit);
    }

    /// Whether a loose edge stands between two points.
    fn is_fenced(&self, from: Vec2, to: Vec2) -> bool {
        let mut fenced = false;
        self.visit_loose(from.min(to), from.max(to), |edge| fenced |= edge.is_crossed(from, to));
        fenced
    }

    fn visit_loose(&self, min: Vec2, max: Vec2, visit: impl FnMut(WallEdge)) {
        if self.edges.is_empty() {
            return;
        }
        let (low, high) = (self.buckets.cell(min), self.buckets.cell(max));
        // With more rows than edges, it is quicker to visit every edge.
        if high.y.abs_diff(low.y) as usize > self.edges.len() || low.x > high.x {
            return self.edges.iter().copied().for_each(visit);
        }
        self.buckets.in_cells(low, high).copied().for_each(visit);
    }

    /// Where a disc ends up that tries to go straight from one point to another. It slides along
    /// the walls that it meets, and its centre never crosses one.
    pub fn slide(&self, from: Vec2, to: Vec2, radius: f32) -> Vec2 {
        let radius = radius.max(0.01);
        if !(to - from).is_finite() {
            return from;
        }
        if self.cells.covers(from) {
            return self
                .cells
                .way_out(from, radius, |spot| self.is_fenced(from, spot))
                .unwrap_or(from);
        }
        let mut open = true;
        self.visit(from.min(to) - radius, from.max(to) + radius, |_| open = false);
        if open {
            return to;
        }
        // A step shorter than the radius leaves the centre on its side, so it is pushed back there.
        let steps = (from.distance(to) / (0.7 * radius)).ceil().clamp(1.0, 4096.0);
        let step = (to - from) / steps;
        let mut at = from;
        for _ in 0..steps as u32 {
            let next = self.step(at, at + step, radius);
            // Every further step would be refused too.
            if std::mem::replace(&mut at, next) == next {
                break;
            }
        }
        at
    }

    fn step(&self, from: Vec2, mut to: Vec2, radius: f32) -> Vec2 {
        let mut touched = false;
        self.visit(from.min(to) - radius, from.max(to) + radius, |edge| {
            let nearest = edge.nearest(to);
            let distance = nearest.distance(to);
            touched |= distance < radius || edge.is_crossed(from, to);
            if distance < radius {
                let side = (edge.end - edge.start).perp().normalize_or(Vec2::X);
                to = nearest + (to - nearest).normalize_or(side) * radius;
            }
        });
        if !touched {
            return to;
        }
        // One wall may have pushed the disc into or through another.
        let cell = self.cells.cell(from);
        let mut refused = self.cells.state(self.cells.cell(to)) != self.cells.state(cell);
        let mut on_a_wall = false;
        self.visit(from.min(to) - radius, from.max(to) + radius, |edge| {
            let least = edge.nearest(from).distance(from).min(0.75 * radius);
            refused |= edge.nearest(to).distance(to) < least || edge.is_crossed(from, to);
            on_a_wall |= least < 0.01 * radius;
        });
        // On the very face of a wall, only its cell tells which side a disc belongs to.
        if refused && on_a_wall && self.cells.state(cell).is_some() {
            let spot = self.cells.spot(cell, from, radius);
            return if self.is_fenced(from, spot) { from } else { spot };
        }
        if refused { from } else { to }
    }
}
