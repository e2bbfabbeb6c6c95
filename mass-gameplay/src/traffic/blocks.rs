//! What stands on a road without being part of its traffic: obstacles, agents off the lanes, and
//! vehicles that the game has taken out.

use glam::Vec3;
use mass::prelude::*;
use mass::{AnyOf, Without};

use super::context::DriveContext;
use super::fleet::Driving;
use super::frame::drive_vehicles;
use super::vehicle::Handling;
use super::{Vehicle, VehicleBody};
use crate::{
    AvoidanceTrait, LaneFollower, LaneId, LanePoint, MoveTarget, Obstacle, Radius, Transform,
    ZoneGraph,
};

/// What is nearer than this to the side of the largest vehicle is in its way, in metres.
const SIDE_CLEARANCE: f32 = 0.3;

/// A vehicle stops this many metres before a block.
pub(super) const BLOCK_GAP: f32 = 1.5;

/// The part of a lane that an entity covers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    lane: LaneId,
    from: f32,
    to: f32,
    entity: Entity,
}

/// The blocks of this frame, sorted by lane and then along it.
#[derive(Subsystem, Default)]
#[mass(thread_safe_read)]
pub(super) struct Blocks(Vec<Block>);

impl Blocks {
    pub const NONE: &Self = &Self(Vec::new());

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first entity but `own` that reaches past that place, and the metres to it. They are
    /// negative if it covers the place.
    pub fn after(&self, place: LanePoint, own: Option<Entity>) -> Option<(f32, Entity)> {
        let rest = &self.0[self.0.partition_point(|it| it.lane < place.lane)..];
        let mut on_lane = rest.iter().take_while(|it| it.lane == place.lane);
        let block = on_lane.find(|it| it.to > place.along && Some(it.entity) != own)?;
        Some((block.from - place.along, block.entity))
    }

    fn add_disc(&mut self, graph: &ZoneGraph, entity: Entity, centre: Vec3, radius: f32) {
        let reach = graph.largest_vehicle().width / 2.0 + SIDE_CLEARANCE + radius;
        self.0.extend(graph.roads_within(centre, reach).map(|LanePoint { lane, along }| Block {
            lane,
            from: along - radius,
            to: along + radius,
            entity,
        }));
    }
}

type Bodies = (AnyOf<(Obstacle, AvoidanceTrait, MoveTarget)>, Without<VehicleBody>);

#[processor(manual, group = Driving, before = drive_vehicles)]
pub(super) fn find_blocks(
    agents: Query<(Entity, &Transform, &Radius, Option<&LaneFollower>), Bodies>,
    vehicles: Query<(Entity, &Transform, &Vehicle, &VehicleBody, &Handling)>,
    graph: Option<&ZoneGraph>,
    blocks: &mut Blocks,
) {
    blocks.0.clear();
    let Some(graph) = graph.filter(|_| !vehicles.is_empty()) else { return };
    for (entity, at, radius, follower) in &agents {
        // Those on the lanes claim their way over a road.
        if follower.is_none_or(|it| !it.keeps_to_a_lane()) {
            blocks.add_disc(graph, entity, at.position, radius.0);
        }
    }
    for (entity, at, _, body, handling) in vehicles.iter().filter(|it| !it.2.is_in_traffic()) {
        let (radius, discs) = (body.width / 2.0, (2.0 * body.length / body.width).min(32.0) as u8);
        let (length, first) = ((body.length - body.width).max(0.0), blocks.0.len());
        for nth in 0..=discs {
            let share = f32::from(nth) / f32::from(discs.max(1)) - 0.5;
            blocks.add_disc(graph, entity, at.moved(Vec3::X * share * length).position, radius);
        }
        // Those behind it leave the room that it needs to come back.
        blocks.0[first..]
            .iter_mut()
            .for_each(|it| it.from -= handling.tows + handling.standstill_gap);
    }
    blocks.0.sort_by(|a, b| a.lane.cmp(&b.lane).then(a.from.total_cmp(&b.from)));
}

impl super::car::Car {
    /// The nearest block on its path, and the metres from its nose to it.
    #[cold]
    pub fn block_ahead(&self, blocks: &Blocks, nose: f32) -> Option<(f32, Entity)> {
        let lanes =
            self.path[self.lane_index..].iter().copied().chain(self.change.map(|it| it.from));
        let found = lanes.filter_map(|lane| {
            let centre = self.on(lane);
            blocks.after(LanePoint { along: centre.along + nose, ..centre }, self.entity)
        });
        found.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

impl DriveContext<'_> {
    #[inline]
    pub fn block_ahead(&self) -> Option<(f32, Entity)> {
        if self.blocks.is_empty() {
            return None;
        }
        self.car.block_ahead(self.blocks, self.own.nose)
    }

    /// The metres that would be clear before the vehicle's nose at that place. They are negative if
    /// it would stand on a block.
    pub fn clear_at(&self, place: LanePoint) -> f32 {
        let own = &self.own;
        let tail = LanePoint { along: place.along - own.tail, ..place };
        let block = self.blocks.after(tail, self.car.entity);
        block.map_or(f32::INFINITY, |(metres, _)| metres - own.tail - own.nose)
    }

    /// The block that would keep the vehicle in the chain that it has planned, itself or by the
    /// queue before it.
    pub fn block_of_chain(&self) -> Option<Entity> {
        let (gap, entity) = self.block_ahead()?;
        let (last, own) = (self.car.own_claims.last()?, &self.own);
        let area = &self.graph.conflict_areas[last.area as usize];
        let room = gap + own.nose - self.car.to(last.until) - BLOCK_GAP;
        let queued = self
            .queues
            .on(area.lane)
            .skip_while(|it| it.1.along <= area.from)
            .take_while(|it| it.1.along < area.to + room);
        let claims = self.right_of_way.areas[last.area as usize].claims.iter();
        let coming = claims.map(|it| self.queues.nodes[2 * it.car as usize].room);
        let taken: f32 = queued.map(|it| it.1.room).chain(coming).sum();
        (taken + own.room > room).then_some(entity)
    }
}
