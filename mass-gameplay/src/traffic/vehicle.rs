//! The trait `vehicle`, and what it shows of each one.

use mass::prelude::*;
use serde::{Deserialize, Serialize};

use super::fleet::TrafficPlugin;
use crate::right_of_way::RightOfWayPlugin;
use crate::setters::setters;
use crate::{
    Draw, EntityTrait, LaneId, LanePoint, LaneTags, TagFilter, TemplateBuilder, Transform,
    Velocity, Warnings, ZoneGraph,
};

/// The footprint of a vehicle, a trailer or a parked vehicle: a rectangle that is centred on its
/// [`Transform`].
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key, name = "VehicleBody")]
pub struct VehicleBody {
    /// The length, in metres.
    pub length: f32,
    /// The width, in metres.
    pub width: f32,
}

impl VehicleBody {
    pub(super) const CAR: Self = Self { length: 4.5, width: 1.8 };

    pub(super) fn add_to(self, template: &mut TemplateBuilder<'_>) {
        template.check().positive("length", self.length).positive("width", self.width);
        template.ensure::<Transform>().add(self);
    }
}

/// The trait `vehicle`: the entity drives on the lanes of the [`ZoneGraph`](crate::ZoneGraph).
///
/// # Changing lanes
///
/// A vehicle changes lanes where its route needs that, to overtake, and for a much shorter queue. A
/// change takes 2 s, during which it is on both lanes. If it finds no gap, it takes another route.
/// If its lane ends, it waits at the last place from which it can still reach one that leads on,
/// and the others let it in.
///
/// # Junctions
///
/// A vehicle claims its whole way across a junction before it enters.
///
/// If it is held up, it gives the claim back when it cannot make the light. After giving way for 15
/// s, a vehicle has priority over all that have waited less. After 100 s, its way is cleared for
/// its next green light. So nobody waits for ever, and four vehicles at a crossroads cannot
/// deadlock. Junctions with less than 8.5 m of clear lane between them are claimed as one.
///
/// An entry with nowhere to wait, such as a single track for both directions, is used only if the
/// network has no other. A vehicle enters there once it has claimed its way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct VehicleTrait {
    /// The length of its [`VehicleBody`].
    pub length: f32,
    /// The width of its [`VehicleBody`].
    pub width: f32,
    /// The metres that it keeps clear behind it for a drawbar and a [`Trailer`](crate::Trailer).
    pub tows: f32,
    /// The lanes that it may use.
    pub lanes: TagFilter,
    /// What each vehicle's [`Driver::desired_speed`] is drawn from.
    pub desired_speed: Draw<f32>,
    /// What each vehicle's [`Driver::speed_factor`] is drawn from.
    pub speed_factor: Draw<f32>,
    /// The gap that it keeps to the vehicle ahead, in seconds.
    pub time_gap: f32,
    /// The gap that it leaves in a queue, from bumper to bumper, in metres.
    pub standstill_gap: f32,
    /// Its greatest acceleration, in metres a second squared.
    pub acceleration: f32,
    /// The deceleration that is comfortable, in metres a second squared.
    pub braking: f32,
    /// How late the acceleration fades as the speed nears the desired one.
    pub exponent: f32,
}

setters!(VehicleTrait {
    length: f32,
    width: f32,
    tows: f32,
    lanes: TagFilter,
    desired_speed: impl Into<Draw<f32>>,
    speed_factor: impl Into<Draw<f32>>,
    time_gap: f32,
    standstill_gap: f32,
    acceleration: f32,
    braking: f32,
    exponent: f32,
});

impl Default for VehicleTrait {
    fn default() -> Self {
        Self {
            length: VehicleBody::CAR.length,
            width: VehicleBody::CAR.width,
            tows: 0.0,
            lanes: TagFilter::any(LaneTags::CAR),
            desired_speed: Draw::Exactly(120.0 / 3.6),
            speed_factor: Draw::Between(0.9, 1.0),
            time_gap: 1.0,
            standstill_gap: 2.5,
            acceleration: 2.6,
            braking: 3.0,
            exponent: 4.0,
        }
    }
}

/// What the vehicles of one [`VehicleTrait`] have in common.
#[derive(SharedFragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[mass(const, key, name = "VehicleHandling")]
pub(super) struct Handling {
    pub lanes: TagFilter,
    pub tows: f32,
    pub time_gap: f32,
    pub standstill_gap: f32,
    pub acceleration: f32,
    pub braking: f32,
    pub exponent: f32,
}

/// How fast one vehicle wants to go. It may be changed at any time.
#[derive(Fragment, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Driver {
    /// In metres a second. At 0 it brakes and stands.
    pub desired_speed: f32,
    /// It drives at most this many times the speed limit.
    pub speed_factor: f32,
}

setters!(Driver { speed_factor: f32 });

impl Driver {
    /// One who wants that many metres a second, and keeps to the speed limit.
    pub fn new(desired_speed: f32) -> Self {
        Self { desired_speed, speed_factor: 1.0 }
    }
}

