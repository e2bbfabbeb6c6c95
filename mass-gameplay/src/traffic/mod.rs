//! Vehicles: following by the Intelligent Driver Model, changing lanes, and crossing junctions.
//!
//! Vehicles move on the roads of the [`ZoneGraph`](crate::ZoneGraph), in the group [`Driving`], and
//! obey its [lights](crate::right_of_way). Each trait has a [generator](crate::points) for its spawner:
//!
//! | trait | generator | the entity |
//! |---|---|---|
//! | [`VehicleTrait`] | [`AlongLanes`](crate::AlongLanes) | is a [`Vehicle`] with a [`VehicleBody`] and a [`Driver`] |
//! | [`TrailerTrait`] | [`AtHitches`] | is a [`Trailer`], and follows a vehicle that can tow it |
//! | [`ParkedTrait`] | [`AtParking`] | stands in one of the [`ParkingSpaces`] |
//!
//! ```toml
//! vehicle = { length = 4.5, width = 1.8, desired_speed = { between = [12, 15] } }
//! ```
//!
//! A vehicle chooses its own destinations, unless [`Vehicle::drive_to`] gives it one. The example
//! `city` is a whole program. The manual's page is `docs/topics/gameplay/traffic.md`.

// The model only proposes a speed. What keeps vehicles apart is a hard limit on each move: never
// into the vehicle ahead, never past a red light, and never past the stop line, which is the
// start of the first conflict area that the vehicle has not claimed. That holds for any length of
// step, so vehicles of different levels of detail can share a road.
//
// All vehicles take a step at once, each seeing the others as they were before it. That is safe,
// since nobody moves backwards and no claim is granted meanwhile. The few that want a claim or a
// place on another lane then check again and take it, one after another in the order of their
// chunks. So the number of threads does not show in the result.

mod blocks;
mod car;
mod changing;
mod context;
mod drawing;
mod drive;
mod edits;
mod entering;
mod fleet;
mod following;
mod frame;
mod junction;
mod merging;
mod orders;
mod parking;
mod prefetch;
mod queues;
mod routing;
mod step;
mod trailer;
mod turns;
mod vehicle;
mod waiting;

pub use fleet::Driving;
pub use parking::{AtParking, Parked, ParkedTrait, ParkingSpace, ParkingSpaces};
pub use trailer::{AtHitches, Trailer, TrailerTrait};
pub use vehicle::{Driver, Vehicle, VehicleBody, VehicleTrait};

use crate::Catalog;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<VehicleTrait>()
        .entity_trait::<TrailerTrait>()
        .entity_trait::<ParkedTrait>()
        .generator::<AtHitches>("at_hitches")
        .generator::<AtParking>("at_parking")
        .painter(mass::DebugLayer::Overlay, drawing::paint_bodies)
        .painter(mass::DebugLayer::Overlay, drawing::paint_routes)
        .painter(mass::DebugLayer::Overlay, drawing::paint_waits)
}
