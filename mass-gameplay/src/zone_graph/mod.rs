//! The zone graph: lanes, their links and tags, and where they get in each other's way.
//!
//! Every lane has one direction; a sidewalk is two lanes with one shape. Zone shapes and SUMO files
//! both become a `Draft`, which becomes the graph. The graph never changes afterwards.

mod cells;
mod conflicts;
mod draft;
mod dynamic;
mod error;
mod generator;
mod graph;
mod lane;
mod passages;
mod route;
mod shapes;
mod signal;
mod sumo;
mod tags;

use cells::Cells;
pub use conflicts::VehicleSize;
pub(crate) use conflicts::{Conflict, Footprint, Zone};
pub use dynamic::DynamicTags;
pub use error::ZoneError;
pub use generator::AlongLanes;
pub use graph::{Area, ZoneGraph};
pub use lane::{Lane, LaneId, LanePoint};
pub use route::LaneRoute;
pub(crate) use route::Open;
pub use shapes::{LaneDirection, LaneProfile, SignalTiming, ZonePolygon, ZoneShapes, ZoneSpline};
pub use signal::{Light, SignalLink, SignalPhase, SignalProgram};
pub use tags::{LaneTags, TagFilter};
