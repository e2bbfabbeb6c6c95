//! Flow fields on the grid, by the fast marching method.
//!
//! Unlike steps over eight neighbours, it leads at any angle, so a crowd does not gather on the
//! diagonals. A heading leans only towards cells that cost less, so following the headings always
//! ends at the goal. Costs are integers, so the effect of a change dies out some way behind it.

use glam::{IVec2, Vec2};

use super::{GridTarget, GridView, NavError, NavGrid};
use crate::Transform;
use crate::navigation::field::{Congestion, Field, FlowGraph, FlowWords, MOST_STEP, UNREACHED};
use crate::navigation::link::{Crossing, Crossings};
use crate::navigation::pages::{Node, Pages};
use crate::navigation::regions::Tiled;
use crate::navigation::trip::{Guidance, Leg, Stride};

/// The cost and the distance of one cell of plain ground.
const CELL: f32 = 1024.0;

/// A cell beside a wall costs this much, so that routes keep some distance from corners.
const BESIDE_WALL: f32 = 1.5;

/// Within so many cells of its goal, an agent heads straight for that if it can.
const NEAR_GOAL: u32 = 2;

/// How many cells ahead an agent with long ticks looks for a link.
const LINK_SIGHT: u32 = 4;

/// The most agents for which a field is read at once.
pub(in crate::navigation) const READ_AHEAD: usize = 64;

const NO_FLOW: FlowWords = Pages::EMPTY;

// A flow's first word has the heading as two `i16`, or `BY_LINK` and the low half of a link's number.
// Its second has the distance, and the bit `IN_THE_OPEN`.
const BY_LINK: u32 = 0x8000_0000;
const IN_THE_OPEN: u32 = 1 << 31;

/// What a [`FlowField`] says in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flow {
    /// The way to leave the cell: of length 1, or 0 in the goal's cell and where the way takes a link.
    pub heading: Vec2,
    /// Roughly how many metres are left from the cell's middle.
    pub distance: f32,
}

/// The way to one goal from every cell that can reach it, on a grid as it was then.
#[derive(Clone, Debug)]
pub struct FlowField {
    revision: u64,
    swims: bool,
    field: Field,
}

impl FlowField {
    /// What it says in a cell. `None` if the cell has no way to the goal, or the grid has changed.
    pub fn at(&self, grid: &NavGrid, cell: IVec2) -> Option<Flow> {
        let view =
            grid.view_at(cell, self.swims).ok().filter(|_| grid.revision() == self.revision)?;
        let flow = self.field.flow(view.node(cell))?;
        Some(Flow { heading: heading(flow).normalize_or_zero(), distance: view.metres(flow) })
    }
}

impl NavGrid {
    #[inline(always)]
    pub(in crate::navigation) fn looks_for_links(&self, stride: Stride) -> bool {
        stride.is_long() && self.links.hash() != 0
    }

    /// The flow field that leads to a cell, for an agent that is at most a cell wide.
    ///
    /// # Errors
    /// If the cell is off the map or blocked.
    pub fn flow_field(&self, goal: IVec2) -> Result<FlowField, NavError> {
        let (swims, congestion) = (self.is_water(goal), &Congestion::default());
        let view = self.view_at(goal, swims)?;
        let mut field = Field::new(view.node(goal));
        field.advance(&GridFlow::new(view, view.node(goal), congestion), u64::MAX);
        Ok(FlowField { revision: self.revision(), swims, field })
    }
}

#[inline(always)]
fn is_by_link([word, _]: FlowWords) -> bool {
    word & 0xffff_0000 == BY_LINK
}

#[inline(always)]
fn heading(flow: FlowWords) -> Vec2 {
    let word = if is_by_link(flow) { 0 } else { flow[0] };
    Vec2::new(f32::from((word >> 16) as i16), f32::from(word as i16)) * (1.0 / 32767.0)
}

pub(in crate::navigation) struct GridFlow<'a> {
    view: GridView<'a>,
    goal: Node,
    congestion: &'a Congestion,
    crossings: &'a Crossings,
}

