//! Level of detail: how much work an entity is worth, by its distance from the viewers.
//!
//! Put each camera or player into the subsystem [`Viewers`]. A [`LodTrait`] then sorts its entities
//! into the levels [`High`], [`Medium`], [`Low`] and [`Off`], which are tags, and keeps the distance in
//! the fragment [`Lod`]. Each [`LodKind`] has levels of its own:
//!
//! | trait | kind | decides |
//! |---|---|---|
//! | `visual_lod` | [`VisualLod`] | [how an entity is shown](crate::representation) |
//! | `simulation_lod` | [`SimulationLod`] | how often it is simulated, by its [`TickRatesTrait`] |
//! | `replication_lod` | [`ReplicationLod`] | which clients get it, and how often |
//!
//! ```toml
//! visual_lod.preset = "crowd"
//! simulation_lod.distances = [0, 20, 60, 150]
//! ```
//!
//! A processor of your own follows simulation LOD through [`Pace`]. That and [`Viewers`] each have
//! an example. All of this runs in the group [`LevelOfDetail`]. The manual's page is
//! `docs/topics/gameplay/lod.md`.

// Nearly all entities of a large world are Off, so nothing here touches an Off entity in every
// frame. Each processor first decides for a whole chunk, or where the tags toggle, for a run.

mod assign;
mod clock;
mod collect;
mod drawing;
mod level;
mod pace;
mod settings;
mod tick;
mod viewers;

use mass::ProcessorGroup;

pub(crate) use clock::Timestamp;
pub(crate) use collect::Swept;
pub use level::{
    High, Level, Lod, LodKind, Low, Medium, Off, ReplicationLod, SimulationLod, VisualLod,
};
pub use pace::Pace;
pub(crate) use settings::LodSettings;
pub use settings::{LodPreset, LodTrait, MaxCounts};
pub use tick::{TickGate, TickRatesTrait, TickTime};
pub use viewers::{Frustum, Viewer, Viewers};

use crate::{Catalog, LevelOfDetail};

/// The part of [`LevelOfDetail`] that measures entities against the viewers.
#[derive(ProcessorGroup)]
#[mass(group = LevelOfDetail)]
pub struct LodCollection;

/// The part of [`LevelOfDetail`] that fills the levels and swaps the tags.
#[derive(ProcessorGroup)]
#[mass(group = LevelOfDetail, after = LodCollection)]
pub struct LodAssignment;

/// The part of [`LevelOfDetail`] that sets each [`TickGate`] and [`TickTime`].
#[derive(ProcessorGroup)]
#[mass(group = LevelOfDetail, after = LodAssignment)]
pub struct LodTicking;

pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        .entity_trait::<LodTrait<VisualLod>>()
        .entity_trait::<LodTrait<SimulationLod>>()
        .entity_trait::<LodTrait<ReplicationLod>>()
        .entity_trait::<TickRatesTrait>()
        .painter(mass::DebugLayer::Overlay, drawing::paint)
}
