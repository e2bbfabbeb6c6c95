//! What can go wrong once the simulation runs.

use std::fmt;

use mass::BoxedError;

use crate::limits;

/// A spawn or a query that failed, and changed nothing.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// No template, spawner or query has this name.
    #[error("{message}")]
    #[non_exhaustive]
    Unknown { message: String },
    /// The simulation was built without a catalog's content.
    #[error("the world has no templates; give the result of `Catalog::build` to `plugin`")]
    NoContent,
    /// A value overrides a type that the template lacks.
    #[error("the template `{template}` has no `{name}` to override; add it to the config")]
    #[non_exhaustive]
    NotInTemplate { template: String, name: String },
    /// A count is negative, not a number, or past [`limits::ENTITIES`].
    #[error("cannot spawn {count} entities; the count must be from 0 to {}", limits::ENTITIES)]
    #[non_exhaustive]
    Count { count: f64 },
    /// A query would make more than [`limits::POINTS`].
    #[error("the query makes more than {} points; widen its spacing", limits::POINTS)]
    TooManyPoints,
    /// A generator has fewer free points than its share of a spawn.
    #[error(
        "generator {number} (`{generator}`) has {found} free points for {wanted} entities; give it more, lower the count, or set `stack`"
    )]
    #[non_exhaustive]
    TooFewPoints { number: usize, generator: String, wanted: usize, found: usize },
    /// A generator has a share of a spawn, and no points at all.
    #[error(
        "generator {number} (`{generator}`) gives no points; check that what it looks for is there, its settings and rules, and the spawner's `origin`, which is {origin}"
    )]
    #[non_exhaustive]
    NoPoints { number: usize, generator: String, origin: glam::Vec3 },
    /// A generator or a measure looks at the world, and its site has none.
    #[error(
        "this query looks at the world; run it with `Site::in_world`, or for tags `Site::among`"
    )]
    NoWorld,
    /// A query looks among the [`Landmarks`](crate::Landmarks) for a tag that they lack.
    #[error("the landmarks lack the tag `{tag}`; give the catalog a query that names it")]
    #[non_exhaustive]
    NoLandmark { tag: String },
    /// A spawner was moved to an origin that is no place.
    #[error("the origin must be finite, with a `forward` whose length is 1, not {origin:?}")]
    #[non_exhaustive]
    Origin { origin: crate::Transform },
    /// A generator needs the walls, and the world has neither a [`NavGrid`](crate::NavGrid) nor a
    /// [`NavMesh`](crate::NavMesh).
    #[error(
        "this query looks at the map; give the world a `NavGrid` or a `NavMesh`, or the site one with `Site::on` or `Site::on_mesh`"
    )]
    NoNavGrid,
    /// A generator needs a [`NavMesh`](crate::NavMesh), and has none.
    #[error(
        "this query looks at a mesh; give the world a `NavMesh`, or the site one with `Site::on_mesh`"
    )]
    NoNavMesh,
    /// A file is a snapshot, but not one that [`NavMesh::save`](crate::NavMesh::save) has written.
    #[error("the file holds no navigation mesh; write one with `NavMesh::save`")]
    NotANavMesh,
    /// A generator needs lanes, and the world has no [`ZoneGraph`](crate::ZoneGraph).
    #[error("this query looks at lanes; give the world a `ZoneGraph`")]
    NoZoneGraph,
    /// The agents were on the lanes of another [`ZoneGraph`](crate::ZoneGraph).
    #[error("the agents are on the lanes of another `ZoneGraph`; use the one that they began on")]
    OtherGraph,
    /// A vehicle or a trailer is larger than there is room for.
    #[error("{message}")]
    #[non_exhaustive]
    Vehicle { message: String },
    /// A [`WorldGrid`](crate::WorldGrid) cannot have cells of this size.
    #[error("the side of a cell must be finite and more than zero, not {metres}")]
    #[non_exhaustive]
    CellSize { metres: f32 },
    /// A viewer or its frustum makes no sense.
    #[error("{message}")]
    #[non_exhaustive]
    Viewer { message: String },
    /// An actor could not be spawned or registered.
    #[error("{message}")]
    #[non_exhaustive]
    Actor { message: String },
    /// A state tree is in a transition loop, or one of its parts could not run.
    #[error("in the state tree `{tree}` of entity {entity:?}: {message}")]
    #[non_exhaustive]
    StateTree { tree: String, entity: mass::Entity, message: String },
    /// A spawner could not do what it was asked.
    #[error("the spawner `{spawner}` failed: {cause}")]
    #[non_exhaustive]
    Spawner { spawner: String, cause: Box<Error> },
    /// A query that was written in Rust has faults.
    #[error(transparent)]
    Faults(#[from] crate::Faults),
    /// The world refused.
    #[error(transparent)]
    World(#[from] mass::Error),
    /// A generator or a measure of your own failed.
    #[error(transparent)]
    Other(#[from] BoxedError),
}

/// As `Display`, since `unwrap` and a `main` that fails print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn unknown(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        Self::Unknown { message: crate::fault::unknown(what, name, known) }
    }
}
