//! Where lanes get in each other's way, found from their shapes alone.
//!
//! Real networks have roads that overlap outside a junction and sidewalks that run over roads, so
//! what a file says of its junctions is not enough. A **conflict** is a part of one lane and a part
//! of another on which two bodies can touch. A **conflict area** is a part of a lane that holds
//! conflicts, and that nobody enters without a claim. All positions are those of a body's centre.
//!
//! A lane for vehicles starts with a conflict area and ends with one. Each **stretch** between two
//! of its conflict areas is long enough for the largest vehicle.

mod flyovers;
mod footprint;
mod hairpins;
mod sweep;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(super) use flyovers::LaneEnds;
pub(crate) use footprint::Footprint;
pub(super) use hairpins::Hairpin;
use sweep::{Contact, Span, WIDTHS};

use super::{Lane, LaneId, LaneTags, ZoneError};
use crate::fault::clipped;
use crate::setters::setters;

/// The largest vehicle that a graph has room for, in metres. A larger one keeps more lanes apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct VehicleSize {
    /// The length of one rigid body; 5 by default.
    pub length: f32,
    /// The width; 2 by default.
    pub width: f32,
    /// What it may tow, with the drawbar; 7 by default.
    pub towed: f32,
}

setters!(VehicleSize { length: f32, width: f32, towed: f32 });

impl Default for VehicleSize {
    fn default() -> Self {
        Self { length: 5.0, width: 2.0, towed: 7.0 }
    }
}

impl VehicleSize {
    pub(super) fn check(&self) -> Result<(), String> {
        let Self { length, width, towed } = self;
        if (0.5..=30.0).contains(length)
            && (0.3..=5.0).contains(width)
            && (0.0..=30.0).contains(towed)
        {
            return Ok(());
        }
        Err(format!(
            "the largest vehicle must be 0.5 to 30 m long and 0.3 to 5 m wide, and tow at most 30 m, not {self:?}"
        ))
    }
}

/// A part of a lane that nobody enters without a claim. `from` and `to` are metres along the lane.
#[derive(Clone, Debug)]
pub(crate) struct ConflictArea {
    pub lane: LaneId,
    pub from: f32,
    pub to: f32,
    pub conflicts: Range<u32>,
}

/// A conflict, as one of its two lanes sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    /// The index of the conflict area on the other lane.
    pub area: u32,
    /// The metres at which the conflict ends on this lane.
    pub to: f32,
    /// The metres at which the conflict ends on the other lane.
    pub other_to: f32,
    /// When two bodies touch, the most by which the one on the other lane is further along its lane
    /// than the one on this.
    pub lead: f32,
    /// Whether the other lane has the right of way.
    pub yields: bool,
}

