//! The lanes, crossings, right of way and lights of one junction. Traffic keeps to the right.

use super::LightTiming;
use super::spline::{Arm, Port};
use crate::limits::{ARMS, LIGHT_PROGRAM_SIZE};
use crate::zone_graph::draft::Draft;
use crate::zone_graph::{Lane, LaneId, LaneTags, Light, LightLink, LightPhase, LightProgram};

/// In metres.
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
struct Movement {
    lane: LaneId,
    arm: usize,
    turn: Turn,
}

impl Arm {
    fn driven(&self) -> impl DoubleEndedIterator<Item = &Port> {
        self.ports.iter().filter(|port| port.tags.intersects(LaneTags::VEHICLES))
    }

    fn faces(&self, other: &Self) -> bool {
        self.outward.dot(other.outward) < -STRAIGHT
    }
}

pub(super) fn join(
    draft: &mut Draft,
    name: &str,
    mut arms: Vec<Arm>,
    timing: Option<LightTiming>,
    with_crossings: bool,
) -> Result<(), String> {
    if arms.len() > ARMS {
        return Err(format!("more than {ARMS} splines end there"));
    }
    // Anticlockwise.
    let angle = |arm: &Arm| libm::atan2f(arm.outward.y, arm.outward.x);
    arms.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    let movements = connect_roads(draft, name, &arms)?;
    if movements.len() + arms.len() > LIGHT_PROGRAM_SIZE {
        return Err(format!("it would have more than {LIGHT_PROGRAM_SIZE} connections"));
    }
    for own in &movements {
        let over = movements.iter().filter(|other| gives_way(own, other, &arms));
        draft.lane(own.lane).yields_to = over.map(|other| other.lane).collect();
    }
    let crossings = connect_footways(draft, name, &arms, with_crossings)?;
    if let Some(timing) = timing.filter(|_| !movements.is_empty()) {
        add_lights(draft, name, &arms, &movements, &crossings, timing);
    }
    Ok(())
}

fn connect_roads(draft: &mut Draft, name: &str, arms: &[Arm]) -> Result<Vec<Movement>, String> {
    let mut movements = Vec::new();
    for (nth, arm) in arms.iter().enumerate() {
        // Both from the driver's right.
        let from: Vec<_> = arm.driven().rev().filter_map(|port| port.arriving).collect();
        let exits = arms.iter().enumerate().filter(|it| it.0 != nth).map(|(_, other)| {
            let to: Vec<_> = other.driven().filter_map(|port| port.leaving).collect();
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
                if (draft.lane(lane).tags & draft.lane(target).tags).intersects(LaneTags::VEHICLES)
                {
                    let name = format!("{name}_{}", movements.len()).into();
                    let lane = draft.connect(name, lane, target)?;
                    movements.push(Movement { lane, arm: nth, turn: *turn });
                }
            }
        }
    }
    Ok(movements)
}

/// The street with more lanes goes first; then turns wait for oncoming traffic, and else the one
/// from the right goes first.
fn gives_way(own: &Movement, other: &Movement, arms: &[Arm]) -> bool {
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

/// Gives each crossing with the arm that it crosses.
fn connect_footways(
    draft: &mut Draft,
    name: &str,
    arms: &[Arm],
    with_crossings: bool,
) -> Result<Vec<([LaneId; 2], usize)>, String> {
    // Going round, each road ends one corner and begins the next.
    let (mut corners, mut crossings) = (vec![Vec::new()], Vec::new());
    for (nth, arm) in arms.iter().enumerate() {
        let driven = |port: &Port| port.tags.intersects(LaneTags::VEHICLES);
        let footways = |ports: &[Port]| -> Vec<LaneId> {
            let walked = ports.iter().filter(|port| port.tags.contains(LaneTags::PEDESTRIAN));
            walked.filter_map(|port| port.arriving).collect()
        };
        let corner = corners.len() - 1;
        let road = arm.ports.iter().position(driven).zip(arm.ports.iter().rposition(driven));
        let Some((first, last)) = road else {
            corners[corner].extend(footways(&arm.ports));
            continue;
        };
        let (mut right, mut left) = (footways(&arm.ports[..first]), footways(&arm.ports[last..]));
        if with_crossings && !right.is_empty() && !left.is_empty() {
            let kerb = |port: &Port, side: f32| {
                let shift = arm.outward.perp() * (side * port.width / 2.0);
                port.centre + (shift - arm.outward * CROSSING_INSET).extend(0.0)
            };
            let shape = [kerb(&arm.ports[first], -1.0), kerb(&arm.ports[last], 1.0)];
            let (name, speed) = (format!("{name}_c{nth}").into(), draft.lane(right[0]).speed_limit);
            let tags = LaneTags::PEDESTRIAN | LaneTags::CROSSING;
            let lane = Lane::new(name, &shape, arm.outward.perp(), CROSSING_WIDTH, speed, tags);
            let [leftward, rightward] = draft.add_two_way(lane)?;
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
        draft.add_passages(&format!("{name}_w{nth}"), &[], corner)?;
    }
    Ok(crossings)
}

fn add_lights(
    draft: &mut Draft,
    name: &str,
    arms: &[Arm],
    movements: &[Movement],
    crossings: &[([LaneId; 2], usize)],
    timing: LightTiming,
) {
    let program = draft.programs.len() as u32;
    let guarded = movements.iter().map(|it| [it.lane; 2]).chain(crossings.iter().map(|it| it.0));
    for (light, lanes) in (0..).zip(guarded) {
        lanes.into_iter().for_each(|it| draft.lane(it).light = Some(LightLink { program, light }));
    }
    // Each arm is green with the first one that it faces.
    let group = |nth: usize| (0..nth).find(|&other| arms[other].faces(&arms[nth])).unwrap_or(nth);
    let mut groups: Vec<_> = movements.iter().map(|it| group(it.arm)).collect();
    groups.sort_unstable();
    groups.dedup();
    let mut phases = Vec::new();
    let mut phase = |seconds: f32, served: Option<usize>, light: Light, walking: bool| {
        let driving = movements.iter().map(|it| match light {
            _ if served != Some(group(it.arm)) => Light::Red,
            Light::Green if it.turn == Turn::Left => Light::Yield,
            light => light,
        });
        let open = |arm: usize| walking && served != Some(group(arm));
        let walking = crossings.iter().map(|it| if open(it.1) { Light::Green } else { Light::Red });
        phases.push(LightPhase { seconds, lights: driving.chain(walking).collect() });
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
    let (name, position) = (name.to_owned(), glam::Vec2::ZERO);
    draft.programs.push(LightProgram { name, position, offset: timing.offset, phases });
}
