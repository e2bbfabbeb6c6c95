//! The workloads written for the other entity systems. Nothing here depends on Mass.

mod bevy;
mod flecs;
mod hecs;
mod legion;

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use workloads::{Library, THREADS};

pub const PEERS: [Library; 4] = [
    Library { name: "bevy_ecs", case: bevy::case },
    Library { name: "hecs", case: hecs::case },
    Library { name: "legion", case: legion::case },
    Library { name: "flecs_ecs", case: flecs::case },
];

/// The rows in one task of `steer_par`, where the caller chooses.
const BATCH: usize = 16_384;

/// For the peers that leave their threads to rayon.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).build();
    pool.expect("the system can start threads")
});
