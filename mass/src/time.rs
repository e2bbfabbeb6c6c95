//! The simulated clock.

use crate::Error;

/// The simulated clock of a world. A processor reads it as `&Time`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time {
    dt: f32,
    elapsed: f64,
    frame: u64,
}

impl Time {
    /// The length of the running frame, or between frames of the last one, in seconds.
    #[inline(always)]
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// The seconds simulated so far, the running frame included.
    #[inline(always)]
    pub fn elapsed(&self) -> f64 {
        self.elapsed
    }

    /// How many frames have ended: 0 during the first.
    #[inline(always)]
    pub fn frame(&self) -> u64 {
        self.frame
    }

    #[cfg(feature = "serde")]
    pub(crate) fn at(dt: f32, elapsed: f64, frame: u64) -> Option<Self> {
        let sound = |seconds: f64| seconds.is_finite() && seconds >= 0.0;
        (sound(dt.into()) && sound(elapsed)).then_some(Self { dt, elapsed, frame })
    }

    pub(crate) fn check_seconds(what: &'static str, seconds: f32) -> Result<(), Error> {
        if seconds.is_finite() && seconds >= 0.0 {
            Ok(())
        } else {
            Err(Error::InvalidDuration { what, seconds })
        }
    }

    pub(crate) fn begin_frame(&mut self, dt: f32) -> Result<(), Error> {
        Self::check_seconds("the time step `dt`", dt)?;
        self.dt = dt;
        self.elapsed += f64::from(dt);
        Ok(())
    }

    pub(crate) fn end_frame(&mut self) {
        self.frame += 1;
    }
}
