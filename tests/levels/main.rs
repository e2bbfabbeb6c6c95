//! Navigation on meshes and grids: floors, sizes, costs, links and changes; and orientation.

mod baking;
mod cast;
mod changes;
mod floors;
mod formations;
mod grid_paths;
mod links;
mod mesh_queries;
mod orientation;
mod routes;
