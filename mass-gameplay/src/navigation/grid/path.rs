//! Cheapest paths over eight neighbours, with no corner cut.
//!
//! This is jump point search: of the many paths that are equally short, it follows only those that
//! take their diagonal steps first, and so stops only where such a path can turn. It reads 63 cells at a
//! time. Where the cost of the ground changes or a link starts, it stops and tries every direction.
//!
//! Costs are integers, so equal ways tie exactly and every platform picks the same one.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;

use glam::IVec2;

use super::{GridView, NavError, NavGrid};
use crate::navigation::pages::{Node, Pages};
use crate::navigation::regions::Tiled;

const STRAIGHT: u64 = 1 << 20;
const DIAGONAL: u64 = (SQRT_2 * STRAIGHT as f64) as u64;
const DIRECTIONS: [[i32; 2]; 8] =
    [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]];

/// A weight of 1, as an integer.
const PLAIN: f32 = 256.0;

/// After this many stops, an agent's search settles for a path that may be an eighth dearer than the
/// cheapest. On a large and cluttered map, that spares it all but a few of the rest.
const EXACT_STOPS: u64 = 512;

/// How many reads of 64 cells count as one step of a budget, and how many steps one stop does.
const READS_IN_A_STEP: u64 = 12;
const STEPS_IN_A_STOP: u64 = 2;

/// A cheapest way from one cell to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GridPath(Vec<IVec2>);

impl GridPath {
    /// Every cell, with the start and the goal. Where it takes a link, two that follow each other need
    /// not be neighbours.
    pub fn cells(&self) -> &[IVec2] {
        &self.0
    }

    /// In cells, of which a diagonal step is the root of 2.
    pub fn length(&self) -> f64 {
        self.0.windows(2).map(|step| step[0].as_dvec2().distance(step[1].as_dvec2())).sum()
    }
}

impl NavGrid {
    /// A cheapest path between two cells, by the areas' own costs, for an agent that is at most a cell
    /// wide. Where all areas cost the same, it is a shortest one.
    ///
    /// # Errors
    /// If one is off the map or blocked, or no way joins them. Water is blocked, unless both are in it.
    pub fn path(&self, start: IVec2, goal: IVec2) -> Result<GridPath, NavError> {
        let cells = self.view_between(start, goal)?.search(start, goal, true).0;
        cells.map(GridPath).ok_or(NavError::Unreachable { start, goal })
    }
}

#[derive(Clone, Copy)]
struct Stop {
    cell: IVec2,
    cost: u64,
    /// The position of the stop before it.
    parent: u32,
    by_link: bool,
    is_closed: bool,
}

/// The buffers of a search. They are kept, so that a short one on a large map allocates little.
#[derive(Default)]
struct Buffers {
    /// Each node's position in `stops`.
    positions: Pages<1>,
    stops: Vec<Stop>,
    /// The open list: the estimate of the whole path, that of its rest, and the stop.
    front: BinaryHeap<Reverse<u128>>,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

struct Search<'a> {
    view: GridView<'a>,
    goal: IVec2,
    /// A jump stops after about this many cells, so that a short path on a large open map costs little.
    span: i32,
    /// What a unit of the distance that is left is taken to cost.
    rest_weight: u64,
    link_starts: &'a [Vec<[i32; 2]>; 2],
    buffers: &'a mut Buffers,
    reads: u64,
}

#[inline]
fn octile(offset: IVec2) -> u64 {
    let (long, short) = (offset.abs().max_element() as u64, offset.abs().min_element() as u64);
    (long - short) * STRAIGHT + short * DIAGONAL
}

impl GridView<'_> {
    /// The cells of a path between two open ones, and the steps that finding it took.
    pub(super) fn search(
        self,
        start: IVec2,
        goal: IVec2,
        is_exact: bool,
    ) -> (Option<Vec<IVec2>>, u64) {
        let (cells, steps) = BUFFERS.with_borrow_mut(|buffers| {
            let (rest_weight, link_starts) =
                (2 * (self.weights().least * PLAIN) as u64, &self.links().starts);
            let span = start.chebyshev_distance(goal).max(4) as i32;
            Search { view: self, goal, span, rest_weight, link_starts, buffers, reads: 0 }
                .run(start, is_exact)
        });
        // The quick search never opens a stop again, and so can miss the only way on from one.
        if cells.is_none() && !is_exact { self.search(start, goal, true) } else { (cells, steps) }
    }
}

