//! Finding the way on a grid: maps, shortest paths, flow fields, and agents that follow them.

mod agent;
mod drawing;
mod error;
mod field;
mod flows;
mod generators;
mod goal;
mod grid;
mod map;
mod moving_ai;
mod path;
mod regions;
mod route;
mod sight;

pub use agent::{NavMethod, NavigationTrait};
pub(crate) use drawing::paint_routes;
pub use error::NavError;
pub use field::{Flow, FlowField};
pub use generators::{PathingGrid, Perceived};
pub use goal::{GoalReached, GoalUnreachable, NavGoal, NavStatus};
pub use grid::NavGrid;
pub use map::{GridMap, Terrain};
pub use moving_ai::{ReadError, Scenario, ScenarioRow};
pub use path::GridPath;
