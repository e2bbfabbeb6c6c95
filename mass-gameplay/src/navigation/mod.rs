//! Finding the way on a grid or a mesh: paths, flow fields, and agents that follow them.
//!
//! Give the simulation a [`NavGrid`] of a [`GridMap`], or for a level with floors a [`NavMesh`]. An
//! agent with the [`NavigationTrait`] is then led to its [`NavGoal`](crate::NavGoal), leg by leg,
//! and [`movement`](crate::movement) does the walking. Its [`NavMethod`] chooses between a path of
//! its own and a flow field that it shares with all who have that goal.
//!
//! ```toml
//! movement = true
//! steering = true
//! navigation = { method = "flow_field", goal = [40, 12] }
//! ```
//!
//! Routes respect an agent's radius, weigh each [`NavArea`], and take [`NavLink`]s. The ground can
//! change while the game runs, and a [`NavBudget`] spreads the planning over frames.
//!
//! The agents with one goal can gather round it, or march there in a [`Formation`].
//!
//! Both grounds also answer without agents. [`PathingGrid`] and [`Perceived`] are
//! [generators](crate::points) that know of their walls, and a [`Scenario`] is a file of starts and
//! goals. The manual's pages are `docs/topics/gameplay/navigation.md` and
//! `docs/topics/gameplay/navigation-mesh.md`.

mod agent;
mod area;
mod class;
mod crossing;
mod drawing;
mod error;
mod field;
mod flows;
mod footing;
mod formation;
mod generators;
mod grid;
mod link;
mod mesh;
mod moving_ai;
mod on_mesh;
mod pages;
mod planner;
mod regions;
mod revision;
mod route;
mod shared_field;
mod text;
mod trip;
mod trip_end;
mod watch;

pub use agent::{NavMethod, NavigationTrait, WhenUnreachable};
pub use area::{AreaId, NavArea};
pub use crossing::{LinkCrossing, LinkEntered, LinkLeft};
pub use error::NavError;
pub use formation::{Formation, FormationShape};
pub use generators::{PathingGrid, Perceived};
pub use grid::{Flow, FlowField, GridMap, GridPath, NavGrid, Terrain};
pub use link::{LinkId, NavLink};
#[cfg(feature = "bake")]
pub use mesh::{BakeSettings, LevelGeometry};
pub use mesh::{MeshPath, MeshRay, NavMesh, NavVolume, VolumeId};
pub use moving_ai::{Scenario, ScenarioRow};
pub use planner::NavBudget;
pub use text::ReadError;

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<NavigationTrait>()
        .generator::<PathingGrid>("pathing_grid")
        .generator::<Perceived>("perceived")
        .painter(mass::DebugLayer::Scenery, drawing::paint_ground)
        .painter(mass::DebugLayer::Overlay, drawing::paint_routes)
}
