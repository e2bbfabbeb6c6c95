//! Traits, configs, point queries and spawners, through the public API of `mass-gameplay`.

mod cast;
mod configs;
mod faults;
mod files;
mod landmarks;
mod points;
mod spawners;
mod spawning;
