//! Where an agent is sent, and how its trip stands.

use glam::{IVec2, Vec2};
use mass::{Commands, Entity, Fragment, Params, Signal};
use serde::{Deserialize, Serialize};

use super::NavGrid;
use super::regions::RegionSlot;
use crate::{MoveAction, MoveTarget, Radius, TickGate, Transform};

/// Where an agent is to go. Assign a new one to send it somewhere else. With the default it has no
/// goal, and navigation leaves its [`MoveTarget`] alone.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavGoal {
    pub(super) point: Vec2,
    pub(crate) within: f32,
    pub(crate) status: NavStatus,
}

/// How a trip stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NavStatus {
    /// There is no goal.
    #[default]
    Idle,
    /// The agent is on its way.
    Walking,
    /// It has come near enough, and stands.
    Arrived,
    /// No way leads there. It stands, and sets out as soon as one does.
    Unreachable,
}

/// Sent to an agent when its [`NavGoal`] becomes [`NavStatus::Arrived`].
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GoalReached;

/// Sent to an agent when its [`NavGoal`] becomes [`NavStatus::Unreachable`].
#[derive(Signal, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GoalUnreachable;

impl NavGoal {
    pub(super) const WITHIN: f32 = 0.5;

    /// To within half a metre of that point.
    pub fn to(point: Vec2) -> Self {
        Self { point, within: Self::WITHIN, status: NavStatus::Walking }
    }

    /// The trip ends when that many metres of the way are left.
    #[must_use]
    pub fn within(self, metres: f32) -> Self {
        Self { within: metres.max(0.0), ..self }
    }

    /// The goal, if there is one.
    pub fn point(&self) -> Option<Vec2> {
        (self.status != NavStatus::Idle).then_some(self.point)
    }

    /// How the trip stands.
    pub fn status(&self) -> NavStatus {
        self.status
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        matches!(self.status, NavStatus::Walking | NavStatus::Unreachable)
    }
}

/// What a [`NavMethod`](crate::NavMethod) is told of an agent whose goal can be reached.
pub(super) struct Trip {
    pub position: Vec2,
    pub cell: IVec2,
    pub slot: usize,
    pub goal: Vec2,
    pub goal_cell: IVec2,
    pub radius: f32,
}

/// What a method answers: a point to head straight for, and the metres of the way after it.
pub(super) struct Leg {
    pub point: Vec2,
    pub beyond: f32,
}

/// A chunk of agents, as both methods see it.
#[derive(Params)]
pub(super) struct Travellers<'a> {
    entities: &'a [Entity],
    transforms: &'a [Transform],
    radii: &'a [Radius],
    goals: &'a mut [NavGoal],
    targets: &'a mut [MoveTarget],
    gate: Option<&'a TickGate>,
}

impl Travellers<'_> {
    /// Sets each agent's target from the `next` leg of its row, or ends its trip. With no leg yet, it
    /// goes on as it was.
    #[inline(always)]
    pub fn guide(
        self,
        grid: &NavGrid,
        commands: &mut Commands,
        mut next: impl FnMut(usize, &Trip) -> Option<Leg>,
    ) {
        let Self { entities, transforms, radii, goals, targets, gate } = self;
        if gate.is_some_and(|gate| !gate.is_due()) {
            return;
        }
        let regions = grid.region_map();
        let region_of =
            |slot: Option<usize>| slot.map_or(RegionSlot::NONE, |it| regions.place(it)).region;
        // Neighbours in a chunk often share their goal.
        let (mut known, mut goal_cell, mut goal_region) = (Vec2::NAN, IVec2::ZERO, 0);
        for (row, (goal, target)) in goals.iter_mut().zip(targets).enumerate() {
            if !goal.is_open() {
                continue;
            }
            if goal.point != known {
                (known, goal_cell) = (goal.point, grid.cell_at(goal.point));
                goal_region = region_of(grid.slot(goal_cell).ok());
            }
            let position = transforms[row].position.truncate();
            let cell = grid.cell_at(position);
            let slot = grid.slot(cell).ok();
            match (slot, region_of(slot)) {
                // Movement is about to put it into a free cell, from which there may well be a way.
                (Some(_), region) if region == RegionSlot::NONE.region => {}
                (Some(slot), region) if region == goal_region => {
                    let radius = radii[row].0;
                    let trip = Trip { position, cell, slot, goal: known, goal_cell, radius };
                    if next(row, &trip).is_some_and(|leg| goal.take(leg, position, target)) {
                        commands.signal(entities[row], GoalReached);
                    }
                }
                _ if goal.status == NavStatus::Unreachable => {}
                _ => {
                    (goal.status, target.action) = (NavStatus::Unreachable, MoveAction::Stop);
                    commands.signal(entities[row], GoalUnreachable);
                }
            }
        }
    }
}

impl NavGoal {
    /// Sends the agent along a leg, and says whether it has arrived instead.
    #[inline(always)]
    fn take(&mut self, Leg { point, beyond }: Leg, at: Vec2, target: &mut MoveTarget) -> bool {
        let distance = at.distance(point) + beyond;
        // Steering may take an agent for arrived at its very goal before `within` does.
        let stands_there = target.action == MoveAction::Stand
            && target.goal == self.point
            && point == self.point
            && distance <= Self::WITHIN;
        let arrived = distance <= self.within || stands_there;
        self.status = if arrived { NavStatus::Arrived } else { NavStatus::Walking };
        if !arrived {
            *target =
                MoveTarget { goal: point, distance, beyond, action: MoveAction::Move, ..*target };
        } else if !stands_there {
            target.action = MoveAction::Stop;
        }
        arrived
    }
}
