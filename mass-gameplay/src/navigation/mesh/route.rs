//! An agent's way across the mesh, and following it.
//!
//! Most ticks only repeat the point that the agent heads for. A few times a second, and near that point,
//! it looks whether it can see a later one, and whether it still sees this one.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use mass::{Entity, Fragment, Random};
use serde::{Deserialize, Serialize};

use super::funnel::Waypoint;
use super::layer::MeshView;
use super::ray::RayEnd;
use crate::WallEdge;
use crate::navigation::field::Field;
use crate::navigation::pages::{NO_NODE, Node};
use crate::navigation::regions::Tiled;
use crate::navigation::revision::Change;
use crate::navigation::trip::{Guidance, Leg, Stride};

/// The metres that a route keeps from the corners of the mesh.
const MARGIN: f32 = 0.1;

/// The seconds between two looks.
const LOOK_EVERY: f32 = 0.25;

/// This many metres from its point, and nearer, an agent looks in every tick.
const NEAR: f32 = 0.7;

/// A way that was read from a field is read again after so many seconds, since the field changes.
const READ_EVERY: f32 = 2.0;

#[derive(Fragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
// As large with 32-bit pointers as with 64, so that chunks hold the same rows on every platform.
#[repr(C, align(16))]
pub(in crate::navigation) struct MeshRoute {
    /// The first is the start. Checkpoints share them.
    points: Arc<[Waypoint]>,
    /// The revision of the mesh for which the way is known to be good.
    pub revision: u64,
    /// A copy of the point that the agent heads for, and its position among them.
    ahead: Waypoint,
    next: u16,
    /// For how many ticks it has waited for a new way.
    pub waited: u16,
    /// The node of the goal.
    goal: Node,
    /// The seconds until the next look, and until the way is read from its field again.
    look_in: f32,
    read_in: f32,
}

impl MeshRoute {
    /// No way yet. Agents start at different phases, so that they do not all look in the same tick.
    pub fn of(entity: Entity) -> Self {
        let phase = Random::new(entity.to_bits()).f32();
        let (points, ahead) = (Arc::default(), Waypoint::at(Vec3::ZERO));
        Self {
            points,
            revision: 0,
            ahead,
            next: 0,
            waited: 0,
            goal: NO_NODE,
            look_in: phase * LOOK_EVERY,
            read_in: 0.0,
        }
    }

    fn set(
        &mut self,
        view: MeshView<'_>,
        start: Vec2,
        points: Vec<Waypoint>,
        goal: Node,
        read_in: f32,
    ) {
        let (revision, ahead) = (view.mesh.revision(), points[0]);
        let start = Waypoint {
            beyond: ahead.beyond + start.distance(ahead.at.truncate()),
            ..Waypoint::at(start.extend(0.0))
        };
        let points = [start].into_iter().chain(points).take(u16::MAX.into()).collect();
        *self = Self { points, revision, ahead, next: 1, waited: 0, goal, read_in, ..*self };
    }

    /// Searches for a path, and returns the steps that that took and whether it found one.
    pub fn plan(
        &mut self,
        view: MeshView<'_>,
        start: (Node, Vec2),
        goal: (Node, Vec3),
    ) -> (u64, bool) {
        let (points, steps) = view.search(start, goal, MARGIN);
        (steps, points.map(|points| self.set(view, start.1, points, goal.0, f32::MAX)).is_some())
    }

    /// Takes the next part of the way from a field, and says whether that has one.
    pub fn read(
        &mut self,
        view: MeshView<'_>,
        field: &Field,
        start: (Node, Vec2),
        goal: (Node, Vec3),
    ) -> bool {
        let read_in = READ_EVERY * (0.5 + (self.look_in / LOOK_EVERY).clamp(0.0, 1.0));
        view.read_field(field, start, goal, MARGIN)
            .map(|points| self.set(view, start.1, points, goal.0, read_in))
            .is_some()
    }

    pub fn clear(&mut self) {
        self.points = Arc::default();
    }

    pub fn points_ahead(&self) -> impl Iterator<Item = Vec2> {
        self.points.iter().skip(self.next.into()).map(|it| it.at.truncate())
    }

    /// Makes it end at that goal, if that is in the polygon where it ends now.
    pub fn move_end(&mut self, (node, end): (Node, Vec3)) -> bool {
        let Some((last, earlier)) = (node == self.goal)
            .then(|| Arc::make_mut(&mut self.points))
            .and_then(|it| it.split_last_mut())
        else {
            return false;
        };
        if let Some(corner) =
            earlier.last().map(|it| it.at.truncate()).filter(|_| last.beyond == 0.0)
        {
            let longer = corner.distance(end.truncate()) - corner.distance(last.at.truncate());
            // Only the last point has nothing beyond it.
            earlier.iter_mut().for_each(|it| it.beyond = (it.beyond + longer).max(0.001));
            last.at = end;
        }
        self.ahead = *self.points.get(usize::from(self.next)).unwrap_or(&self.ahead);
        true
    }

    /// The metres from its last point to that one; `None` if it has no points.
    pub fn shortfall(&self, end: Vec3) -> Option<f32> {
        Some(self.points.last()?.at.distance(end))
    }

