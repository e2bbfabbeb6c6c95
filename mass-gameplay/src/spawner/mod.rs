//! Spawners: each places a number of entities, of several configs, at the points of generators.
//!
//! A [`Spawner`] is the fixed description, from a file or from Rust, and belongs to the
//! [`Catalog`](crate::Catalog). All that changes at run time is its [`SpawnerState`] in the
//! subsystem [`Spawners`], which snapshots save. Ask there for a wave, another count or a despawn.
//! The spawner acts on that in the group [`Spawning`](crate::Spawning).
//!
//! [`Spawner`] has an example. For a few entities, [`Spawn`](crate::Spawn) is simpler. The manual's
//! page is `docs/topics/gameplay/spawning.md`.

mod definition;
mod plan;
mod run;
mod split;
mod state;
mod taken;

pub use definition::Spawner;
pub(crate) use run::{Definitions, run_spawners};
pub use state::{SpawnerState, Spawners};
