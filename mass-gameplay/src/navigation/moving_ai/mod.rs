//! The Moving AI benchmark formats: `.map` for the ground, and `.scen` for trips across it.

mod map;
mod scenario;
mod text;

pub use scenario::{Scenario, ScenarioRow};
pub use text::ReadError;
