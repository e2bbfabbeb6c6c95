//! What the methods of navigation share: leading a chunk of agents to their goals, leg by leg.

use glam::{IVec2, Vec2};
use mass::{Commands, Entity, Params};

use super::NavGrid;
use super::regions::RegionSlot;
use crate::{
    GoalReached, GoalUnreachable, MoveAction, MoveTarget, NavGoal, NavStatus, Radius, TickGate,
    Transform,
};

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
