//! Level of detail: how much work an entity is worth, by its distance from the viewers.

mod tick;

pub use tick::{TickGate, TickTime};
