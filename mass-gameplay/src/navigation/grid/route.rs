//! An agent's own path across the grid, and following it.

use std::sync::Arc;

use glam::{IVec2, Vec2};
use mass::Fragment;
use serde::{Deserialize, Serialize};

use super::{GridTarget, GridView};
use crate::navigation::link::Crossing;
use crate::navigation::regions::Tiled;
use crate::navigation::revision::Change;
use crate::navigation::trip::{Guidance, Leg, Stride};

/// How many cells along its path an agent looks, to cut the path's zigzags or to find it again.
const LOOK_AHEAD: usize = 8;

#[derive(Fragment, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(C, align(16))]
pub(in crate::navigation) struct NavRoute {
    /// Each cell of the path, with the metres from it to the last. Checkpoints share them.
    cells: Arc<[(IVec2, f32)]>,
    /// The revision of the grid for which the path is known to be good.
    pub revision: u64,
    /// The position in `cells` of the cell that the agent heads for.
    next: u32,
    /// For how many ticks it has waited for a new path.
    #[serde(default)]
    pub waited: u32,
}

impl NavRoute {
    /// The path, if there is one, and the steps that planning took.
    pub fn plan(view: GridView<'_>, start: IVec2, goal: IVec2) -> (Option<Self>, u64) {
        let (cells, steps) = view.search(start, goal, false);
        let Some(cells) = cells else { return (None, steps) };
        let mut cells: Vec<_> = cells.into_iter().map(|cell| (cell, 0.0)).collect();
        for nth in (1..cells.len()).rev() {
            let (from, to) = (cells[nth - 1].0, cells[nth].0);
            let walked = || (to - from).as_vec2().length() * view.cell_size();
            cells[nth - 1].1 =
                cells[nth].1 + link(view, from, to).map_or_else(walked, Crossing::length);
        }
        (
            Some(Self { cells: cells.into(), next: 0, waited: 0, revision: view.grid.revision() }),
            steps,
        )
    }

    pub fn cells_ahead(&self) -> impl Iterator<Item = IVec2> {
        self.cells.iter().skip(self.next as usize).map(|&(cell, _)| cell)
    }

    #[inline]
    pub fn last_cell(&self) -> Option<IVec2> {
        Some(self.cells.last()?.0)
    }

    /// Whether the change lies on the rest of the path, or may have opened a cheaper one.
    pub fn is_touched_by(&self, change: &Change, target: &GridTarget<'_>, position: Vec2) -> bool {
        let (view, change) = (target.view, change.grown(target.view.reach()));
        let mut nth = (self.next as usize).saturating_sub(LOOK_AHEAD);
        let Some(&(first, left)) = self.cells.get(nth) else { return true };
        let (left, weights) = (left + position.distance(view.centre(first)), view.weights());
        if !change.is_within_reach(position, target.point, left * weights.most / weights.least) {
            return false;
        }
        let has_links = !view.crossings().all().is_empty();
        while let Some(&(cell, _)) = self.cells.get(nth).filter(|_| !change.opens) {
            let away = change.distance(view.centre(cell));
            if away == 0.0 {
                return true;
            }
            // On foot, the path cannot get there in fewer steps than this.
            nth += if has_links {
                1
            } else {
                ((away / (1.5 * view.cell_size())).min(4096.0) as usize).max(1)
            };
        }
        change.opens
    }

    #[inline]
    fn point(&self, nth: usize, target: &GridTarget<'_>) -> Vec2 {
        let (cell, _) = self.cells[nth];
        if nth + 1 == self.cells.len() && cell == target.cell {
            target.point
        } else {
            target.view.centre(cell)
        }
    }

    #[inline]
    fn link_after<'a>(&self, nth: usize, view: GridView<'a>) -> Option<&'a Crossing> {
        let [(from, _), (to, _)] =
            *self.cells.get(nth..).filter(|_| view.grid.links.hash() != 0)?.first_chunk()?;
        link(view, from, to)
    }

    /// The next step of an agent in an open cell; `None` if it has lost sight of the path.
    pub fn follow(
        &mut self,
        target: &GridTarget<'_>,
        cell: IVec2,
        position: Vec2,
        stride: Stride,
    ) -> Option<Guidance> {
        let view = target.view;
        let away = |nth: usize| cell.chebyshev_distance(self.cells[nth].0) as usize;
        // The furthest cell up to `next` that the agent still sees.
        let mut back = (0..=(self.next as usize).min(self.cells.len().checked_sub(1)?))
            .rev()
            .take(LOOK_AHEAD + 1);
        let mut next = back.find(|&nth| {
            away(nth) <= 2 * LOOK_AHEAD && view.is_in_sight(position, self.point(nth, target))
        })?;
        while next + 1 < self.cells.len() && self.link_after(next, view).is_none() {
            // A path cuts no corner, so from anywhere in one of its cells the next is in sight.
            if away(next) > 0
                && (away(next) >= LOOK_AHEAD
                    || !view.has_room(position, self.point(next + 1, target), stride.radius))
            {
                break;
            }
            next += 1;
        }
        // The agent may have grown since the path was planned.
        if !view.is_open(self.cells[next].0) {
            return None;
        }
        // A path that ends short of a goal that has moved must not count as the whole way.
        let last = self.cells.len() - 1;
        let beyond = self.cells[next].1 + self.point(last, target).distance(target.point);
        let step = match self.link_after(next, view) {
            Some(crossing) => Guidance::towards_link(crossing, position, stride, beyond),
            None => Guidance::Walk(Leg::to(self.point(next, target), beyond)),
        };
        self.next = next as u32 + u32::from(matches!(step, Guidance::Cross(_)));
        Some(step)
    }
}

/// The cheapest link between two cells that follow each other on a path, unless one can walk there.
fn link<'a>(view: GridView<'a>, from: IVec2, to: IVec2) -> Option<&'a Crossing> {
    let crossings = &view.links().crossings;
    if crossings.all().is_empty() || !view.is_open(from) || !view.is_open(to) {
        return None;
    }
    let is_step = from.chebyshev_distance(to) == 1
        && view.is_open(from.with_x(to.x))
        && view.is_open(from.with_y(to.y));
    let between =
        crossings.starting_at(view.node(from)).filter(|it| !is_step && it.end == view.node(to));
    between.min_by_key(|it| it.cost.to_bits())
}
