//! Moving the largest vehicle and a person along every lane, and noting where they touch.

use glam::Vec2;

use super::{Footprint, VehicleSize};
use crate::sparse_grid::SparseGrid;
use crate::zone_graph::{Lane, LaneId, LaneTags, ZoneError};

/// The most metres between two tried positions.
pub(super) const STEP: f32 = 0.4;

/// Lanes are compared in pieces of at most this many metres.
const PIECE: f32 = 8.0;

/// Kept clear round a vehicle, in metres.
const MARGIN: f32 = 0.1;

/// The radius of the widest person, in metres.
const PERSON: f32 = 0.3;

/// Lanes that differ by this many metres in height pass over each other.
const HEADROOM: f32 = 3.0;

/// The most pairs of pieces that are compared, and compared closely, for each piece. Streets need
/// a small part of that; a heap of lanes on one spot would take hours.
const EFFORT: (usize, usize) = (2000, 40);

/// The most pieces near any one.
const HEAP: usize = 20_000;

/// How many widths are tried for a footway.
pub(super) const LEVELS: usize = 3;

/// From and to, in metres along a lane.
pub(super) type Span = (f32, f32);

const NOWHERE: Span = (f32::INFINITY, f32::NEG_INFINITY);

#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub lane: LaneId,
    /// Which of its [`reaches`] a footway was tried with.
    pub level: u8,
    /// Always a driven lane.
    pub other: LaneId,
    pub own: Span,
    pub others: Span,
}

/// How far from the centre line people might be let stray, widest first.
pub(super) fn reaches(lane: &Lane) -> [f32; LEVELS] {
    let full = (lane.width / 2.0 - 0.25).clamp(0.15, 1.25);
    let least = if lane.tags.contains(LaneTags::CROSSING) { 0.45 } else { 0.15 };
    [full, full.min(0.45), full.min(least)]
}

struct Piece {
    lane: LaneId,
    span: Span,
    height: f32,
    outline: Footprint,
}

/// Each tried position of a span, with the body there.
fn bodies(lane: &Lane, (from, to): Span, size: VehicleSize, into: &mut Vec<(f32, Footprint)>) {
    let vehicle = Vec2::new(size.length, size.width) / 2.0 + MARGIN;
    let half = if lane.is_driven() { vehicle } else { Vec2::splat(reaches(lane)[0] + PERSON) };
    let steps = ((to - from) / STEP) as u32 + 1;
    into.clear();
    for along in (0..=steps).map(|nth| from + (to - from) * (nth as f32 / steps as f32)) {
        let (at, bearing) = (lane.at(along), lane.bearing(along));
        let body = Footprint { centre: at.position.truncate(), forward: at.forward, half };
        into.push((along, body));
        // A host may draw the vehicle along the straight piece instead.
        if lane.is_driven() && bearing.dot(at.forward) < 0.99 {
            into.push((along, Footprint { forward: bearing, ..body }));
        }
    }
}

fn pieces(lanes: &[Lane], size: VehicleSize, wanted: fn(&Lane) -> bool) -> Vec<Piece> {
    let (mut pieces, mut tried) = (Vec::new(), Vec::new());
    for (number, lane) in (0..).zip(lanes).filter(|(_, lane)| wanted(lane)) {
        let count = (lane.length() / PIECE) as u32 + 1;
        let mark = |nth: u32| lane.length() * (nth as f32 / count as f32);
        for span in (0..count).map(|nth| (mark(nth), mark(nth + 1))) {
            bodies(lane, span, size, &mut tried);
            let middle = lane.at(span.0.midpoint(span.1));
            let parts = tried.iter().map(|it| it.1);
            let outline = Footprint::around(parts, middle.position.truncate(), middle.forward);
            pieces.push(Piece { lane: LaneId(number), span, height: middle.position.z, outline });
        }
    }
    pieces
}

/// The lanes that begin within `range` metres after each lane's end, and those metres.
fn successors(lanes: &[Lane], range: f32) -> Vec<Vec<(LaneId, f32)>> {
    let after = |lane: &Lane| {
        let mut found: Vec<_> = lane.next.iter().map(|&next| (next, 0.0)).collect();
        let mut nth = 0;
        while let Some(&(id, gap)) = found.get(nth).filter(|_| found.len() < 256) {
            let (lane, gap) = (&lanes[id.index()], gap + lanes[id.index()].length());
            found.extend(lane.next.iter().filter(|_| gap < range).map(|&next| (next, gap)));
            nth += 1;
        }
        found
    };
    lanes.iter().map(|lane| if lane.is_driven() { after(lane) } else { Vec::new() }).collect()
}

