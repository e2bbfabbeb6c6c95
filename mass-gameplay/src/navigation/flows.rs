//! Agents that share one flow field for each goal cell.
//!
//! A field's flows follow from the grid, its goal and its congestion costs. So a snapshot leaves
//! them out, and they are made again before anyone reads them.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};
use mass::{Commands, Query, SharedFragment, Subsystem, processor};
use serde::{Deserialize, Serialize};

use super::field::march;
use super::trip::{Leg, Travellers, Trip};
use super::{Flow, NavGrid};
use crate::{NavGoal, Navigation, Transform, Velocity};

/// The frames for which a field that nobody follows is kept.
const IDLE_FRAMES: u32 = 300;
/// The share of the old congestion costs that new ones keep, so that streams do not swing to and
/// fro.
const MEMORY: f32 = 0.85;
/// What one agent per square metre adds to the cost of a cell, and what it adds on top for each
/// metre per second that it is slower than [`FREE_SPEED`] in the field's direction.
const DENSITY_COST: f32 = 0.5;
const OBSTRUCTION_COST: f32 = 1.5;
const FREE_SPEED: f32 = 1.2;

#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub(super) struct FlowFollower {
    pub avoid_jams: bool,
}

/// The key of a field, as one number since JSON has no compound keys. The goal must be on the map.
fn key(goal: IVec2, avoid_jams: bool) -> u32 {
    (goal.y as u32) << 16 | (goal.x as u32) << 1 | u32::from(avoid_jams)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SharedField {
    goal: IVec2,
    avoid_jams: bool,
    revision: u64,
    /// Frames since anyone followed it.
    idle: u32,
    /// The sum of its followers over the frames since its congestion costs were set.
    #[serde(rename = "claim")]
    priority: u64,
    /// The congestion cost of each cell of the goal's region, by its rank there; empty if there are
    /// none.
    #[serde(rename = "tolls")]
    congestion_costs: Vec<f32>,
    #[serde(skip)]
    flows: Vec<Flow>,
}

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub(super) struct FlowFields {
    fields: BTreeMap<u32, SharedField>,
    /// Frames since any congestion costs were set.
    #[serde(rename = "calm")]
    frames_since_update: usize,
}

impl SharedField {
    /// Makes the flows fit the grid, and gives the goal's slot unless it is blocked.
    fn prepare(&mut self, grid: &NavGrid) -> Option<usize> {
        if std::mem::replace(&mut self.revision, grid.revision()) != grid.revision() {
            self.congestion_costs.clear();
            self.flows.clear();
        }
        let goal = grid.free_slot(self.goal).ok()?;
        if self.flows.is_empty() {
            self.flows = march(grid, goal, &self.congestion_costs);
        }
        Some(goal)
    }

    /// Updates the congestion costs from the crowd, and the flows from those. People who walk the
    /// field's way cost little, and those who stand or come against it much.
    fn update_congestion(&mut self, grid: &NavGrid, crowd: impl Iterator<Item = (Vec2, Vec2)>) {
        self.priority = 0;
        let Some(goal) = self.prepare(grid) else { return };
        self.congestion_costs.resize(self.flows.len(), 0.0);
        // Costs that only shrank would end as subnormal numbers, which are slow.
        self.congestion_costs
            .iter_mut()
            .for_each(|it| *it = if *it > 1e-4 { *it * MEMORY } else { 0.0 });
        let weight = (1.0 - MEMORY) / (grid.cell_size() * grid.cell_size()).max(1.0);
        let regions = grid.region_map();
        crowd.for_each(|(position, velocity)| {
            if let Ok(slot) = grid.slot(grid.cell_at(position))
                && regions.joins(slot, goal)
            {
                let rank = regions.rank(slot);
                let against = FREE_SPEED - velocity.dot(self.flows[rank].heading);
                let against = if against > 0.0 { against.min(10.0) } else { 0.0 };
                self.congestion_costs[rank] += weight * (DENSITY_COST + OBSTRUCTION_COST * against);
            }
        });
        self.flows = march(grid, goal, &self.congestion_costs);
    }
}

impl FlowFields {
    /// Empty if the goal or the grid has been changed since `plan_flows` ran.
    pub(super) fn flows(&self, grid: &NavGrid, goal: IVec2, avoid_jams: bool) -> &[Flow] {
        let field = self.fields.get(&key(goal, avoid_jams));
        let current = field.filter(|it| it.idle == 0 && it.revision == grid.revision());
        current.map_or(&[], |it| &it.flows)
    }
}

#[inline(always)]
pub(super) fn leg(flows: &[Flow], grid: &NavGrid, trip: &Trip) -> Option<Leg> {
    let away = trip.cell.chebyshev_distance(trip.goal_cell);
    if away == 0 || (away <= 2 && grid.has_room(trip.position, trip.goal, trip.radius)) {
        return Some(Leg { point: trip.goal, beyond: 0.0 });
    }
    let (regions, side) = (grid.region_map(), grid.cell_size());
    let Flow { heading, distance } = *flows.get(regions.rank(trip.slot))?;
    // Beside a wall an agent heads for the middle of the way, or it would catch on doorposts. A
    // branch on that would often be mispredicted.
    let from =
        [grid.centre(trip.cell), trip.position][usize::from(regions.is_in_the_open(trip.slot))];
    Some(Leg { point: from + heading * side, beyond: (distance - side).max(0.5 * side) })
}

/// Makes the fields that are wanted, drops the others, and now and then updates the congestion
/// costs of one.
#[processor(manual, group = Navigation)]
pub(super) fn plan_flows(
    followers: Query<(&[NavGoal], &FlowFollower)>,
    crowd: Query<(&Transform, &Velocity)>,
    fields: &mut FlowFields,
    grid: Option<&NavGrid>,
) {
    let Some(grid) = grid else { return };
    fields.fields.values_mut().for_each(|field| field.idle += 1);
    for (goals, &FlowFollower { avoid_jams }) in followers.iter() {
        for alike in goals.chunk_by(|a, b| a.point == b.point && a.is_open() == b.is_open()) {
            let goal = grid.cell_at(alike[0].point);
            if alike[0].is_open() && grid.is_walkable(goal) {
                let new = || SharedField { goal, avoid_jams, ..SharedField::default() };
                let field = fields.fields.entry(key(goal, avoid_jams)).or_insert_with(new);
                field.idle = 0;
                field.priority += alike.len() as u64;
            }
        }
    }
    fields.fields.retain(|_, field| field.idle <= IDLE_FRAMES);
    let mut wanted: Vec<_> = fields.fields.values_mut().filter(|field| field.idle == 0).collect();
    wanted.iter_mut().for_each(|field| _ = field.prepare(grid));

    fields.frames_since_update = fields.frames_since_update.saturating_add(1);
    let due =
        wanted.into_iter().filter(|field| field.avoid_jams).max_by_key(|field| field.priority);
    // Updating a field costs time for every cell, so a thin crowd on a large map gets little of it.
    if let Some(field) = due
        && fields.frames_since_update >= (20 * field.flows.len() / crowd.count().max(1)).max(15)
    {
        fields.frames_since_update = 0;
        field.update_congestion(
            grid,
            crowd.iter().map(|(at, velocity)| (at.position.truncate(), velocity.0)),
        );
    }
}

#[processor(manual, parallel, group = Navigation, after = plan_flows)]
pub(super) fn follow_flows(
    travellers: Travellers,
    follower: &FlowFollower,
    fields: &FlowFields,
    grid: Option<&NavGrid>,
    commands: &mut Commands,
) {
    let Some(grid) = grid else { return };
    let (mut known, mut flows) = (None, &[][..]);
    travellers.guide(grid, commands, |_, trip| {
        if known.replace(trip.goal_cell) != Some(trip.goal_cell) {
            flows = fields.flows(grid, trip.goal_cell, follower.avoid_jams);
        }
        leg(flows, grid, trip)
    });
}
