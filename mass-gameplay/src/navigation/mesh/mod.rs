//! The ground of a level in three dimensions, as convex polygons.
//!
//! A bake makes *patches*, which never change. Volumes, and the walls for an agent that is larger than
//! the bake's, cut a patch into *pieces*. Those are what agents stand on and searches visit. A change
//! cuts only the patches that it touches again, which takes microseconds where a bake takes seconds.

#[cfg(feature = "bake")]
mod bake;
mod baked;
mod cut;
mod flow;
mod funnel;
#[cfg(feature = "bake")]
mod holes;
mod layer;
#[cfg(feature = "bake")]
mod level;
mod locate;
mod path;
mod queries;
mod ray;
mod route;
#[cfg(feature = "bake")]
mod stitch;
mod volume;

use std::path::Path;
use std::sync::Arc;

use mass::{SnapshotFormat, Subsystem};
use serde::{Deserialize, Serialize};

#[cfg(feature = "bake")]
pub use bake::BakeSettings;
use baked::Baked;
pub(super) use flow::MeshFlow;
use layer::MeshLayer;
pub(super) use layer::MeshView;
#[cfg(feature = "bake")]
pub use level::LevelGeometry;
pub use queries::{MeshPath, MeshRay};
pub(super) use route::MeshRoute;
pub use volume::{NavVolume, VolumeId};

use super::area::Areas;
use super::class::Layers;
use super::link::{area_and_link_methods, link_changes};
use super::revision::{Change, Edits};
use super::{NavError, NavLink};
use crate::{Error, value_file};

/// Where agents can walk in a level with floors, stairs and bridges.
///
/// Bake one from triangles, with the feature `bake`, or [`load`](Self::load) one that was saved. The
/// host inserts it in place of a [`NavGrid`](crate::NavGrid). Its border keeps the radius of the bake
/// from every wall, so it is where the *centre* of an agent can be. The manual's page is
/// `docs/topics/gameplay/navigation-mesh.md`.
#[derive(Subsystem, Clone, Debug, Serialize, Deserialize)]
#[mass(thread_safe_read, saved)]
pub struct NavMesh {
    baked: Arc<Baked>,
    areas: Areas,
    links: Edits<NavLink>,
    volumes: Edits<NavVolume>,
    #[serde(skip)]
    layers: Layers<MeshLayer>,
}

impl NavMesh {
    /// The radius of the agent that it was baked for, in metres. A smaller agent keeps as far from
    /// walls as that one.
    pub fn radius(&self) -> f32 {
        self.baked.agent.radius
    }

    /// Works out now where agents of that radius can walk, which the first of them would else do
    /// within a frame. Call it before the mesh is given to the simulation.
    pub fn prepare(&self, radius: f32) {
        self.view(&super::area::Filter::default(), self.size_of(radius));
    }

    /// Writes it to a file, with its areas, volumes and links. The file is a snapshot that holds
    /// nothing else.
    ///
    /// # Errors
    /// As [`mass::World::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(value_file::holding(self.clone()).save(path)?)
    }

    /// As [`save`](Self::save), without a file.
    ///
    /// # Errors
    /// As [`mass::World::to_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(value_file::holding(self.clone()).to_bytes(SnapshotFormat::Binary)?)
    }

    /// Reads a file that [`save`](Self::save) has written.
    ///
    /// # Errors
    /// If it cannot be read, is damaged, or holds no mesh.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        value_file::read(|world| world.load(path))?.ok_or(Error::NotANavMesh)
    }

    /// As [`load`](Self::load), without a file.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        value_file::read(|world| world.load_bytes(bytes))?.ok_or(Error::NotANavMesh)
    }

    pub(super) fn areas(&self) -> &Areas {
        &self.areas
    }

    /// Blocks a part of the ground or gives it an area, until the volume is removed. Of two areas
    /// that overlap, the later counts.
    ///
    /// # Errors
    /// If it has no points, too many, or one out of range, its heights are not in order, its area is
    /// not one of this mesh's, or there would be more than [`NAV_EDITS`](crate::limits::NAV_EDITS).
    pub fn add_volume(&mut self, volume: NavVolume) -> Result<VolumeId, NavError> {
        self.areas.get(volume.area.unwrap_or_default())?;
        let change = volume.change(true);
        let number = self.volumes.add(volume)?;
        self.refresh(&[change]);
        Ok(VolumeId(number))
    }

    /// Removes a volume, and returns it if it was there.
    pub fn remove_volume(&mut self, volume: VolumeId) -> Option<NavVolume> {
        let volume = self.volumes.remove(volume.0)?;
        self.refresh(&[volume.change(false)]);
        Some(volume)
    }

    /// The volumes, in the order of adding.
    pub fn volumes(&self) -> impl Iterator<Item = (VolumeId, &NavVolume)> {
        self.volumes.iter().map(|(number, volume)| (VolumeId(number), volume))
    }

    area_and_link_methods!();

    fn refresh(&mut self, changes: &[Change]) {
        self.layers.update(|layer| layer.refresh(&self.baked, &self.volumes, changes));
    }

    /// A hash of all that routes depend on.
    #[inline]
    pub(super) fn revision(&self) -> u64 {
        self.baked.hash ^ self.areas.hash() ^ self.links.hash() ^ self.volumes.hash()
    }

    fn volume_changes(&self, later: &Self) -> Vec<Change> {
        let removed = self.volumes.beyond(&later.volumes).map(|it| it.change(false));
        removed.chain(later.volumes.beyond(&self.volumes).map(|it| it.change(true))).collect()
    }

    /// The boxes in which the later mesh differs; `None` if it is another mesh altogether.
    pub(super) fn changes_to(&self, later: &Self) -> Option<Vec<Change>> {
        let is_same = self.baked.hash == later.baked.hash && later.areas.extends(&self.areas);
        is_same
            .then(|| [self.volume_changes(later), link_changes(&self.links, &later.links)].concat())
    }

    /// Makes it like a later state of the same mesh.
    pub(super) fn catch_up(&mut self, later: &Self) {
        self.copy_areas_and_links(later);
        let changes = self.volume_changes(later);
        if !changes.is_empty() {
            self.volumes = later.volumes.clone();
            self.refresh(&changes);
        }
    }
}
