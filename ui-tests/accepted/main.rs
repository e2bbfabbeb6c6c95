//! Programs that must compile without a warning, and do what they say.
#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic)]

mod derives;
mod hygiene;
mod processors;
