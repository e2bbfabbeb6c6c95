//! The settings that a world starts with.

use super::retain::Retainers;
use crate::query::QueryCache;
use crate::storage::{CHUNK_BYTES, DEFAULT_CHUNK_BYTES, Slots, Storage};
use crate::{Error, World};

/// The settings of a new [`World`].
///
/// ```
/// let world = mass::World::builder().context("Game", 1).first_index(100).build()?;
/// assert_eq!(world.context_name(), Some("Game"));
/// # Ok::<(), mass::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WorldBuilder {
    context: Option<String>,
    context_id: u8,
    first_index: u32,
    chunk_bytes: Option<usize>,
    seed: u64,
    record_owners: bool,
}

impl WorldBuilder {
    /// Names the world, for types with `#[mass(context = ..)]`. Its handles carry `id`, so give
    /// each world of a program its own: a world refuses handles with another id.
    pub fn context(self, name: impl Into<String>, id: u8) -> Self {
        Self { context: Some(name.into()), context_id: id, ..self }
    }

    /// The index of the first entity, at most 2^31; 0 by default.
    pub fn first_index(self, first_index: u32) -> Self {
        Self { first_index, ..self }
    }

    /// The largest size of a chunk, from 256 bytes to 16 MiB; 128 KiB by default.
    pub fn chunk_bytes(self, bytes: usize) -> Self {
        Self { chunk_bytes: Some(bytes), ..self }
    }

    /// The seed of every [`Random`](crate::Random); 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether [`World::retain`] records who holds each guard, or only counts them (the default).
    pub fn record_owners(self, record_owners: bool) -> Self {
        Self { record_owners, ..self }
    }

    /// Makes the world.
    ///
    /// # Errors
    /// If the chunk size or the first index is out of range.
    pub fn build(self) -> Result<World, Error> {
        self.chunk_bytes.map_or(Ok(()), check_chunk_bytes)?;
        if self.first_index > 1 << 31 {
            let message = format!(
                "a first index of {} leaves too few for the entities; give at most 2^31",
                self.first_index
            );
            return Err(Error::InvalidSetting { message });
        }
        Ok(self.finish())
    }

    pub(super) fn finish(self) -> World {
        let slots = Slots::new(self.context_id, self.first_index);
        let chunk_bytes = self.chunk_bytes.unwrap_or(DEFAULT_CHUNK_BYTES);
        let mut world = World::with_storage(Storage::new(slots, chunk_bytes));
        (world.context, world.seed) = (self.context, self.seed);
        // A query needs only `&World`, so it could not add its cache when it first needs it.
        world.extension_or(|_| QueryCache::default());
        if self.record_owners {
            world.extension_or(|_| Retainers::recording_owners());
        }
        world
    }
}

pub(super) fn check_chunk_bytes(bytes: usize) -> Result<(), Error> {
    if CHUNK_BYTES.contains(&bytes) {
        return Ok(());
    }
    let (least, most) = CHUNK_BYTES.into_inner();
    let message = format!("a chunk size of {bytes} bytes is out of range; give {least} to {most}");
    Err(Error::InvalidSetting { message })
}
