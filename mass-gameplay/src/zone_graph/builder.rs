//! Collects the lanes from zone shapes or a SUMO network, and turns them into a [`ZoneGraph`].

use std::sync::Arc;

use glam::{DVec2, Vec2, Vec3};
use mass::Random;

use super::conflicts::LaneEnds;
use super::{Lane, LaneId, LightProgram, VehicleSize, ZoneArea, ZoneError, ZoneGraph, conflicts};
use crate::limits::{LANE_METRES, LANES, ZONE_METRES};
use crate::sparse_grid::SparseGrid;

/// The side of the cells by which lanes are found, in metres.
const CELL: f32 = 16.0;

/// Beyond this many metres from the origin, an `f32` resolves less than a centimetre.
const PRECISE: f32 = 131_072.0;

#[derive(Default)]
pub(super) struct GraphBuilder {
    pub lanes: Vec<Lane>,
    pub areas: Vec<ZoneArea>,
    pub programs: Vec<LightProgram>,
    pub lane_ends: LaneEnds,
    pub left_hand: bool,
    pub origin: DVec2,
    pub notes: Vec<String>,
    metres: f64,
}

pub(super) fn check_point(point: Vec3) -> Result<Vec3, String> {
    if point.abs().cmple(Vec3::splat(ZONE_METRES)).all() {
        return Ok(point);
    }
    Err(format!("the point {point} is not within {ZONE_METRES} m of the origin"))
}

/// The points of a cubic curve that leaves `from` and reaches `to` along those vectors.
pub(super) fn curve(from: Vec3, leaving: Vec2, reaching: Vec2, to: Vec3) -> Vec<Vec3> {
    let (b, c) = (from + leaving.extend(0.0), to - reaching.extend(0.0));
    let chord = (to - from).truncate().normalize_or_zero();
    let bends = |way: Vec2| way.normalize_or(chord).dot(chord) < 0.9999;
    let hull = from.distance(b) + b.distance(c) + c.distance(to);
    let pieces = if bends(leaving) || bends(reaching) { (hull as u32 / 2).clamp(6, 32) } else { 1 };
    let point = |nth: u32| {
        let (t, u) = (nth as f32 / pieces as f32, (pieces - nth) as f32 / pieces as f32);
        // The sum is relative to `from`, so that a lane far from the origin is as smooth as one
        // near it.
        from + (b - from) * (3.0 * u * u * t)
            + (c - from) * (3.0 * u * t * t)
            + (to - from) * (t * t * t)
    };
    (0..pieces).map(point).chain([to]).collect()
}

impl GraphBuilder {
    pub fn lane(&mut self, id: LaneId) -> &mut Lane {
        &mut self.lanes[id.index()]
    }

    pub fn add(&mut self, lane: Lane) -> Result<LaneId, String> {
        self.metres += f64::from(lane.length());
        if self.lanes.len() >= LANES || self.metres > f64::from(LANE_METRES) {
            let km = LANE_METRES / 1000.0;
            return Err(format!("the lanes are past the limit of {LANES} lanes or {km} km in all"));
        }
        self.lanes.push(lane);
        Ok(LaneId(self.lanes.len() as u32 - 1))
    }

    /// Adds the lane and its opposite, which is the second of the two.
    pub fn add_two_way(&mut self, lane: Lane) -> Result<[LaneId; 2], String> {
        let back = lane.reversed();
        let (there, back) = (self.add(lane)?, self.add(back)?);
        self.lane(there).opposite = Some(back);
        self.lane(back).opposite = Some(there);
        Ok([there, back])
    }

    pub fn link(&mut self, from: LaneId, to: LaneId) {
        if !self.lane(from).next.contains(&to) {
            self.lane(from).next.push(to);
            self.lane(to).previous.push(from);
        }
    }

    /// Adds a lane that curves from the end of one to the start of another.
    pub fn connect(&mut self, name: Arc<str>, from: LaneId, to: LaneId) -> Result<LaneId, String> {
        let (a, b) = (&self.lanes[from.index()], &self.lanes[to.index()]);
        let (start, end) = (a.end(), b.start());
        let span = start.position.distance(end.position);
        let (leaving, reaching) = (start.forward * 0.39 * span, end.forward * 0.39 * span);
        let shape = curve(start.position, leaving, reaching, end.position);
        // The speed limit keeps the sideways acceleration to 3.5 m/s², on a circle that turns as
        // much.
        let radius = span.max(2.0) / start.forward.distance(end.forward).max(1e-3);
        let speed = a.speed_limit.min(b.speed_limit).min((3.5 * radius).sqrt());
        let tags = (a.tags & b.tags) | super::LaneTags::JUNCTION;
        let id = self.add(Lane::new(name, &shape, start.forward, a.width, speed, tags))?;
        self.link(from, id);
        self.link(id, to);
        Ok(id)
    }

