//! What can go wrong between Bevy and Mass.

/// An error of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A [`Model`](crate::Model) cannot be loaded or baked.
    #[error("the model `{name}` {problem}")]
    #[non_exhaustive]
    Model {
        /// Its name in [`Models`](crate::Models).
        name: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// The triangles of a [`LevelMeshes`](crate::LevelMeshes) cannot be read.
    #[error("the level {problem}")]
    #[non_exhaustive]
    Level {
        /// What is wrong, and what to do.
        problem: String,
    },
}
