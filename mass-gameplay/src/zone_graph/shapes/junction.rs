//! The lanes, crossings, right of way and lights of one junction. The rules are written for
//! traffic that keeps to the right, and get the mirror image of a junction where it keeps to the left.

use super::LightTiming;
use super::spline::{Arm, LaneEnd};
use crate::limits::{ARMS, LIGHT_PROGRAM_SIZE};
use crate::zone_graph::builder::GraphBuilder;
use crate::zone_graph::{Lane, LaneId, LaneTags, Light, LightLink, LightPhase, LightProgram};

/// The width of a crossing, in metres.
const CROSSING_WIDTH: f32 = 3.0;

/// From the end of a spline to the middle of its crossing, in metres.
const CROSSING_INSET: f32 = 2.0;

/// The cosine of the largest angle that still counts as straight on.
const STRAIGHT: f32 = 0.75;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Straight,
    Right,
    Left,
}

/// A lane across the junction, from that arm.
struct JunctionLane {
    lane: LaneId,
    arm: usize,
    turn: Turn,
}

impl Arm {
    fn driven(&self) -> impl DoubleEndedIterator<Item = &LaneEnd> {
        self.lane_ends.iter().filter(|lane_end| lane_end.tags.intersects(LaneTags::VEHICLES))
    }

    fn mirror(&mut self) {
        self.outward.y = -self.outward.y;
        self.lane_ends.reverse();
    }

    fn faces(&self, other: &Self) -> bool {
        self.outward.dot(other.outward) < -STRAIGHT
    }
}

pub(super) fn join(
    builder: &mut GraphBuilder,
    name: &str,
    mut arms: Vec<Arm>,
    timing: Option<LightTiming>,
    with_crossings: bool,
) -> Result<(), String> {
    if arms.len() > ARMS {
        return Err(format!("more than {ARMS} splines end there"));
    }
    // The arms are sorted anticlockwise.
    let angle = |arm: &Arm| libm::atan2f(arm.outward.y, arm.outward.x);
    arms.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    let mut roads = arms.clone();
    roads.iter_mut().filter(|_| builder.left_hand).for_each(Arm::mirror);
    let connections = connect_roads(builder, name, &roads)?;
    if connections.len() + arms.len() > LIGHT_PROGRAM_SIZE {
        return Err(format!("it would have more than {LIGHT_PROGRAM_SIZE} connections"));
    }
    for own in &connections {
        let over = connections.iter().filter(|other| gives_way(own, other, &roads));
        builder.lane(own.lane).yields_to = over.map(|other| other.lane).collect();
    }
    let crossings = connect_footways(builder, name, &arms, with_crossings)?;
    if let Some(timing) = timing.filter(|_| !connections.is_empty()) {
        add_lights(builder, name, &arms, &connections, &crossings, timing);
    }
    Ok(())
}

fn connect_roads(
    builder: &mut GraphBuilder,
    name: &str,
    arms: &[Arm],
) -> Result<Vec<JunctionLane>, String> {
    let mut connections = Vec::new();
    for (nth, arm) in arms.iter().enumerate() {
        // The lanes of `from` and of `to` are both counted from the driver's right.
        let from: Vec<_> = arm.driven().rev().filter_map(|lane_end| lane_end.arriving).collect();
        let exits = arms.iter().enumerate().filter(|it| it.0 != nth).map(|(_, other)| {
            let to: Vec<_> = other.driven().filter_map(|lane_end| lane_end.leaving).collect();
            let left = other.outward.perp_dot(arm.outward) > 0.0;
            let side = if left { Turn::Left } else { Turn::Right };
            (if arm.faces(other) { Turn::Straight } else { side }, to)
        });
        let exits: Vec<_> = exits.filter(|it| !it.1.is_empty()).collect();
        let only_turns = exits.iter().all(|it| it.0 != Turn::Straight);
        for (turn, to) in &exits {
            for (place, &lane) in from.iter().enumerate() {
                let from_left = from.len() - 1 - place;
                let target = match turn {
                    _ if exits.len() == 1 => place,
                    Turn::Straight => place,
                    Turn::Right if place == 0 || (only_turns && place <= from_left) => place,
                    Turn::Left if from_left == 0 || (only_turns && place > from_left) => {
                        (to.len() - 1).saturating_sub(from_left)
                    }
                    _ => continue,
                };
                let target = to[target.min(to.len() - 1)];
                if (builder.lane(lane).tags & builder.lane(target).tags)
                    .intersects(LaneTags::VEHICLES)
                {
                    let name = format!("{name}_{}", connections.len()).into();
                    let lane = builder.connect(name, lane, target)?;
                    connections.push(JunctionLane { lane, arm: nth, turn: *turn });
                }
            }
        }
    }
    Ok(connections)
}

/// The street with more lanes goes first; then turns wait for oncoming traffic, and else the one
/// from the right goes first.
fn gives_way(own: &JunctionLane, other: &JunctionLane, arms: &[Arm]) -> bool {
    let (a, b) = (&arms[own.arm], &arms[other.arm]);
    if own.arm == other.arm {
        return false;
    }
    if a.faces(b) {
        return own.turn > other.turn;
    }
    let from_right = a.outward.perp_dot(b.outward) > 0.0;
    a.driven().count().cmp(&b.driven().count()).then(false.cmp(&from_right)).is_lt()
}

