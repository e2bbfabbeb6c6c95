//! Hairpins: where two vehicles on one path touch although there is a gap between their bumpers.

use super::sweep::STEP;
use super::{Footprint, VehicleSize};
use crate::zone_graph::{Lane, LaneId, LaneTags};

/// The gap that vehicles are assumed to keep between their bumpers, in metres.
const USUAL_GAP: f32 = 2.0;

/// Two vehicles on one path can touch only if the cosine between their headings is below this.
const GENTLE_TURN: f32 = 0.5;

/// The most lanes ahead of each lane that are searched for a leader.
const MOST_LANES: usize = 64;

/// A part of a lane on which a follower keeps a larger gap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hairpin {
    from: f32,
    to: f32,
    extra: f32,
}

impl Hairpin {
    /// The metres to add to the gap at that place. They grow gradually before the hairpin, so that
    /// a follower need not brake hard.
    #[inline]
    pub fn extra(&self, along: f32) -> f32 {
        if along > self.to {
            0.0
        } else {
            (self.extra - 0.3 * (self.from - along).max(0.0)).max(0.0)
        }
    }
}

/// Sets each lane's `hairpin`, and marks the lanes on which a trailer would run into its tractor.
pub(super) fn find(lanes: &mut [Lane], size: VehicleSize) {
    let (least, most) = (size.length + USUAL_GAP, 2.0 * size.length + size.width);
    let body = |lane: &Lane, along: f32| {
        let half = glam::Vec2::new(size.length, size.width) / 2.0;
        Footprint { centre: lane.at(along).position.truncate(), forward: lane.bearing(along), half }
    };
    let offsets = |from: f32, to: f32| {
        (0..).map(move |nth| from + STEP * nth as f32).take_while(move |&it| it <= to)
    };
    for nth in 0..lanes.len() {
        let lane = &lanes[nth];
        if !lane.is_driven() {
            continue;
        }
        // Each lane ahead, with the metres to its start and the first lane on the way there.
        let mut ahead = vec![(LaneId(nth as u32), 0.0, None)];
        let mut next = 0;
        while let Some(&(id, start, first)) = ahead.get(next).filter(|_| ahead.len() < MOST_LANES) {
            let end = start + lanes[id.index()].length();
            let onward = lanes[id.index()].next.iter().filter(|_| end < lane.length() + most);
            ahead.extend(onward.map(|&it| (it, end, first.or(Some(it)))));
            next += 1;
        }
        let (mut hairpin, mut tight) = (None::<Hairpin>, Vec::new());
        for along in offsets(0.0, lane.length()) {
            let follower = body(lane, along);
            let in_reach = if along + most < lane.length() { 1 } else { ahead.len() };
            for &(id, start, first) in &ahead[..in_reach] {
                let other = &lanes[id.index()];
                let (from, to) =
                    ((along + least - start).max(0.0), (along + most - start).min(other.length()));
                // Where a path folds back, a leader at one end of the span has turned far or has
                // come near.
                let folds = |offset: f32| {
                    let leader = body(other, offset);
                    leader.forward.dot(follower.forward) < GENTLE_TURN
                        || leader.centre.distance(follower.centre) < 0.85 * least
                };
                if from > to || !(folds(from) || folds(to)) {
                    continue;
                }
                if let Some(offset) =
                    offsets(from, to).filter(|&it| body(other, it).overlaps(&follower)).last()
                {
                    let extra = start + offset - along + 2.0 * STEP - least;
                    let old = hairpin.unwrap_or(Hairpin { from: along - STEP, to: along, extra });
                    hairpin =
                        Some(Hairpin { to: along + STEP, extra: old.extra.max(extra), ..old });
                    let inside = lane.tags.contains(LaneTags::JUNCTION);
                    tight.push(first.filter(|_| !inside).map_or(nth, LaneId::index));
                }
            }
        }
        lanes[nth].hairpin = hairpin;
        tight.into_iter().for_each(|nth| lanes[nth].is_too_tight_to_tow = true);
    }
}
