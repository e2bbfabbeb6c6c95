//! Moving the largest vehicle and a person along every lane, and noting where they touch.

use glam::Vec2;

use super::{Footprint, VehicleSize};
use crate::sparse_grid::SparseGrid;
use crate::zone_graph::{Lane, LaneId, LaneTags, ZoneError};

/// The most metres between two tried positions.
pub(super) const STEP: f32 = 0.4;

/// Where a lane turns by more than this between two tried positions, in radians, more are tried
/// between them, since a vehicle's ends swing far there.
const TURN_STEP: f32 = 0.14;

/// Lanes are compared in pieces of at most this many metres.
const PIECE_LENGTH: f32 = 8.0;

/// The margin that is kept clear round a vehicle, in metres.
const MARGIN: f32 = 0.1;

/// The radius of the widest person, in metres.
const PERSON_RADIUS: f32 = 0.3;

/// Lanes that differ by this many metres in height pass over each other.
const HEADROOM: f32 = 3.0;

/// For each piece, the most candidates that the index may give, and the most that are compared
/// closely. Real streets need a small part of that; a heap of lanes on one spot would take hours.
const WORK_LIMITS: (usize, usize) = (2000, 40);

/// The most candidates that the index may give for a single piece.
const MOST_CANDIDATES: usize = 20_000;

/// How many widths are tried for a footway.
pub(super) const WIDTHS: usize = 3;

/// A part of a lane: its start and its end, in metres along the lane.
pub(super) type Span = (f32, f32);

const EMPTY_SPAN: Span = (f32::INFINITY, f32::NEG_INFINITY);

/// A part of `lane` and a part of `other` on which two bodies touch.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub lane: LaneId,
    /// For a footway, the position in [`max_offsets`] of the width that was tried.
    pub width_index: u8,
    /// Whether one swings into the other: between the evenly spaced positions of a sharp turn, or as
    /// it merges just ahead of where the other waits.
    pub is_a_swing: bool,
    /// Always a driven lane.
    pub other: LaneId,
    pub own: Span,
    pub others: Span,
    /// The least and the most by which the body on `other` is further along its lane.
    pub lead: Span,
}