/// Adds the crossings and the ways round the corners. Returns both directions of each crossing,
/// with the arm that it crosses.
fn connect_footways(
    builder: &mut GraphBuilder,
    name: &str,
    arms: &[Arm],
    with_crossings: bool,
) -> Result<Vec<([LaneId; 2], usize)>, String> {
    // Going round, each road ends one corner and begins the next.
    let (mut corners, mut crossings) = (vec![Vec::new()], Vec::new());
    for (nth, arm) in arms.iter().enumerate() {
        let driven = |lane_end: &LaneEnd| lane_end.tags.intersects(LaneTags::VEHICLES);
        let footways = |lane_ends: &[LaneEnd]| -> Vec<LaneId> {
            let walked =
                lane_ends.iter().filter(|lane_end| lane_end.tags.contains(LaneTags::PEDESTRIAN));
            walked.filter_map(|lane_end| lane_end.arriving).collect()
        };
        let corner = corners.len() - 1;
        let road =
            arm.lane_ends.iter().position(driven).zip(arm.lane_ends.iter().rposition(driven));
        let Some((first, last)) = road else {
            corners[corner].extend(footways(&arm.lane_ends));
            continue;
        };
        let (mut right, mut left) =
            (footways(&arm.lane_ends[..first]), footways(&arm.lane_ends[last..]));
        if with_crossings && !right.is_empty() && !left.is_empty() {
            let kerb = |lane_end: &LaneEnd, side: f32| {
                let shift = arm.outward.perp() * (side * lane_end.width / 2.0);
                lane_end.centre + (shift - arm.outward * CROSSING_INSET).extend(0.0)
            };
            let shape = [kerb(&arm.lane_ends[first], -1.0), kerb(&arm.lane_ends[last], 1.0)];
            let (name, speed) =
                (format!("{name}_c{nth}").into(), builder.lane(right[0]).speed_limit);
            let tags = LaneTags::PEDESTRIAN | LaneTags::CROSSING;
            let lane = Lane::new(name, &shape, arm.outward.perp(), CROSSING_WIDTH, speed, tags);
            let [leftward, rightward] = builder.add_two_way(lane)?;
            right.push(rightward);
            left.push(leftward);
            crossings.push(([leftward, rightward], nth));
        }
        corners[corner].extend(right);
        corners.push(left);
    }
    if corners.len() > 1 {
        let last = corners.pop().unwrap_or_default();
        corners[0].extend(last);
    }
    for (nth, corner) in corners.iter().enumerate() {
        builder.add_passages(&format!("{name}_w{nth}"), &[], corner)?;
    }
    Ok(crossings)
}

fn add_lights(
    builder: &mut GraphBuilder,
    name: &str,
    arms: &[Arm],
    connections: &[JunctionLane],
    crossings: &[([LaneId; 2], usize)],
    timing: LightTiming,
) {
    let program = builder.programs.len() as u32;
    let guarded = connections.iter().map(|it| [it.lane; 2]).chain(crossings.iter().map(|it| it.0));
    for (light, lanes) in (0..).zip(guarded) {
        lanes
            .into_iter()
            .for_each(|it| builder.lane(it).light = Some(LightLink { program, light }));
    }
    // Each arm is green with the first one that it faces.
    let group = |nth: usize| (0..nth).find(|&other| arms[other].faces(&arms[nth])).unwrap_or(nth);
    let mut groups: Vec<_> = connections.iter().map(|it| group(it.arm)).collect();
    groups.sort_unstable();
    groups.dedup();
    let mut phases = Vec::new();
    let mut phase = |seconds: f32, served: Option<usize>, light: Light, walking: bool| {
        let driving = connections.iter().map(|it| match light {
            _ if served != Some(group(it.arm)) => Light::Red,
            Light::Green if it.turn == Turn::Left => Light::Yield,
            light => light,
        });
        let extension = if light == Light::Green && !walking { timing.extension } else { 0.0 };
        let open = |arm: usize| walking && served != Some(group(arm));
        let walking = crossings.iter().map(|it| if open(it.1) { Light::Green } else { Light::Red });
        let lights = driving.chain(walking).collect();
        phases.push(LightPhase { seconds, longest: seconds + extension, lights });
    };
    for &served in &groups {
        phase(timing.green / 2.0, Some(served), Light::Green, true);
        phase(timing.green / 2.0, Some(served), Light::Green, false);
        phase(timing.yellow, Some(served), Light::Yellow, false);
        phase(timing.clearance, None, Light::Red, false);
    }
    if groups.len() == 1 {
        // No other street's green would ever open the crossings over this one.
        phase(timing.green / 2.0, None, Light::Red, true);
        phase(timing.clearance, None, Light::Red, false);
    }
    builder.programs.push(LightProgram::new(name.to_owned(), timing.offset, phases));
}
