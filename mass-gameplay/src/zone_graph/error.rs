//! The error of building or reading a zone graph.

/// Zone shapes or a network file that make no [`ZoneGraph`](crate::ZoneGraph).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ZoneError {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A file's text is wrong.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Text {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// A shape makes no sense, or the whole is past a [limit](crate::limits).
    #[error("{message}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, and with which shape.
        message: String,
    },
}

impl ZoneError {
    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { message: message.into() }
    }
}