/// Solves the eikonal equation in one cell. The result is more than each value that it depends on.
#[inline(always)]
fn arrival([west, east, south, north]: [u32; 4], cost: u32) -> u32 {
    let (x, y) = (west.min(east), south.min(north));
    let gap = x.abs_diff(y);
    if gap >= cost {
        return x.min(y).saturating_add(cost);
    }
    let (across, cost) = (f64::from(gap), f64::from(cost));
    let step = (0.5 * (across + (2.0 * cost * cost - across * across).sqrt()) + 0.5) as u32;
    x.min(y).saturating_add(step.max(gap + 1))
}

#[inline(always)]
fn downhill(total: u32, [west, east, south, north]: [u32; 4]) -> Vec2 {
    let slope = |before: u32, after: u32| {
        let drop = total.saturating_sub(before.min(after)) as f32;
        if before < after { -drop } else { drop }
    };
    Vec2::new(slope(west, east), slope(south, north)).normalize_or_zero()
}

impl<'a> GridFlow<'a> {
    pub fn new(view: GridView<'a>, goal: Node, congestion: &'a Congestion) -> Self {
        Self { view, goal, congestion, crossings: &view.links().crossings }
    }

    #[inline(always)]
    fn costs(field: &Field, [west, east, south, north]: [Node; 4]) -> [u32; 4] {
        [field.cost(west), field.cost(east), field.cost(south), field.cost(north)]
    }

    fn in_cells(&self, metres: f32) -> u32 {
        ((metres / self.view.cell_size() * CELL) as u32).clamp(1, MOST_STEP)
    }

    fn by_link(&self, field: &Field, crossing: &Crossing) -> u32 {
        field.cost(crossing.end).saturating_add(self.in_cells(crossing.cost))
    }
}

impl FlowGraph for GridFlow<'_> {
    const STEPS: u64 = 1;

    #[inline(always)]
    fn cost(&self, field: &Field, node: Node) -> u32 {
        let (view, cell) = (self.view, self.view.cell_of(node));
        if !view.is_open(cell) {
            return UNREACHED;
        } else if node == self.goal {
            return 0;
        }
        let weight = view.weight(cell) * if view.is_in_the_open(cell) { 1.0 } else { BESIDE_WALL };
        let own = ((weight + self.congestion.at(node)) * CELL) as u32;
        let walked = arrival(Self::costs(field, view.beside(node)), own);
        self.crossings
            .starting_at(node)
            .fold(walked, |least, it| least.min(self.by_link(field, it)))
    }

    #[inline(always)]
    fn flow(&self, field: &Field, node: Node, cost: u32) -> FlowWords {
        let (view, cell) = (self.view, self.view.cell_of(node));
        let distance_of = |node| field.flow(node).map_or(UNREACHED, |it| it[1] & !IN_THE_OPEN);
        let second = |distance: u32| {
            distance.min(!IN_THE_OPEN - 1) | if view.is_in_the_open(cell) { IN_THE_OPEN } else { 0 }
        };
        if node == self.goal {
            return [0, second(0)];
        }
        if let Some(it) =
            self.crossings.starting_at(node).find(|it| self.by_link(field, it) == cost)
        {
            let distance = distance_of(it.end).saturating_add(self.in_cells(it.length()));
            return [BY_LINK | it.id.0 & 0xffff, second(distance)];
        }
        let beside = view.beside(node);
        let costs = Self::costs(field, beside);
        let mut heading = downhill(cost, costs);
        // Where two routes part round a pillar, their mean would lead straight at it.
        if heading.x != 0.0 && heading.y != 0.0 && !view.is_open(cell + heading.signum().as_ivec2())
        {
            let axis = if heading.x.abs() >= heading.y.abs() { Vec2::X } else { Vec2::Y };
            heading = heading.signum() * axis;
        }
        let upwind =
            |nth: usize| if costs[nth] < cost { distance_of(beside[nth]) } else { UNREACHED };
        let distances = [upwind(0), upwind(1), upwind(2), upwind(3)];
        let half = |part: f32| u32::from(((part * 32767.0) as i16).max(-i16::MAX) as u16);
        [half(heading.x) << 16 | half(heading.y), second(arrival(distances, CELL as u32))]
    }

    #[inline(always)]
    fn dependents(&self, node: Node, found: &mut Vec<Node>) {
        let cell = self.view.cell_of(node);
        if self.view.layer.frame.index(cell).is_some() {
            found.extend_from_slice(&self.view.beside(node));
            if !self.crossings.all().is_empty() {
                found.extend(self.crossings.leading_to(node));
            }
        }
    }
}

