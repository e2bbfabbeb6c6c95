//! Pausing, stepping and slowing down.

use std::time::Duration;

use crate::refusal::{Answer, Refusal};

const MAX_STEPS: u32 = 10_000;

pub(crate) struct Control {
    paused: bool,
    steps_left: u32,
    speed: Option<f64>,
}

impl Control {
    pub fn new(paused: bool) -> Self {
        Self { paused, steps_left: 0, speed: None }
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn steps_left(&self) -> u32 {
        self.steps_left
    }

    pub fn speed(&self) -> Option<f64> {
        self.speed
    }

    pub fn set_paused(&mut self, paused: bool) {
        (self.paused, self.steps_left) = (paused, 0);
    }

    /// Pauses after that many more frames.
    pub fn step(&mut self, frames: u32) -> Answer<()> {
        if !(1..=MAX_STEPS).contains(&frames) {
            return Err(Refusal::invalid(format!("`frames` must be from 1 to {MAX_STEPS}")));
        }
        (self.paused, self.steps_left) = (true, self.steps_left.saturating_add(frames));
        Ok(())
    }

    pub fn set_speed(&mut self, speed: Option<f64>) -> Answer<()> {
        if let Some(speed) = speed.filter(|it| !(0.001..=1000.0).contains(it)) {
            let message = format!("the speed must be from 0.001 to 1000, not {speed}");
            return Err(Refusal::invalid(message));
        }
        self.speed = speed;
        Ok(())
    }

    /// How long after the start of a frame of `dt` seconds the next may start; `None` for never.
    pub(super) fn interval(&self, dt: f32) -> Option<Duration> {
        match self.speed {
            _ if self.paused => (self.steps_left > 0).then_some(Duration::ZERO),
            Some(speed) => Some(Duration::from_secs_f64((f64::from(dt) / speed).min(3600.0))),
            None => Some(Duration::ZERO),
        }
    }

    pub(super) fn begin_frame(&mut self) {
        self.steps_left = self.steps_left.saturating_sub(1);
    }
}
