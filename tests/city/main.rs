//! The zone graph, the SUMO import, pedestrians and traffic.

mod audit;
mod bologna;
mod crowd;
mod graph;
mod junctions;
mod roads;
mod streets;
mod sumo;
