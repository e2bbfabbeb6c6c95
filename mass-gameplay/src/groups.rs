//! The groups of processors that several systems are ordered against.
//!
//! They run in `PrePhysics`, in this order: [`Spawning`], [`ActorReading`], [`LevelOfDetail`],
//! [`Navigation`], [`Steering`], [`Avoidance`], [`Movement`]. Put a processor of your own into one
//! with `group = Navigation`, or between two with `after = Steering, before = Movement`. The example
//! of [`Pace`](crate::Pace) has such a processor.
//!
//! A group that only one system needs is in that system's module, such as
//! [`Thinking`](crate::Thinking) or [`Driving`](crate::Driving), and says there when it runs.

use mass::ProcessorGroup;

/// The group in which spawners act, in `PrePhysics`. What is ordered after it sees their entities.
#[derive(ProcessorGroup)]
pub struct Spawning;

/// Copies synced values from registered actors to their entities, in `PrePhysics`.
#[derive(ProcessorGroup)]
#[mass(after = Spawning, before = (LevelOfDetail, Navigation))]
pub struct ActorReading;

/// All of LOD, in `PrePhysics`. Order a processor `after_flush` it to see this frame's level tags.
#[derive(ProcessorGroup)]
#[mass(after = Spawning, before = Navigation)]
pub struct LevelOfDetail;

/// Chooses where agents go: writes [`MoveTarget`](crate::MoveTarget) and [`Walls`](crate::Walls).
#[derive(ProcessorGroup)]
#[mass(after = Spawning)]
pub struct Navigation;

/// Sets each agent's [`Force`](crate::Force) from its target.
#[derive(ProcessorGroup)]
#[mass(after = Navigation)]
pub struct Steering;

/// Adds to the [`Force`](crate::Force), to keep agents off each other, obstacles and walls.
#[derive(ProcessorGroup)]
#[mass(after = (Navigation, Steering))]
pub struct Avoidance;

/// Turns force into velocity, and velocity into position and heading.
#[derive(ProcessorGroup)]
#[mass(after = (Navigation, Steering, Avoidance))]
pub struct Movement;
