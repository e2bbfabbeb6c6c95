//! The entity toolkit through the public API, one file a topic.

mod archetypes;
mod batches;
mod changes;
mod commands;
mod contexts;
mod derives;
mod drawing;
mod frames;
mod groups;
mod indexes;
mod inspection;
mod message;
mod opaque;
mod panics;
mod plugins;
mod random;
mod reflection;
mod relations;
mod reports;
mod reserved;
mod retaining;
mod shared;
mod signals;
mod unique;
mod views;
