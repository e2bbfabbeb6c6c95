//! The counts of what was sent, received and dropped.

use serde::Serialize;

/// What one side has counted since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NetStats {
    /// Of messages; from a `UdpServer` or a `UdpClient`, of UDP payload.
    pub bytes_sent: u64,
    /// As `bytes_sent`, with what was dropped.
    pub bytes_received: u64,
    /// The records of single entities that a server has sent, or a client has applied.
    pub updates: u64,
    /// Messages that broke the format or its rules.
    pub malformed: u64,
    /// Messages past [`limits::MESSAGE_BYTES`](crate::limits::MESSAGE_BYTES), and datagrams past
    /// the transport's limit.
    pub oversized: u64,
    /// Messages that had come before.
    pub duplicated: u64,
    /// Messages that newer ones had outdated, or that came outside their connection.
    pub late: u64,
    /// Datagrams that the UDP transport refused as replayed, forged or of no connection.
    pub rejected: u64,
    /// Unreliable messages and signals, and inputs, that were past a budget.
    pub throttled: u64,
}

/// Why a message had no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dropped {
    Malformed,
    Oversized,
    Duplicated,
    Late,
}

impl NetStats {
    pub(super) fn count(&mut self, dropped: Dropped) {
        *match dropped {
            Dropped::Malformed => &mut self.malformed,
            Dropped::Oversized => &mut self.oversized,
            Dropped::Duplicated => &mut self.duplicated,
            Dropped::Late => &mut self.late,
        } += 1;
    }

    /// The protocol's counts, with the bytes and the drops of the transport under it.
    pub(super) fn over(self, transport: Self) -> Self {
        Self {
            malformed: self.malformed + transport.malformed,
            oversized: self.oversized + transport.oversized,
            updates: self.updates,
            duplicated: self.duplicated,
            late: self.late,
            throttled: self.throttled,
            ..transport
        }
    }
}
