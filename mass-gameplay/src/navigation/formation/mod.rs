//! Agents that share a goal, and each take a place of their own there.
//!
//! A group is whoever has the same goal and the same [`Formation`], so there is nothing to create or to
//! dissolve. Twice a second each member is given an order. In each tick navigation gives it a leg as
//! ever, and the order may replace that. So one that loses sight of its place still finds the way.

mod gather;
mod ranks;
mod review;
mod survey;

use glam::{Vec2, Vec3};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::LinkCrossing;
use super::agent::NavSettings;
use super::flows::follow_flows;
use super::route::plan_paths;
use super::trip::Leg;
use crate::movement::CLOSING_TIME;
use crate::{
    GoalReached, Halted, MoveAction, MoveTarget, NavGoal, NavStatus, Navigation, NoProgress, Pace,
    PreferredSpeed, TickGate, TickTime, Transform, Velocity,
};
pub(super) use review::review_formations;

/// This near to its place a member has arrived, in metres.
const IN_PLACE: f32 = 0.25;

/// A member is stuck once it has got on at under this share of its speed for so many seconds.
const CRAWL: f32 = 0.1;
const STUCK_AFTER: f32 = 0.6;

/// A goal that moves by less than this in a tick, in metres, is the same goal.
const SAME_GOAL: f32 = 1.0;

/// The shape of a [`Formation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FormationShape {
    /// Packed round the goal, wherever there is room. On the way there is no shape.
    Gather,
    /// One rank.
    Line,
    /// About as many ranks as files.
    Box,
    /// One at the tip, and one more in each rank behind.
    Wedge,
}

/// The agents that have the same [`NavGoal`] and the same formation march there together, and each
/// arrives at a place of its own. It needs the trait `navigation`.
///
/// - Members keep their order from front to back and from left to right, so they do not cross. In a
///   gathering, the first to come take the far side.
/// - Ranks march at four fifths of the slowest member's speed, so that anyone can catch up. They
///   are spaced for the widest member, and the goal is their middle.
/// - A member that has something in its way leaves its place and follows its own route. So the
///   group flows through a gap or over a link, and forms again behind it.
/// - The group does not wait for a member that is `Halted`. Those who come later join the ranks
///   that stand.
/// - One that can get no nearer to its place has arrived where it stands. The goal's `within` has
///   no effect.
/// - Members keep out of forbidden areas. Costs steer only the group as a whole, so a flank may
///   cross the mud beside a road.
///
/// ```
/// use mass_gameplay::{Formation, FormationShape, NavGoal, glam::Vec2};
///
/// // Insert these two into each member.
/// let order = (NavGoal::to(Vec2::new(40.0, 12.0)), Formation::new(FormationShape::Wedge).facing(Vec2::Y));
/// ```
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Formation {
    shape: FormationShape,
    facing: Vec2,
    gap: f32,
    post: Post,
}

/// What one member knows of its trip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Post {
    /// The goal that the rest is about.
    goal: Vec3,
    order: Order,
    /// The way that the group faces, or zero; and whether it is so near that it keeps to that.
    heading: Vec2,
    is_closing: bool,
    /// The direction that navigation gives, and the metres that are left.
    way: Vec2,
    left: f32,
    /// The seconds for which it has hardly got on.
    crawled: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Navigate,
    /// At that velocity.
    March(Vec2),
    /// Straight to that place.
    Take(Vec2),
    /// It can get no nearer, and so has arrived where it is.
    Settle,
}

impl Post {
    fn new(goal: Vec3) -> Self {
        let (order, heading, way) = (Order::Navigate, Vec2::ZERO, Vec2::ZERO);
        Self { goal, order, heading, is_closing: false, way, left: f32::MAX, crawled: 0.0 }
    }

    fn is_stuck(&self) -> bool {
        self.crawled >= STUCK_AFTER
    }

    fn is_for(&self, goal: &NavGoal) -> bool {
        self.goal.distance(goal.key()) < SAME_GOAL
    }

    fn arrive(&mut self, goal: &mut NavGoal, target: &mut MoveTarget) {
        (target.goal, target.beyond, target.action) = match self.order {
            Order::Take(place) => (place, 0.0, MoveAction::Stand),
            _ => (target.goal, 0.0, MoveAction::Stop),
        };
        target.forward = if self.heading == Vec2::ZERO { target.forward } else { self.heading };
        (self.order, self.crawled, self.is_closing) = (Order::Navigate, 0.0, false);
        goal.status = NavStatus::Arrived;
    }
}

