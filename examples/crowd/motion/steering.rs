//! Chooses an agent's velocity from where it wants to go and who is in the way.
//!
//! An agent brakes for whoever is ahead, so a queue does not crush its own front; it passes on
//! the right, so opposing streams form lanes; and it backs away from anyone too close. Now and
//! then one who is held up shoves, or two queues that meet in a narrow door would wait for ever.

use fastrand::Rng;
use mass::prelude::*;

use super::Vector;
use super::neighbours::{LANES, Neighbours, REACH};

/// Nobody moves faster, however hard they are pushed, in metres per second.
pub const TOP_SPEED: f32 = 2.2;

/// Nearer than this, in metres, two agents touch and push hard.
const TOUCH: f32 = 0.55;
/// Someone straight ahead at this distance, in metres, blocks the way fully.
const STOP: f32 = 0.45;
/// The strength of the push between agents that touch, and of that within reach, per second.
const STIFF: f32 = 12.0;
const SOFT: f32 = 0.4;
/// The shares of its speed that a fully blocked agent gives up, and turns to its right. It does
/// not quite stop, or two streams would lock.
const BRAKE: f32 = 0.85;
const SIDESTEP: f32 = 0.8;
/// An agent that is blocked this much more than fully stops trying, so pressure cannot build up
/// through the depth of a jam.
const SQUEEZE: f32 = 0.15;
/// How long a change of velocity takes, in seconds.
const REACTION: f32 = 0.12;
/// An agent that is blocked more than this starts to shove, with this chance in each frame.
const HELD_UP: f32 = 0.7;
const SHOVE_CHANCE: f32 = 0.005;
const SHOVE_FRAMES: u8 = 45;
/// The share of the others' push that it gives way to meanwhile.
const SHOVE_YIELD: f32 = 0.5;

/// What the people nearby do to one agent.
#[derive(Fragment, Default)]
pub struct Crowding {
    /// Metres per second away from them.
    push: Vector,
    /// From 0, when the way ahead is free, through 1 at [`STOP`], and on up when squeezed.
    blocked: f32,
}

/// For how many more frames the agent shoves.
#[derive(Fragment, Default)]
pub struct Temper(u8);

impl Temper {
    /// The crowding that the agent heeds in this frame.
    #[inline(always)]
    pub fn heed(&mut self, crowding: Crowding, rng: &mut Rng) -> Crowding {
        if self.0 == 0 && crowding.blocked > HELD_UP && rng.f32() < SHOVE_CHANCE {
            self.0 = SHOVE_FRAMES;
        }
        if self.0 == 0 {
            return crowding;
        }
        self.0 -= 1;
        Crowding { push: crowding.push * SHOVE_YIELD, blocked: 0.0 }
    }
}

/// `heading` has length 1, or 0 for an agent that stands.
#[inline(always)]
pub fn crowding(
    neighbours: &Neighbours,
    position: Vector,
    heading: Vector,
    rng: &mut Rng,
) -> Crowding {
    // One running result per lane: the order of additions is the same at any vector width.
    let [mut push_x, mut push_y, mut blocked, mut here] = [[0.0_f32; LANES]; 4];
    neighbours.around(
        position,
        #[inline(always)]
        |batch| {
            for lane in 0..LANES {
                let present = if (lane as u32) < batch.len { 1.0 } else { 0.0 };
                let (x, y) = (position.x - batch.x[lane], position.y - batch.y[lane]);
                let squared = x * x + y * y;
                let inverse = present / (squared + 1e-4);
                let near = larger(REACH * REACH - squared, 0.0);
                let push = (SOFT * near + STIFF * larger(TOUCH * TOUCH - squared, 0.0)) * inverse;
                push_x[lane] += x * push;
                push_y[lane] += y * push;
                let ahead = larger(-(x * heading.x + y * heading.y), 0.0);
                blocked[lane] = larger(blocked[lane], ahead * ahead * near * inverse);
                here[lane] += if squared == 0.0 { present } else { 0.0 };
            }
        },
    );
    let sum = |lanes| fold(lanes, |a, b| a + b);
    let nearest = fold(blocked, larger);
    let mut push = Vector::new(sum(push_x), sum(push_y));
    // Two agents on the very same spot have no direction to part in.
    if sum(here) > 1.0 {
        push = push + Vector::new(rng.f32() - 0.5, rng.f32() - 0.5);
    }
    Crowding { push, blocked: nearest * (1.0 / (REACH * REACH - STOP * STOP)) }
}

/// The velocity after `dt` seconds of an agent that would like to walk at `wish`.
#[inline(always)]
pub fn adjust(velocity: Vector, wish: Vector, crowding: &Crowding, dt: f32) -> Vector {
    let blocked = crowding.blocked.min(1.0);
    let wish = wish * larger(1.0 - (crowding.blocked - blocked) * (1.0 / SQUEEZE), 0.0);
    let forward = wish * (1.0 - BRAKE * blocked);
    let aside = wish.right() * (SIDESTEP * blocked);
    let target = forward + aside + crowding.push;
    (velocity + (target - velocity) * (dt / REACTION).min(1.0)).at_most(TOP_SPEED)
}

/// `f32::max` without its care for NaN, which makes it one instruction.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn fold(lanes: [f32; LANES], join: impl Fn(f32, f32) -> f32) -> f32 {
    let half: [f32; 4] = std::array::from_fn(|lane| join(lanes[lane], lanes[lane + 4]));
    join(join(half[0], half[2]), join(half[1], half[3]))
}
