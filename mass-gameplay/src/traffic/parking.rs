//! Parking spaces, and the vehicles that stand in them.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3};
use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::vehicle::VehicleBody;
use crate::setters::setters;
use crate::sparse_grid::SparseGrid;
use crate::zone_graph::Footprint;
use crate::{
    EntityTrait, Error, Generator, Lane, LaneTags, Points, Site, TemplateBuilder, Transform,
    ZoneGraph,
};

/// The gap between two spaces in a row, in metres.
const GAP: f32 = 0.8;

/// The least distance from a space to the end of its lane, in metres.
const END_CLEARANCE: f32 = 5.0;

/// A space is sought up to this many metres from the side of a road, in these steps.
const SEARCH: (f32, f32) = (5.0, 0.5);

/// The side of a cell of the index of spaces, in metres. No vehicle is over half as long.
const CELL: f32 = 16.0;

/// The vehicle is parked.
#[derive(Tag)]
pub struct Parked;

/// The trait `parked`: a vehicle that stands off the lanes, and costs nothing in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ParkedTrait {
    /// The length of its [`VehicleBody`].
    pub length: f32,
    /// The width of its [`VehicleBody`].
    pub width: f32,
}

setters!(ParkedTrait { length: f32, width: f32 });

impl Default for ParkedTrait {
    fn default() -> Self {
        Self { length: VehicleBody::CAR.length, width: VehicleBody::CAR.width }
    }
}

impl EntityTrait for ParkedTrait {
    const NAME: &str = "parked";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        VehicleBody { length: self.length, width: self.width }.add_to(template);
        template.tag::<Parked>();
    }
}

/// Where one vehicle can park.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ParkingSpace {
    /// The type of vehicle that it is for, by any name.
    pub vehicle: String,
    /// Its centre and heading.
    pub place: Transform,
}

impl ParkingSpace {
    /// One at that place, for that type of vehicle.
    pub fn new(vehicle: &str, place: Transform) -> Self {
        Self { vehicle: vehicle.to_owned(), place }
    }
}

/// The list of parking spaces, which the generator [`AtParking`] reads. Give it to the simulation
/// as a subsystem.
///
/// ```
/// use mass::prelude::*;
/// use mass_gameplay::{VehicleBody, LaneDirection, LaneProfile, LaneTags, Parked, ParkingSpaces, ZoneShapes, ZoneSpline, prelude::*};
///
/// fn main() -> Result<(), mass::BoxedError> {
///     let road = LaneProfile::new(14.0).lane(3.2, LaneTags::VEHICLES, LaneDirection::Forward);
///     let line = ZoneSpline::new("main", "road", [Vec3::ZERO, Vec3::X * 200.0]);
///     let graph = ZoneShapes::default().profile("road", road).spline(line).build()?;
///     let spaces = ParkingSpaces::beside(&graph, &[("car", VehicleBody { length: 4.5, width: 1.8 })]);
///     let content = Catalog::new()
///         .config_toml("saloon", "parked = true")
///         .spawner_toml("kerb", "count = 8\nconfigs.saloon = 1\ngenerators = [{ at_parking = 'car' }]")
///         .build()?;
///     let mut sim = Simulation::builder().plugin(content).subsystem(graph).subsystem(spaces).build()?;
///     sim.tick(0.1)?;
///     assert_eq!(sim.world().query::<&Transform>().filtered::<With<Parked>>().iter().count(), 8);
///     Ok(())
/// }
/// ```
#[derive(Subsystem, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[mass(thread_safe_read)]
pub struct ParkingSpaces(pub Vec<ParkingSpace>);

impl ParkingSpaces {
    /// Rows of spaces beside the roads, clear of each other and of every lane but those for
    /// parking. The types take turns; repeat one to have more of it.
    pub fn beside(graph: &ZoneGraph, types: &[(&str, VehicleBody)]) -> Self {
        let usable = |it: &&(&str, VehicleBody)| {
            [it.1.length, it.1.width].iter().all(|it| (0.1..=CELL / 2.0).contains(it))
        };
        let mut types = types.iter().filter(usable).cycle().peekable();
        let mut placer = SpacePlacer { graph, taken: SparseGrid::new(CELL), near: Vec::new() };
        let mut spaces = Vec::new();
        let roads = graph
            .lanes()
            .filter(|it| it.1.is_driven() && !it.1.tags().contains(LaneTags::JUNCTION));
        let ([passing, kerb], towards_kerb) =
            (graph.sides(), if graph.is_left_hand() { 1.0 } else { -1.0 });
        for (_, lane) in roads {
            for (side, neighbour) in [(towards_kerb, kerb(lane)), (-towards_kerb, passing(lane))] {
                let mut along = END_CLEARANCE;
                while let Some(&&(vehicle, body)) = types.peek()
                    && along + body.length < lane.length() - END_CLEARANCE
                    && neighbour.is_none_or(|it| !graph[it].is_driven())
                {
                    if let Some(place) = placer.take(lane, along + body.length / 2.0, side, body) {
                        spaces.push(ParkingSpace { vehicle: vehicle.to_owned(), place });
                        types.next();
                    }
                    along += body.length + GAP;
                }
            }
        }
        Self(spaces)
    }

