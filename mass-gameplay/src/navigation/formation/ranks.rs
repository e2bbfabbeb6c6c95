//! Lines, boxes and wedges: who stands where, and keeping that shape on the march.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::review::{Group, Member};
use super::{FormationShape, Order, Post};

/// A group marches at this share of its slowest member's speed, so that anyone can catch up.
const PACE: f32 = 0.8;

/// The share of the way to its place that a member on the march makes good in a second.
const DRESSING: f32 = 0.7;

/// A member leaves its place if something is in the way within so many metres ahead of that.
const LOOK_AHEAD: f32 = 6.0;

impl FormationShape {
    /// How many stand in the rank of that number, from the front, if it is full.
    fn rank_size(self, rank: usize, members: usize) -> usize {
        match self {
            Self::Wedge => rank + 1,
            Self::Box => (members - 1).isqrt() + 1,
            Self::Line | Self::Gather => members,
        }
    }
}

/// Sorts the members from front to back and from right to left, so that no two have to cross, and gives
/// each one's offset from the middle of the group.
fn form_up(
    members: &mut [Member<'_>],
    shape: FormationShape,
    heading: Vec2,
    spacing: f32,
) -> Vec<Vec2> {
    let along = |axis: Vec2| {
        move |a: &Member<'_>, b: &Member<'_>| {
            a.position().dot(axis).total_cmp(&b.position().dot(axis))
        }
    };
    members.sort_by(along(-heading));
    let mut offsets: Vec<Vec2> = Vec::with_capacity(members.len());
    for rank in 0.. {
        let count = shape.rank_size(rank, members.len()).min(members.len() - offsets.len());
        if count == 0 {
            break;
        }
        members[offsets.len()..][..count].sort_by(along(heading.perp()));
        offsets.extend(
            (0..count)
                .map(|file| Vec2::new(-(rank as f32), file as f32 - 0.5 * (count - 1) as f32)),
        );
    }
    let middle = offsets.iter().sum::<Vec2>() / offsets.len() as f32;
    offsets.into_iter().map(|it| heading.rotate(it - middle) * spacing).collect()
}

/// The middle one along each axis of the heading, which one straggler cannot shift.
fn median(points: impl Iterator<Item = Vec2> + Clone, heading: Vec2) -> Vec2 {
    let along = |axis: Vec2| {
        let mut all: Vec<f32> = points.clone().map(|it| it.dot(axis)).collect();
        let half = all.len() / 2;
        axis * *all.select_nth_unstable_by(half, f32::total_cmp).1
    };
    along(heading) + along(heading.perp())
}

pub(super) fn review(Group { formation, goal, members }: &mut Group<'_>) {
    let spacing =
        2.0 * members.iter().fold(0.0, |most, it| it.survey.radius.max(most)) + formation.gap;
    let extent = spacing * members.len() as f32;
    members.retain(|it| !it.has_arrived || it.position().distance(goal.xy()) <= extent);
    let walkers = || members.iter().filter(|it| !it.has_arrived);
    let to_goal =
        walkers().map(|it| goal.xy() - it.position()).sum::<Vec2>() / walkers().count() as f32;
    let Some(scout) =
        walkers().min_by_key(|it| it.position().distance_squared(goal.xy() - to_goal).to_bits())
    else {
        return;
    };

    // It closes in when its middle is near, or when stragglers hold that back and the front is past the goal.
    let near = 3.0 + 0.5 * spacing * (members.len() as f32).sqrt();
    let is_there = |post: &Post| {
        post.left <= near + spacing
            && (to_goal.length() <= near || post.way.dot(post.heading) < -0.5)
    };
    let is_closing = walkers().any(|it| it.post.is_closing || is_there(it.post));
    let sees_goal = scout.survey.is_open_ground(scout.place, *goal);
    let onward =
        if sees_goal || is_closing { to_goal } else { walkers().map(|it| it.post.way).sum() };
    let first = members.iter().find(|it| it.has_arrived || it.post.is_closing).unwrap_or(scout);
    let kept = [formation.facing, first.post.heading]
        .into_iter()
        .find(|&it| is_closing && it != Vec2::ZERO);
    let heading = kept.unwrap_or(onward.normalize_or(Vec2::X));

    members.retain(|it| is_closing || !it.has_arrived);
    let offsets = form_up(members, formation.shape, heading, spacing);
    members.iter_mut().for_each(|it| (it.post.heading, it.post.is_closing) = (heading, is_closing));
    if is_closing {
        for (member, offset) in members.iter_mut().zip(offsets) {
            close_in(member, *goal, offset, near);
        }
    } else {
        march(members, &offsets, (heading, sees_goal.then(|| to_goal.length())));
    }
}

/// Sends a member to its place at the goal, or to one nearer the middle if a wall is in the way.
fn close_in(member: &mut Member<'_>, goal: Vec3, offset: Vec2, near: f32) {
    let mut tries = (1..=8).rev().map(|eighths| goal.xy() + offset * (eighths as f32 / 8.0));
    let place = tries.find_map(|it| member.survey.walk(goal, it)).unwrap_or(goal);
    member.send_to(place);
    let left = if member.post.order == Order::Navigate {
        member.post.left
    } else {
        member.position().distance(place.xy())
    };
    if member.post.is_stuck() && left <= near {
        member.post.order = Order::Settle;
    }
}

/// `straight` is the distance to the goal, if the heading leads right there.
fn march(members: &mut [Member<'_>], offsets: &[Vec2], (heading, straight): (Vec2, Option<f32>)) {
    let middle =
        median(members.iter().zip(offsets).map(|(it, offset)| it.position() - offset), heading);
    let pace = PACE * members.iter().fold(f32::MAX, |least, it| it.speed.min(least));
    let ahead = heading * straight.map_or(LOOK_AHEAD, |it| it.min(LOOK_AHEAD));
    for (member, offset) in members.iter_mut().zip(offsets) {
        let (place, position) = (middle + offset, member.position());
        let is_led_on = straight.is_some() || member.post.way.dot(heading) > 0.5;
        let is_free = is_led_on && member.survey.walk(member.place, place + ahead).is_some();
        let correction = (place - position) * DRESSING;
        // One that is ahead slows down, but never stands in the way of the others.
        let speed = (pace + correction.dot(heading)).max(0.3 * pace);
        let velocity = heading * speed + heading.perp() * correction.dot(heading.perp());
        member.post.order = if is_free {
            Order::March(velocity.clamp_length_max(member.speed))
        } else {
            Order::Navigate
        };
    }
}
