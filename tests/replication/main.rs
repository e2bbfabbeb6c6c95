//! Replication, through the public API: over a simulated network, and over UDP on loopback.

mod bad_messages;
mod bubbles;
mod budget;
mod cast;
mod configs;
mod convergence;
mod handshake;
mod keys;
mod messages;
mod motion;
mod network;
mod ownership;
mod udp;
mod values;
