//! Trailers, which follow the path of their tractor.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::fleet::{Driving, Fleet, TrafficPlugin};
use super::frame::drive_vehicles;
use super::vehicle::VehicleBody;
use crate::right_of_way::RightOfWayPlugin;
use crate::setters::setters;
use crate::{
    EntityTrait, Error, Generator, LanePoint, Points, Site, TemplateBuilder, Transform, Velocity,
    ZoneGraph,
};

/// The trait `trailer`: the entity is hitched to the nearest [`Vehicle`](crate::Vehicle) that
/// [`tows`](crate::VehicleTrait::tows) at least its length and has no trailer. It is destroyed with
/// that vehicle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TrailerTrait {
    /// The length of its [`VehicleBody`]. What the tractor tows besides is the drawbar.
    pub length: f32,
    /// The width of its [`VehicleBody`].
    pub width: f32,
}

setters!(TrailerTrait { length: f32, width: f32 });

impl Default for TrailerTrait {
    fn default() -> Self {
        Self { length: 4.8, width: 2.0 }
    }
}

impl EntityTrait for TrailerTrait {
    const NAME: &str = "trailer";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        VehicleBody { length: self.length, width: self.width }.add_to(template);
        template
            .ensure::<Trailer>()
            .ensure::<Velocity>()
            .plugin(RightOfWayPlugin)
            .plugin(TrafficPlugin);
        template.processor::<hitch>().processor::<unhitch>().processor::<tow_trailers>();
    }
}

/// What a trailer hangs on, and where it is.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trailer {
    tractor: Option<(Entity, u32)>,
    place: Option<LanePoint>,
}

impl Trailer {
    /// `None` if there was none to hitch it to.
    pub fn tractor(&self) -> Option<Entity> {
        self.tractor.map(|it| it.0)
    }

    /// Where its centre is; `None` while its tractor is off the network.
    pub fn place(&self) -> Option<LanePoint> {
        self.place
    }
}

impl Fleet {
    /// The slot of each vehicle without a trailer that tows that many metres, with its place. A
    /// vehicle that is off the network is given a place of its own far below the ground.
    fn hitches(&self, graph: &ZoneGraph, length: f32) -> impl Iterator<Item = (u32, Transform)> {
        (0..).zip(&self.cars).zip(self.queues.nodes.iter().step_by(2)).filter_map(
            move |((slot, car), node)| {
                let free = self.is_on(graph)
                    && car.entity.is_some()
                    && !car.has_trailer
                    && node.tail - node.nose > length - 1e-3;
                let away = || Transform::at(glam::Vec3::new(slot as f32, 0.0, -1000.0));
                free.then(|| (slot, car.pose(graph, node.nose).map_or_else(away, |it| it.1)))
            },
        )
    }

    /// Moves a trailer to its place behind its tractor, and returns whether the tractor still
    /// exists.
    #[inline(never)]
    fn tow(
        &self,
        graph: &ZoneGraph,
        body: &VehicleBody,
        it: &mut Trailer,
        at: &mut Transform,
        velocity: &mut Velocity,
    ) -> bool {
        let Some((tractor, slot)) = it.tractor else { return true };
        let car = self.cars.get(slot as usize).filter(|car| car.entity == Some(tractor));
        let Some((car, node)) = car.zip(self.queues.get(2 * slot)) else { return false };
        let pose = car.pose(graph, node.tail - body.length / 2.0);
        (it.place, *at) = (pose.map(|it| it.0), pose.map_or(*at, |it| it.1));
        velocity.0 = at.forward * pose.map_or(0.0, |_| node.speed);
        true
    }
}

/// The generator `at_hitches`: a point at the rear of each vehicle that tows and has no trailer.
/// Spawners act in the order of their names, so the tractors' must come first.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct AtHitches;

impl Generator for AtHitches {
    fn generate(&self, site: &mut Site<'_>, points: &mut Points) -> Result<(), Error> {
        let world = site.world()?;
        let graph = world.subsystem::<ZoneGraph>().ok_or(Error::NoZoneGraph)?;
        let fleet = world.subsystem::<Fleet>().into_iter();
        points.extend(fleet.flat_map(|fleet| fleet.hitches(graph, 0.01)).map(|it| it.1))
    }
}

#[observer(manual, add = Trailer)]
fn hitch(
    trailers: &mut [Trailer],
    transforms: &mut [Transform],
    velocities: &mut [Velocity],
    body: &VehicleBody,
    graph: &ZoneGraph,
    fleet: &mut Fleet,
) -> Result<(), Error> {
    // A copy is not hitched to what the original is.
    trailers.fill(Trailer::default());
    let (largest, VehicleBody { length, width }) = (graph.largest_vehicle(), *body);
    if length > largest.length || width > largest.width {
        let message =
            format!("a trailer of {length} by {width} m is larger than the graph's {largest:?}");
        return Err(Error::Vehicle { message });
    }
    let mut free: Vec<_> = fleet.hitches(graph, length).collect();
    for ((it, at), velocity) in trailers.iter_mut().zip(transforms).zip(velocities) {
        let nearest = (0..free.len())
            .min_by_key(|&nth| free[nth].1.position.distance_squared(at.position).to_bits());
        let Some((slot, _)) = nearest.map(|nth| free.swap_remove(nth)) else {
            let message =
                format!("no vehicle without a trailer `tows` {length} m; spawn the tractors first");
            return Err(Error::Vehicle { message });
        };
        let car = &mut fleet.cars[slot as usize];
        (car.has_trailer, it.tractor) = (true, car.entity.map(|entity| (entity, slot)));
        fleet.tow(graph, body, it, at, velocity);
    }
    Ok(())
}

#[observer(manual, remove = Trailer)]
fn unhitch(it: &Trailer, fleet: &mut Fleet) {
    if let Some((tractor, slot)) = it.tractor
        && let Some(car) =
            fleet.cars.get_mut(slot as usize).filter(|car| car.entity == Some(tractor))
    {
        car.has_trailer = false;
    }
}

#[derive(Params)]
struct Towed<'a> {
    entity: Entity,
    trailer: &'a mut Trailer,
    transform: &'a mut Transform,
    velocity: &'a mut Velocity,
    body: &'a VehicleBody,
}

#[processor(manual, parallel, group = Driving, after = drive_vehicles)]
fn tow_trailers(it: Towed, graph: &ZoneGraph, fleet: &Fleet, commands: &mut Commands) {
    // If the fleet is on another graph, `drive_vehicles` reports the error.
    if fleet.is_on(graph) && !fleet.tow(graph, it.body, it.trailer, it.transform, it.velocity) {
        commands.despawn(it.entity);
    }
}
