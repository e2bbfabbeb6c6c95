//! Reading whole chunks, whatever types they have.

use std::fmt;

use super::ValueRef;
use crate::meta::{Kind, TypeInfo};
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

    /// Each entity's value of that type; `None` if they lack it, or it is a tag.
    pub fn values(
        self,
        info: &'static TypeInfo,
    ) -> Option<impl ExactSizeIterator<Item = ValueRef<'w>> + use<'w>> {
        let (storage, chunk) = (&self.world.storage, self.world.storage.chunk(self.id));
        let element = storage.element(info.id).filter(|_| info.kind != Kind::Tag)?;
        let start = storage.place(chunk, element, info.kind)?.data;
        let step = if info.kind == Kind::Fragment { info.size() } else { 0 };
        // SAFETY: the row's value, which nothing writes while the world is borrowed.
        let value = move |row: usize| unsafe { ValueRef::from_raw(info, start.add(row * step)) };
        Some((0..chunk.len()).map(value))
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
