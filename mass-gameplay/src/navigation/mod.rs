//! Finding the way on a grid: maps, shortest paths, flow fields, and agents that follow them.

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