impl Formation {
    /// That shape, which faces the way that it has come.
    pub fn new(shape: FormationShape) -> Self {
        let gap = if shape == FormationShape::Gather { 0.15 } else { 0.6 };
        Self { shape, facing: Vec2::ZERO, gap, post: Post::new(Vec3::MAX) }
    }

    /// The direction that it faces at the goal.
    pub fn facing(self, direction: Vec2) -> Self {
        Self { facing: direction.normalize_or_zero(), ..self }
    }

    /// The metres between the rims of two neighbours, from 0 to 100. The default is 0.15 for a gathering,
    /// and otherwise 0.6.
    pub fn gap(self, metres: f32) -> Self {
        Self { gap: if metres > 0.0 { metres.min(100.0) } else { 0.0 }, ..self }
    }

    /// Its shape.
    pub fn shape(&self) -> FormationShape {
        self.shape
    }
}

/// The speed that steering gives an agent.
fn speed_of(target: &MoveTarget, preferred: Option<&PreferredSpeed>) -> f32 {
    target.speed(preferred.map_or(1.0, |it| it.0))
}

#[derive(Params)]
pub(super) struct Members<'a> {
    entities: &'a [Entity],
    formations: &'a mut [Formation],
    goals: &'a mut [NavGoal],
    targets: &'a mut [MoveTarget],
    transforms: &'a [Transform],
    velocities: Option<&'a [Velocity]>,
    speeds: Option<&'a [PreferredSpeed]>,
    settings: Option<&'a NavSettings>,
    _on_the_ground: Without<(LinkCrossing, Halted)>,
}

#[processor(manual, parallel, group = Navigation, after = (follow_flows, plan_paths, review_formations))]
pub(super) fn keep_formation(
    all: Members,
    gate: Option<&TickGate>,
    times: Option<&[TickTime]>,
    time: &Time,
    commands: &mut Commands,
) {
    if let Some(pace) = Pace::of(gate, times, time) {
        all.keep(pace, commands);
    }
}

impl Members<'_> {
    #[inline(never)]
    fn keep(self, pace: Pace<'_>, commands: &mut Commands) {
        let patience = NavSettings::or_default(self.settings).patience;
        for (row, (Formation { post, .. }, goal)) in
            self.formations.iter_mut().zip(self.goals).enumerate()
        {
            let (target, at, dt) =
                (&mut self.targets[row], self.transforms[row].position.truncate(), pace.dt(row));
            if post.is_for(goal) {
                post.goal = goal.key();
            } else if goal.key().is_finite() {
                *post = Post::new(goal.key());
            }
            match (goal.status, post.order) {
                (NavStatus::Walking, _) if target.is_moving() && at.is_finite() => {}
                // Those who have arrived make room for the others.
                (NavStatus::Arrived, Order::Take(_) | Order::Settle) if !target.is_moving() => {
                    post.arrive(goal, target);
                    continue;
                }
                _ => {
                    post.order = Order::Navigate;
                    continue;
                }
            }
            (post.way, post.left) = ((target.goal - at).normalize_or_zero(), target.distance);
            match post.order {
                Order::Navigate => {}
                // Steering makes that velocity of a leg which is so short, and goes on beyond.
                Order::March(velocity) => {
                    Leg::to(at + velocity * CLOSING_TIME.max(dt), 1e-3).aim(at, target)
                }
                Order::Take(place) if at.distance(place) > IN_PLACE => {
                    Leg::to(place, 0.0).aim(at, target)
                }
                Order::Take(_) | Order::Settle => {
                    post.arrive(goal, target);
                    commands.signal(self.entities[row], GoalReached);
                    continue;
                }
            }
            // One that is turning round moves fast, if the wrong way, and so does not crawl.
            let rate = self.velocities.map_or(f32::MAX, |all| {
                all[row].0.dot((target.goal - at).normalize_or_zero()).abs()
            });
            let crawls = rate < CRAWL * speed_of(target, self.speeds.map(|all| &all[row]));
            post.crawled =
                (post.crawled + if crawls { dt } else { -0.5 * dt }).clamp(0.0, 2.0 * STUCK_AFTER);
            let left =
                if matches!(post.order, Order::March(_)) { post.left } else { target.distance };
            if goal.has_stalled(left, dt, patience) {
                commands.signal(self.entities[row], NoProgress);
            }
        }
    }
}
