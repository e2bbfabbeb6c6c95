//! The ground as navigation last saw it, what has changed there of late, and the budget for planning.
//!
//! Navigation works on a copy of the host's grid or mesh, which is brought up to date once in a frame. So
//! all agents of a frame see one ground, and a snapshot holds the changes that are yet to be seen.

use std::collections::VecDeque;

use mass::Subsystem;
use serde::{Deserialize, Serialize};

use super::area::Areas;
use super::class::Class;
use super::pages::Node;
use super::revision::Change;
use super::{NavGrid, NavMesh};

/// For how many frames with a change the log is kept. An agent that has slept through more plans again.
const LOGGED_FRAMES: usize = 32;

/// A frame with more changes is logged as one box round them all, since each agent looks at each.
const LOGGED_CHANGES: usize = 64;

/// Bounds the planning of each frame. Give it to the simulation as a subsystem.
///
/// Without it, all that a new goal or a change calls for is planned in that frame. With it, the work is
/// spread over as many frames as it takes. Meanwhile an agent keeps its old way, or stands if it has none.
/// The budget counts work and not time, so a run is the same on any machine.
///
/// - The agents that have waited longest are planned first. Walls still block those that wait.
/// - With `unreachable = "approach"`, agents keep their old nearest point for up to 32 ticks after
///   a change. Finding a new one uses no budget.
/// - If the ground changes faster than the budget can follow, far agents wait for good, and are
///   sent `NoProgress`.
/// - The search for one path is never split. What it overdraws is taken from the next frames.
/// - A snapshot leaves out finished flow fields, and the first tick after a load rebuilds them.
///   Unfinished flow fields are saved and checksummed, so snapshots and checksums are slower until
///   they finish.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::NavBudget;
///
/// let sim = Simulation::builder().subsystem(NavBudget::per_frame(20_000)).build()?;
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Subsystem, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct NavBudget {
    steps: u32,
}

impl NavBudget {
    /// So many steps in each frame, and at least one. A step is about one look at a cell, which
    /// takes roughly a tenth of a microsecond. The search for one path is never split; what it overdraws
    /// is taken from the next frames.
    pub fn per_frame(steps: u32) -> Self {
        Self { steps }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ground {
    Grid(NavGrid),
    Mesh(NavMesh),
}

impl Ground {
    pub fn revision(&self) -> u64 {
        match self {
            Self::Grid(grid) => grid.revision(),
            Self::Mesh(mesh) => mesh.revision(),
        }
    }

    pub fn areas(&self) -> &Areas {
        match self {
            Self::Grid(grid) => grid.areas(),
            Self::Mesh(mesh) => mesh.areas(),
        }
    }

    #[inline]
    pub fn size_of(&self, radius: f32) -> u8 {
        match self {
            Self::Grid(grid) => grid.size_of(radius),
            Self::Mesh(mesh) => mesh.size_of(radius),
        }
    }

    /// Lists the nodes of a class that the changes bear on directly.
    pub fn touched(&self, class: &Class, changes: &[Change], found: &mut Vec<Node>) {
        match self {
            Self::Grid(grid) => {
                grid.view(&class.filter, class.size, class.swims).touched(changes, found)
            }
            Self::Mesh(mesh) => mesh.view(&class.filter, class.size).touched(changes, found),
        }
    }
}

#[derive(Subsystem, Clone, Debug, Default, Serialize, Deserialize)]
#[mass(thread_safe_read, saved, name = "NavPlanner")]
pub(super) struct Planner {
    pub ground: Option<Ground>,
    /// For each recent frame with changes, the revision before them, and those changes.
    log: VecDeque<(u64, Vec<Change>)>,
    /// The steps that this frame may still take; below zero, what it owes. `None` without a budget.
    pub credit: Option<i64>,
    /// Whether any agent was left waiting for a path in the last frame.
    pub paths_wait: bool,
}

impl Planner {
    #[inline]
    pub fn ground(&self) -> Option<&Ground> {
        self.ground.as_ref()
    }

    pub fn begin_frame(&mut self, budget: Option<&NavBudget>) {
        let debt = self.credit.unwrap_or(0).min(0);
        self.credit = budget.map(|it| debt + i64::from(it.steps.max(1)));
    }

    pub fn spend(&mut self, steps: u64) {
        self.credit = self.credit.map(|credit| credit.saturating_sub_unsigned(steps));
    }

    /// Takes another ground altogether.
    pub fn replace(&mut self, ground: Option<Ground>) {
        self.ground = ground;
        self.log.clear();
    }

    pub fn record(&mut self, revision_before: u64, mut changes: Vec<Change>) {
        if changes.len() > LOGGED_CHANGES {
            changes = changes.into_iter().reduce(Change::union).into_iter().collect();
        }
        if self.log.len() >= LOGGED_FRAMES {
            self.log.pop_front();
        }
        self.log.push_back((revision_before, changes));
    }

    /// What has changed since the ground had that revision; `None` if that is not known.
    #[inline]
    pub fn changes_since(&self, revision: u64) -> Option<impl Iterator<Item = &Change>> {
        let is_present = self.ground()?.revision() == revision;
        let first = if is_present {
            self.log.len()
        } else {
            self.log.iter().rposition(|it| it.0 == revision)?
        };
        Some(self.log.range(first..).flat_map(|it| &it.1))
    }
}
