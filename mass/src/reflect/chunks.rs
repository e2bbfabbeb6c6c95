//! Reading whole chunks, whatever types they have.

use std::fmt;

use crate::meta::{Kind, TypeInfo, ValueRef};
use crate::storage::ChunkId;
use crate::{Archetype, Entity, Error, World};

/// One chunk that has entities, to read.
#[derive(Clone, Copy)]
pub struct ChunkRef<'w> {
    world: &'w World,
    id: ChunkId,
}

impl<'w> ChunkRef<'w> {
    /// Its entities.
    pub fn entities(self) -> &'w [Entity] {
        self.world.storage.chunk(self.id).entities()
    }

    /// Whether the other chunk is of the same archetype and has the same shared values.
    pub fn is_same_variant(self, other: Self) -> bool {
        let variant = |it: Self| it.world.storage.chunk(it.id).partition();
        std::ptr::eq(self.world, other.world) && variant(self) == variant(other)
    }

    /// The positions among its entities of those that have a [toggle](TypeInfo::is_toggle). For any
    /// other type there are none.
    pub fn toggled(self, toggle: &TypeInfo) -> impl Iterator<Item = usize> + use<'w> {
        let storage = &self.world.storage;
        let rows = storage
            .toggle_for(toggle)
            .map(|it| storage.rows_with(self.id, [it].into_iter().collect(), Default::default()));
        rows.into_iter().flatten().map(|row| row as usize)
    }

    /// Each entity's value of that type; `None` if they lack it, or it is a tag.
    pub fn values(
        self,
        info: &'static TypeInfo,
    ) -> Option<impl ExactSizeIterator<Item = ValueRef<'w>> + use<'w>> {
        let column = self.world.reader().column(self.id, self.world.storage.element(info.id)?)?;
        let step = usize::from(info.kind == Kind::Fragment);
        Some((0..self.entities().len()).map(move |row| column.get(info, row * step)))
    }
}

impl fmt::Debug for ChunkRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChunkRef").field("entities", &self.entities().len()).finish_non_exhaustive()
    }
}

impl World {
    /// The chunks of an archetype. Those of one variant come one after the other.
    ///
    /// # Errors
    /// If the archetype is another world's.
    pub fn chunks_of(
        &self,
        archetype: Archetype,
    ) -> Result<impl Iterator<Item = ChunkRef<'_>>, Error> {
        let ids = self.storage.chunks_of(archetype.id_in(self)?);
        Ok(ids.map(|id| ChunkRef { world: self, id }).filter(|it| !it.entities().is_empty()))
    }
}
