//! Ticking at a fixed rate, whatever the rate of the display.

use crate::{Error, Simulation, Time};

/// Turns real time into ticks of one length, and keeps what is left over.
///
/// ```
/// use mass::prelude::*;
///
/// let mut sim = Simulation::builder().build()?;
/// let mut clock = FixedStep::new(0.25)?;
/// assert_eq!(clock.advance(&mut sim, 0.625)?, 2);
/// assert_eq!(clock.fraction(), 0.5);
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FixedStep {
    step: f32,
    max_steps: u32,
    /// In seconds.
    unspent: f64,
}

impl FixedStep {
    /// A clock whose ticks last `step` seconds.
    ///
    /// # Errors
    /// Unless `step` is finite and more than zero.
    pub fn new(step: f32) -> Result<Self, Error> {
        if step.is_finite() && step > 0.0 {
            return Ok(Self { step, max_steps: 8, unspent: 0.0 });
        }
        Err(Error::InvalidSetting {
            message: format!(
                "the fixed step is {step}; it must be a finite number of seconds, more than zero"
            ),
        })
    }

    /// The most ticks of one [`advance`](Self::advance); 8 by default, and at least 1. Time beyond them is dropped,
    /// or a slow frame would make the next one slower still.
    #[must_use]
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps: max_steps.max(1), ..self }
    }

    /// Adds `seconds` of real time, ticks once for each whole step, and returns how often.
    ///
    /// # Errors
    /// If `seconds` is negative or not finite, or with the error of a tick. The steps after that
    /// one wait for the next call.
    pub fn advance(&mut self, simulation: &mut Simulation, seconds: f32) -> Result<u32, Error> {
        Time::check_seconds("the real time that has passed", seconds)?;
        let step = f64::from(self.step);
        self.unspent += f64::from(seconds);
        // A sum of `f32` times may fall a hair short of the whole steps that it is meant to equal.
        let due = (self.unspent / step + 1e-6).floor();
        let steps = due.min(f64::from(self.max_steps));
        self.unspent = (self.unspent - due * step).clamp(0.0, step) + steps * step;
        for _ in 0..steps as u32 {
            self.unspent = (self.unspent - step).max(0.0);
            simulation.tick(self.step)?;
        }
        Ok(steps as u32)
    }

    /// How far real time is past the last tick, from 0 to 1 step: the weight of the newer state when
    /// drawing between the last two.
    pub fn fraction(&self) -> f32 {
        (self.unspent / f64::from(self.step)).min(1.0) as f32
    }
}