fn widen(span: &mut Span, along: f32) {
    *span = (span.0.min(along), span.1.max(along));
}

/// Sorted by lane.
pub(super) fn contacts(lanes: &[Lane], size: VehicleSize) -> Result<Vec<Contact>, ZoneError> {
    let (driven, walked) =
        (pieces(lanes, size, Lane::is_driven), pieces(lanes, size, Lane::is_walked));
    let bounds =
        (0_u32..).zip(&driven).map(|(nth, it)| (nth, it.outline.bounds().0, it.outline.bounds().1));
    let cells = SparseGrid::of_boxes(&bounds.collect::<Vec<_>>(), 2.0 * PIECE);
    // Two vehicles that are this near along one path follow each other, and need no claim.
    let following = size.length + size.width + 4.0;
    let successors = successors(lanes, following);
    let gap = |from: LaneId, to: LaneId| {
        let gaps = successors[from.index()].iter().filter(|it| it.0 == to);
        lanes[from.index()].length() + gaps.fold(f32::INFINITY, |least, it| least.min(it.1))
    };

    let mut effort = (0, 0);
    let (mut contacts, mut near, mut own, mut others) = (vec![], vec![], vec![], vec![]);
    // Counted from above zero, since a file may begin with its busiest junctions.
    for (count, a) in (5000..).zip(driven.iter().chain(&walked)) {
        let (lane, (low, high)) = (&lanes[a.lane.index()], a.outline.bounds());
        near.clear();
        near.extend(cells.near(low, high).copied());
        // A single heap counts as the whole allowance.
        effort.0 += if near.len() > HEAP { usize::MAX / 2 } else { near.len() };
        near.retain(|&nth| {
            let b = &driven[nth as usize];
            (lane.is_walked() || a.lane < b.lane)
                && (a.height - b.height).abs() < HEADROOM
                && a.outline.overlaps(&b.outline)
        });
        near.sort_unstable();
        near.dedup();
        effort.1 += near.len();
        if effort.0 > EFFORT.0 * count || effort.1 > EFFORT.1 * count {
            let message = format!("too many lanes lie on top of each other, as at `{}`", lane.name);
            return Err(ZoneError::invalid(message));
        }
        if !near.is_empty() {
            bodies(lane, a.span, size, &mut own);
        }
        for b in near.iter().map(|&nth| &driven[nth as usize]) {
            let other = &lanes[b.lane.index()];
            let (ahead, behind) = (gap(a.lane, b.lane), gap(b.lane, a.lane));
            bodies(other, b.span, size, &mut others);
            others.retain(|it| it.1.overlaps(&a.outline));
            let mut found = [(NOWHERE, NOWHERE); LEVELS];
            let reaches = reaches(lane);
            for (s, body) in own.iter().filter(|it| it.1.overlaps(&b.outline)) {
                for (t, vehicle) in &others {
                    let levels = if lane.is_walked() {
                        let distance = vehicle.distance(body.centre);
                        reaches.iter().filter(|&reach| distance < reach + PERSON).count()
                    } else {
                        let apart = (ahead - s + t).min(behind - t + s);
                        usize::from(apart > following && body.overlaps(vehicle))
                    };
                    for (own, others) in &mut found[..levels] {
                        widen(own, *s);
                        widen(others, *t);
                    }
                }
            }
            let grown =
                |it: Span, on: &Lane| ((it.0 - STEP).max(0.0), (it.1 + STEP).min(on.length()));
            for (level, (own, others)) in (0..).zip(found).filter(|(_, it)| it.0 != NOWHERE) {
                let (own, others) = (grown(own, lane), grown(others, other));
                contacts.push(Contact { lane: a.lane, level, other: b.lane, own, others });
            }
        }
    }
    contacts.sort_by_key(|it| (it.lane, it.level, it.other, it.own.0.to_bits()));
    contacts.dedup_by(|next, last| {
        let touch = |a: Span, b: Span| a.0 <= b.1 && b.0 <= a.1;
        let joins = (next.lane, next.level, next.other) == (last.lane, last.level, last.other)
            && touch(next.own, last.own)
            && touch(next.others, last.others);
        if joins {
            widen(&mut last.own, next.own.1);
            widen(&mut last.others, next.others.0);
            widen(&mut last.others, next.others.1);
        }
        joins
    });
    Ok(contacts)
}
