//! The zone graph: lanes, their links and tags, and where they get in each other's way.
//!
//! Every lane has one direction; a sidewalk is two lanes with one shape. Zone shapes and SUMO files
//! both become a `GraphBuilder`, which becomes the graph. The graph never changes afterwards.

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
pub use graph::{ZoneArea, ZoneGraph};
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
