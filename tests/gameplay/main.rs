//! Traits, configs, point queries and spawners, through the public API of `mass-gameplay`.

mod animation;
mod avoidance;
mod cast;
mod configs;
mod faults;
mod files;
mod landmarks;
mod lod_levels;
mod lod_ticks;
mod lod_travel;
mod map_files;
mod maps;
mod movement;
mod navigation;
mod navigation_points;
mod paths;
mod points;
mod registered_actors;
mod representation;
mod spatial;
mod spawners;
mod spawning;
mod stage;
mod walkers;
mod walls;
mod world_grid;
