//! Spawners: what each is to make, how far it has got, and the processor that does it.
//!
//! All that changes at run time is in [`Spawners`], which snapshots save.

mod definition;
mod plan;
mod run;
mod split;
mod spots;
mod state;

pub use definition::Spawner;
pub(crate) use run::{Definitions, run_spawners};
pub use state::{SpawnerState, Spawners};
