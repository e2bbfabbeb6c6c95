//! What happens to the agents in a frame, in the order that it happens.

use mass::prelude::*;

use crate::agent::{Destination, Dice, Gait, Heading, Position, Resting, Velocity, Visit};
use crate::motion::steering::{self, Crowding, Temper};
use crate::motion::{DESTINATIONS, Neighbours, Routes, Vector, Walls};

#[derive(Subsystem, Default)]
pub struct Tally {
    pub arrivals: u64,
}

/// Sorts everyone into the neighbour grid. It shares no written data with `replan` and
/// `navigate`, so it runs beside them.
#[processor]
pub fn index(agents: Query<&Position>, neighbours: &mut Neighbours) {
    neighbours.rebuild(agents.iter().map(|position| position.0));
}

/// Now and then, bends the next destination's routes around the jams.
#[processor]
pub fn replan(
    agents: Query<(&Position, &Velocity)>,
    routes: &mut Routes,
    walls: &Walls,
    time: &Time,
) {
    // A plan costs time for every cell, so a thin crowd on a large map gets few of them.
    let period = (20 * routes.cell_count() / agents.count().max(1)).max(15) as u64;
    if time.frame() % period == period - 1 {
        let destination = (time.frame() / period % u64::from(DESTINATIONS)) as u8;
        let crowd = agents.iter().map(|(position, velocity)| (position.0, velocity.0));
        routes.replan(destination, walls, crowd);
    }
}

/// Reads the way from the destination's flow field, and notices the arrival.
#[processor(parallel, after = replan)]
pub fn navigate(
    entity: Entity,
    position: &Position,
    visit: &Visit,
    heading: &mut Heading,
    destination: &Destination,
    routes: &Routes,
    walls: &Walls,
    commands: &mut Commands,
    _: Without<Resting>,
) {
    let signpost = routes.signpost(destination.index, walls.cell_at(position.0));
    heading.0 = signpost.heading();
    if signpost.depth >= visit.depth {
        commands.insert(entity, Resting);
    }
}

#[observer(add = Resting)]
pub fn arrive(heading: &mut Heading, tally: &mut Tally) {
    heading.0 = Vector::ZERO;
    tally.arrivals += 1;
}

/// Looks at who is near. Those who rest do so too, and make way.
#[processor(parallel, after = (index, navigate))]
pub fn sense(
    position: &Position,
    heading: &Heading,
    crowding: &mut Crowding,
    temper: &mut Temper,
    Dice(rng): &mut Dice,
    neighbours: &Neighbours,
) {
    *crowding = temper.heed(steering::crowding(neighbours, position.0, heading.0, rng), rng);
}

/// Plain arithmetic on columns, which the compiler vectorises across agents.
#[processor(parallel, after = sense)]
pub fn steer(
    velocity: &mut Velocity,
    heading: &Heading,
    crowding: &Crowding,
    gait: &Gait,
    time: &Time,
) {
    velocity.0 = steering::adjust(velocity.0, heading.0 * gait.speed, crowding, time.dt());
}

#[processor(parallel, after = steer)]
pub fn walk(position: &mut Position, velocity: &Velocity, walls: &Walls, time: &Time) {
    position.0 = walls.slide(position.0, velocity.0 * time.dt());
}

/// Sends an agent that has stayed long enough to another destination.
#[processor(after = sense)]
pub fn depart(
    entity: Entity,
    visit: &mut Visit,
    Dice(rng): &mut Dice,
    destination: &Destination,
    time: &Time,
    commands: &mut Commands,
    _: With<Resting>,
) {
    visit.stay -= time.dt();
    if visit.stay <= 0.0 {
        *visit = Visit::random(rng);
        let index = (destination.index + rng.u8(1..DESTINATIONS)) % DESTINATIONS;
        commands.remove::<Resting>(entity);
        commands.insert(entity, Destination { index });
    }
}
