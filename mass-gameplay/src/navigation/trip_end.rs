//! Where a trip really ends: the goal's place on a mesh, or the nearest point that can be reached.
//!
//! On a grid an agent that never approaches needs none of this, and so has no [`TripEnd`].

use glam::Vec3;
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::agent::NavSettings;
use super::footing::{Footing, MeshViews, find_footing};
use super::mesh::MeshView;
use super::pages::{NO_NODE, Node};
use super::planner::{Ground, Planner};
use super::regions::Tiled;
use super::{LinkCrossing, NavGrid};
use crate::{NavGoal, Navigation, Radius, TickGate, Transform};

#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TripEnd {
    /// The ground and the class for which it was found, and the goal.
    stamp: u64,
    goal: Vec3,
    pub point: Vec3,
    /// `NO_NODE` if there is nowhere to go.
    pub node: Node,
    pub swims: bool,
    /// Whether the agent's way on a mesh has yet to be held against it.
    pub is_new: bool,
    /// The ticks until the nearest point is looked for again, if an old one has been kept; otherwise 0.
    review_in: u8,
}

/// Under a budget, a change has the nearest points looked for again over this many ticks.
const REVIEW_TICKS: u32 = 32;

/// A place on the ground.
type Spot = Option<(Node, Vec3)>;

impl Default for TripEnd {
    fn default() -> Self {
        Self {
            stamp: 0,
            goal: Vec3::MAX,
            point: Vec3::ZERO,
            node: NO_NODE,
            swims: false,
            is_new: true,
            review_in: 0,
        }
    }
}

/// The goal in a form that equals itself and can be saved, even if it is not a number.
#[inline(always)]
fn key(goal: &NavGoal) -> Vec3 {
    if goal.key().is_finite() { goal.key() } else { Vec3::MIN }
}

impl TripEnd {
    #[inline(always)]
    pub fn is_of(&self, goal: &NavGoal) -> bool {
        self.goal == key(goal)
    }

    /// Has it looked for again, and says whether that may help.
    pub fn reconsider(&mut self) -> bool {
        self.stamp = 0;
        self.node != NO_NODE
    }

    fn set(&mut self, stamp: u64, goal: &NavGoal, swims: bool, (found, review_in): (Spot, u8)) {
        let (node, point) = found.unwrap_or((NO_NODE, Vec3::ZERO));
        *self = Self { stamp, goal: key(goal), point, node, swims, is_new: true, review_in };
    }

    /// Lets a tick pass, and says whether it has to be looked for.
    #[inline(always)]
    fn is_due(&mut self, stamp: u64, goal: &NavGoal) -> bool {
        if self.review_in > 0 {
            self.review_in -= 1;
            self.stamp = if self.review_in == 0 { 0 } else { self.stamp };
        }
        self.stamp != stamp || !self.is_of(goal)
    }

    /// The end for a goal that cannot be reached: the `old` one for `delay` more ticks if that still serves,
    /// since a search is expensive and a whole army would make one in the same frame.
    fn approach(
        &self,
        goal: &NavGoal,
        delay: u8,
        old: impl FnOnce() -> Spot,
        nearest: impl FnOnce() -> Spot,
    ) -> (Spot, u8) {
        let may_keep = delay > 0 && self.stamp != 0 && self.node != NO_NODE && self.is_of(goal);
        match may_keep.then(old).flatten() {
            None => (nearest(), 0),
            old => (old, if self.review_in > 0 { self.review_in } else { delay }),
        }
    }

