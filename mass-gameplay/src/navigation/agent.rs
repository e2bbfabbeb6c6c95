//! The trait, and the walls that it gives to movement.

use glam::{IVec2, Vec2};
use mass::{BoxedError, Local, Plugin, SimulationBuilder, processor};
use serde::{Deserialize, Serialize};

use super::NavGrid;
use super::flows::{FlowFields, FlowFollower, follow_flows, plan_flows};
use super::route::{NavRoute, follow_paths};
use crate::setters::setters;
use crate::{
    Draw, EntityTrait, MoveTarget, NavGoal, Navigation, Radius, TemplateBuilder, Transform, Walls,
};

/// The trait `navigation`: the agent finds its way over the [`NavGrid`] to its [`NavGoal`], and
/// writes each leg to its [`MoveTarget`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NavigationTrait {
    /// How it finds the way.
    pub method: NavMethod,
    /// Its first goal; none by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Draw<Vec2>>,
    /// The metres from that goal at which it has arrived.
    pub within: f32,
}

setters!(NavigationTrait { method: NavMethod, goal: impl Into<Draw<Vec2>> => Some, within: f32 });

/// How an agent finds its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NavMethod {
    /// A shortest path of its own; for agents with many different goals.
    #[default]
    Path,
    /// One flow field for all whose goals are in one cell; for crowds with few goals.
    FlowField,
    /// A flow field that, over some seconds, bends round jams and oncoming streams.
    CrowdFlow,
}

impl Default for NavigationTrait {
    fn default() -> Self {
        Self { method: NavMethod::default(), goal: None, within: NavGoal::WITHIN }
    }
}

impl EntityTrait for NavigationTrait {
    const NAME: &str = "navigation";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let within = self.within;
        template.check().non_negative("within", within);
        template.ensure::<Transform>().ensure::<Radius>().ensure::<MoveTarget>().plugin(GridWalls);
        match &self.goal {
            Some(goal) => template.draw(goal, move |point| NavGoal::to(point).within(within)),
            None => template.ensure::<NavGoal>(),
        };
        match self.method {
            NavMethod::Path => template.ensure::<NavRoute>().processor::<follow_paths>(),
            flow => template
                .add(FlowFollower { avoid_jams: flow == NavMethod::CrowdFlow })
                .plugin(Flows),
        };
    }
}

struct Flows;

impl Plugin for Flows {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.subsystem(FlowFields::default()).require::<plan_flows>().require::<follow_flows>()
    }
}

struct GridWalls;

impl Plugin for GridWalls {
    fn build(self, builder: SimulationBuilder) -> SimulationBuilder {
        builder.require::<supply_walls>().prepare(|world| {
            if world.subsystem::<Walls>().is_none() {
                world.insert_subsystem(Walls::default());
            }
        })
    }
}

/// Makes the cells of the [`Walls`] those of the grid. Their loose edges stay. It alone reports a
/// missing grid, so that the user reads of it once.
#[processor(manual, group = Navigation)]
fn supply_walls(
    grid: Option<&NavGrid>,
    walls: &mut Walls,
    mut supplied: Local<u64>,
) -> Result<(), BoxedError> {
    let grid = grid.ok_or(
        "the trait `navigation` needs a map; give a `NavGrid` to the builder's `subsystem`",
    )?;
    let has_cells = walls.is_blocked(0, 0).is_some();
    if std::mem::replace(&mut *supplied, grid.revision()) == grid.revision() && has_cells {
        return Ok(());
    }
    let (corner, size) = (grid.corner_of(IVec2::ZERO), grid.size().as_uvec2());
    let blocked = |x, y| !grid.is_walkable(IVec2::new(x as i32, y as i32));
    let mut new = Walls::grid(corner, grid.cell_size(), size.x, size.y, blocked);
    walls.edges().iter().for_each(|&edge| _ = new.add_edge(edge));
    *walls = new;
    Ok(())
}