    /// Those for that type of vehicle.
    pub fn of<'a>(&'a self, vehicle: &'a str) -> impl Iterator<Item = &'a ParkingSpace> {
        self.0.iter().filter(move |space| space.vehicle == vehicle)
    }
}

/// Places spaces one after another, clear of the lanes and of each other.
struct SpacePlacer<'a> {
    graph: &'a ZoneGraph,
    taken: SparseGrid<Footprint>,
    /// The footprints of the lanes near the space that is being placed, each with whether it is a
    /// road.
    near: Vec<(Footprint, bool)>,
}

impl SpacePlacer<'_> {
    fn gather_lanes(&mut self, centre: Vec2, range: f32) {
        self.near.clear();
        let mut lanes: Vec<_> = self.graph.lanes_near(centre - range, centre + range).collect();
        lanes.sort_unstable();
        lanes.dedup();
        let largest = self.graph.largest_vehicle();
        for lane in lanes
            .into_iter()
            .map(|id| &self.graph[id])
            .filter(|it| !it.tags().contains(LaneTags::PARKING))
        {
            // A vehicle's nose swings out at a corner.
            let overhang =
                if lane.is_driven() { largest.length / 2.0 + 0.3 } else { lane.max_offset + 0.3 };
            let ends =
                lane.shape().map(Vec3::truncate).zip(lane.shape().map(Vec3::truncate).skip(1));
            for (a, b) in ends {
                let half = Vec2::new(a.distance(b) / 2.0 + overhang, lane.width() / 2.0 + 0.05);
                let part = Footprint {
                    centre: a.midpoint(b),
                    forward: (b - a).normalize_or(Vec2::X),
                    half,
                };
                self.near
                    .extend((part.distance(centre) < range).then_some((part, lane.is_driven())));
            }
        }
    }

    fn take(&mut self, lane: &Lane, along: f32, side: f32, body: VehicleBody) -> Option<Transform> {
        let (kerb, half) = (lane.at(along), Vec2::new(body.length, body.width) / 2.0);
        let place =
            |off: f32| kerb.moved(Vec3::Y * side * (lane.width() / 2.0 + half.y + 0.2 + off));
        self.gather_lanes(
            place(SEARCH.0 / 2.0).position.truncate(),
            SEARCH.0 / 2.0 + half.length() + 3.0,
        );
        for nth in 0..=(SEARCH.0 / SEARCH.1) as u32 {
            let place = place(nth as f32 * SEARCH.1);
            let own = Footprint {
                centre: place.position.truncate(),
                forward: place.forward,
                half: half + 0.1,
            };
            let mut hit = self.near.iter().filter(|it| it.0.overlaps(&own)).peekable();
            if hit.peek().is_none() {
                let cell = self.taken.cell(own.centre);
                if self.taken.in_cells(cell - 1, cell + 1).any(|it| it.overlaps(&own)) {
                    return None;
                }
                self.taken.insert(cell, own);
                return Some(place);
            }
            // A space may lie beyond a sidewalk, but the ground beyond another road is left to that
            // road.
            if hit.any(|it| it.1) {
                break;
            }
        }
        None
    }
}

/// The generator `at_parking`: the [`ParkingSpaces`] for the type of vehicle with this name.
#[derive(Clone, Debug, Deserialize)]
pub struct AtParking(String);

impl AtParking {
    /// At the spaces for that type of vehicle.
    pub fn of(vehicle: &str) -> Self {
        Self(vehicle.to_owned())
    }
}

impl Generator for AtParking {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let missing = || Error::Vehicle {
            message: "this query looks for parking; give the world `ParkingSpaces`".into(),
        };
        let spaces = site.world()?.subsystem::<ParkingSpaces>().ok_or_else(missing)?;
        if spaces.of(&self.0).next().is_none() && !spaces.0.is_empty() {
            let known: BTreeSet<_> = spaces.0.iter().map(|it| &it.vehicle).collect();
            return Err(Error::unknown("type of parking space", &self.0, known));
        }
        points.extend(spaces.of(&self.0).map(|space| space.place))
    }
}