impl GridView<'_> {
    #[inline(always)]
    fn metres(self, [_, word]: FlowWords) -> f32 {
        (word & !IN_THE_OPEN) as f32 * (self.cell_size() * CELL.recip())
    }

    #[inline(always)]
    fn leg(self, flow: FlowWords, cell: IVec2, position: Vec2) -> Leg {
        let (side, distance) = (self.cell_size(), self.metres(flow));
        // Beside a wall an agent heads for the middle of the way, or it would catch on doorposts. A
        // branch on that would often be mispredicted.
        let (centre, heading) = (self.centre(cell), heading(flow));
        let from = [centre, position][(flow[1] >> 31) as usize];
        let left = Some(distance - heading.dot(position - centre));
        Leg { point: from + heading * side, beyond: (distance - side).max(0.5 * side), left }
    }

    /// The step towards a link that the field takes in that cell, or so many cells further on.
    fn take_link(
        self,
        field: &Field,
        cell: IVec2,
        cells: u32,
        position: Vec2,
        stride: Stride,
    ) -> Option<Guidance> {
        let (node, flow) = (self.node(cell), field.flow(self.node(cell))?);
        if !is_by_link(flow) {
            let next = self.cell_at(self.centre(cell) + heading(flow) * self.cell_size());
            return self.take_link(field, next, cells.checked_sub(1)?, position, stride);
        }
        let crossing =
            self.crossings().starting_at(node).find(|it| it.id.0 & 0xffff == flow[0] & 0xffff)?;
        Some(Guidance::towards_link(crossing, position, stride, self.metres(flow)))
    }

    /// The heading of a field at a point, and its node; `None` where it has no flow.
    #[inline]
    pub fn heading_at(self, field: &Field, point: Vec2) -> Option<(Node, Vec2)> {
        let node = self.node(self.cell_at(point));
        Some((node, heading(field.flow(node)?)))
    }
}

impl GridTarget<'_> {
    /// As `follow` with short ticks, for up to [`READ_AHEAD`] agents at once; `None` near the goal and at a link.
    /// Each step has a loop of its own, so that the cache misses overlap.
    #[inline(never)]
    pub fn plain_legs(
        &self,
        field: &Field,
        places: &[Transform],
        legs: &mut [Option<Leg>; READ_AHEAD],
    ) {
        let (view, count) = (self.view, places.len().min(READ_AHEAD));
        let (mut cells, mut flows) = ([IVec2::ZERO; READ_AHEAD], [NO_FLOW; READ_AHEAD]);
        for nth in 0..count {
            cells[nth] = view.cell_at(places[nth].position.truncate());
        }
        for nth in 0..count {
            flows[nth] = field.flow(view.node(cells[nth])).unwrap_or(NO_FLOW);
        }
        for nth in 0..count {
            let (cell, flow) = (cells[nth], flows[nth]);
            let away = (cell - self.cell).abs().max_element();
            let is_plain = (away > NEAR_GOAL as i32) & !is_by_link(flow) & (flow != NO_FLOW);
            legs[nth] = is_plain.then_some(view.leg(flow, cell, places[nth].position.truncate()));
        }
    }

    /// What the field tells an agent in that cell; `None` if it has no flow there.
    pub fn follow(
        &self,
        field: &Field,
        cell: IVec2,
        position: Vec2,
        stride: Stride,
    ) -> Option<Guidance> {
        let (view, away) = (self.view, cell.chebyshev_distance(self.cell));
        if away == 0 || (away <= NEAR_GOAL && view.has_room(position, self.point, stride.radius)) {
            return Some(Guidance::Walk(Leg::to(self.point, 0.0)));
        }
        let flow = field.flow(view.node(cell))?;
        if is_by_link(flow) {
            return view.take_link(field, cell, 0, position, stride);
        } else if view.grid.looks_for_links(stride)
            && let step @ Some(Guidance::Cross(_)) =
                view.take_link(field, cell, LINK_SIGHT, position, stride)
        {
            return step;
        }
        Some(Guidance::Walk(view.leg(flow, cell, position)))
    }
}