/// The state of a vehicle, as of its last tick.
///
/// A vehicle starts from rest on the lane within 3 m of where it is spawned. If that lane is full
/// or leads nowhere, the vehicle waits outside the traffic until an entrance to the network is
/// free, and its `place()` is `None`. A vehicle whose `lanes` match no lane waits for ever. Its
/// `Transform` then stays where it was, so hide it. While it is in the traffic, writing its
/// `Transform` has no effect.
#[derive(Fragment, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vehicle {
    pub(super) slot: u32,
    pub(super) place: Option<LanePoint>,
    pub(super) speed: f32,
    pub(super) trip: u64,
    pub(super) goal: Option<LaneId>,
    /// Where on its goal it stops, or has stopped.
    #[serde(default)]
    pub(super) stop: Option<LanePoint>,
    #[serde(default)]
    pub(super) control: Control,
}

/// Who moves a vehicle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Control {
    #[default]
    Traffic,
    Game,
    /// The game, until there is room for it on a lane.
    Returning,
}

impl Vehicle {
    /// Where its centre is; `None` while it waits off the network for a free entry, or is out of the
    /// traffic.
    pub fn place(&self) -> Option<LanePoint> {
        self.place
    }

    /// In metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// A number that is new each time that any vehicle enters the network, from 1.
    pub fn trip(&self) -> u64 {
        self.trip
    }

    /// Sends it to that lane or an adjacent one. There it gets [`GoalReached`](crate::GoalReached),
    /// or [`GoalUnreachable`](crate::GoalUnreachable) as soon as no way leads there, and drives on
    /// to places of its own.
    pub fn drive_to(&mut self, lane: LaneId) {
        (self.goal, self.stop) = (Some(lane), None);
    }

    /// Sends it to that place or one beside it, where it stands until it is sent elsewhere or told to
    /// [`drive_on`](Self::drive_on). It keeps clear of junctions and crossings, and goes round the
    /// block if it is too late to brake. The signals are those of [`drive_to`](Self::drive_to).
    pub fn stop_at(&mut self, place: LanePoint) {
        (self.goal, self.stop) = (Some(place.lane), Some(place));
    }

    /// Whether it has reached the place of [`stop_at`](Self::stop_at).
    pub fn has_stopped(&self) -> bool {
        self.stop.is_some() && self.goal.is_none()
    }

    /// Drops its goal and its stop, so that it chooses places of its own.
    pub fn drive_on(&mut self) {
        (self.goal, self.stop) = (None, None);
    }

    /// Hands it to the game at its next tick, as for a crash or for the player to drive. Its
    /// [`Transform`] and [`Velocity`] are then the game's to write, it has no
    /// [`place`](Self::place), and the other vehicles brake for it.
    ///
    /// Its trailer is off the network meanwhile, so hide that.
    pub fn leave_traffic(&mut self) {
        self.control = Control::Game;
    }

    /// Undoes [`leave_traffic`](Self::leave_traffic) as soon as it is within 3 m of a lane that leads
    /// its way, has room for it and has a way on. It starts there from rest, on a new [`trip`](Self::trip).
    pub fn rejoin_traffic(&mut self) {
        if self.control == Control::Game {
            self.control = Control::Returning;
        }
    }

    /// False from [`leave_traffic`](Self::leave_traffic) until it is back on a lane.
    pub fn is_in_traffic(&self) -> bool {
        self.control == Control::Traffic
    }

    /// The lane that it was sent to, until it gets there.
    pub fn goal(&self) -> Option<LaneId> {
        self.goal
    }
}

impl EntityTrait for VehicleTrait {
    const NAME: &str = "vehicle";

    fn build(&self, template: &mut TemplateBuilder<'_>) {
        let Self { lanes, tows, time_gap, standstill_gap, acceleration, braking, exponent, .. } =
            *self;
        template
            .check()
            .non_negative("tows", tows)
            .non_negative("desired_speed", &self.desired_speed)
            .positive("speed_factor", &self.speed_factor)
            .positive("time_gap", time_gap)
            .positive("standstill_gap", standstill_gap)
            .positive("acceleration", acceleration)
            .positive("braking", braking)
            .positive("exponent", exponent);
        VehicleBody { length: self.length, width: self.width }.add_to(template);
        let (speed, factor) = (self.desired_speed.clone(), self.speed_factor.clone());
        match speed.check().and(factor.check()) {
            Ok(()) => {
                template.draw_with(move |random| Driver {
                    desired_speed: speed.sample(random),
                    speed_factor: factor.sample(random),
                });
            }
            Err(message) => _ = template.check().fault("", message),
        }
        template.add(Handling {
            lanes,
            tows,
            time_gap,
            standstill_gap,
            acceleration,
            braking,
            exponent,
        });
        template
            .ensure::<Vehicle>()
            .ensure::<Velocity>()
            .plugin(RightOfWayPlugin)
            .plugin(TrafficPlugin)
            .processor::<check_lanes>();
    }
}

#[processor(manual, phase = FrameEnd)]
fn check_lanes(
    chunks: Query<(&[Entity], &Handling)>,
    graph: Option<&ZoneGraph>,
    warnings: Option<&Warnings>,
    time: &Time,
) {
    let Some((warnings, graph)) = Warnings::due(warnings, time).zip(graph) else { return };
    let mut last = None;
    for lanes in chunks.iter().map(|it| it.1.lanes).filter(|&it| last.replace(it) != Some(it)) {
        if !graph.lanes().any(|(_, lane)| lane.is_driven() && lanes.passes(lane.tags())) {
            warnings.give(format!(
                "no lane of the zone graph passes the `vehicle.lanes` of some vehicles, so they never start; tag the lanes, or change the filter {lanes:?}"
            ));
        }
    }
}
