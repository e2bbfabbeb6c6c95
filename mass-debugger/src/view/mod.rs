//! What the API shows of a simulation, one file for each kind of thing.

pub(crate) mod archetypes;
pub(crate) mod entity;
mod leaf;
mod paging;
pub(crate) mod parts;
mod positions;
mod print;
pub(crate) mod processors;
pub(crate) mod search;
pub(crate) mod shapes;
pub(crate) mod timeline;
mod toggled;
pub(crate) mod types;
pub(crate) mod world;

pub(crate) use archetypes::ArchetypeIds;
pub(crate) use paging::Paging;
pub(crate) use positions::Positions;
pub(crate) use print::printed;
pub(crate) use shapes::shape_json;
