//! Finding the way on a grid: maps, shortest paths, flow fields, and agents that follow them.
//!
//! Make a [`GridMap`], or read one from a Moving AI file, and give the simulation a [`NavGrid`] of it.
//! An agent with the [`NavigationTrait`] is then led to its [`NavGoal`](crate::NavGoal), leg by leg,
//! and [`movement`](crate::movement) does the walking. Its [`NavMethod`] chooses between a path of
//! its own and a flow field that it shares with all who have that goal.
//!
//! ```toml
//! movement = true
//! steering = true
//! navigation = { method = "flow_field", goal = [40, 12] }
//! ```
//!
//! The grid also answers without agents, with a [`GridPath`] or a [`FlowField`]; [`NavGrid`] has an
//! example. [`PathingGrid`] and [`Perceived`] are [generators](crate::points) that know of its walls,
//! and a [`Scenario`] is a file of starts and goals. The manual's page is `docs/navigation.md`.

mod agent;
mod drawing;
mod error;
mod field;
mod flows;
mod generators;
mod grid;
mod map;
mod moving_ai;
mod path;
mod regions;
mod route;
mod sight;
mod trip;

pub use agent::{NavMethod, NavigationTrait};
pub use error::NavError;
pub use field::{Flow, FlowField};
pub use generators::{PathingGrid, Perceived};
pub use grid::NavGrid;
pub use map::{GridMap, Terrain};
pub use moving_ai::{ReadError, Scenario, ScenarioRow};
pub use path::GridPath;

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<NavigationTrait>()
        .generator::<PathingGrid>("pathing_grid")
        .generator::<Perceived>("perceived")
        .painter(mass::DebugLayer::Overlay, drawing::paint_routes)
}
