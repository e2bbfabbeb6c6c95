//! What the crowd adds to the built-in traits: agents visit one place after another.

use mass::prelude::*;
use mass_gameplay::prelude::*;
use mass_gameplay::{
    AvoidanceTrait, GoalReached, MoveTarget, NavGoal, Navigation, NoProgress, Obstacle,
};
use serde::{Deserialize, Serialize};

use crate::goals::{DESTINATIONS, Goals};

/// Stored once for all who go there. They share chunks, so a chunk reads few flow fields.
#[derive(SharedFragment, Clone, PartialEq)]
#[mass(const, key)]
pub struct Destination(pub u8);

/// The seconds that the agent has yet to stay at its goal.
#[derive(Fragment, Clone)]
pub struct Stay(f32);

impl Stay {
    fn random(random: &mut Random) -> Self {
        Self(random.range(2.0..6.0))
    }
}

/// The agent has reached its goal.
#[derive(Tag)]
pub struct Resting;

#[derive(Subsystem, Default)]
pub struct Tally {
    pub arrivals: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Visitor {
    /// Whether it sets out again after a rest.
    pub restless: bool,
    /// Whether others have to walk round it once it has arrived.
    pub stands_firm: bool,
}

impl EntityTrait for Visitor {
    const NAME: &str = "visitor";

    fn build(&self, template: &mut TemplateBuilder) {
        template.require::<NavGoal>().add(Destination(0)).processor::<rest>().processor::<count>();
        if self.stands_firm {
            template.processor::<stop_giving_way>();
        }
        if self.restless {
            template.draw_with(Stay::random).processor::<depart>();
        }
    }
}

#[processor(manual, on = GoalReached)]
fn rest(entity: Entity, commands: &mut Commands) {
    commands.insert(entity, Resting);
}

/// An agent that has arrived is not pushed about any more. One that is caught between such agents squeezes
/// through.
#[processor(manual, after = rest)]
fn stop_giving_way(
    arrived: Signals<GoalReached>,
    caught: Signals<NoProgress>,
    targets: Query<&MoveTarget>,
    commands: &mut Commands,
) {
    // One that stands is only waiting for its path.
    let caught = caught.entities().filter(|&it| targets.get(it).is_some_and(MoveTarget::is_moving));
    for entity in arrived.entities().chain(caught) {
        commands.remove::<AvoidanceTrait>(entity);
        commands.insert(entity, Obstacle);
    }
}

#[observer(manual, add = Resting)]
fn count(_: Entity, tally: &mut Tally) {
    tally.arrivals += 1;
}

#[derive(Params)]
struct Guest<'a> {
    entity: Entity,
    at: &'a Transform,
    stay: &'a mut Stay,
    goal: &'a mut NavGoal,
    destination: &'a Destination,
}

/// Sends an agent that has stayed long enough to another destination.
#[processor(manual, before = Navigation)]
fn depart(
    guest: Guest,
    goals: &Goals,
    time: &Time,
    mut random: Random,
    commands: &mut Commands,
    _: With<Resting>,
) {
    guest.stay.0 -= time.dt();
    if guest.stay.0 <= 0.0 {
        let next = guest.destination.0 + 1 + random.below(usize::from(DESTINATIONS) - 1) as u8;
        let next = next % DESTINATIONS;
        *guest.stay = Stay::random(&mut random);
        *guest.goal = goals.visit(next, guest.at.position.truncate(), &mut random);
        commands.remove::<Resting>(guest.entity);
        commands.insert(guest.entity, Destination(next));
    }
}
