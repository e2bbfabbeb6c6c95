//! The lanes of one spline.

use glam::{Vec2, Vec3};

use super::{LaneDirection, LaneProfile, ZoneSpline};
use crate::zone_graph::builder::{GraphBuilder, check_point, curve};
use crate::zone_graph::{Lane, LaneId, LaneTags};

/// One end of a spline, which a junction can join to others.
#[derive(Clone)]
pub(super) struct Arm {
    pub at: Vec2,
    /// A unit vector along the spline, away from this end.
    pub outward: Vec2,
    /// The ends of its lanes from right to left, looking outward.
    pub lane_ends: Vec<LaneEnd>,
}

/// One lane of a profile, at one end.
#[derive(Clone, Copy)]
pub(super) struct LaneEnd {
    pub arriving: Option<LaneId>,
    pub leaving: Option<LaneId>,
    pub tags: LaneTags,
    pub width: f32,
    pub centre: Vec3,
}

/// A Catmull-Rom curve, with handles that do not overshoot between near points.
fn centre_line(spline: &ZoneSpline) -> Result<Vec<Vec3>, String> {
    let mut points =
        spline.points.iter().map(|&it| check_point(it)).collect::<Result<Vec<_>, _>>()?;
    points.dedup_by(|b, a| a.truncate().distance(b.truncate()) < 0.1);
    if points.len() < 2 {
        return Err("it needs two points that are apart".to_owned());
    }
    let heading = |nth: usize| {
        let (before, after) =
            (points[nth.saturating_sub(1)], points[(nth + 1).min(points.len() - 1)]);
        (after - before).truncate().normalize_or_zero()
    };
    let mut line = vec![points[0]];
    for (nth, &[a, b]) in points.array_windows().enumerate() {
        let handle = a.distance(b) / 3.0;
        line.extend(&curve(a, heading(nth) * handle, heading(nth + 1) * handle, b)[1..]);
    }
    Ok(line)
}

/// Adds the lanes of a spline, and returns its start and its end.
pub(super) fn add_lanes(
    builder: &mut GraphBuilder,
    spline: &ZoneSpline,
    profile: &LaneProfile,
) -> Result<[Arm; 2], String> {
    let line = centre_line(spline)?;
    let last = line.len() - 1;
    let heading = |nth: usize| {
        let way = |a: usize, b: usize| (line[b] - line[a]).truncate().normalize_or_zero();
        (way(nth.saturating_sub(1), nth) + way(nth, (nth + 1).min(last))).normalize_or(Vec2::X)
    };
    let arm =
        |nth: usize, outward| Arm { at: line[nth].truncate(), outward, lane_ends: Vec::new() };
    let (mut start, mut end) = (arm(0, heading(0)), arm(last, -heading(last)));
    let mut edge = -profile.width() / 2.0;
    let mut strips: Vec<_> = profile.lanes.iter().enumerate().collect();
    if builder.left_hand {
        strips.reverse();
    }
    for (number, strip) in strips {
        let (offset, width, tags) = (edge + strip.width / 2.0, strip.width, strip.tags);
        edge += width;
        let beside = |nth: usize| line[nth] + (heading(nth).perp() * offset).extend(0.0);
        let shape: Vec<_> = (0..=last).map(beside).collect();
        let name = format!("{}_{number}", spline.name).into();
        let lane = Lane::new(name, &shape, heading(0), width, profile.speed_limit, tags);
        let [forward, backward] = match strip.direction {
            LaneDirection::Forward if !lane.is_walked() => [Some(builder.add(lane)?), None],
            LaneDirection::Backward if !lane.is_walked() => {
                [None, Some(builder.add(lane.reversed())?)]
            }
            _ => builder.add_two_way(lane)?.map(Some),
        };
        let lane_end =
            |arriving, leaving, centre| LaneEnd { arriving, leaving, tags, width, centre };
        start.lane_ends.push(lane_end(backward, forward, shape[0]));
        end.lane_ends.push(lane_end(forward, backward, shape[last]));
    }
    for [right, left] in start.lane_ends.array_windows() {
        // Looking the other way, the sides are swapped.
        for pair in [(right.leaving, left.leaving), (left.arriving, right.arriving)] {
            if let (Some(right), Some(left)) = pair {
                builder.lane(right).left = Some(left);
                builder.lane(left).right = Some(right);
            }
        }
    }
    end.lane_ends.reverse();
    Ok([start, end])
}