/// The candidates for how far from the centre line people may stray, widest first.
pub(super) fn max_offsets(lane: &Lane) -> [f32; WIDTHS] {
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

/// Fills `into` with the sampled positions of a span, each with the footprint of a body there, and
/// with whether it was added for a sharp turn.
fn sample_footprints(
    lane: &Lane,
    (from, to): Span,
    size: VehicleSize,
    into: &mut Vec<(f32, Footprint, bool)>,
) {
    let vehicle = Vec2::new(size.length, size.width) / 2.0 + MARGIN;
    let half =
        if lane.is_driven() { vehicle } else { Vec2::splat(max_offsets(lane)[0] + PERSON_RADIUS) };
    let steps = ((to - from) / STEP) as u32 + 1;
    into.clear();
    let mut last: Option<(f32, Vec2)> = None;

    for along in (0..=steps).map(|nth| from + (to - from) * (nth as f32 / steps as f32)) {
        let (at, bearing) = (lane.at(along), lane.bearing(along));
        let body = Footprint { centre: at.position.truncate(), forward: at.forward, half };
        if let Some((before, forward)) =
            last.replace((along, at.forward)).filter(|_| lane.is_driven())
        {
            let parts = (forward.distance(at.forward) / TURN_STEP) as u32 + 1;
            for between in
                (1..parts).map(|nth| before + (along - before) * (nth as f32 / parts as f32))
            {
                let at = lane.at(between);
                into.push((
                    between,
                    Footprint { centre: at.position.truncate(), forward: at.forward, half },
                    true,
                ));
            }
        }
        into.push((along, body, false));
        // A host may draw the vehicle along the straight piece instead.
        if lane.is_driven() && bearing.dot(at.forward) < 0.99 {
            into.push((along, Footprint { forward: bearing, ..body }, false));
        }
    }
}

fn pieces(lanes: &[Lane], size: VehicleSize, wanted: fn(&Lane) -> bool) -> Vec<Piece> {
    let (mut pieces, mut tried) = (Vec::new(), Vec::new());
    for (number, lane) in (0..).zip(lanes).filter(|(_, lane)| wanted(lane)) {
        let count = (lane.length() / PIECE_LENGTH) as u32 + 1;
        let border = |nth: u32| lane.length() * (nth as f32 / count as f32);
        for span in (0..count).map(|nth| (border(nth), border(nth + 1))) {
            sample_footprints(lane, span, size, &mut tried);
            let middle = lane.at(span.0.midpoint(span.1));
            let parts = tried.iter().map(|it| it.1);
            let outline = Footprint::around(parts, middle.position.truncate(), middle.forward);
            pieces.push(Piece { lane: LaneId(number), span, height: middle.position.z, outline });
        }
    }
    pieces
}

/// For each lane, the lanes that begin within `range` metres after its end, each with that
/// distance.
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

/// Whether a vehicle may wait at that place of a lane while one from another lane gets onto `ahead`,
/// which comes after it. It cannot keep its distance from that one.
fn is_cut_in_on(
    lanes: &[Lane],
    (id, along): (LaneId, f32),
    ahead: &Lane,
    size: VehicleSize,
) -> bool {
    let (lane, merges) = (&lanes[id.index()], |it: &Lane| it.previous.len() > 1);
    !lane.tags.contains(LaneTags::JUNCTION)
        && along < lane.length() - size.length / 2.0 + STEP
        && (merges(ahead)
            || ahead.previous.iter().any(|&it| it != id && merges(&lanes[it.index()])))
}

fn widen(span: &mut Span, along: f32) {
    *span = (span.0.min(along), span.1.max(along));
}

/// Finds every contact, and gives them sorted by lane.
pub(super) fn contacts(lanes: &[Lane], size: VehicleSize) -> Result<Vec<Contact>, ZoneError> {
    let (driven, walked) =
        (pieces(lanes, size, Lane::is_driven), pieces(lanes, size, Lane::is_walked));
    let bounds =
        (0_u32..).zip(&driven).map(|(nth, it)| (nth, it.outline.bounds().0, it.outline.bounds().1));
    let cells = SparseGrid::of_boxes(&bounds.collect::<Vec<_>>(), 2.0 * PIECE_LENGTH);
    // Two vehicles that are this near along one path follow each other, and need no claim.
    let following = size.length + size.width + 4.0;
    let successors = successors(lanes, following);
    let gap = |from: LaneId, to: LaneId| {
        let gaps = successors[from.index()].iter().filter(|it| it.0 == to);
        lanes[from.index()].length() + gaps.fold(f32::INFINITY, |least, it| least.min(it.1))
    };

    let mut work = (0, 0);
    let (mut contacts, mut near, mut own, mut others) = (vec![], vec![], vec![], vec![]);
    // The count starts above zero to give some allowance in advance, since a file may begin with
    // its busiest junctions.
    for (count, a) in (5000..).zip(driven.iter().chain(&walked)) {
        let (lane, (low, high)) = (&lanes[a.lane.index()], a.outline.bounds());
        near.clear();
        near.extend(cells.near(low, high).copied());
        // One piece with too many candidates uses up the whole allowance.
        work.0 += if near.len() > MOST_CANDIDATES { usize::MAX / 2 } else { near.len() };
        near.retain(|&nth| {
            let b = &driven[nth as usize];
            (lane.is_walked() || a.lane < b.lane)
                && (a.height - b.height).abs() < HEADROOM
                && a.outline.overlaps(&b.outline)
        });
        near.sort_unstable();
        near.dedup();
        work.1 += near.len();
        if work.0 > WORK_LIMITS.0 * count || work.1 > WORK_LIMITS.1 * count {
            let message = format!("too many lanes lie on top of each other, as at `{}`", lane.name);
            return Err(ZoneError::invalid(message));
        }
        if !near.is_empty() {
            sample_footprints(lane, a.span, size, &mut own);
        }
        for b in near.iter().map(|&nth| &driven[nth as usize]) {
            let other = &lanes[b.lane.index()];
            let (ahead, behind) = (gap(a.lane, b.lane), gap(b.lane, a.lane));
            sample_footprints(other, b.span, size, &mut others);
            others.retain(|it| !(it.2 && lane.is_walked()) && it.1.overlaps(&a.outline));
            // One pair of spans for each width, and the last for swings.
            let mut found = [(EMPTY_SPAN, EMPTY_SPAN); WIDTHS + 1];
            let (max_offsets, mut lead) = (max_offsets(lane), EMPTY_SPAN);
            for (s, body, swings) in own.iter().filter(|it| it.1.overlaps(&b.outline)) {
                for (t, vehicle, other_swings) in &others {
                    let mut is_a_swing = *swings || *other_swings;
                    let touching_widths = if lane.is_walked() {
                        let distance = vehicle.distance(body.centre);
                        max_offsets
                            .iter()
                            .filter(|&max_offset| distance < max_offset + PERSON_RADIUS)
                            .count()
                    } else {
                        let apart = (ahead - s + t).min(behind - t + s);
                        let follows = apart <= following;
                        let (follower, leader) = if ahead - s + t <= following {
                            ((a.lane, *s), other)
                        } else {
                            ((b.lane, *t), lane)
                        };
                        is_a_swing |= follows;
                        usize::from(
                            (!follows || is_cut_in_on(lanes, follower, leader, size))
                                && body.overlaps(vehicle),
                        )
                    };
                    let first = if is_a_swing { WIDTHS } else { 0 };
                    for (own, others) in &mut found[first..][..touching_widths] {
                        widen(own, *s);
                        widen(others, *t);
                        widen(&mut lead, t - s);
                    }
                }
            }
            let grown =
                |it: Span, on: &Lane| ((it.0 - STEP).max(0.0), (it.1 + STEP).min(on.length()));
            for (width_index, (own, others)) in
                (0..).zip(found).filter(|(_, it)| it.0 != EMPTY_SPAN)
            {
                let (own, others) = (grown(own, lane), grown(others, other));
                let is_a_swing = usize::from(width_index) == WIDTHS;
                contacts.push(Contact {
                    lane: a.lane,
                    width_index,
                    is_a_swing,
                    other: b.lane,
                    own,
                    others,
                    lead,
                });
            }
        }
    }
    contacts.sort_by_key(|it| (it.lane, it.width_index, it.other, it.own.0.to_bits()));
    contacts.dedup_by(|next, last| {
        let touch = |a: Span, b: Span| a.0 <= b.1 && b.0 <= a.1;
        let joins = (next.lane, next.width_index, next.other)
            == (last.lane, last.width_index, last.other)
            && touch(next.own, last.own)
            && touch(next.others, last.others);
        if joins {
            widen(&mut last.own, next.own.1);
            widen(&mut last.others, next.others.0);
            widen(&mut last.others, next.others.1);
            widen(&mut last.lead, next.lead.0);
            widen(&mut last.lead, next.lead.1);
        }
        joins
    });
    Ok(contacts)
}