impl Search<'_> {
    fn run(mut self, start: IVec2, is_exact: bool) -> (Option<Vec<IVec2>>, u64) {
        self.buffers.positions.clear();
        self.buffers.stops.clear();
        self.buffers.front.clear();
        self.offer(Stop { cell: start, cost: 0, parent: 0, by_link: true, is_closed: false });
        let (mut count, mut cells) = (0, None);
        while let Some(Reverse(entry)) = self.buffers.front.pop() {
            let stop = &mut self.buffers.stops[entry as u32 as usize];
            if stop.cell == self.goal {
                cells = Some(self.cells_to(entry as u32));
                break;
            }
            if !std::mem::replace(&mut stop.is_closed, true) {
                self.expand(entry as u32);
                count += 1;
                if count == EXACT_STOPS && !is_exact {
                    self.rest_weight += self.rest_weight.div_ceil(8);
                    let open = std::mem::take(&mut self.buffers.front).into_iter();
                    self.buffers.front = open.map(|Reverse(it)| self.entry(it as u32)).collect();
                }
            }
        }
        let length = cells.as_ref().map_or(0, Vec::len) as u64;
        (cells, count * STEPS_IN_A_STOP + (self.reads + length) / READS_IN_A_STEP + 1)
    }

    #[inline]
    fn entry(&self, position: u32) -> Reverse<u128> {
        let stop = &self.buffers.stops[position as usize];
        let rest = octile(self.goal - stop.cell);
        let whole = stop.cost.saturating_add(rest * self.rest_weight);
        Reverse(u128::from(whole) << 64 | u128::from(rest >> 2) << 32 | u128::from(position))
    }

    #[inline]
    fn offer(&mut self, stop: Stop) {
        let Buffers { positions, stops, .. } = self.buffers;
        let [position] = positions.get_mut(self.view.node(stop.cell));
        match stops.get_mut(*position as usize) {
            Some(known) if known.is_closed || known.cost <= stop.cost => return,
            Some(known) => *known = stop,
            None => {
                *position = stops.len() as u32;
                stops.push(stop);
            }
        }
        let position = *position;
        let entry = self.entry(position);
        self.buffers.front.push(entry);
    }

    /// Whether every direction has to be tried from this cell.
    #[inline]
    fn is_junction(&self, cell: IVec2) -> bool {
        self.view.layer.borders.as_ref().is_some_and(|it| it.get(cell))
            || self.link_starts[0].binary_search(&[cell.y, cell.x]).is_ok()
    }

    fn expand(&mut self, position: u32) {
        let Stop { cell, cost, parent, by_link, .. } = self.buffers.stops[position as usize];
        let (view, open) = (self.view, &self.view.layer.open);
        if by_link || self.is_junction(cell) {
            DIRECTIONS.into_iter().for_each(|direction| self.jump(position, direction.into()));
            let start: Node = view.node(cell);
            for crossing in view.crossings().starting_at(start) {
                let (end, cells) =
                    (view.cell_of(crossing.end), f64::from(crossing.cost / view.cell_size()));
                // No link may beat the estimate of what is left, or the search would miss it.
                let least = octile(end - cell) * 2 * (view.weights().least * PLAIN) as u64;
                let extra = ((cells * f64::from(2.0 * PLAIN) * STRAIGHT as f64) as u64).max(least);
                let cost = cost.saturating_add(extra);
                self.offer(Stop {
                    cell: end,
                    cost,
                    parent: position,
                    by_link: true,
                    is_closed: false,
                });
            }
            return;
        }
        // A jump may have had a diagonal part and then a straight one.
        let offset = cell - self.buffers.stops[parent as usize].cell;
        let direction = offset / offset.abs().max_element();
        self.jump(position, direction);
        if direction.x != 0 && direction.y != 0 {
            self.jump(position, direction.with_y(0));
            self.jump(position, direction.with_x(0));
        } else {
            for side in [direction.perp(), -direction.perp()] {
                if open.get(cell + side) && !open.get(cell + side - direction) {
                    self.jump(position, side);
                    self.jump(position, side + direction);
                }
            }
        }
    }

    /// Offers the stops that can be reached from one in that direction.
    fn jump(&mut self, position: u32, direction: IVec2) {
        let (Stop { cell: from, cost, .. }, view) =
            (self.buffers.stops[position as usize], self.view);
        let reach = |search: &mut Self, cell: Option<IVec2>| {
            let Some(cell) = cell else { return };
            // Only a jump of one step can change the weight.
            let weight = (view.weight(from) * PLAIN) as u64 + (view.weight(cell) * PLAIN) as u64;
            let cost = cost.saturating_add(octile(cell - from) * weight);
            search.offer(Stop { cell, cost, parent: position, by_link: false, is_closed: false });
        };
        if direction.x == 0 || direction.y == 0 {
            let found = self.scan(from, direction);
            return reach(self, found);
        }
        let (mut cell, axes) = (from, [direction.with_y(0), direction.with_x(0)]);
        while [axes[0], axes[1], direction].iter().all(|&step| view.layer.open.get(cell + step)) {
            cell += direction;
            if cell == self.goal || (cell.x - from.x).abs() > self.span || self.is_junction(cell) {
                return reach(self, Some(cell));
            }
            for axis in axes {
                let found = self.scan(cell, axis);
                reach(self, found);
            }
        }
    }

    /// The first cell along a row or a column at which a path can turn or end, unless a wall comes first.
    #[inline]
    fn scan(&mut self, from: IVec2, direction: IVec2) -> Option<IVec2> {
        let (axis, sign) = (usize::from(direction.x == 0), direction.element_sum());
        let (line, start) = (from[1 - axis], from[axis]);
        let layer = self.view.layer;
        let (open, borders) = (&layer.open.0[axis], layer.borders.as_ref().map(|it| &it.0[axis]));
        let mut cells = 0;
        loop {
            // The window has the present cell at the end from which the scan leaves.
            let at = start + sign * cells - if sign > 0 { 0 } else { 63 };
            let opening = |side: u64| side & !if sign > 0 { side << 1 } else { side >> 1 };
            let stops = !open.window(line, at)
                | opening(open.window(line - 1, at))
                | opening(open.window(line + 1, at))
                | borders.map_or(0, |it| it.window(line, at));
            let ahead = if sign > 0 {
                (stops & !1).trailing_zeros()
            } else {
                (stops & u64::MAX >> 1).leading_zeros()
            };
            self.reads += 1;
            cells += ahead.min(63) as i32;
            if ahead < 64 || cells > 2 * self.span.max(96) {
                break;
            }
        }
        let starts = &self.link_starts[axis];
        let link = match starts.partition_point(|it| *it < [line, start + i32::from(sign > 0)]) {
            next if sign > 0 => starts.get(next),
            next => starts[..next].last(),
        };
        for [other_line, at] in
            link.copied().into_iter().chain([[self.goal[1 - axis], self.goal[axis]]])
        {
            if other_line == line && (at - start) * sign > 0 {
                cells = cells.min((at - start) * sign);
            }
        }
        Some(from + direction * cells).filter(|&cell| layer.open.get(cell))
    }

    fn cells_to(&self, mut position: u32) -> Vec<IVec2> {
        let mut cells = vec![self.goal];
        while position != 0 {
            let Stop { mut cell, parent, by_link, .. } = self.buffers.stops[position as usize];
            let from = self.buffers.stops[parent as usize].cell;
            while cell != from {
                cell = if by_link {
                    from
                } else {
                    cell - (cell - from) / (cell - from).abs().max_element()
                };
                cells.push(cell);
            }
            position = parent;
        }
        cells.reverse();
        cells
    }
}
