//! The six parts of a frame.

use std::fmt;

/// A part of a frame. Commands are flushed at the end of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Before the host's physics; the default.
    #[default]
    PrePhysics,
    /// Hands data to the physics.
    StartPhysics,
    /// May run beside the physics.
    DuringPhysics,
    /// Takes the results of the physics.
    EndPhysics,
    /// After the physics.
    PostPhysics,
    /// The last.
    FrameEnd,
}

impl Phase {
    /// All, in the order that they run.
    pub const ALL: [Self; 6] = [
        Self::PrePhysics,
        Self::StartPhysics,
        Self::DuringPhysics,
        Self::EndPhysics,
        Self::PostPhysics,
        Self::FrameEnd,
    ];
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}
