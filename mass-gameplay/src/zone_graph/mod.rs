//! The lanes of a world: their shapes, links and tags, and where they get in each other's way.
//!
//! Build a [`ZoneGraph`] from [`ZoneShapes`], which are splines and junctions, or read it from a SUMO
//! network. Give it to the simulation as a subsystem, for [`lane_following`](crate::lane_following)
//! and [`traffic`](crate::traffic) to move on.
//!
//! - A [`Lane`] has one direction, and links to its neighbours. A [`LanePoint`] is a place on one, and
//!   a [`LaneRoute`] a way over several.
//! - [`LaneTags`] say who may use a lane, and a [`TagFilter`] selects by them. The graph never
//!   changes, so closing a lane at run time goes through the subsystem [`DynamicTags`].
//! - A [`LightProgram`] describes the lights of a junction, which
//!   [`right_of_way`](crate::right_of_way) runs.
//! - [`AlongLanes`] is a [generator](crate::points) of points on lanes.
//!
//! [`ZoneShapes`] and [`ZoneGraph`] each have an example. The manual's pages are
//! `docs/topics/gameplay/zone-graph.md` and `docs/topics/gameplay/sumo.md`.

// Every lane has one direction; a sidewalk is two lanes with one shape. Zone shapes and SUMO files
// both become a `GraphBuilder`, which becomes the graph. The graph never changes afterwards.

mod builder;
mod conflicts;
mod drawing;
mod dynamic;
mod error;
mod generator;
mod graph;
mod lane;
mod light;
mod passages;
mod route;
mod shapes;
mod sumo;
mod tags;

pub use conflicts::VehicleSize;
pub(crate) use conflicts::{Conflict, ConflictArea, Footprint};
pub(crate) use drawing::paint_lane;
pub use dynamic::DynamicTags;
pub use error::ZoneError;
pub use generator::AlongLanes;
pub(crate) use graph::Build;
pub use graph::{ZoneArea, ZoneGraph};
pub(crate) use lane::LanePiece;
pub use lane::{Lane, LaneId, LanePoint};
pub use light::{Light, LightLink, LightPhase, LightProgram};
pub use route::LaneRoute;
pub(crate) use route::OpenLanes;
pub use shapes::{LaneDirection, LaneProfile, LightTiming, ZonePolygon, ZoneShapes, ZoneSpline};
pub use tags::{LaneTags, TagFilter};

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .generator::<AlongLanes>("along_lanes")
        .painter(mass::DebugLayer::Scenery, drawing::paint_lanes)
}
