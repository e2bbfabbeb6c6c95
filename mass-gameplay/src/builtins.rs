//! The list of the built-in systems. No other module below the crate's root knows them all.

use crate::Catalog;

/// Each gives a catalog its own traits, generators, tasks and debug painters. The painters draw in
/// this order. Nothing else depends on it: processors come with the traits that a config uses.
const SYSTEMS: &[fn(Catalog) -> Catalog] = &[
    crate::movement::register,
    crate::avoidance::register,
    crate::spatial::register,
    crate::zone_graph::register,
    crate::right_of_way::register,
    crate::lane_following::register,
    crate::crowd::register,
    crate::traffic::register,
    crate::navigation::register,
    crate::state_tree::register,
    crate::smart_object::register,
    crate::look_at::register,
    crate::lod::register,
    crate::representation::register,
    crate::orientation::register,
    #[cfg(feature = "replication")]
    crate::replication::register,
];

/// The built-in names that are newer than the first release. A game may have had a type of its own
/// under such a name before, and keeps it.
const NEWER_NAMES: &[(&str, &str)] = &[
    ("trait", "attachment"),
    ("trait", "orientation"),
    ("trait", "sync_scale"),
    ("trait", "sync_tilt"),
    ("task", "despawn"),
    ("task", "drive_to"),
    ("task", "halt"),
    ("signal", "LinkEntered"),
    ("signal", "LinkLeft"),
    ("signal", "NoProgress"),
];

impl Catalog {
    /// A catalog with the built-in traits, generators and measures.
    pub fn new() -> Self {
        let mut catalog =
            SYSTEMS.iter().fold(Self::without_systems(), |catalog, register| register(catalog));
        catalog.replaceable = NEWER_NAMES.to_vec();
        catalog
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}
