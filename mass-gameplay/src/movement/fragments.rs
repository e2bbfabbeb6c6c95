//! What every system knows of a walking agent.

use glam::Vec2;
use mass::{Fragment, Tag};
use serde::{Deserialize, Serialize};

use crate::setters::setters;

/// On the ground, in metres a second.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Velocity(pub Vec2);

/// This frame's acceleration, in metres a second squared.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Force(pub Vec2);

/// Of the disc that an agent or an obstacle covers, in metres.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct Radius(pub f32);

impl Default for Radius {
    fn default() -> Self {
        Self(0.2)
    }
}

/// The speed at which this agent likes to walk, in metres a second.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
pub struct PreferredSpeed(pub f32);

/// An agent with this tag stops at once, as when it is stunned, and nothing pushes or turns it. It keeps
/// its goal, and goes on when the tag is removed.
#[derive(Tag)]
#[mass(toggle)]
pub struct Halted;

/// Where an agent is to walk or stand. By default it stands wherever it first finds itself.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(replicated)]
#[serde(default)]
#[non_exhaustive]
pub struct MoveTarget {
    /// The point to head straight for, which on a route is the next corner; or the spot to keep.
    pub goal: Vec2,
    /// The metres left. Steering sets it to the distance to `goal`, plus `beyond`.
    pub distance: f32,
    /// The metres of the route that come after `goal`. An agent slows down only for the end.
    pub beyond: f32,
    /// The way to face while standing, as a unit vector; zero keeps the heading.
    pub forward: Vec2,
    /// In metres a second; zero stands for the agent's [`PreferredSpeed`].
    pub desired_speed: f32,
    /// Whether to walk or to stand.
    pub action: MoveAction,
}

setters!(MoveTarget { forward: Vec2, desired_speed: f32 });

/// What an agent does about its [`MoveTarget`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MoveAction {
    /// Come to rest. Steering makes this `Stand`, with the place where that will be as the goal.
    #[default]
    Stop,
    /// Keep to the goal: give way to others, and drift back.
    Stand,
    /// Walk to the goal. Steering makes this `Stand` on arrival, if nothing lies beyond.
    Move,
}

impl MoveTarget {
    /// Walks straight to the goal at the agent's preferred speed, and stands there.
    pub fn to(goal: Vec2) -> Self {
        Self::via(goal, 0.0)
    }

    /// Walks to a point of a route that goes on for `beyond` metres.
    pub fn via(goal: Vec2, beyond: f32) -> Self {
        Self { goal, beyond, distance: beyond, action: MoveAction::Move, ..Self::default() }
    }

    /// Stands on that spot.
    pub fn stand(goal: Vec2) -> Self {
        Self { goal, action: MoveAction::Stand, ..Self::default() }
    }

    /// The speed of an agent that prefers that one.
    #[inline(always)]
    pub(crate) fn speed(&self, preferred: f32) -> f32 {
        if self.desired_speed > 0.0 { self.desired_speed } else { preferred }
    }

    /// Whether the agent is still on its way.
    #[inline]
    pub fn is_moving(&self) -> bool {
        self.action == MoveAction::Move
    }
}
