//! The trait, and the walls that it gives to movement.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glam::{IVec2, Vec2};
use mass::{Local, Plugin, SharedFragment, SimulationBuilder, processor};
use serde::{Deserialize, Serialize};

use super::area::{COSTS, Filter};
use super::crossing::cross_links;
use super::flows::{FlowFields, FlowFollower, follow_flows, plan_flows};
use super::footing::{enlist_on_mesh, find_footing, follow_heights, keep_on_mesh};
use super::formation::{Formation, FormationShape, keep_formation, review_formations};
use super::grid::NavRoute;
use super::planner::{Ground, Planner};
use super::route::{PathRequests, follow_paths, plan_paths};
use super::trip_end::{TripEnd, find_trip_ends};
use super::watch::{check_areas, watch_ground};
use crate::movement::WallCell;
use crate::setters::{names, setters};
use crate::source::normalized;
use crate::{
    Draw, EntityTrait, MoveTarget, NavGoal, Navigation, Radius, TemplateBuilder, Transform, Walls,
};

const PATIENCE: f32 = 5.0;

/// The trait `navigation`: the agent finds its way over the [`NavGrid`](crate::NavGrid) or the
/// [`NavMesh`](crate::NavMesh) to its [`NavGoal`], and writes each leg to its [`MoveTarget`].
///
/// On a grid, an agent needs a square of free cells as wide as itself, rounded up to whole cells.
/// On a mesh, its radius is rounded up to the baked radius plus a multiple of 0.1 m. Agents with
/// the same rounded size, `costs` and `forbid` share their planning data.
///
/// An agent in a forbidden area walks straight to the nearest allowed ground in sight. If it sees
/// none, its goal is unreachable. A crowd can push an agent into such an area on a grid, but not on
/// a mesh.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NavigationTrait {
    /// How it finds the way.
    pub method: NavMethod,
    /// Its first goal; none by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Draw<Vec2>>,
    /// The z of that goal, which names its floor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal_height: Option<f32>,
    /// The metres from that goal at which it has arrived.
    pub within: f32,
    /// How the agents with one goal share it. Without this, each goes to the very point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrival: Option<FormationShape>,
    /// What it does about a goal that it cannot reach.
    pub unreachable: WhenUnreachable,
    /// Factors on the cost of the [areas](crate::NavArea) with these names or tags.
    pub costs: BTreeMap<String, f32>,
    /// The names or tags of the areas that it keeps out of.
    pub forbid: Vec<String>,
    /// The seconds without getting nearer after which it is sent [`NoProgress`](crate::NoProgress).
    pub patience: f32,
}

setters!(NavigationTrait {
    method: NavMethod,
    goal: impl Into<Draw<Vec2>> => Some,
    goal_height: f32,
    within: f32,
    arrival: FormationShape,
    unreachable: WhenUnreachable,
    forbid: &[&str] => names,
    patience: f32,
});

impl NavigationTrait {
    /// Adds to [`costs`](#structfield.costs).
    #[must_use]
    pub fn cost(mut self, name_or_tag: &str, factor: f32) -> Self {
        self.costs.insert(name_or_tag.to_owned(), factor);
        self
    }
}

/// How an agent finds its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NavMethod {
    /// A shortest path of its own; for agents with many different goals.
    #[default]
    Path,
    /// One flow field for all whose goals are in one cell or polygon; for crowds with few goals.
    FlowField,
    /// A flow field that, over some seconds, bends round jams and oncoming streams.
    CrowdFlow,
}

/// What an agent does about a goal that it cannot reach.
///
/// With `Approach`, an agent heads for the real goal if a way opens while it walks. Once it has
/// arrived it stays, so give it the goal again to have it try again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WhenUnreachable {
    /// It stands, as [`Unreachable`](crate::NavStatus::Unreachable), until a way opens.
    #[default]
    Wait,
    /// It walks to the reachable point that is nearest to the goal, and has then arrived.
    Approach,
}

impl Default for NavigationTrait {
    fn default() -> Self {
        let (method, unreachable, costs, forbid) = Default::default();
        Self {
            method,
            goal: None,
            goal_height: None,
            within: NavGoal::WITHIN,
            arrival: None,
            unreachable,
            costs,
            forbid,
            patience: PATIENCE,
        }
    }
}

/// What the agents of one config have in common. Those with the defaults have none.
#[derive(SharedFragment, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key)]
pub(super) struct NavSettings {
    pub filter: Filter,
    pub approaches: bool,
    pub patience: f32,
}

