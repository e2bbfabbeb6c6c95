//! A grid of blocked cells, whose edges are worked out where they are asked for.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::WallEdge;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct WallGrid {
    pub origin: Vec2,
    pub side: f32,
    pub size: IVec2,
    /// Whether each cell is blocked, row by row.
    pub blocked: Vec<bool>,
    /// Whether each blocked cell is water, which holds what is in it; empty if none is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub water: Vec<bool>,
}

/// What a cell is. There is a wall between any two cells that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WallCell {
    Free,
    Blocked,
    Water,
}

impl WallGrid {
    /// Whether the fields agree with each other, which those from a file may not.
    pub fn is_valid(&self) -> bool {
        let placed = self.side > 0.0 && self.side.is_finite() && self.origin.is_finite();
        let count = self.size.max(IVec2::ZERO).as_u64vec2().element_product();
        count == self.blocked.len() as u64
            && (count == 0 || placed)
            && [0, self.blocked.len()].contains(&self.water.len())
    }

    pub fn index(&self, cell: IVec2) -> Option<usize> {
        let inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        inside.then(|| cell.y as usize * self.size.x as usize + cell.x as usize)
    }

    /// `None` outside the grid.
    pub fn state(&self, cell: IVec2) -> Option<WallCell> {
        let index = self.index(cell)?;
        Some(match self.blocked.get(index)? {
            false => WallCell::Free,
            true if self.water.get(index) == Some(&true) => WallCell::Water,
            true => WallCell::Blocked,
        })
    }

    pub fn set(&mut self, index: usize, state: WallCell) {
        self.blocked[index] = state != WallCell::Free;
        if state == WallCell::Water || !self.water.is_empty() {
            self.water.resize(self.blocked.len(), false);
            self.water[index] = state == WallCell::Water;
        }
    }

    pub fn cell(&self, point: Vec2) -> IVec2 {
        ((point - self.origin) / self.side).floor().as_ivec2()
    }

    pub fn corner(&self, cell: IVec2) -> Vec2 {
        self.origin + cell.as_vec2() * self.side
    }

    pub fn covers(&self, point: Vec2) -> bool {
        !self.blocked.is_empty() && self.state(self.cell(point)) == Some(WallCell::Blocked)
    }

    /// The edges that touch a box. Those in a line are joined, so that a wall pushes only once.
    pub fn edges(&self, min: Vec2, max: Vec2, visit: &mut impl FnMut(WallEdge)) {
        if self.blocked.is_empty() {
            return;
        }
        let low = self.cell(min).clamp(IVec2::NEG_ONE, self.size);
        let high = self.cell(max).clamp(IVec2::NEG_ONE, self.size);
        for (along, across) in [(IVec2::X, IVec2::Y), (IVec2::Y, IVec2::X)] {
            let (first, last) = (low.dot(along), high.dot(along));
            for line in low.dot(across) + 1..=high.dot(across) {
                let mut run = None;
                for step in first..=last + 1 {
                    let cell = along * step + across * line;
                    let wall = step <= last && self.state(cell) != self.state(cell - across);
                    if wall {
                        run.get_or_insert(cell);
                    } else if let Some(start) = run.take() {
                        visit(WallEdge::new(self.corner(start), self.corner(cell)));
                    }
                }
            }
        }
    }

    /// The spot of a cell that is nearest to `point` and has room for the disc, as far as it can.
    pub fn spot(&self, cell: IVec2, point: Vec2, radius: f32) -> Vec2 {
        let inset = radius.min(self.side / 2.0);
        point.max(self.corner(cell) + inset).min(self.corner(cell + 1) - inset)
    }

    /// Where to put an agent that is inside a blocked cell: a spot in the nearest ring of cells
    /// that has a free one that is accepted. If there is a choice, the spot is behind no further wall: neither
    /// `fenced` off, nor past a corner at which two blocked cells touch.
    pub fn way_out(
        &self,
        point: Vec2,
        radius: f32,
        rings: u32,
        accept: impl Fn(IVec2) -> bool,
        fenced: impl Fn(Vec2) -> bool,
    ) -> Option<Vec2> {
        let centre = self.cell(point);
        (1..self.size.max_element()).take(rings as usize).find_map(|ring| {
            let sides = |i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)];
            let offsets = (-ring..ring).flat_map(sides).map(IVec2::from);
            let free = offsets.filter(|&offset| {
                self.state(centre + offset) == Some(WallCell::Free) && accept(centre + offset)
            });
            let spots = free.map(|offset| (offset, self.spot(centre + offset, point, radius)));
            let best = spots.min_by_key(|&(offset, spot)| {
                (fenced(spot), offset.abs() == IVec2::ONE, spot.distance_squared(point).to_bits())
            });
            best.map(|(_, spot)| spot)
        })
    }
}