    fn place_programs(&mut self) {
        let mut sums = vec![(Vec2::ZERO, 0.0); self.programs.len()];
        for (id, lane) in (0..).map(LaneId).zip(&self.lanes) {
            if let Some(link) = lane.light {
                self.programs[link.program as usize].lanes.push(id);
                let (sum, count) = &mut sums[link.program as usize];
                (*sum, *count) = (*sum + lane.start().position.truncate(), *count + 1.0);
            }
        }
        for (nth, (program, (sum, count))) in self.programs.iter_mut().zip(sums).enumerate() {
            // A program that controls no lane still needs a position of its own.
            program.position = if count > 0.0 { sum / count } else { Vec2::X * nth as f32 };
        }
    }

    fn note_coordinates(&mut self) {
        if self.origin != DVec2::ZERO {
            let DVec2 { x, y } = self.origin;
            self.notes.push(format!(
                "the network is too far out for an `f32`, so its origin is moved to {x}, {y}"
            ));
        }
        let points = self.lanes.iter().flat_map(Lane::shape);
        let furthest = points.map(|it| it.abs().max_element()).fold(0.0, f32::max);
        if furthest > PRECISE {
            let (km, mm) = (furthest / 1000.0, 1000.0 * (furthest.next_up() - furthest));
            self.notes
                .push(format!("{km:.0} km from the origin, positions are in steps of {mm:.0} mm"));
        }
    }

    pub fn finish(mut self, largest_vehicle: VehicleSize) -> Result<ZoneGraph, ZoneError> {
        largest_vehicle.check().map_err(ZoneError::invalid)?;
        self.place_programs();
        self.note_coordinates();
        let Self { mut lanes, areas, programs, lane_ends, left_hand, origin, mut notes, .. } = self;
        let (conflict_areas, conflicts) =
            conflicts::find(&mut lanes, largest_vehicle, &lane_ends, &mut notes)?;
        let mut boxes = Vec::new();
        for (id, lane) in (0..).map(LaneId).zip(&lanes) {
            let shape: Vec<_> = lane.shape().map(Vec3::truncate).collect();
            for &[a, b] in shape.array_windows() {
                let pieces = (a.distance(b) / CELL) as u32 + 1;
                let point = |nth: u32| a + (b - a) * (nth as f32 / pieces as f32);
                for (a, b) in (0..pieces).map(|nth| (point(nth), point(nth + 1))) {
                    let (low, high) = (a.min(b), a.max(b));
                    match boxes.last_mut() {
                        Some((last, l, h))
                            if *last == id && (high.max(*h) - low.min(*l)).length() < CELL =>
                        {
                            (*l, *h) = (low.min(*l), high.max(*h));
                        }
                        _ => boxes.push((id, low, high)),
                    }
                }
            }
        }
        let mut by_name: Vec<_> = (0..lanes.len() as u32).map(LaneId).collect();
        by_name.sort_by_key(|id| &lanes[id.index()].name);
        let lengths = lanes.iter().map(|it| u64::from(it.length().to_bits()) << 8);
        let links = lanes.iter().flat_map(|it| &it.next).map(|it| u64::from(it.0));
        let lights = programs.iter().map(|it| it.phases[0].lights.len() as u64);
        let words = lengths.chain(links).chain(lights).chain([conflict_areas.len() as u64]);
        let fingerprint = words.fold(1, |sum, word| Random::new(sum ^ word).u64()) | 1;

        let by_place = SparseGrid::of_boxes(&boxes, CELL);
        let mut heights = lanes.iter().flat_map(Lane::shape).map(|point| point.z);
        let has_slopes = heights.next().is_some_and(|first| heights.any(|it| it != first));
        drop(heights);
        Ok(ZoneGraph {
            has_slopes,
            left_hand,
            origin,
            notes,
            lanes,
            areas,
            programs,
            largest_vehicle,
            by_place,
            by_name,
            conflict_areas,
            conflicts,
            fingerprint,
            build: super::Build::next(),
        })
    }
}
