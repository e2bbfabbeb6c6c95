//! The zone graph, the SUMO import, pedestrians and traffic.

mod audit;
mod bologna;
mod control;
mod crowd;
mod graph;
mod junctions;
mod networks;
mod odd;
mod roads;
mod streets;
mod sumo;