    #[inline(never)]
    fn find_on_grid(
        &mut self,
        grid: &NavGrid,
        settings: &NavSettings,
        goal: &NavGoal,
        (at, radius): (Vec3, f32),
        (stamp, delay): (u64, u8),
    ) {
        let view = grid.view_from(&settings.filter, radius, at.truncate());
        let (size, swims) = (view.class().size, view.class().swims);
        let own = grid
            .target(&settings.filter, size, goal.point)
            .filter(|it| it.view.class().swims == swims);
        let own = own.map(|it| (view.node(it.cell), it.point.extend(0.0)));
        // An agent in a cell that has just been blocked is about to be moved, so it looks again.
        let Some(start) = view.start_cell(at.truncate()).map(|cell| view.node(cell)) else {
            return self.set(0, goal, swims, (None, 0));
        };
        let nearest = || {
            let (node, _) = view.approach(start, goal.point.extend(0.0))?;
            Some((node, view.spot(view.cell_of(node), goal.point, radius).extend(0.0)))
        };
        let is_direct = !settings.approaches || own.is_some_and(|it| view.reaches(start, it.0));
        let old = || {
            (self.swims == swims && view.reaches(start, self.node))
                .then_some((self.node, self.point))
        };
        self.set(
            stamp,
            goal,
            swims,
            if is_direct { (own, 0) } else { self.approach(goal, delay, old, nearest) },
        );
    }

    #[inline(never)]
    fn find_on_mesh(
        &mut self,
        view: MeshView<'_>,
        settings: &NavSettings,
        goal: &NavGoal,
        footing: &Footing,
        delay: u8,
    ) {
        let way_out = || view.way_out(footing.node, footing.place).map_or(NO_NODE, |it| it.0);
        let start = if view.weight(footing.node).is_finite() { footing.node } else { way_out() };
        // Once a floor has been chosen, the agent keeps to it while it climbs.
        let height =
            if self.is_of(goal) && self.node != NO_NODE { self.point.z } else { footing.place.z };
        let own = match goal.height() {
            Some(height) => view.beside(goal.point.extend(height)),
            None => view.on_any_floor(goal.point, height, start),
        };
        let is_direct = !settings.approaches || own.is_some_and(|it| view.reaches(start, it.0));
        let nearest = || view.approach(start, goal.point.extend(goal.height().unwrap_or(f32::NAN)));
        let old = || {
            view.beside(self.point)
                .filter(|it| it.1.distance(self.point) < 0.01 && view.reaches(start, it.0))
        };
        self.set(
            view.stamp(),
            goal,
            false,
            if is_direct { (own, 0) } else { self.approach(goal, delay, old, nearest) },
        );
    }
}

#[derive(Params)]
pub(super) struct Seekers<'a> {
    entities: &'a [Entity],
    ends: &'a mut [TripEnd],
    goals: &'a [NavGoal],
    transforms: &'a [Transform],
    radii: &'a [Radius],
    footings: Option<&'a [Footing]>,
    settings: Option<&'a NavSettings>,
    gate: Option<&'a TickGate>,
}

#[processor(manual, parallel, group = Navigation, after = find_footing)]
pub(super) fn find_trip_ends(all: Seekers, planner: &Planner, _: Without<LinkCrossing>) {
    if all.gate.is_none_or(TickGate::is_due) {
        find_all(all, planner);
    }
}

#[inline(never)]
fn find_all(all: Seekers<'_>, planner: &Planner) {
    let settings = NavSettings::or_default(all.settings);
    let open = all.ends.iter_mut().zip(all.goals).enumerate().filter(|it| it.1.1.is_open());
    let delay = |row: usize| {
        planner.credit.map_or(0, |_| (1 + all.entities[row].to_bits() as u32 % REVIEW_TICKS) as u8)
    };
    match (planner.ground(), all.footings) {
        (Some(Ground::Grid(grid)), _) => {
            for (row, (end, goal)) in open {
                let (at, radius) = (all.transforms[row].position, all.radii[row].0);
                let stamp = grid.revision() ^ settings.filter.hash() ^ u64::from(radius.to_bits());
                if end.is_due(stamp, goal) {
                    end.find_on_grid(grid, settings, goal, (at, radius), (stamp, delay(row)));
                }
            }
        }
        (Some(Ground::Mesh(mesh)), Some(footings)) => {
            let mut views = MeshViews::new(mesh, all.settings);
            for (row, (end, goal)) in open {
                let (view, stamp) = views.of(all.radii[row].0);
                if end.is_due(stamp, goal) {
                    end.find_on_mesh(view, settings, goal, &footings[row], delay(row));
                }
            }
        }
        _ => {}
    }
}
