//! The sizes past which input is refused.

/// The bytes of one config, spawner or query file.
pub const FILE_BYTES: usize = 4 << 20;

/// The tables and lists within each other in one value of a file.
pub const DEPTH: usize = 64;

/// The ancestors of one config.
pub const PARENTS: usize = 64;

/// The entities of one spawner, or of one [`Spawn`](crate::Spawn).
pub const ENTITIES: usize = 10_000_000;

/// The points of one query, or of all generators of one spawner, before any filter.
pub const POINTS: usize = 10_000_000;

/// The faults that one report lists. Checking goes no further.
pub const FAULTS: usize = 200;
