//! A grid of blocked cells, whose edges are worked out where they are asked for.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::WallEdge;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cells {
    pub origin: Vec2,
    pub side: f32,
    pub size: IVec2,
    /// Row by row.
    pub blocked: Vec<bool>,
}

impl Cells {
    pub fn index(&self, cell: IVec2) -> Option<usize> {
        let inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        inside.then(|| cell.y as usize * self.size.x as usize + cell.x as usize)
    }

    /// `None` outside the grid.
    pub fn state(&self, cell: IVec2) -> Option<bool> {
        self.blocked.get(self.index(cell)?).copied()
    }

    fn cell(&self, point: Vec2) -> IVec2 {
        ((point - self.origin) / self.side).floor().as_ivec2()
    }

    fn corner(&self, cell: IVec2) -> Vec2 {
        self.origin + cell.as_vec2() * self.side
    }

    pub fn covers(&self, point: Vec2) -> bool {
        !self.blocked.is_empty() && self.state(self.cell(point)) == Some(true)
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

    /// The nearest spot in a free cell, among the nearest ring of cells that has one.
    pub fn way_out(&self, point: Vec2, radius: f32) -> Option<Vec2> {
        let (centre, inset) = (self.cell(point), radius.min(self.side / 2.0));
        (1..self.size.max_element()).find_map(|ring| {
            let sides = |i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)];
            let cells = (-ring..ring).flat_map(sides).map(|offset| centre + IVec2::from(offset));
            cells
                .filter(|&cell| self.state(cell) == Some(false))
                .map(|cell| point.max(self.corner(cell) + inset).min(self.corner(cell + 1) - inset))
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
        })
    }
}
