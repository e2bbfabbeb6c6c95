//! One vehicle's step: the part that it takes beside the others, and the part that it takes alone.

use super::changing::PlannedChange;
use super::context::{DriveContext, Exclusive, StepInputs};
use super::edits::Motion;
use super::vehicle::{Control, Vehicle};
use crate::{Transform, Velocity};

/// The longest time step, in seconds. A longer tick is cut into several steps.
const LONGEST_STEP: f32 = 0.6;

/// The longest tick, in seconds. The time beyond it is dropped.
pub(super) const LONGEST_TICK: f32 = 100.0 * LONGEST_STEP;

/// How many steps a tick of that many seconds has.
#[inline]
pub(super) fn steps_of(tick: f32) -> u32 {
    (tick / LONGEST_STEP) as u32 + u32::from(tick > 0.0)
}

/// What a vehicle can only do alone.
#[derive(Clone, Copy, Debug)]
pub(super) enum Deferred {
    /// It changes lanes, and then moves.
    Change(PlannedChange),
    /// It claims a junction, and then moves.
    Claim,
    Leave,
    Enter,
    HandOver,
}

impl DriveContext<'_> {
    /// Takes the `nth` step of its tick, or as much of it as it can beside the others.
    #[inline]
    pub fn step(&mut self, nth: u32, control: Control) -> (Option<Motion>, Option<Deferred>) {
        let (steps, is_off) = (steps_of(self.tick), self.car.path.is_empty());
        let is_last = nth + 1 == steps.max(1);
        if control != Control::Traffic {
            let hands_over = !is_off || (control == Control::Returning && is_last);
            return (None, hands_over.then_some(Deferred::HandOver));
        }
        if is_off || nth >= steps {
            let enters = is_off && is_last && self.wants_to_enter();
            return (None, enters.then_some(Deferred::Enter));
        }
        if nth == 0 {
            self.own.clock = self.now - f64::from(self.tick);
        }
        if self.wants_to_replan()
            && let Some(change) = self.replan()
        {
            return (None, Some(Deferred::Change(change)));
        }
        if self.wants_chain() && self.may_claim() {
            return (None, Some(Deferred::Claim));
        }
        let motion = self.drive(self.tick / steps as f32);
        (Some(motion), self.is_at_the_end().then_some(Deferred::Leave))
    }

    /// Writes its pose and its speed to its entity.
    #[inline]
    pub fn show(
        &mut self,
        vehicle: &mut Vehicle,
        transform: &mut Transform,
        velocity: &mut Velocity,
    ) {
        let pose = self.car.centre(self.graph);
        vehicle.speed = if pose.is_some() { self.own.speed } else { 0.0 };
        (vehicle.place, vehicle.trip) = (pose.map(|it| it.0), self.car.trip);
        if vehicle.is_in_traffic() {
            *transform = pose.map_or(*transform, |it| it.1);
            velocity.0 = transform.forward * vehicle.speed;
        }
    }
}

impl Exclusive<'_> {
    /// Takes the rest of the `nth` step.
    pub fn finish_step(&mut self, nth: u32, rest: Deferred, vehicle: &mut Vehicle, at: &Transform) {
        let StepInputs { graph, slot, now, tick, .. } = self.inputs;
        let steps = steps_of(tick);
        match rest {
            Deferred::HandOver => return self.hand_over(vehicle, at, nth + 1 >= steps),
            Deferred::Leave => self.leave(),
            Deferred::Enter => {}
            Deferred::Change(_) | Deferred::Claim => {
                if nth == 0 {
                    self.node().clock = now - f64::from(tick);
                }
                if let Deferred::Change(change) = rest {
                    self.change_lanes(change);
                }
                if self.look().wants_chain() {
                    let reach = self.look().reach();
                    self.claim(reach);
                }
                let motion = self.look().drive(tick / steps as f32);
                let nodes = &mut self.queues.nodes.as_chunks_mut().0[slot as usize];
                let tail = &mut self.right_of_way.tails[slot as usize];
                motion.publish(nodes, tail, graph.largest_vehicle().length);
                self.apply_edits();
                if self.look().is_at_the_end() {
                    self.leave();
                }
            }
        }
        if self.car.path.is_empty() && nth + 1 >= steps {
            self.enter();
        }
    }
}