impl NavSettings {
    #[inline]
    pub fn or_default(settings: Option<&Self>) -> &Self {
        static DEFAULT: LazyLock<NavSettings> = LazyLock::new(|| NavSettings {
            filter: Filter::default(),
            approaches: false,
            patience: PATIENCE,
        });
        settings.unwrap_or_else(|| &DEFAULT)
    }
}

impl EntityTrait for NavigationTrait {
    const NAME: &str = "navigation";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let Self { within, goal_height, patience, .. } = *self;
        let checks = template.check().non_negative("within", within).positive("patience", patience);
        checks.finite("goal_height", goal_height.unwrap_or(0.0));
        checks.that(goal_height.is_none() || self.goal.is_some(), "goal_height", "needs a `goal`");
        for (name, factor) in &self.costs {
            let rule = format_args!(
                "must be from 0.01 to 1000, not {factor}; use `forbid` to keep out of an area"
            );
            checks.within("costs", |checks| _ = checks.that(COSTS.contains(factor), name, rule));
        }

        template.ensure::<Transform>().ensure::<Radius>().ensure::<MoveTarget>().plugin(Planning);
        template.expect::<crate::SteeringTrait>("it is given a way but does not walk it");
        let goal_at = move |point: Vec2| {
            goal_height.map_or(NavGoal::to(point), |z| NavGoal::at(point.extend(z)))
        };
        match &self.goal {
            Some(goal) => template.draw(goal, move |point| goal_at(point).within(within)),
            None => template.ensure::<NavGoal>(),
        };
        if let Some(shape) = self.arrival {
            template.add(Formation::new(shape));
        }
        match self.method {
            NavMethod::Path => template.ensure::<NavRoute>().plugin(Paths),
            flow => template
                .add(FlowFollower { avoid_jams: flow == NavMethod::CrowdFlow })
                .plugin(Flows),
        };

        let factors = self
            .costs
            .iter()
            .map(|(name, &factor)| (name, factor))
            .chain(self.forbid.iter().map(|it| (it, 0.0)));
        let filter =
            factors.map(|(name, factor)| (normalized(name), factor)).collect::<Vec<_>>().into();
        let settings = NavSettings {
            filter,
            approaches: self.unreachable == WhenUnreachable::Approach,
            patience,
        };
        if settings.approaches {
            template.ensure::<TripEnd>();
        }
        if settings != *NavSettings::or_default(None) {
            template.add(settings);
        }
    }
}

struct Paths;

impl Plugin for Paths {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.subsystem(PathRequests::default()).require::<follow_paths>().require::<plan_paths>()
    }
}

struct Flows;

impl Plugin for Flows {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.subsystem(FlowFields::default()).require::<plan_flows>().require::<follow_flows>()
    }
}

struct Planning;

impl Plugin for Planning {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        let builder = builder
            .subsystem(Planner::default())
            .require::<watch_ground>()
            .require::<supply_walls>()
            .require::<check_areas>();
        let builder = builder
            .require::<enlist_on_mesh>()
            .require::<find_footing>()
            .require::<find_trip_ends>()
            .require::<review_formations>()
            .require::<keep_formation>();
        builder
            .require::<keep_on_mesh>()
            .require::<follow_heights>()
            .require::<cross_links>()
            .prepare(|world| {
                if world.subsystem::<Walls>().is_none() {
                    world.insert_subsystem(Walls::default());
                }
            })
    }
}

/// Makes the cells of the [`Walls`] those of the grid, and takes them away when a mesh replaces that.
/// Their loose edges stay.
#[processor(manual, group = Navigation, after = watch_ground)]
pub(super) fn supply_walls(planner: &Planner, walls: &mut Walls, mut supplied: Local<u64>) {
    let Some(Ground::Grid(grid)) = planner.ground() else {
        if planner.ground().is_some() && std::mem::take(&mut *supplied) != 0 {
            walls.replace_cells(Walls::default());
        }
        return;
    };
    let with_state = |cell: IVec2| (cell, grid.wall_cell(cell));
    let changes = planner.changes_since(std::mem::replace(&mut *supplied, grid.revision()));
    if let Some(changes) = changes.filter(|_| walls.is_blocked(0, 0).is_some()) {
        return walls.set_cells(changes.flat_map(|it| grid.cells_in(it)).map(with_state));
    }
    let (corner, size) = (grid.corner_of(IVec2::ZERO), grid.size().as_uvec2());
    let blocked = |x, y| !grid.is_walkable(IVec2::new(x as i32, y as i32));
    let mut new = Walls::grid(corner, grid.cell_size(), size.x, size.y, blocked);
    new.set_cells(grid.cells().map(with_state).filter(|it| it.1 == WallCell::Water));
    walls.replace_cells(new);
}