/// Finds the conflict areas and their conflicts, and fills in the fields of each lane that follow
/// from them. A conflict between a road and a footway is listed only on the footway.
pub(super) fn find(
    lanes: &mut [Lane],
    size: VehicleSize,
    ends: &LaneEnds,
    notes: &mut Vec<String>,
) -> Result<(Vec<ConflictArea>, Vec<Conflict>), ZoneError> {
    let mut contacts = sweep::contacts(lanes, size)?;
    hairpins::find(lanes, size);
    let mut width_indexes = vec![0; lanes.len()];
    for own in contacts.chunk_by(|a, b| a.lane == b.lane) {
        let lane = own[0].lane.index();
        width_indexes[lane] = if lanes[lane].is_walked() { choose_width(own) } else { 0 };
    }
    contacts.retain(|it| it.is_a_swing || it.width_index == width_indexes[it.lane.index()]);
    let mut spans = vec![[Vec::new(), Vec::new()]; lanes.len()];
    for contact in &contacts {
        let kind = usize::from(contact.is_a_swing);
        spans[contact.lane.index()][kind].push(contact.own);
        spans[contact.other.index()][kind].push(contact.others);
    }
    let mut conflict_areas = Vec::new();
    for (nth, (lane, [spans, swings])) in lanes.iter_mut().zip(spans).enumerate() {
        let (first, id) = (conflict_areas.len() as u32, LaneId(nth as u32));
        let mut spans = area_spans(lane, spans, size);
        swings.into_iter().for_each(|swing| stretch_over(&mut spans, swing, size));
        conflict_areas.extend(spans.iter().map(|&(from, to)| ConflictArea {
            lane: id,
            from,
            to,
            conflicts: 0..0,
        }));
        lane.conflict_areas = first..conflict_areas.len() as u32;
        lane.max_offset = sweep::max_offsets(lane)[usize::from(width_indexes[nth])];
        if lane.is_walked() && !lane.tags.contains(LaneTags::CROSSING) {
            // A few metres of overlap at a kerb are usual, unless they leave nowhere to stand.
            let usual = if spans == [(0.0, lane.length())] { 0.0 } else { 4.0 };
            lane.metres_on_road = spans
                .iter()
                .map(|it| it.1 - it.0)
                .filter(|&it| it > usual)
                .map(|it| it.max(4.0))
                .sum();
        }
    }

    // A flyover keeps its conflict areas, since snapshots refer to those by number.
    let mut flyovers = contacts.extract_if(.., |it| ends.is_a_flyover(it, lanes));
    if let Some(first) = flyovers.next() {
        let (a, b) = (&lanes[first.lane.index()].name, &lanes[first.other.index()].name);
        notes.push(format!(
            "lanes that cross far from a junction of theirs, as `{}` and `{}` do, pass over each other ({} in the network)",
            clipped(a), clipped(b), 1 + flyovers.by_ref().count()
        ));
    }
    drop(flyovers);

    let area_at = |lane: LaneId, along: f32| {
        let own = lanes[lane.index()].conflict_areas.clone();
        own.clone().find(|&area| along <= conflict_areas[area as usize].to).unwrap_or(own.end - 1)
    };
    let side = |lane: LaneId, own: Span, other: LaneId, others: Span, lead: f32| {
        let yields = lanes[lane.index()].yields_to.contains(&other);
        let area = area_at(other, others.0);
        (area_at(lane, own.0), Conflict { area, to: own.1, other_to: others.1, lead, yields })
    };
    let mut sides = Vec::new();
    for &Contact { lane, own, other, others, lead, .. } in &contacts {
        sides.push(side(lane, own, other, others, lead.1));
        if lanes[lane.index()].is_driven() {
            sides.push(side(other, others, lane, own, -lead.0));
        }
    }
    sides.sort_by_key(|it| it.0);
    let mut first = 0;
    for own in sides.chunk_by(|a, b| a.0 == b.0) {
        conflict_areas[own[0].0 as usize].conflicts = first..first + own.len() as u32;
        first += own.len() as u32;
    }
    Ok((conflict_areas, sides.into_iter().map(|it| it.1).collect()))
}

/// Chooses a footway's width: the widest, unless a narrower one has markedly fewer or shorter
/// contacts with roads.
fn choose_width(contacts: &[Contact]) -> u8 {
    let cost = |width_index: u8| {
        let own: Vec<_> =
            contacts.iter().filter(|it| it.width_index == width_index).map(|it| it.own).collect();
        let (count, joined) = (own.len() as f32, merged(own, 0.0));
        count + joined.iter().map(|it| it.1 - it.0).sum::<f32>() + 0.9 * f32::from(width_index)
    };
    (0..WIDTHS as u8).min_by_key(|&width_index| cost(width_index).to_bits()).unwrap_or(0)
}

fn merged(mut spans: Vec<Span>, least_gap: f32) -> Vec<Span> {
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    spans.dedup_by(|next, last| {
        let joins = next.0 - last.1 <= least_gap;
        last.1 = if joins { last.1.max(next.1) } else { last.1 };
        joins
    });
    spans
}

/// Widens the conflict areas beside a swing to cover it, as far as that leaves a stretch between
/// them. It never adds an area or joins two, since snapshots refer to them by number.
fn stretch_over(areas: &mut [Span], (from, to): Span, size: VehicleSize) {
    for nth in 1..areas.len() {
        let (start, end) = (areas[nth - 1].1, areas[nth].0);
        if from >= end || to <= start {
            continue;
        }
        let least = size.towed + 0.5;
        if from - start > end - to {
            areas[nth].0 = from.max(start + least).min(end);
        } else {
            areas[nth - 1].1 = to.min(end - least).max(start);
        }
    }
}

/// Merges the spans on which a lane has contacts into its conflict areas.
fn area_spans(lane: &Lane, mut spans: Vec<Span>, size: VehicleSize) -> Vec<Span> {
    let (driven, length) = (lane.is_driven(), lane.length());
    let whole = if driven { LaneTags::JUNCTION } else { LaneTags::CROSSING };
    if lane.tags.contains(whole) || (!driven && lane.light.is_some()) {
        return vec![(0.0, length)];
    }
    if driven {
        // A vehicle that waits has its nose behind the end of the lane.
        spans.extend([(0.0, 0.0), ((length - size.length / 2.0 - 0.1).max(0.0), length)]);
        return merged(spans, size.towed + 1.5);
    }
    const SNAP: f32 = 0.3;
    let snapped = |(from, to): Span| {
        (if from < SNAP { 0.0 } else { from }, if to > length - SNAP { length } else { to })
    };
    merged(spans, SNAP).into_iter().map(snapped).collect()
}
