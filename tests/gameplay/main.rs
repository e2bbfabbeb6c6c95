//! Traits, configs, point queries and spawners, through the public API of `mass-gameplay`.

mod cast;
mod configs;
mod faults;
mod files;
mod landmarks;
mod map_files;
mod maps;
mod navigation;
mod navigation_points;
mod paths;
mod points;
mod spawners;
mod spawning;
mod world_grid;
