//! Work at intervals: when a chunk is next due, and how long an entity has waited.

use mass::Time;
use serde::{Deserialize, Serialize};

/// When one chunk is next due. The default is due at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cadence {
    interval: f32,
    /// When the chunk is next due, on the simulated clock.
    next: f64,
}

impl Cadence {
    /// Whether the chunk is due in this frame, in which case the next time is set. Chunks that
    /// start together are spread out by their `ordinal`.
    pub fn take_turn(&mut self, time: &Time, interval: f32, ordinal: u32) -> bool {
        let (now, period) = (time.elapsed(), f64::from(interval));
        if interval == 0.0 || interval != self.interval {
            // Multiples of the golden ratio are evenly spread, however many of them there are.
            let phase = f64::from(ordinal.wrapping_mul(0x9E37_79B9)) / f64::from(u32::MAX);
            *self = Self { interval, next: now + period * (1.0 - phase) };
            return true;
        }
        let due = now >= self.next;
        if due {
            // It advances by whole periods, so that one long frame does not bring all chunks into
            // step.
            self.next += period * (((now - self.next) / period).floor() + 1.0);
        }
        due
    }
}

/// A moment in four bytes: microseconds of the simulated clock, which wrap. Differences are right
/// up to 35 minutes, however long the simulation has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timestamp(u32);

impl Timestamp {
    fn at(seconds: f64) -> Self {
        Self((seconds * 1e6 + 0.5) as u64 as u32)
    }

    pub fn now(time: &Time) -> Self {
        Self::at(time.elapsed())
    }

    /// Makes a function that moves a stamp to the present and gives the seconds by which it moved.
    /// For a stamp of the previous frame that is exactly the frame's `dt`.
    pub fn advancer(time: &Time) -> impl Fn(&mut Self) -> f32 + use<> {
        let (now, dt) = (Self::now(time), time.dt());
        let previous = Self::at(time.elapsed() - f64::from(dt));
        move |stamp| {
            let earlier = previous.0.wrapping_sub(std::mem::replace(stamp, now).0) as i32;
            (earlier as f32 * 1e-6 + dt).max(0.0)
        }
    }
}