    /// Whether the change lies on the rest of the way, or may have opened a cheaper one.
    pub fn is_touched_by(
        &self,
        change: &Change,
        view: MeshView<'_>,
        position: Vec2,
        end: Vec2,
    ) -> bool {
        let (change, weights) = (change.grown(view.reach()), view.weights());
        let left = position.distance(self.ahead.at.truncate()) + self.ahead.beyond;
        let mut from = position;
        change.is_within_reach(position, end, left * weights.most / weights.least)
            && (change.opens
                || self
                    .points_ahead()
                    .any(|to| change.is_crossed(std::mem::replace(&mut from, to), to)))
    }

    /// Lets time pass, and gives the leg of an agent that need not look in this tick.
    #[inline(always)]
    pub fn go_on(&mut self, position: Vec2, stride: Stride) -> Option<Leg> {
        (self.look_in, self.read_in) = (self.look_in - stride.dt, self.read_in - stride.dt);
        let Waypoint { at, beyond, link } = self.ahead;
        let near = if link == NO_NODE { NEAR } else { stride.link_reach() };
        let is_far = beyond == 0.0 || position.distance_squared(at.truncate()) > near * near;
        (self.look_in > 0.0 && is_far && !self.points.is_empty())
            .then_some(Leg::to(at.truncate(), beyond))
    }

    /// Whether it was read from a field, and is old or nearly used up.
    pub fn is_spent(&self, position: Vec2) -> bool {
        let is_last = usize::from(self.next) + 1 >= self.points.len() && self.ahead.beyond > 0.0;
        self.read_in <= 0.0
            || (is_last && position.distance(self.ahead.at.truncate()) <= 2.0 * NEAR)
    }

    /// The next step of an agent in that node; `None` if it has lost sight of the way. One that `is_new`
    /// is known to be in sight.
    pub fn follow(
        &mut self,
        view: MeshView<'_>,
        (node, position): (Node, Vec2),
        stride: Stride,
        is_new: bool,
    ) -> Option<Guidance> {
        let (points, own_weight, is_due) = (&self.points, view.weight(node), self.look_in <= 0.0);
        if is_due {
            self.look_in = LOOK_EVERY + self.look_in % LOOK_EVERY;
        }
        let sees = |nth: usize| view.sees(node, position, points[nth].at, f32::is_finite);
        let mut next = usize::from(self.next);
        // A short cut must not lead over ground of another cost, which the way may avoid or seek.
        while points.get(next)?.link == NO_NODE
            && let Some(further) = points.get(next + 1)
            && match position.distance(points[next].at.truncate()) {
                ..0.01 => true,
                ..MARGIN => sees(next + 1),
                ..NEAR if points[next].beyond - further.beyond < NEAR => sees(next + 1),
                _ => view.sees(node, position, further.at, |weight| weight == own_weight),
            }
        {
            next += 1;
        }
        if next == usize::from(self.next) && is_due && !is_new && !sees(next) {
            next = next.checked_sub(1)?;
            Arc::make_mut(&mut self.points)[next] =
                way_back(view, (node, position), points[next], points[next + 1])?;
        }
        let points = &self.points;
        let Waypoint { at, beyond, link } = points[next];
        let step = if link == NO_NODE {
            Guidance::Walk(Leg::to(at.truncate(), beyond))
        } else {
            let to = points.get(next + 1)?.at;
            let crossings =
                view.crossings().starting_at(link).filter(|it| it.to.distance(to) < 0.1);
            Guidance::towards_link(
                crossings.min_by_key(|it| it.cost.to_bits())?,
                position,
                stride,
                beyond,
            )
        };
        next += usize::from(matches!(step, Guidance::Cross(_)));
        (self.next, self.ahead) = (next as u16, points[next]);
        Some(step)
    }

    /// Has the agent look in its next tick, as it must after being put somewhere else.
    pub fn look_now(&mut self) {
        self.look_in = self.look_in % LOOK_EVERY - LOOK_EVERY;
    }
}

/// For an agent that has been pushed out of sight of `to`: a point of the leg there that it sees. It is
/// never behind the agent, which would turn round and circle.
fn way_back(
    view: MeshView<'_>,
    (node, position): (Node, Vec2),
    from: Waypoint,
    to: Waypoint,
) -> Option<Waypoint> {
    let (start, end) = (from.at.truncate(), to.at.truncate());
    let abreast = WallEdge::new(start, end).nearest(position);
    let tries = [
        abreast.midpoint(end),
        abreast.move_towards(end, 4.0 * NEAR),
        abreast.move_towards(end, NEAR),
        abreast,
    ];
    let tries = &tries[..if from.link != NO_NODE { 0 } else { 3 + usize::from(abreast == start) }];
    tries.iter().filter(|&&point| point != end).find_map(|&point| {
        match view.cast(node, position, point, f32::is_finite) {
            RayEnd::Reached(at) => Some(Waypoint {
                beyond: to.beyond + point.distance(end),
                ..Waypoint::at(view.on_ground(at, point, &mut 0))
            }),
            _ => None,
        }
    })
}
