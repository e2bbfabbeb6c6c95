//! The two channels of a connection, and the packets that they are allowed.

use std::time::Duration;

use renet::{ChannelConfig, ConnectionConfig, SendType};

use crate::Delivery;

pub(super) const DELIVERIES: [Delivery; 2] = [Delivery::Reliable, Delivery::Unreliable];

/// Enough for the largest hello to be repeated until the connection times out.
const RELIABLE_BYTES: usize = 2 << 20;

/// The most messages in one packet. A well-behaved peer packs only a few together, and each costs
/// time to read, even an empty one.
const MESSAGES_A_PACKET: u16 = 16;

pub(super) fn config() -> ConnectionConfig {
    let channel = |delivery| ChannelConfig {
        channel_id: delivery as u8,
        max_memory_usage_bytes: 256 << 10,
        send_type: match delivery {
            Delivery::Reliable => {
                SendType::ReliableOrdered { resend_time: Duration::from_millis(250) }
            }
            Delivery::Unreliable => SendType::Unreliable,
        },
    };
    ConnectionConfig {
        // The protocol enforces the budget itself.
        available_bytes_per_tick: u64::MAX,
        server_channels_config: DELIVERIES.map(channel).into(),
        client_channels_config: DELIVERIES.map(channel).into(),
    }
}

/// Refuses the packets that renet must not see. It trusts the index of a slice, and keeps any
/// number of empty reliable messages.
#[derive(Debug, Default)]
pub(super) struct PacketFilter {
    reliable_bytes: usize,
}

impl PacketFilter {
    pub fn check(&mut self, packet: &[u8]) -> Result<(), &'static str> {
        match packet.first() {
            Some(0) => self.reliable_bytes += packet.len(),
            Some(2 | 3) => return Err("it sent a message in slices, and none is that large"),
            _ => {}
        }
        if messages_in(packet).is_some_and(|count| count > MESSAGES_A_PACKET) {
            return Err("it packed more messages together than the protocol sends");
        }
        if self.reliable_bytes > RELIABLE_BYTES {
            return Err("it sent more on the reliable channel than a handshake takes");
        }
        Ok(())
    }
}

/// The number of messages that a packet announces. It follows the type, a sequence number whose
/// first two bits give its length, and the channel.
fn messages_in(packet: &[u8]) -> Option<u16> {
    let [0 | 1, sequence, ..] = packet else { return None };
    let count = packet.get(2 + (1 << (sequence >> 6))..)?.first_chunk()?;
    Some(u16::from_be_bytes(*count))
}
