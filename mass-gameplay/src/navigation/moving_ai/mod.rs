//! The Moving AI benchmark formats: `.map` for the ground, and `.scen` for trips across it.

mod map;
mod scenario;

pub use scenario::{Scenario, ScenarioRow};
